#include "room/recording.h"

#include "base/array.h"
#include "modes/bundle.h"
#include "room/chunk.h"
#include "room/internal.h"
#include "room/mark.h"

enum {
  HASH_EVERY_TICKS = 60,
  KEYFRAME_SECONDS = 5,
  STATE_BYTES_A_SECOND = 256 << 10, /* larger states are written and hashed less often */
  RECENT_SECONDS = 2,               /* a recent recording holds between one and two of these */
  RECENT_BYTES = 1 << 20,           /* and likewise, however short that makes it */
};

/* A stretch of the match under one bundle. Bundles are written out only when bytes are taken, so
 * that the many rooms that record their last seconds share them. */
typedef struct stretch {
  mt_bundle *bundle;
  mt_buffer opening; /* a STATE chunk, in a stretch at which a recording can begin */
  mt_buffer chunks;
} stretch;

struct mt_recorder {
  mt_recorder_kind kind;
  MT_ARRAY(stretch) stretches;
  mt_buffer ticks; /* not yet in a chunk */
  unsigned ticks_since_hash;
  double keyframe_due;  /* in room time */
  double opened_at;     /* room time of the latest opening */
  double state_seconds; /* how long the last state that was written must last, given its size */
  size_t bytes_since_opening;
  bool begun; /* MT_RECORD_ALL: the first bytes have been taken */
  bool failed;
};

static stretch *current(mt_recorder *recorder) {
  return &recorder->stretches.items[recorder->stretches.count - 1];
}

static void add_chunk(mt_recorder *recorder, mt_chunk_kind kind, mt_buffer *content) {
  mt_buffer *chunks = &current(recorder)->chunks;
  mt_chunk_write(chunks, kind, mt_buffer_bytes(content));
  recorder->bytes_since_opening += content->size;
  recorder->failed |= content->failed || chunks->failed;
}

static void close_ticks(mt_recorder *recorder) {
  if (recorder->ticks.size > 0)
    add_chunk(recorder, MT_CHUNK_TICKS, &recorder->ticks);
  mt_buffer_clear(&recorder->ticks);
}

static void add_hash(mt_recorder *recorder, mt_room *room) {
  close_ticks(recorder);
  recorder->ticks_since_hash = 0;
  uint64_t hash;
  if (!mt_room_hash(room, &hash, NULL))
    return; /* a state too large to save still replays, unchecked */
  mt_buffer content = {0};
  mt_buffer_u64(&content, hash);
  add_chunk(recorder, MT_CHUNK_HASH, &content);
  mt_buffer_free(&content);
}

static bool write_state(mt_buffer *out, mt_chunk_kind kind, mt_room *room) {
  mt_room_options options = mt_room_options_of(room);
  mt_buffer content = {0};
  if (kind == MT_CHUNK_KEYFRAME)
    mt_buffer_u64(&content, mt_room_status_of(room).tick);
  mt_buffer_sized(&content, mt_bytes_of_text(options.id));
  mt_buffer_sized(&content, options.settings);
  bool saved = mt_room_save(room, &content, NULL);
  if (saved)
    mt_chunk_write(out, kind, mt_buffer_bytes(&content));
  mt_buffer_free(&content);
  return saved && !out->failed;
}

/* It follows a hash, which tells a replay whether it needs it. */
static void add_keyframe(mt_recorder *recorder, mt_room *room) {
  add_hash(recorder, room);
  mt_buffer *chunks = &current(recorder)->chunks;
  size_t before = chunks->size;
  write_state(chunks, MT_CHUNK_KEYFRAME, room); /* a state too large to save goes without */
  recorder->failed |= chunks->failed;
  recorder->state_seconds = (double)(chunks->size - before) / STATE_BYTES_A_SECOND;
  recorder->keyframe_due = room->time + mt_max(KEYFRAME_SECONDS, recorder->state_seconds);
}

static bool begin_stretch(mt_recorder *recorder, mt_room *room) {
  if (!mt_array_push(&recorder->stretches, (stretch){0}))
    return false;
  current(recorder)->bundle = mt_bundle_retain(mt_room_options_of(room).bundle);
  return true;
}

