/* Says where a script went wrong.
 *
 * Inside Lua a file goes by its name ("space/init.lua"), so that an error which a script catches
 * reads the same on every machine. On its way out to a person, the name becomes a path. */
#ifndef MT_VM_BLAME_H
#define MT_VM_BLAME_H

#include "vm/vm.h"

/* Writes `file:line: text` and a traceback, allocating nothing. */
void mt_blame_describe(lua_State *L, const char *text, mt_error *out);

/* Finds the nearest running line of a script. The runtime's own Lua doesn't count. */
bool mt_blame_find(lua_State *L, lua_Debug *frame);

/* Writes the `file:line` at which a script defined the value, or "" if it is no such function. */
void mt_blame_function(lua_State *L, int index, char *out, size_t capacity);

#endif
