/* A world's cache of charts and flow fields. What it gives, or refuses for want of effort, never
 * depends on what it happens to hold, so none of it is saved. */
#ifndef MT_WORLD_NAVIGATION_ATLAS_H
#define MT_WORLD_NAVIGATION_ATLAS_H

#include "base/table.h"
#include "world/navigation/flow.h"
#include "world/world.h"

/* The body that a route is for. */
typedef struct mt_traveller {
  mt_vec half;
  double z;
  const mt_kind *kind; /* for its layers; NULL meets everything */
} mt_traveller;

/* A chart, with the flow fields that have been made on it. */
typedef struct mt_atlas_page {
  struct mt_page_key {
    mt_spot half;
    uint64_t layer_bit, misses;
    size_t below, above; /* how many obstacles it passes over, and under */
  } key;
  mt_chart *chart; /* NULL if nothing is in its way */
  mt_table flows;
  uint64_t used; /* the pass */
} mt_atlas_page;

/* Far from a goal, the exact goal hardly matters. So it has a fine field of short reach, and then
 * ever wider ones, whose sources lie on ever coarser grids. Those change seldom as the goal moves,
 * and are shared by goals that are near each other. Each field's source is well inside the last. */
enum { MT_ATLAS_LEVELS = 4 };

typedef struct mt_atlas_flow {
  mt_flow *flow;
  mt_cell next_source;
  uint64_t used;
} mt_atlas_flow;

typedef struct mt_standing {
  mt_box box;
  const mt_kind *kind;
} mt_standing;

typedef MT_ARRAY(double) mt_levels;

/* All zeroes is an empty one. It must be cleared when the map changes. */
typedef struct mt_atlas {
  const mt_map *map;
  MT_ARRAY(mt_standing) blockers;
  mt_levels tops, bottoms; /* of the obstacles that have them, rising */
  bool surveyed;
  MT_ARRAY(mt_atlas_page *) pages;
  size_t memory;
  uint64_t pass, effort;
} mt_atlas;

void mt_atlas_clear(mt_atlas *atlas);

/* Forgets what no longer fits the blockers that stand in the world. False when out of memory. */
bool mt_atlas_update(mt_atlas *atlas, const mt_world *world);

/* In a pass, each chart and field costs effort once, whether or not it had to be made. */
void mt_atlas_begin_pass(mt_atlas *atlas);

/* These are good until the pass ends. NULL when out of effort or memory. */
mt_atlas_page *mt_atlas_use_page(mt_atlas *atlas, const mt_traveller *traveller);
mt_atlas_flow *mt_atlas_use_flow(mt_atlas *atlas, mt_atlas_page *page, mt_cell source, int level);

/* Outside a pass, and good until the next call. NULL when out of memory. */
mt_atlas_page *mt_atlas_page_for(mt_atlas *atlas, const mt_traveller *traveller);

#endif
