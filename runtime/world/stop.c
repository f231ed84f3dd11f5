/* What a step meets first. Among boxes alone, each is grown by the mover's box, and a point that is
 * stopped is put exactly on the face that stopped it; a face is not inside, so that needs no safety
 * gap. Anything slanted or round brings rounding, and goes through world/convex.h. */
#include "world/slide.h"
#include "world/walls.h"

/* A mover may be this far into a one-way wall and still be on it: its position came rounded. */
#define ONE_WAY_DEPTH 0.002

static bool comes_before(const mt_stop *a, const mt_stop *b) {
  if (a->fraction != b->fraction)
    return a->fraction < b->fraction;
  if (a->rank != b->rank)
    return a->rank < b->rank;
  if (a->body != b->body)
    return a->body < b->body;
  return a->normal.y != b->normal.y ? a->normal.y > b->normal.y : a->normal.x > b->normal.x;
}

static void offer(mt_stop *first, const mt_stop *other) {
  if (comes_before(other, first))
    *first = *other;
}

static void offer_face(mt_stop *first, double fraction, int rank, double face, mt_vec step) {
  if (fraction > first->fraction)
    return;
  mt_stop stop = {mt_max(fraction, 0), rank, .face = face};
  stop.normal.at[rank % 3] = step.at[rank % 3] > 0 ? -1 : 1;
  offer(first, &stop);
}

static void sweep_box(const mt_box *wall, mt_vec from, mt_vec step, mt_stop *first) {
  double enter = -INFINITY, leave = INFINITY, entered = 0;
  int rank = 0;
  for (int axis = 0; axis < 3; axis++) {
    double low = wall->min.at[axis], high = wall->max.at[axis];
    double start = from.at[axis], pace = step.at[axis];
    if (pace == 0) {
      if (start <= low || start >= high)
        return;
      continue;
    }
    double face = pace > 0 ? low : high, fraction = (face - start) / pace;
    if (fraction > enter) {
      enter = fraction;
      entered = face;
      rank = axis;
    } else if (fraction == enter) {
      rank = rank % 3 + 3; /* so that a seam between two walls catches nothing */
    }
    leave = mt_min(leave, ((pace > 0 ? high : low) - start) / pace);
  }
  if (enter <= leave && leave > 0 && enter * fabs(step.at[rank % 3]) >= -MT_SLACK)
    offer_face(first, enter, rank, entered, step);
}

static void sweep_wall(const mt_move_parameters *parameters, const mt_wall *wall, mt_vec from,
                       mt_vec step, mt_stop *first) {
  mt_convex convex = mt_convex_of_wall(wall, mt_slide_collider(parameters));
  mt_stop stop = {.rank = MT_STOP_WALL};
  if (!mt_convex_sweep(&convex, from, step, &stop.fraction, &stop.normal))
    return;
  if (!wall->one_way || (stop.normal.at[mt_up_axis(parameters->up)] >= MT_FLOOR &&
                         mt_convex_gap(&convex, from).distance >= -ONE_WAY_DEPTH))
    offer(first, &stop);
}

static mt_box swept_box(const mt_move_parameters *parameters, mt_vec from, mt_vec step) {
  mt_box swept = mt_box_with((mt_box){from, from}, mt_vec_add(from, step));
  return mt_box_grown(swept, mt_vec_add(parameters->half, mt_vec_all(MT_SLACK)));
}

static void sweep_bounds(mt_box room, mt_vec from, mt_vec step, mt_stop *first) {
  for (int axis = 0; axis < 3; axis++) {
    double face = step.at[axis] > 0 ? room.max.at[axis] : room.min.at[axis];
    if (step.at[axis] != 0)
      offer_face(first, (face - from.at[axis]) / step.at[axis], axis, face, step);
  }
}

static bool holds(const mt_box *outer, const mt_box *inner) {
  return outer->min.x <= inner->min.x && inner->max.x <= outer->max.x &&
         outer->min.y <= inner->min.y && inner->max.y <= outer->max.y &&
         outer->min.z <= inner->min.z && inner->max.z <= outer->max.z;
}

