/* Raising a script's own event: its handlers run, and then the tasks that wait for it. */
#ifndef MT_ROOM_EMIT_H
#define MT_ROOM_EMIT_H

#include <lua.h>

/* The stack is the event's name and its arguments. `needed` is as for mt_dispatch. */
void mt_emit_raise(lua_State *L, int needed);

/* This is `game.emit`. */
int mt_emit(lua_State *L);

#endif
