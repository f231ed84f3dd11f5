#include "room/bind_cue.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/packet.h"
#include "room/visibility.h"
#include "wire/token.h"

enum { SELF = 1, NAME, OPTIONS };

/* The packet's field, which has the noun's name, lists all that are declared. */
static void check_name(lua_State *L, const char *packet_name, const char *noun,
                       const char *advice) {
  mt_bytes name = mt_argument_string(L, NAME, lua_pushfstring(L, "a %s's name", noun));
  const mt_packet *packet = mt_schema_packet(mt_room_of(L)->schema, mt_bytes_of_text(packet_name));
  const mt_field *field = packet ? mt_record_find(&packet->fields, mt_bytes_of_text(noun)) : NULL;
  mt_reader choices = mt_reader_of(field ? field->one_of : (mt_bytes){0});
  uint32_t count = mt_token_read(&choices).count;
  mt_reader again = choices;
  for (uint32_t i = 0; i < count; i++)
    if (mt_bytes_equal(mt_token_read(&choices).content, name))
      return;

  mt_suggestion near = {.word = (const char *)name.data};
  for (uint32_t i = 0; i < count; i++) {
    mt_bytes known = mt_token_read(&again).content;
    const char *candidate = lua_pushlstring(L, (const char *)known.data, known.size);
    mt_suggestion_offer(&near, candidate);
    if (near.best == candidate)
      lua_replace(L, -2);
    else
      lua_pop(L, 1);
  }
  mt_vm_raise(L, "unknown %s \"%.64s\"%s", noun, near.word,
              near.best ? mt_suggestion_phrase(&near) : advice);
}

static void set_factor(lua_State *L, int index, const char *name, mt_range range) {
  if (lua_isnil(L, index))
    return;
  lua_pushnumber(L, mt_clamp(mt_argument_number(L, index, name), range.min, range.max));
  lua_setfield(L, -2, name);
}

/* Gives 0 unless it is at an entity. */
static uint32_t set_place(lua_State *L, int at) {
  if (lua_isnil(L, at))
    return 0;
  mt_push_point(L, mt_argument_point(L, at, "at"));
  lua_setfield(L, -2, "at");
  return mt_handle_at(L, at) ? mt_argument_entity(L, at, "at")->id : 0;
}

/* Leaves the stack as `(self, "mt.play", fields, except)`, and gives the entity that it is at. */
static uint32_t prepare_sound(lua_State *L, const char *binding, const char *const *options) {
  enum { AT, VOLUME, PITCH, EXCEPT };
  mt_room_acting(L, binding);
  lua_settop(L, OPTIONS);
  check_name(L, "mt.play", "sound", "; declare it with game.sound");
  int first = mt_argument_options(L, OPTIONS, binding, options);
  lua_settop(L, first + EXCEPT);
  lua_createtable(L, 0, 4);
  lua_pushvalue(L, NAME);
  lua_setfield(L, -2, "sound");
  set_factor(L, first + VOLUME, "volume", (mt_range){0, 4});
  set_factor(L, first + PITCH, "pitch", (mt_range){0.1, 10});
  uint32_t entity = set_place(L, first + AT);
  lua_replace(L, OPTIONS);
  lua_replace(L, OPTIONS + 1);
  lua_pushliteral(L, "mt.play");
  lua_replace(L, NAME);
  lua_settop(L, OPTIONS + 1);
  return entity;
}

/* Pushes room:broadcast's options, so that nobody hears of what they can't see. */
static void push_audience(lua_State *L, uint32_t about) {
  lua_createtable(L, 0, 2);
  mt_subject_push_live(L, MT_HANDLE_ENTITY, about);
  lua_setfield(L, -2, "about");
}

int mt_cue_play_to_room(lua_State *L) {
  static const char *const options[] = {"at", "volume", "pitch", "except", NULL};
  mt_argument_self(L, MT_HANDLE_ROOM);
  push_audience(L, prepare_sound(L, "room:play", options));
  lua_insert(L, -2);
  lua_setfield(L, -2, "except");
  return mt_packet_broadcast(L);
}

int mt_cue_play_to_player(lua_State *L) {
  static const char *const options[] = {"at", "volume", "pitch", NULL};
  mt_argument_self(L, MT_HANDLE_PLAYER);
  uint32_t about = prepare_sound(L, "player:play", options);
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  return !about || mt_visibility_sees(mt_room_of(L), seat, about) ? mt_packet_send(L) : 0;
}

int mt_cue_animate(lua_State *L) {
  mt_argument_self(L, MT_HANDLE_ENTITY);
  uint32_t entity = mt_argument_entity(L, SELF, "the entity")->id;
  mt_room_acting(L, "entity:animate");
  lua_settop(L, NAME);
  check_name(L, "mt.animate", "clip", "; give a sprite that clip, in game.sprite");
  mt_subject_push_live(L, MT_HANDLE_ROOM, 0);
  lua_pushliteral(L, "mt.animate");
  lua_createtable(L, 0, 2);
  lua_pushvalue(L, SELF);
  lua_setfield(L, -2, "entity");
  lua_pushvalue(L, NAME);
  lua_setfield(L, -2, "clip");
  push_audience(L, entity);
  lua_rotate(L, 1, 4);
  return mt_packet_broadcast(L);
}
