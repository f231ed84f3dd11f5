/* Leaderboards, as scripts use them. */
#ifndef MT_ROOM_BIND_BOARD_H
#define MT_ROOM_BIND_BOARD_H

#include <lua.h>

int mt_board_submit(lua_State *L); /* room:submit */
int mt_board_read(lua_State *L);   /* room:leaderboard */

#endif
