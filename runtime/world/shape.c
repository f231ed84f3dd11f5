#include "world/shape.h"

mt_collider mt_collider_of(const mt_kind *kind, double radius) {
  switch (kind->shape) {
  case MT_SHAPE_CAPSULE: {
    double half = mt_max(mt_bounded(kind->height) / 2 - radius, 0);
    return (mt_collider){kind->up == MT_UP_Y ? mt_vec_of(0, half, 0) : mt_vec_of(0, 0, half),
                         radius};
  }
  case MT_SHAPE_BOX:
    return (mt_collider){mt_vec_scale(mt_vec_bounded(mt_vec_from(kind->size)), 0.5), 0};
  default:
    return (mt_collider){mt_vec_all(0), radius};
  }
}

bool mt_collider_overlaps(mt_collider a, mt_vec a_at, mt_collider b, mt_vec b_at) {
  mt_vec gap;
  for (int axis = 0; axis < 3; axis++)
    gap.at[axis] =
        mt_max(fabs(a_at.at[axis] - b_at.at[axis]) - (a.core.at[axis] + b.core.at[axis]), 0);
  double skins = a.radius + b.radius;
  return mt_vec_dot(gap, gap) <= skins * skins;
}

/* Like mt_ray_clip, and tells on which axis the ray enters, if that is later than `*enter`. */
static inline bool clip(const mt_ray *ray, const mt_box *box, double *enter, double *leave,
                        int *entered) {
  for (int axis = 0; axis < 3; axis++) {
    double low = box->min.at[axis] - ray->from.at[axis];
    double high = box->max.at[axis] - ray->from.at[axis];
    double direction = ray->direction.at[axis];
    if (direction == 0) {
      if (low > 0 || high < 0)
        return false;
      continue;
    }
    double near = (direction > 0 ? low : high) / direction;
    if (near > *enter) {
      *enter = near;
      *entered = axis;
    }
    *leave = mt_min(*leave, (direction > 0 ? high : low) / direction);
    if (*enter > *leave)
      return false;
  }
  return true;
}

bool mt_ray_clip(const mt_ray *ray, const mt_box *box, double *enter, double *leave) {
  int entered;
  return clip(ray, box, enter, leave, &entered);
}

bool mt_ray_box(const mt_ray *ray, const mt_box *box, mt_impact *impact) {
  double enter = -INFINITY, leave = INFINITY;
  int axis = 0;
  if (!clip(ray, box, &enter, &leave, &axis) || leave <= 0 || enter > ray->range)
    return false;
  if (enter < 0) {
    *impact = (mt_impact){0, mt_vec_scale(ray->direction, -1)};
    return true;
  }
  *impact = (mt_impact){.distance = enter};
  impact->normal.at[axis] = ray->direction.at[axis] > 0 ? -1 : 1;
  return true;
}

/* How far along a unit direction a ball begins: 0 from inside, infinite for a miss. It works from
 * the point of closest approach, as the textbook quadratic loses a small ball that is far away. */
static double distance_to_ball(mt_vec to_center, mt_vec direction, double radius) {
  double closest = mt_vec_dot(to_center, direction);
  mt_vec miss = mt_vec_along(to_center, direction, -closest);
  double inside = radius * radius - mt_vec_dot(miss, miss);
  if (inside < 0 || closest + sqrt(inside) <= 0)
    return INFINITY;
  return mt_max(closest - sqrt(inside), 0);
}

/* The side of an upright cylinder is a circle, seen from above. */
static double distance_to_side(mt_vec to_center, mt_vec direction, mt_collider collider) {
  mt_vec across = mt_vec_of(direction.x, direction.y, 0);
  mt_vec to_axis = mt_vec_of(to_center.x, to_center.y, 0);
  double pace = mt_vec_length(across), distance = INFINITY;
  if (pace > 1e-150)
    distance = distance_to_ball(to_axis, mt_vec_unit(across), collider.radius) / pace;
  else if (mt_vec_length(to_axis) <= collider.radius)
    distance = 0;
  bool between_caps = fabs(direction.z * distance - to_center.z) <= collider.core.z;
  return between_caps ? distance : INFINITY;
}

/* A sphere, or a capsule along z. */
static bool ray_meets_capsule(const mt_ray *ray, mt_collider collider, mt_vec at,
                              mt_impact *impact) {
  mt_vec to_center = mt_vec_subtract(at, ray->from);
  double distance =
      distance_to_ball(mt_vec_add(to_center, collider.core), ray->direction, collider.radius);
  if (collider.core.z > 0) {
    mt_vec to_bottom = mt_vec_subtract(to_center, collider.core);
    distance = mt_min(distance, distance_to_ball(to_bottom, ray->direction, collider.radius));
    distance = mt_min(distance, distance_to_side(to_center, ray->direction, collider));
  }
  if (isinf(distance) || distance > ray->range)
    return false;
  mt_vec outward = mt_vec_subtract(mt_vec_scale(ray->direction, distance), to_center);
  outward.z -= mt_clamp(outward.z, -collider.core.z, collider.core.z);
  bool has_surface = distance > 0 && collider.radius > 0;
  *impact =
      (mt_impact){distance, has_surface ? mt_vec_unit(outward) : mt_vec_scale(ray->direction, -1)};
  return true;
}

static mt_vec swap_y_and_z(mt_vec a) {
  return mt_vec_of(a.x, a.z, a.y);
}

bool mt_ray_collider(const mt_ray *ray, mt_collider collider, mt_vec at, mt_impact *impact) {
  if (collider.core.x > 0 || (collider.core.y > 0 && collider.core.z > 0)) {
    mt_box box = mt_box_around(at, mt_collider_half(collider));
    return mt_ray_box(ray, &box, impact);
  }
  if (collider.core.y == 0)
    return ray_meets_capsule(ray, collider, at, impact);
  mt_ray turned = {swap_y_and_z(ray->from), swap_y_and_z(ray->direction), ray->range};
  collider.core = swap_y_and_z(collider.core);
  if (!ray_meets_capsule(&turned, collider, swap_y_and_z(at), impact))
    return false;
  impact->normal = swap_y_and_z(impact->normal);
  return true;
}
