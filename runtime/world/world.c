/* The entities' lives: spawning, changing and removing. */
#include "world/internal.h"
#include "world/navigation/navigation.h"

enum {
  /* Gone entities hold their slots until the tick ends, so slots have a limit of their own. */
  SLOTS_PER_ENTITY = 3,
  EFFORT_PER_PASS = 3000000,
  EFFORT_PER_ENTITY = 250,
};

#define ANCHOR_TOLERANCE 1e-6

mt_world *mt_world_create(const mt_schema *schema, const mt_limits *limits) {
  mt_world *world = calloc(1, sizeof *world);
  if (world) {
    world->schema = schema;
    world->limits = *limits;
  }
  return world;
}

int mt_pair_compare(const void *a, const void *b) {
  const mt_pair *left = a, *right = b;
  if (left->a != right->a)
    return left->a < right->a ? -1 : 1;
  return (left->b > right->b) - (left->b < right->b);
}

void mt_pairs_sort(mt_pairs *pairs, size_t first) {
  if (pairs->count > first + 1)
    qsort(pairs->items + first, pairs->count - first, sizeof(mt_pair), mt_pair_compare);
}

void mt_world_forget_trail(mt_world *world, mt_entity *entity) {
  if (entity->trail)
    world->trail_memory -= mt_trail_size(entity->trail->capacity);
  free(entity->trail);
  entity->trail = NULL;
}

static void release(mt_world *world, mt_entity *entity) {
  size_t count = entity->fields ? mt_world_kind(world, entity)->fields.count : 0;
  mt_values_free(entity->fields, count);
  world->field_memory -= count * sizeof(mt_value);
  mt_world_forget_trail(world, entity);
}

void mt_world_destroy(mt_world *world) {
  if (!world)
    return;
  MT_EACH (entity, &world->entities)
    release(world, entity);
  mt_array_free(&world->entities);
  mt_array_free(&world->guesses);
  mt_array_free(&world->moments);
  mt_array_free(&world->contacts);
  mt_array_free(&world->next_contacts);
  mt_array_free(&world->bends);
  mt_array_free(&world->bumps);
  mt_array_free(&world->partners);
  mt_array_free(&world->crowded);
  mt_array_free(&world->riders);
  mt_array_free(&world->moves.hits);
  mt_array_free(&world->moves.expired);
  mt_array_free(&world->touches.began);
  mt_array_free(&world->touches.ended);
  mt_array_free(&world->ancestors);
  mt_array_free(&world->moved);
  mt_grid_free(&world->grid);
  mt_body_grids_free(world);
  mt_navigation_forget(world);
  mt_map_free(world->own_map);
  free(world);
}

size_t mt_world_memory(const mt_world *world) {
  size_t pairs = world->contacts.capacity + world->next_contacts.capacity +
                 world->touches.began.capacity + world->touches.ended.capacity +
                 world->bumps.capacity + world->partners.capacity + world->crowded.capacity;
  size_t ids = world->guesses.capacity + world->ancestors.capacity + world->moves.expired.capacity +
               world->riders.capacity + world->moved.capacity;
  return sizeof *world + world->entities.capacity * sizeof(mt_entity) + pairs * sizeof(mt_pair) +
         ids * sizeof(uint32_t) + world->moves.hits.capacity * sizeof(mt_projectile_hit) +
         world->bends.capacity * sizeof(mt_bend) + world->field_memory + world->trail_memory +
         mt_grid_memory(&world->grid) + mt_body_grids_memory(world) + mt_map_memory(world->map);
}

void mt_world_add_footprint(const mt_world *world, mt_footprint *footprint) {
  mt_footprint_add(footprint, world, offsetof(mt_world, grid.levels));
  for (int name = 0; name < MT_BODY_GRIDS; name++)
    mt_footprint_add(footprint, &world->bodies[name], offsetof(mt_body_grid, grid.levels));
  mt_footprint_add_object(footprint, world->map);
  mt_footprint_add_array(footprint, &world->entities);
  mt_footprint_add_array(footprint, &world->guesses);
  mt_footprint_add_array(footprint, &world->moments);
  mt_footprint_add_array(footprint, &world->moved);
  for (size_t i = 0; i < mt_prefetch_count(world->entities.count); i++)
    mt_footprint_add_object(footprint, world->entities.items[i].fields);
}

