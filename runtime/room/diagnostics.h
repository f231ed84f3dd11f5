/* What a room has learnt of its scripts: their errors, and each handler's profile. */
#ifndef MT_ROOM_DIAGNOSTICS_H
#define MT_ROOM_DIAGNOSTICS_H

#include "room/room.h"

/* Copies it to a room that is about to take over, if that has the same scripts: new settings mend
 * no error. Out of memory, some errors are left out. */
void mt_diagnostics_inherit(mt_room *room, const mt_room *old);

#endif
