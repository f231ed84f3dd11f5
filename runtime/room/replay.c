#include "room/replay.h"

#include "base/text.h"
#include "modes/bundle.h"
#include "room/chunk.h"
#include "room/recording.h"
#include "room/report.h"

#include <inttypes.h>
#include <stdlib.h>

enum { PATIENCE = 10 }; /* this machine may be so many times slower than the one that recorded */

struct mt_replay {
  mt_bytes recording;
  mt_recording_index index;
  char release[32];
  uint64_t first_tick, reloads;
  mt_reader chunks;
  mt_reader ticks; /* the rest of the TICKS chunk being played */
  mt_bundle *bundle;
  mt_bytes saved_bundle; /* what that was loaded from */
  bool edited;
  mt_room *room;
  mt_recorder *recorder; /* during mt_replay_record */
  bool out_of_step;      /* at the latest hash */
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
  if (replay->edited || (replay->bundle && mt_bytes_equal(content, replay->saved_bundle)))
    return true;
  mt_bundle *bundle = mt_bundle_load(content, &replay->index.limits, error);
  if (!bundle)
    return false;
  mt_bundle_release(replay->bundle);
  replay->bundle = bundle;
  replay->saved_bundle = content;
  return true;
}

static mt_room *create_room(const mt_replay *replay, const char *id, mt_bytes settings,
                            mt_error *error) {
  if (!replay->bundle) {
    fail_damaged(replay, error);
    return NULL;
  }
  mt_room_options options = {
      .id = id, .bundle = replay->bundle, .settings = settings, .limits = &replay->index.limits};
  return mt_room_create(&options, error);
}

static bool replace_room(mt_replay *replay, mt_room *room, bool loaded) {
  mt_room_destroy(loaded ? replay->room : room);
  if (loaded)
    replay->room = room;
  return loaded;
}

static void swap_faults(mt_room *a, mt_room *b) {
  __typeof__(a->faults) spare = a->faults;
  a->faults = b->faults;
  b->faults = spare;
}

/* The match goes on from that state, with the faults that it had. */
static bool use_state(mt_replay *replay, mt_bytes content, mt_error *error) {
  mt_reader reader = mt_reader_of(content);
  char id[MT_ROOM_ID_SIZE];
  mt_text_copy(id, sizeof id, mt_read_sized(&reader));
  mt_bytes settings = mt_read_sized(&reader);
  if (reader.failed)
    return fail_damaged(replay, error);
  mt_room *room = create_room(replay, id, settings, error);
  mt_buffer effects = {0}; /* what the files print as they load */
  bool loaded = room && mt_room_load(room, reader.rest, MT_LOAD_RESTORE, &effects, error);
  mt_buffer_free(&effects);
  if (loaded && replay->room)
    swap_faults(room, replay->room);
  return replace_room(replay, room, loaded);
}

static bool use_keyframe(mt_replay *replay, mt_bytes content, mt_error *error) {
  mt_reader reader = mt_reader_of(content);
  mt_read_u64(&reader);
  replay->out_of_step = false;
  return reader.failed ? fail_damaged(replay, error) : use_state(replay, reader.rest, error);
}

