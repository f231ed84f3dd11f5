/* `pairs` and `next` in key order. Lua's own order differs between processes. */
#include "vm/key_cache.h"
#include "vm/key_tree.h"
#include "vm/keys.h"
#include "vm/lazy.h"
#include "vm/sandbox.h"

/* Up to this many keys, a `pairs` loop keeps them as upvalues and `next` just looks at them all. */
enum { FEW_KEYS = 32 };

/* An iterator's upvalues. After them come its keys, or nothing for 1 to n, or a tree of them,
 * with the leaf that it read last and the number of keys before that. */
enum { POSITION = 1, COUNT, FIRST_KEY, TREE = FIRST_KEY, LEAF, BEFORE_LEAF };

typedef enum key_store { IN_SEQUENCE, IN_UPVALUES, IN_TREE } key_store;

static int base_next(lua_State *L);

static void push_tree_key(lua_State *L, lua_Integer at) {
  lua_Integer before = lua_tointeger(L, lua_upvalueindex(BEFORE_LEAF));
  if (mt_key_tree_push_in_leaf(L, lua_upvalueindex(LEAF), at - before))
    return;
  before = mt_key_tree_push_leaf(L, lua_upvalueindex(TREE), at);
  lua_replace(L, lua_upvalueindex(LEAF));
  lua_pushinteger(L, before);
  lua_replace(L, lua_upvalueindex(BEFORE_LEAF));
  mt_key_tree_push_in_leaf(L, lua_upvalueindex(LEAF), at - before);
}

static inline void push_key(lua_State *L, key_store store, lua_Integer at) {
  if (store == IN_SEQUENCE)
    lua_pushinteger(L, at);
  else if (store == IN_UPVALUES)
    lua_pushvalue(L, lua_upvalueindex(FIRST_KEY + (int)at - 1));
  else
    push_tree_key(L, at);
}

static inline int iterate(lua_State *L, key_store store) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_Integer count = lua_tointeger(L, lua_upvalueindex(COUNT)), at = 0;
  if (!lua_isnoneornil(L, 2)) {
    at = lua_tointeger(L, lua_upvalueindex(POSITION));
    if (at > 0)
      push_key(L, store, at);
    if (at == 0 ||
        !lua_rawequal(L, 2, -1)) /* no loop, then: a script calls it as it would `next` */
      return base_next(L);
  }
  for (; at < count; lua_pop(L, 2)) {
    push_key(L, store, ++at);
    lua_pushvalue(L, -1);
    if (lua_rawget(L, 1) != LUA_TNIL) { /* else the loop has removed it */
      lua_pushinteger(L, at);
      lua_replace(L, lua_upvalueindex(POSITION));
      return 2;
    }
  }
  lua_pushnil(L);
  return 1;
}

static int iterate_sequence(lua_State *L) {
  return iterate(L, IN_SEQUENCE);
}

static int iterate_upvalues(lua_State *L) {
  return iterate(L, IN_UPVALUES);
}

static int iterate_tree(lua_State *L) {
  return iterate(L, IN_TREE);
}

/* Of the tree on top, which stands above the iterator's first upvalues. */
static void push_tree_iterator(lua_State *L) {
  lua_pushinteger(L, mt_key_tree_size(L, -1));
  lua_replace(L, 1 + COUNT);
  lua_pushinteger(L, mt_key_tree_push_leaf(L, -1, 1));
  lua_pushcclosure(L, iterate_tree, BEFORE_LEAF);
}

static void push_sorting_iterator(lua_State *L) {
  int count = mt_keys_push(L, 1, 0);
  if (count > FEW_KEYS) {
    mt_key_cache_keep(L, 1, count);
    push_tree_iterator(L);
    return;
  }
  lua_pushinteger(L, count);
  lua_replace(L, 1 + COUNT);
  lua_pushcclosure(L, iterate_upvalues, COUNT + count);
}

