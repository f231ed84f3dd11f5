/* Bodies with a mass push each other apart. Each pair that overlaps shares the way out by mass, and
 * what a wall keeps one of them from going, the other goes. That changes positions alone, so a
 * crowd gains no speed from being pressed. Only a pair with a `physics` body also trades momentum.
 */
#include "world/slide.h"

/* There are more than ROUNDS only while a push is still on its way down a row, or back. */
enum { ROUNDS = 4, MOST_ROUNDS = 24 };

/* Pairs this share of a radius apart are listed too, as one round may close the gap for the next.
 */
#define MARGIN 0.25

/* The least cosine between two directions that count as the same. */
#define IN_LINE 0.9999

/* The other body of a pair may lie anywhere among the entities. So it is prefetched when the grid
 * gives it, and the pairs are tested in batches. */
enum { BATCH = 16 };

typedef struct pair_search {
  mt_world *world;
  uint32_t index;
  size_t tested; /* of the world's `crowded` */
} pair_search;

static double margin_of(mt_vec half) {
  return MARGIN * mt_min(half.x, half.y);
}

static void add_candidate(void *context, uint32_t index) {
  const pair_search *search = context;
  if (index <= search->index)
    return;
  mt_prefetch(&search->world->entities.items[index], sizeof(mt_entity));
  mt_pair pair = mt_pair_of(search->index, index);
  (void)mt_array_push(&search->world->crowded, pair); /* or in a later tick */
}

static bool is_close(const mt_world *world, mt_pair pair) {
  const mt_entity *a = &world->entities.items[pair.a], *b = &world->entities.items[pair.b];
  if (mt_body_mass(world, b) == 0 || !mt_bodies_collide(world, a, b))
    return false;
  mt_convex convex = mt_body_convex(world, b, a);
  return mt_convex_gap(&convex, a->position).distance <
         margin_of(mt_collider_half(mt_world_collider(world, a)));
}

static void test_candidates(pair_search *search) {
  mt_pairs *pairs = &search->world->crowded;
  for (size_t i = search->tested; i < pairs->count; i++) {
    if (is_close(search->world, pairs->items[i]))
      pairs->items[search->tested++] = pairs->items[i];
  }
  pairs->count = search->tested;
}

static bool list_pairs(mt_world *world) {
  enum { AHEAD = 8 };
  mt_pairs *pairs = &world->crowded;
  pairs->count = 0;
  mt_world_next_pass(world, world->population);
  pair_search search = {.world = world};
  for (; search.index < world->entities.count; search.index++) {
    const mt_entity *entity = &world->entities.items[search.index];
    if (search.index + AHEAD < world->entities.count)
      mt_prefetch(entity + AHEAD, offsetof(mt_entity, velocity));
    if (mt_body_mass(world, entity) == 0)
      continue;
    if (!mt_world_has_effort(world))
      break;
    mt_vec half = mt_collider_half(mt_world_collider(world, entity));
    size_t first = pairs->count;
    mt_body_grids_search(
        world, MT_BODIES,
        mt_box_around(entity->position, mt_vec_add(half, mt_vec_all(margin_of(half)))),
        add_candidate, &search);
    mt_pairs_sort(pairs, first);
    if (pairs->count - search.tested >= BATCH)
      test_candidates(&search);
  }
  test_candidates(&search);
  return search.index == world->entities.count;
}

/* Two on one spot part in a direction of their own, so that a heap spreads out all round. */
static mt_vec parting(const mt_entity *a, const mt_entity *b) {
  return mt_vec_facing((double)((a->id * 7 + b->id * 13) % 44), 0);
}

static bool is_physics(const mt_world *world, const mt_entity *entity) {
  return mt_world_kind(world, entity)->mover == MT_MOVER_PHYSICS;
}

typedef struct member {
  /* The direction in which a wall stops it, or a row of bodies that ends at one. Going by mass
   * alone, a heavy body would squeeze such a row of light ones into each other. */
  mt_vec stopped;
  bool pushed;
  uint8_t due; /* the last round in which its pairs may overlap anew */
} member;

/* What one tick's rounds have found out. */
typedef struct crowd {
  mt_world *world;
  member *members; /* by entity */
  int round, rounds;
} crowd;

static void ask_for_next_round(crowd *c) {
  if (c->round + 1 == c->rounds && c->rounds < MOST_ROUNDS)
    c->rounds++;
}

static bool is_stopped(const crowd *c, uint32_t index, mt_vec direction) {
  return mt_vec_dot(c->members[index].stopped, direction) > IN_LINE;
}

static void note_stopped(crowd *c, uint32_t index, mt_vec direction) {
  if (mt_vec_equal(c->members[index].stopped, mt_vec_all(0)))
    ask_for_next_round(c);
  c->members[index].stopped = direction;
}

