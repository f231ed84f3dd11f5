#include "room/subject.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/field.h"
#include "room/seat.h"

static const char metatable_name[] = "moontick.handle";

const mt_class *mt_class_of(mt_handle_type type) {
  static const mt_class *const classes[] = {[MT_HANDLE_PLAYER] = &mt_player_class,
                                            [MT_HANDLE_ENTITY] = &mt_entity_class,
                                            [MT_HANDLE_INPUT] = &mt_input_class,
                                            [MT_HANDLE_ROOM] = &mt_room_class};
  return classes[type];
}

bool mt_subject_find(const mt_room *room, const mt_handle *handle, mt_subject *subject) {
  const mt_schema *schema = room->schema;
  if (handle->type == MT_HANDLE_ENTITY) {
    mt_entity *entity = mt_world_find(room->world, handle->id);
    if (entity)
      *subject = (mt_subject){*handle,        &schema->kinds.items[entity->kind].fields,
                              entity->fields, room->tables.kinds[entity->kind],
                              entity,         NULL};
    return entity != NULL;
  }
  if (handle->type == MT_HANDLE_ROOM) {
    *subject =
        (mt_subject){*handle, &schema->room_fields, room->fields, room->tables.room, NULL, NULL};
    return true;
  }
  mt_seat *seat = mt_seat_find(room, handle->id);
  if (!seat || seat->serial != handle->serial)
    return false;
  if (handle->type == MT_HANDLE_PLAYER)
    *subject = (mt_subject){
        *handle, &schema->player_fields, seat->player.fields, room->tables.player, NULL, seat};
  else
    *subject = (mt_subject){
        *handle, &schema->input_fields, seat->inputs.current.fields, room->tables.input, NULL,
        seat};
  return true;
}

bool mt_subject_is_live(void *room, const mt_handle *handle) {
  return mt_subject_find(room, handle, &(mt_subject){0});
}

/* Pushes `ship 12`, `player "Ada"` and so on. */
static const char *push_description(lua_State *L, int index) {
  const mt_handle *handle = lua_touserdata(L, index);
  const char *label = (const char *)mt_subject_label(handle).data;
  if (handle->type == MT_HANDLE_ENTITY)
    lua_pushfstring(L, "%s %I", label, (lua_Integer)handle->id);
  else if (handle->type == MT_HANDLE_ROOM)
    lua_pushliteral(L, "the room");
  else
    lua_pushfstring(L, "%splayer \"%s\"", handle->type == MT_HANDLE_INPUT ? "the input of " : "",
                    label);
  return lua_tostring(L, -1);
}

static _Noreturn void refuse_gone(lua_State *L, int index, const char *use) {
  bool entity = mt_handle_at(L, index)->type == MT_HANDLE_ENTITY;
  mt_vm_raise(L, "%s: %s %s; check its `valid` first", use, push_description(L, index),
              entity ? "has been destroyed" : "has left the room");
}

static void check_running(lua_State *L) {
  if (mt_vm_of(L)->phase == MT_PHASE_LOADING)
    mt_vm_raise(L, "there is no `room` while files load; use it inside a handler, such as "
                   "game.on(\"start\", function() ... end)");
}

mt_subject mt_subject_check(lua_State *L, int index, mt_handle_type type, const char *what) {
  const mt_handle *handle = mt_handle_at(L, index);
  if (!handle || handle->type != type)
    mt_argument_refuse(L, index, what, type == MT_HANDLE_ENTITY ? "an entity" : "a player");
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    refuse_gone(L, index, what);
  return subject;
}

mt_subject mt_subject_self(lua_State *L, mt_handle_type type) {
  const mt_handle *handle = mt_handle_at(L, 1);
  const char *name = mt_class_of(type)->name;
  if (!handle || handle->type != type)
    mt_vm_raise(L, "call this with a colon, as %s:method(...), not with a dot", name);
  return mt_subject_check(L, 1, type, name);
}

static lua_Integer key_of(mt_handle handle) {
  return (lua_Integer)(handle.id | (uint64_t)(handle.type - 1) << 32 |
                       (uint64_t)handle.serial << 34);
}

bool mt_subject_push_existing(lua_State *L, mt_handle handle) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.handles);
  bool found = lua_rawgeti(L, -1, key_of(handle)) != LUA_TNIL;
  lua_replace(L, -2);
  return found;
}

void mt_subject_push(lua_State *L, mt_handle handle, mt_bytes label) {
  if (mt_subject_push_existing(L, handle))
    return;
  lua_pop(L, 1);
  luaL_checkstack(L, 4, NULL);
  int slots = handle.type == MT_HANDLE_PLAYER ? MT_SLOT_PROFILE : MT_SLOT_STATE;
  mt_handle *made = mt_handle_push_new(L, handle, sizeof handle + label.size + 1, slots);
  mt_text_copy((char *)(made + 1), label.size + 1, label);
  luaL_setmetatable(L, metatable_name);
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.handles);
  lua_pushvalue(L, -2);
  lua_rawseti(L, -2, key_of(handle));
  lua_pop(L, 1);
}

