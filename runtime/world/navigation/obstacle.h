/* Navigation is flat, and takes a body for a point. So an obstacle is a wall or a blocker seen from
 * above, and grown by the box of the body. Its edge is not inside it: a body fits a gap of exactly
 * its own width. */
#ifndef MT_WORLD_NAVIGATION_OBSTACLE_H
#define MT_WORLD_NAVIGATION_OBSTACLE_H

#include "world/map.h"

/* How far rounding may have carried a point past an edge. */
#define MT_OBSTACLE_SLACK 1e-6

typedef struct mt_spot {
  double x, y;
} mt_spot;

static inline mt_spot mt_spot_of(mt_vec point) {
  return (mt_spot){point.x, point.y};
}

static inline mt_spot mt_spot_from_to(mt_spot from, mt_spot to) {
  return (mt_spot){to.x - from.x, to.y - from.y};
}

static inline mt_spot mt_spot_along(mt_spot from, mt_spot direction, double amount) {
  return (mt_spot){from.x + direction.x * amount, from.y + direction.y * amount};
}

static inline double mt_spot_dot(mt_spot a, mt_spot b) {
  return a.x * b.x + a.y * b.y;
}

static inline double mt_spot_distance(mt_spot a, mt_spot b) {
  mt_spot line = mt_spot_from_to(a, b);
  return sqrt(mt_spot_dot(line, line));
}

typedef struct mt_obstacle {
  mt_spot min, max;
  mt_spot half;         /* of the body */
  const mt_side *sides; /* the wall's own, which cut the corners off that box */
  uint32_t side_count;
} mt_obstacle;

mt_obstacle mt_obstacle_of(const mt_wall *wall, mt_spot half);

bool mt_obstacle_cuts_line(const mt_obstacle *obstacle, mt_spot from, mt_spot to);

/* Whether any of the line is inside. It may have no length. */
static inline bool mt_obstacle_blocks(const mt_obstacle *obstacle, mt_spot from, mt_spot to) {
  return mt_max(from.x, to.x) > obstacle->min.x + MT_OBSTACLE_SLACK &&
         mt_min(from.x, to.x) < obstacle->max.x - MT_OBSTACLE_SLACK &&
         mt_max(from.y, to.y) > obstacle->min.y + MT_OBSTACLE_SLACK &&
         mt_min(from.y, to.y) < obstacle->max.y - MT_OBSTACLE_SLACK &&
         mt_obstacle_cuts_line(obstacle, from, to);
}

/* For each edge, the nearest point on the line that it is part of. */
static inline uint32_t mt_obstacle_edge_count(const mt_obstacle *obstacle) {
  return 4 + obstacle->side_count;
}

mt_spot mt_obstacle_onto_edge(const mt_obstacle *obstacle, uint32_t edge, mt_spot point);

static inline uint32_t mt_obstacle_corner_count(const mt_obstacle *obstacle) {
  return obstacle->side_count ? 4 * obstacle->side_count : 4;
}

/* For a polygon, some are not corners but inside it. */
mt_spot mt_obstacle_corner(const mt_obstacle *obstacle, uint32_t corner);

#endif
