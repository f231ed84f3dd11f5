/* Time, in nanoseconds. Nothing that a room's state depends on may read it. */
#ifndef MT_BASE_CLOCK_H
#define MT_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define MT_MICROSECOND INT64_C(1000)
#define MT_MILLISECOND INT64_C(1000000)
#define MT_SECOND INT64_C(1000000000)

static inline int64_t mt_clock_read(clockid_t clock) {
  struct timespec now;
  clock_gettime(clock, &now);
  return now.tv_sec * MT_SECOND + now.tv_nsec;
}

/* The monotonic clock, for deadlines and durations. */
static inline int64_t mt_clock_now(void) {
  return mt_clock_read(CLOCK_MONOTONIC);
}

/* Since 1970, for dates. */
static inline int64_t mt_clock_wall(void) {
  return mt_clock_read(CLOCK_REALTIME);
}

#endif
