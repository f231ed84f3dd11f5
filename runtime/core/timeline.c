#include "core/timeline.h"

#include "world/vec.h"

#define SMOOTHING 0.05      /* the weight of one snapshot */
#define LOST_SECONDS 0.5    /* further off than this, start again instead of drifting back */
#define SPARE_SECONDS 0.035 /* the most that the view trails to ride out a lost snapshot */
#define SLEW 0.1            /* how much faster or slower than real time the view may run */

static double trail_of(const mt_timeline *timeline) {
  double interval = ceil(timeline->tick_rate / timeline->snapshot_rate);
  double spare = mt_min(interval, SPARE_SECONDS * timeline->tick_rate);
  double trail = interval + spare + 2 * timeline->jitter;
  /* A shot is tested before the movers run, which gives back one tick of the input's delay. */
  double affordable = (timeline->rewind - timeline->input_delay) * timeline->tick_rate + 1;
  return timeline->rewind > 0 ? mt_clamp(affordable, interval, trail) : trail;
}

double mt_timeline_delay(const mt_timeline *timeline) {
  return trail_of(timeline) / timeline->tick_rate;
}

static double target_at(const mt_timeline *timeline, double now) {
  return now * timeline->tick_rate + timeline->offset - trail_of(timeline);
}

void mt_timeline_observe(mt_timeline *timeline, double now, uint64_t tick) {
  double surprise = (double)tick - now * timeline->tick_rate - timeline->offset;
  if (timeline->samples == 0 || fabs(surprise) > LOST_SECONDS * timeline->tick_rate) {
    timeline->samples = 1;
    timeline->offset += surprise;
    timeline->jitter = 0;
    timeline->view_tick = target_at(timeline, now);
    return;
  }
  double weight = mt_max(1 / (double)++timeline->samples, SMOOTHING);
  timeline->offset += surprise * weight;
  timeline->jitter += (fabs(surprise) - timeline->jitter) * weight;
}

void mt_timeline_advance(mt_timeline *timeline, double now, double elapsed) {
  if (timeline->samples == 0)
    return;
  double ticks = elapsed * timeline->tick_rate;
  double behind = target_at(timeline, now) - (timeline->view_tick + ticks);
  bool lost = fabs(behind) > LOST_SECONDS * timeline->tick_rate;
  timeline->view_tick += ticks + (lost ? behind : mt_clamp(behind, -SLEW * ticks, SLEW * ticks));
}