mt_entity *mt_world_entities(const mt_world *world, size_t *count) {
  *count = world->entities.count;
  return world->entities.items;
}

size_t mt_world_population(const mt_world *world) {
  return world->population;
}

static uint32_t *guess_for(const mt_world *world, uint32_t id) {
  return &world->guesses.items[id & (world->guesses.count - 1)];
}

static void renew_guesses(mt_world *world) {
  for (uint32_t index = 0; index < world->entities.count; index++)
    *guess_for(world, world->entities.items[index].id) = index;
}

static int compare_id(const void *id, const void *entity) {
  uint32_t wanted = *(const uint32_t *)id, other = ((const mt_entity *)entity)->id;
  return (wanted > other) - (wanted < other);
}

mt_entity *mt_world_find(const mt_world *world, uint32_t id) {
  mt_entity *entities = world->entities.items;
  size_t count = world->entities.count;
  if (id == 0 || count == 0)
    return NULL;
  uint32_t guess = *guess_for(world, id);
  mt_entity *entity = guess < count && entities[guess].id == id
                          ? &entities[guess]
                          : bsearch(&id, entities, count, sizeof *entities, compare_id);
  return entity && !entity->gone ? entity : NULL;
}

/* The grid holds all that a rewound ray could meet, so that such a ray walks it like any other. */
static mt_box extent_of(const mt_world *world, const mt_entity *entity) {
  mt_box box = {entity->settled, entity->settled};
  for (size_t i = 0; entity->trail && i < entity->trail->count; i++)
    box = mt_box_with(box, mt_trail_at(entity->trail, i)->position);
  return mt_box_grown(mt_box_with(box, entity->position),
                      mt_collider_half(mt_world_collider(world, entity)));
}

const mt_grid *mt_world_grid(mt_world *world) {
  MT_EACH (index, &world->moved) {
    mt_entity *entity = &world->entities.items[*index];
    mt_world_look_ahead(world, entity);
    mt_grid_move(&world->grid, *index, extent_of(world, entity));
    entity->to_refile = false;
  }
  world->moved.count = 0;
  return &world->grid;
}

void mt_world_refile(mt_world *world, mt_entity *entity) {
  uint32_t index = (uint32_t)(entity - world->entities.items);
  if (world->grid.meter) { /* a search's effort must not depend on when the last one was */
    mt_grid_move(&world->grid, index, extent_of(world, entity));
  } else if (!entity->to_refile) {
    entity->to_refile = true;
    world->moved.items[world->moved.count++] = index;
  }
  if (world->schema->has_bodies)
    mt_body_grids_move(world, entity);
}

void mt_world_tune(mt_world *world) {
  mt_world_grid(world);
  mt_grid_tune(&world->grid);
  for (int name = 0; name < MT_BODY_GRIDS; name++)
    mt_grid_tune(&world->bodies[name].grid);
}

static bool make_room(mt_world *world) {
  size_t count = world->entities.count + 1;
  if (!mt_array_reserve(&world->entities, count) || !mt_array_reserve(&world->ancestors, count) ||
      !mt_array_reserve(&world->moved, count))
    return false;
  if (2 * count <= world->guesses.count)
    return true;
  size_t guesses = world->guesses.count ? 2 * world->guesses.count : 64;
  if (!mt_array_reserve(&world->guesses, guesses))
    return false;
  world->guesses.count = guesses;
  memset(world->guesses.items, 0, guesses * sizeof(uint32_t));
  renew_guesses(world);
  return true;
}

static void follow_kind(const mt_world *world, mt_entity *entity) {
  const mt_kind *kind = mt_world_kind(world, entity);
  entity->speed = mt_max(mt_bounded(entity->speed_assigned ? entity->speed : kind->speed), 0);
  entity->radius = mt_max(mt_bounded(entity->radius_assigned ? entity->radius : kind->radius), 0);
  entity->gravity = mt_bounded(entity->gravity_assigned ? entity->gravity : kind->gravity);
  entity->anchor.up = kind->up;
}

