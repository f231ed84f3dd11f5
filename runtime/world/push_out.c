/* Getting a mover out of what it is in: after a spawn, a script's move, or a change of map. */
#include "world/slide.h"
#include "world/walls.h"

enum { MOST_NUDGES = 4 };

typedef struct overlap {
  mt_convex convex;
  mt_clearance gap;
  const mt_entity *body;
} overlap;

static bool is_exact(const mt_move_parameters *parameters) {
  return !parameters->map->has_polygons && parameters->radius == 0;
}

static bool is_inside(const mt_box *box, mt_vec at) {
  return at.x > box->min.x && at.x < box->max.x && at.y > box->min.y && at.y < box->max.y &&
         at.z > box->min.z && at.z < box->max.z;
}

/* Finds a wall that the mover is in: the deepest, unless all are boxes. */
static bool stuck_in(const mt_move_parameters *parameters, mt_vec at, bool level, overlap *found) {
  mt_box body = mt_box_around(at, mt_vec_add(parameters->half, mt_vec_all(MT_SLACK)));
  found->convex.wall = NULL;
  found->gap.distance = -MT_SLACK / 2;
  size_t cursor = 0;
  for (const mt_wall *wall; (wall = mt_walls_next(parameters->map, &body, &cursor));) {
    mt_box grown = mt_box_grown(wall->box, parameters->half);
    if (wall->one_way || !is_inside(&grown, at))
      continue;
    mt_convex convex = mt_convex_of_wall(wall, mt_slide_collider(parameters));
    convex.level = level;
    mt_clearance gap = mt_convex_gap(&convex, at);
    if (is_exact(parameters) || gap.distance < found->gap.distance)
      *found = (overlap){convex, gap, NULL};
    if (is_exact(parameters))
      break;
  }
  return found->convex.wall != NULL;
}

/* Where the mover comes out of a wall, going up or down one axis. */
static double way_out(const mt_move_parameters *parameters, const mt_convex *convex, mt_vec at,
                      int axis, bool down) {
  mt_box grown = mt_box_grown(convex->wall->box, parameters->half);
  mt_vec outside = at, normal;
  outside.at[axis] = down ? grown.min.at[axis] : grown.max.at[axis];
  double fraction;
  if (convex->wall->side_count == 0 || axis == 2 ||
      !mt_convex_sweep(convex, outside, mt_vec_subtract(at, outside), &fraction, &normal))
    return outside.at[axis];
  return mt_vec_between(outside, at, fraction).at[axis];
}

/* The nearest free place along one axis, however many walls lie between. */
static mt_vec out_along_an_axis(const mt_move_parameters *parameters, const mt_box *room, mt_vec at,
                                bool level) {
  mt_vec best = at;
  double shortest = MT_WORLD_LIMIT;
  for (int way = 0; way < (level ? 4 : 6); way++) {
    int axis = way / 2;
    mt_vec out = at;
    double *moved = &out.at[axis];
    overlap in;
    /* Each wall is left once. */
    for (size_t left = parameters->map->wall_count;
         left > 0 && fabs(*moved - at.at[axis]) < shortest && stuck_in(parameters, out, level, &in);
         left--)
      *moved = way_out(parameters, &in.convex, out, axis, way % 2);
    double distance = fabs(*moved - at.at[axis]);
    if (distance < shortest && *moved >= room->min.at[axis] && *moved <= room->max.at[axis]) {
      shortest = distance;
      best = out;
    }
  }
  return mt_vec_bounded(best);
}

static mt_vec out_of_walls(const mt_move_parameters *parameters, mt_vec at, bool level) {
  mt_box room = mt_slide_room(parameters->map, parameters->half);
  for (int axis = 0; axis < (level ? 2 : 3); axis++)
    at.at[axis] = mt_clamp(at.at[axis], room.min.at[axis], room.max.at[axis]);
  overlap in;
  if (parameters->map->wall_count == 0 || !stuck_in(parameters, at, level, &in))
    return at;
  if (!level)
    room.min.z = mt_max(room.min.z, mt_slide_ground(parameters, at));
  /* Out through the nearest side is the shortest way, unless another wall lies there. */
  mt_vec out = at;
  for (int nudges = 0; nudges < MOST_NUDGES && !is_exact(parameters); nudges++) {
    out = mt_vec_along(out, in.gap.normal, -in.gap.distance);
    if (stuck_in(parameters, out, level, &in))
      continue;
    mt_vec within = mt_vec_min(mt_vec_max(out, room.min), room.max);
    if (within.x == out.x && within.y == out.y && (level || within.z == out.z))
      return mt_vec_bounded(out);
    break;
  }
  return out_along_an_axis(parameters, &room, at, level);
}

typedef struct blocker_search {
  const mt_move_parameters *parameters;
  mt_vec at;
  overlap deepest;
} blocker_search;

static void consider_blocker(void *context, uint32_t index) {
  blocker_search *search = context;
  const mt_world *world = search->parameters->world;
  const mt_entity *body = &world->entities.items[index], *mover = search->parameters->entity;
  if (!mt_bodies_collide(world, mover, body))
    return;
  overlap in = {.convex = mt_body_convex(world, body, mover), .body = body};
  in.gap = mt_convex_gap(&in.convex, search->at);
  const overlap *deepest = &search->deepest;
  if (in.gap.distance < deepest->gap.distance ||
      (in.gap.distance == deepest->gap.distance && deepest->body && body < deepest->body))
    search->deepest = in;
}

/* It slides out, so that a blocker never puts it into a wall, or through another blocker. */
static mt_vec out_of_blockers(const mt_move_parameters *parameters, mt_vec at, bool level) {
  mt_move_parameters nudged = *parameters;
  nudged.nudged = true;
  for (int nudges = 0; nudges < MOST_NUDGES; nudges++) {
    blocker_search search = {parameters, at, {.gap.distance = -MT_SLACK / 2}};
    mt_body_grids_search(parameters->world, MT_BLOCKERS, mt_box_around(at, parameters->half),
                         consider_blocker, &search);
    if (!search.deepest.body)
      break;
    mt_motion motion = {.position = at};
    mt_vec step = mt_vec_scale(search.deepest.gap.normal, -search.deepest.gap.distance);
    step.z = level ? 0 : step.z;
    mt_slide(&motion, &nudged, step, level ? MT_GAIT_LEVEL : MT_GAIT_FREE, NULL);
    at = motion.position;
  }
  return at;
}

mt_vec mt_push_out(const mt_move_parameters *parameters, mt_vec at, bool level) {
  if (parameters->map)
    at = out_of_walls(parameters, at, level);
  if (parameters->world && parameters->world->schema->has_blockers)
    at = out_of_blockers(parameters, at, level);
  return at;
}
