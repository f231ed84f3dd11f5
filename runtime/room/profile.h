/* A player's profile on its way to the store. */
#ifndef MT_ROOM_PROFILE_H
#define MT_ROOM_PROFILE_H

#include "room/internal.h"

/* Adds a person's profile to the room's effects. A value that isn't plain data is left out, and a
 * profile past its limit is left out whole. Each is a fault that names the player. */
void mt_profile_report(mt_room *room, mt_seat *seat);

#endif
