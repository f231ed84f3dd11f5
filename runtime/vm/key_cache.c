#include "vm/key_cache.h"

#include "lua/insides.h"
#include "vm/keys.h"
#include "vm/vm.h"

enum { MOST_TABLES = 8 };

/* The cache gives each table its list, or `true` if one is expected, and has their number at COUNT.
 * A list has at START where the keys begin that may still be there. */
enum { COUNT = 0, START = 0 };

/* In a VM that counts its work, that must not depend on what came before. */
static bool may_keep(lua_State *L) {
  return !mt_vm_of(L)->count.what;
}

static lua_Integer integer_at(lua_State *L, int table, lua_Integer key) {
  lua_rawgeti(L, table, key);
  lua_Integer value = lua_tointeger(L, -1);
  lua_pop(L, 1);
  return value;
}

static void set_integer(lua_State *L, int table, lua_Integer key, lua_Integer value) {
  lua_pushinteger(L, value);
  lua_rawseti(L, table, key);
}

/* Pushes what is kept and still good, or nil, and returns its type. */
static int push_kept(lua_State *L, int table) {
  if (!mt_lua_has_no_new_keys(lua_topointer(L, table))) {
    lua_pushnil(L);
    return LUA_TNIL;
  }
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, &mt_vm_of(L)->keys) == LUA_TNIL)
    return LUA_TNIL;
  lua_pushvalue(L, table);
  int type = lua_rawget(L, -2);
  lua_remove(L, -2);
  return type;
}

/* Pops it. */
static void keep(lua_State *L, int table) {
  const void *key = &mt_vm_of(L)->keys;
  int value = lua_gettop(L), cache = value + 1;
  if (lua_rawgetp(L, LUA_REGISTRYINDEX, key) == LUA_TNIL ||
      integer_at(L, cache, COUNT) == MOST_TABLES) {
    lua_pop(L, 1);
    lua_newtable(L);
    lua_pushvalue(L, cache);
    lua_rawsetp(L, LUA_REGISTRYINDEX, key);
  }
  lua_pushvalue(L, table);
  if (lua_rawget(L, cache) == LUA_TNIL)
    set_integer(L, cache, COUNT, integer_at(L, cache, COUNT) + 1);
  lua_pushvalue(L, table);
  lua_pushvalue(L, value);
  lua_rawset(L, cache);
  lua_settop(L, value - 1);
  mt_lua_mark_keys(lua_topointer(L, table));
}

/* Pushes a list of the top `count` values. */
static void push_list(lua_State *L, int count) {
  int first = lua_gettop(L) - count + 1;
  lua_createtable(L, count, 1);
  for (int i = 0; i < count; i++) {
    lua_pushvalue(L, first + i);
    lua_rawseti(L, -2, i + 1);
  }
  set_integer(L, first + count, START, 1);
}

/* Of the key on top. */
static bool is_present(lua_State *L, int table) {
  lua_pushvalue(L, -1);
  bool present = lua_rawget(L, table) != LUA_TNIL;
  lua_pop(L, 1);
  return present;
}

/* Replaces the list on top with its keys that are still there. */
static int unpack_present(lua_State *L, int table) {
  int list = lua_gettop(L), length = (int)lua_rawlen(L, list);
  int start = (int)integer_at(L, list, START);
  luaL_checkstack(L, length - start + 2 * LUA_MINSTACK,
                  "the table has too many keys to put in order");
  for (int at = start; at <= length; at++) {
    lua_rawgeti(L, list, at);
    if (!is_present(L, table))
      lua_pop(L, 1);
  }
  lua_remove(L, list);
  mt_vm_check_interrupt(L);
  return lua_gettop(L) - list + 1;
}

int mt_key_cache_push_all(lua_State *L, int table) {
  if (push_kept(L, table) == LUA_TTABLE)
    return unpack_present(L, table);
  lua_pop(L, 1);
  int count = mt_keys_push(L, table, 0);
  if (count > MT_KEY_CACHE_FEW && may_keep(L)) {
    push_list(L, count);
    keep(L, table);
  }
  return count;
}

bool mt_key_cache_push_first(lua_State *L, int table) {
  int type = push_kept(L, table), list = lua_gettop(L);
  if (type == LUA_TNIL) {
    lua_pop(L, 1);
    return false;
  }
  if (type != LUA_TTABLE) {
    push_list(L, mt_keys_push(L, table, 0));
    lua_copy(L, -1, list);
    keep(L, table);
    lua_settop(L, list);
  }
  lua_Integer start = integer_at(L, list, START);
  for (; lua_rawgeti(L, list, start) != LUA_TNIL && !is_present(L, table); start++)
    lua_pop(L, 1);
  set_integer(L, list, START, start);
  lua_remove(L, list);
  return true;
}

void mt_key_cache_expect(lua_State *L, int table) {
  if (!may_keep(L))
    return;
  lua_pushboolean(L, true);
  keep(L, table);
}

void mt_key_cache_forget(lua_State *L) {
  lua_pushnil(L);
  lua_rawsetp(L, LUA_REGISTRYINDEX, &mt_vm_of(L)->keys);
}
