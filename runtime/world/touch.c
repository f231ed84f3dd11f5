/* Contacts: the set of overlapping pairs, as a sorted list that each tick's is merged against. */
#include "world/internal.h"

typedef struct partners {
  const mt_world *world;
  const mt_entity *entity;
  mt_collider collider;
  mt_pairs *pairs;
  bool failed;
} partners;

static bool can_touch(const mt_world *world, const mt_entity *entity) {
  return !entity->gone && mt_world_kind(world, entity)->body != MT_BODY_NONE;
}

static void add_partner(void *context, uint32_t index) {
  partners *search = context;
  const mt_entity *entity = search->entity, *other = &search->world->entities.items[index];
  if (other > entity && can_touch(search->world, other) &&
      mt_collider_overlaps(search->collider, entity->position,
                           mt_world_collider(search->world, other), other->position))
    search->failed |= !mt_array_push(search->pairs, (mt_pair){entity->id, other->id});
}

static int compare_pairs(const void *a, const void *b) {
  const mt_pair *left = a, *right = b;
  if (left->a != right->a)
    return left->a < right->a ? -1 : 1;
  return (left->b > right->b) - (left->b < right->b);
}

static bool find_contacts(mt_world *world, mt_pairs *pairs) {
  pairs->count = 0;
  mt_world_begin_pass(world, world->population);
  MT_EACH (entity, &world->entities) {
    if (!can_touch(world, entity))
      continue;
    if (!mt_world_has_effort(world)) {
      world->touches.capped = true;
      break;
    }
    size_t first = pairs->count;
    partners search = {world, entity, mt_world_collider(world, entity), pairs, false};
    mt_grid_search(&world->grid, mt_box_around(entity->position, mt_collider_half(search.collider)),
                   add_partner, &search);
    if (search.failed)
      return false;
    if (pairs->count > first + 1)
      qsort(pairs->items + first, pairs->count - first, sizeof(mt_pair), compare_pairs);
    if (pairs->count > world->limits.contacts) {
      pairs->count = world->limits.contacts;
      world->touches.capped = true;
      break;
    }
  }
  return true;
}

const mt_touches *mt_world_touch(mt_world *world) {
  mt_touches *touches = &world->touches;
  touches->began.count = touches->ended.count = 0;
  touches->capped = false;
  /* Out of memory, the old contacts stand, and a later tick reports the difference. */
  if (!find_contacts(world, &world->next_contacts) ||
      !mt_array_reserve(&touches->began, world->next_contacts.count) ||
      !mt_array_reserve(&touches->ended, world->contacts.count))
    return touches;

  mt_pairs before = world->contacts, now = world->next_contacts;
  for (size_t old = 0, fresh = 0; old < before.count || fresh < now.count;) {
    int order = old == before.count  ? 1
                : fresh == now.count ? -1
                                     : compare_pairs(&before.items[old], &now.items[fresh]);
    if (order > 0)
      touches->began.items[touches->began.count++] = now.items[fresh];
    if (order < 0 && mt_world_find(world, before.items[old].a) &&
        mt_world_find(world, before.items[old].b))
      touches->ended.items[touches->ended.count++] = before.items[old];
    old += order <= 0;
    fresh += order >= 0;
  }
  world->contacts = now;
  world->next_contacts = before;
  return touches;
}

void mt_world_forget_touches(mt_world *world) {
  world->contacts.count = 0;
}
