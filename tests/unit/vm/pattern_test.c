/* Our string and table functions against Lua's own, on random arguments. */
#include <lualib.h>

#include "support/script.h"

/* Returns a line for each call. An error counts only as an error, since the wording may differ. */
static const char cases[] =
    "local seed, lines = 12345, {}\n"
    "local function random(n)\n"
    "  seed = (seed * 1103515245 + 12345) % 2147483648\n"
    "  return (seed >> 8) % n + 1\n"
    "end\n"
    "local function make(parts, most)\n"
    "  local text = ''\n"
    "  for _ = 2, random(most + 1) do text = text .. parts[random(#parts)] end\n"
    "  return text\n"
    "end\n"
    "local function note(what, ok, ...)\n"
    "  for i = 1, ok and select('#', ...) or 0 do what = what .. '|' .. tostring((select(i, ...))) "
    "end\n"
    "  lines[#lines + 1] = what .. (ok and '' or ' fails')\n"
    "end\n"
    "local function all(...)\n"
    "  local found = ''\n"
    "  for a, b in string.gmatch(...) do found = found .. a .. ',' .. tostring(b) .. ';' end\n"
    "  return found\n"
    "end\n"
    "local letters = { 'a', 'a', 'b', 'B', '1', ' ', '(', ')', '-', ']', '%', '\\0', '\\xe9' }\n"
    "local pieces = { 'a', 'a', 'b', '.', '.', '*', '*', '+', '-', '?', '^', '$', '(', ')', '()',\n"
    "  '(.)', '(a*)', '%1', '%a', '%D', '%s', '%w', '%p', '%U', '%x', '%c', '%g', '%l', '%z', "
    "'%%',\n"
    "  '%', '[ab]', '[^a]', '[a-c]', '[]]', '[%d-]', '[', ']', '%b()', '%f[%w]', '%f[%z]', '\\0' "
    "}\n"
    "local fills = { 'x', '%0', '%1', '%2', '%%', '%' }\n"
    "for _ = 1, 6000 do\n"
    "  local text, pattern, from = make(letters, 8), make(pieces, 4), random(14) - 5\n"
    "  local what, fill = text .. ' ~ ' .. pattern .. ' @' .. from, make(fills, 2)\n"
    "  note('find ' .. what, pcall(string.find, text, pattern, from, random(5) == 1))\n"
    "  note('match ' .. what, pcall(string.match, text, pattern))\n"
    "  note('gmatch ' .. what, pcall(all, text, pattern, from))\n"
    "  note('gsub ' .. what .. fill, pcall(string.gsub, text, pattern, fill, random(5) - 1))\n"
    "  note('gsub by table ' .. what, pcall(string.gsub, text, pattern, { a = 1, b = false }))\n"
    "  note('rep ' .. what, pcall(string.rep, text, from, fill))\n"
    "  local list, i, j = { string.byte(text, 1, -1) }, random(8) - 1, random(8) - 1\n"
    "  note('insert ' .. i, pcall(table.insert, list, i, 7))\n"
    "  note('remove ' .. j, pcall(table.remove, list, j))\n"
    "  note('concat', pcall(table.concat, list, ',', i, j))\n"
    "  note('move', pcall(table.unpack, table.move(list, i, j, from), -5, 16))\n"
    "end\n"
    "return lines\n";

static int run_cases(lua_State *L) {
  if (luaL_loadstring(L, cases) != LUA_OK)
    return lua_error(L);
  lua_call(L, 0, 1);
  lua_setglobal(L, "lines");
  return 0;
}

TEST(strings_and_tables_behave_as_in_plain_lua) {
  lua_State *plain = luaL_newstate();
  static const luaL_Reg libraries[] = {
      {LUA_GNAME, luaopen_base},        {LUA_MATHLIBNAME, luaopen_math},
      {LUA_STRLIBNAME, luaopen_string}, {LUA_TABLIBNAME, luaopen_table},
      {LUA_UTF8LIBNAME, luaopen_utf8},  {0}};
  for (const luaL_Reg *library = libraries; library->name; library++, lua_pop(plain, 1))
    luaL_requiref(plain, library->name, library->func, true);
  lua_pushcfunction(plain, run_cases);
  assert_int_equal(lua_pcall(plain, 0, 0, 0), LUA_OK);
  mt_error error;
  mt_vm *vm = mt_vm_create(NULL, NULL);
  assert_ok(mt_vm_enter(vm, run_cases, NULL, &error) == MT_OUTCOME_OK, error);

  lua_getglobal(plain, "lines");
  lua_getglobal(vm->L, "lines");
  assert_int_equal(lua_rawlen(plain, 1), 60000);
  for (lua_Integer i = 1; lua_rawgeti(plain, 1, i) == LUA_TSTRING; i++) {
    lua_rawgeti(vm->L, 1, i);
    if (!mt_bytes_equal(mt_bytes_of(lua_tostring(plain, 2), lua_rawlen(plain, 2)),
                        mt_bytes_of(lua_tostring(vm->L, 2), lua_rawlen(vm->L, 2))))
      fail_msg("Lua: %s\nours: %s", lua_tostring(plain, 2), lua_tostring(vm->L, 2));
    lua_pop(plain, 1);
    lua_pop(vm->L, 1);
  }
  mt_vm_destroy(vm);
  lua_close(plain);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(strings_and_tables_behave_as_in_plain_lua),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
