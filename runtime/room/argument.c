#include "room/argument.h"

#include "base/text.h"
#include "vm/lazy.h"

#include <stdio.h>

void mt_argument_refuse(lua_State *L, int index, const char *what, const char *expected) {
  if (lua_isnoneornil(L, index))
    mt_vm_raise(L, "%s must be %s, but is nil", what, expected);
  if (lua_type(L, index) == LUA_TNUMBER)
    mt_vm_raise(L, "%s must be %s, not %.14g", what, expected, lua_tonumber(L, index));
  const char *type = mt_handle_type_name(L, index);
  mt_vm_raise(L, "%s must be %s, not %s %s", what, expected, strchr("ei", *type) ? "an" : "a",
              type);
}

mt_room *mt_room_acting(lua_State *L, const char *binding) {
  mt_room *room = mt_room_of(L);
  if (room->building_screen)
    mt_vm_raise(L, "a screen may only look, so it can't call %s; do that in a packet's handler",
                binding);
  if (room->observing)
    mt_vm_raise(L, "a visibility function may only look, so it can't call %s", binding);
  if (room->depth > room->vm->limits.emit_depth)
    mt_vm_raise(L,
                "%s: events are nested more than %u deep (emit_depth); does a handler raise the "
                "event that it handles?",
                binding, room->vm->limits.emit_depth);
  return room;
}

mt_bytes mt_argument_string(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TSTRING)
    mt_argument_refuse(L, index, what, "a string");
  size_t size;
  const char *text = lua_tolstring(L, index, &size);
  return mt_bytes_of(text, size);
}

mt_bytes mt_argument_text(lua_State *L, int index, const char *what, const char *fallback) {
  enum { LONGEST = 1024 };
  if (fallback && lua_isnoneornil(L, index))
    return mt_bytes_of_text(fallback);
  mt_bytes text = mt_argument_string(L, index, what);
  if (text.size > LONGEST || !mt_text_is_utf8(text))
    mt_vm_raise(L, "%s must be UTF-8 text of at most %d bytes", what, LONGEST);
  return text;
}

mt_bytes mt_argument_name(lua_State *L, int index, const char *what, int longest) {
  mt_bytes name = mt_argument_text(L, index, what, NULL);
  if (name.size == 0 || name.size > (size_t)longest || memchr(name.data, 0, name.size))
    mt_vm_raise(L, "%s must have 1 to %d bytes of text", what, longest);
  return name;
}

double mt_argument_number(lua_State *L, int index, const char *what) {
  if (lua_type(L, index) != LUA_TNUMBER)
    mt_argument_refuse(L, index, what, "a number");
  double number = lua_tonumber(L, index);
  if (isnan(number))
    mt_vm_raise(L, "%s is not a number (NaN); was something divided by zero?", what);
  if (fabs(number) > MT_WORLD_LIMIT)
    mt_argument_refuse(L, index, what, "between -1e9 and 1e9");
  return number;
}

double mt_argument_length(lua_State *L, int index, const char *what) {
  double length = mt_argument_number(L, index, what);
  if (length < 0)
    mt_argument_refuse(L, index, what, "0 or more");
  return length;
}

mt_vec mt_argument_point(lua_State *L, int index, const char *what) {
  static const char *const axes[] = {"x", "y", "z"};
  const mt_handle *handle = mt_handle_at(L, index);
  if (handle && handle->type == MT_HANDLE_ENTITY)
    return mt_argument_entity(L, index, what)->position;
  if (!lua_istable(L, index))
    mt_argument_refuse(L, index, what, "a point, like { x = 1, y = 2 }, or an entity");
  mt_vec point = {0};
  for (int axis = 0; axis < 3; axis++) {
    int type = lua_getfield(L, index, axes[axis]);
    point.at[axis] = lua_tonumber(L, -1);
    bool good = type == LUA_TNUMBER && fabs(point.at[axis]) <= MT_WORLD_LIMIT;
    if (!good && (axis < 2 || type != LUA_TNIL)) {
      char part[96];
      snprintf(part, sizeof part, "the %s of %s", axes[axis], what);
      mt_argument_number(L, -1, part);
    }
    lua_pop(L, 1);
  }
  return point;
}

void mt_push_point(lua_State *L, mt_vec point) {
  lua_createtable(L, 0, 3);
  lua_pushnumber(L, point.x);
  lua_setfield(L, -2, "x");
  lua_pushnumber(L, point.y);
  lua_setfield(L, -2, "y");
  lua_pushnumber(L, point.z);
  lua_setfield(L, -2, "z");
}

static mt_subject live_subject(lua_State *L, int index, mt_handle_type type, const char *what) {
  const mt_handle *handle = mt_handle_at(L, index);
  if (!handle || handle->type != type)
    mt_argument_refuse(L, index, what, type == MT_HANDLE_ENTITY ? "an entity" : "a player");
  if (mt_room_of(L)->peers.first && mt_subject_home(L, index) != mt_room_of(L))
    mt_vm_raise(L, "%s: %s belongs to another room", what, mt_subject_describe(L, index));
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    mt_subject_refuse_gone(L, index, what);
  return subject;
}

mt_subject mt_argument_self(lua_State *L, mt_handle_type type) {
  const mt_handle *handle = mt_handle_at(L, 1);
  const char *name = mt_handle_name(type);
  if (!handle || handle->type != type)
    mt_vm_raise(L, "call this with a colon, as %s:method(...), not with a dot", name);
  mt_subject_visit(L);
  return live_subject(L, 1, type, name);
}

