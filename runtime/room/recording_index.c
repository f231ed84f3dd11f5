#include "room/recording_index.h"

#include "room/chunk.h"

static void read_limits(mt_limits *limits, mt_bytes content) {
  for (mt_reader reader = mt_reader_of(content); mt_reader_more(&reader);) {
    mt_bytes name = mt_read_sized(&reader);
    uint32_t value = (uint32_t)mt_read_varint(&reader);
#define READ_LIMIT(member, fallback, meaning) \
  if (mt_bytes_is(name, #member))             \
    limits->member = value;
    MT_LIMITS(READ_LIMIT)
  }
}

static uint64_t count_ticks(mt_bytes content) {
  mt_reader ticks = mt_reader_of(content);
  uint64_t count = 0;
  for (mt_item tick; mt_batch_next(&ticks, &tick);)
    count++;
  return count;
}

/* `next` has the bundle and the chunks that an entry here would have. */
static bool add_chunk(mt_recording_index *index, const mt_item *chunk, mt_recording_entry *next) {
  mt_reader content = mt_reader_of(chunk->data);
  mt_mark mark;
  switch (chunk->kind) {
  case MT_CHUNK_RELEASE:
    index->release = chunk->data;
    return true;
  case MT_CHUNK_LIMITS:
    read_limits(&index->limits, chunk->data);
    index->has_marks = true;
    return true;
  case MT_CHUNK_BUNDLE:
    next->bundle = chunk->data;
    return true;
  case MT_CHUNK_TICKS:
    index->ticks += count_ticks(chunk->data);
    return true;
  case MT_CHUNK_MARK:
    return !mt_mark_read(chunk->data, &mark) || mt_array_push(&index->marks, mark);
  case MT_CHUNK_STATE:
  case MT_CHUNK_KEYFRAME:
    if (chunk->kind == MT_CHUNK_KEYFRAME)
      mt_read_u64(&content);
    next->played = index->ticks;
    next->state = content.rest;
    return mt_array_push(&index->entries, *next);
  default:
    return true;
  }
}

bool mt_recording_index_build(mt_recording_index *index, mt_bytes recording,
                              const mt_limits *limits, mt_error *error) {
  *index = (mt_recording_index){.chunks = mt_reader_of(recording), .limits = *limits};
  if (!mt_chunk_read_signature(&index->chunks, error))
    return false;
  mt_recording_entry next = {.rest = index->chunks};
  mt_item chunk;
  while (mt_chunk_read(&next.rest, &chunk) == MT_CHUNK_WHOLE && chunk.kind != MT_CHUNK_END) {
    if (!add_chunk(index, &chunk, &next))
      return mt_fail_memory(error);
  }
  return true;
}

void mt_recording_index_free(mt_recording_index *index) {
  mt_array_free(&index->entries);
  mt_array_free(&index->marks);
}

const mt_recording_entry *mt_recording_entry_by(const mt_recording_index *index, uint64_t played) {
  size_t after;
  MT_LOWER_BOUND(after, index->entries.count, index->entries.items[after].played <= played);
  return &index->entries.items[after > 0 ? after - 1 : 0];
}
