#include "world/navigation/crowd.h"

enum {
  MOST_IN_SQUARE = 24, /* that one walker looks at, which bounds the cost of a heap */
  MOST_AHEAD = 8,
  SQUARES = 4,
};

/* Shares of the distance at which two touch, or of a step. */
#define ALLOWED_OVERLAP 0.05
#define PUSH 0.5
#define PASSING_PUSH 0.6
#define LEAST_PROGRESS 0.1

/* One that a walker may come no nearer to than touching. */
typedef struct contact {
  mt_spot toward;
  double gap;
} contact;

typedef struct surroundings {
  contact ahead[MOST_AHEAD];
  size_t count;
  mt_spot push;
} surroundings;

/* Walkers are sorted into squares, twice as wide as the farthest that two of their kind can matter
 * to each other. So a walker looks into four. */

static uint64_t square_at(uint32_t kind, int64_t column, int64_t row) {
  uint64_t mixed = (uint64_t)column * 0x9e3779b97f4a7c15u + (uint64_t)row * 0xc2b2ae3d27d4eb4fu;
  return mixed + kind * 0x165667b19e3779f9u;
}

static uint32_t *start_of(const mt_crowd *crowd, uint64_t square) {
  return &crowd->starts.items[(square >> 32) * (crowd->starts.count - 1) >> 32];
}

static int64_t whole_part(double value) {
  int64_t whole = (int64_t)value;
  return whole - (value < (double)whole);
}

static bool sort_into_squares(mt_crowd *crowd, size_t kind_count) {
  size_t count = crowd->walkers.count, buckets = 2 * count;
  if (!mt_array_reserve(&crowd->squares_per_unit, kind_count) ||
      !mt_array_reserve(&crowd->starts, buckets + 1) ||
      !mt_array_reserve(&crowd->order, count + MOST_IN_SQUARE))
    return false;
  double *per_unit = crowd->squares_per_unit.items;
  memset(per_unit, 0, kind_count * sizeof *per_unit);
  MT_EACH (walker, &crowd->walkers)
    per_unit[walker->kind] =
        mt_max(per_unit[walker->kind], 2 * walker->radius + walker->longest_step);
  for (size_t kind = 0; kind < kind_count; kind++)
    per_unit[kind] = 0.5 / mt_max(per_unit[kind], MT_OBSTACLE_SLACK);

  crowd->starts.count = buckets + 1;
  memset(crowd->starts.items, 0, crowd->starts.count * sizeof(uint32_t));
  MT_EACH (walker, &crowd->walkers) {
    walker->square = square_at(walker->kind, whole_part(walker->at.x * per_unit[walker->kind]),
                               whole_part(walker->at.y * per_unit[walker->kind]));
    ++*start_of(crowd, walker->square);
  }
  for (size_t i = 1; i <= buckets; i++)
    crowd->starts.items[i] += crowd->starts.items[i - 1];
  for (uint32_t i = (uint32_t)count; i-- > 0;)
    crowd->order.items[--*start_of(crowd, crowd->walkers.items[i].square)] = i;
  return true;
}

static bool gives_way(const mt_walker *walker, const mt_walker *other) {
  mt_spot line = mt_spot_from_to(walker->at, other->at);
  double reach = walker->radius + other->radius + walker->longest_step;
  int is_near = (mt_spot_dot(line, line) < reach * reach) &
                (fabs(walker->z - other->z) <= walker->half_height + other->half_height);
  int is_ahead = (other->remaining < walker->remaining) |
                 ((other->remaining == walker->remaining) & (other->id < walker->id));
  return is_near & is_ahead;
}

/* For two on the very same spot: a direction that differs from one id to the next. */
static mt_spot any_direction(uint32_t id) {
  double golden_angle = 2.399963229728653;
  return mt_spot_of(mt_vec_facing(id * golden_angle, 0));
}

static void consider(const mt_walker *walker, const mt_walker *other, surroundings *near) {
  mt_spot line = mt_spot_from_to(walker->at, other->at);
  double touching = walker->radius + other->radius, distance = sqrt(mt_spot_dot(line, line));
  mt_spot toward = distance > MT_OBSTACLE_SLACK ? (mt_spot){line.x / distance, line.y / distance}
                                                : any_direction(walker->id);
  double overlap = mt_max(touching * (1 - ALLOWED_OVERLAP) - distance, 0);
  mt_spot between_goals = mt_spot_from_to(walker->goal, other->goal);
  if (mt_spot_dot(between_goals, between_goals) < touching * touching) {
    /* All the way out of the allowed overlap, or the push would only ever fade. */
    near->push = mt_spot_along(near->push, toward, overlap > 0 ? (distance - touching) * PUSH : 0);
    if (near->count < MOST_AHEAD)
      near->ahead[near->count++] = (contact){toward, mt_max(distance - touching, 0)};
    return;
  }
  /* One that is going elsewhere may never get out of the way, so it is brushed past. */
  double push = mt_min(overlap, walker->longest_step * PASSING_PUSH);
  mt_spot aside = {-toward.y, toward.x};
  double side = mt_spot_dot(aside, walker->step) < 0 ? -1 : 1;
  double swerve = mt_max(push, mt_spot_dot(walker->step, toward) * PASSING_PUSH);
  near->push = mt_spot_along(mt_spot_along(near->push, toward, -push), aside, side * swerve);
}

