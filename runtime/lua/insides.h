/* What Lua's API doesn't tell, and saves us work: above all, whether a table has changed.
 * A table is given as lua_topointer gives it, and must be alive. */
#ifndef MT_LUA_INSIDES_H
#define MT_LUA_INSIDES_H

#include <lua.h>
#include <stdbool.h>

#include "base/footprint.h"

/* A new table lacks this mark. It goes with any store into the table, and with a new metatable. */
void mt_lua_mark_contents(const void *table);
bool mt_lua_has_same_contents(const void *table);

/* Whether its keys are exactly 1 to `length`. */
bool mt_lua_is_sequence(const void *table, lua_Integer length);

/* Needs a free slot. */
void mt_lua_push_table(lua_State *L, const void *table);

/* Copies `count` user values from one userdata to another, or within one. */
void mt_lua_copy_user_values(lua_State *L, int source, int from, int target, int to, int count);

/* False in a C function that was called as a statement, so that it needn't make its results. */
bool mt_lua_wants_results(lua_State *L);

/* footprint.c */

typedef struct mt_lua_roots {
  const int *references; /* into the registry; its tables count as within each function's reach */
  size_t count;
  const char *const *names; /* that C uses as keys; NULL-terminated */
} mt_lua_roots;

/* Adds what running the functions among the roots is likely to touch. It changes nothing in Lua. */
void mt_lua_add_footprint(lua_State *L, const mt_lua_roots *roots, mt_footprint *footprint);

#endif