static void drop_stretches(mt_recorder *recorder, size_t count) {
  for (; count > 0; count--) {
    stretch *oldest = &recorder->stretches.items[0];
    mt_bundle_release(oldest->bundle);
    mt_buffer_free(&oldest->opening);
    mt_buffer_free(&oldest->chunks);
    mt_array_remove(&recorder->stretches, 0);
  }
}

/* Starts a stretch at which a recording can begin, and forgets all before the previous one. */
static bool open_stretch(mt_recorder *recorder, mt_room *room) {
  size_t stale = 0;
  for (size_t i = 0; i < recorder->stretches.count; i++) {
    if (recorder->stretches.items[i].opening.size > 0)
      stale = i;
  }
  recorder->opened_at = room->time;
  recorder->bytes_since_opening = 0;
  if (recorder->stretches.count > 0)
    mt_buffer_shrink(&current(recorder)->chunks);
  if (!begin_stretch(recorder, room))
    return false;
  /* After a gap, what came before is of no use. */
  bool opened = write_state(&current(recorder)->opening, MT_CHUNK_STATE, room);
  mt_buffer_shrink(&current(recorder)->opening);
  recorder->state_seconds = (double)current(recorder)->opening.size / STATE_BYTES_A_SECOND;
  drop_stretches(recorder, opened && !recorder->failed ? stale : recorder->stretches.count - 1);
  return opened;
}

mt_recorder *mt_recorder_create(mt_recorder_kind kind, mt_room *room) {
  mt_recorder *recorder = calloc(1, sizeof *recorder);
  if (!recorder)
    return NULL;
  recorder->kind = kind;
  recorder->keyframe_due = room->time + KEYFRAME_SECONDS;
  if (open_stretch(recorder, room))
    return recorder;
  mt_recorder_destroy(recorder);
  return NULL;
}

void mt_recorder_destroy(mt_recorder *recorder) {
  if (!recorder)
    return;
  drop_stretches(recorder, recorder->stretches.count);
  mt_array_free(&recorder->stretches);
  mt_buffer_free(&recorder->ticks);
  free(recorder);
}

static void add_mark(mt_recorder *recorder, const mt_room *room, mt_mark mark) {
  mark.tick = room->tick;
  mark.time = room->time;
  mt_buffer content = {0};
  mt_mark_write(&content, &mark);
  add_chunk(recorder, MT_CHUNK_MARK, &content);
  mt_buffer_free(&content);
}

static mt_mark mark_of_fault(const mt_fault *fault) {
  return (mt_mark){.kind = MT_MARK_ERROR,
                   .text = mt_bytes_of_text(fault->message),
                   .handler = mt_bytes_of_text(fault->handler),
                   .traceback = mt_bytes_of_text(fault->traceback)};
}

/* Returns whether there was an overrun. */
static bool mark_effects(mt_recorder *recorder, const mt_room *room, mt_bytes effects) {
  bool overran = false;
  mt_reader reader = mt_reader_of(effects);
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    if (effect.kind == MT_EFFECT_FAULT && effect.id < room->faults.count)
      add_mark(recorder, room, mark_of_fault(&room->faults.items[effect.id]));
    else if (effect.kind == MT_EFFECT_MARK)
      add_mark(recorder, room, (mt_mark){.kind = MT_MARK_SCRIPT, .text = effect.data});
    overran |= effect.kind == MT_EFFECT_OVERRUN;
  }
  if (overran)
    add_mark(recorder, room, (mt_mark){.kind = MT_MARK_OVERRUN});
  return overran;
}

void mt_recorder_step(mt_recorder *recorder, mt_room *room, mt_bytes events, mt_bytes effects) {
  recorder->failed |= !mt_batch_add(&recorder->ticks, 0, 0, events);
  /* A handler stopped by time stops elsewhere in a replay, which then takes this state instead. */
  if (mark_effects(recorder, room, effects)) {
    close_ticks(recorder);
    size_t before = current(recorder)->chunks.size;
    recorder->failed |= !write_state(&current(recorder)->chunks, MT_CHUNK_STATE, room);
    recorder->bytes_since_opening += current(recorder)->chunks.size - before;
  }
  if (recorder->kind == MT_RECORD_ALL && room->time >= recorder->keyframe_due)
    add_keyframe(recorder, room);
  else if (++recorder->ticks_since_hash >= HASH_EVERY_TICKS * mt_max(1, recorder->state_seconds))
    add_hash(recorder, room);

  bool full = room->time - recorder->opened_at >= mt_max(RECENT_SECONDS, recorder->state_seconds) ||
              recorder->bytes_since_opening + recorder->ticks.size > RECENT_BYTES;
  if (recorder->kind == MT_RECORD_RECENT && full) {
    close_ticks(recorder);
    recorder->failed = !open_stretch(recorder, room);
  }
}

