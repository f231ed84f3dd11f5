/* One tick of motion for every entity, and the end of the tick. */
#include "world/navigation/navigation.h"
#include "world/slide.h"

/* An arc is swept as straight pieces that stray from it by no more than this, if so many do. */
#define ARC_TOLERANCE 0.01
enum { ARC_PIECES = 32 };

enum { TUNING_TICKS = 64, SEARCHES_PER_MOVER = 4 };

/* A knock-back is over once it is slower than this share of the entity's size in a second. */
#define FADED 0.1

/* Room time is a sum, so a lifetime of whole ticks may fall short by a rounding. */
#define TIME_TOLERANCE 1e-9

void mt_world_set_lua_mover(mt_world *world, mt_lua_mover *step, void *context) {
  world->lua_mover = step;
  world->lua_context = context;
}

static bool is_pushed(const mt_entity *entity) {
  return !mt_vec_equal(entity->pushed, mt_vec_all(0));
}

/* A push is a slide of its own before the mover's, so no mover has to know of it. */
static void obey_push(mt_world *world, mt_entity *entity, double dt) {
  mt_move_parameters parameters = mt_world_move_parameters(world, entity, dt);
  bool level = mt_body_is_level(world, entity);
  mt_gait gait = entity->gravity != 0 ? MT_GAIT_UPRIGHT : level ? MT_GAIT_LEVEL : MT_GAIT_FREE;
  double drag = mt_world_kind(world, entity)->drag;
  mt_motion motion = {mt_push_out(&parameters, entity->position, level),
                      mt_vec_scale(entity->pushed, 1 / (1 + drag * dt))};
  motion.velocity.z = level ? 0 : motion.velocity.z;
  mt_slide(&motion, &parameters, mt_vec_scale(motion.velocity, dt), gait, NULL);
  if (!level)
    motion.position.z = mt_max(motion.position.z, mt_slide_ground(&parameters, motion.position));
  bool faded = mt_vec_length(motion.velocity) <= FADED * parameters.half.x + MT_SLACK;
  entity->pushed = faded ? mt_vec_all(0) : motion.velocity;
  mt_body_move_to(world, entity, motion.position);
}

/* What has no mover goes through walls, as a script would move it. */
static void coast(mt_motion *motion, const mt_move_parameters *parameters, mt_mover mover) {
  if (mover == MT_MOVER_NONE) {
    motion->position =
        mt_vec_bounded(mt_vec_along(motion->position, motion->velocity, parameters->dt));
    return;
  }
  if (mover != MT_MOVER_FLY)
    motion->velocity.at[mt_up_axis(parameters->up)] -= parameters->gravity * parameters->dt;
  mt_move_slide(motion, parameters, &(mt_contacts){0});
}

static void steer(mt_world *world, mt_entity *entity, double dt) {
  const mt_kind *kind = mt_world_kind(world, entity);
  const mt_steering *steering = &entity->steering;
  mt_move_parameters parameters = mt_world_move_parameters(world, entity, dt);
  mt_motion motion = {entity->position, entity->velocity};
  mt_vec move = mt_vec_bounded(steering->move);
  if (entity->control == MT_BY_VELOCITY) {
    coast(&motion, &parameters, kind->mover);
  } else if (entity->control == MT_BY_CALLER || kind->mover == MT_MOVER_LUA) {
    if (world->lua_mover)
      world->lua_mover(world->lua_context, entity, &motion, &parameters);
  } else if (kind->mover == MT_MOVER_PHYSICS) {
    mt_move_physics(&motion, &parameters);
  } else if (kind->mover == MT_MOVER_WALK) {
    mt_move_walk(&motion, &parameters, move);
  } else if (kind->mover == MT_MOVER_FLY) {
    mt_move_fly(&motion, &parameters, move, entity->yaw, entity->pitch, entity->roll);
  } else if (kind->mover == MT_MOVER_CLIENT) {
    mt_vec report = mt_vec_bounded(steering->report);
    /* The owner hears of a push late, and its reports would undo it. */
    bool heeded = steering->has_report && !is_pushed(entity);
    mt_move_client(&motion, &parameters, heeded ? &report : NULL, move, &entity->debt);
  } else {
    const mt_entity *target = mt_world_find(world, entity->target);
    mt_vec goal = entity->has_goal ? mt_vec_bounded(entity->goal) : entity->position;
    goal = target ? target->position : goal;
    if (kind->navigate && mt_navigation_is_in_the_open(world, entity))
      parameters.map = NULL;
    mt_move_seek(&motion, &parameters, kind->navigate ? mt_vec_add(entity->position, move) : goal);
    if (fabs(motion.velocity.x) + fabs(motion.velocity.y) > 1e-6)
      entity->yaw = mt_atan2(motion.velocity.y, motion.velocity.x);
  }
  entity->velocity = mt_vec_bounded(motion.velocity);
  mt_body_move_to(world, entity, mt_vec_bounded(motion.position));
}

