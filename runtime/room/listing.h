/* `room.tags`, by which the lobby finds a room. The table is the script's to change, so the room
 * looks at it after each tick, and reports it when it has changed. */
#ifndef MT_ROOM_LISTING_H
#define MT_ROOM_LISTING_H

#include "room/internal.h"

/* Checks the table or nil at `index`. May raise. */
mt_tags mt_listing_check_tags(lua_State *L, int index, const char *what);

/* Brings `room->tags` up to date. */
void mt_listing_review(mt_room *room);

#endif
