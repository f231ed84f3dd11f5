/* `room`, as scripts see it. */
#include "base/text.h"
#include "room/argument.h"
#include "room/bind_board.h"
#include "room/bind_cue.h"
#include "room/bind_outside.h"
#include "room/bind_path.h"
#include "room/bind_query.h"
#include "room/bind_task.h"
#include "room/bind_travel.h"
#include "room/class.h"
#include "room/dispatch.h"
#include "room/entity.h"
#include "room/listing.h"
#include "room/packet.h"
#include "room/report.h"
#include "room/roster.h"
#include "room/timer.h"
#include "vm/lazy.h"

enum { ID, TICK, TIME, DT, MAP, JOINABLE, TAGS, DATE, STATE };

static const char *const properties[] = {"id",       "tick", "time", "dt",    "map",
                                         "joinable", "tags", "date", "state", NULL};

static void get(lua_State *L, const mt_subject *subject, int property) {
  (void)subject;
  const mt_room *room = mt_room_of(L);
  const mt_map *map = mt_world_map(room->world);
  switch (property) {
  case ID:
    lua_pushstring(L, room->id);
    break;
  case TICK:
    lua_pushinteger(L, (lua_Integer)room->tick);
    break;
  case TIME:
    lua_pushnumber(L, room->time);
    break;
  case DT:
    lua_pushnumber(L, 1 / room->schema->tick_rate);
    break;
  case JOINABLE:
    lua_pushboolean(L, !room->unjoinable);
    break;
  case TAGS:
    mt_room_of(L)->has_tags = true;
    mt_subject_push_slot(L, MT_SLOT_TAGS);
    break;
  case MAP:
    lua_pushstring(L, map ? map->name : NULL);
    break;
  case DATE:
    lua_pushinteger(L, (lua_Integer)mt_clamp(mt_room_date(room) + 1e-4, 0, 1e15));
    break;
  default:
    mt_subject_push_slot(L, MT_SLOT_STATE);
  }
}

static bool set(lua_State *L, const mt_subject *subject, int property) {
  (void)subject;
  switch (property) {
  case JOINABLE:
    if (!lua_isboolean(L, -1))
      mt_argument_refuse(L, -1, "room.joinable", "true or false");
    mt_room_acting(L, "room.joinable =")->unjoinable = !lua_toboolean(L, -1);
    return true;
  case TAGS:
    mt_listing_check_tags(L, lua_gettop(L), "room.tags");
    mt_room_acting(L, "room.tags =")->has_tags = true;
    mt_argument_set_slot(L, MT_SLOT_TAGS, "room.tags");
    return true;
  case STATE:
    mt_argument_set_slot(L, MT_SLOT_STATE, "room.state");
    return true;
  default:
    return false;
  }
}

static int players(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  const mt_room *room = mt_room_of(L);
  lua_createtable(L, (int)room->seats.count, 0);
  for (size_t i = 0; i < room->seats.count; i++) {
    mt_subject_push_seat(L, room->seats.items[i], MT_HANDLE_PLAYER);
    lua_rawseti(L, -2, (lua_Integer)i + 1);
  }
  return 1;
}

static int push_by_id(lua_State *L, mt_handle_type type) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  if (lua_type(L, 2) != LUA_TNUMBER)
    mt_argument_refuse(L, 2, "an id", "a number");
  lua_Integer id = lua_tointeger(L, 2);
  mt_subject_push_live(L, type, id > 0 && id <= UINT32_MAX ? (uint32_t)id : 0);
  return 1;
}

static int player(lua_State *L) {
  return push_by_id(L, MT_HANDLE_PLAYER);
}

static int entity(lua_State *L) {
  return push_by_id(L, MT_HANDLE_ENTITY);
}

static bool is_placement(const char *key) {
  return strcmp(key, "parent") == 0 || (key[0] >= 'x' && key[0] <= 'z' && key[1] == '\0');
}

/* (entity, values). The position is set already, and the parent comes last, which keeps the result
 * the same whatever order the table's keys come in. */
