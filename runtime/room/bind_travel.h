/* `room:travel`. */
#ifndef MT_ROOM_BIND_TRAVEL_H
#define MT_ROOM_BIND_TRAVEL_H

#include <lua.h>

int mt_bind_travel(lua_State *L);

#endif
