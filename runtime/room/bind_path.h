/* room:path. */
#ifndef MT_ROOM_BIND_PATH_H
#define MT_ROOM_BIND_PATH_H

#include <lua.h>

int mt_path_find(lua_State *L);

#endif
