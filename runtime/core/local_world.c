#include "core/local_world.h"

/* A mass counts if the avatar could reach it in this long, or it is within so many radii. */
#define REACH_SECONDS 0.5
#define REACH_RADII 8

void mt_local_world_free(mt_local_world *local) {
  mt_world_destroy(local->world);
  mt_array_free(&local->bodies);
  mt_array_free(&local->expected);
  *local = (mt_local_world){0};
}

static mt_vec motion_of(const mt_mirror_entity *entity, size_t part) {
  return mt_vec_bounded(mt_vec_from(entity->motion + part));
}

static bool is_zero(mt_vec a) {
  return mt_vec_equal(a, mt_vec_all(0));
}

static bool is_needed(const mt_schema *schema, const mt_mirror_entity *avatar) {
  MT_EACH (kind, &schema->kinds)
    if (kind->predict)
      return true;
  return schema->has_bodies || !is_zero(motion_of(avatar, MT_MOTION_PUSHED)) ||
         !is_zero(motion_of(avatar, MT_MOTION_STEADY_PUSH));
}

static bool bears_on(const mt_mirror_entity *entity, const mt_mirror_entity *avatar) {
  const mt_kind *kind = entity->kind;
  if (kind->mover == MT_MOVER_BALLISTIC)
    return false;
  if (entity == avatar || kind->predict || kind->blocks)
    return true;
  double reach = avatar->speed * REACH_SECONDS + (avatar->radius + entity->radius) * REACH_RADII;
  return kind->mass > 0 &&
         (entity->is_avatar ||
          mt_vec_distance(mt_vec_from(entity->position), mt_vec_from(avatar->position)) < reach);
}

static mt_entity copy_of(const mt_schema *schema, const mt_mirror_entity *entity,
                         const mt_mirror_entity *avatar) {
  mt_vec position = mt_vec_bounded(mt_vec_from(entity->position));
  mt_entity copy = {.id = entity->id,
                    .kind = (uint32_t)(entity->kind - schema->kinds.items),
                    .radius_assigned = true,
                    .speed_assigned = true,
                    .gravity_assigned = true,
                    .radius = entity->radius,
                    .speed = entity->speed,
                    .gravity = entity->gravity,
                    .position = position,
                    .settled = position,
                    .velocity = motion_of(entity, MT_MOTION_VELOCITY),
                    .pushed = motion_of(entity, MT_MOTION_PUSHED),
                    .is_avatar = entity == avatar};
  _Static_assert(sizeof copy.ignored == sizeof entity->ignored, "a mirror has room for them all");
  memcpy(copy.ignored, entity->ignored, sizeof copy.ignored);
  bool is_simulated = entity->kind->predict && entity->kind->mover == MT_MOVER_PHYSICS;
  if (entity == avatar) {
    copy.control = MT_BY_CALLER;
  } else if (entity->parent == avatar->id) {
    copy.parent = avatar->id;
    copy.offset = mt_vec_subtract(position, mt_vec_bounded(mt_vec_from(avatar->position)));
  } else if ((!is_simulated || entity->parent) &&
             (entity->kind->mover != MT_MOVER_NONE || !is_zero(copy.velocity))) {
    copy.control = MT_BY_VELOCITY;
  }
  return copy;
}

static bool add(mt_local_world *local, const mt_mirror *mirror, const mt_mirror_entity *entity,
                const mt_mirror_entity *avatar) {
  mt_entity copy = copy_of(mirror->options.schema, entity, avatar);
  mt_local_body body = {entity->id,
                        entity->teleports,
                        entity != avatar && entity->kind->predict && !copy.parent,
                        {copy.position, copy.velocity},
                        copy.position,
                        .steady_push = motion_of(entity, MT_MOTION_STEADY_PUSH),
                        .push_is_late = entity->motion[MT_MOTION_PUSH_IS_LATE] != 0};
  return mt_world_add_copy(local->world, &copy) &&
         ((!body.is_drawn && is_zero(body.steady_push)) || mt_array_push(&local->bodies, body));
}

void mt_local_world_restart(mt_local_world *local, const mt_mirror *mirror,
                            const mt_mirror_entity *avatar) {
  const mt_schema *schema = mirror->options.schema;
  bool ready = is_needed(schema, avatar);
  if (ready && !local->world) {
    mt_limits limits = mt_limits_defaults();
    ready = (local->world = mt_world_create(schema, &limits)) != NULL;
  }
  if (ready) {
    mt_local_bodies spare = local->expected;
    local->expected = local->bodies;
    local->bodies = spare;
    local->bodies.count = 0;
    local->avatar = avatar->id;
    mt_world_clear(local->world);
    MT_EACH (entity, &mirror->entities)
      ready = ready && (!bears_on(entity, avatar) || add(local, mirror, entity, avatar));
  }
  if (!ready)
    mt_local_world_free(local);
}

static void push_steadily(mt_local_world *local, bool late) {
  MT_EACH (body, &local->bodies)
    if (body->push_is_late == late && !is_zero(body->steady_push))
      mt_world_add_velocity(local->world, mt_world_find(local->world, body->id), body->steady_push);
}

void mt_local_world_step(mt_local_world *local, const mt_move_parameters *parameters,
                         mt_motion *avatar, mt_lua_mover *step, void *context) {
  mt_world *world = local->world;
  mt_entity *own = mt_world_find(world, local->avatar);
  mt_world_lend_map(world, parameters->map);
  mt_world_set_lua_mover(world, step, context);
  mt_world_teleport(world, own, avatar->position);
  mt_world_set_velocity(world, own, avatar->velocity);
  push_steadily(local, false);
  local->time += parameters->dt;
  mt_world_move(world, local->time, parameters->dt);
  push_steadily(local, true);
  *avatar = (mt_motion){own->position, own->velocity};
  MT_EACH (body, &local->bodies) {
    const mt_entity *entity = mt_world_find(world, body->id);
    body->previous = body->motion.position;
    body->motion = (mt_motion){entity->position, entity->velocity};
  }
}

static const mt_local_body *find(const mt_local_bodies *bodies, uint32_t id) {
  size_t at;
  MT_LOWER_BOUND(at, bodies->count, bodies->items[at].id < id);
  return at < bodies->count && bodies->items[at].id == id ? &bodies->items[at] : NULL;
}

void mt_local_world_compare(mt_local_world *local) {
  MT_EACH (body, &local->bodies) {
    const mt_local_body *expected = find(&local->expected, body->id);
    if (expected && expected->teleports == body->teleports)
      body->error = mt_vec_add(expected->error,
                               mt_vec_subtract(expected->motion.position, body->motion.position));
  }
}

void mt_local_world_fade(mt_local_world *local, double share) {
  MT_EACH (body, &local->bodies)
    body->error = mt_vec_scale(body->error, share);
}

bool mt_local_world_drawn(const mt_local_world *local, uint32_t id, double phase,
                          mt_motion *drawn) {
  const mt_local_body *body = find(&local->bodies, id);
  if (!body || !body->is_drawn)
    return false;
  mt_vec position = mt_vec_between(body->previous, body->motion.position, phase);
  *drawn = (mt_motion){mt_vec_add(position, body->error), body->motion.velocity};
  return true;
}
