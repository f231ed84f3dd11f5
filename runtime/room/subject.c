#include "room/subject.h"

#include "base/text.h"
#include "room/seat.h"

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

const char *mt_subject_describe(lua_State *L, int index) {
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

void mt_subject_refuse_gone(lua_State *L, int index, const char *use) {
  bool entity = mt_handle_at(L, index)->type == MT_HANDLE_ENTITY;
  mt_vm_raise(L, "%s: %s %s; check its `valid` first", use, mt_subject_describe(L, index),
              entity ? "has been destroyed" : "has left the room");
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

static bool is_home(lua_State *L, const mt_room *room, int index) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, room->tables.handles);
  lua_rawgeti(L, -1, key_of(*mt_handle_at(L, index)));
  bool found = lua_rawequal(L, -1, index);
  lua_pop(L, 2);
  return found;
}

mt_room *mt_subject_home(lua_State *L, int index) {
  mt_room *current = mt_room_of(L);
  index = lua_absindex(L, index);
  if (!lua_checkstack(L, 2) || is_home(L, current, index))
    return current;
  mt_room *room = current->peers.first;
  while (room && !is_home(L, room, index))
    room = room->peers.next;
  return room ? room : current;
}

bool mt_room_enter(mt_room *room) {
  mt_vm *vm = room->vm;
  mt_room *owner = vm->host.owner;
  if (owner == room || owner->budget)
    return owner == room;
  owner->peers.random = vm->random;
  vm->random = room->peers.random;
  vm->host.owner = room;
  vm->code = &room->program->code;
  return true;
}

void mt_subject_go_home(lua_State *L) {
  if (!mt_room_enter(mt_subject_home(L, 1)))
    mt_vm_raise(L, "a handler can't use %s, which belongs to another room",
                mt_subject_describe(L, 1));
}

void mt_subject_push(lua_State *L, mt_handle handle, mt_bytes label) {
  if (mt_subject_push_existing(L, handle))
    return;
  lua_pop(L, 1);
  luaL_checkstack(L, 4, NULL);
  int slots = handle.type == MT_HANDLE_PLAYER ? MT_SLOT_SCREENS
              : handle.type == MT_HANDLE_ROOM ? MT_SLOT_TAGS
                                              : MT_SLOT_STATE;
  mt_handle *made = mt_handle_push_new(L, handle, sizeof handle + label.size + 1, slots);
  mt_text_copy((char *)(made + 1), label.size + 1, label);
  luaL_setmetatable(L, MT_SUBJECT_METATABLE);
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

int mt_subject_keep_input(lua_State *L) {
  mt_seat *seat = lua_touserdata(L, 1);
  const mt_handle_type types[] = {MT_HANDLE_PLAYER, MT_HANDLE_INPUT};
  for (size_t i = 0; i < MT_COUNT(types); i++) {
    if (!seat->input_arguments[i]) {
      mt_subject_push_seat(L, seat, types[i]);
      seat->input_arguments[i] = luaL_ref(L, LUA_REGISTRYINDEX);
    }
  }
  return 0;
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
  else if (type == MT_HANDLE_ROOM)
    mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
  else
    lua_pushnil(L);
}

void mt_subject_forget(mt_room *room, mt_handle handle) {
  lua_State *L = room->vm->L;
  if (!lua_checkstack(L, 3))
    return;
  if (mt_subject_push_existing(L, handle)) {
    for (int slot = MT_SLOT_STATE; slot <= MT_SLOT_SCREENS; slot++) {
      lua_pushnil(L);
      lua_setiuservalue(L, -2, slot);
    }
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

void mt_subject_push_slot(lua_State *L, int slot) {
  if (lua_getiuservalue(L, 1, slot) == LUA_TTABLE)
    return;
  lua_newtable(L);
  if (mt_room_of(L)->building_screen) /* even an empty table would change the saved state */
    return;
  lua_pushvalue(L, -1);
  lua_setiuservalue(L, 1, slot);
}