void mt_subject_push_label(lua_State *L, int index) {
  lua_pushstring(L, (const char *)mt_subject_label(lua_touserdata(L, index)).data);
}

void mt_subject_push_seat(lua_State *L, const mt_seat *seat, mt_handle_type type) {
  mt_subject_push(L, mt_handle_of_seat(seat, type), mt_bytes_of_text(seat->player.name));
}

void mt_subject_push_input(lua_State *L, mt_seat *seat) {
  const mt_handle_type types[] = {MT_HANDLE_PLAYER, MT_HANDLE_INPUT};
  for (size_t i = 0; i < MT_COUNT(types); i++) {
    if (!seat->input_arguments[i]) {
      mt_subject_push_seat(L, seat, types[i]);
      seat->input_arguments[i] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
    lua_rawgeti(L, LUA_REGISTRYINDEX, seat->input_arguments[i]);
  }
}

void mt_subject_push_live(lua_State *L, mt_handle_type type, uint32_t id) {
  const mt_room *room = mt_room_of(L);
  const mt_seat *seat = type == MT_HANDLE_PLAYER ? mt_seat_find(room, id) : NULL;
  const mt_entity *entity = type == MT_HANDLE_ENTITY ? mt_world_find(room->world, id) : NULL;
  if (seat)
    mt_subject_push_seat(L, seat, type);
  else if (entity)
    mt_subject_push(L, mt_handle_of_entity(id),
                    mt_bytes_of_text(room->schema->kinds.items[entity->kind].name));
  else
    lua_pushnil(L);
}

void mt_subject_forget(mt_room *room, mt_handle handle) {
  lua_State *L = room->vm->L;
  if (!lua_checkstack(L, 3))
    return;
  if (mt_subject_push_existing(L, handle)) {
    lua_pushnil(L);
    lua_setiuservalue(L, -2, MT_SLOT_STATE);
    lua_pushnil(L);
    lua_setiuservalue(L, -2, MT_SLOT_PROFILE);
    /* A test keeps handles across reloads, and each must still be the one that state holds. */
    if (room->tables.test_methods == LUA_NOREF) {
      lua_rawgeti(L, LUA_REGISTRYINDEX, room->tables.handles);
      lua_pushnil(L);
      lua_rawseti(L, -2, key_of(handle));
      lua_pop(L, 1);
    }
  }
  lua_pop(L, 1);
}

void mt_subject_push_table(lua_State *L, int slot) {
  if (lua_getiuservalue(L, 1, slot) == LUA_TTABLE)
    return;
  lua_newtable(L);
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, slot);
}

void mt_subject_set_table(lua_State *L, int slot, const char *what) {
  if (!lua_istable(L, -1) && !lua_isnil(L, -1))
    mt_argument_refuse(L, -1, what, "a table");
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, slot);
}

/* In a table of members, a method is itself, property n is -1 - n, and declared field n is n. */
static int push_member(lua_State *L, const mt_subject *subject, int key) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, subject->members);
  lua_pushvalue(L, key);
  return lua_rawget(L, -2);
}

static int push_test_method(lua_State *L, const mt_handle *handle) {
  int methods = mt_room_of(L)->tables.test_methods;
  if (methods == LUA_NOREF || handle->type != MT_HANDLE_PLAYER)
    return 0;
  lua_rawgeti(L, LUA_REGISTRYINDEX, methods);
  lua_pushvalue(L, 2);
  return lua_rawget(L, -2) != LUA_TNIL;
}

static int index_gone(lua_State *L, const mt_handle *handle) {
  const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "?";
  if (strcmp(key, "id") == 0)
    lua_pushinteger(L, handle->id);
  else if (strcmp(key, "valid") == 0)
    lua_pushboolean(L, false);
  else if (strcmp(key, handle->type == MT_HANDLE_ENTITY ? "kind" : "name") == 0)
    mt_subject_push_label(L, 1);
  else if (!push_test_method(L, handle))
    refuse_gone(L, 1, lua_pushfstring(L, "can't use \"%s\"", key));
  return 1;
}

static int index_handle(lua_State *L) {
  check_running(L);
  const mt_handle *handle = lua_touserdata(L, 1);
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    return index_gone(L, handle);
  int type = push_member(L, &subject, 2);
  if (type == LUA_TNIL)
    return push_test_method(L, handle);
  if (type == LUA_TFUNCTION)
    return 1;
  int member = (int)lua_tointeger(L, -1);
  if (member >= 0)
    mt_field_push(L, &subject, (uint32_t)member);
  else
    mt_class_of(handle->type)->get(L, &subject, -1 - member);
  return 1;
}

