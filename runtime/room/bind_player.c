/* A player, as scripts see it. */
#include "base/text.h"
#include "room/argument.h"
#include "room/bind_cue.h"
#include "room/bind_task.h"
#include "room/class.h"
#include "room/packet.h"
#include "room/screen.h"
#include "room/seat.h"
#include "room/visibility.h"

enum {
  ID,
  NAME,
  VALID,
  CONNECTED,
  IS_BOT,
  TRAVELLING,
  AVATAR,
  CAMERA,
  GROUP,
  INPUT,
  STATE,
  PROFILE
};

static const char *const properties[] = {"id",         "name",    "valid",  "connected", "is_bot",
                                         "travelling", "avatar",  "camera", "group",     "input",
                                         "state",      "profile", NULL};

static void push_group(lua_State *L, const mt_value *group) {
  if (group->form == MT_VALUE_NUMBER)
    lua_pushinteger(L, (lua_Integer)mt_bounded(group->number));
  else if (group->form == MT_VALUE_PACKED)
    lua_pushlstring(L, (const char *)group->packed, group->size);
  else
    lua_pushnil(L);
}

static void get(lua_State *L, const mt_subject *subject, int property) {
  const mt_player *player = &subject->seat->player;
  switch (property) {
  case ID:
    lua_pushinteger(L, player->id);
    break;
  case NAME:
    mt_subject_push_label(L, 1);
    break;
  case VALID:
    lua_pushboolean(L, true);
    break;
  case CONNECTED:
    lua_pushboolean(L, player->connected);
    break;
  case IS_BOT:
    lua_pushboolean(L, player->is_bot);
    break;
  case TRAVELLING:
    lua_pushboolean(L, subject->seat->travelling);
    break;
  case AVATAR:
    mt_subject_push_live(L, MT_HANDLE_ENTITY, player->avatar);
    break;
  case CAMERA:
    if (player->has_camera_point)
      mt_push_point(L, mt_vec_from(player->camera_point));
    else
      mt_subject_push_live(L, MT_HANDLE_ENTITY, player->camera_entity);
    break;
  case GROUP:
    push_group(L, &subject->seat->group);
    break;
  case INPUT:
    mt_subject_push_seat(L, subject->seat, MT_HANDLE_INPUT);
    break;
  default:
    mt_subject_push_slot(L, property == STATE ? MT_SLOT_STATE : MT_SLOT_PROFILE);
  }
}

static void set_camera(lua_State *L, mt_player *player) {
  bool is_point = lua_istable(L, -1);
  mt_vec point = is_point ? mt_argument_point(L, lua_gettop(L), "player.camera") : mt_vec_all(0);
  player->camera_entity =
      is_point ? 0 : mt_argument_reference(L, -1, MT_HANDLE_ENTITY, "player.camera");
  player->has_camera_point = is_point;
  memcpy(player->camera_point, point.at, sizeof point.at);
}

static void set_group(lua_State *L, mt_seat *seat) {
  mt_room *room = mt_room_acting(L, "player.group =");
  int is_whole = 0;
  if (lua_type(L, -1) == LUA_TNUMBER)
    lua_tointegerx(L, -1, &is_whole);
  if (is_whole)
    mt_value_set_number(&seat->group, mt_argument_number(L, -1, "player.group"));
  else if (lua_isnil(L, -1))
    mt_value_clear(&seat->group);
  else if (lua_type(L, -1) != LUA_TSTRING)
    mt_argument_refuse(L, -1, "player.group", "a string, a whole number or nil");
  else if (!mt_value_set_packed(&seat->group, mt_argument_text(L, -1, "player.group", NULL)))
    mt_vm_raise_memory(L);
  mt_seat_regroup(room, seat);
}

static bool set(lua_State *L, const mt_subject *subject, int property) {
  mt_room *room = mt_room_of(L);
  switch (property) {
  case AVATAR:
    mt_seat_set_avatar(room, subject->seat,
                       mt_world_find(room->world, mt_argument_reference(L, -1, MT_HANDLE_ENTITY,
                                                                        "player.avatar")));
    return true;
  case CAMERA:
    set_camera(L, &subject->seat->player);
    return true;
  case GROUP:
    set_group(L, subject->seat);
    return true;
  case STATE:
    mt_argument_set_slot(L, MT_SLOT_STATE, "player.state");
    return true;
  case PROFILE:
    if (lua_isnil(L, -1))
      lua_newtable(L); /* so that what is stored is wiped too */
    mt_argument_set_slot(L, MT_SLOT_PROFILE, "player.profile");
    return true;
  default:
    return false;
  }
}

