#include "room/replay.h"

#include "base/text.h"
#include "modes/bundle.h"
#include "room/chunk.h"

#include <inttypes.h>
#include <stdlib.h>

struct mt_replay {
  mt_limits limits;
  char release[32];
  mt_reader beginning, chunks;
  mt_reader ticks; /* the rest of the TICKS chunk being played */
  mt_bundle *bundle;
  bool edited;
  mt_room *room;
  bool out_of_step; /* at the latest hash */
  mt_replay_difference difference;
};

static uint64_t tick_of(const mt_replay *replay) {
  return replay->room ? mt_room_status_of(replay->room).tick : 0;
}

static bool fail_damaged(const mt_replay *replay, mt_error *error) {
  return mt_fail(error, "the recording is damaged after tick %" PRIu64 "; copy or record it again",
                 tick_of(replay));
}

static bool use_bundle(mt_replay *replay, mt_bytes content, mt_error *error) {
  if (replay->edited)
    return true;
  mt_bundle *bundle = mt_bundle_load(content, &replay->limits, error);
  if (!bundle)
    return false;
  mt_bundle_release(replay->bundle);
  replay->bundle = bundle;
  return true;
}

static mt_room *create_room(const mt_replay *replay, const char *id, mt_bytes settings,
                            mt_error *error) {
  if (!replay->bundle) {
    fail_damaged(replay, error);
    return NULL;
  }
  mt_room_options options = {
      .id = id, .bundle = replay->bundle, .settings = settings, .limits = &replay->limits};
  return mt_room_create(&options, error);
}

static bool replace_room(mt_replay *replay, mt_room *room, bool loaded) {
  mt_room_destroy(loaded ? replay->room : room);
  if (loaded)
    replay->room = room;
  return loaded;
}

static bool use_state(mt_replay *replay, mt_bytes content, mt_buffer *effects, mt_error *error) {
  mt_reader reader = mt_reader_of(content);
  char id[MT_ROOM_ID_SIZE];
  mt_text_copy(id, sizeof id, mt_read_sized(&reader));
  mt_bytes settings = mt_read_sized(&reader);
  if (reader.failed)
    return fail_damaged(replay, error);
  mt_room *room = create_room(replay, id, settings, error);
  return replace_room(replay, room,
                      room && mt_room_load(room, reader.rest, MT_LOAD_RESTORE, effects, error));
}

static bool use_keyframe(mt_replay *replay, mt_bytes content, mt_buffer *effects, mt_error *error) {
  mt_reader reader = mt_reader_of(content);
  mt_read_u64(&reader);
  replay->out_of_step = false;
  return reader.failed ? fail_damaged(replay, error)
                       : use_state(replay, reader.rest, effects, error);
}

static bool reload(mt_replay *replay, mt_bytes settings, mt_buffer *effects, mt_error *error) {
  mt_room *room = create_room(replay, mt_room_options_of(replay->room).id, settings, error);
  return replace_room(replay, room, room && mt_room_take_over(room, replay->room, effects, error));
}

static bool compare_hash(mt_replay *replay, mt_bytes content, mt_error *error) {
  if (replay->out_of_step)
    return true;
  mt_reader reader = mt_reader_of(content);
  uint64_t hash;
  if (!mt_room_hash(replay->room, &hash, error))
    return false;
  replay->out_of_step = hash != mt_read_u64(&reader);
  mt_replay_difference *difference = &replay->difference;
  if (!difference->found) {
    difference->found = replay->out_of_step;
    *(difference->found ? &difference->by : &difference->after) = tick_of(replay);
  }
  return true;
}

static bool use_chunk(mt_replay *replay, const mt_item *chunk, mt_buffer *effects,
                      mt_error *error) {
  if (chunk->kind == MT_CHUNK_BUNDLE)
    return use_bundle(replay, chunk->data, error);
  if (chunk->kind == MT_CHUNK_RELEASE) {
    mt_text_copy(replay->release, sizeof replay->release, chunk->data);
    return true;
  }
  /* Later states are what the recorded scripts made of the match, so edited ones ignore them. */
  if (chunk->kind == MT_CHUNK_STATE && !(replay->edited && replay->room))
    return use_state(replay, chunk->data, effects, error);
  if (!replay->room)
    return fail_damaged(replay, error);
  if (chunk->kind == MT_CHUNK_KEYFRAME && replay->out_of_step && !replay->edited) {
    replay->difference.recoveries++;
    return use_keyframe(replay, chunk->data, effects, error);
  }
  if (chunk->kind == MT_CHUNK_RELOAD)
    return reload(replay, chunk->data, effects, error);
  if (chunk->kind == MT_CHUNK_HASH)
    return compare_hash(replay, chunk->data, error);
  if (chunk->kind == MT_CHUNK_TICKS)
    replay->ticks = mt_reader_of(chunk->data);
  return true; /* other kinds are a later version's extras */
}

