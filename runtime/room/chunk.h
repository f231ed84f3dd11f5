/* The file format of a recording: a signature, a version, then chunks. A chunk's header and its
 * content each have a checksum, which is how a damaged file is told from one that was cut short. */
#ifndef MT_ROOM_CHUNK_H
#define MT_ROOM_CHUNK_H

#include "base/batch.h"
#include "base/error.h"

typedef enum mt_chunk_kind {
  MT_CHUNK_BUNDLE = 1, /* the scripts for the STATE and RELOAD chunks that follow */
  MT_CHUNK_STATE = 2,  /* sized room id, sized settings, then a saved state to carry on from */
  MT_CHUNK_RELOAD = 3, /* the settings */
  MT_CHUNK_TICKS = 4,  /* a batch with one item a tick, whose data is that tick's events */
  MT_CHUNK_HASH = 5,   /* u64: the state's hash at this point */
  MT_CHUNK_END = 6,
  /* Since format 2: */
  MT_CHUNK_RELEASE = 7,  /* first: the version of the Moontick that made it, as text */
  MT_CHUNK_KEYFRAME = 8, /* u64 tick, then as STATE; a replay that is in step has no need of it */
  MT_CHUNK_LIMITS = 9,   /* second: for each limit, its sized name and a varint */
  MT_CHUNK_MARK = 10,    /* as room/mark.h writes one; it may come before the TICKS of its tick */
} mt_chunk_kind;

typedef enum mt_chunk_result { MT_CHUNK_WHOLE, MT_CHUNK_CUT, MT_CHUNK_DAMAGED } mt_chunk_result;

void mt_chunk_write_signature(mt_buffer *out);
bool mt_chunk_read_signature(mt_reader *reader, mt_error *error);

void mt_chunk_write(mt_buffer *out, mt_chunk_kind kind, mt_bytes content);
mt_chunk_result mt_chunk_read(mt_reader *reader, mt_item *chunk);

#endif
