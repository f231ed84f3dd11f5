/* Notes in the store that a room can't be restored, and keeps trying until the store has it.
 * Without the note a later start might restore the room, and put its players' profiles back. */
#ifndef MT_SERVER_PERSISTENCE_SET_ASIDE_H
#define MT_SERVER_PERSISTENCE_SET_ASIDE_H

#include "moontick.h"

/* `persistence.setting_aside` counts it meanwhile. False when out of memory. */
bool mt_set_aside(mt_server *server, const char *room, const char *reason);

#endif