static int assign_values(lua_State *L) {
  mt_lazy_complete(L, 2);
  for (lua_pushnil(L); lua_next(L, 2); lua_pop(L, 1)) {
    if (!is_placement((const char *)mt_argument_string(L, -2, "a key of room:spawn's values").data))
      mt_class_assign(L, &mt_entity_class);
  }
  lua_pushliteral(L, "parent");
  lua_pushvalue(L, -1);
  if (lua_rawget(L, 2) != LUA_TNIL)
    mt_class_assign(L, &mt_entity_class);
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

static int spawn(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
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
      mt_entity_remove(room, id); /* a mistake leaves no half-made entity behind */
      return lua_error(L);
    }
  }
  lua_pushvalue(L, 4);
  mt_dispatch(L, room->program->on[MT_ON_SPAWN], 1, 1);
  return 1;
}

static mt_program_map check_map_name(lua_State *L, const mt_program *program, int index) {
  mt_bytes name = mt_argument_string(L, index, "a map's name");
  const mt_program_map *map = mt_program_find_map(program, name);
  if (map)
    return *map;
  mt_suggestion suggestion = {.word = (const char *)name.data};
  MT_EACH (known, &program->maps)
    mt_suggestion_offer(&suggestion, known->name);
  mt_vm_raise(L, "unknown map \"%.64s\"%s", suggestion.word,
              suggestion.best ? mt_suggestion_phrase(&suggestion) : "; declare it with game.map");
}

static int set_map(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:set_map");
  bool custom = lua_istable(L, 2);
  mt_buffer_clear(&room->scratch);
  if (custom)
    mt_program_describe_map(room->program, 2, &room->scratch);
  mt_program_map map = custom ? (mt_program_map){.description = mt_buffer_bytes(&room->scratch)}
                              : check_map_name(L, room->program, 2);
  mt_vm_reserve(L, map.description.size);
  mt_error error;
  if (!mt_room_use_map(room, &map, &error))
    mt_vm_raise(L, "room:set_map: %s", error.text);
  room->map_source = custom ? MT_MAP_CUSTOM : MT_MAP_NAMED;
  return mt_room_announce_map(L);
}

static int height(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  double x = mt_argument_number(L, 2, "x"), y = mt_argument_number(L, 3, "y");
  lua_pushnumber(L, mt_map_height(mt_world_map(mt_room_of(L)->world), x, y));
  return 1;
}

static int add_bot(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room_acting(L, "room:add_bot");
  const mt_seat *seat = mt_roster_add_bot(L, mt_argument_text(L, 2, "a bot's name", ""), false);
  mt_subject_push_live(L, MT_HANDLE_PLAYER, seat ? seat->player.id : 0);
  return 1;
}

static int mark(lua_State *L) {
  enum { LONGEST = 200, WEIGHT = 64 << 10 }; /* every recording keeps it, so a tick has few */
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room_acting(L, "room:mark");
  mt_bytes text = mt_text_cut(mt_argument_text(L, 2, "a mark's text", NULL), LONGEST);
  mt_report_output(L, MT_EFFECT_MARK, 0, text, WEIGHT);
  return 0;
}

static int close_room(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:close");
  mt_room_request_close(room, mt_argument_text(L, 2, "the reason for closing", "closed"));
  return 0;
}

static const luaL_Reg methods[] = {
    {"players", players},
    {"player", player},
    {"entities", mt_query_entities},
    {"entity", entity},
    {"spawn", spawn},
    {"broadcast", mt_packet_broadcast},
    {"play", mt_cue_play_to_room},
    {"after", mt_timer_after},
    {"run", mt_task_run},
    {"cancel", mt_timer_cancel},
    {"raycast", mt_query_raycast},
    {"query", mt_query_region},
    {"path", mt_path_find},
    {"set_map", set_map},
    {"height", height},
    {"add_bot", add_bot},
    {"mark", mark},
    {"close", close_room},
    {"travel", mt_bind_travel},
    {"submit", mt_board_submit},
    {"leaderboard", mt_board_read},
    {"read", mt_outside_read},
    {"write", mt_outside_write},
    {"publish", mt_outside_publish},
    {"fetch", mt_outside_fetch},
    {0},
};

const mt_class mt_room_class = {properties, get, set, methods};
