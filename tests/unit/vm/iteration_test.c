/* `pairs` and `next` keep the sorted keys of large tables, which no script may be able to tell. */
#include "support/bundle.h"
#include "support/script.h"
#include "system/file.h"
#include "vm/keys.h"

enum { SEEDS = 4 };

#define FILL "local function fill(t, n) for i = 1, n do t[-i] = true end return t end "

static size_t live_bytes(const mt_test_script *script) {
  lua_gc(script->vm->L, LUA_GCCOLLECT);
  return script->vm->memory;
}

TEST(walks_agree_with_a_plain_model) {
  mt_buffer source = {0};
  mt_error error;
  const char *path = MT_SOURCE_DIR "/tests/unit/vm/iteration_mode.lua";
  assert_ok(mt_file_read(path, SIZE_MAX, &source, &error), error);
  for (uint64_t seed = 1; seed <= SEEDS; seed++) {
    mt_test_script script;
    mt_test_script_open(&script, mt_bundle_of_text(mt_buffer_text(&source), NULL, &error), NULL,
                        NULL);
    script.vm->limits.tick_cpu_ms = 60000;
    script.vm->random.state = seed;
    if (seed % 2 == 0) /* the collector never rests, so a missing barrier shows */
      lua_gc(script.vm->L, LUA_GCINC, 100, 100, 8);
    assert_ok(mt_test_script_start(&script) == MT_OUTCOME_OK, script.error);
    mt_test_script_close(&script);
  }
  mt_buffer_free(&source);
}

/* A new sort or copy of the keys would allocate 16 bytes for each. */
TEST(an_early_stop_allocates_little_however_large_the_table) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  mt_test_script_eval(&script, FILL "t = fill({}, 20000) for _ in pairs(t) do end");
  uint64_t before = script.vm->allocated;
  assert_string_equal(mt_test_script_eval(&script, "local last for i = 1, 100 do t[i] = true "
                                                   "for key in pairs(t) do last = key break end "
                                                   "t[last] = nil end return last"),
                      "-19901");
  assert_in_range(script.vm->allocated - before, 0, 100 * 5000);
  mt_test_script_close(&script);
}

/* Large tables are sorted by the first bits of their keys, in which many of these agree. */
TEST(many_keys_are_sorted_as_any_two_compare) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  lua_State *L = script.vm->L;
  script.vm->random.state = 1;
  assert_int_equal(
      luaL_dostring(L,
                    "local t = { [true] = 1, [false] = 1, [0] = 1, [1/0] = 1, [-1/0] = 1, id = 1 } "
                    "for i = 1, 300 do "
                    "  t[math.random(0)], t[math.mininteger + i], t[(1 << 53) - 150 + i] = 1, 1, 1 "
                    "  t[(math.random() - 0.5) * 2 ^ math.random(-70, 70)], t[{}] = 1, 1 "
                    "  t['id' .. ('\\0'):rep(i % 9) .. string.char(math.random(0, 255))] = 1 "
                    "end return t"),
      LUA_OK);
  int table = lua_gettop(L);
  for (uint32_t i = 0; i < 100; i++) {
    mt_handle_push_new(L, (mt_handle){1 + i % 2, i % 7 << 29, i}, sizeof(mt_handle), 0);
    lua_pushboolean(L, true);
    lua_rawset(L, table);
  }
  int count = mt_keys_push(L, table, 0);
  assert_true(count > 1800);
  for (int key = table + 1; key < table + count; key++)
    assert_true(mt_keys_compare(L, key, key + 1) < 0);
  lua_settop(L, table - 1);
  mt_test_script_close(&script);
}

TEST(keys_that_c_adds_are_seen) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  lua_State *L = script.vm->L;
  assert_int_equal(luaL_dostring(L, FILL "t = fill({}, 100) pairs(t) return t"), LUA_OK);
  lua_pushboolean(L, true);
  lua_rawseti(L, -2, -500);
  assert_int_equal(luaL_dostring(L, "return (next(t))"), LUA_OK);
  assert_int_equal(lua_tointeger(L, -1), -500);
  lua_pop(L, 2);
  mt_test_script_close(&script);
}

TEST(handles_that_tie_are_told_apart) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  lua_State *L = script.vm->L;
  assert_int_equal(luaL_loadstring(L,
                                   FILL "local t, a, b = fill({}, 100), ... t[a], t[b] = 1, 2 "
                                        "pairs(t) t[a] = nil next(t) t[a] = 1 next(t) t[b] = nil "
                                        "for _ = 1, 101 do t[next(t)] = nil end "
                                        "return next(t) == nil"),
                   LUA_OK);
  for (int i = 0; i < 2; i++)
    mt_handle_push_new(L, (mt_handle){MT_HANDLE_ENTITY, 7, 0}, sizeof(mt_handle), 0);
  assert_int_equal(lua_pcall(L, 2, 1, 0), LUA_OK);
  assert_true(lua_toboolean(L, -1));
  lua_pop(L, 1);
  mt_test_script_close(&script);
}