static mt_entity *append(mt_world *world, const mt_entity *entity, size_t field_count) {
  if (!make_room(world))
    return NULL;
  mt_entity *slot = &world->entities.items[world->entities.count];
  *slot = *entity;
  slot->to_refile = false;
  follow_kind(world, slot);
  slot->fields = field_count ? calloc(field_count, sizeof(mt_value)) : NULL;
  if ((field_count && !slot->fields) || !mt_body_grids_add(world, slot) ||
      !mt_grid_add(&world->grid, extent_of(world, slot))) {
    mt_body_grids_renumber(world);
    free(slot->fields);
    return NULL;
  }
  *guess_for(world, slot->id) = (uint32_t)world->entities.count++;
  world->population++;
  world->field_memory += field_count * sizeof(mt_value);
  return slot;
}

mt_entity *mt_world_append(mt_world *world, const mt_entity *entity) {
  return append(world, entity, mt_world_kind(world, entity)->fields.count);
}

mt_entity *mt_world_add_copy(mt_world *world, const mt_entity *entity) {
  return append(world, entity, 0);
}

void mt_world_clear(mt_world *world) {
  MT_EACH (entity, &world->entities)
    mt_world_remove(world, entity);
  mt_world_compact(world);
}

static int compare_entities(const void *a, const void *b) {
  return compare_id(&((const mt_entity *)a)->id, b);
}

bool mt_world_put_back(mt_world *world, const mt_entity_list *list, double away, mt_error *error) {
  if (list->count == 0)
    return true;
  MT_EACH (saved, list) {
    mt_entity entity = *saved;
    entity.born = mt_clamp(entity.born + away, 0, world->time);
    entity.anchor.time = mt_clamp(entity.anchor.time + away, 0, world->time);
    if (!mt_world_append(world, &entity))
      return mt_fail_memory(error);
  }
  mt_world_grid(world); /* while the indexes hold */
  qsort(world->entities.items, world->entities.count, sizeof(mt_entity), compare_entities);
  renew_guesses(world);
  mt_body_grids_renumber(world);
  uint32_t last = 0;
  MT_EACH (entity, &world->entities) {
    if (entity->id <= last || entity->id > world->last_id)
      return mt_fail(error, "the entities that were set aside are damaged");
    last = entity->id;
    mt_world_refile(world, entity);
  }
  return true;
}

static bool may_spawn(const mt_world *world, mt_error *error) {
  size_t slots = (size_t)SLOTS_PER_ENTITY * world->limits.entities;
  if (world->population >= world->limits.entities)
    return mt_fail(error,
                   "the room already has %u entities (the limit \"entities\"); destroy some, or "
                   "give their kind a lifetime",
                   world->limits.entities);
  if (world->entities.count >= slots)
    return mt_fail(error,
                   "%zu entities came and went in one tick (%d times the limit \"entities\")",
                   slots, SLOTS_PER_ENTITY);
  return world->last_id < UINT32_MAX || mt_fail(error, "the room has used up its entity ids");
}

mt_entity *mt_world_spawn(mt_world *world, uint32_t kind, mt_vec position, mt_error *error) {
  if (!may_spawn(world, error))
    return NULL;
  position = mt_vec_bounded(position);
  mt_entity *entity = mt_world_append(world, &(mt_entity){.id = world->last_id + 1,
                                                          .kind = kind,
                                                          .position = position,
                                                          .anchor = {position, .time = world->time},
                                                          .born = world->time,
                                                          .settled = position,
                                                          .jumped = true});
  if (!entity) {
    mt_fail_memory(error);
    return NULL;
  }
  world->last_id++;
  return entity;
}

void mt_world_remove(mt_world *world, mt_entity *entity) {
  world->population -= !entity->gone;
  entity->gone = true;
}

void mt_world_set_velocity(mt_world *world, mt_entity *entity, mt_vec velocity) {
  (void)world;
  entity->velocity = mt_vec_bounded(velocity);
}

void mt_world_set_gravity(mt_world *world, mt_entity *entity, const double *gravity) {
  entity->gravity_assigned = gravity != NULL;
  entity->gravity = gravity ? *gravity : 0;
  follow_kind(world, entity);
}

