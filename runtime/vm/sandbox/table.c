/* The table functions that loop in C over a length which a script chooses, or fakes with `__len`.
 * These can be interrupted. Lua's own sort also takes its pivots from the clock. */
#include <limits.h>

#include "vm/sandbox.h"
#include "vm/sort.h"

enum { SORTED_ON_C_STACK = 128 };

static lua_Integer checked_length(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_Integer length = luaL_len(L, 1);
  luaL_argcheck(L, length >= 0 && length < LUA_MAXINTEGER, 1, "its length is out of range");
  return length;
}

static void copy_item(lua_State *L, lua_Integer from, int target, lua_Integer to) {
  mt_vm_check_interrupt(L);
  lua_geti(L, 1, from);
  lua_seti(L, target, to);
}

static int table_insert(lua_State *L) {
  lua_Integer end = checked_length(L) + 1, at = end;
  if (lua_gettop(L) == 3) {
    at = luaL_checkinteger(L, 2);
    luaL_argcheck(L, at >= 1 && at <= end, 2, "position out of bounds");
    for (lua_Integer i = end; i > at; i--)
      copy_item(L, i - 1, 1, i);
  } else if (lua_gettop(L) != 2) {
    mt_vm_raise(L, "wrong number of arguments to 'insert'");
  }
  lua_seti(L, 1, at);
  return 0;
}

static int table_remove(lua_State *L) {
  lua_Integer length = checked_length(L), at = luaL_optinteger(L, 2, length);
  luaL_argcheck(L, at == length || (at >= 1 && at <= length + 1), 2, "position out of bounds");
  lua_geti(L, 1, at);
  for (; at < length; at++)
    copy_item(L, at + 1, 1, at);
  lua_pushnil(L);
  lua_seti(L, 1, at);
  return 1;
}

static int table_move(lua_State *L) {
  int target = lua_isnoneornil(L, 5) ? 1 : 5;
  luaL_checktype(L, 1, LUA_TTABLE);
  luaL_checktype(L, target, LUA_TTABLE);
  lua_Integer first = luaL_checkinteger(L, 2), last = luaL_checkinteger(L, 3);
  lua_Integer to = luaL_checkinteger(L, 4), span, end;
  if (last >= first) {
    luaL_argcheck(L, !__builtin_sub_overflow(last, first, &span) && span < LUA_MAXINTEGER, 3,
                  "too many elements to move");
    luaL_argcheck(L, !__builtin_add_overflow(to, span, &end), 4, "destination wrap around");
    bool backward = to > first && to <= last && lua_rawequal(L, 1, target);
    for (lua_Integer i = 0; i <= span; i++)
      copy_item(L, backward ? last - i : first + i, target, backward ? end - i : to + i);
  }
  lua_pushvalue(L, target);
  return 1;
}

static int table_concat(lua_State *L) {
  size_t separator_size;
  lua_Integer last = checked_length(L);
  const char *separator = luaL_optlstring(L, 2, "", &separator_size);
  lua_Integer first = luaL_optinteger(L, 3, 1);
  last = luaL_optinteger(L, 4, last);
  luaL_Buffer text;
  luaL_buffinit(L, &text);
  for (lua_Integer i = first; i <= last; i++) {
    mt_vm_check_interrupt(L);
    lua_geti(L, 1, i);
    if (!lua_isstring(L, -1))
      mt_vm_raise(L, "invalid value (%s) at index %lld in table for 'concat'",
                  mt_handle_type_name(L, -1), (long long)i);
    mt_sandbox_expect(&text, lua_rawlen(L, -1) + separator_size);
    luaL_addvalue(&text);
    if (i == last)
      break;
    luaL_addlstring(&text, separator, separator_size);
  }
  luaL_pushresult(&text);
  return 1;
}

static int table_unpack(lua_State *L) {
  lua_Integer first = luaL_optinteger(L, 2, 1);
  lua_Integer last = lua_isnoneornil(L, 3) ? luaL_len(L, 1) : luaL_checkinteger(L, 3);
  if (first > last)
    return 0;
  lua_Unsigned span = (lua_Unsigned)last - (lua_Unsigned)first;
  if (span >= INT_MAX / 2 || !lua_checkstack(L, (int)span + LUA_MINSTACK))
    mt_vm_raise(L, "too many results to unpack");
  for (int i = 0; i <= (int)span; i++) {
    mt_vm_check_interrupt(L);
    lua_geti(L, 1, first + i);
  }
  return (int)span + 1;
}

/* While sorting, the stack holds the table, the comparison, and from here on the items. */
enum { FIRST_ITEM = 3 };

static bool less_than(void *L, uint32_t a, uint32_t b) {
  return lua_compare(L, FIRST_ITEM + (int)a, FIRST_ITEM + (int)b, LUA_OPLT);
}

static bool ask_script(void *L, uint32_t a, uint32_t b) {
  lua_pushvalue(L, 2);
  lua_pushvalue(L, FIRST_ITEM + (int)a);
  lua_pushvalue(L, FIRST_ITEM + (int)b);
  lua_call(L, 2, 1);
  bool before = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return before;
}

static int table_sort(lua_State *L) {
  lua_Integer length = checked_length(L);
  if (!lua_isnoneornil(L, 2))
    luaL_checktype(L, 2, LUA_TFUNCTION);
  lua_settop(L, 2);
  luaL_argcheck(L, length < INT_MAX / 2 && lua_checkstack(L, (int)length + LUA_MINSTACK), 1,
                "array too big");
  for (lua_Integer i = 1; i <= length; i++) {
    mt_vm_check_interrupt(L);
    lua_geti(L, 1, i);
  }
  size_t count = (size_t)length;
  uint32_t small[2 * SORTED_ON_C_STACK];
  uint32_t *space =
      count <= SORTED_ON_C_STACK ? small : lua_newuserdatauv(L, 2 * count * sizeof *space, 0);
  const uint32_t *order = mt_sort(L, space, count, lua_isnil(L, 2) ? less_than : ask_script, L);
  for (size_t i = 0; i < count; i++) {
    mt_vm_check_interrupt(L);
    lua_pushvalue(L, FIRST_ITEM + (int)order[i]);
    lua_seti(L, 1, (lua_Integer)i + 1);
  }
  return 0;
}

void mt_sandbox_open_table(lua_State *L) {
  static const luaL_Reg functions[] = {{"concat", table_concat},
                                       {"insert", table_insert},
                                       {"move", table_move},
                                       {"remove", table_remove},
                                       {"sort", table_sort},
                                       {"unpack", table_unpack},
                                       {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
