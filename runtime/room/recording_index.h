/* What one pass over a recording's chunks tells, with no script run. It stops at a cut or at
 * damage, which is for a replay to report when it gets there. */
#ifndef MT_ROOM_RECORDING_INDEX_H
#define MT_ROOM_RECORDING_INDEX_H

#include "base/array.h"
#include "base/error.h"
#include "moontick_limits.h"
#include "room/mark.h"

/* A saved state, at which playing can begin. */
typedef struct mt_recording_entry {
  uint64_t played; /* the ticks of the recording that come before it */
  mt_bytes bundle;
  mt_bytes state; /* the content of a STATE chunk */
  mt_reader rest; /* the chunks that follow */
} mt_recording_entry;

/* It points into the recording. */
typedef struct mt_recording_index {
  mt_reader chunks;
  mt_bytes release; /* no bytes for 1.0 */
  mt_limits limits;
  bool has_marks; /* it was made by a release that records marks and limits */
  uint64_t ticks;
  MT_ARRAY(mt_recording_entry) entries;
  MT_ARRAY(mt_mark) marks;
} mt_recording_index;

/* `limits` stand in for any that the recording lacks. Free the index whether or not it succeeds. */
bool mt_recording_index_build(mt_recording_index *index, mt_bytes recording,
                              const mt_limits *limits, mt_error *error);
void mt_recording_index_free(mt_recording_index *index);

/* The last with at most so many ticks before it. There must be entries. */
const mt_recording_entry *mt_recording_entry_by(const mt_recording_index *index, uint64_t played);

#endif
