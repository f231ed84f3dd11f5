#include "world/map.h"

#include "wire/unpack.h"
#include "world/ground.h"
#include "world/walls.h"

#include <stdlib.h>

static bool read_numbers(const msgpack_object *list, double *out, size_t count) {
  if (mt_list_count(list) != count || !mt_object_floats(list, out, count))
    return false;
  for (size_t i = 0; i < count; i++)
    if (fabs(out[i]) > MT_WORLD_LIMIT)
      return false;
  return true;
}

static bool read_corner(const msgpack_object *list, double endless, mt_vec *corner) {
  corner->z = endless;
  return read_numbers(list, corner->at, mt_list_count(list) == 2 ? 2 : 3);
}

static bool read_box(const msgpack_object *object, mt_box *box, mt_error *error) {
  if (!read_corner(mt_map_get(object, "min"), -INFINITY, &box->min) ||
      !read_corner(mt_map_get(object, "max"), INFINITY, &box->max))
    return mt_fail(error, "min and max must each be a point: x, y and maybe z, within %g",
                   MT_WORLD_LIMIT);
  for (int axis = 0; axis < 3; axis++)
    if (box->min.at[axis] > box->max.at[axis])
      return mt_fail(error, "min.%c is %g, which is more than max.%c, %g; swap them", 'x' + axis,
                     box->min.at[axis], 'x' + axis, box->max.at[axis]);
  return true;
}

static bool read_walls(mt_map *map, const msgpack_object *list, mt_error *error) {
  if (list && list->type != MSGPACK_OBJECT_ARRAY)
    return mt_fail(error, "walls must be a list of boxes, not %s", mt_object_type_name(list));
  size_t count = mt_list_count(list);
  if (count > 0 && !(map->walls = calloc(count, sizeof *map->walls)))
    return mt_fail_memory(error);
  mt_error why;
  for (size_t i = 0; i < count; i++)
    if (!read_box(mt_list_at(list, i), &map->walls[i], &why))
      return mt_fail(error, "wall %zu: %s", i + 1, why.text);
  map->wall_count = count;
  return mt_walls_index(map) || mt_fail_memory(error);
}

static bool read_heights(mt_heights *heights, const msgpack_object *object, mt_error *error) {
  const msgpack_object *origin = mt_map_get(object, "origin");
  const msgpack_object *values = mt_map_get(object, "values");
  int64_t columns = mt_map_int(object, "columns", 0), rows = mt_map_int(object, "rows", 0);
  size_t count = mt_list_count(values);
  heights->cell = mt_map_number(object, "cell", 0);
  if (origin && !read_numbers(origin, heights->origin, 2))
    return mt_fail(error, "heights: origin must be a point with x and y");
  if (heights->cell < 1e-3 || heights->cell > MT_WORLD_LIMIT)
    return mt_fail(error, "heights: cell must be the distance between points, 0.001 or more");
  if (columns < 1 || rows < 1 || columns > UINT16_MAX || rows > UINT16_MAX)
    return mt_fail(error, "heights: columns and rows must be whole numbers from 1 to 65535");
  if (count == 0 || count != (size_t)(columns * rows))
    return mt_fail(error, "heights: %d columns by %d rows need %zu values, but there are %zu",
                   (int)columns, (int)rows, (size_t)(columns * rows), count);
  if (!(heights->values = calloc(count, sizeof *heights->values)))
    return mt_fail_memory(error);
  if (!read_numbers(values, heights->values, count))
    return mt_fail(error, "heights: each value must be a number within %g", MT_WORLD_LIMIT);
  heights->columns = (uint32_t)columns;
  heights->rows = (uint32_t)rows;
  heights->lowest = heights->highest = heights->values[0];
  for (size_t i = 1; i < count; i++) {
    heights->lowest = mt_min(heights->lowest, heights->values[i]);
    heights->highest = mt_max(heights->highest, heights->values[i]);
  }
  return true;
}

