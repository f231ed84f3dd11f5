/* Ear clipping, in which each ear grows into a fan for as long as it stays convex. */
#include "world/polygon.h"

#include "world/vec.h"

/* Points nearer than this are one, since the side between them would have no sure direction. */
#define SAME_POINT 1e-6

/* The outline that is still to be cut, counter-clockwise. */
typedef struct outline {
  mt_corner *points;
  size_t count;
} outline;

static mt_corner at(const outline *shape, size_t index) {
  return shape->points[index % shape->count];
}

/* Above 0 if the way from a through b to c turns left. */
static double turn(mt_corner a, mt_corner b, mt_corner c) {
  return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

static bool is_same(mt_corner a, mt_corner b) {
  return fabs(a.x - b.x) < SAME_POINT && fabs(a.y - b.y) < SAME_POINT;
}

static void drop_repeats(outline *shape) {
  size_t kept = 0;
  for (size_t i = 0; i < shape->count; i++)
    if (kept == 0 || !is_same(shape->points[i], shape->points[kept - 1]))
      shape->points[kept++] = shape->points[i];
  while (kept > 1 && is_same(shape->points[0], shape->points[kept - 1]))
    kept--;
  shape->count = kept;
}

static bool spans_overlap(double a, double b, double c, double d) {
  return mt_min(a, b) <= mt_max(c, d) && mt_min(c, d) <= mt_max(a, b);
}

static bool sides_meet(mt_corner a, mt_corner b, mt_corner c, mt_corner d) {
  return spans_overlap(a.x, b.x, c.x, d.x) && spans_overlap(a.y, b.y, c.y, d.y) &&
         turn(a, b, c) * turn(a, b, d) <= 0 && turn(c, d, a) * turn(c, d, b) <= 0;
}

static bool is_simple(const outline *shape, mt_error *error) {
  for (size_t i = 0; i < shape->count; i++) {
    mt_corner a = at(shape, i), b = at(shape, i + 1);
    for (size_t j = i + 2; j < shape->count - (i == 0); j++) {
      mt_corner c = at(shape, j), d = at(shape, j + 1);
      if (sides_meet(a, b, c, d))
        return mt_fail(error,
                       "it crosses itself: the side from (%g, %g) to (%g, %g) meets the one from "
                       "(%g, %g) to (%g, %g); list the points in order round its edge",
                       a.x, a.y, b.x, b.y, c.x, c.y, d.x, d.y);
    }
  }
  return true;
}

static bool make_counter_clockwise(outline *shape) {
  double area = 0;
  for (size_t i = 1; i + 1 < shape->count; i++)
    area += turn(shape->points[0], shape->points[i], shape->points[i + 1]);
  for (size_t i = 0; area < 0 && i < shape->count / 2; i++) {
    mt_corner swapped = shape->points[i];
    shape->points[i] = shape->points[shape->count - 1 - i];
    shape->points[shape->count - 1 - i] = swapped;
  }
  return area != 0;
}

/* Whether the point after `first` can go, with the triangle between its neighbours. */
static bool is_ear(const outline *shape, size_t first) {
  mt_corner a = at(shape, first), b = at(shape, first + 1), c = at(shape, first + 2);
  if (turn(a, b, c) <= 0)
    return turn(a, b, c) == 0;
  for (size_t i = 3; i < shape->count; i++) {
    mt_corner other = at(shape, first + i);
    if (turn(a, b, other) >= 0 && turn(b, c, other) >= 0 && turn(c, a, other) >= 0)
      return false;
  }
  return true;
}

/* Returns where `first` is afterwards. */
static size_t clip(outline *shape, size_t first) {
  size_t tip = (first + 1) % shape->count;
  mt_array_close_gap(shape->points, &shape->count, tip, sizeof(mt_corner));
  return tip < first ? first - 1 : first;
}

/* Cuts off the ear after `*first`, and those that follow it. Returns the number of corners. */
static size_t clip_fan(outline *shape, size_t *first, mt_corner *piece) {
  size_t count = 0;
  piece[count++] = at(shape, *first);
  piece[count++] = at(shape, *first + 1);
  if (turn(piece[0], piece[1], at(shape, *first + 2)) == 0) {
    *first = clip(shape, *first);
    return 0;
  }
  do {
    piece[count++] = at(shape, *first + 2);
    *first = clip(shape, *first);
  } while (shape->count >= 3 && count < MT_PIECE_MOST_CORNERS &&
           turn(piece[count - 2], piece[count - 1], at(shape, *first + 2)) >= 0 &&
           turn(at(shape, *first + 2), piece[0], piece[1]) >= 0 && is_ear(shape, *first));
  return count;
}

bool mt_polygon_cut(mt_corner *points, size_t count, mt_piece_taker *take, void *context,
                    mt_error *error) {
  outline shape = {points, count};
  drop_repeats(&shape);
  if (!is_simple(&shape, error))
    return false;
  if (!make_counter_clockwise(&shape))
    return mt_fail(error, "its points lie on one line; make a thin wall from min and max");
  /* What has no ear left is a sliver that rounding has turned inside out. */
  for (size_t first = 0, misses = 0; shape.count >= 3 && misses < shape.count;) {
    if (!is_ear(&shape, first)) {
      first = (first + 1) % shape.count;
      misses++;
      continue;
    }
    mt_corner piece[MT_PIECE_MOST_CORNERS];
    size_t corners = clip_fan(&shape, &first, piece);
    if (corners > 0 && !take(context, piece, corners))
      return mt_fail_memory(error);
    /* Only the two ends of the cut can have become ears. */
    first = (first + shape.count - 2) % shape.count;
    misses = 0;
  }
  return true;
}
