/* Builds each player's open screens, and sends what has changed as `mt.screens`.
 *
 * What was sent is only a cache, and no part of the state: a room that lacks it sends the whole
 * again. When screens are built doesn't depend on it. */
#ifndef MT_ROOM_SCREEN_SYNC_H
#define MT_ROOM_SCREEN_SYNC_H

#include "room/room.h"

typedef struct mt_seat mt_seat;

/* At the end of a tick. */
void mt_screen_sync(mt_room *room);

/* The seat has a new connection, which holds no screens. */
void mt_screen_sync_restart(mt_seat *seat);

/* Appends the events by which a person asks for every screen. Those that players may open are then
 * built, which is how `check` and a rehearsal find their errors. */
void mt_screen_sync_request_all(const mt_room *room, uint32_t player, mt_buffer *events);

#endif