/* No processor can guess how full a square is, or who in it matters. So neither is a branch: this
 * copies each square's most, and moves on by as many as count. */
static size_t list_neighbours(const mt_crowd *crowd, const mt_walker *walker,
                              uint32_t found[SQUARES * MOST_IN_SQUARE]) {
  double per_unit = crowd->squares_per_unit.items[walker->kind];
  int64_t column = whole_part(walker->at.x * per_unit - 0.5);
  int64_t row = whole_part(walker->at.y * per_unit - 0.5);
  uint64_t squares[SQUARES];
  size_t ends[SQUARES], listed = 0, kept = 0;
  for (int i = 0; i < SQUARES; i++) {
    squares[i] = square_at(walker->kind, column + i % 2, row + i / 2);
    const uint32_t *start = start_of(crowd, squares[i]);
    memcpy(found + listed, crowd->order.items + start[0], MOST_IN_SQUARE * sizeof *found);
    ends[i] = listed += start[1] - start[0] < MOST_IN_SQUARE ? start[1] - start[0] : MOST_IN_SQUARE;
  }
  for (size_t i = 0; i < listed; i++) {
    const mt_walker *other = &crowd->walkers.items[found[i]];
    uint64_t square = squares[(i >= ends[0]) + (i >= ends[1]) + (i >= ends[2])];
    found[kept] = found[i];
    kept += (other->square == square) & gives_way(walker, other);
  }
  return kept;
}

static surroundings look_around(const mt_crowd *crowd, const mt_walker *walker) {
  surroundings near;
  near.count = 0;
  near.push = (mt_spot){0, 0};
  uint32_t neighbours[SQUARES * MOST_IN_SQUARE];
  for (size_t i = 0, count = list_neighbours(crowd, walker, neighbours); i < count; i++)
    consider(walker, &crowd->walkers.items[neighbours[i]], &near);
  return near;
}

static bool runs_into_any(const surroundings *near, mt_spot step) {
  for (size_t i = 0; i < near->count; i++)
    if (mt_spot_dot(step, near->ahead[i].toward) > near->ahead[i].gap + MT_OBSTACLE_SLACK)
      return true;
  return false;
}

static mt_spot slide_along(const surroundings *near, mt_spot step) {
  for (size_t i = 0; i < near->count; i++) {
    const contact *ahead = &near->ahead[i];
    double excess = mt_max(mt_spot_dot(step, ahead->toward) - ahead->gap, 0);
    step = mt_spot_along(step, ahead->toward, -excess);
  }
  return step;
}

/* Slides along those ahead. It waits if that gets it hardly anywhere, or runs into one of them, or
 * into a wall, which would turn it back into them. */
static mt_spot step_among(const surroundings *near, const mt_walker *walker) {
  mt_spot wish = walker->step;
  if (!runs_into_any(near, wish))
    return wish;
  mt_spot step = slide_along(near, wish), end = mt_spot_along(walker->at, step, 1);
  bool waits = mt_spot_dot(step, wish) < LEAST_PROGRESS * mt_spot_dot(wish, wish) ||
               runs_into_any(near, step) || (walker->chart && !mt_chart_fits(walker->chart, end));
  return waits ? (mt_spot){0, 0} : step;
}

void mt_crowd_give_way(mt_crowd *crowd, size_t kind_count) {
  if (crowd->walkers.count < 2 || !sort_into_squares(crowd, kind_count))
    return;
  MT_EACH (walker, &crowd->walkers) {
    surroundings near = look_around(crowd, walker);
    walker->step = mt_spot_along(step_among(&near, walker), near.push, 1);
  }
}

void mt_crowd_free(mt_crowd *crowd) {
  mt_array_free(&crowd->walkers);
  mt_array_free(&crowd->squares_per_unit);
  mt_array_free(&crowd->starts);
  mt_array_free(&crowd->order);
}
