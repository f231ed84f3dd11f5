/* The table in which a handle's members are looked up by name. A method is itself, built-in
 * property n is -1 - n, and declared field n is n. */
#ifndef MT_VM_MEMBER_TABLE_H
#define MT_VM_MEMBER_TABLE_H

#include "wire/schema.h"

#include <lauxlib.h>

/* Both lists end with NULL. May raise. */
void mt_member_table_push(lua_State *L, const luaL_Reg *methods, const char *const *properties,
                          const mt_record *record);

#endif