void mt_recorder_reload(mt_recorder *recorder, mt_room *room) {
  close_ticks(recorder);
  mt_room_options options = mt_room_options_of(room);
  if (options.bundle != current(recorder)->bundle)
    recorder->failed |= !begin_stretch(recorder, room);
  mt_buffer settings = {0};
  mt_buffer_append(&settings, options.settings.data, options.settings.size);
  add_chunk(recorder, MT_CHUNK_RELOAD, &settings);
  mt_buffer_free(&settings);
  add_mark(recorder, room,
           (mt_mark){.kind = MT_MARK_RELOAD,
                     .text = mt_bytes_of_text(mt_bundle_version(options.bundle))});
}

static void write_limits(mt_buffer *out, const mt_limits *limits) {
  mt_buffer content = {0};
#define WRITE_LIMIT(name, fallback, meaning)          \
  mt_buffer_sized(&content, mt_bytes_of_text(#name)); \
  mt_buffer_varint(&content, limits->name);
  MT_LIMITS(WRITE_LIMIT)
  mt_chunk_write(out, MT_CHUNK_LIMITS, mt_buffer_bytes(&content));
  out->failed |= content.failed;
  mt_buffer_free(&content);
}

static void write_bundle(mt_buffer *out, const mt_bundle *bundle) {
  mt_buffer content = {0};
  mt_bundle_save(bundle, &content);
  mt_chunk_write(out, MT_CHUNK_BUNDLE, mt_buffer_bytes(&content));
  out->failed |= content.failed;
  mt_buffer_free(&content);
}

bool mt_recorder_take(mt_recorder *recorder, mt_room *room, bool last, mt_buffer *out) {
  bool whole = recorder->kind == MT_RECORD_RECENT;
  close_ticks(recorder);
  if (last || whole)
    add_hash(recorder, room);

  const stretch *first = &recorder->stretches.items[0];
  if (!recorder->begun) {
    mt_chunk_write_signature(out);
    mt_chunk_write(out, MT_CHUNK_RELEASE, mt_bytes_of_text(MT_VERSION));
    write_limits(out, mt_room_options_of(room).limits);
    write_bundle(out, first->bundle);
    mt_buffer_append(out, first->opening.data, first->opening.size);
  }
  MT_EACH (part, &recorder->stretches) {
    if (part != first && part->bundle != part[-1].bundle)
      write_bundle(out, part->bundle);
    mt_buffer_append(out, part->chunks.data, part->chunks.size);
  }
  if (last || whole)
    mt_chunk_write(out, MT_CHUNK_END, (mt_bytes){0});

  if (!whole) {
    recorder->begun = true;
    drop_stretches(recorder, recorder->stretches.count - 1);
    mt_buffer_free(&current(recorder)->opening);
    mt_buffer_clear(&current(recorder)->chunks);
  }
  return !recorder->failed && !out->failed;
}

void mt_recorder_recent_events(const mt_recorder *recorder, size_t ticks, mt_buffer *out) {
  mt_buffer all = {0};
  MT_EACH (part, &recorder->stretches) {
    mt_reader chunks = mt_reader_of(mt_buffer_bytes(&part->chunks));
    for (mt_item chunk; mt_chunk_read(&chunks, &chunk) == MT_CHUNK_WHOLE;) {
      if (chunk.kind == MT_CHUNK_TICKS)
        mt_buffer_append(&all, chunk.data.data, chunk.data.size);
    }
  }
  mt_buffer_append(&all, recorder->ticks.data, recorder->ticks.size);

  mt_item tick;
  size_t count = 0;
  for (mt_reader reader = mt_reader_of(mt_buffer_bytes(&all)); mt_batch_next(&reader, &tick);)
    count++;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&all));
  for (; count > ticks; count--)
    mt_batch_next(&reader, &tick);
  mt_buffer_append(out, reader.rest.data, reader.rest.size);
  mt_buffer_free(&all);
}
