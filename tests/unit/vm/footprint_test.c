#include "lua/insides.h"
#include "support/test.h"
#include "vm/vm.h"

static bool covers(const mt_footprint *footprint, const void *address) {
  uintptr_t line = (uintptr_t)address / MT_CACHE_LINE;
  MT_EACH (run, footprint)
    if (line - *run / MT_CACHE_LINE <= *run % MT_CACHE_LINE)
      return true;
  return false;
}

TEST(a_footprint_has_the_lines_that_were_added_and_no_others) {
  static _Alignas(MT_CACHE_LINE) char memory[200 * MT_CACHE_LINE];
  for (size_t size = 1; size < sizeof memory - 300; size += 127) {
    mt_footprint footprint = {0};
    size_t start = 64 + size % 100;
    assert_true(mt_footprint_add_once(&footprint, 0, memory + start, size));
    assert_false(mt_footprint_add_once(&footprint, 0, memory + start, size));
    assert_false(mt_footprint_add_once(&footprint, 0, NULL, size));
    for (size_t at = 0; at < sizeof memory; at += MT_CACHE_LINE)
      assert_int_equal(covers(&footprint, memory + at),
                       at + MT_CACHE_LINE > start && at < start + size);
    mt_array_free(&footprint);
  }
}

static int check_reach(lua_State *L) {
  assert_int_equal(luaL_dostring(L, "local rules = { near = {}, _ = ('x'):rep(999), far = {} }\n"
                                    "rules.rules = setmetatable({}, { __index = rules })\n"
                                    "local function helper() return rules.rules.near, helper end\n"
                                    "return rules.near, helper, function() return helper() end"),
                   LUA_OK);
  int handler = luaL_ref(L, LUA_REGISTRYINDEX);
  mt_footprint footprint = {0};
  size_t memory = mt_vm_of(L)->memory;
  mt_lua_add_footprint(L, &(mt_lua_roots){&handler, 1, (const char *[]){"far", "no such", NULL}},
                       &footprint);
  assert_int_equal(mt_vm_of(L)->memory, memory);
  assert_true(covers(&footprint, lua_topointer(L, -1)));
  assert_true(covers(&footprint, lua_topointer(L, -2)));
  assert_true(covers(&footprint, lua_pushstring(L, "far")));
  assert_in_range(footprint.count, 10, 50);
  mt_array_free(&footprint);
  return 0;
}

TEST(a_function_reaches_what_it_names_through_upvalues_metatables_and_circles) {
  mt_vm *vm = mt_vm_create(NULL, NULL);
  mt_error error;
  assert_ok(mt_vm_enter(vm, check_reach, NULL, &error) == MT_OUTCOME_OK, error);
  mt_vm_destroy(vm);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_footprint_has_the_lines_that_were_added_and_no_others),
      cmocka_unit_test(a_function_reaches_what_it_names_through_upvalues_metatables_and_circles),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
