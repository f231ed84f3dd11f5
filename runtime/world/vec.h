/* Points, directions and boxes. Space has z up; yaw is 0 along +x and turns counter-clockwise. */
#ifndef MT_WORLD_VEC_H
#define MT_WORLD_VEC_H

#include <math.h>
#include <stdbool.h>

#include "base/maths.h"

/* No coordinate, size, speed or range is larger than this: the world clamps what it is given. */
#define MT_WORLD_LIMIT 1e9

typedef union mt_vec {
  double at[3];
  struct {
    double x, y, z;
  };
} mt_vec;

typedef struct mt_box {
  mt_vec min, max;
} mt_box;

/* fmin and fmax are library calls, for the sake of NaNs that never get this far. */
static inline double mt_min(double a, double b) {
  return a < b ? a : b;
}

static inline double mt_max(double a, double b) {
  return a > b ? a : b;
}

static inline double mt_clamp(double value, double low, double high) {
  return mt_min(mt_max(value, low), high);
}

static inline mt_vec mt_vec_of(double x, double y, double z) {
  return (mt_vec){{x, y, z}};
}

static inline mt_vec mt_vec_from(const double at[3]) {
  return mt_vec_of(at[0], at[1], at[2]);
}

static inline mt_vec mt_vec_all(double value) {
  return mt_vec_of(value, value, value);
}

static inline mt_vec mt_vec_add(mt_vec a, mt_vec b) {
  return mt_vec_of(a.x + b.x, a.y + b.y, a.z + b.z);
}

static inline mt_vec mt_vec_subtract(mt_vec a, mt_vec b) {
  return mt_vec_of(a.x - b.x, a.y - b.y, a.z - b.z);
}

static inline mt_vec mt_vec_scale(mt_vec a, double factor) {
  return mt_vec_of(a.x * factor, a.y * factor, a.z * factor);
}

static inline mt_vec mt_vec_min(mt_vec a, mt_vec b) {
  return mt_vec_of(mt_min(a.x, b.x), mt_min(a.y, b.y), mt_min(a.z, b.z));
}

static inline mt_vec mt_vec_max(mt_vec a, mt_vec b) {
  return mt_vec_of(mt_max(a.x, b.x), mt_max(a.y, b.y), mt_max(a.z, b.z));
}

/* from + direction * amount */
static inline mt_vec mt_vec_along(mt_vec from, mt_vec direction, double amount) {
  return mt_vec_add(from, mt_vec_scale(direction, amount));
}

static inline mt_vec mt_vec_between(mt_vec a, mt_vec b, double fraction) {
  return mt_vec_along(a, mt_vec_subtract(b, a), fraction);
}

static inline double mt_vec_dot(mt_vec a, mt_vec b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline double mt_vec_length(mt_vec a) {
  return sqrt(mt_vec_dot(a, a));
}

static inline double mt_vec_distance(mt_vec a, mt_vec b) {
  return mt_vec_length(mt_vec_subtract(a, b));
}

static inline bool mt_vec_equal(mt_vec a, mt_vec b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}

/* Of length 1, or all zeroes for a vector with no direction. */
static inline mt_vec mt_vec_unit(mt_vec a) {
  double length = mt_vec_length(a);
  return length > 1e-150 ? mt_vec_of(a.x / length, a.y / length, a.z / length) : mt_vec_all(0);
}

/* Within MT_WORLD_LIMIT; a NaN becomes 0. */
static inline double mt_bounded(double value) {
  return isnan(value) ? 0 : mt_clamp(value, -MT_WORLD_LIMIT, MT_WORLD_LIMIT);
}

static inline mt_vec mt_vec_bounded(mt_vec a) {
  return mt_vec_of(mt_bounded(a.x), mt_bounded(a.y), mt_bounded(a.z));
}

/* Pitch is positive upward. */
static inline mt_vec mt_vec_facing(double yaw, double pitch) {
  return mt_vec_of(mt_cos(yaw) * mt_cos(pitch), mt_sin(yaw) * mt_cos(pitch), mt_sin(pitch));
}

static inline mt_box mt_box_around(mt_vec center, mt_vec half) {
  return (mt_box){mt_vec_subtract(center, half), mt_vec_add(center, half)};
}

static inline mt_box mt_box_grown(mt_box box, mt_vec by) {
  return (mt_box){mt_vec_subtract(box.min, by), mt_vec_add(box.max, by)};
}

/* The smallest box that holds this one and the point. */
static inline mt_box mt_box_with(mt_box box, mt_vec point) {
  return (mt_box){mt_vec_min(box.min, point), mt_vec_max(box.max, point)};
}

static inline mt_vec mt_box_center(mt_box box) {
  return mt_vec_scale(mt_vec_add(box.min, box.max), 0.5);
}

/* Boxes that only touch count too. */
static inline bool mt_box_overlaps(const mt_box *a, const mt_box *b) {
  return a->min.x <= b->max.x && b->min.x <= a->max.x && a->min.y <= b->max.y &&
         b->min.y <= a->max.y && a->min.z <= b->max.z && b->min.z <= a->max.z;
}

#endif
