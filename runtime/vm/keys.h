/* The one order of table keys, which `pairs`, saved states and packets share: numbers, strings by
 * their bytes, false, true, handles, defined tables, then other tables and functions. */
#ifndef MT_VM_KEYS_H
#define MT_VM_KEYS_H

#include <lua.h>

/* Pushes the table's keys in order, leaving out 1 to `skip`, and returns how many it pushed.
 * LUA_MINSTACK slots are free above them. May raise. */
int mt_keys_push(lua_State *L, int table, lua_Integer skip);

/* n if the table's keys are exactly 1 to n (so 0 if it is empty), and else -1. */
lua_Integer mt_keys_sequence(lua_State *L, int table);

/* Below, at or above 0, as the key at `a` comes before, is, or comes after the key at `b`. */
int mt_keys_compare(lua_State *L, int a, int b);

#endif
