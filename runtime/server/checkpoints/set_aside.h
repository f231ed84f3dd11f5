/* Notes in the store that a room can't be restored, and keeps trying until the store has it.
 * Without the note a later start might restore the room, and put its players' profiles back. */
#ifndef MT_SERVER_CHECKPOINTS_SET_ASIDE_H
#define MT_SERVER_CHECKPOINTS_SET_ASIDE_H

#include "server/checkpoints/checkpoints.h"

/* `setting_aside` counts it meanwhile. False when out of memory. */
bool mt_set_aside(mt_checkpoints *checkpoints, const char *room, const char *reason);

#endif
