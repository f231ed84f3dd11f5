/* A player's screens. Which are open is state: a list in the player's handle, lowest first, of
 * `{name, data}`. It goes by name, so one that an edit removes is there again when it comes back.
 * What they show is not state, but is built from it: see screen_build.h. */
#ifndef MT_ROOM_SCREEN_H
#define MT_ROOM_SCREEN_H

#include "room/internal.h"

/* All of these may raise. */

/* The declared screen that the argument names. */
const mt_handler *mt_screen_argument(lua_State *L, int index);

/* The screen at that place among the seat's open ones, from 0. False past the last. */
bool mt_screen_at(lua_State *L, const mt_seat *seat, size_t place, const mt_handler **screen);

/* Whether the seat has it open, or it is one that always is. */
bool mt_screen_is_shown(lua_State *L, const mt_seat *seat, const mt_handler *screen);

/* Pushes what the seat opened it with, or nil. */
void mt_screen_push_data(lua_State *L, const mt_seat *seat, const mt_handler *screen);

/* False, with a reason for the player, if the packet needs a screen that isn't open. */
bool mt_screen_allows(lua_State *L, const mt_seat *seat, const mt_packet *packet, mt_error *error);

/* These are player:open, player:close and player:is_open. */
int mt_screen_open(lua_State *L);
int mt_screen_close(lua_State *L);
int mt_screen_is_open(lua_State *L);

#endif