void mt_world_set_speed(mt_world *world, mt_entity *entity, const double *speed) {
  entity->speed_assigned = speed != NULL;
  entity->speed = speed ? *speed : 0;
  follow_kind(world, entity);
}

void mt_world_set_radius(mt_world *world, mt_entity *entity, const double *radius) {
  entity->radius_assigned = radius != NULL;
  entity->radius = radius ? *radius : 0;
  follow_kind(world, entity);
  mt_world_refile(world, entity);
}

bool mt_world_set_parent(mt_world *world, mt_entity *entity, const mt_entity *parent) {
  for (const mt_entity *above = parent; above; above = mt_world_find(world, above->parent))
    if (above == entity)
      return false;
  entity->parent = parent ? parent->id : 0;
  entity->offset = parent ? mt_vec_subtract(entity->position, parent->position) : mt_vec_all(0);
  return true;
}

void mt_world_set_map(mt_world *world, mt_map *map) {
  mt_navigation_forget(world);
  mt_map_free(world->own_map);
  world->map = world->own_map = map;
  if (map) {
    map->meter = &world->effort;
    map->up = world->schema->up;
  }
}

void mt_world_lend_map(mt_world *world, const mt_map *map) {
  world->map = map;
}

const mt_map *mt_world_map(const mt_world *world) {
  return world->map;
}

void mt_world_renew_anchor(const mt_world *world, mt_entity *entity) {
  const mt_kind *kind = mt_world_kind(world, entity);
  bool ballistic = kind->mover == MT_MOVER_BALLISTIC;
  double gravity = ballistic ? entity->gravity : 0;
  if (ballistic && entity->born == world->time && entity->speed > 0 &&
      mt_vec_equal(entity->velocity, mt_vec_all(0)))
    entity->velocity = mt_vec_scale(mt_vec_facing(entity->yaw, entity->pitch), entity->speed);
  mt_motion expected = mt_anchor_at(&entity->anchor, world->time);
  mt_vec astray = mt_vec_subtract(expected.position, entity->position);
  mt_vec turned = mt_vec_subtract(expected.velocity, entity->velocity);
  if (entity->anchor.gravity != gravity ||
      mt_vec_dot(astray, astray) + mt_vec_dot(turned, turned) > ANCHOR_TOLERANCE * ANCHOR_TOLERANCE)
    entity->anchor =
        (mt_anchor){entity->position, entity->velocity, gravity, world->time, kind->up};
}

/* A search's effort depends on the grid's history, which isn't saved, until the grid is tuned. A
 * pass that would be quick even if each search met every entity skips both tuning and counting. */
static void begin_pass(mt_world *world, size_t searches, bool is_tuned) {
  bool counts = (uint64_t)searches * world->entities.count > EFFORT_PER_PASS / MT_EFFORT_TEST;
  if (counts && !is_tuned)
    mt_world_tune(world);
  world->grid.meter = counts ? &world->effort : NULL;
  for (int name = 0; name < MT_BODY_GRIDS; name++)
    world->bodies[name].grid.meter = world->grid.meter;
  world->effort = 0;
}

void mt_world_begin_pass(mt_world *world, size_t searches) {
  begin_pass(world, searches, false);
}

void mt_world_next_pass(mt_world *world, size_t searches) {
  begin_pass(world, searches, world->grid.meter != NULL);
}

bool mt_world_has_effort(const mt_world *world) {
  return world->effort < EFFORT_PER_PASS + (uint64_t)EFFORT_PER_ENTITY * world->population;
}

void mt_world_compact(mt_world *world) {
  mt_entity *entities = world->entities.items;
  mt_grid_item *boxes = mt_world_grid(world)->boxes.items;
  size_t kept = 0;
  for (size_t index = 0; index < world->entities.count; index++) {
    if (entities[index].gone) {
      release(world, &entities[index]);
    } else if (kept++ != index) {
      entities[kept - 1] = entities[index];
      boxes[kept - 1] = boxes[index];
    }
  }
  world->entities.count = world->grid.boxes.count = kept;
  renew_guesses(world);
  mt_body_grids_renumber(world);
  mt_grid_refile(&world->grid);
}
