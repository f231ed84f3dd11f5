/* Contacts: the set of touching pairs, as a sorted list that each tick's is merged against. A pair
 * that met only in passing, as when a mover crosses a trigger, is in the list for one tick. */
#include "world/bodies.h"

/* What blocks or pushes stops short of an overlap, give or take this. */
#define RESTING 1e-5

enum { BOTH_ORDERS = 3 };

typedef struct partners {
  mt_world *world;
  const mt_entity *entity;
  mt_collider collider;
  bool swept;      /* it has moved, and may have crossed something */
  mt_pairs *pairs; /* NULL to look for crossings alone */
  bool failed;
} partners;

static bool can_touch(const mt_world *world, const mt_entity *entity) {
  return entity && !entity->gone && mt_world_kind(world, entity)->body != MT_BODY_NONE;
}

static bool is_trigger(const mt_world *world, const mt_entity *entity) {
  return mt_world_kind(world, entity)->body == MT_BODY_TRIGGER;
}

static mt_pair *find_pair(const mt_pairs *pairs, mt_pair pair) {
  return pairs->count ? bsearch(&pair, pairs->items, pairs->count, sizeof pair, mt_pair_compare)
                      : NULL;
}

/* Walks an entity's path in this tick backwards: each call gives the point before. */
static mt_vec step_back(const mt_world *world, const mt_entity *entity, uint32_t *bend) {
  if (*bend == 0)
    return entity->settled;
  const mt_bend *passed = &world->bends.items[*bend - 1];
  *bend = passed->before;
  return passed->point;
}

static mt_box path_box(const mt_world *world, const mt_entity *entity, double *length) {
  mt_vec after = entity->position;
  mt_box box = {after, after};
  *length = 0;
  for (uint32_t bend = entity->last_bend, more = 1; more;) {
    more = bend;
    mt_vec point = step_back(world, entity, &bend);
    box = mt_box_with(box, point);
    *length += mt_vec_distance(point, after);
    after = point;
  }
  return box;
}

/* Seen from the other, which is taken to have gone straight. Both keep an even pace. */
static bool crossed(const mt_world *world, const mt_entity *entity, const mt_entity *other) {
  if (other->last_bend && !entity->last_bend)
    return false; /* the other's own search knows better */
  mt_convex convex = mt_body_convex(world, other, entity);
  convex.center = mt_vec_all(0);
  convex.inset = -2 * MT_SLACK;
  mt_vec after = entity->position, end = mt_vec_subtract(after, other->position), normal;
  double length, behind = 0, fraction;
  path_box(world, entity, &length);
  for (uint32_t bend = entity->last_bend, more = length > 0; more;) {
    more = bend;
    mt_vec point = step_back(world, entity, &bend);
    behind += mt_vec_distance(point, after);
    mt_vec start =
        mt_vec_subtract(point, mt_vec_between(other->position, other->settled, behind / length));
    if (mt_convex_sweep(&convex, start, mt_vec_subtract(end, start), &fraction, &normal))
      return true;
    after = point;
    end = start;
  }
  return false;
}

static bool overlaps(const partners *search, const mt_entity *other) {
  const mt_world *world = search->world;
  const mt_kind *a = mt_world_kind(world, search->entity), *b = mt_world_kind(world, other);
  mt_collider collider = search->collider;
  if (a->blocks || b->blocks || (a->mass > 0 && b->mass > 0))
    collider.radius += RESTING;
  return mt_collider_overlaps(collider, search->entity->position, mt_world_collider(world, other),
                              other->position);
}

static void add_partner(void *context, uint32_t index) {
  partners *search = context;
  mt_world *world = search->world;
  const mt_entity *entity = search->entity, *other = &world->entities.items[index];
  if (other == entity || (other < entity && !search->swept) || !can_touch(world, other))
    return;
  mt_pair pair = mt_pair_of(entity->id, other->id);
  if (search->pairs && overlaps(search, other)) {
    if (other > entity && mt_world_meet(world, entity, other))
      search->failed |= !mt_array_push(search->pairs, pair);
  } else if (search->swept && (is_trigger(world, entity) || is_trigger(world, other)) &&
             mt_bodies_collide(world, entity, other) && crossed(world, entity, other) &&
             !find_pair(&world->contacts, pair)) {
    search->failed |= !mt_array_push(search->pairs ? &world->bumps : &world->touches.began, pair);
  }
}

static bool search_around(mt_world *world, const mt_entity *entity, mt_pairs *pairs) {
  partners search = {world, entity, mt_world_collider(world, entity), .pairs = pairs};
  mt_box box = {entity->position, entity->position};
  if (world->schema->has_triggers) {
    double length;
    box = path_box(world, entity, &length);
    search.swept = length > 0;
  }
  mt_grid_search(mt_world_grid(world), mt_box_grown(box, mt_collider_half(search.collider)),
                 add_partner, &search);
  return !search.failed;
}

static void sort_without_repeats(mt_pairs *pairs) {
  mt_pairs_sort(pairs, 0);
  size_t kept = 0;
  MT_EACH (pair, pairs)
    if (kept == 0 || mt_pair_compare(pair, &pairs->items[kept - 1]) != 0)
      pairs->items[kept++] = *pair;
  pairs->count = kept;
}

