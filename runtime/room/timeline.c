#include "room/timeline.h"

#include "room/drawing.h"
#include "room/internal.h"
#include "room/replay.h"
#include "room/seat.h"
#include "room/visibility.h"

enum { SHORT_WAY_SECONDS = 2 };

struct mt_timeline {
  mt_buffer remade; /* the recording, if the given one has no marks and states for this course */
  mt_bytes recording;
  mt_replay *replay;
  mt_timeline_span span;
  bool has_whole_states;
  mt_buffer effects;
};

static uint64_t tick_of(const mt_timeline *timeline) {
  return mt_timeline_room(timeline)->tick;
}

static bool open_replay(mt_timeline *timeline, mt_bytes recording, mt_bundle *edited,
                        mt_error *error) {
  mt_limits limits = mt_limits_defaults();
  timeline->recording = recording;
  timeline->replay = mt_replay_open(recording, edited, &limits, error);
  if (!timeline->replay)
    return false;
  if (!edited && mt_replay_index(timeline->replay)->has_marks)
    return true;
  if (!mt_replay_record(timeline->replay, &timeline->remade, error))
    return false;
  mt_replay_close(timeline->replay);
  timeline->recording = mt_buffer_bytes(&timeline->remade);
  timeline->replay = mt_replay_open(timeline->recording, NULL, &limits, error);
  return timeline->replay != NULL;
}

static bool measure(mt_timeline *timeline, mt_error *error) {
  mt_timeline_span *span = &timeline->span;
  timeline->has_whole_states = true;
  span->first_tick = tick_of(timeline);
  span->first_time = mt_timeline_room(timeline)->time;
  span->last_tick = span->first_tick + mt_replay_index(timeline->replay)->ticks;
  if (!mt_timeline_seek(timeline, span->last_tick, error))
    return false;
  span->last_tick = tick_of(timeline); /* sooner if the room closed */
  span->last_time = mt_timeline_room(timeline)->time;
  return mt_timeline_seek(timeline, span->first_tick, error);
}

mt_timeline *mt_timeline_open(mt_bytes recording, mt_bundle *edited, mt_error *error) {
  mt_timeline *timeline = calloc(1, sizeof *timeline);
  if (!timeline)
    mt_fail_memory(error);
  else if (open_replay(timeline, recording, edited, error) && measure(timeline, error))
    return timeline;
  mt_timeline_close(timeline);
  return NULL;
}

void mt_timeline_close(mt_timeline *timeline) {
  if (!timeline)
    return;
  mt_replay_close(timeline->replay);
  mt_buffer_free(&timeline->remade);
  mt_buffer_free(&timeline->effects);
  free(timeline);
}

mt_timeline_span mt_timeline_span_of(const mt_timeline *timeline) {
  return timeline->span;
}

const mt_mark *mt_timeline_marks(const mt_timeline *timeline, size_t *count) {
  const mt_recording_index *index = mt_replay_index(timeline->replay);
  *count = index->marks.count;
  return index->marks.items;
}

/* Only a reload changes the rate, and each has a mark. So between two marks, ticks are even. */
uint64_t mt_timeline_tick_at(const mt_timeline *timeline, double time) {
  mt_timeline_span span = timeline->span;
  MT_EACH (mark, &mt_replay_index(timeline->replay)->marks) {
    if (mark->tick < span.first_tick || mark->tick > span.last_tick)
      continue;
    bool is_before = mark->time <= time;
    *(is_before ? &span.first_tick : &span.last_tick) = mark->tick;
    *(is_before ? &span.first_time : &span.last_time) = mark->time;
  }
  if (time >= span.last_time)
    return span.last_tick;
  if (!(time > span.first_time))
    return span.first_tick;
  double share = (time - span.first_time) / (span.last_time - span.first_time);
  return span.first_tick + (uint64_t)round(share * (double)(span.last_tick - span.first_tick));
}

bool mt_timeline_find_tick(const mt_timeline *timeline, double time, uint64_t *tick,
                           mt_error *error) {
  const mt_timeline_span *span = &timeline->span;
  double slack = 0.005; /* times are shown in hundredths */
  *tick = mt_timeline_tick_at(timeline, time);
  return (time >= span->first_time - slack && time <= span->last_time + slack) ||
         mt_fail(error, "the recording goes from %.2f to %.2f s of the room's time, not to %g",
                 span->first_time, span->last_time, time);
}

mt_bytes mt_timeline_recording(const mt_timeline *timeline) {
  return timeline->recording;
}

static mt_replay_result step(mt_timeline *timeline, mt_error *error) {
  mt_buffer_clear(&timeline->effects);
  mt_room_watch_drawing(mt_timeline_room(timeline));
  return mt_replay_step(timeline->replay, &timeline->effects, error);
}