static bool read_map(mt_map *map, const msgpack_object *root, mt_error *error) {
  if (!mt_object_is_map(root))
    return mt_fail(error, "a map is a table of bounds, walls and heights, not %s",
                   mt_object_type_name(root));
  if (!(map->name = mt_bytes_copy(mt_map_bytes(root, "name"))))
    return mt_fail_memory(error);
  const msgpack_object *bounds = mt_map_get(root, "bounds"), *heights = mt_map_get(root, "heights");
  mt_error why;
  map->has_bounds = bounds != NULL;
  map->bounds = mt_box_around(mt_vec_all(0), mt_vec_all(INFINITY));
  if (bounds && !read_box(bounds, &map->bounds, &why))
    return mt_fail(error, "bounds: %s", why.text);
  return read_walls(map, mt_map_get(root, "walls"), error) &&
         (!heights || read_heights(&map->heights, heights, error));
}

mt_map *mt_map_parse(mt_bytes description, mt_error *error) {
  mt_map *map = calloc(1, sizeof *map + description.size);
  if (!map) {
    mt_fail_memory(error);
    return NULL;
  }
  mt_unpacker unpacker = {0};
  const msgpack_object *root = mt_unpack(&unpacker, description, error);
  bool parsed = root && read_map(map, root, error);
  mt_unpacker_free(&unpacker);
  if (!parsed) {
    mt_map_free(map);
    return NULL;
  }
  map->description =
      mt_bytes_of(memcpy(map + 1, description.data, description.size), description.size);
  return map;
}

void mt_map_free(mt_map *map) {
  if (!map)
    return;
  free(map->name);
  free(map->walls);
  free(map->tree);
  free(map->heights.values);
  free(map);
}

size_t mt_map_memory(const mt_map *map) {
  if (!map)
    return 0;
  return sizeof *map + map->description.size + map->wall_count * sizeof *map->walls +
         mt_walls_node_count(map) * sizeof *map->tree +
         sizeof(double) * map->heights.columns * map->heights.rows;
}

double mt_map_height(const mt_map *map, double x, double y) {
  return mt_map_has_ground(map) ? mt_ground_height(&map->heights, mt_bounded(x), mt_bounded(y)) : 0;
}

static bool meets_obstacle(const mt_map *map, mt_ray ray, mt_impact *impact) {
  bool found = mt_walls_raycast(map, &ray, impact);
  if (found)
    ray.range = impact->distance;
  return (mt_map_has_ground(map) && mt_ground_raycast(&map->heights, &ray, impact, map->meter)) ||
         found;
}

static bool leaves_bounds(const mt_box *bounds, const mt_ray *ray, mt_impact *impact) {
  double enter = 0, leave = INFINITY;
  if (!mt_ray_clip(ray, bounds, &enter, &leave) || leave > ray->range)
    return false;
  *impact = (mt_impact){.distance = leave};
  for (int axis = 0; axis < 3; axis++) {
    double direction = ray->direction.at[axis];
    double side = direction > 0 ? bounds->max.at[axis] : bounds->min.at[axis];
    if (direction != 0 && (side - ray->from.at[axis]) / direction == leave) {
      impact->normal.at[axis] = direction > 0 ? -1 : 1;
      break;
    }
  }
  return true;
}

bool mt_map_raycast(const mt_map *map, const mt_ray *ray, mt_impact *impact) {
  if (!map)
    return false;
  mt_ray inside = *ray;
  bool leaves = map->has_bounds && leaves_bounds(&map->bounds, ray, impact);
  if (leaves)
    inside.range = impact->distance;
  return meets_obstacle(map, inside, impact) || leaves;
}

bool mt_map_sees(const mt_map *map, mt_vec from, mt_vec to) {
  mt_vec line = mt_vec_subtract(to, from);
  /* It stops short, so that a point on a wall or on the ground can be seen. */
  mt_ray ray = {from, mt_vec_unit(line), mt_vec_length(line) - 1e-6};
  mt_impact impact;
  return !map || ray.range <= 0 || !meets_obstacle(map, ray, &impact);
}
