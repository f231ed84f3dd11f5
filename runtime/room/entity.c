#include "room/entity.h"

#include "room/argument.h"
#include "room/dispatch.h"
#include "room/field.h"
#include "room/report.h"
#include "room/seat.h"

static void remove_entity(mt_room *room, uint32_t id) {
  mt_entity *entity = mt_world_find(room->world, id);
  if (!entity)
    return;
  mt_seat *owner = entity->is_avatar ? mt_seat_find(room, entity->owner) : NULL;
  if (owner)
    mt_seat_set_avatar(room, owner, NULL);
  room->packed_bytes -=
      mt_field_packed_bytes(&room->schema->kinds.items[entity->kind].fields, entity->fields);
  mt_world_remove(room->world, entity);
  mt_subject_forget(room, mt_handle_of_entity(id));
  room->removed_any = true;
}

/* An entity whose `destroy` handlers are running. These form a list up the C stack. */
typedef struct mt_dying {
  uint32_t id;
  const struct mt_dying *outer;
} mt_dying;

static int announce_destroy(lua_State *L) {
  const mt_dying *dying = lua_touserdata(L, 1);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, dying->id);
  mt_dispatch(L, mt_room_of(L)->program->on[MT_ON_DESTROY], 1, 0);
  return 0;
}

void mt_entity_destroy(mt_room *room, uint32_t id) {
  for (const mt_dying *other = room->dying; other; other = other->outer) {
    if (other->id == id)
      return;
  }
  if (room->program->on[MT_ON_DESTROY].count > 0 && mt_world_find(room->world, id)) {
    mt_dying dying = {id, room->dying};
    room->dying = &dying;
    mt_dispatch_guard(room, announce_destroy, &dying);
    room->dying = dying.outer;
  }
  remove_entity(room, id);
}

static bool is_placement(const char *key) {
  return strcmp(key, "parent") == 0 || (key[0] >= 'x' && key[0] <= 'z' && key[1] == '\0');
}

/* (entity, values). The position is set already, and the parent comes last, which keeps the result
 * the same whatever order the table's keys come in. */
static int assign_values(lua_State *L) {
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
    if (!is_placement((const char *)mt_argument_string(L, -2, "a key of room:spawn's values").data))
      mt_subject_assign(L);
  }
  lua_pushliteral(L, "parent");
  lua_pushvalue(L, -1);
  if (lua_rawget(L, 2) != LUA_TNIL)
    mt_subject_assign(L);
  return 0;
}

/* An axis that the values leave out is the parent's, or else 0. */
static mt_vec starting_position(lua_State *L, int values) {
  static const char *const axes[] = {"x", "y", "z"};
  mt_vec position = {0};
  if (lua_getfield(L, values, "parent") != LUA_TNIL)
    position = mt_argument_entity(L, -1, "parent")->position;
  for (int axis = 0; axis < 3; axis++) {
    if (lua_getfield(L, values, axes[axis]) != LUA_TNIL)
      position.at[axis] = mt_argument_number(L, -1, axes[axis]);
  }
  lua_pop(L, 4);
  return position;
}

int mt_entity_spawn(lua_State *L) {
  mt_subject_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:spawn");
  uint32_t kind = mt_argument_kind(L, 2);
  lua_settop(L, 3);
  bool has_values = !lua_isnil(L, 3);
  if (has_values && !lua_istable(L, 3))
    mt_argument_refuse(L, 3, "the values of room:spawn", "a table, like { x = 1, y = 2 }");
  mt_vec position = has_values ? starting_position(L, 3) : mt_vec_all(0);

  mt_vm_reserve(L, 0);
  mt_error error;
  const mt_entity *entity = mt_world_spawn(room->world, kind, position, &error);
  if (!entity)
    mt_vm_raise(L, "%s", error.text);
  uint32_t id = entity->id;
  mt_room_account(room);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, id);

  if (has_values) {
    lua_pushcfunction(L, assign_values);
    lua_pushvalue(L, 4);
    lua_pushvalue(L, 3);
    if (lua_pcall(L, 2, 0, 0) != LUA_OK) {
      remove_entity(room, id); /* a mistake leaves no half-made entity behind */
      return lua_error(L);
    }
  }
  lua_pushvalue(L, 4);
  mt_dispatch(L, room->program->on[MT_ON_SPAWN], 1, 1);
  return 1;
}

int mt_entity_move_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  uint32_t spent = mt_dispatch_time_spent(room);
  const mt_moves *moves = mt_world_move(room->world, room->time, 1 / room->schema->tick_rate);
  mt_dispatch_excuse(room, spent);
  if (moves->stalled > 0)
    mt_report_fault(
        room, NULL,
        "too many movers are heaped together, or among too many walls, so the newest "
        "stand still, or vanish if they are projectiles; spawn fewer, or spread them out");
  mt_handlers on_hit = room->program->on[MT_ON_HIT];
  MT_EACH (strike, &moves->strikes) {
    if (on_hit.count > 0 && mt_world_find(room->world, strike->projectile)) {
      mt_subject_push_live(L, MT_HANDLE_ENTITY, strike->projectile);
      mt_subject_push_live(L, MT_HANDLE_ENTITY, strike->target);
      mt_push_point(L, strike->point);
      mt_dispatch(L, on_hit, 3, 1);
    }
    mt_entity_destroy(room, strike->projectile);
  }
  MT_EACH (id, &moves->expired) {
    mt_entity_destroy(room, *id);
  }
  return 0;
}

static void announce_contact(lua_State *L, mt_handlers handlers, uint32_t a, uint32_t b) {
  const mt_world *world = mt_room_of(L)->world;
  if (handlers.count == 0 || !mt_world_find(world, a) || !mt_world_find(world, b))
    return;
  mt_subject_push_live(L, MT_HANDLE_ENTITY, a);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, b);
  mt_dispatch(L, handlers, 2, 2);
}

static void announce_contacts(lua_State *L, mt_handlers handlers, const mt_pairs *pairs) {
  MT_EACH (pair, pairs) {
    announce_contact(L, handlers, pair->a, pair->b);
    announce_contact(L, handlers, pair->b, pair->a);
  }
}

int mt_entity_touch_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  const mt_handlers *on = room->program->on;
  if (on[MT_ON_TOUCH].count == 0 && on[MT_ON_UNTOUCH].count == 0) {
    mt_world_forget_touches(room->world);
    return 0;
  }
  uint32_t spent = mt_dispatch_time_spent(room);
  const mt_touches *touches = mt_world_touch(room->world);
  mt_dispatch_excuse(room, spent);
  if (touches->capped) {
    mt_error error;
    mt_error_set(
        &error,
        "more than %u pairs of entities touch (contacts), or too many are heaped together, "
        "so some get no `touch`; give body = \"none\" to kinds that need none",
        room->vm->limits.contacts);
    mt_report_fault(room, NULL, error.text);
  }
  announce_contacts(L, on[MT_ON_UNTOUCH], &touches->ended);
  announce_contacts(L, on[MT_ON_TOUCH], &touches->began);
  return 0;
}