static bool play_to(mt_timeline *timeline, uint64_t tick, mt_error *error) {
  mt_replay_result result = MT_REPLAY_STEPPED;
  while (result == MT_REPLAY_STEPPED && tick_of(timeline) < tick)
    result = step(timeline, error);
  return result != MT_REPLAY_FAILED;
}

static bool play_past_a_hash(mt_timeline *timeline, mt_error *error) {
  uint64_t began = tick_of(timeline);
  mt_replay_result result = MT_REPLAY_STEPPED;
  mt_replay_difference difference = {.after = began};
  while (result == MT_REPLAY_STEPPED && !difference.found && difference.after <= began) {
    result = step(timeline, error);
    difference = mt_replay_difference_of(timeline->replay);
  }
  return result != MT_REPLAY_FAILED;
}

/* Another release differs anyway, and then its saved states are the best that there is. */
static bool has_strayed(const mt_timeline *timeline) {
  return timeline->has_whole_states && mt_replay_difference_of(timeline->replay).found &&
         !mt_replay_other_release(timeline->replay);
}

/* A short way is played even past a saved state, which has none of the shapes that still show. */
static bool is_within_reach(const mt_timeline *timeline, uint64_t tick) {
  uint64_t now = tick_of(timeline);
  uint64_t short_way = (uint64_t)SHORT_WAY_SECONDS * mt_timeline_room(timeline)->schema->tick_rate;
  return tick >= now && (tick - now <= short_way || !timeline->has_whole_states ||
                         mt_replay_entry_tick(timeline->replay, tick - 1) <= now);
}

/* Goes to a tick before that one, since players' views are made in a step, and aren't saved. It
 * compares at least one hash, to learn whether the saved state leads where the match went. */
static bool load_before(mt_timeline *timeline, uint64_t tick, mt_error *error) {
  uint64_t first = timeline->span.first_tick;
  uint64_t from = tick > first && timeline->has_whole_states ? tick - 1 : first;
  if (!mt_replay_seek(timeline->replay, from, error))
    return false;
  if (tick_of(timeline) == first)
    return true;
  return play_past_a_hash(timeline, error) && (tick_of(timeline) < tick || has_strayed(timeline) ||
                                               mt_replay_seek(timeline->replay, from, error));
}

bool mt_timeline_seek(mt_timeline *timeline, uint64_t tick, mt_error *error) {
  const mt_timeline_span *span = &timeline->span;
  tick = tick < span->first_tick ? span->first_tick : tick;
  tick = tick > span->last_tick ? span->last_tick : tick;
  if (!(is_within_reach(timeline, tick) || load_before(timeline, tick, error)) ||
      !play_to(timeline, tick, error))
    return false;
  if (!has_strayed(timeline))
    return true;
  timeline->has_whole_states = false;
  return load_before(timeline, tick, error) && play_to(timeline, tick, error);
}

bool mt_timeline_has_whole_states(const mt_timeline *timeline) {
  return timeline->has_whole_states;
}

mt_room *mt_timeline_room(const mt_timeline *timeline) {
  return mt_replay_room(timeline->replay);
}

static mt_room *copy_room(mt_room *room, mt_error *error) {
  mt_room_options options = mt_room_options_of(room);
  mt_room *copy = mt_room_create(&options, error);
  mt_buffer saved = {0}, effects = {0};
  if (copy && !(mt_room_checkpoint(room, &saved, error) &&
                mt_room_load(copy, mt_buffer_bytes(&saved), MT_LOAD_RESTORE, &effects, error))) {
    mt_room_destroy(copy);
    copy = NULL;
  }
  mt_buffer_free(&saved);
  mt_buffer_free(&effects);
  return copy;
}

/* No player waits for a copy, so its scripts get as long as they do to load. */
static void begin_budget(mt_room *copy, mt_budget *budget) {
  mt_budget_begin(budget, copy->vm, mt_limits_defaults().load_cpu_ms);
  copy->budget = budget;
}

static void end_budget(mt_room *copy) {
  mt_budget_end(copy->budget);
  copy->budget = NULL;
}

mt_room *mt_timeline_copy_with_view(mt_timeline *timeline, uint32_t player, mt_error *error) {
  mt_room *copy = copy_room(mt_timeline_room(timeline), error);
  const mt_seat *seat = copy ? mt_seat_find(copy, player) : NULL;
  if (seat) {
    mt_budget budget;
    begin_budget(copy, &budget);
    mt_visibility_make_view_of(copy, seat);
    end_budget(copy);
  }
  return copy;
}

bool mt_timeline_evaluate(mt_timeline *timeline, mt_bytes source, mt_prompt_reply *reply,
                          mt_error *error) {
  mt_room *copy = copy_room(mt_timeline_room(timeline), error);
  if (!copy)
    return false;
  mt_budget budget;
  begin_budget(copy, &budget);
  mt_prompt_run(copy, source, reply);
  end_budget(copy);
  mt_room_destroy(copy);
  return true;
}
