/* A recording is a match as data: limits, scripts, a saved state, then each tick's events, with
 * reloads, marks and state hashes where they fell. Every few seconds it has a keyframe, the saved
 * state again, at which a replay can begin or get back in step. It holds no key or password, since
 * no event does.
 *
 * A recorder writes one into memory; whoever owns it moves the bytes to a file, off the tick. */
#ifndef MT_ROOM_RECORDING_H
#define MT_ROOM_RECORDING_H

#include "room/room.h"

typedef struct mt_recorder mt_recorder;

typedef enum mt_recorder_kind {
  MT_RECORD_ALL,    /* the whole match, with hashes; drain it with mt_recorder_take */
  MT_RECORD_RECENT, /* only the last seconds, in bounded memory; cheap enough for every room */
} mt_recorder_kind;

/* Starts from the room as it is now. NULL when out of memory. */
mt_recorder *mt_recorder_create(mt_recorder_kind kind, mt_room *room);
void mt_recorder_destroy(mt_recorder *recorder);

/* After each step, with what went in and what came out. */
void mt_recorder_step(mt_recorder *recorder, mt_room *room, mt_bytes events, mt_bytes effects);

/* After a reload, with the room that took over. */
void mt_recorder_reload(mt_recorder *recorder, mt_room *room);

/* MT_RECORD_ALL: moves what was recorded since the last call to the end of `out`. With `last`, it
 * adds the final hash and the end mark. MT_RECORD_RECENT: appends a whole recording that ends now.
 * False if memory ran out or the state could not be saved. */
bool mt_recorder_take(mt_recorder *recorder, mt_room *room, bool last, mt_buffer *out);

/* Appends the last `ticks` ticks' events of an MT_RECORD_RECENT, as one batch item each. */
void mt_recorder_recent_events(const mt_recorder *recorder, size_t ticks, mt_buffer *out);

#endif