static void catch_up(mt_world *world, mt_entity *child) {
  const mt_entity *parent = mt_world_find(world, child->parent);
  mt_vec offset = child->offset, position = mt_vec_bounded(mt_vec_add(parent->position, offset));
  child->velocity = parent->velocity;
  if (mt_vec_equal(position, child->position))
    return;
  if (parent->jumped) {
    mt_world_teleport(world, child, position);
    child->offset = offset;
  } else {
    mt_body_move_to(world, child, position);
  }
}

/* Brings every child to its place beside its parent. */
static void follow_parents(mt_world *world) {
  mt_entity *entities = world->entities.items;
  bool any = false;
  MT_EACH (entity, &world->entities) {
    /* Ancestors go first. A chain may be as long as the room is full, so this doesn't recurse. */
    size_t depth = 0;
    for (mt_entity *child = entity, *parent; child->parent && !child->gone && !child->followed &&
                                             (parent = mt_world_find(world, child->parent));
         child = parent) {
      child->followed = any = true;
      world->ancestors.items[depth++] = (uint32_t)(child - entities);
    }
    while (depth > 0)
      catch_up(world, &entities[world->ancestors.items[--depth]]);
  }
  if (any)
    MT_EACH (entity, &world->entities)
      entity->followed = false;
}

static int pieces_of_arc(const mt_entity *projectile, double span) {
  double sag = fabs(projectile->anchor.gravity) * span * span / 8;
  return (int)mt_clamp(ceil(sqrt(sag / ARC_TOLERANCE)), 1, ARC_PIECES);
}

/* Carries a projectile from `start` to `end`, in room time. True if it hit something. */
static bool fly_arc(mt_world *world, mt_entity *projectile, double start, double end) {
  double span = end - start;
  int pieces = pieces_of_arc(projectile, span);
  bool has_hit = false;
  for (int piece = 1; piece <= pieces && !has_hit; piece++) {
    double time = piece == pieces ? end : start + span * piece / pieces;
    mt_motion next = mt_anchor_at(&projectile->anchor, time);
    next.position = mt_vec_bounded(next.position);
    mt_vec step = mt_vec_subtract(next.position, projectile->position);
    mt_ray ray = {projectile->position, mt_vec_unit(step), mt_vec_length(step)};
    if (mt_vec_equal(ray.direction, mt_vec_all(0)))
      ray.direction.z = 1; /* one that lies still is hit by what walks into it */
    mt_hit hit;
    has_hit = mt_world_sweep(world, projectile, ray, &hit) &&
              mt_array_push(&world->moves.hits, (mt_projectile_hit){projectile->id, hit.entity,
                                                                    mt_vec_bounded(hit.point)});
    projectile->position = has_hit ? mt_vec_bounded(hit.point) : next.position;
    projectile->velocity = mt_vec_bounded(next.velocity);
    if (piece < pieces && !has_hit)
      mt_body_note_bend(world, projectile, projectile->position);
  }
  mt_world_refile(world, projectile);
  return has_hit;
}

static bool is_at_the_edge(mt_vec position) {
  return mt_max(fabs(position.x), mt_max(fabs(position.y), fabs(position.z))) >= MT_WORLD_LIMIT;
}

static bool stalls(mt_world *world, const mt_entity *entity) {
  bool stalled = !entity->is_avatar && !mt_world_has_effort(world);
  world->moves.stalled += stalled;
  return stalled;
}

static void begin_movers(mt_world *world) {
  mt_world_begin_pass(world,
                      world->schema->has_bodies ? SEARCHES_PER_MOVER * world->population : 0);
}