static int kick(lua_State *L) {
  mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room_acting(L, "player:kick");
  mt_bytes reason = mt_argument_text(L, 2, "the reason for a kick", "kicked");
  if (!seat->leaving)
    seat->leaving = mt_bytes_copy(reason);
  if (!seat->leaving)
    mt_vm_raise_memory(L);
  return 0;
}

/* Working out what one player sees must not ask what another does. */
static mt_room *room_for_looking(lua_State *L, const char *binding) {
  if (mt_room_of(L)->observing)
    mt_vm_raise(L, "a visibility function can't call %s, which would call it again", binding);
  return mt_room_of(L);
}

static const mt_field *field_named(lua_State *L, int index, const mt_subject *subject) {
  mt_bytes name = mt_argument_string(L, index, "the field that player:sees looks for");
  const mt_field *field = mt_record_find(subject->record, name);
  if (field)
    return field;
  mt_suggestion suggestion = {.word = (const char *)name.data};
  MT_EACH (known, subject->record)
    mt_suggestion_offer(&suggestion, known->name);
  mt_vm_raise(L, "player:sees: that %s has no declared field \"%.64s\"%s",
              mt_handle_name(subject->handle.type), suggestion.word,
              mt_suggestion_phrase(&suggestion));
}

/* Of the subject at index 2, the field named at 3. */
static bool sees_field(lua_State *L, mt_room *room, const mt_seat *viewer) {
  const mt_handle *handle = mt_handle_at(L, 2);
  if (lua_isnil(L, 2))
    return false;
  if (!handle || handle->type == MT_HANDLE_INPUT)
    mt_argument_refuse(L, 2, "what player:sees looks at", "the room, a player or an entity");
  mt_subject subject;
  if (!mt_subject_find(room, handle, &subject))
    return false;
  const mt_field *field = field_named(L, 3, &subject);
  mt_sighted sighted = {.handle = *handle};
  if (handle->type == MT_HANDLE_ENTITY) {
    if (!mt_visibility_sees_entity(room, viewer, subject.entity))
      return false;
    sighted = mt_sighted_entity(subject.entity);
  } else if (handle->type == MT_HANDLE_PLAYER) {
    sighted.owner = subject.seat->player.id;
    sighted.body = mt_world_find(room->world, subject.seat->player.avatar);
  }
  return mt_visibility_allows(room, &field->visible, viewer, sighted);
}

static int sees(lua_State *L) {
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room *room = room_for_looking(L, "player:sees");
  lua_settop(L, 3);
  if (!lua_isnil(L, 3)) {
    lua_pushboolean(L, sees_field(L, room, seat));
    return 1;
  }
  uint32_t entity = mt_argument_reference(L, 2, MT_HANDLE_ENTITY, "what player:sees looks for");
  lua_pushboolean(L, mt_visibility_sees(room, seat, entity));
  return 1;
}

static int view(lua_State *L) {
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room *room = room_for_looking(L, "player:view");
  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  lua_newtable(L);
  for (size_t i = 0, seen = 0; i < count; i++) {
    if (!entities[i].gone && mt_visibility_sees_entity(room, seat, &entities[i])) {
      mt_subject_push_live(L, MT_HANDLE_ENTITY, entities[i].id);
      lua_rawseti(L, -2, (lua_Integer)++seen);
    }
  }
  return 1;
}

static const luaL_Reg methods[] = {{"send", mt_packet_send},
                                   {"act", mt_packet_act},
                                   {"play", mt_cue_play_to_player},
                                   {"kick", kick},
                                   {"sees", sees},
                                   {"view", view},
                                   {"run", mt_task_run},
                                   {"open", mt_screen_open},
                                   {"close", mt_screen_close},
                                   {"is_open", mt_screen_is_open},
                                   {0}};

const mt_class mt_player_class = {properties, get, set, methods};
