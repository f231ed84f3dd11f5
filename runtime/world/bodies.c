#include "world/bodies.h"

/* Slower than this share of its radius in a second, a body that closes on another doesn't bounce.
 */
#define GENTLE 0.5

double mt_body_mass(const mt_world *world, const mt_entity *entity) {
  const mt_kind *kind = mt_world_kind(world, entity);
  bool is_free = !entity->gone && !entity->parent && kind->mover != MT_MOVER_BALLISTIC;
  return is_free ? kind->mass : 0;
}

bool mt_bodies_collide(const mt_world *world, const mt_entity *a, const mt_entity *b) {
  return a != b && !a->gone && !b->gone && a->parent != b->id && b->parent != a->id &&
         mt_world_meet(world, a, b);
}

bool mt_body_is_level(const mt_world *world, const mt_entity *entity) {
  mt_mover mover = mt_world_kind(world, entity)->mover;
  if (mover == MT_MOVER_FLY)
    return false;
  return world->schema->up == MT_UP_Y ||
         (entity->gravity == 0 && (mover == MT_MOVER_WALK || mt_body_velocity(entity).z == 0));
}

void mt_world_add_velocity(const mt_world *world, mt_entity *entity, mt_vec velocity) {
  mt_mover mover = mt_world_kind(world, entity)->mover;
  if (mover == MT_MOVER_PHYSICS || mover == MT_MOVER_BALLISTIC) {
    entity->velocity = mt_vec_bounded(mt_vec_add(entity->velocity, velocity));
    return;
  }
  /* Gravity takes an upward push away again, as it does a jump. */
  if (mover == MT_MOVER_LUA ||
      (entity->gravity != 0 && mover != MT_MOVER_NONE && mover != MT_MOVER_FLY)) {
    int up = mt_up_axis(world->schema->up);
    entity->velocity.at[up] = mt_bounded(entity->velocity.at[up] + velocity.at[up]);
    velocity.at[up] = 0;
  }
  entity->pushed = mt_vec_bounded(mt_vec_add(entity->pushed, velocity));
}

void mt_world_push(mt_world *world, mt_entity *entity, mt_vec velocity) {
  mt_pushes *pushes = &entity->pushes;
  if (pushes->tick != world->ticks + 1)
    *pushes = (mt_pushes){.tick = world->ticks + 1,
                          .repeated = pushes->tick > 0 && pushes->tick == world->ticks};
  pushes->sum = mt_vec_bounded(mt_vec_add(pushes->sum, velocity));
  pushes->late = world->has_moved;
  mt_world_add_velocity(world, entity, velocity);
}

const mt_pushes *mt_world_steady_push(const mt_world *world, const mt_entity *entity) {
  return entity->pushes.repeated && entity->pushes.tick == world->ticks ? &entity->pushes : NULL;
}

void mt_bodies_bounce(const mt_world *world, mt_entity *a, mt_entity *b, mt_vec normal) {
  const mt_kind *a_kind = mt_world_kind(world, a), *b_kind = mt_world_kind(world, b);
  double closing = mt_vec_dot(mt_vec_subtract(mt_body_velocity(b), mt_body_velocity(a)), normal);
  if (closing <= 0)
    return;
  bool gentle = closing < GENTLE * mt_min(a->radius, b->radius);
  double bounce = gentle ? 0 : mt_max(a_kind->bounce, b_kind->bounce);
  double change = (1 + bounce) * closing / (a_kind->mass + b_kind->mass);
  mt_world_add_velocity(world, a, mt_vec_scale(normal, change * b_kind->mass));
  mt_world_add_velocity(world, b, mt_vec_scale(normal, -change * a_kind->mass));
}

/* Out of memory, these two leave a `touch` untold. */

void mt_body_note_bend(mt_world *world, mt_entity *entity, mt_vec point) {
  if (world->schema->has_triggers && !world->has_moved &&
      mt_array_push(&world->bends, (mt_bend){point, entity->last_bend}))
    entity->last_bend = (uint32_t)world->bends.count;
}

void mt_bodies_note_bump(mt_world *world, const mt_entity *a, const mt_entity *b) {
  if (!world->has_moved && world->bumps.count < world->limits.contacts)
    (void)mt_array_push(&world->bumps, mt_pair_of(a->id, b->id));
}

mt_move_parameters mt_world_move_parameters(mt_world *world, mt_entity *entity, double dt) {
  const mt_kind *kind = mt_world_kind(world, entity);
  mt_collider collider = mt_world_collider(world, entity);
  return (mt_move_parameters){.map = mt_kind_meets_map(kind) ? world->map : NULL,
                              .half = mt_collider_half(collider),
                              .speed = entity->speed,
                              .gravity = entity->gravity,
                              .dt = dt,
                              .up = kind->up,
                              .radius = kind->mover == MT_MOVER_PHYSICS ? collider.radius : 0,
                              .world = world,
                              .entity = entity};
}