static bool reload(mt_replay *replay, mt_bytes settings, mt_buffer *effects, mt_error *error) {
  mt_room *room = create_room(replay, mt_room_options_of(replay->room).id, settings, error);
  if (!replace_room(replay, room, room && mt_room_take_over(room, replay->room, effects, error)))
    return false;
  replay->reloads++;
  if (replay->recorder)
    mt_recorder_reload(replay->recorder, room);
  return true;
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
  if (chunk->kind == MT_CHUNK_RELEASE || chunk->kind == MT_CHUNK_LIMITS)
    return true; /* the index has them */
  /* Later states are what the recorded scripts made of the match, so edited ones ignore them. */
  if (chunk->kind == MT_CHUNK_STATE && !(replay->edited && replay->room))
    return use_state(replay, chunk->data, error);
  if (!replay->room)
    return fail_damaged(replay, error);
  if (chunk->kind == MT_CHUNK_KEYFRAME && replay->out_of_step && !replay->edited) {
    replay->difference.recoveries++;
    return use_keyframe(replay, chunk->data, error);
  }
  if (chunk->kind == MT_CHUNK_RELOAD)
    return reload(replay, chunk->data, effects, error);
  if (chunk->kind == MT_CHUNK_HASH)
    return compare_hash(replay, chunk->data, error);
  if (chunk->kind == MT_CHUNK_TICKS)
    replay->ticks = mt_reader_of(chunk->data);
  return true; /* other kinds are marks, or a later version's extras */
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

/* Returns the stretch to put back. */
static uint32_t begin_patience(void) {
  uint32_t before = mt_budget_stretch(PATIENCE);
  if (before > PATIENCE)
    mt_budget_stretch(before);
  return before;
}

mt_replay *mt_replay_open(mt_bytes recording, mt_bundle *edited, const mt_limits *limits,
                          mt_error *error) {
  mt_replay *replay = malloc(sizeof *replay);
  if (!replay) {
    mt_fail_memory(error);
    return NULL;
  }
  *replay = (mt_replay){.recording = recording,
                        .bundle = edited ? mt_bundle_retain(edited) : NULL,
                        .edited = edited != NULL};
  mt_buffer effects = {0};
  mt_replay_result result = mt_recording_index_build(&replay->index, recording, limits, error)
                                ? MT_REPLAY_STEPPED
                                : MT_REPLAY_FAILED;
  replay->chunks = replay->index.chunks;
  mt_text_copy(replay->release, sizeof replay->release, replay->index.release);
  uint32_t stretch = begin_patience();
  while (result == MT_REPLAY_STEPPED && !replay->room)
    result = next_chunk(replay, &effects, error);
  mt_budget_stretch(stretch);
  mt_buffer_free(&effects);
  replay->first_tick = replay->difference.after = tick_of(replay);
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
  mt_recording_index_free(&replay->index);
  free(replay);
}

static mt_replay_result next_tick(mt_replay *replay, mt_bytes *events, mt_buffer *effects,
                                  mt_error *error) {
  mt_item tick = {0};
  mt_replay_result result = MT_REPLAY_STEPPED;
  uint32_t stretch = begin_patience();
  while (result == MT_REPLAY_STEPPED && !mt_batch_next(&replay->ticks, &tick))
    result = next_chunk(replay, effects, error);
  mt_budget_stretch(stretch);
  *events = tick.data;
  return result;
}

/* The state that was recorded after the tick just read, if that had an overrun, or else NULL. */
static const mt_recording_entry *find_overrun(const mt_replay *replay) {
  bool is_last = !mt_reader_more(&replay->ticks) && mt_reader_more(&replay->chunks);
  if (!is_last || replay->chunks.rest.data[0] != MT_CHUNK_STATE)
    return NULL;
  MT_EACH (entry, &replay->index.entries) {
    if (entry->rest.rest.data > replay->chunks.rest.data)
      return entry;
  }
  return NULL;
}

static bool has_overrun(mt_bytes effects) {
  mt_reader reader = mt_reader_of(effects);
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    if (effect.kind == MT_EFFECT_OVERRUN)
      return true;
  }
  return false;
}

/* Whether an edited match is just where the recorded one was. Hashes are too far apart to tell. */
static bool is_in_step(const mt_replay *replay) {
  if (replay->difference.found)
    return false;
  mt_replay *recorded = mt_replay_open(replay->recording, NULL, &replay->index.limits, NULL);
  mt_buffer effects = {0};
  bool good = recorded && mt_replay_seek(recorded, tick_of(replay), NULL);
  while (good && tick_of(recorded) < tick_of(replay))
    good = mt_replay_step(recorded, &effects, NULL) == MT_REPLAY_STEPPED;
  uint64_t theirs, ours;
  good = good && mt_room_hash(recorded->room, &theirs, NULL) &&
         mt_room_hash(replay->room, &ours, NULL) && theirs == ours;
  mt_buffer_free(&effects);
  mt_replay_close(recorded);
  return good;
}

/* Makes the faults that are new in this tick those that were recorded. A quicker machine may not
 * have been stopped at all, and any other on another line of the loop. */
static void restore_faults(mt_replay *replay, size_t earlier, mt_buffer *effects) {
  mt_room *room = replay->room;
  bool forgotten = false;
  MT_EACH (mark, &replay->index.marks) {
    if (mark->kind != MT_MARK_ERROR || mark->tick != room->tick)
      continue;
    while (!forgotten && room->faults.count > earlier)
      mt_report_forget_fault(room, room->faults.count - 1);
    forgotten = true;
    mt_error handler, text;
    mt_error_set(&handler, "%.*s", MT_BYTES_ARGS(mark->handler));
    mt_error_set(&text, "%.*s\n%.*s", MT_BYTES_ARGS(mark->text), MT_BYTES_ARGS(mark->traceback));
    mt_report_fault(room, &(mt_handler){.event = handler.text}, text.text);
  }
  mt_room_flush_effects(room, effects);
}

