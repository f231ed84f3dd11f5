/* The sorted keys of the few large tables that scripts have walked lately. A list is good until its
 * table gains a key, so emptying a table by `next` sorts it once. The answers are always those that
 * a fresh sort would give. All of these may raise. */
#ifndef MT_VM_KEY_CACHE_H
#define MT_VM_KEY_CACHE_H

#include <lua.h>
#include <stdbool.h>

/* A table with no more keys than this isn't worth keeping. */
enum { MT_KEY_CACHE_FEW = 32 };

/* As mt_keys_push. */
int mt_key_cache_push_all(lua_State *L, int table);

/* Pushes the least key, or nil if there is none. False, with nothing pushed, if it doesn't know. */
bool mt_key_cache_push_first(lua_State *L, int table);

/* Has the next mt_key_cache_push_first sort the table, unless it has gained a key by then. */
void mt_key_cache_expect(lua_State *L, int table);

void mt_key_cache_forget(lua_State *L);

#endif
