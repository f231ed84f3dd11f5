/* A map: the static geometry that server and clients share. It is parsed from a description, the
 * MessagePack map that `mt.map` carries, and never changes afterwards.
 *
 *   {name, bounds? = BOX, walls = [BOX], polygons? = [POLYGON],
 *    heights? = {origin = [x, y], cell, columns, rows, values}}
 *   BOX = {min = [x, y, z?], max = [x, y, z?], one_way?}, endlessly tall without z
 *   POLYGON = {points = [[x, y]], bottom?, top?, one_way?, name?}
 *
 * `values` holds the ground's height at each grid point, row by row; the one at column c and row r
 * lies at origin + (c, r) * cell. Between points the ground is bilinear, and past the edge it
 * carries on level. Wherever a function takes a map, NULL stands for empty space. */
#ifndef MT_WORLD_MAP_H
#define MT_WORLD_MAP_H

#include "base/array.h"
#include "world/effort.h"
#include "world/shape.h"

/* A surface can be stood on if its normal points this far up: to a slope of 45 degrees. */
#define MT_FLOOR 0.7

typedef struct mt_heights {
  double origin[2], cell;
  uint32_t columns, rows; /* 0 in a map with no ground */
  double *values;
  double lowest, highest;
} mt_heights;

/* A side of a convex outline, which runs counter-clockwise. */
typedef struct mt_side {
  double x, y;   /* where it starts */
  double nx, ny; /* outward, of length 1 */
} mt_side;

/* A box, or a convex piece of a polygon, which has the top and bottom of the box around it. */
typedef struct mt_wall {
  mt_box box;
  const mt_side *sides;
  uint32_t side_count; /* 0 for a box */
  bool one_way;        /* it stops only what comes from above, and never sight */
} mt_wall;

typedef struct mt_map {
  char *name;
  mt_bytes description; /* its own copy */
  uint64_t hash;        /* of that */
  bool has_bounds;
  mt_box bounds;  /* an endless side is infinite, here and in walls */
  mt_wall *walls; /* in no particular order */
  size_t wall_count, wall_capacity;
  MT_ARRAY(mt_side) sides;
  bool has_polygons;
  mt_up up; /* set by whoever holds the map */
  mt_heights heights;
  struct mt_wall_node *tree;
  bool is_shared;  /* all that it points to is another map's */
  uint64_t *meter; /* counts the effort of searches, for the world that has the map; or NULL */
} mt_map;

/* Checks everything, so the bytes may come from anywhere. */
mt_map *mt_map_parse(mt_bytes description, mt_error *error);

/* The same geometry, with an `up` and a `meter` of its own. `map` must outlive it. */
mt_map *mt_map_share(const mt_map *map, mt_error *error);

void mt_map_free(mt_map *map);
size_t mt_map_memory(const mt_map *map);

static inline bool mt_map_has_ground(const mt_map *map) {
  return map && map->heights.columns > 0;
}

/* 0 where there is no ground. */
double mt_map_height(const mt_map *map, double x, double y);

/* The nearest wall or ground, or the place where the ray leaves the bounds. */
bool mt_map_raycast(const mt_map *map, const mt_ray *ray, mt_impact *impact);

/* Line of sight: whether no wall or ground lies between two points. */
bool mt_map_sees(const mt_map *map, mt_vec from, mt_vec to);

#endif