static bool play_overrun(mt_replay *replay, const mt_recording_entry *after, mt_bytes events,
                         mt_buffer *effects, mt_error *error) {
  bool follows = !replay->edited || is_in_step(replay);
  size_t earlier = replay->room->faults.count;
  mt_buffer own = {0};
  mt_room_step(replay->room, events, &own);
  bool overran = has_overrun(mt_buffer_bytes(&own));
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&own));
  bool restores = !replay->edited && replay->index.has_marks;
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    if (effect.kind != MT_EFFECT_FAULT || !restores)
      mt_batch_add(effects, effect.kind, effect.id, effect.data);
  }
  mt_buffer_free(&own);
  replay->chunks = after->rest;
  if (replay->edited && !(follows && overran))
    return true;
  if (!overran)
    mt_batch_add(effects, MT_EFFECT_OVERRUN, 0, (mt_bytes){0});
  if (restores)
    restore_faults(replay, earlier, effects);
  return use_state(replay, after->state, error);
}

mt_replay_result mt_replay_step(mt_replay *replay, mt_buffer *effects, mt_error *error) {
  mt_bytes events;
  mt_replay_result result = next_tick(replay, &events, effects, error);
  if (result != MT_REPLAY_STEPPED)
    return result;
  const mt_recording_entry *overrun = find_overrun(replay);
  if (overrun && !play_overrun(replay, overrun, events, effects, error))
    return MT_REPLAY_FAILED;
  if (!overrun && replay->edited) { /* an edit that is too slow should be seen to be */
    mt_room_step(replay->room, events, effects);
  } else if (!overrun) {
    uint32_t stretch = begin_patience();
    mt_room_step(replay->room, events, effects);
    mt_budget_stretch(stretch);
  }
  if (replay->recorder)
    mt_recorder_step(replay->recorder, replay->room, events, mt_buffer_bytes(effects));
  return MT_REPLAY_STEPPED;
}

mt_room *mt_replay_room(const mt_replay *replay) {
  return replay->room;
}

uint64_t mt_replay_reloads(const mt_replay *replay) {
  return replay->reloads;
}

const mt_recording_index *mt_replay_index(const mt_replay *replay) {
  return &replay->index;
}

static const mt_recording_entry *entry_by(const mt_replay *replay, uint64_t tick) {
  return mt_recording_entry_by(&replay->index,
                               tick > replay->first_tick ? tick - replay->first_tick : 0);
}

uint64_t mt_replay_entry_tick(const mt_replay *replay, uint64_t tick) {
  return replay->first_tick + entry_by(replay, tick)->played;
}

bool mt_replay_seek(mt_replay *replay, uint64_t tick, mt_error *error) {
  const mt_recording_entry *entry = entry_by(replay, tick);
  uint32_t stretch = begin_patience();
  bool arrived = use_bundle(replay, entry->bundle, error) && use_state(replay, entry->state, error);
  mt_budget_stretch(stretch);
  if (!arrived)
    return false;
  mt_report_free_faults(replay->room);
  replay->chunks = entry->rest;
  replay->ticks = (mt_reader){0};
  replay->out_of_step = false;
  replay->difference = (mt_replay_difference){.after = tick_of(replay)};
  return true;
}

bool mt_replay_record(mt_replay *replay, mt_buffer *out, mt_error *error) {
  replay->recorder = mt_recorder_create(MT_RECORD_ALL, replay->room);
  if (!replay->recorder)
    return mt_fail_memory(error);
  mt_buffer effects = {0};
  mt_replay_result result;
  while ((result = mt_replay_step(replay, &effects, error)) == MT_REPLAY_STEPPED)
    mt_buffer_clear(&effects);
  bool recorded =
      result != MT_REPLAY_FAILED && (mt_recorder_take(replay->recorder, replay->room, true, out) ||
                                     mt_fail(error, "the match's state could not be saved"));
  mt_buffer_free(&effects);
  mt_recorder_destroy(replay->recorder);
  replay->recorder = NULL;
  return recorded;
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