static void forget_paths(mt_world *world) {
  if (world->bends.count > 0)
    MT_EACH (entity, &world->entities)
      entity->last_bend = 0;
  world->bends.count = world->bumps.count = 0;
}

const mt_moves *mt_world_move(mt_world *world, double time, double dt) {
  world->moves.hits.count = world->moves.expired.count = world->moves.stalled = 0;
  size_t sweeps = 0;
  forget_paths(world);
  world->moves.stalled += mt_navigation_steer(world, dt);
  begin_movers(world);
  MT_EACH (entity, &world->entities) {
    mt_world_look_ahead(world, entity);
    if (entity - world->entities.items < MT_PREFETCH_MOST) /* for the end of the tick */
      mt_prefetch(entity->trail, mt_trail_size(world->moments.count + 1));
    if (is_pushed(entity) && (entity->gone || entity->parent))
      entity->pushed = mt_vec_all(0);
    if (is_pushed(entity) && !stalls(world, entity))
      obey_push(world, entity, dt);
    mt_mover mover = mt_body_mover(world, entity);
    if (mover == MT_MOVER_BALLISTIC) {
      mt_world_renew_anchor(world, entity);
      sweeps += (size_t)pieces_of_arc(entity, dt);
    } else if ((mover != MT_MOVER_NONE || entity->control == MT_BY_VELOCITY) &&
               !stalls(world, entity)) {
      steer(world, entity, dt);
    }
    entity->steering = (mt_steering){0};
  }
  if (world->schema->has_masses)
    world->moves.stalled += !mt_masses_separate(world);
  follow_parents(world);

  /* Projectiles go last, so that they meet the others where this tick's snapshot will show them. */
  mt_world_next_pass(world, sweeps);
  MT_EACH (entity, &world->entities) {
    double lifetime = mt_world_kind(world, entity)->lifetime;
    double death = lifetime > 0 ? entity->born + lifetime : INFINITY;
    bool expired = time >= death - TIME_TOLERANCE;
    if (mt_body_mover(world, entity) == MT_MOVER_BALLISTIC) {
      bool stalled = stalls(world, entity);
      if (!stalled && fly_arc(world, entity, world->time, mt_clamp(death, world->time, time)))
        continue;
      expired |= stalled || is_at_the_edge(entity->position);
    }
    if (expired && !entity->gone)
      (void)mt_array_push(&world->moves.expired, entity->id); /* or else in a later tick */
  }
  follow_parents(world);
  world->time = time;
  world->has_moved = true;
  return &world->moves;
}

void mt_world_push_out(mt_world *world) {
  begin_movers(world);
  MT_EACH (entity, &world->entities) {
    mt_mover mover = mt_body_mover(world, entity);
    if (mover == MT_MOVER_NONE || mover == MT_MOVER_BALLISTIC || stalls(world, entity))
      continue;
    mt_move_parameters parameters = mt_world_move_parameters(world, entity, 0);
    bool may_fly = mover == MT_MOVER_SEEK || mover == MT_MOVER_CLIENT;
    bool level = parameters.up == MT_UP_Y || (!may_fly && mt_body_is_level(world, entity));
    mt_vec at = mt_push_out(&parameters, entity->position, level);
    at.z = mt_max(at.z, mt_slide_ground(&parameters, at));
    if (!mt_vec_equal(at, entity->position))
      mt_world_teleport(world, entity, at);
  }
}

static void drop_dead_references(const mt_world *world, mt_entity *entity) {
  if (entity->target && !mt_world_find(world, entity->target))
    entity->target = 0;
  if (entity->parent && !mt_world_find(world, entity->parent)) {
    entity->parent = 0;
    entity->offset = mt_vec_all(0);
  }
}

void mt_world_end_tick(mt_world *world, uint64_t tick) {
  if (world->population < world->entities.count)
    mt_world_compact(world);
  follow_parents(world);
  MT_EACH (entity, &world->entities) {
    drop_dead_references(world, entity);
    mt_world_renew_anchor(world, entity);
    if (mt_world_kind(world, entity)->predict)
      entity->travel = mt_vec_scale(mt_vec_subtract(entity->position, entity->settled),
                                    world->schema->tick_rate);
  }
  mt_history_record(world, tick);
  forget_paths(world);
  world->has_moved = false;
  if (world->ticks++ % TUNING_TICKS == 0)
    mt_world_tune(world);
}
