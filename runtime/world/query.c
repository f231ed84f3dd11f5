#include "world/internal.h"

/* Longer than the world's diagonal. */
#define LONGEST_RAY (4 * MT_WORLD_LIMIT)

enum { SHORT_LIST = 16, FEW_ENTITIES = 32 };

/* A filter in use. Reading a long list of ignored ids for each candidate would be quadratic, so
 * that becomes a mark for each entity, if there is the memory. Free `marks`. */
typedef struct matcher {
  mt_filter filter;
  bool *marks; /* by index */
} matcher;

static matcher matcher_of(const mt_world *world, const mt_filter *filter) {
  matcher s = {filter ? *filter : (mt_filter){0}, NULL};
  if (s.filter.ignore_count > SHORT_LIST)
    s.marks = calloc(world->entities.count + 1, sizeof *s.marks);
  for (size_t i = 0; s.marks && i < s.filter.ignore_count; i++) {
    const mt_entity *ignored = mt_world_find(world, s.filter.ignore[i]);
    if (ignored)
      s.marks[ignored - world->entities.items] = true;
  }
  return s;
}

static bool passes(const matcher *s, const mt_entity *entity, uint32_t index) {
  if (s->filter.kinds && !s->filter.kinds[entity->kind])
    return false;
  if (s->marks)
    return !s->marks[index];
  for (size_t i = 0; i < s->filter.ignore_count; i++)
    if (s->filter.ignore[i] == entity->id)
      return false;
  return true;
}

static int compare_ranks(double distance, uint32_t id, double other_distance, uint32_t other_id) {
  if (distance != other_distance)
    return distance < other_distance ? -1 : 1;
  return (id > other_id) - (id < other_id);
}

static int compare_hits(const void *a, const void *b) {
  const mt_hit *left = a, *right = b;
  return compare_ranks(left->distance, left->entity, right->distance, right->entity);
}

static int compare_neighbors(const void *a, const void *b) {
  const mt_neighbor *left = a, *right = b;
  return compare_ranks(left->distance, left->entity, right->distance, right->entity);
}

typedef struct trace {
  mt_world *world;
  mt_ray ray; /* shortens to `nearest` */
  matcher matcher;
  const mt_entity *projectile; /* or NULL */
  bool rewind;
  double time;
  bool found, failed;
  mt_hit nearest;
  mt_hits *all; /* when set, entities go here and `nearest` stays the map's */
} trace;

static mt_hit hit_of(const trace *t, uint32_t entity, mt_impact impact) {
  return (mt_hit){entity, impact.distance,
                  mt_vec_along(t->ray.from, t->ray.direction, impact.distance), impact.normal};
}

static void accept(trace *t, mt_hit hit) {
  t->found = true;
  t->nearest = hit;
  t->ray.range = hit.distance;
}

static bool is_friendly(const mt_world *world, const mt_entity *projectile,
                        const mt_entity *other) {
  return other->owner == projectile->owner &&
         (mt_world_kind(world, other)->mover == MT_MOVER_BALLISTIC ||
          (other->is_avatar && other->owner != 0));
}

static void trace_entity(void *context, uint32_t index) {
  trace *t = context;
  const mt_entity *entity = &t->world->entities.items[index];
  if (entity->gone || mt_world_kind(t->world, entity)->body != MT_BODY_SOLID)
    return;
  mt_collider collider = mt_world_collider(t->world, entity);
  if (t->projectile) {
    if (is_friendly(t->world, t->projectile, entity) || entity->parent == t->projectile->id ||
        !mt_world_meet(t->world, t->projectile, entity))
      return;
    collider.radius += t->projectile->radius;
  }
  mt_vec at = t->rewind ? mt_history_position(t->world, entity, t->time) : entity->position;
  mt_impact impact;
  if (!mt_ray_collider(&t->ray, collider, at, &impact) || !passes(&t->matcher, entity, index))
    return;
  mt_hit hit = hit_of(t, entity->id, impact);
  if (t->found && compare_hits(&hit, &t->nearest) > 0)
    return;
  if (t->all)
    t->failed |= !mt_array_push(t->all, hit);
  else
    accept(t, hit);
}

static void run(trace *t, bool map_only) {
  if (mt_vec_equal(t->ray.direction, mt_vec_all(0)) || !(t->ray.range >= 0))
    return;
  mt_impact impact;
  bool meets_map = !t->projectile || mt_kind_meets_map(mt_world_kind(t->world, t->projectile));
  if (meets_map && mt_map_raycast(t->world->map, &t->ray, &impact))
    accept(t, hit_of(t, 0, impact));
  if (map_only)
    return;
  size_t count = t->world->entities.count;
  if (t->projectile || count > FEW_ENTITIES || t->world->moved.count < count / 4) {
    mt_grid_walk(mt_world_grid(t->world), &t->ray, t->projectile ? t->projectile->radius : 0,
                 trace_entity, t);
    return;
  }
  for (uint32_t index = 0; index < count; index++) /* sooner done than refiling them */
    trace_entity(t, index);
}

/* Scaled first, so that neither a huge direction nor a tiny one is lost when it is squared. */
static mt_vec direction_of(mt_vec a) {
  double largest = mt_max(fabs(a.x), mt_max(fabs(a.y), fabs(a.z)));
  return mt_vec_unit(mt_vec_bounded(mt_vec_of(a.x / largest, a.y / largest, a.z / largest)));
}

