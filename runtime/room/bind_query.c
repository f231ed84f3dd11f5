#include "room/bind_query.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/inputs.h"
#include "room/sketch.h"
#include "room/subject.h"

/* One kind, a list of them, or nil for all. */
static const bool *check_kinds(lua_State *L, int index) {
  if (lua_isnoneornil(L, index))
    return NULL;
  mt_room *room = mt_room_of(L);
  memset(room->kind_filter, 0, room->schema->kinds.count * sizeof(bool));
  if (!lua_istable(L, index)) {
    room->kind_filter[mt_argument_kind(L, index)] = true;
    return room->kind_filter;
  }
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    room->kind_filter[mt_argument_kind(L, -1)] = true;
  return room->kind_filter;
}

/* Whether the layer at the index is the kind's. It must be some kind's. */
static bool is_layer_of(lua_State *L, int index, const mt_kind *kind) {
  const char *name = (const char *)mt_argument_string(L, index, "a layer").data;
  const mt_schema *schema = mt_room_of(L)->schema;
  if (kind)
    return strcmp(kind->layer, name) == 0;
  MT_EACH (other, &schema->kinds)
    if (strcmp(other->layer, name) == 0)
      return true;
  mt_suggestion suggestion = {.word = name};
  MT_EACH (other, &schema->kinds)
    mt_suggestion_offer(&suggestion, other->layer);
  if (strcmp(name, "map") != 0)
    mt_vm_raise(L, "no kind has the layer \"%.64s\"%s", name, mt_suggestion_phrase(&suggestion));
  return false;
}

/* One layer or a list. With no kind, it checks them all. */
static bool has_layer_of(lua_State *L, int index, const mt_kind *kind) {
  if (!lua_istable(L, index))
    return is_layer_of(L, index, kind);
  bool found = false;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    found |= is_layer_of(L, -1, kind);
  return found;
}

/* Narrows the kinds, which are NULL for all, to those of some layers. */
static const bool *check_layers(lua_State *L, int index, const bool *kinds) {
  if (lua_isnil(L, index))
    return kinds;
  mt_room *room = mt_room_of(L);
  has_layer_of(L, index, NULL);
  for (size_t i = 0; i < room->schema->kinds.count; i++)
    room->kind_filter[i] =
        (!kinds || kinds[i]) && has_layer_of(L, index, &room->schema->kinds.items[i]);
  return room->kind_filter;
}

/* The options `kind`, `ignore`, `filter` and `layer`, which lie in that order from `first`. Read
 * them last: the result is in the room's working memory, which the next script to run may use. */
static mt_filter check_filter(lua_State *L, int first) {
  mt_room *room = mt_room_of(L);
  if (!lua_isnil(L, first + 2) && !lua_isfunction(L, first + 2))
    mt_argument_refuse(L, first + 2, "filter", "a function");
  mt_argument_ids(L, first + 1, MT_HANDLE_ENTITY, "ignore");
  return (mt_filter){check_layers(L, first + 3, check_kinds(L, first)), room->ids.items,
                     room->ids.count};
}

/* A range or radius, in which math.huge means "everything". */
static double check_reach(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) == LUA_TNUMBER && lua_tonumber(L, index) == INFINITY)
    return MT_WORLD_LIMIT;
  return mt_argument_length(L, index, what);
}

/* Pushes a copy that the collector owns. */
static void *push_copy(lua_State *L, const void *items, size_t size) {
  void *copy = lua_newuserdatauv(L, size, 0);
  return size > 0 ? memcpy(copy, items, size) : copy;
}

static bool passes(lua_State *L, int filter, uint32_t entity) {
  const mt_world *world = mt_room_of(L)->world;
  if (!mt_world_find(world, entity))
    return false;
  lua_pushvalue(L, filter);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, entity);
  lua_call(L, 1, 1);
  bool passed = lua_toboolean(L, -1);
  lua_pop(L, 1);
  return passed && mt_world_find(world, entity);
}

static bool first_that_passes(lua_State *L, const mt_raycast *cast, int filter, mt_hit *hit) {
  mt_room *room = mt_room_of(L);
  if (!mt_world_raycast_all(room->world, cast, &room->hits))
    mt_vm_raise_memory(L);
  size_t count = room->hits.count;
  const mt_hit *hits = push_copy(L, room->hits.items, count * sizeof *hits);
  for (size_t i = 0; i < count; i++) {
    *hit = hits[i];
    if (hit->entity == 0 || passes(L, filter, hit->entity))
      return true;
  }
  return false;
}

static void push_hit(lua_State *L, const mt_hit *hit) {
  static const char *const names[] = {"x", "y", "z", "distance"};
  lua_createtable(L, 0, 6);
  for (int i = 0; i < 4; i++) {
    lua_pushnumber(L, i < 3 ? hit->point.at[i] : hit->distance);
    lua_setfield(L, -2, names[i]);
  }
  mt_push_point(L, hit->normal);
  lua_setfield(L, -2, "normal");
  mt_subject_push_live(L, MT_HANDLE_ENTITY, hit->entity);
  lua_setfield(L, -2, "entity");
}

