#include "world/convex.h"

/* A grazing approach halves its distance with each turn, and any other does far better. */
enum { MOST_TURNS = 64 };

/* The share of a step that rounding alone may turn toward a surface. */
#define PARALLEL 1e-9

static mt_clearance beside_span(double point, double low, double high, int axis) {
  bool above = point - high >= low - point;
  mt_clearance gap = {.distance = above ? point - high : low - point};
  gap.normal.at[axis] = above ? 1 : -1;
  return gap;
}

static mt_clearance wider(mt_clearance a, mt_clearance b) {
  return b.distance > a.distance ? b : a;
}

static mt_clearance along(mt_vec away) {
  double distance = mt_vec_length(away);
  return (mt_clearance){distance, mt_vec_scale(away, 1 / distance)};
}

static double beyond(double offset, double reach) {
  return offset - mt_clamp(offset, -reach, reach);
}

/* A corner is the nearest part if the way to the core leaves it between its two sides' normals. */
static mt_clearance round_corners(const mt_wall *wall, mt_vec core, mt_vec point,
                                  mt_clearance gap) {
  const mt_side *before = &wall->sides[wall->side_count - 1];
  for (const mt_side *side = wall->sides; side < wall->sides + wall->side_count; before = side++) {
    double x = beyond(point.x - side->x, core.x), y = beyond(point.y - side->y, core.y);
    if (y * before->nx - x * before->ny > 0 && y * side->nx - x * side->ny < 0 &&
        x * (before->nx + side->nx) + y * (before->ny + side->ny) > 0)
      return along(mt_vec_of(x, y, 0));
  }
  return gap;
}

/* Of the core alone, seen from above. */
static mt_clearance beside_outline(const mt_wall *wall, mt_collider mover, mt_vec point) {
  mt_box box = mt_box_grown(wall->box, mover.core);
  mt_clearance x = beside_span(point.x, box.min.x, box.max.x, 0);
  mt_clearance y = beside_span(point.y, box.min.y, box.max.y, 1), gap = wider(x, y);
  for (const mt_side *side = wall->sides; side && side < wall->sides + wall->side_count; side++) {
    double reach = mover.core.x * fabs(side->nx) + mover.core.y * fabs(side->ny);
    double distance = (point.x - side->x) * side->nx + (point.y - side->y) * side->ny - reach;
    gap = wider(gap, (mt_clearance){distance, mt_vec_of(side->nx, side->ny, 0)});
  }
  if (mover.radius == 0 || gap.distance < MT_SLACK)
    return gap;
  if (wall->side_count > 0)
    return round_corners(wall, mover.core, point, gap);
  if (x.distance > 0 && y.distance > 0)
    return along(mt_vec_of(x.normal.x * x.distance, y.normal.y * y.distance, 0));
  return gap;
}

static mt_clearance beside_wall(const mt_convex *convex, mt_vec point) {
  const mt_wall *wall = convex->wall;
  double half = convex->collider.core.z + convex->collider.radius;
  mt_clearance flat = beside_outline(wall, convex->collider, point);
  mt_clearance upright = beside_span(point.z, wall->box.min.z - half, wall->box.max.z + half, 2);
  flat.distance -= convex->collider.radius;
  return convex->level && upright.distance < -MT_SLACK ? flat : wider(flat, upright);
}

static mt_clearance beside_body(const mt_convex *convex, mt_vec point) {
  mt_vec offset = mt_vec_subtract(point, convex->center), core = convex->collider.core;
  mt_vec away =
      mt_vec_of(beyond(offset.x, core.x), beyond(offset.y, core.y), beyond(offset.z, core.z));
  mt_clearance gap;
  if (mt_vec_dot(away, away) > 1e-24) {
    gap = along(away);
  } else {
    gap =
        wider(beside_span(offset.x, -core.x, core.x, 0), beside_span(offset.y, -core.y, core.y, 1));
    if (offset.z != 0) /* a flat game stays flat */
      gap = wider(gap, beside_span(offset.z, -core.z, core.z, 2));
  }
  gap.distance -= convex->collider.radius;
  return gap;
}

mt_clearance mt_convex_gap(const mt_convex *convex, mt_vec point) {
  mt_clearance gap = convex->wall ? beside_wall(convex, point) : beside_body(convex, point);
  gap.distance += convex->inset;
  return gap;
}

/* It makes for MT_SLACK below the surface, and then backs off to the surface itself. */
bool mt_convex_sweep(const mt_convex *convex, mt_vec from, mt_vec step, double *fraction,
                     mt_vec *normal) {
  double least_approach = PARALLEL * (fabs(step.x) + fabs(step.y) + fabs(step.z)), taken = 0;
  for (int turns = 1; taken <= 1; turns++) {
    mt_clearance gap = mt_convex_gap(convex, mt_vec_along(from, step, taken));
    double approach = -mt_vec_dot(gap.normal, step);
    if (approach <= least_approach)
      return false;
    if (gap.distance < -0.75 * MT_SLACK || turns == MOST_TURNS) {
      *fraction = mt_clamp(taken + gap.distance / approach, 0, taken);
      *normal = gap.normal;
      return true;
    }
    taken += (gap.distance + MT_SLACK) / approach;
  }
  return false;
}
