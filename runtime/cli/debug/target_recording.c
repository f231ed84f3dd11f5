/* A recorded match. Its first round loads the files, and each of the others is a tick. */
#include <inttypes.h>
#include <math.h>

#include "cli/debug/target.h"
#include "cli/tools/output.h"
#include "modes/testing.h"
#include "room/replay.h"
#include "room/testing.h"
#include "room/timeline.h"

typedef struct match {
  mt_target target;
  mt_buffer recording, effects;
  mt_replay *replay;
  /* Ticks whose saved state isn't all that the scripts knew then, since they had changed a
   * file-level variable. To go back through one would hide the very bug that this may be. */
  MT_ARRAY(uint64_t) incomplete;
  bool has_whole_states; /* as far as was known before any tick was debugged */
} match;

static bool is_incomplete(const match *it, uint64_t tick) {
  MT_EACH (known, &it->incomplete) {
    if (*known == tick)
      return true;
  }
  return false;
}

static uint64_t find_entry(const mt_target *target, uint64_t round) {
  const match *it = (const match *)target;
  uint64_t tick = it->has_whole_states ? round : target->first;
  while (tick > target->first) {
    tick = mt_replay_entry_tick(it->replay, tick - 1);
    if (!is_incomplete(it, tick))
      break;
  }
  return tick > target->first ? tick + 1 : target->first;
}

static mt_program *program_of(const match *it) {
  return mt_room_program(mt_replay_room(it->replay));
}

static bool note_if_incomplete(match *it, uint64_t tick, mt_error *error) {
  return mt_replay_entry_tick(it->replay, tick) != tick || is_incomplete(it, tick) ||
         mt_audit_allow_reuse(program_of(it)) || mt_array_push(&it->incomplete, tick) ||
         mt_fail_memory(error);
}

static void report_faults(const match *it, mt_buffer *report) {
  size_t count;
  const mt_fault *faults = mt_room_faults(mt_replay_room(it->replay), &count);
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&it->effects));
  for (mt_item effect; mt_batch_next(&effects, &effect);) {
    if (effect.kind == MT_EFFECT_FAULT && effect.id < count)
      mt_buffer_printf(report, "tick %" PRIu64 ": %s\n", faults[effect.id].first_tick,
                       faults[effect.id].message);
  }
}

static bool play(mt_target *target, uint64_t round, bool anew, mt_buffer *report, mt_error *error) {
  match *it = (match *)target;
  bool is_first = round == target->first;
  if ((anew && !mt_replay_seek(it->replay, is_first ? round : round - 1, error)) ||
      !mt_audit_begin(program_of(it), error))
    return false;
  if (is_first)
    return true;
  mt_buffer_clear(&it->effects);
  if (!note_if_incomplete(it, round - 1, error) ||
      mt_replay_step(it->replay, &it->effects, error) == MT_REPLAY_FAILED)
    return false;
  report_faults(it, report);
  return true;
}

static bool conclude(mt_target *target, mt_buffer *report) {
  const match *it = (const match *)target;
  size_t errors = 0;
  MT_EACH (mark, &mt_replay_index(it->replay)->marks)
    errors += mark->kind == MT_MARK_ERROR;
  mt_room_status status = mt_room_status_of(mt_replay_room(it->replay));
  mt_buffer_printf(report, "The match ends at tick %" PRIu64 " (%.2f s), with %zu error%s.\n",
                   status.tick, status.time, errors, mt_plural(errors));
  return errors == 0;
}

static void close_match(mt_target *target) {
  match *it = (match *)target;
  mt_replay_close(it->replay);
  mt_buffer_free(&it->recording);
  mt_buffer_free(&it->effects);
  mt_array_free(&it->incomplete);
  free(it);
}

/* The timeline has the states and marks of this very course, even if it is an edited one. */
static bool open_match(match *it, mt_bytes recording, mt_bundle *edited, double at,
                       mt_error *error) {
  mt_timeline *timeline = mt_timeline_open(recording, edited, error);
  if (!timeline)
    return false;
  mt_timeline_span span = mt_timeline_span_of(timeline);
  it->target.first = it->target.start = span.first_tick;
  it->target.last = span.last_tick;
  bool good = isnan(at) || (mt_timeline_find_tick(timeline, at, &it->target.start, error) &&
                            mt_timeline_seek(timeline, it->target.start, error));
  it->has_whole_states = mt_timeline_has_whole_states(timeline);
  mt_bytes course = mt_timeline_recording(timeline);
  mt_buffer_append(&it->recording, course.data, course.size);
  mt_timeline_close(timeline);
  mt_limits limits = mt_limits_defaults();
  if (good && (!it->recording.failed || mt_fail_memory(error)))
    it->replay = mt_replay_open(mt_buffer_bytes(&it->recording), NULL, &limits, error);
  return it->replay != NULL;
}

mt_target *mt_target_of_recording(mt_bytes recording, mt_bundle *edited, double at,
                                  mt_error *error) {
  match *it = malloc(sizeof *it);
  if (!it) {
    mt_fail_memory(error);
    return NULL;
  }
  *it = (match){
      .target = {.entry = find_entry, .play = play, .conclude = conclude, .close = close_match}};
  if (open_match(it, recording, edited, at, error))
    return &it->target;
  close_match(&it->target);
  return NULL;
}
