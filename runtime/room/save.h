/* The saved state, which save.c writes and load.c reads.
 *
 *   signature, version
 *   about the scripts   the schema's description; migrations done; the map; handlers' ids, overruns
 *                       and events (2); the defined lists that state points into (2)
 *   set aside (2)       what edits have removed
 *   rewind history
 *   the game            the clock and counters; the world; declared fields; seats; scripts' tables
 *   set aside (2)       the tables of that, which may share others with the game
 *   overruns (2)        against players (room/cost.h); left out while there are none
 *
 * What is marked (2) is new in that version. The hash covers the game alone. Fields are saved by
 * name, and only if assigned, so that a state loads into another version of the mode and the rest
 * follow its defaults. */
#ifndef MT_ROOM_SAVE_H
#define MT_ROOM_SAVE_H

#include "room/internal.h"

#define MT_SAVE_SIGNATURE "MTstate"
enum { MT_SAVE_VERSION = 2 };

/* The bits of a seat's flags. */
enum {
  MT_SEAT_CONNECTED = 1,
  MT_SEAT_FILLER = 2,
  MT_SEAT_LEAVING = 4,
  MT_SEAT_CAMERA_POINT = 8,
  MT_SEAT_ACTING = 16,
  MT_SEAT_ACTED_ANEW = 32,
  MT_SEAT_LET_GO = 64,    /* (2) */
  MT_SEAT_MIGRATED = 128, /* (2) */
};

enum {
  MT_ROOM_STARTED = 1,
  MT_ROOM_CLOSING = 2,
  MT_ROOM_CLOSED = 4,
  MT_ROOM_OUTSIDE = 8,     /* (2) the date, the last topic message and the requests follow */
  MT_ROOM_TRAVEL = 16,     /* (2) reservations and tickets follow the seats */
  MT_ROOM_UNJOINABLE = 32, /* (2), like the next */
  MT_ROOM_TAGGED = 64,
};

/* Reports, as faults, what a save would lose or refuse: a function in state, or too much of it.
 * Call it each second. It looks at a large state less often. */
void mt_save_audit(mt_room *room);

#endif
