/* Bodies with a mass push each other apart. Each pair that overlaps shares the way out by mass, and
 * what a wall keeps one of them from going, the other goes. That changes positions alone, so a
 * crowd gains no speed from being pressed. Only a pair with a `physics` body also trades momentum.
 */
#include "world/bodies.h"

enum { ROUNDS = 4 };

/* Pairs this share of a radius apart are listed too, as one round may close the gap for the next.
 */
#define MARGIN 0.25

typedef struct pair_search {
  mt_world *world;
  uint32_t index;
  double margin;
} pair_search;

static void add_pair(void *context, uint32_t index) {
  const pair_search *search = context;
  mt_world *world = search->world;
  const mt_entity *a = &world->entities.items[search->index], *b = &world->entities.items[index];
  if (b <= a || mt_body_mass(world, b) == 0 || !mt_bodies_collide(world, a, b))
    return;
  mt_convex convex = mt_body_convex(world, b, a);
  if (mt_convex_gap(&convex, a->position).distance < search->margin)
    (void)mt_array_push(&world->crowded, mt_pair_of(search->index, index)); /* or in a later tick */
}

static bool list_pairs(mt_world *world) {
  mt_pairs *pairs = &world->crowded;
  pairs->count = 0;
  mt_world_begin_pass(world, world->population);
  for (uint32_t index = 0; index < world->entities.count; index++) {
    const mt_entity *entity = &world->entities.items[index];
    if (mt_body_mass(world, entity) == 0)
      continue;
    if (!mt_world_has_effort(world))
      return false;
    mt_vec half = mt_collider_half(mt_world_collider(world, entity));
    pair_search search = {world, index, MARGIN * mt_min(half.x, half.y)};
    size_t first = pairs->count;
    mt_grid_search(&world->grid,
                   mt_box_around(entity->position, mt_vec_add(half, mt_vec_all(search.margin))),
                   add_pair, &search);
    mt_pairs_sort(pairs, first);
  }
  return true;
}

/* Two on one spot part in a direction of their own, so that a heap spreads out all round. */
static mt_vec parting(const mt_entity *a, const mt_entity *b) {
  return mt_vec_facing((double)((a->id * 7 + b->id * 13) % 44), 0);
}

/* Returns how far it got. */
static double give_way(mt_world *world, mt_entity *entity, mt_vec direction, double distance) {
  mt_vec from = entity->position;
  if (distance > MT_SLACK / 8)
    mt_body_nudge(world, entity, mt_vec_scale(direction, distance), NULL);
  return mt_vec_dot(mt_vec_subtract(entity->position, from), direction);
}

static bool is_physics(const mt_world *world, const mt_entity *entity) {
  return mt_world_kind(world, entity)->mover == MT_MOVER_PHYSICS;
}

static bool separate(mt_world *world, mt_entity *a, mt_entity *b) {
  mt_convex convex = mt_body_convex(world, b, a);
  mt_clearance gap = mt_convex_gap(&convex, a->position);
  mt_effort_spend(&world->effort, MT_EFFORT_CLIP);
  if (gap.distance > -MT_SLACK)
    return false;
  mt_vec normal = mt_vec_equal(a->position, b->position) ? parting(a, b) : gap.normal;
  if (normal.z != 0 && (mt_body_is_level(world, a) || mt_body_is_level(world, b)))
    normal = mt_vec_unit(mt_vec_of(normal.x, normal.y, 0));
  if (is_physics(world, a) || is_physics(world, b))
    mt_bodies_bounce(world, a, b, normal);
  double a_mass = mt_body_mass(world, a), b_mass = mt_body_mass(world, b), left = -gap.distance;
  left -= give_way(world, a, normal, left * b_mass / (a_mass + b_mass));
  left -= give_way(world, b, mt_vec_scale(normal, -1), left);
  give_way(world, a, normal, left);
  return true;
}

bool mt_masses_separate(mt_world *world) {
  bool listed = list_pairs(world), any = true;
  mt_entity *entities = world->entities.items;
  mt_world_begin_pass(world, world->schema->has_blockers ? world->crowded.count * 2 * ROUNDS : 0);
  for (int round = 0; round < ROUNDS && any; round++) {
    any = false;
    MT_EACH (pair, &world->crowded) {
      if (!mt_world_has_effort(world))
        return listed && round > 0;
      if (!separate(world, &entities[pair->a], &entities[pair->b]))
        continue;
      any = true;
      if (round == 0)
        mt_bodies_note_bump(world, &entities[pair->a], &entities[pair->b]);
    }
  }
  return listed;
}
