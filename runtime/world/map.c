#include "world/map.h"

#include "base/hash.h"
#include "wire/unpack.h"
#include "world/ground.h"
#include "world/polygon.h"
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

static bool add_wall(mt_map *map, mt_wall wall) {
  if (map->wall_count == map->wall_capacity &&
      !mt_array_grow((void *)&map->walls, &map->wall_capacity, map->wall_count + 1, sizeof wall))
    return false;
  map->walls[map->wall_count++] = wall;
  return true;
}

static bool read_boxes(mt_map *map, const msgpack_object *list, mt_error *error) {
  if (list && list->type != MSGPACK_OBJECT_ARRAY)
    return mt_fail(error, "walls must be a list of boxes, not %s", mt_object_type_name(list));
  for (size_t i = 0; i < mt_list_count(list); i++) {
    mt_wall wall = {.one_way = mt_map_bool(mt_list_at(list, i), "one_way", false)};
    mt_error why;
    if (!read_box(mt_list_at(list, i), &wall.box, &why))
      return mt_fail(error, "wall %zu: %s", i + 1, why.text);
    if (!add_wall(map, wall))
      return mt_fail_memory(error);
  }
  return true;
}

typedef struct polygon {
  mt_map *map;
  double bottom, top;
  bool one_way;
} polygon;

/* `sides` is set once they have all been read, and no longer move. */
static bool add_piece(void *context, const mt_corner *corners, size_t count) {
  const polygon *whole = context;
  mt_wall wall = {{mt_vec_of(corners->x, corners->y, whole->bottom),
                   mt_vec_of(corners->x, corners->y, whole->top)},
                  .side_count = (uint32_t)count,
                  .one_way = whole->one_way};
  for (size_t i = 0; i < count; i++) {
    mt_corner from = corners[i], to = corners[(i + 1) % count];
    mt_vec normal = mt_vec_unit(mt_vec_of(to.y - from.y, from.x - to.x, 0));
    wall.box = mt_box_with(wall.box, mt_vec_of(from.x, from.y, whole->top));
    if (!mt_array_push(&whole->map->sides, (mt_side){from.x, from.y, normal.x, normal.y}))
      return false;
  }
  return add_wall(whole->map, wall);
}

static bool read_polygon(mt_map *map, const msgpack_object *object, mt_error *error) {
  const msgpack_object *list = mt_map_get(object, "points");
  size_t count = mt_list_count(list);
  if (count < 3 || count > MT_POLYGON_MOST_POINTS)
    return mt_fail(error, "it has %zu points, but may have from 3 to %d", count,
                   MT_POLYGON_MOST_POINTS);
  mt_corner points[MT_POLYGON_MOST_POINTS];
  for (size_t i = 0; i < count; i++) {
    double point[2];
    if (!read_numbers(mt_list_at(list, i), point, 2))
      return mt_fail(error, "point %zu must be an x and a y, within %g", i + 1, MT_WORLD_LIMIT);
    points[i] = (mt_corner){point[0], point[1]};
  }
  polygon whole = {map, mt_map_number(object, "bottom", -INFINITY),
                   mt_map_number(object, "top", INFINITY), mt_map_bool(object, "one_way", false)};
  if (!(whole.bottom <= whole.top && whole.bottom <= MT_WORLD_LIMIT &&
        whole.top >= -MT_WORLD_LIMIT))
    return mt_fail(error, "its bottom must be below its top, and both within %g", MT_WORLD_LIMIT);
  return mt_polygon_cut(points, count, add_piece, &whole, error);
}

static bool read_polygons(mt_map *map, const msgpack_object *list, mt_error *error) {
  if (list && list->type != MSGPACK_OBJECT_ARRAY)
    return mt_fail(error, "polygons must be a list, not %s", mt_object_type_name(list));
  for (size_t i = 0; i < mt_list_count(list); i++) {
    mt_error why;
    if (read_polygon(map, mt_list_at(list, i), &why))
      continue;
    mt_bytes name = mt_map_bytes(mt_list_at(list, i), "name");
    if (name.size > 0)
      return mt_fail(error, "polygon \"%.*s\": %s", MT_BYTES_ARGS(name), why.text);
    return mt_fail(error, "polygon %zu: %s", i + 1, why.text);
  }
  map->has_polygons = map->sides.count > 0;
  const mt_side *sides = map->sides.items;
  for (size_t i = 0; i < map->wall_count; i++) {
    if (map->walls[i].side_count > 0) {
      map->walls[i].sides = sides;
      sides += map->walls[i].side_count;
    }
  }
  return true;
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
  return read_boxes(map, mt_map_get(root, "walls"), error) &&
         read_polygons(map, mt_map_get(root, "polygons"), error) &&
         (mt_walls_index(map) || mt_fail_memory(error)) &&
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
  map->hash = mt_hash(description);
  return map;
}

mt_map *mt_map_share(const mt_map *map, mt_error *error) {
  mt_map *copy = malloc(sizeof *copy);
  if (!copy) {
    mt_fail_memory(error);
    return NULL;
  }
  *copy = *map;
  copy->is_shared = true;
  return copy;
}

void mt_map_free(mt_map *map) {
  if (map && !map->is_shared) {
    free(map->name);
    free(map->walls);
    mt_array_free(&map->sides);
    free(map->tree);
    free(map->heights.values);
  }
  free(map);
}

size_t mt_map_memory(const mt_map *map) {
  if (!map)
    return 0;
  if (map->is_shared)
    return sizeof *map;
  return sizeof *map + map->description.size + map->wall_capacity * sizeof *map->walls +
         map->sides.capacity * sizeof(mt_side) + mt_walls_node_count(map) * sizeof *map->tree +
         sizeof(double) * map->heights.columns * map->heights.rows;
}

double mt_map_height(const mt_map *map, double x, double y) {
  return mt_map_has_ground(map) ? mt_ground_height(&map->heights, mt_bounded(x), mt_bounded(y)) : 0;
}

static bool meets_obstacle(const mt_map *map, mt_ray ray, bool is_sight, mt_impact *impact) {
  bool found = mt_walls_raycast(map, &ray, is_sight, impact);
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
  return meets_obstacle(map, inside, false, impact) || leaves;
}

bool mt_map_sees(const mt_map *map, mt_vec from, mt_vec to) {
  mt_vec line = mt_vec_subtract(to, from);
  /* It stops short, so that a point on a wall or on the ground can be seen. */
  mt_ray ray = {from, mt_vec_unit(line), mt_vec_length(line) - 1e-6};
  mt_impact impact;
  return !map || ray.range <= 0 || !meets_obstacle(map, ray, true, &impact);
}
