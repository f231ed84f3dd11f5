/* Clock sync: which of the server's ticks to draw now.
 *
 * Each snapshot says what the tick was when it left. Their average gives the tick that should be
 * arriving at any moment, and the view trails that by enough to have a snapshot on either side.
 * On a slow link it trails by less, since a shot counts only as far back as the server rewinds. */
#ifndef MT_CORE_TIMELINE_H
#define MT_CORE_TIMELINE_H

#include <stdint.h>

/* The caller keeps the first four up to date; the rest start at zero. */
typedef struct mt_timeline {
  double tick_rate, snapshot_rate;
  double rewind, input_delay; /* seconds: the server's limit, and how much of it inputs use up */
  uint64_t samples;
  double offset; /* the tick that arrives at time 0, on average */
  double jitter; /* how many ticks early or late one arrives, on average */
  double view_tick;
} mt_timeline;

/* Seconds from the newest snapshot that could have arrived to what is drawn. */
double mt_timeline_delay(const mt_timeline *timeline);

void mt_timeline_observe(mt_timeline *timeline, double now, uint64_t tick);

/* Moves the view on by the time since the last call, and a little toward where it should be. */
void mt_timeline_advance(mt_timeline *timeline, double now, double elapsed);

#endif
