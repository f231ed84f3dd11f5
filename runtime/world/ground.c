#include "world/ground.h"

/* A ray that runs along the ground, or starts on it, is not stopped by rounding. */
#define GRAZE 1e-7

double mt_ground_height(const mt_heights *heights, double x, double y) {
  double across = mt_clamp((x - heights->origin[0]) / heights->cell, 0, heights->columns - 1);
  double down = mt_clamp((y - heights->origin[1]) / heights->cell, 0, heights->rows - 1);
  size_t column = (size_t)across, row = (size_t)down;
  const double *near = heights->values + row * heights->columns + column;
  const double *far = row + 1 < heights->rows ? near + heights->columns : near;
  size_t right = column + 1 < heights->columns;
  double front = near[0] + (near[right] - near[0]) * (across - (double)column);
  double back = far[0] + (far[right] - far[0]) * (across - (double)column);
  return front + (back - front) * (down - (double)row);
}

static double clearance(const mt_heights *heights, const mt_ray *ray, double distance) {
  mt_vec point = mt_vec_along(ray->from, ray->direction, distance);
  return point.z - mt_ground_height(heights, point.x, point.y);
}

mt_vec mt_ground_normal(const mt_heights *heights, mt_vec point) {
  double nudge = heights->cell / 1024;
  double west = mt_ground_height(heights, point.x - nudge, point.y);
  double east = mt_ground_height(heights, point.x + nudge, point.y);
  double south = mt_ground_height(heights, point.x, point.y - nudge);
  double north = mt_ground_height(heights, point.x, point.y + nudge);
  return mt_vec_unit(mt_vec_of(west - east, south - north, 2 * nudge));
}

/* Where the ray goes under, on a stretch that lies within one cell; infinite if it doesn't. */
static double descent(const mt_heights *heights, const mt_ray *ray, double enter, double leave) {
  double first = clearance(heights, ray, enter), last = clearance(heights, ray, leave);
  double bend = 2 * (first + last) - 4 * clearance(heights, ray, (enter + leave) / 2);
  double slope = last - first - bend;
  double lowest = bend > 0 ? mt_clamp(-slope / (2 * bend), 0, 1) : 1;
  if (first + (slope + bend * lowest) * lowest >= -GRAZE)
    return INFINITY;
  double above = 0, below = lowest;
  for (int i = 0; i < 60; i++) {
    double middle = (above + below) / 2;
    if (first + (slope + bend * middle) * middle < 0)
      below = middle;
    else
      above = middle;
  }
  return enter + (leave - enter) * above;
}

/* The grid lines of one axis, in the order in which a ray crosses them. */
typedef struct crossing {
  double start, pace; /* the ray, in cells */
  double line, last;
} crossing;

static crossing first_crossing(const mt_heights *heights, const mt_ray *ray, int axis) {
  crossing next = {.start = (ray->from.at[axis] - heights->origin[axis]) / heights->cell,
                   .pace = ray->direction.at[axis] / heights->cell,
                   .last = (axis == 0 ? heights->columns : heights->rows) - 1};
  next.line =
      next.pace > 0 ? mt_max(floor(next.start) + 1, 0) : mt_min(ceil(next.start) - 1, next.last);
  return next;
}

static double distance_to(const crossing *next) {
  bool ahead = next->pace != 0 && next->line >= 0 && next->line <= next->last;
  return ahead ? (next->line - next->start) / next->pace : INFINITY;
}

bool mt_ground_raycast(const mt_heights *heights, const mt_ray *ray, mt_impact *impact,
                       uint64_t *meter) {
  if (clearance(heights, ray, 0) < -GRAZE) {
    *impact = (mt_impact){0, mt_vec_scale(ray->direction, -1)};
    return true;
  }
  mt_box layer = {mt_vec_of(-INFINITY, -INFINITY, heights->lowest - 1),
                  mt_vec_of(INFINITY, INFINITY, heights->highest + 1)};
  double enter = 0, end = ray->range;
  if (!mt_ray_clip(ray, &layer, &enter, &end))
    return false;
  crossing lines[2] = {first_crossing(heights, ray, 0), first_crossing(heights, ray, 1)};
  while (enter < end) {
    crossing *next = &lines[distance_to(&lines[1]) < distance_to(&lines[0])];
    double leave = mt_min(distance_to(next), end);
    next->line += next->pace > 0 ? 1 : -1;
    mt_effort_spend(meter, MT_EFFORT_GROUND);
    if (leave <= enter)
      continue;
    double distance = descent(heights, ray, enter, leave);
    if (distance <= end) {
      mt_vec point = mt_vec_along(ray->from, ray->direction, distance);
      *impact = (mt_impact){distance, mt_ground_normal(heights, point)};
      return true;
    }
    enter = leave;
  }
  return false;
}
