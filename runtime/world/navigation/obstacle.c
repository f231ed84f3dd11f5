#include "world/navigation/obstacle.h"

/* A point is inside it if its dot product with the normal is less than the offset. */
typedef struct half_plane {
  mt_spot normal;
  double offset;
} half_plane;

mt_obstacle mt_obstacle_of(const mt_wall *wall, mt_spot half) {
  return (mt_obstacle){mt_spot_along(mt_spot_of(wall->box.min), half, -1),
                       mt_spot_along(mt_spot_of(wall->box.max), half, 1), half, wall->sides,
                       wall->side_count};
}

static half_plane edge_of(const mt_obstacle *obstacle, uint32_t edge) {
  switch (edge) {
  case 0:
    return (half_plane){{-1, 0}, -obstacle->min.x};
  case 1:
    return (half_plane){{1, 0}, obstacle->max.x};
  case 2:
    return (half_plane){{0, -1}, -obstacle->min.y};
  case 3:
    return (half_plane){{0, 1}, obstacle->max.y};
  default: {
    const mt_side *side = &obstacle->sides[edge - 4];
    double growth = fabs(side->nx) * obstacle->half.x + fabs(side->ny) * obstacle->half.y;
    return (half_plane){{side->nx, side->ny}, side->x * side->nx + side->y * side->ny + growth};
  }
  }
}

/* Given that their bounds overlap, only the line's own normal can still part it from a box. */
static bool box_cuts_line(const mt_obstacle *box, mt_spot from, mt_spot line) {
  mt_spot half = {(box->max.x - box->min.x) / 2 - MT_OBSTACLE_SLACK,
                  (box->max.y - box->min.y) / 2 - MT_OBSTACLE_SLACK};
  mt_spot middle = {(box->min.x + box->max.x) / 2 - from.x, (box->min.y + box->max.y) / 2 - from.y};
  return fabs(line.x * middle.y - line.y * middle.x) <=
         half.x * fabs(line.y) + half.y * fabs(line.x);
}

bool mt_obstacle_cuts_line(const mt_obstacle *obstacle, mt_spot from, mt_spot to) {
  if (obstacle->side_count == 0)
    return box_cuts_line(obstacle, from, mt_spot_from_to(from, to));
  double enter = 0, leave = 1;
  for (uint32_t i = 0; i < mt_obstacle_edge_count(obstacle); i++) {
    half_plane edge = edge_of(obstacle, i);
    double start = mt_spot_dot(from, edge.normal) - edge.offset + MT_OBSTACLE_SLACK;
    double end = mt_spot_dot(to, edge.normal) - edge.offset + MT_OBSTACLE_SLACK;
    if (start >= 0 && end >= 0)
      return false;
    if (start >= 0)
      enter = mt_max(enter, start / (start - end));
    else if (end >= 0)
      leave = mt_min(leave, start / (start - end));
  }
  return enter < leave;
}

mt_spot mt_obstacle_onto_edge(const mt_obstacle *obstacle, uint32_t edge, mt_spot point) {
  /* A box's faces are met to the last bit, as a gap with no play in it needs. */
  if (edge < 2)
    return (mt_spot){edge ? obstacle->max.x : obstacle->min.x, point.y};
  if (edge < 4)
    return (mt_spot){point.x, edge == 3 ? obstacle->max.y : obstacle->min.y};
  half_plane plane = edge_of(obstacle, edge);
  return mt_spot_along(point, plane.normal, plane.offset - mt_spot_dot(point, plane.normal));
}

mt_spot mt_obstacle_corner(const mt_obstacle *obstacle, uint32_t corner) {
  bool right = corner & 1, up = corner & 2;
  if (obstacle->side_count == 0)
    return (mt_spot){right ? obstacle->max.x : obstacle->min.x,
                     up ? obstacle->max.y : obstacle->min.y};
  const mt_side *side = &obstacle->sides[corner / 4];
  return (mt_spot){side->x + (right ? obstacle->half.x : -obstacle->half.x),
                   side->y + (up ? obstacle->half.y : -obstacle->half.y)};
}