static _Noreturn void refuse_unknown(lua_State *L, const mt_subject *subject, const char *key) {
  const mt_class *class = mt_class_of(subject->handle.type);
  mt_suggestion suggestion = {.word = key};
  MT_EACH (field, subject->record) {
    mt_suggestion_offer(&suggestion, field->name);
  }
  for (size_t i = 0; class->properties[i]; i++)
    mt_suggestion_offer(&suggestion, class->properties[i]);
  if (suggestion.best)
    mt_vm_raise(L, "%s has no field \"%.64s\"%s", push_description(L, 1), key,
                mt_suggestion_phrase(&suggestion));
  mt_vm_raise(L, "%s has no field \"%.64s\"; declare it, or keep it in %s.state.%.64s",
              push_description(L, 1), key, class->name, key);
}

void mt_subject_assign(lua_State *L) {
  const mt_handle *handle = lua_touserdata(L, 1);
  const mt_class *class = mt_class_of(handle->type);
  int value = lua_gettop(L);
  const char *key = lua_type(L, value - 1) == LUA_TSTRING ? lua_tostring(L, value - 1) : "?";
  mt_subject subject;
  if (!mt_subject_find(mt_room_of(L), handle, &subject))
    refuse_gone(L, 1, lua_pushfstring(L, "can't set \"%s\"", key));
  if (handle->type == MT_HANDLE_INPUT)
    mt_vm_raise(L, "an input is read-only; a bot sends one with player:act(\"input\", { ... })");

  int type = push_member(L, &subject, value - 1);
  int member = (int)lua_tointeger(L, -1);
  lua_settop(L, value);
  if (type == LUA_TNIL)
    refuse_unknown(L, &subject, key);
  if (type == LUA_TNUMBER && member >= 0)
    mt_field_assign(L, &subject, (uint32_t)member);
  else if (type == LUA_TFUNCTION || !class->set(L, &subject, -1 - member))
    mt_vm_raise(L, "%s.%s is read-only", class->name, key);
  lua_settop(L, value);
}

static int newindex_handle(lua_State *L) {
  check_running(L);
  mt_subject_assign(L);
  return 0;
}

static int describe_handle(lua_State *L) {
  push_description(L, 1);
  return 1;
}

int mt_subject_open(lua_State *L) {
  static const luaL_Reg metamethods[] = {{"__index", index_handle},
                                         {"__newindex", newindex_handle},
                                         {"__tostring", describe_handle},
                                         {0}};
  luaL_newmetatable(L, metatable_name);
  luaL_setfuncs(L, metamethods, 0);
  lua_pushliteral(L, "handle");
  lua_setfield(L, -2, "__name");
  lua_pushboolean(L, false);
  lua_setfield(L, -2, "__metatable");
  lua_newtable(L);
  mt_room_of(L)->tables.handles = luaL_ref(L, LUA_REGISTRYINDEX);
  return 0;
}

static int declare_members(lua_State *L, const mt_class *class, const mt_record *record) {
  int count = (int)record->count;
  for (const luaL_Reg *method = class->methods; method->name; method++)
    count++;
  for (const char *const *property = class->properties; *property; property++)
    count++;
  lua_createtable(L, 0, count);
  luaL_setfuncs(L, class->methods, 0);
  for (int i = 0; class->properties[i]; i++) {
    lua_pushinteger(L, -1 - i);
    lua_setfield(L, -2, class->properties[i]);
  }
  /* Last, so that a built-in added by a later release never takes a script's field away. */
  for (size_t i = 0; i < record->count; i++) {
    lua_pushinteger(L, (lua_Integer)i);
    lua_setfield(L, -2, record->items[i].name);
  }
  return luaL_ref(L, LUA_REGISTRYINDEX);
}

int mt_subject_declare_members(lua_State *L) {
  mt_room *room = mt_room_of(L);
  const mt_schema *schema = room->schema;
  room->tables.room = declare_members(L, &mt_room_class, &schema->room_fields);
  room->tables.player = declare_members(L, &mt_player_class, &schema->player_fields);
  room->tables.input = declare_members(L, &mt_input_class, &schema->input_fields);
  for (size_t i = 0; i < schema->kinds.count; i++)
    room->tables.kinds[i] = declare_members(L, &mt_entity_class, &schema->kinds.items[i].fields);
  lua_newtable(L);
  room->tables.open_fields = luaL_ref(L, LUA_REGISTRYINDEX);
  lua_newtable(L);
  room->tables.timers = luaL_ref(L, LUA_REGISTRYINDEX);
  return 0;
}
