/* Tasks, as scripts see them. */
#ifndef MT_ROOM_BIND_TASK_H
#define MT_ROOM_BIND_TASK_H

#include <lua.h>

/* `run`, of the room, a player and an entity. */
int mt_task_run(lua_State *L);

/* Returns the table of the waits, which compiled tasks call. */
int mt_task_open_waits(lua_State *L);

#endif
