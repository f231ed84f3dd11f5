/* `debug_draw`, as scripts see it. */
#ifndef MT_ROOM_BIND_DRAWING_H
#define MT_ROOM_BIND_DRAWING_H

#include <lua.h>

/* Replaces the sandbox's own functions, which draw nothing. Call it before any file loads. */
int mt_drawing_open(lua_State *L);

#endif
