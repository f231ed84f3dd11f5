/* What the files of the world share among themselves. */
#ifndef MT_WORLD_INTERNAL_H
#define MT_WORLD_INTERNAL_H

#include "base/prefetch.h"
#include "world/body_grids.h"
#include "world/grid.h"
#include "world/query.h"

typedef struct mt_trail_sample {
  double time;
  mt_vec position;
} mt_trail_sample;

/* Where an entity was at the ends of recent ticks. It was at the first sample before that, and has
 * been at the last one since. */
typedef struct mt_trail {
  uint32_t first, count, capacity;
  mt_trail_sample samples[]; /* a ring */
} mt_trail;

/* Oldest first. */
static inline mt_trail_sample *mt_trail_at(mt_trail *trail, size_t index) {
  size_t at = trail->first + index;
  return &trail->samples[at < trail->capacity ? at : at - trail->capacity];
}

static inline size_t mt_trail_size(size_t capacity) {
  return sizeof(mt_trail) + capacity * sizeof(mt_trail_sample);
}

/* Clients name the past by tick, and trails are kept by time, which outlasts a new tick rate. */
typedef struct mt_moment {
  uint64_t tick;
  double time;
} mt_moment;

/* A point at which a mover turned. */
typedef struct mt_bend {
  mt_vec point;
  uint32_t before; /* the same mover's last one, from 1; or 0 */
} mt_bend;

struct mt_world {
  const mt_schema *schema;
  mt_limits limits;
  const mt_map *map;
  mt_map *own_map;                  /* the same, unless it is lent */
  struct mt_navigation *navigation; /* a cache; NULL until it is needed */
  double time;
  uint32_t last_id;
  mt_lua_mover *lua_mover; /* or NULL */
  void *lua_context;

  MT_ARRAY(mt_entity) entities;
  size_t population;
  /* By the low bits of an id: the index of the newest entity with those bits. Ids are issued in
   * turn, so it is nearly always the one that is wanted. */
  mt_ids guesses;
  mt_ids moved; /* indexes of those whose boxes in `grid` are out of date; has room for them all */
  uint32_t ticks;  /* since it was made or loaded */
  bool has_moved;  /* in this tick */
  uint64_t effort; /* since the present pass began */
  size_t field_memory, trail_memory;

  MT_ARRAY(mt_moment) moments;
  mt_pairs contacts;

  /* From one tick's move to its mt_world_touch. */
  MT_ARRAY(mt_bend) bends;
  mt_pairs bumps;

  /* Kept between calls for their memory alone. */
  mt_moves moves;
  mt_touches touches;
  mt_pairs next_contacts;
  mt_pairs partners; /* the contacts in both orders, once somebody has asked */
  mt_pairs crowded;  /* indexes of those with a mass */
  mt_ids riders;
  mt_ids ancestors; /* always has room for every entity */

  mt_grid grid; /* numbered like the entities; search it through mt_world_grid */
  mt_body_grid bodies[MT_BODY_GRIDS];
};

static inline const mt_kind *mt_world_kind(const mt_world *world, const mt_entity *entity) {
  return &world->schema->kinds.items[entity->kind];
}

static inline mt_collider mt_world_collider(const mt_world *world, const mt_entity *entity) {
  return mt_collider_of(mt_world_kind(world, entity), entity->radius);
}

/* For a loop over the entities. Trails lie all over the heap. */
static inline void mt_world_look_ahead(const mt_world *world, const mt_entity *entity) {
  enum { AHEAD = 4 };
  if (world->entities.items + world->entities.count - entity > 2 * AHEAD) {
    mt_prefetch(entity + 2 * AHEAD, sizeof *entity);
    /* With a meter, refiling reads the whole trail at once. */
    mt_prefetch(entity[AHEAD].trail,
                mt_trail_size(world->grid.meter ? world->moments.count + 2 : 0));
  }
}

static inline bool mt_entity_ignores(const mt_entity *entity, uint32_t id) {
  for (size_t i = 0; i < MT_MOST_IGNORED && entity->ignored[i]; i++)
    if (entity->ignored[i] == id)
      return true;
  return false;
}

/* Whether layers and `ignore` let two block, push, hit and touch each other. */
static inline bool mt_world_meet(const mt_world *world, const mt_entity *a, const mt_entity *b) {
  return mt_kinds_meet(mt_world_kind(world, a), mt_world_kind(world, b)) &&
         !mt_entity_ignores(a, b->id) && !mt_entity_ignores(b, a->id);
}

static inline mt_pair mt_pair_of(uint32_t a, uint32_t b) {
  return (mt_pair){.a = a < b ? a : b, .b = a < b ? b : a};
}

/* world.c */

int mt_pair_compare(const void *a, const void *b);
void mt_pairs_sort(mt_pairs *pairs, size_t first); /* those from `first` on */

/* Appends a copy of the entity, with fresh fields. NULL when out of memory. */
mt_entity *mt_world_append(mt_world *world, const mt_entity *entity);

/* Drops the entities that are gone. */
void mt_world_compact(mt_world *world);

void mt_world_forget_trail(mt_world *world, mt_entity *entity);

/* Notes that the entity's position, size or trail has changed. */
void mt_world_refile(mt_world *world, mt_entity *entity);

/* The grid, brought up to date. So moves cost it nothing until there is a search. */
const mt_grid *mt_world_grid(mt_world *world);

/* As mt_grid_tune, for each of its grids. */
void mt_world_tune(mt_world *world);

/* Starts the anchor afresh from the entity's motion, unless it still describes that. */
void mt_world_renew_anchor(const mt_world *world, mt_entity *entity);

/* Starts a pass over the entities, which will search the grid so many times at most. */
void mt_world_begin_pass(mt_world *world, size_t searches);

/* The same, straight after another pass, which may already have tuned the grids. */
void mt_world_next_pass(mt_world *world, size_t searches);

/* Whether the pass may go on searching. */
bool mt_world_has_effort(const mt_world *world);

/* history.c */

void mt_history_record(mt_world *world, uint64_t tick);

/* The time that a view tick stands for, within the rewind limit. */
double mt_history_time(const mt_world *world, double view_tick);
mt_vec mt_history_position(const mt_world *world, const mt_entity *entity, double time);

/* query.c */

/* The first thing that a projectile meets along a ray. */
bool mt_world_sweep(mt_world *world, const mt_entity *projectile, mt_ray ray, mt_hit *hit);

#endif
