/* Everyone's views at once. The rules are visibility.c's, but here nobody pays for a look at every
 * entity: a view is a set of bits, marked from what all may see, what the viewer's group owns, and
 * what the spatial hash finds around the group's eyes. A group's share is worked out once. */
#include "room/view.h"

#include "room/seat.h"
#include "room/subject.h"
#include "room/visibility.h"

typedef MT_ARRAY(uint64_t) bits;

typedef struct candidate {
  double distance;
  uint32_t index;
} candidate;

/* Working memory. Numbers are indexes into the world's entities. */
typedef struct mt_sight {
  bits public, group, own;
  mt_ids asked;      /* those whose kind has a function */
  mt_ids next_owned; /* chains each seat's from its `first_owned`; plus 1, so that 0 ends */
  mt_ids nearby;
  MT_ARRAY(candidate) candidates;
  const mt_entity *entities;
  size_t count, words;
  double reach; /* the longest range of any kind, or -1 */
} mt_sight;

static void mark(bits *set, size_t index) {
  set->items[index / 64] |= UINT64_C(1) << index % 64;
}

static bool is_marked(const bits *set, size_t index) {
  return set->items[index / 64] >> index % 64 & 1;
}

static const mt_visibility *rule_of(const mt_room *room, const mt_entity *entity) {
  return &room->schema->kinds.items[entity->kind].visible;
}

static bool classify_entities(mt_room *room, mt_sight *sight) {
  sight->entities = mt_world_entities(room->world, &sight->count);
  sight->words = sight->count / 64 + 1;
  if (!mt_array_reserve(&sight->public, sight->words) ||
      !mt_array_reserve(&sight->group, sight->words) ||
      !mt_array_reserve(&sight->own, sight->words) ||
      !mt_array_reserve(&sight->asked, sight->count) ||
      !mt_array_reserve(&sight->next_owned, sight->count) ||
      !mt_array_reserve(&sight->candidates, sight->count))
    return false;
  memset(sight->public.items, 0, sight->words * sizeof(uint64_t));
  sight->asked.count = 0;
  sight->reach = -1;
  for (uint32_t i = 0; i < sight->count; i++) {
    const mt_visibility *rule = rule_of(room, &sight->entities[i]);
    if (rule->audience == MT_VISIBLE_ALL) {
      mark(&sight->public, i);
    } else if (rule->audience == MT_VISIBLE_FUNCTION) {
      sight->asked.items[sight->asked.count++] = i;
    } else if (rule->audience != MT_VISIBLE_NONE) {
      mt_seat *owner = mt_seat_find(room, sight->entities[i].owner);
      if (owner) {
        sight->next_owned.items[i] = owner->first_owned;
        owner->first_owned = i + 1;
      }
      if (rule->audience == MT_VISIBLE_NEAR)
        sight->reach = mt_max(sight->reach, rule->range);
    }
  }
  return true;
}

static void mark_owned(const mt_room *room, const mt_sight *sight, const mt_seat *owner,
                       bool for_mates, bits *set) {
  for (uint32_t link = owner->first_owned; link; link = sight->next_owned.items[link - 1]) {
    if (!for_mates || rule_of(room, &sight->entities[link - 1])->audience != MT_VISIBLE_OWNER)
      mark(set, link - 1);
  }
}

static void mark_around(const mt_room *room, mt_sight *sight, const mt_seat *seat) {
  mt_vec eye;
  if (sight->reach < 0 || !mt_visibility_eye(room, seat, &eye) ||
      !mt_world_in_range(room->world, eye, sight->reach, &sight->nearby))
    return;
  MT_EACH (index, &sight->nearby) {
    const mt_entity *entity = &sight->entities[*index];
    const mt_visibility *rule = rule_of(room, entity);
    if (rule->audience == MT_VISIBLE_NEAR && !is_marked(&sight->group, *index) &&
        mt_visibility_reaches(room, rule, eye, entity->position))
      mark(&sight->group, *index);
  }
}

