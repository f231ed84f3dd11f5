/* Keeps navigators clear of their own kind, by changing the steps that they mean to take.
 *
 * Of any two, only the one with further to go gives way. So the foremost is never held up, nothing
 * jams in a door, and a crowd comes to rest from the middle outward, with no jitter. */
#ifndef MT_WORLD_NAVIGATION_CROWD_H
#define MT_WORLD_NAVIGATION_CROWD_H

#include "world/navigation/chart.h"

typedef struct mt_walker {
  mt_spot at;
  double radius, z, half_height;
  double remaining; /* of its way */
  uint32_t id, kind;
  mt_spot goal;
  mt_spot step;
  double longest_step;
  const mt_chart *chart; /* or NULL */
  uint64_t square;       /* the crowd's own */
} mt_walker;

/* All zeroes is an empty one. Besides the walkers, it is working memory. */
typedef struct mt_crowd {
  MT_ARRAY(mt_walker) walkers;
  MT_ARRAY(double) squares_per_unit; /* by kind */
  MT_ARRAY(uint32_t) starts, order;
} mt_crowd;

/* Changes nothing when out of memory. */
void mt_crowd_give_way(mt_crowd *crowd, size_t kind_count);
void mt_crowd_free(mt_crowd *crowd);

#endif
