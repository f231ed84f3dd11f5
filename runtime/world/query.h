/* Questions about space, answered through the spatial hash. However large the range, none costs
 * much more than a look at every entity. Lists are the caller's: a query empties the one that it is
 * given, and returns false only when out of memory. */
#ifndef MT_WORLD_QUERY_H
#define MT_WORLD_QUERY_H

#include "world/world.h"

/* All zeroes lets everything through. */
typedef struct mt_filter {
  const bool *kinds;      /* by kind index; NULL for all */
  const uint32_t *ignore; /* ids, in any order */
  size_t ignore_count;
} mt_filter;

/* A ray meets solids and the map. */
typedef struct mt_raycast {
  mt_vec from, direction; /* of any length; with none, nothing is hit */
  double range;           /* may be infinite */
  mt_filter filter;
  bool map_only;
  /* Meets entities where they were at `view_tick`, as far back as the rewind limit and their last
   * teleport allow. Projectiles are always met where they are. */
  bool rewind;
  double view_tick;
} mt_raycast;

typedef struct mt_hit {
  uint32_t entity; /* 0 for the map */
  double distance;
  mt_vec point, normal;
} mt_hit;

typedef MT_ARRAY(mt_hit) mt_hits;

/* The nearest hit. Ties go to the map, then to the lowest id. False when there is none. */
bool mt_world_raycast(mt_world *world, const mt_raycast *cast, mt_hit *hit);

/* Every hit in that order, for a caller with a filter of its own. The map's hit ends the list. */
bool mt_world_raycast_all(mt_world *world, const mt_raycast *cast, mt_hits *hits);

/* Where that ray meets the entity, if it does. */
mt_vec mt_world_seen_at(const mt_world *world, const mt_raycast *cast, const mt_entity *entity);

typedef struct mt_neighbor {
  uint32_t entity;
  double distance; /* between centres */
} mt_neighbor;

typedef MT_ARRAY(mt_neighbor) mt_neighbors;

/* The entities, of any body, whose shapes overlap the region: nearest first, ties by id. */
bool mt_world_query_sphere(mt_world *world, mt_vec center, double radius, const mt_filter *filter,
                           mt_neighbors *found);
bool mt_world_query_box(mt_world *world, mt_vec center, mt_vec half, const mt_filter *filter,
                        mt_neighbors *found);

/* For visibility: the indexes (not ids) of the entities whose centres are within `range`, rising.
 * Line of sight is mt_map_sees. */
bool mt_world_in_range(mt_world *world, mt_vec center, double range, mt_ids *indexes);

#endif