static bool is_nearer(candidate a, candidate b) {
  return a.distance < b.distance || (a.distance == b.distance && a.index < b.index);
}

/* Quickselect: leaves the nearest `wanted` at the front, in any order. */
static void select_nearest(candidate *items, size_t count, size_t wanted) {
  mt_random random = {count};
  for (size_t low = 0, high = count; high - low > 1 && wanted > low && wanted < high;) {
    candidate *chosen = &items[low + mt_random_below(&random, high - low)];
    candidate pivot = *chosen;
    *chosen = items[high - 1];
    size_t split = low;
    for (size_t i = low; i < high - 1; i++) {
      candidate item = items[i];
      if (is_nearer(item, pivot)) {
        items[i] = items[split];
        items[split++] = item;
      }
    }
    items[high - 1] = items[split];
    items[split] = pivot;
    if (wanted <= split)
      high = split;
    else
      low = split + 1;
  }
}

/* Lists the marked entities as candidates, in order. */
static void list_marked(mt_sight *sight) {
  sight->candidates.count = 0;
  for (size_t word = 0; word < sight->words; word++) {
    for (uint64_t rest = sight->own.items[word]; rest; rest &= rest - 1)
      sight->candidates.items[sight->candidates.count++].index =
          (uint32_t)(word * 64 + __builtin_ctzll(rest));
  }
}

static void keep_nearest(const mt_room *room, mt_sight *sight, const mt_seat *viewer,
                         size_t wanted) {
  mt_vec eye = {0};
  mt_visibility_eye(room, viewer, &eye);
  MT_EACH (item, &sight->candidates) {
    const mt_entity *entity = &sight->entities[item->index];
    item->distance =
        entity->id == viewer->player.avatar ? -1 : mt_vec_distance(eye, entity->position);
  }
  select_nearest(sight->candidates.items, sight->candidates.count, wanted);
  memset(sight->own.items, 0, sight->words * sizeof(uint64_t));
  for (size_t i = 0; i < wanted; i++)
    mark(&sight->own, sight->candidates.items[i].index);
  list_marked(sight);
}

static bool view_entities(mt_room *room, mt_sight *sight, mt_seat *viewer) {
  memcpy(sight->own.items, sight->group.items, sight->words * sizeof(uint64_t));
  mark_owned(room, sight, viewer, false, &sight->own);
  MT_EACH (index, &sight->asked) {
    if (mt_visibility_sees_entity(room, viewer, &sight->entities[*index]))
      mark(&sight->own, *index);
  }
  list_marked(sight);
  if (sight->candidates.count > room->vm->limits.snapshot_entities)
    keep_nearest(room, sight, viewer, room->vm->limits.snapshot_entities);

  mt_view *view = &viewer->view;
  if (!mt_array_reserve(&view->entities, sight->candidates.count))
    return false;
  view->entities.count = 0;
  MT_EACH (item, &sight->candidates) {
    const mt_entity *entity = &sight->entities[item->index];
    const mt_record *fields = &room->schema->kinds.items[entity->kind].fields;
    uint64_t shown = fields->visibility_bits
                         ? mt_visibility_of_fields(room, fields, viewer, mt_sighted_entity(entity))
                         : 0;
    view->entities.items[view->entities.count++] = (mt_sighting){item->index, shown};
  }
  return true;
}

static bool view_players(mt_room *room, mt_seat *viewer) {
  const mt_record *fields = &room->schema->player_fields;
  mt_view *view = &viewer->view;
  view->players.count = 0;
  for (size_t i = 0; fields->visibility_bits && i < room->seats.count; i++) {
    const mt_seat *seat = room->seats.items[i];
    mt_sighted sighted = {mt_handle_of_seat(seat, MT_HANDLE_PLAYER), seat->player.id,
                          mt_world_find(room->world, seat->player.avatar)};
    uint64_t shown = mt_visibility_of_fields(room, fields, viewer, sighted);
    if (!mt_array_push(&view->players, shown))
      return false;
  }
  return true;
}