static void sweep_map(const mt_move_parameters *parameters, mt_vec from, mt_vec step,
                      mt_stop *first) {
  const mt_map *map = parameters->map;
  mt_box swept = swept_box(parameters, from, step);
  if (!holds(&map->bounds, &swept))
    sweep_bounds(mt_slide_room(map, parameters->half), from, step, first);
  bool is_exact = !map->has_polygons && parameters->radius == 0;
  size_t cursor = 0;
  for (const mt_wall *wall; (wall = mt_walls_next(map, &swept, &cursor));) {
    mt_box grown = mt_box_grown(wall->box, parameters->half);
    if (is_exact && !wall->one_way)
      sweep_box(&grown, from, step, first);
    else
      sweep_wall(parameters, wall, from, step, first);
    mt_effort_spend(map->meter, MT_EFFORT_TEST + wall->side_count);
  }
}

typedef struct body_sweep {
  const mt_move_parameters *parameters;
  mt_vec from, step;
  bool meets_masses;
  mt_stop *first;
} body_sweep;

static double thinnest(mt_vec half) {
  return mt_min(half.x, half.y);
}

static bool is_physics(const mt_move_parameters *parameters) {
  return mt_world_kind(parameters->world, parameters->entity)->mover == MT_MOVER_PHYSICS;
}

static void sweep_body(void *context, uint32_t index) {
  const body_sweep *sweep = context;
  const mt_move_parameters *parameters = sweep->parameters;
  const mt_world *world = parameters->world;
  mt_entity *body = &world->entities.items[index];
  bool blocks = mt_world_kind(world, body)->blocks;
  if (!(blocks || (sweep->meets_masses && mt_body_mass(world, body) > 0)) ||
      body == parameters->pusher || !mt_bodies_collide(world, parameters->entity, body))
    return;
  mt_convex convex = mt_body_convex(world, body, parameters->entity);
  /* One that is steered has to overlap another to push it, but must not get past its middle. */
  if (!blocks && !is_physics(parameters))
    convex.inset = thinnest(mt_collider_half(convex.collider)) / 2;
  mt_stop stop = {.rank = blocks ? MT_STOP_BLOCKER : MT_STOP_MASS, .body = body};
  if (mt_convex_sweep(&convex, sweep->from, sweep->step, &stop.fraction, &stop.normal))
    offer(sweep->first, &stop);
}

static void sweep_bodies(const mt_move_parameters *parameters, mt_vec from, mt_vec step,
                         mt_stop *first) {
  const mt_world *world = parameters->world;
  bool meets_masses =
      !parameters->nudged && mt_body_mass(world, parameters->entity) > 0 &&
      (is_physics(parameters) || mt_vec_length(step) > thinnest(parameters->half) / 2);
  body_sweep sweep = {parameters, from, step, meets_masses, first};
  if (meets_masses || world->schema->has_blockers)
    mt_body_grids_search(world, meets_masses ? MT_BODIES : MT_BLOCKERS,
                         swept_box(parameters, from, step), sweep_body, &sweep);
}

mt_stop mt_stop_find(const mt_move_parameters *parameters, mt_vec from, mt_vec step) {
  mt_stop first = {.fraction = 1, .rank = MT_STOP_NONE};
  if (parameters->map)
    sweep_map(parameters, from, step, &first);
  if (parameters->world && parameters->world->schema->has_bodies)
    sweep_bodies(parameters, from, step, &first);
  return first;
}

mt_vec mt_stop_reach(const mt_move_parameters *parameters, const mt_stop *stop, mt_vec from,
                     mt_vec step) {
  mt_vec end = mt_vec_bounded(mt_vec_along(from, step, stop->fraction));
  if (stop->rank != MT_STOP_NONE && stop->rank < MT_STOP_WALL)
    end.at[stop->rank % 3] = stop->face;
  if (stop->body)
    mt_bodies_note_bump(parameters->world, parameters->entity, stop->body);
  if (parameters->world && stop->rank != MT_STOP_NONE && stop->fraction > 0)
    mt_body_note_bend(parameters->world, parameters->entity, end);
  return end;
}