/* MT_REPLAY_STEPPED here means only that there is more. */
static mt_replay_result next_chunk(mt_replay *replay, mt_buffer *effects, mt_error *error) {
  mt_reader before = replay->chunks;
  mt_item chunk;
  mt_chunk_result read = mt_chunk_read(&replay->chunks, &chunk);
  if (read == MT_CHUNK_CUT)
    return MT_REPLAY_CUT_OFF;
  if (read == MT_CHUNK_DAMAGED || replay->ticks.failed) {
    fail_damaged(replay, error);
    return MT_REPLAY_FAILED;
  }
  if (chunk.kind == MT_CHUNK_END) {
    replay->chunks = before; /* so that every later step ends too */
    return MT_REPLAY_ENDED;
  }
  return use_chunk(replay, &chunk, effects, error) ? MT_REPLAY_STEPPED : MT_REPLAY_FAILED;
}

mt_replay *mt_replay_open(mt_bytes recording, mt_bundle *edited, const mt_limits *limits,
                          mt_error *error) {
  mt_replay *replay = malloc(sizeof *replay);
  if (!replay) {
    mt_fail_memory(error);
    return NULL;
  }
  *replay = (mt_replay){.limits = *limits,
                        .chunks = mt_reader_of(recording),
                        .bundle = edited ? mt_bundle_retain(edited) : NULL,
                        .edited = edited != NULL};
  mt_buffer effects = {0};
  mt_replay_result result =
      mt_chunk_read_signature(&replay->chunks, error) ? MT_REPLAY_STEPPED : MT_REPLAY_FAILED;
  replay->beginning = replay->chunks;
  while (result == MT_REPLAY_STEPPED && !replay->room)
    result = next_chunk(replay, &effects, error);
  mt_buffer_free(&effects);
  replay->difference.after = tick_of(replay);
  if (replay->room)
    return replay;
  if (result != MT_REPLAY_FAILED)
    mt_error_set(error, "the recording is cut off before its first tick");
  mt_replay_close(replay);
  return NULL;
}

void mt_replay_close(mt_replay *replay) {
  if (!replay)
    return;
  mt_room_destroy(replay->room);
  mt_bundle_release(replay->bundle);
  free(replay);
}

mt_replay_result mt_replay_step(mt_replay *replay, mt_buffer *effects, mt_error *error) {
  mt_item tick;
  while (!mt_batch_next(&replay->ticks, &tick)) {
    mt_replay_result result = next_chunk(replay, effects, error);
    if (result != MT_REPLAY_STEPPED)
      return result;
  }
  mt_room_step(replay->room, tick.data, effects);
  return MT_REPLAY_STEPPED;
}

mt_room *mt_replay_room(const mt_replay *replay) {
  return replay->room;
}

/* A place at which playing can begin. */
typedef struct entry {
  mt_bytes bundle;
  mt_item state; /* the first STATE, or a KEYFRAME */
  mt_reader rest;
} entry;

static entry find_entry(mt_reader chunks, uint64_t tick) {
  entry found = {0};
  mt_bytes bundle = {0};
  for (mt_item chunk; mt_chunk_read(&chunks, &chunk) == MT_CHUNK_WHOLE;) {
    mt_reader content = mt_reader_of(chunk.data);
    if (chunk.kind == MT_CHUNK_KEYFRAME && mt_read_u64(&content) > tick)
      break;
    if (chunk.kind == MT_CHUNK_BUNDLE)
      bundle = chunk.data;
    if (chunk.kind == MT_CHUNK_KEYFRAME || (chunk.kind == MT_CHUNK_STATE && !found.state.kind))
      found = (entry){bundle, chunk, chunks};
  }
  return found;
}

bool mt_replay_seek(mt_replay *replay, uint64_t tick, mt_error *error) {
  entry found = find_entry(replay->beginning, tick);
  mt_buffer effects = {0};
  bool arrived = use_bundle(replay, found.bundle, error) &&
                 (found.state.kind == MT_CHUNK_KEYFRAME
                      ? use_keyframe(replay, found.state.data, &effects, error)
                      : use_state(replay, found.state.data, &effects, error));
  mt_buffer_free(&effects);
  if (!arrived)
    return false;
  replay->chunks = found.rest;
  replay->ticks = (mt_reader){0};
  replay->out_of_step = false;
  replay->difference = (mt_replay_difference){.after = tick_of(replay)};
  return true;
}

mt_replay_difference mt_replay_difference_of(const mt_replay *replay) {
  return replay->difference;
}

const char *mt_replay_other_release(const mt_replay *replay) {
  if (!*replay->release)
    return "1.0"; /* the only one that didn't say */
  return strcmp(replay->release, MT_VERSION) == 0 ? NULL : replay->release;
}

bool mt_replay_is_from_newer_release(const mt_replay *replay) {
  return strverscmp(replay->release, MT_VERSION) > 0;
}
