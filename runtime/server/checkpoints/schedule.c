#include "server/checkpoints/schedule.h"

#include <math.h>

#include "base/clock.h"

enum {
  SHORTEST_REST_MS = 100,
  REST_PER_SAVE = 50, /* hurried checkpoints take at most one part in this many of a core */
  REST_PER_PRESSING_SAVE = 10,
  RETRY_MS = 500,
};

/* A little under the limit, so that the write too is done within it. */
static int64_t interval(const mt_checkpoint_schedule *schedule) {
  return schedule->limits->checkpoint_ms * MT_MILLISECOND / 20 * 19 + 1;
}

/* Steps of the golden ratio spread any number of groups evenly over the interval. */
static int64_t next_due(const mt_checkpoint_schedule *schedule, int64_t now) {
  int64_t every = interval(schedule);
  int64_t phase = (int64_t)(fmod((double)schedule->group * 0.6180339887, 1) * (double)every);
  return now + every - (now + phase) % every;
}

void mt_checkpoint_schedule_advance(mt_checkpoint_schedule *schedule) {
  int64_t now = mt_clock_now();
  if (schedule->due - now < 5 * MT_MILLISECOND) /* a timer may fire a little early */
    schedule->due = next_due(schedule, now > schedule->due ? now : schedule->due);
}

void mt_checkpoint_schedule_rest(mt_checkpoint_schedule *schedule, int64_t took) {
  int64_t now = mt_clock_now();
  int64_t rest = took * REST_PER_SAVE, least = SHORTEST_REST_MS * MT_MILLISECOND;
  rest = rest < least ? least : rest;
  schedule->rested_at = now + (rest < MT_SECOND ? rest : MT_SECOND);
  schedule->pressed_at = now + took * REST_PER_PRESSING_SAVE;
}

void mt_checkpoint_schedule_retry(mt_checkpoint_schedule *schedule) {
  schedule->wanted = true;
  schedule->rested_at = schedule->pressed_at = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
}

uint64_t mt_checkpoint_schedule_wait_ms(const mt_checkpoint_schedule *schedule) {
  int64_t at =
      schedule->wanted || schedule->rested_at > schedule->due ? schedule->rested_at : schedule->due;
  at = schedule->pressing && schedule->pressed_at < at ? schedule->pressed_at : at;
  int64_t wait = at - mt_clock_now();
  return wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 0;
}
