/* An entity, as scripts see it. */
#include "room/advice.h"
#include "room/argument.h"
#include "room/bind_cue.h"
#include "room/bind_task.h"
#include "room/class.h"
#include "room/entity.h"
#include "room/seat.h"

enum {
  X,
  Y,
  Z,
  VX,
  VY,
  VZ,
  YAW,
  PITCH,
  ROLL,
  SPEED,
  RADIUS,
  ID,
  KIND,
  VALID,
  OWNER,
  PARENT,
  TARGET,
  GRAVITY,
  IGNORE,
  STATE
};

static const char *const properties[] = {"x",      "y",     "z",     "vx",     "vy",     "vz",
                                         "yaw",    "pitch", "roll",  "speed",  "radius", "id",
                                         "kind",   "valid", "owner", "parent", "target", "gravity",
                                         "ignore", "state", NULL};

static double *angle_of(mt_entity *entity, int property) {
  return property == YAW ? &entity->yaw : property == PITCH ? &entity->pitch : &entity->roll;
}

/* One entity, a list of several, or nil. */
static void push_ignored(lua_State *L, const mt_entity *entity) {
  int count = 0;
  lua_newtable(L);
  for (size_t i = 0; i < MT_MOST_IGNORED; i++) {
    if (mt_world_find(mt_room_of(L)->world, entity->ignored[i])) {
      mt_subject_push_live(L, MT_HANDLE_ENTITY, entity->ignored[i]);
      lua_rawseti(L, -2, ++count);
    }
  }
  if (count < 2)
    lua_rawgeti(L, -1, 1);
}

static void get(lua_State *L, const mt_subject *subject, int property) {
  mt_entity *entity = subject->entity;
  switch (property) {
  case X:
  case Y:
  case Z:
    lua_pushnumber(L, entity->position.at[property - X]);
    break;
  case VX:
  case VY:
  case VZ:
    lua_pushnumber(L, entity->velocity.at[property - VX]);
    break;
  case YAW:
  case PITCH:
  case ROLL:
    lua_pushnumber(L, *angle_of(entity, property));
    break;
  case SPEED:
    lua_pushnumber(L, entity->speed);
    break;
  case RADIUS:
    lua_pushnumber(L, entity->radius);
    break;
  case GRAVITY:
    lua_pushnumber(L, entity->gravity);
    break;
  case IGNORE:
    push_ignored(L, entity);
    break;
  case ID:
    lua_pushinteger(L, entity->id);
    break;
  case KIND:
    mt_subject_push_label(L, 1);
    break;
  case VALID:
    lua_pushboolean(L, true);
    break;
  case OWNER:
    mt_subject_push_live(L, MT_HANDLE_PLAYER, entity->owner);
    break;
  case PARENT:
    mt_subject_push_live(L, MT_HANDLE_ENTITY, entity->parent);
    break;
  case TARGET:
    if (entity->has_goal)
      mt_push_point(L, entity->goal);
    else
      mt_subject_push_live(L, MT_HANDLE_ENTITY, entity->target);
    break;
  default:
    mt_subject_push_slot(L, MT_SLOT_STATE);
  }
}

static void set_owner(lua_State *L, mt_entity *entity) {
  mt_room *room = mt_room_of(L);
  uint32_t owner = mt_argument_reference(L, -1, MT_HANDLE_PLAYER, "entity.owner");
  mt_seat *previous = mt_seat_find(room, entity->owner);
  if (previous && entity->is_avatar && owner != entity->owner)
    mt_seat_set_avatar(room, previous, NULL);
  entity->owner = owner;
}

static void set_target(lua_State *L) {
  bool is_point = lua_istable(L, -1);
  mt_vec goal = is_point ? mt_argument_point(L, lua_gettop(L), "entity.target") : mt_vec_all(0);
  mt_entity *entity = mt_argument_entity(L, 1, "entity.target");
  entity->target = is_point ? 0 : mt_argument_reference(L, -1, MT_HANDLE_ENTITY, "entity.target");
  entity->has_goal = is_point;
  entity->goal = goal;
}

static void set_size(lua_State *L, mt_entity *entity, int property) {
  bool follows = lua_isnil(L, -1);
  double size = follows ? 0 : mt_argument_length(L, -1, properties[property]);
  (property == SPEED ? mt_world_set_speed : mt_world_set_radius)(mt_room_of(L)->world, entity,
                                                                 follows ? NULL : &size);
}