void mt_argument_set_slot(lua_State *L, int slot, const char *what) {
  if (!lua_istable(L, -1) && !lua_isnil(L, -1))
    mt_argument_refuse(L, -1, what, "a table");
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, slot);
}

mt_entity *mt_argument_entity(lua_State *L, int index, const char *what) {
  return live_subject(L, index, MT_HANDLE_ENTITY, what).entity;
}

mt_seat *mt_argument_player(lua_State *L, int index, const char *what) {
  return live_subject(L, index, MT_HANDLE_PLAYER, what).seat;
}

uint32_t mt_argument_reference(lua_State *L, int index, mt_handle_type type, const char *what) {
  const mt_handle *handle = mt_handle_at(L, index);
  bool gone = handle && handle->type == type && !mt_subject_is_live(mt_room_of(L), handle);
  return gone || lua_isnil(L, index) ? 0 : live_subject(L, index, type, what).handle.id;
}

uint32_t mt_argument_kind(lua_State *L, int index) {
  const mt_schema *schema = mt_room_of(L)->schema;
  mt_bytes name = mt_argument_string(L, index, "a kind's name");
  const mt_kind *kind = mt_schema_kind(schema, name);
  if (kind)
    return (uint32_t)(kind - schema->kinds.items);
  mt_suggestion suggestion = {.word = (const char *)name.data};
  MT_EACH (known, &schema->kinds)
    mt_suggestion_offer(&suggestion, known->name);
  mt_vm_raise(L, "unknown kind \"%.64s\"%s", suggestion.word,
              suggestion.best ? mt_suggestion_phrase(&suggestion)
                              : "; declare it with game.entity");
}

const mt_packet *mt_argument_packet(lua_State *L, int index, bool from_client) {
  const mt_schema *schema = mt_room_of(L)->schema;
  mt_bytes name = mt_argument_string(L, index, "a packet's name");
  const mt_packet *packet = mt_schema_packet(schema, name);
  if (packet && packet->from_client == from_client)
    return packet;
  if (packet)
    mt_vm_raise(L, "packet \"%s\" is declared with from = \"%s\", so %s can't send it",
                packet->name, from_client ? "server" : "client",
                from_client ? "a player" : "the server");
  mt_suggestion suggestion = {.word = (const char *)name.data};
  MT_EACH (known, &schema->packets) {
    if (known->from_client == from_client)
      mt_suggestion_offer(&suggestion, known->name);
  }
  mt_vm_raise(L, "unknown packet \"%.64s\"%s", suggestion.word,
              suggestion.best ? mt_suggestion_phrase(&suggestion)
                              : "; declare it with game.packet");
}

static void add_id(lua_State *L, int index, mt_handle_type type, const char *what) {
  const mt_handle *handle = mt_handle_at(L, index);
  if (!handle || handle->type != type)
    mt_argument_refuse(L, index, what,
                       type == MT_HANDLE_ENTITY ? "an entity or a list of them"
                                                : "a player or a list of them");
  if (!mt_array_push(&mt_room_of(L)->ids, handle->id))
    mt_vm_raise_memory(L);
}

void mt_argument_ids(lua_State *L, int index, mt_handle_type type, const char *what) {
  mt_room_of(L)->ids.count = 0;
  if (lua_isnil(L, index))
    return;
  if (!lua_istable(L, index)) {
    add_id(L, index, type, what);
    return;
  }
  /* Not by index: a nil in the list, such as a dead player's avatar, must not end it. */
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
    add_id(L, -1, type, what);
}

static _Noreturn void refuse_option(lua_State *L, int key, const char *binding,
                                    const char *const *names) {
  if (lua_type(L, key) != LUA_TSTRING)
    mt_vm_raise(L, "%s takes named options, like { %s = ... }", binding, names[0]);
  mt_suggestion suggestion = {.word = lua_tostring(L, key)};
  char choices[256] = "; the options are";
  for (size_t i = 0; names[i]; i++) {
    mt_suggestion_offer(&suggestion, names[i]);
    size_t used = strlen(choices);
    snprintf(choices + used, sizeof choices - used, "%s %s", i > 0 ? "," : "", names[i]);
  }
  mt_vm_raise(L, "%s: unknown option \"%.64s\"%s", binding, suggestion.word,
              suggestion.best ? mt_suggestion_phrase(&suggestion) : choices);
}

int mt_argument_options(lua_State *L, int index, const char *binding, const char *const *names) {
  bool absent = lua_isnoneornil(L, index);
  if (!absent && !lua_istable(L, index))
    mt_argument_refuse(L, index, lua_pushfstring(L, "the options of %s", binding), "a table");
  int first = lua_gettop(L) + 1, count = 0;
  while (names[count])
    count++;
  luaL_checkstack(L, count + LUA_MINSTACK, NULL);
  lua_settop(L, first + count - 1);
  if (absent)
    return first;
  mt_lazy_complete(L, index);
  for (lua_pushnil(L); lua_next(L, index);) {
    const char *key = lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : "";
    int at = 0;
    while (at < count && (names[at][0] != key[0] || strcmp(names[at], key) != 0))
      at++;
    if (at == count)
      refuse_option(L, -2, binding, names);
    lua_replace(L, first + at);
  }
  return first;
}
