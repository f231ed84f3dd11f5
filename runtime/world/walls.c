#include "world/walls.h"

#include <stdlib.h>

static int compare_on(int axis, const mt_box *a, const mt_box *b) {
  double left = a->min.at[axis] + a->max.at[axis], right = b->min.at[axis] + b->max.at[axis];
  return (left > right) - (left < right);
}

static int compare_x(const void *a, const void *b) {
  return compare_on(0, a, b);
}

static int compare_y(const void *a, const void *b) {
  return compare_on(1, a, b);
}

/* Splits at the median of the longer side. Never on z, where walls may be endless. */
static void build(mt_wall_node *tree, size_t node, mt_box *walls, size_t count) {
  mt_box box = walls[0];
  for (size_t i = 1; i < count; i++)
    box = mt_box_with(mt_box_with(box, walls[i].min), walls[i].max);
  tree[node] = (mt_wall_node){box, node + 2 * count - 1};
  if (count == 1)
    return;
  bool wide = box.max.x - box.min.x >= box.max.y - box.min.y;
  qsort(walls, count, sizeof *walls, wide ? compare_x : compare_y);
  size_t half = count / 2;
  build(tree, node + 1, walls, half);
  build(tree, node + 2 * half, walls + half, count - half);
}

bool mt_walls_index(mt_map *map) {
  if (map->wall_count == 0)
    return true;
  map->tree = calloc(mt_walls_node_count(map), sizeof *map->tree);
  if (map->tree)
    build(map->tree, 0, map->walls, map->wall_count);
  return map->tree != NULL;
}

const mt_box *mt_walls_next(const mt_map *map, const mt_box *region, size_t *cursor) {
  while (*cursor < mt_walls_node_count(map)) {
    const mt_wall_node *node = &map->tree[*cursor];
    mt_effort_spend(map->meter, MT_EFFORT_LOOK);
    if (!mt_box_overlaps(&node->box, region))
      *cursor = node->end;
    else if (++*cursor == node->end)
      return &node->box;
  }
  return NULL;
}

bool mt_walls_raycast(const mt_map *map, const mt_ray *ray, mt_impact *impact) {
  mt_ray rest = *ray;
  bool found = false;
  for (size_t cursor = 0; cursor < mt_walls_node_count(map);) {
    const mt_wall_node *node = &map->tree[cursor];
    mt_effort_spend(map->meter, MT_EFFORT_CLIP);
    double enter = 0, leave = rest.range;
    if (!mt_ray_clip(&rest, &node->box, &enter, &leave)) {
      cursor = node->end;
    } else if (++cursor == node->end && mt_ray_box(&rest, &node->box, impact)) {
      rest.range = impact->distance;
      found = true;
    }
  }
  return found;
}