static bool add_bumps(mt_world *world, mt_pairs *pairs) {
  if (world->bumps.count == 0)
    return true;
  MT_EACH (pair, &world->bumps)
    if (can_touch(world, mt_world_find(world, pair->a)) &&
        can_touch(world, mt_world_find(world, pair->b)) && !mt_array_push(pairs, *pair))
      return false;
  sort_without_repeats(pairs);
  return true;
}

static bool find_contacts(mt_world *world, mt_pairs *pairs) {
  pairs->count = 0;
  mt_world_begin_pass(world, world->population);
  MT_EACH (entity, &world->entities) {
    if (!can_touch(world, entity))
      continue;
    if (!mt_world_has_effort(world) || pairs->count > world->limits.contacts) {
      world->touches.capped = true;
      break;
    }
    size_t first = pairs->count;
    if (!search_around(world, entity, pairs))
      return false;
    mt_pairs_sort(pairs, first);
  }
  if (!add_bumps(world, pairs))
    return false;
  if (pairs->count > world->limits.contacts) {
    pairs->count = world->limits.contacts;
    world->touches.capped = true;
  }
  return true;
}

static mt_touches *begin_touches(mt_world *world) {
  mt_touches *touches = &world->touches;
  touches->began.count = touches->ended.count = world->partners.count = 0;
  touches->capped = false;
  return touches;
}

const mt_touches *mt_world_touch(mt_world *world) {
  mt_touches *touches = begin_touches(world);
  /* Out of memory, the old contacts stand, and a later tick reports the difference. */
  if (!find_contacts(world, &world->next_contacts) ||
      !mt_array_reserve(&touches->began, world->next_contacts.count) ||
      !mt_array_reserve(&touches->ended, world->contacts.count))
    return touches;

  mt_pairs before = world->contacts, now = world->next_contacts;
  for (size_t old = 0, fresh = 0; old < before.count || fresh < now.count;) {
    int order = old == before.count  ? 1
                : fresh == now.count ? -1
                                     : mt_pair_compare(&before.items[old], &now.items[fresh]);
    if (order > 0) {
      touches->began.items[touches->began.count++] = now.items[fresh];
      now.items[fresh].apart = BOTH_ORDERS;
    }
    if (order < 0 && mt_world_find(world, before.items[old].a) &&
        mt_world_find(world, before.items[old].b))
      touches->ended.items[touches->ended.count++] =
          mt_pair_of(before.items[old].a, before.items[old].b);
    old += order <= 0;
    fresh += order >= 0;
  }
  world->contacts = now;
  world->next_contacts = before;
  return touches;
}

static void find_crossings(mt_world *world, uint32_t id) {
  const mt_entity *entity = mt_world_find(world, id);
  if (can_touch(world, entity) && mt_world_has_effort(world))
    search_around(world, entity, NULL);
}

const mt_touches *mt_world_touch_last(mt_world *world) {
  const mt_moves *moves = &world->moves;
  mt_touches *touches = begin_touches(world);
  if (!world->schema->has_triggers || moves->hits.count + moves->expired.count == 0)
    return touches;
  mt_world_begin_pass(world, moves->hits.count + moves->expired.count);
  MT_EACH (hit, &moves->hits)
    find_crossings(world, hit->projectile);
  MT_EACH (id, &moves->expired)
    find_crossings(world, *id);
  sort_without_repeats(&touches->began);
  if (!mt_array_reserve(&world->contacts, world->contacts.count + touches->began.count))
    touches->began.count = 0;
  MT_EACH (pair, &touches->began)
    world->contacts.items[world->contacts.count++] = (mt_pair){pair->a, pair->b, BOTH_ORDERS};
  if (touches->began.count > 0)
    mt_pairs_sort(&world->contacts, 0);
  return touches;
}

void mt_world_forget_touches(mt_world *world) {
  begin_touches(world);
  world->contacts.count = 0;
}

bool mt_world_tell_touch(mt_world *world, uint32_t a, uint32_t b, bool touching) {
  mt_pair *pair = find_pair(&world->contacts, mt_pair_of(a, b));
  if (!pair)
    pair = find_pair(&world->touches.ended, mt_pair_of(a, b));
  uint32_t order = a < b ? 1 : 2;
  if (!pair || !(pair->apart & order) == touching)
    return false;
  pair->apart ^= order;
  return true;
}

static void list_both_orders(mt_pairs *list, const mt_pairs *pairs) {
  MT_EACH (pair, pairs) {
    list->items[list->count++] = *pair;
    list->items[list->count++] = (mt_pair){.a = pair->b, .b = pair->a};
  }
}

/* The list is made once for all who go in a tick, so that many deaths cost no more than one each.
 */
uint32_t mt_world_next_partner(mt_world *world, uint32_t id, uint32_t after) {
  mt_pairs *list = &world->partners;
  if (list->count == 0 &&
      mt_array_reserve(list, 2 * (world->contacts.count + world->touches.ended.count))) {
    list_both_orders(list, &world->contacts);
    list_both_orders(list, &world->touches.ended);
    mt_pairs_sort(list, 0);
  }
  mt_pair last = {.a = id, .b = after};
  size_t at;
  MT_LOWER_BOUND(at, list->count, mt_pair_compare(&list->items[at], &last) <= 0);
  return at < list->count && list->items[at].a == id ? list->items[at].b : 0;
}
