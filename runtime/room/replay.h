/* Plays a recording (room/recording.h) back, one tick at a time. */
#ifndef MT_ROOM_REPLAY_H
#define MT_ROOM_REPLAY_H

#include "room/recording_index.h"
#include "room/room.h"

typedef struct mt_replay mt_replay;

typedef enum mt_replay_result {
  MT_REPLAY_STEPPED,
  MT_REPLAY_ENDED,
  MT_REPLAY_CUT_OFF, /* the file stops short; all that was whole has been played */
  MT_REPLAY_FAILED,  /* damaged, or its scripts no longer load: see the error */
} mt_replay_result;

/* `recording` must outlive the replay. With `edited`, that bundle plays the same events in place of
 * the recorded scripts and their reloads. To find the very tick at which the edit first matters,
 * step one replay of each kind side by side and compare mt_room_hash. `limits` are for a recording
 * that doesn't hold its own.
 *
 * Where time stopped a handler depends on the machine. So after such a tick a replay takes the
 * recorded state and errors, and in all other ticks it gives scripts more time than they had.
 * Edited scripts take that state only if they were in step before, and are stopped there too. */
mt_replay *mt_replay_open(mt_bytes recording, mt_bundle *edited, const mt_limits *limits,
                          mt_error *error);
void mt_replay_close(mt_replay *replay);

mt_replay_result mt_replay_step(mt_replay *replay, mt_buffer *effects, mt_error *error);

/* Good until the next step, which may replace it. Its faults are those since the last reload. */
mt_room *mt_replay_room(const mt_replay *replay);
uint64_t mt_replay_reloads(const mt_replay *replay); /* so far */
const mt_recording_index *mt_replay_index(const mt_replay *replay);

/* The tick of the last saved state at or before `tick`, or else of the beginning. */
uint64_t mt_replay_entry_tick(const mt_replay *replay, uint64_t tick);

/* Goes there, forward or back. The rest of the way is by steps. It forgets any difference found so
 * far. */
bool mt_replay_seek(mt_replay *replay, uint64_t tick, mt_error *error);

/* Plays to the end or the cut, and appends a new recording of how that went. */
bool mt_replay_record(mt_replay *replay, mt_buffer *out, mt_error *error);

/* How the replay has compared with the recorded hashes so far. */
typedef struct mt_replay_difference {
  bool found;
  uint64_t after, by;  /* the last tick known to be the same, and the first known to differ */
  uint64_t recoveries; /* the keyframes from which it went on, having differed */
} mt_replay_difference;

mt_replay_difference mt_replay_difference_of(const mt_replay *replay);

/* The version of the Moontick that made the recording, or NULL if that is this one. */
const char *mt_replay_other_release(const mt_replay *replay);
bool mt_replay_is_from_newer_release(const mt_replay *replay);

#endif