int mt_sandbox_raw_pairs(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 1);
  lua_Integer length = mt_key_cache_sequence(L, 1);
  lua_pushinteger(L, 0);
  lua_pushinteger(L, length);
  if (length >= 0)
    lua_pushcclosure(L, iterate_sequence, COUNT);
  else if (mt_key_cache_push_tree(L, 1))
    push_tree_iterator(L);
  else
    push_sorting_iterator(L);
  lua_insert(L, 1);
  lua_pushnil(L);
  return 3;
}

static int base_pairs(lua_State *L) {
  luaL_checkany(L, 1);
  if (luaL_getmetafield(L, 1, "__pairs") == LUA_TNIL)
    return mt_sandbox_raw_pairs(L);
  lua_pushvalue(L, 1);
  lua_call(L, 1, 3);
  return 3;
}

/* Pushes the trees of keys of the large tables that `next` is walking. They last only until a
 * handler returns: any longer, and a room would hold something that a reload doesn't keep. */
static void push_cursors(lua_State *L) {
  mt_vm *vm = mt_vm_of(L);
  if (!vm->has_cursors) {
    lua_newtable(L);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &vm->has_cursors);
    vm->has_cursors = true;
  }
  lua_rawgetp(L, LUA_REGISTRYINDEX, &vm->has_cursors);
}

/* Pushes the least key after the one at 2, or nil, and returns the number of keys. Past `most` of
 * them, it gives up and returns -1. */
static lua_Integer search_all(lua_State *L, lua_Integer most) {
  enum { BEST = 3, KEY };
  lua_pushnil(L);
  lua_pushnil(L);
  lua_Integer seen = 0;
  for (; lua_next(L, 1); seen++) {
    lua_pop(L, 1);
    if (seen == most) {
      lua_settop(L, 2);
      return -1;
    }
    if ((lua_isnil(L, 2) || mt_keys_compare(L, KEY, 2) > 0) &&
        (lua_isnil(L, BEST) || mt_keys_compare(L, KEY, BEST) < 0))
      lua_copy(L, KEY, BEST);
    mt_vm_check_interrupt(L);
  }
  return seen;
}

static void search_sorted(lua_State *L) {
  enum { CURSORS = 3, KEYS, KEY };
  push_cursors(L);
  lua_pushvalue(L, 1);
  if (lua_rawget(L, CURSORS) == LUA_TNIL) {
    lua_pop(L, 1);
    if (!mt_key_cache_push_tree(L, 1))
      mt_key_cache_keep(L, 1, mt_keys_push(L, 1, 0));
    lua_pushvalue(L, 1);
    lua_pushvalue(L, KEYS);
    lua_rawset(L, CURSORS);
  }
  for (lua_Integer at = mt_key_tree_count_up_to(L, KEYS, 2); mt_key_tree_push(L, KEYS, ++at);) {
    lua_pushvalue(L, KEY);
    bool present = lua_rawget(L, 1) != LUA_TNIL;
    lua_pop(L, present ? 1 : 2);
    if (present)
      return;
  }
}

/* One search costs less than a sort, so it sorts only a table that it is asked about again. */
static void search_first(lua_State *L) {
  if (!mt_key_cache_push_first(L, 1) && search_all(L, FEW_KEYS) < 0)
    mt_key_cache_expect(L, 1, search_all(L, LUA_MAXINTEGER));
}

static int base_next(lua_State *L) {
  luaL_checktype(L, 1, LUA_TTABLE);
  lua_settop(L, 2);
  mt_lazy_complete(L, 1);
  if (lua_isnil(L, 2) && mt_vm_of(L)->has_cursors) { /* a new walk sees new keys */
    push_cursors(L);
    lua_pushvalue(L, 1);
    lua_pushnil(L);
    lua_rawset(L, -3);
    lua_pop(L, 1);
  }
  if (lua_isnil(L, 2))
    search_first(L);
  else if (search_all(L, FEW_KEYS) < 0)
    search_sorted(L);
  if (lua_isnil(L, -1))
    return 1;
  lua_pushvalue(L, -1);
  lua_rawget(L, 1);
  return 2;
}

void mt_sandbox_open_iteration(lua_State *L) {
  static const luaL_Reg functions[] = {{"pairs", base_pairs}, {"next", base_next}, {NULL, NULL}};
  luaL_setfuncs(L, functions, 0);
}
