#include "world/walls.h"

#include <stdlib.h>

#define GRAZE 1e-7

static int compare(double left, double right) {
  return (left > right) - (left < right);
}

/* Ties are settled, so that every C library makes the same tree. */
static int compare_on(int axis, const mt_wall *a, const mt_wall *b) {
  int order =
      compare(a->box.min.at[axis] + a->box.max.at[axis], b->box.min.at[axis] + b->box.max.at[axis]);
  for (int i = 0; i < 3 && order == 0; i++) {
    order = compare(a->box.min.at[i], b->box.min.at[i]);
    order = order ? order : compare(a->box.max.at[i], b->box.max.at[i]);
  }
  order = order ? order : a->one_way - b->one_way;
  return order ? order : compare((double)(uintptr_t)a->sides, (double)(uintptr_t)b->sides);
}

static int compare_x(const void *a, const void *b) {
  return compare_on(0, a, b);
}

static int compare_y(const void *a, const void *b) {
  return compare_on(1, a, b);
}

/* Splits at the median of the longer side. Never on z, where walls may be endless. */
static void build(mt_map *map, size_t node, mt_wall *walls, size_t count) {
  mt_box box = walls[0].box;
  for (size_t i = 1; i < count; i++)
    box = mt_box_with(mt_box_with(box, walls[i].box.min), walls[i].box.max);
  map->tree[node] =
      (mt_wall_node){box, (uint32_t)(node + 2 * count - 1), (uint32_t)(walls - map->walls)};
  if (count == 1)
    return;
  bool wide = box.max.x - box.min.x >= box.max.y - box.min.y;
  qsort(walls, count, sizeof *walls, wide ? compare_x : compare_y);
  size_t half = count / 2;
  build(map, node + 1, walls, half);
  build(map, node + 2 * half, walls + half, count - half);
}

bool mt_walls_index(mt_map *map) {
  if (map->wall_count == 0)
    return true;
  map->tree = calloc(mt_walls_node_count(map), sizeof *map->tree);
  if (map->tree)
    build(map, 0, map->walls, map->wall_count);
  return map->tree != NULL;
}

const mt_wall *mt_walls_next(const mt_map *map, const mt_box *region, size_t *cursor) {
  const mt_wall *found = NULL;
  size_t next = *cursor, count = mt_walls_node_count(map), looks = 0;
  for (; next < count; looks++) {
    const mt_wall_node *node = &map->tree[next];
    if (!mt_box_overlaps(&node->box, region)) {
      next = node->end;
    } else if (++next == node->end) {
      found = &map->walls[node->wall];
      break;
    }
  }
  mt_effort_spend(map->meter, (looks + (found != NULL)) * MT_EFFORT_LOOK);
  *cursor = next;
  return found;
}

/* The ray is inside for the stretch on which it is in the box, and behind every side. */
static bool ray_meets_piece(const mt_ray *ray, const mt_wall *wall, mt_impact *impact) {
  double enter = -INFINITY, leave = INFINITY;
  mt_box layer = {mt_vec_of(-INFINITY, -INFINITY, wall->box.min.z),
                  mt_vec_of(INFINITY, INFINITY, wall->box.max.z)};
  if (!mt_ray_clip(ray, &layer, &enter, &leave))
    return false;
  mt_vec normal = mt_vec_of(0, 0, ray->direction.z > 0 ? -1 : 1);
  for (const mt_side *side = wall->sides; side < wall->sides + wall->side_count; side++) {
    double outside = (ray->from.x - side->x) * side->nx + (ray->from.y - side->y) * side->ny;
    double approach = -(ray->direction.x * side->nx + ray->direction.y * side->ny);
    if (approach == 0 && outside > 0)
      return false;
    if (approach < 0)
      leave = mt_min(leave, outside / approach);
    if (approach > 0 && outside / approach > enter) {
      enter = outside / approach;
      normal = mt_vec_of(side->nx, side->ny, 0);
    }
  }
  /* A hit's point is only nearly on a slanted side, and a ray that leaves from there must be free.
   */
  if (enter > leave || leave <= GRAZE || enter > ray->range)
    return false;
  *impact =
      enter < 0 ? (mt_impact){0, mt_vec_scale(ray->direction, -1)} : (mt_impact){enter, normal};
  return true;
}

static bool ray_meets_wall(const mt_map *map, const mt_ray *ray, const mt_wall *wall,
                           mt_impact *impact) {
  mt_impact met;
  if (!(wall->side_count ? ray_meets_piece(ray, wall, &met) : mt_ray_box(ray, &wall->box, &met)) ||
      (wall->one_way && (met.distance == 0 || met.normal.at[mt_up_axis(map->up)] < MT_FLOOR)))
    return false;
  *impact = met;
  return true;
}

bool mt_walls_raycast(const mt_map *map, const mt_ray *ray, bool is_sight, mt_impact *impact) {
  mt_ray rest = *ray;
  bool found = false;
  for (size_t cursor = 0; cursor < mt_walls_node_count(map);) {
    const mt_wall_node *node = &map->tree[cursor];
    mt_effort_spend(map->meter, MT_EFFORT_CLIP);
    double enter = 0, leave = rest.range;
    if (!mt_ray_clip(&rest, &node->box, &enter, &leave)) {
      cursor = node->end;
    } else if (++cursor == node->end && !(is_sight && map->walls[node->wall].one_way) &&
               ray_meets_wall(map, &rest, &map->walls[node->wall], impact)) {
      rest.range = impact->distance;
      found = true;
    }
  }
  return found;
}
