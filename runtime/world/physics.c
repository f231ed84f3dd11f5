/* The `physics` mover. A tick is flown as straight chords of its arc, from one contact to the next.
 * The speed at a contact follows from the height lost, so no bounce gains energy. A surface that a
 * body rests on takes its share of gravity away for the rest of the tick, so nothing jitters. */
#include "world/ground.h"
#include "world/slide.h"

/* With drag, a body that is slower than this share of its size in a second has stopped. */
#define STILL 0.02

typedef struct flight {
  const mt_move_parameters *parameters;
  mt_entity *entity;
  mt_vec position, acceleration;
  double left; /* seconds */
} flight;

/* The velocity after `time`, having moved by `moved`. */
static mt_vec accelerated(const flight *f, mt_vec velocity, mt_vec moved, double time) {
  double pull = mt_vec_length(f->acceleration);
  mt_vec down = mt_vec_unit(f->acceleration);
  double before = mt_vec_dot(velocity, down);
  double squared = before * before + 2 * mt_vec_dot(f->acceleration, moved);
  double after = copysign(sqrt(mt_max(squared, 0)), before + pull * time);
  return pull > 0 ? mt_vec_bounded(mt_vec_along(velocity, down, after - before)) : velocity;
}

/* A bounce too small to last for a tick is none. */
static void rebound(flight *f, mt_vec normal, double bounce) {
  double closing = -mt_vec_dot(f->entity->velocity, normal);
  double pressing = mt_max(-mt_vec_dot(f->acceleration, normal), 0);
  if (closing * bounce < pressing * f->parameters->dt)
    bounce = 0;
  if (closing > 0)
    f->entity->velocity = mt_vec_along(f->entity->velocity, normal, (1 + bounce) * closing);
}

static void meet(flight *f, const mt_stop *stop) {
  const mt_world *world = f->parameters->world;
  mt_entity *entity = f->entity, *body = stop->body;
  mt_vec normal = stop->normal;
  if (mt_body_is_level(world, entity) && fabs(normal.z) < 1 && normal.z != 0)
    normal = mt_vec_unit(mt_vec_of(normal.x, normal.y, 0));
  double bounce = mt_world_kind(world, entity)->bounce;
  if (body && mt_body_mass(world, body) > 0 && mt_body_mass(world, entity) > 0)
    mt_bodies_bounce(world, entity, body, normal);
  else
    rebound(f, normal, body ? mt_max(bounce, mt_world_kind(world, body)->bounce) : bounce);

  double leaving = mt_vec_dot(entity->velocity, normal);
  double pressing = -mt_vec_dot(f->acceleration, normal);
  if (leaving < -MT_SLACK) /* it follows a body that has yet to move on */
    f->left = 0;
  else if (pressing > 0 && 2 * leaving <= pressing * f->left)
    f->acceleration = mt_vec_along(f->acceleration, normal, pressing);
}

/* The centre stops at the ground, so that no hill is passed through. `land` does the rest. */
static void stop_at_ground(const flight *f, mt_vec step, mt_stop *stop) {
  const mt_map *map = f->parameters->map;
  mt_ray ray = {f->position, mt_vec_unit(step), mt_vec_length(step) * stop->fraction};
  mt_impact impact;
  if (mt_map_has_ground(map) && ray.range > f->parameters->half.z &&
      mt_ground_raycast(&map->heights, &ray, &impact, map->meter) && impact.distance > 0)
    *stop = (mt_stop){impact.distance / mt_vec_length(step), MT_STOP_WALL, .normal = impact.normal};
}

static void land(flight *f) {
  double depth = mt_slide_ground(f->parameters, f->position) - f->position.z;
  if (depth <= 0)
    return;
  mt_entity *entity = f->entity;
  /* Being lifted out costs what it would have cost to get there. */
  f->acceleration = mt_vec_of(0, 0, -f->parameters->gravity);
  f->position.z += depth;
  double speed = mt_vec_length(entity->velocity);
  double left = sqrt(mt_max(speed * speed - 2 * mt_max(entity->gravity, 0) * depth, 0));
  mt_vec normal = mt_ground_normal(&f->parameters->map->heights, f->position);
  rebound(f, normal, mt_world_kind(f->parameters->world, entity)->bounce);
  if (mt_vec_length(entity->velocity) > left)
    entity->velocity = mt_vec_scale(mt_vec_unit(entity->velocity), left);
}

void mt_move_physics(mt_motion *motion, const mt_move_parameters *parameters) {
  mt_entity *entity = parameters->entity;
  double drag = mt_world_kind(parameters->world, entity)->drag;
  bool level = mt_body_is_level(parameters->world, entity), met = false;
  flight f = {parameters, entity, mt_push_out(parameters, motion->position, level),
              .left = parameters->dt};
  f.acceleration.at[mt_up_axis(parameters->up)] = -parameters->gravity;
  entity->velocity = mt_vec_scale(motion->velocity, 1 / (1 + drag * parameters->dt));
  for (int stops = 0; stops < MT_MOST_CONTACTS && f.left > 0; stops++) {
    mt_vec step = mt_vec_scale(mt_vec_along(entity->velocity, f.acceleration, f.left / 2), f.left);
    if (mt_vec_equal(step, mt_vec_all(0)))
      break;
    mt_stop stop = mt_stop_find(parameters, f.position, step);
    stop_at_ground(&f, step, &stop);
    mt_vec end = mt_stop_reach(parameters, &stop, f.position, step);
    entity->velocity = accelerated(&f, entity->velocity, mt_vec_scale(step, stop.fraction),
                                   f.left * stop.fraction);
    f.position = end;
    f.left *= 1 - stop.fraction;
    if (stop.rank != MT_STOP_NONE) {
      meet(&f, &stop);
      met = true;
    }
  }
  land(&f);
  if (drag > 0 && (met || parameters->gravity == 0) &&
      mt_vec_length(entity->velocity) < STILL * parameters->half.x)
    entity->velocity = mt_vec_all(0);
  *motion = (mt_motion){f.position, mt_vec_bounded(entity->velocity)};
}
