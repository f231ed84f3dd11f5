/* A map's walls, as a tree of bounding boxes laid out so that a walk needs no stack: a node is
 * followed by its children, and knows where its subtree ends. Each leaf is one wall. */
#ifndef MT_WORLD_WALLS_H
#define MT_WORLD_WALLS_H

#include "world/map.h"

typedef struct mt_wall_node {
  mt_box box;
  uint32_t end;
  uint32_t wall; /* the first under it */
} mt_wall_node;

static inline size_t mt_walls_node_count(const mt_map *map) {
  return map->wall_count ? 2 * map->wall_count - 1 : 0;
}

/* Makes the tree, and reorders the walls. False when out of memory. */
bool mt_walls_index(mt_map *map);

/* The next wall that overlaps the region, or NULL. `*cursor` starts at 0. */
const mt_wall *mt_walls_next(const mt_map *map, const mt_box *region, size_t *cursor);

bool mt_walls_raycast(const mt_map *map, const mt_ray *ray, bool is_sight, mt_impact *impact);

#endif