static void set_gravity(lua_State *L, mt_entity *entity) {
  bool follows = lua_isnil(L, -1);
  double gravity = follows ? 0 : mt_argument_number(L, -1, "gravity");
  mt_world_set_gravity(mt_room_of(L)->world, entity, follows ? NULL : &gravity);
}

static void set_ignored(lua_State *L, mt_entity *entity) {
  const mt_ids *ids = &mt_room_of(L)->ids;
  mt_argument_ids(L, lua_gettop(L), MT_HANDLE_ENTITY, "entity.ignore");
  uint32_t ignored[MT_MOST_IGNORED] = {0};
  size_t count = 0;
  MT_EACH (id, ids) {
    if (*id && count == MT_MOST_IGNORED)
      mt_vm_raise(L, "entity.ignore takes %d entities at most; for more, use `layer` and `hits`",
                  MT_MOST_IGNORED);
    if (*id)
      ignored[count++] = *id;
  }
  memcpy(entity->ignored, ignored, sizeof ignored);
}

static bool set(lua_State *L, const mt_subject *subject, int property) {
  mt_world *world = mt_room_of(L)->world;
  mt_entity *entity = subject->entity;
  mt_vec vector = property <= Z ? entity->position : entity->velocity;
  switch (property) {
  case X:
  case Y:
  case Z:
    vector.at[property - X] = mt_argument_number(L, -1, properties[property]);
    mt_advise_on_position(L, entity, vector);
    mt_world_place(world, entity, vector);
    return true;
  case VX:
  case VY:
  case VZ:
    vector.at[property - VX] = mt_argument_number(L, -1, properties[property]);
    mt_advise_on_velocity(L, entity, property - VX, vector.at[property - VX]);
    mt_world_set_velocity(world, entity, vector);
    return true;
  case YAW:
  case PITCH:
  case ROLL:
    *angle_of(entity, property) = mt_argument_number(L, -1, properties[property]);
    return true;
  case SPEED:
  case RADIUS:
    set_size(L, entity, property);
    return true;
  case GRAVITY:
    set_gravity(L, entity);
    return true;
  case IGNORE:
    set_ignored(L, entity);
    return true;
  case OWNER:
    set_owner(L, entity);
    return true;
  case PARENT:
    if (!mt_world_set_parent(
            world, entity,
            mt_world_find(world, mt_argument_reference(L, -1, MT_HANDLE_ENTITY, "entity.parent"))))
      mt_vm_raise(L, "that parent would make the entity its own ancestor");
    return true;
  case TARGET:
    set_target(L);
    return true;
  case STATE:
    mt_argument_set_slot(L, MT_SLOT_STATE, "entity.state");
    return true;
  default:
    return false;
  }
}

static int destroy(lua_State *L) {
  uint32_t id = mt_argument_self(L, MT_HANDLE_ENTITY).handle.id;
  mt_entity_destroy(mt_room_acting(L, "entity:destroy"), id);
  return 0;
}

static int teleport(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ENTITY);
  mt_vec point = mt_argument_point(L, 2, "the place to teleport to");
  mt_world_teleport(mt_room_of(L)->world, mt_argument_entity(L, 1, "entity:teleport"), point);
  return 0;
}

/* An axis that is left out is 0, as in { z = 5 }. */
static int push(lua_State *L) {
  static const char *const axes[] = {"x", "y", "z"};
  mt_argument_self(L, MT_HANDLE_ENTITY);
  mt_room *room = mt_room_acting(L, "entity:push");
  mt_vec velocity = {0};
  bool given = false;
  for (int axis = 0; axis < 3 && lua_istable(L, 2); axis++) {
    if (lua_getfield(L, 2, axes[axis]) != LUA_TNIL) {
      velocity.at[axis] = mt_argument_number(L, -1, "each part of a push");
      given = true;
    }
  }
  if (!given)
    mt_vm_raise(L, "entity:push takes a velocity, like { x = 10, y = 0 }");
  mt_world_push(room->world, mt_argument_entity(L, 1, "entity:push"), velocity);
  return 0;
}

static const luaL_Reg methods[] = {
    {"animate", mt_cue_animate}, {"destroy", destroy}, {"push", push},
    {"teleport", teleport},      {"run", mt_task_run}, {0}};

const mt_class mt_entity_class = {properties, get, set, methods};
