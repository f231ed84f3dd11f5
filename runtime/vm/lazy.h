/* A lazy table makes some of its members only when they are read, by `__index`. Whatever looks at a
 * table past its metamethods completes it first, so no script can tell. */
#ifndef MT_VM_LAZY_H
#define MT_VM_LAZY_H

#include <lua.h>
#include <stdbool.h>

/* Pops a function, and has the metatable at `index` make its tables lazy. Given such a table, the
 * function must add all that it lacks, and take its metatable away. Scripts can't do this. */
void mt_lazy_mark(lua_State *L, int index);

/* Whether the metatable at `index` has that mark. Needs a free slot. */
bool mt_lazy_is_marked(lua_State *L, int index);

/* Does nothing to any other value. May raise. */
void mt_lazy_complete(lua_State *L, int index);

#endif
