/* Moving one entity by another. A blocker carries and shoves at the moment that it moves, whether a
 * mover or a script moves it, so nobody has to remember who stands on what. */
#include "world/slide.h"

mt_vec mt_body_nudged(mt_world *world, mt_entity *entity, mt_vec step, const mt_entity *pusher) {
  mt_move_parameters parameters = mt_world_move_parameters(world, entity, 0);
  parameters.nudged = true;
  parameters.pusher = pusher;
  bool level = !pusher && mt_body_is_level(world, entity);
  mt_motion motion = {.position = entity->position};
  step.z = level ? 0 : step.z;
  mt_slide(&motion, &parameters, step, level ? MT_GAIT_LEVEL : MT_GAIT_FREE, NULL);
  if (!level)
    motion.position.z = mt_max(motion.position.z, mt_slide_ground(&parameters, motion.position));
  return motion.position;
}

static void nudge(mt_world *world, mt_entity *entity, mt_vec step, const mt_entity *pusher) {
  entity->position = mt_body_nudged(world, entity, step, pusher);
  mt_world_refile(world, entity);
}

typedef struct gathering {
  mt_world *world;
  const mt_entity *blocker;
} gathering;

static void gather(void *context, uint32_t index) {
  const gathering *g = context;
  mt_world *world = g->world;
  const mt_entity *entity = &world->entities.items[index];
  mt_mover mover = mt_body_mover(world, entity);
  bool is_movable =
      mover == MT_MOVER_NONE ? mt_body_mass(world, entity) > 0 : mover != MT_MOVER_BALLISTIC;
  if (is_movable && mt_bodies_collide(world, g->blocker, entity))
    world->riders.items[world->riders.count++] = index;
}

static bool rides(const mt_world *world, const mt_entity *entity, const mt_convex *blocker) {
  int up = mt_up_axis(world->schema->up);
  mt_clearance gap = mt_convex_gap(blocker, entity->position);
  return gap.distance <= MT_FOOTING && gap.normal.at[up] >= MT_FLOOR &&
         entity->velocity.at[up] <= 0;
}

/* A `physics` body bounces off what runs into it. */
static void bounce_off(const mt_world *world, mt_entity *entity, const mt_entity *blocker,
                       mt_vec step, mt_vec normal) {
  const mt_kind *kind = mt_world_kind(world, entity);
  mt_vec pace = mt_vec_scale(step, world->schema->tick_rate);
  double closing = mt_vec_dot(mt_vec_subtract(pace, entity->velocity), normal);
  double bounce = mt_max(kind->bounce, mt_world_kind(world, blocker)->bounce);
  if (kind->mover == MT_MOVER_PHYSICS && closing > 0)
    mt_world_add_velocity(world, entity, mt_vec_scale(normal, (1 + bounce) * closing));
}

static void take_along(mt_world *world, const mt_entity *blocker, mt_entity *entity, mt_vec step) {
  mt_convex convex = mt_body_convex(world, blocker, entity);
  double fraction;
  mt_vec normal;
  if (rides(world, entity, &convex)) {
    nudge(world, entity, step, blocker);
  } else if (mt_convex_sweep(&convex, entity->position, mt_vec_scale(step, -1), &fraction,
                             &normal)) {
    nudge(world, entity, mt_vec_scale(step, 1 - fraction), blocker);
    mt_bodies_note_bump(world, blocker, entity);
    if (!(mt_body_mass(world, blocker) > 0 && mt_body_mass(world, entity) > 0))
      bounce_off(world, entity, blocker, step, normal);
  }
}

static int compare_indexes(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

static void carry(mt_world *world, const mt_entity *blocker, mt_vec to) {
  mt_ids *near = &world->riders;
  near->count = 0;
  if (!mt_array_reserve(near, world->entities.count))
    return; /* they are pushed out of it when they next move */
  mt_vec half = mt_collider_half(mt_world_collider(world, blocker));
  mt_box swept = mt_box_with((mt_box){to, to}, blocker->position);
  mt_grid_search(mt_world_grid(world),
                 mt_box_grown(swept, mt_vec_add(half, mt_vec_all(MT_FOOTING))), gather,
                 &(gathering){world, blocker});
  qsort(near->items, near->count, sizeof *near->items, compare_indexes);
  MT_EACH (index, near)
    take_along(world, blocker, &world->entities.items[*index],
               mt_vec_subtract(to, blocker->position));
}

void mt_body_move_to(mt_world *world, mt_entity *entity, mt_vec position) {
  if (mt_vec_equal(position, entity->position))
    return;
  if (mt_world_kind(world, entity)->blocks)
    carry(world, entity, position);
  entity->position = position;
  mt_world_refile(world, entity);
}