static trace trace_of(mt_world *world, const mt_raycast *cast) {
  return (trace){.world = world,
                 .ray = {mt_vec_bounded(cast->from), direction_of(cast->direction),
                         mt_min(LONGEST_RAY, cast->range)},
                 .matcher = matcher_of(world, &cast->filter),
                 .rewind = cast->rewind,
                 .time = cast->rewind ? mt_history_time(world, cast->view_tick) : 0};
}

bool mt_world_raycast(mt_world *world, const mt_raycast *cast, mt_hit *hit) {
  trace t = trace_of(world, cast);
  run(&t, cast->map_only);
  free(t.matcher.marks);
  *hit = t.nearest;
  return t.found;
}

mt_vec mt_world_seen_at(const mt_world *world, const mt_raycast *cast, const mt_entity *entity) {
  return cast->rewind ? mt_history_position(world, entity, mt_history_time(world, cast->view_tick))
                      : entity->position;
}

bool mt_world_raycast_all(mt_world *world, const mt_raycast *cast, mt_hits *hits) {
  trace t = trace_of(world, cast);
  t.all = hits;
  hits->count = 0;
  run(&t, cast->map_only);
  free(t.matcher.marks);
  if (hits->count > 1)
    qsort(hits->items, hits->count, sizeof(mt_hit), compare_hits);
  return !t.failed && (!t.found || mt_array_push(hits, t.nearest));
}

bool mt_world_sweep(mt_world *world, const mt_entity *projectile, mt_ray ray, mt_hit *hit) {
  trace t = {.world = world, .ray = ray, .projectile = projectile};
  run(&t, false);
  *hit = t.nearest;
  return t.found;
}

typedef struct gathering {
  const mt_entity *entities;
  mt_neighbors *candidates; /* with indexes in place of ids */
  bool failed;
} gathering;

/* Candidates are tested later, together, so that the waits for their memory overlap. */
static void gather(void *context, uint32_t index) {
  gathering *g = context;
  __builtin_prefetch(&g->entities[index].id);
  __builtin_prefetch(&g->entities[index].position.z);
  g->failed |= !mt_array_push(g->candidates, (mt_neighbor){.entity = index});
}

static bool query(mt_world *world, mt_vec center, mt_collider collider, const mt_filter *filter,
                  mt_neighbors *found) {
  gathering g = {world->entities.items, found, false};
  center = mt_vec_bounded(center);
  found->count = 0;
  if (collider.radius >= 0 && collider.core.x >= 0 && collider.core.y >= 0 && collider.core.z >= 0)
    mt_grid_search(mt_world_grid(world), mt_box_around(center, mt_collider_half(collider)), gather,
                   &g);
  matcher s = matcher_of(world, filter);
  size_t kept = 0;
  MT_EACH (candidate, found) {
    const mt_entity *entity = &g.entities[candidate->entity];
    if (!entity->gone && passes(&s, entity, candidate->entity) &&
        mt_collider_overlaps(collider, center, mt_world_collider(world, entity), entity->position))
      found->items[kept++] = (mt_neighbor){entity->id, mt_vec_distance(center, entity->position)};
  }
  free(s.marks);
  found->count = kept;
  if (kept > 1)
    qsort(found->items, kept, sizeof(mt_neighbor), compare_neighbors);
  return !g.failed;
}

bool mt_world_query_sphere(mt_world *world, mt_vec center, double radius, const mt_filter *filter,
                           mt_neighbors *found) {
  return query(world, center, (mt_collider){.radius = radius}, filter, found);
}

bool mt_world_query_box(mt_world *world, mt_vec center, mt_vec half, const mt_filter *filter,
                        mt_neighbors *found) {
  return query(world, center, (mt_collider){.core = half}, filter, found);
}

typedef struct range_search {
  const mt_entity *entities;
  mt_vec center;
  double range_squared;
  uint32_t *marks; /* a bit for each index */
} range_search;

static void mark_if_near(void *context, uint32_t index) {
  range_search *v = context;
  mt_vec apart = mt_vec_subtract(v->entities[index].position, v->center);
  if (mt_vec_dot(apart, apart) <= v->range_squared && !v->entities[index].gone)
    v->marks[index / 32] |= 1u << index % 32;
}

/* This runs for every viewer in every snapshot, so it sorts by setting bits and reading them back.
 * The bits lie in the list's own memory, past the longest that the list can get. */
bool mt_world_in_range(mt_world *world, mt_vec center, double range, mt_ids *indexes) {
  size_t count = world->entities.count, words = count / 32 + 1;
  indexes->count = 0;
  if (!mt_array_reserve(indexes, count + words))
    return false;
  range_search v = {world->entities.items, mt_vec_bounded(center), range * range,
                    indexes->items + count};
  memset(v.marks, 0, words * sizeof *v.marks);
  if (range >= 0)
    mt_grid_search(mt_world_grid(world), mt_box_around(v.center, mt_vec_all(range)), mark_if_near,
                   &v);
  for (uint32_t word = 0; word < words; word++)
    for (uint32_t bits = v.marks[word]; bits; bits &= bits - 1)
      indexes->items[indexes->count++] = word * 32 + (uint32_t)__builtin_ctz(bits);
  return true;
}