/* Without `only`, all who listen get a view. */
static bool gets_view(const mt_seat *seat, const mt_seat *only) {
  return only ? seat == only : mt_seat_is_listening(seat);
}

static void view_for_group(mt_room *room, mt_sight *sight, mt_seat *first, const mt_seat *only) {
  memcpy(sight->group.items, sight->public.items, sight->words * sizeof(uint64_t));
  mt_seat *seat = first;
  do {
    mark_owned(room, sight, seat, true, &sight->group);
    mark_around(room, sight, seat);
    seat = seat->mate;
  } while (seat != first);
  do {
    if (gets_view(seat, only) && view_entities(room, sight, seat) && view_players(room, seat)) {
      seat->view.room = mt_visibility_of_fields(room, &room->schema->room_fields, seat,
                                                (mt_sighted){.handle = MT_HANDLE_OF_ROOM});
      seat->shown = &seat->view;
    }
    seat = seat->mate;
  } while (seat != first);
}

static bool all_see_the_same(const mt_room *room) {
  return !room->schema->hides &&
         mt_world_population(room->world) <= room->vm->limits.snapshot_entities;
}

static bool view_everything(const mt_room *room, mt_view *view, uint64_t shown) {
  size_t count, players = room->schema->player_fields.visibility_bits ? room->seats.count : 0;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  if (!mt_array_reserve(&view->entities, count) || !mt_array_reserve(&view->players, players))
    return false;
  view->entities.count = 0;
  for (uint32_t i = 0; i < count; i++) {
    if (!entities[i].gone)
      view->entities.items[view->entities.count++] = (mt_sighting){i, shown};
  }
  for (view->players.count = 0; view->players.count < players;)
    view->players.items[view->players.count++] = shown;
  view->room = shown;
  return true;
}

static void make_views(mt_room *room, const mt_seat *only) {
  bool wanted = false;
  MT_EACH (seat, &room->seats) {
    (*seat)->shown = NULL;
    (*seat)->first_owned = 0;
    wanted |= room->snapshot_due && gets_view(*seat, only);
  }
  if (!wanted)
    return;
  if (all_see_the_same(room)) {
    bool made = view_everything(room, &room->shared_view, 0);
    MT_EACH (seat, &room->seats)
      (*seat)->shown = made && gets_view(*seat, only) ? &room->shared_view : NULL;
    return;
  }
  if (!room->sight)
    room->sight = calloc(1, sizeof *room->sight);
  if (!room->sight || !classify_entities(room, room->sight))
    return;
  MT_EACH (seat, &room->seats) {
    if (gets_view(*seat, only) && !(*seat)->shown)
      view_for_group(room, room->sight, *seat, only);
  }
}

void mt_visibility_make_views(mt_room *room) {
  make_views(room, NULL);
}

void mt_visibility_make_view_of(mt_room *room, const mt_seat *seat) {
  room->snapshot_due = true;
  make_views(room, seat);
}

void mt_visibility_free(mt_room *room) {
  mt_view_free(&room->shared_view);
  mt_sight *sight = room->sight;
  if (!sight)
    return;
  mt_array_free(&sight->public);
  mt_array_free(&sight->group);
  mt_array_free(&sight->own);
  mt_array_free(&sight->asked);
  mt_array_free(&sight->next_owned);
  mt_array_free(&sight->nearby);
  mt_array_free(&sight->candidates);
  free(sight);
}

bool mt_room_snapshot_due(const mt_room *room) {
  return room->snapshot_due;
}

const mt_view *mt_room_view(const mt_room *room, const mt_player *viewer) {
  _Static_assert(offsetof(mt_seat, player) == 0, "a player is the start of a seat");
  return room->snapshot_due && viewer ? ((const mt_seat *)viewer)->shown : NULL;
}

bool mt_room_view_all(const mt_room *room, mt_view *view) {
  return view_everything(room, view, UINT64_MAX);
}
