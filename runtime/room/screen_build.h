/* Runs a screen's function for one player, and sees to it that the function only looks. */
#ifndef MT_ROOM_SCREEN_BUILD_H
#define MT_ROOM_SCREEN_BUILD_H

#include "room/internal.h"

/* Pushes its tree as MessagePack, or nil if it is closed or shows nothing. False, with nothing
 * pushed, if its function failed. `checked` costs two hashes, and reports a change of state.
 * May raise. */
bool mt_screen_build(lua_State *L, const mt_seat *seat, const mt_handler *screen, bool checked);

#endif
