/* Shared storage, topics and HTTP, as scripts use them. Each makes a request (room/request.h). */
#ifndef MT_ROOM_BIND_OUTSIDE_H
#define MT_ROOM_BIND_OUTSIDE_H

#include <lua.h>

int mt_outside_read(lua_State *L);
int mt_outside_write(lua_State *L);
int mt_outside_publish(lua_State *L);
int mt_outside_fetch(lua_State *L);

#endif
