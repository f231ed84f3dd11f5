/* Effort: the work of searching space, counted and not timed, so that a room which runs out of it
 * still replays the same. A unit is a few nanoseconds.
 *
 * With everything heaped on one spot, each search meets every entity or wall, and a tick's searches
 * would take seconds that no script's CPU limit sees. So each pass over the entities has an
 * allowance, and stops searching when that is spent. */
#ifndef MT_WORLD_EFFORT_H
#define MT_WORLD_EFFORT_H

#include <stdint.h>

enum {
  MT_EFFORT_LOOK = 1,    /* into a cell, or at a box */
  MT_EFFORT_CLIP = 6,    /* of a ray, by a box */
  MT_EFFORT_TEST = 16,   /* of a shape */
  MT_EFFORT_GROUND = 16, /* one cell of it, under a ray */
};

/* `meter` is NULL where nobody counts. */
static inline void mt_effort_spend(uint64_t *meter, uint64_t effort) {
  if (meter)
    *meter += effort;
}

#endif