int mt_query_raycast(lua_State *L) {
  enum { FROM, DIR, RANGE, KIND, IGNORE, FILTER, LAYER, ENTITIES, AS_SEEN_BY };
  static const char *const names[] = {"from",   "dir",   "range",    "kind",       "ignore",
                                      "filter", "layer", "entities", "as_seen_by", NULL};
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_of(L);
  int options = mt_argument_options(L, 2, "room:raycast", names);
  mt_raycast cast = {.range = INFINITY};
  cast.from = mt_argument_point(L, options + FROM, "a raycast's from");
  cast.direction = mt_argument_point(L, options + DIR, "a raycast's dir");
  if (!lua_isnil(L, options + RANGE))
    cast.range = check_reach(L, options + RANGE, "a raycast's range");
  cast.map_only = !lua_isnil(L, options + ENTITIES) && !lua_toboolean(L, options + ENTITIES);
  if (!lua_isnil(L, options + AS_SEEN_BY)) {
    const mt_seat *viewer = mt_argument_player(L, options + AS_SEEN_BY, "as_seen_by");
    cast.rewind = mt_inputs_view_tick(room, viewer, &cast.view_tick);
    cast.from = mt_inputs_eye(room, viewer, cast.from);
  }
  cast.filter = check_filter(L, options + KIND);

  mt_hit hit;
  bool hits = lua_isnil(L, options + FILTER) ? mt_world_raycast(room->world, &cast, &hit)
                                             : first_that_passes(L, &cast, options + FILTER, &hit);
  if (!lua_isnil(L, options + AS_SEEN_BY) && mt_sketches_are_watched(room))
    mt_sketches_add_shot(room, &cast, hits ? &hit : NULL);
  if (hits)
    push_hit(L, &hit);
  else
    lua_pushnil(L);
  return 1;
}

static bool has_member(lua_State *L, int table, const char *name) {
  bool present = lua_istable(L, table) && lua_getfield(L, table, name) != LUA_TNIL;
  lua_pop(L, lua_istable(L, table));
  return present;
}

/* `box` is {min, max}, as a wall is, or a size {x, y, z} around `center`. Without z it is endlessly
 * tall. Returns half its size. */
static mt_vec check_box(lua_State *L, int box, int center_option, mt_vec *center) {
  if (!has_member(L, box, "min")) {
    *center = mt_argument_point(L, center_option, "a query's center");
    mt_vec half = mt_vec_scale(mt_argument_point(L, box, "a query's box"), 0.5);
    half.z = has_member(L, box, "z") ? half.z : MT_WORLD_LIMIT;
    return mt_vec_of(fabs(half.x), fabs(half.y), fabs(half.z));
  }
  int min = lua_gettop(L) + 1, max = min + 1;
  lua_getfield(L, box, "min");
  lua_getfield(L, box, "max");
  mt_vec corner = mt_argument_point(L, min, "the box's min");
  mt_box region = mt_box_with((mt_box){corner, corner}, mt_argument_point(L, max, "the box's max"));
  *center = mt_box_center(region);
  mt_vec half = mt_vec_subtract(region.max, *center);
  bool flat = lua_istable(L, min) && !has_member(L, min, "z") && !has_member(L, max, "z");
  half.z = flat ? MT_WORLD_LIMIT : half.z;
  return half;
}

int mt_query_region(lua_State *L) {
  enum { CENTER, RADIUS, BOX, KIND, IGNORE, FILTER, LAYER };
  static const char *const names[] = {"center", "radius", "box",   "kind",
                                      "ignore", "filter", "layer", NULL};
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_of(L);
  int options = mt_argument_options(L, 2, "room:query", names);
  bool is_box = !lua_isnil(L, options + BOX);
  if (is_box != lua_isnil(L, options + RADIUS))
    mt_vm_raise(L, "room:query needs either a radius or a box");
  mt_vec center, half = {0};
  if (is_box)
    half = check_box(L, options + BOX, options + CENTER, &center);
  else
    center = mt_argument_point(L, options + CENTER, "a query's center");
  double radius = is_box ? 0 : check_reach(L, options + RADIUS, "a query's radius");
  mt_filter filter = check_filter(L, options + KIND);
  if (is_box ? !mt_world_query_box(room->world, center, half, &filter, &room->neighbors)
             : !mt_world_query_sphere(room->world, center, radius, &filter, &room->neighbors))
    mt_vm_raise_memory(L);

  size_t count = room->neighbors.count;
  mt_neighbor *found = room->neighbors.items;
  if (!lua_isnil(L, options + FILTER)) {
    found = push_copy(L, found, count * sizeof *found);
    for (size_t i = 0; i < count; i++)
      found[i].entity = passes(L, options + FILTER, found[i].entity) ? found[i].entity : 0;
  }
  lua_createtable(L, (int)count, 0);
  for (size_t i = 0, kept = 0; i < count; i++) {
    mt_subject_push_live(L, MT_HANDLE_ENTITY, found[i].entity);
    if (lua_isnil(L, -1))
      lua_pop(L, 1);
    else
      lua_rawseti(L, -2, (lua_Integer)++kept);
  }
  return 1;
}

int mt_query_entities(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  const bool *kinds = check_kinds(L, 2);
  size_t count;
  const mt_entity *entities = mt_world_entities(mt_room_of(L)->world, &count);
  lua_newtable(L);
  for (size_t i = 0, kept = 0; i < count; i++) {
    if (!entities[i].gone && (!kinds || kinds[entities[i].kind])) {
      mt_subject_push_live(L, MT_HANDLE_ENTITY, entities[i].id);
      lua_rawseti(L, -2, (lua_Integer)++kept);
    }
  }
  return 1;
}
