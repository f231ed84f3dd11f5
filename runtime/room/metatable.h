/* The handles' one metatable, which leads each to its class. */
#ifndef MT_ROOM_METATABLE_H
#define MT_ROOM_METATABLE_H

#include "room/class.h"

const mt_class *mt_class_of(mt_handle_type type);

/* Makes the metatable and the table of handles, once for a VM; and the members, for a schema. */
int mt_metatable_open(lua_State *L);
int mt_metatable_declare_members(lua_State *L);

#endif
