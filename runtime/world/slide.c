/* Moving a box among walls. Each wall is grown by the box's size, which leaves a point to move. A
 * point that is stopped is put exactly on the face that stopped it, and a face is not inside, so
 * sliding needs no safety gap. No result depends on the order of the walls. */
#include "world/walls.h"

/* How far rounding may have carried a point past a face that should still stop it. */
#define SLACK 1e-6

typedef struct stop {
  double fraction; /* of the step */
  int rank;        /* settles ties: the axis, plus 3 for an edge met exactly */
  double face;
} stop;

static void offer(stop *first, stop other) {
  other.fraction = mt_max(other.fraction, 0);
  if (other.fraction < first->fraction ||
      (other.fraction == first->fraction && other.rank < first->rank))
    *first = other;
}

/* Where the centre of the box may be. Bounds that are too narrow for it hold it in their middle. */
static mt_box room_within(const mt_map *map, mt_vec half) {
  mt_box room = mt_box_grown(map->bounds, mt_vec_scale(half, -1));
  for (int axis = 0; axis < 3; axis++)
    if (room.min.at[axis] > room.max.at[axis])
      room.min.at[axis] = room.max.at[axis] =
          (map->bounds.min.at[axis] + map->bounds.max.at[axis]) / 2;
  return room;
}

static void sweep_wall(const mt_box *wall, mt_vec from, mt_vec step, stop *first) {
  stop enter = {-INFINITY, 0, 0};
  double leave = INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    double low = wall->min.at[axis], high = wall->max.at[axis];
    double start = from.at[axis], pace = step.at[axis];
    if (pace == 0) {
      if (start <= low || start >= high)
        return;
      continue;
    }
    double face = pace > 0 ? low : high, fraction = (face - start) / pace;
    if (fraction > enter.fraction)
      enter = (stop){fraction, axis, face};
    else if (fraction == enter.fraction)
      enter.rank = enter.rank % 3 + 3; /* so that a seam between two walls catches nothing */
    leave = mt_min(leave, ((pace > 0 ? high : low) - start) / pace);
  }
  if (enter.fraction <= leave && leave > 0 &&
      enter.fraction * fabs(step.at[enter.rank % 3]) >= -SLACK)
    offer(first, enter);
}

static stop first_stop(const mt_map *map, mt_vec half, mt_vec from, mt_vec step) {
  stop first = {1, -1, 0};
  mt_box room = room_within(map, half);
  for (int axis = 0; axis < 3; axis++) {
    double face = step.at[axis] > 0 ? room.max.at[axis] : room.min.at[axis];
    if (step.at[axis] != 0)
      offer(&first, (stop){(face - from.at[axis]) / step.at[axis], axis, face});
  }
  mt_box swept = mt_box_with((mt_box){from, from}, mt_vec_add(from, step));
  swept = mt_box_grown(swept, mt_vec_add(half, mt_vec_all(SLACK)));
  size_t cursor = 0;
  for (const mt_box *wall; (wall = mt_walls_next(map, &swept, &cursor));) {
    mt_box grown = mt_box_grown(*wall, half);
    sweep_wall(&grown, from, step, &first);
    mt_effort_spend(map->meter, MT_EFFORT_TEST);
  }
  return first;
}

mt_vec mt_map_slide(const mt_map *map, mt_vec half, mt_vec from, mt_vec step, unsigned *blocked) {
  *blocked = 0;
  /* Each stop takes one axis out of the step, so there are three at most. */
  while (map && !mt_vec_equal(step, mt_vec_all(0))) {
    stop first = first_stop(map, half, from, step);
    if (first.rank < 0)
      break;
    int axis = first.rank % 3;
    from = mt_vec_along(from, step, first.fraction);
    step = mt_vec_scale(step, 1 - first.fraction);
    from.at[axis] = first.face;
    step.at[axis] = 0;
    *blocked |= 1u << axis;
  }
  return mt_vec_bounded(mt_vec_add(from, step));
}

/* Finds a wall that the box is in, and gives it grown. */
static bool stuck_in(const mt_map *map, mt_vec half, mt_vec at, mt_box *grown) {
  mt_box body = mt_box_around(at, mt_vec_add(half, mt_vec_all(SLACK)));
  size_t cursor = 0;
  for (const mt_box *wall; (wall = mt_walls_next(map, &body, &cursor));) {
    *grown = mt_box_grown(*wall, half);
    if (at.x > grown->min.x && at.x < grown->max.x && at.y > grown->min.y && at.y < grown->max.y &&
        at.z > grown->min.z && at.z < grown->max.z)
      return true;
  }
  return false;
}

mt_vec mt_map_push_out(const mt_map *map, mt_vec half, mt_vec at, bool level) {
  if (!map)
    return at;
  int axes = level ? 2 : 3;
  mt_box room = room_within(map, half), wall;
  for (int axis = 0; axis < axes; axis++)
    at.at[axis] = mt_clamp(at.at[axis], room.min.at[axis], room.max.at[axis]);
  if (!stuck_in(map, half, at, &wall))
    return at;
  if (mt_map_has_ground(map))
    room.min.z = mt_max(room.min.z, mt_map_height(map, at.x, at.y) + half.z);

  mt_vec best = at;
  double shortest = MT_WORLD_LIMIT;
  for (int way = 0; way < 2 * axes; way++) {
    int axis = way / 2;
    mt_vec out = at;
    double *moved = &out.at[axis];
    while (fabs(*moved - at.at[axis]) < shortest && stuck_in(map, half, out, &wall))
      *moved = way % 2 ? wall.min.at[axis] : wall.max.at[axis];
    double distance = fabs(*moved - at.at[axis]);
    if (distance < shortest && *moved >= room.min.at[axis] && *moved <= room.max.at[axis]) {
      shortest = distance;
      best = out;
    }
  }
  return mt_vec_bounded(best);
}