/* Returns how far it got. */
static double give_way(crowd *c, uint32_t index, mt_vec direction, double distance) {
  if (distance <= MT_SLACK / 8)
    return 0;
  if (!c->members[index].pushed)
    ask_for_next_round(c);
  c->members[index].pushed = true;
  mt_entity *entity = &c->world->entities.items[index];
  mt_vec from = entity->position;
  entity->position = mt_body_nudged(c->world, entity, mt_vec_scale(direction, distance), NULL);
  if (mt_world_kind(c->world, entity)->blocks) /* the rest are searched for only afterwards */
    mt_world_refile(c->world, entity);
  double gone = mt_vec_dot(mt_vec_subtract(entity->position, from), direction);
  if (gone < distance * (1 - IN_LINE))
    note_stopped(c, index, direction);
  return gone;
}

/* `forth` is the way that the first has to go. */
static void share_out(crowd *c, mt_pair pair, mt_vec forth, double depth) {
  const mt_entity *entities = c->world->entities.items;
  mt_vec back = mt_vec_scale(forth, -1);
  double a_mass = mt_body_mass(c->world, &entities[pair.a]);
  double b_mass = mt_body_mass(c->world, &entities[pair.b]);
  bool a_stopped = is_stopped(c, pair.a, forth), b_stopped = is_stopped(c, pair.b, back);
  double share = a_stopped == b_stopped ? b_mass / (a_mass + b_mass) : b_stopped;
  depth -= give_way(c, pair.a, forth, depth * share);
  depth -= give_way(c, pair.b, back, depth);
  give_way(c, pair.a, forth, depth);
  a_stopped = is_stopped(c, pair.a, forth);
  b_stopped = is_stopped(c, pair.b, back);
  if (a_stopped && !b_stopped)
    note_stopped(c, pair.b, forth);
  if (b_stopped && !a_stopped)
    note_stopped(c, pair.a, back);
}

/* One that has fallen onto another gains no more speed there. A `physics` body bounces instead. */
static void land(mt_world *world, mt_entity *entity, mt_vec normal) {
  int up = mt_up_axis(world->schema->up);
  mt_vec change = {0};
  change.at[up] = -entity->velocity.at[up];
  if (entity->gravity > 0 && !is_physics(world, entity) && normal.at[up] >= MT_FLOOR &&
      change.at[up] > 0)
    mt_world_add_velocity(world, entity, change);
}

static bool separate(crowd *c, mt_pair pair) {
  mt_world *world = c->world;
  mt_entity *a = &world->entities.items[pair.a], *b = &world->entities.items[pair.b];
  mt_convex convex = mt_body_convex(world, b, a);
  mt_clearance gap = mt_convex_gap(&convex, a->position);
  mt_effort_spend(&world->effort, MT_EFFORT_CLIP);
  if (gap.distance > -MT_SLACK)
    return false;
  mt_vec normal = mt_vec_equal(a->position, b->position) ? parting(a, b) : gap.normal;
  bool is_slanted = normal.z != 0 && (normal.x != 0 || normal.y != 0);
  if (is_slanted && (mt_body_is_level(world, a) || mt_body_is_level(world, b)))
    normal = mt_vec_unit(mt_vec_of(normal.x, normal.y, 0));
  if (is_physics(world, a) || is_physics(world, b))
    mt_bodies_bounce(world, a, b, normal);
  land(world, a, normal);
  land(world, b, mt_vec_scale(normal, -1));
  share_out(c, pair, normal, -gap.distance);
  if (c->round == 0)
    mt_bodies_note_bump(world, a, b);
  return true;
}

/* The second of a pair may lie anywhere among the entities. */
static void look_ahead(const crowd *c, size_t pair) {
  enum { AHEAD = 4 };
  const mt_pairs *pairs = &c->world->crowded;
  if (pair + AHEAD >= pairs->count)
    return;
  const mt_entity *entities = c->world->entities.items;
  mt_prefetch(&entities[pairs->items[pair + AHEAD].a], sizeof *entities);
  mt_prefetch(&entities[pairs->items[pair + AHEAD].b], sizeof *entities);
}

/* False if the tick's effort ran out in the first. */
static bool run_rounds(crowd *c) {
  const mt_pairs *pairs = &c->world->crowded;
  for (bool any = true; any && c->round < c->rounds; c->round++) {
    any = false;
    for (size_t i = 0; i < pairs->count; i++) {
      member *a = &c->members[pairs->items[i].a], *b = &c->members[pairs->items[i].b];
      if (a->due < c->round && b->due < c->round)
        continue;
      if (!mt_world_has_effort(c->world))
        return c->round > 0;
      look_ahead(c, i);
      if (separate(c, pairs->items[i])) {
        a->due = b->due = (uint8_t)(c->round + 1);
        any = true;
      }
    }
  }
  return true;
}

bool mt_masses_separate(mt_world *world) {
  bool listed = list_pairs(world);
  mt_world_next_pass(world, world->schema->has_blockers ? world->crowded.count * 2 * ROUNDS : 0);
  if (world->crowded.count == 0)
    return listed;
  crowd c = {world, calloc(world->entities.count, sizeof *c.members), 0, ROUNDS};
  bool done = c.members && run_rounds(&c);
  for (size_t index = 0; c.members && index < world->entities.count; index++) {
    mt_world_look_ahead(world, &world->entities.items[index]);
    if (c.members[index].pushed)
      mt_world_refile(world, &world->entities.items[index]);
  }
  free(c.members);
  return listed && done;
}
