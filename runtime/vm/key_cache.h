/* The sorted keys of the large tables that scripts have walked. They follow a table as it gains and
 * loses keys, so a walk that stops early costs only what it visits, and what has changed since the
 * last one. The answers are always those that a fresh sort would give. All of these may raise, and
 * take a table by its absolute index. */
#ifndef MT_VM_KEY_CACHE_H
#define MT_VM_KEY_CACHE_H

#include <lua.h>
#include <stdbool.h>

/* As mt_keys_sequence, but it may give -1 for a table whose tree it has. */
lua_Integer mt_key_cache_sequence(lua_State *L, int table);

/* Pushes a tree of its keys (key_tree.h), which never changes. False, with nothing pushed, if it
 * has none. */
bool mt_key_cache_push_tree(lua_State *L, int table);

/* Replaces the `count` keys from mt_keys_push with such a tree, and keeps it. */
void mt_key_cache_keep(lua_State *L, int table, int count);

/* Pushes the least key, or nil if there is none. False, with nothing pushed, if it doesn't know. */
bool mt_key_cache_push_first(lua_State *L, int table);

/* Has the next mt_key_cache_push_first sort this table of `count` keys, unless many of them have
 * changed by then. */
void mt_key_cache_expect(lua_State *L, int table, lua_Integer count);

void mt_key_cache_forget(lua_State *L);

#endif
