/* Refuses allocations by their number, for code that runs on one thread. */
#ifndef MT_TESTS_UNIT_ALLOCATION_FAILING_H
#define MT_TESTS_UNIT_ALLOCATION_FAILING_H

#include "tracked.h"

static struct {
  long countdown; /* allocations until the failures start; below 0, never */
  long failures;  /* how many in a row: Lua collects garbage and asks again, so 1 isn't enough */
  bool failed;
} heap = {.countdown = -1};

static bool refuses(const void *caller) {
  (void)caller;
  if (heap.countdown < 0 || (heap.countdown > 0 && heap.countdown--))
    return false;
  heap.failed = true;
  heap.countdown = --heap.failures > 0 ? 0 : -1;
  return true;
}

static void fail_from(long allocation, long failures) {
  heap.countdown = allocation;
  heap.failures = failures;
  heap.failed = false;
}

/* Whether the run got as far as the failure. */
static bool stop_failing(void) {
  heap.countdown = -1;
  return heap.failed;
}

#endif