static void check_leaves_nothing(const char *code) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  mt_test_script_eval(&script, "1");
  size_t before = live_bytes(&script);
  mt_test_script_eval(&script, code);
  live_bytes(&script); /* the first collection shrinks the stack only in part */
  assert_in_range(live_bytes(&script), 0, before + 20000);
  mt_test_script_close(&script);
}

TEST(a_walked_table_is_collected) {
  check_leaves_nothing(FILL "local t = fill({}, 20000) t[t] = t pairs(t)");
}

TEST(a_table_that_next_has_walked_is_collected) {
  check_leaves_nothing(FILL "local t = fill({}, 20000) next(t, -5)");
}

TEST(the_keys_that_remain_of_many_take_little_memory) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  mt_test_script_eval(&script, FILL "t = fill({}, 100) pairs(t)");
  size_t before = live_bytes(&script);
  mt_test_script_eval(&script, "for i = 1, 20000 do t[i + 0.5] = true "
                               "if i % 20 ~= 0 then t[i - 99.5] = nil end next(t) end");
  assert_in_range(live_bytes(&script), 0, before + 1000 * 200);
  mt_test_script_close(&script);
}

/* A room that was just reloaded has kept none, and must meet its limit no later than this one. */
TEST(kept_keys_give_way_to_a_script_that_needs_the_memory) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  mt_test_script_eval(&script, FILL "all = {} for i = 1, 100 do all[i] = fill({}, 1000) end "
                                    "text = ('x'):rep(1 << 20)");
  size_t needed = live_bytes(&script) + (2 << 20);
  mt_test_script_eval(&script, "for _, t in ipairs(all) do pairs(t) end");
  assert_true(live_bytes(&script) > needed - (1 << 20));
  script.vm->limits.room_memory_bytes = (uint32_t)needed + 100000;
  assert_string_equal(mt_test_script_eval(&script, "#(text .. text)"), "2097152");
  mt_test_script_close(&script);
}

static long allocations_left;

/* It leaves the journals in place, which is the harder case. */
static void *allocate_a_few(void *vm, void *block, size_t old_size, size_t size) {
  return size > 0 && allocations_left-- <= 0 ? NULL : mt_vm_allocate(vm, block, old_size, size);
}

/* The changes split, merge and empty nodes that an older loop still holds. */
TEST(memory_may_run_out_at_any_point_of_a_walk) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  lua_State *L = script.vm->L;
  mt_outcome outcome = MT_OUTCOME_NO_MEMORY;
  for (long allowed = 0; outcome != MT_OUTCOME_OK; allowed++) {
    assert_int_equal(
        luaL_dostring(L,
                      FILL "local t = fill({}, 1200) local older = pairs(t) "
                           "for i = 1, 60 do t[i], t[-600 - i] = true, nil end "
                           "local function count(iterate) "
                           "  local n, last = 0, -math.huge "
                           "  for key in iterate, t do assert(key > last) n, last = n + 1, key end "
                           "  return n "
                           "end "
                           "return function() return count(older), count((pairs(t))), next(t) end, "
                           "  function() for _ in pairs(t) do break end next(t, next(t)) end"),
        LUA_OK);
    allocations_left = allowed;
    lua_setallocf(L, allocate_a_few, script.vm);
    outcome = mt_vm_call(script.vm, 0, 0, NULL);
    lua_setallocf(L, mt_vm_allocate, script.vm);
    assert_true(outcome == MT_OUTCOME_NO_MEMORY || (outcome == MT_OUTCOME_OK && allowed > 5));
    assert_int_equal(mt_vm_call(script.vm, 0, 3, NULL), MT_OUTCOME_OK);
    assert_int_equal(lua_tointeger(L, -3), 1140);
    assert_int_equal(lua_tointeger(L, -2), 1200);
    assert_int_equal(lua_tointeger(L, -1), -1200);
    lua_pop(L, 3);
  }
  mt_test_script_close(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(walks_agree_with_a_plain_model),
      cmocka_unit_test(an_early_stop_allocates_little_however_large_the_table),
      cmocka_unit_test(many_keys_are_sorted_as_any_two_compare),
      cmocka_unit_test(keys_that_c_adds_are_seen),
      cmocka_unit_test(handles_that_tie_are_told_apart),
      cmocka_unit_test(a_walked_table_is_collected),
      cmocka_unit_test(a_table_that_next_has_walked_is_collected),
      cmocka_unit_test(the_keys_that_remain_of_many_take_little_memory),
      cmocka_unit_test(kept_keys_give_way_to_a_script_that_needs_the_memory),
      cmocka_unit_test(memory_may_run_out_at_any_point_of_a_walk),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
