/* player:screen, player:click and player:enter, which only a script test has. */
#ifndef MT_ROOM_SCREEN_TESTING_H
#define MT_ROOM_SCREEN_TESTING_H

#include <lua.h>

/* Pushes the method that the key at `index` names and returns 1, or else returns 0. */
int mt_screen_push_test_method(lua_State *L, int index);

#endif
