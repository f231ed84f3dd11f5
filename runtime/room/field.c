#include "room/field.h"

#include "room/report.h"
#include "vm/convert.h"
#include "wire/field.h"

static lua_Integer key_of(mt_handle owner, uint32_t field) {
  return (lua_Integer)(owner.id | (uint64_t)owner.type << 32 | (uint64_t)field << 36);
}

static bool may_be_table(const mt_field *field) {
  return field->list || field->type > MT_TYPE_BYTES;
}

/* Pushes the table of open fields, then this one's table or nil. */
static bool push_open(lua_State *L, mt_handle owner, uint32_t field) {
  lua_rawgeti(L, LUA_REGISTRYINDEX, mt_room_of(L)->tables.open_fields);
  return lua_rawgeti(L, -1, key_of(owner, field)) == LUA_TTABLE;
}

static bool is_gone(lua_State *L, int index) {
  const mt_handle *handle = mt_handle_at(L, index);
  return handle && !mt_subject_is_live(mt_room_of(L), handle);
}

static void prune_record(lua_State *L, const mt_record *record);

/* Takes what has gone since it was opened out of the table on top. */
static void prune(lua_State *L, const mt_field *field) {
  if (!lua_istable(L, -1))
    return;
  luaL_checkstack(L, 4, NULL);
  if (!field->list) {
    prune_record(L, &field->record);
    return;
  }
  lua_Integer kept = 0;
  for (lua_Integer i = 1; lua_rawgeti(L, -1, i) != LUA_TNIL; i++) {
    lua_pushnil(L);
    lua_rawseti(L, -3, i);
    if (lua_istable(L, -1))
      prune_record(L, &field->record);
    if (is_gone(L, -1))
      lua_pop(L, 1);
    else
      lua_rawseti(L, -2, ++kept);
  }
  lua_pop(L, 1);
}

static void prune_record(lua_State *L, const mt_record *record) {
  MT_EACH (field, record) {
    if (!field->has_references)
      continue;
    lua_pushstring(L, field->name);
    lua_pushvalue(L, -1);
    lua_rawget(L, -3);
    prune(L, field);
    bool gone = is_gone(L, -1);
    lua_pop(L, 1);
    lua_pushnil(L);
    if (gone)
      lua_rawset(L, -3);
    else
      lua_pop(L, 2);
  }
}

void mt_field_push(lua_State *L, const mt_subject *subject, uint32_t index) {
  const mt_field *field = &subject->record->items[index];
  if (!may_be_table(field) || subject->handle.type == MT_HANDLE_INPUT) {
    mt_convert_push_value(L, field, &subject->values[index]);
    return;
  }
  mt_room *room = mt_room_of(L);
  if (push_open(L, subject->handle, index)) {
    if (field->has_references && room->removed_any)
      prune(L, field);
    return;
  }
  lua_pop(L, 1);
  mt_convert_push_value(L, field, &subject->values[index]);
  if (!lua_istable(L, -1))
    return;
  if (!mt_array_push(&room->open_fields, (mt_open_field){subject->handle, index, room->handler}))
    mt_vm_raise_memory(L);
  lua_pushvalue(L, -1);
  lua_rawseti(L, -3, key_of(subject->handle, index));
}

static void store(lua_State *L, const mt_field *field, mt_value *value) {
  mt_room *room = mt_room_of(L);
  size_t before = mt_value_bytes(value).size;
  if (!lua_isnil(L, -1))
    mt_vm_reserve(L, 0);
  mt_convert_to_value(L, lua_gettop(L), field, value);
  room->packed_bytes += mt_value_bytes(value).size - before;
  mt_room_account(room);
}

void mt_field_assign(lua_State *L, const mt_subject *subject, uint32_t index) {
  const mt_field *field = &subject->record->items[index];
  if (mt_field_is_number(field)) {
    mt_convert_to_value(L, lua_gettop(L), field, &subject->values[index]);
    return;
  }
  store(L, field, &subject->values[index]);
  /* Assigning copies, so an open table is now out of date, unless it is what was assigned. */
  if (push_open(L, subject->handle, index) && !lua_rawequal(L, -1, -3)) {
    lua_pushnil(L);
    lua_rawseti(L, -3, key_of(subject->handle, index));
  }
}

static int close_field(lua_State *L) {
  const mt_open_field *open = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  if (!push_open(L, open->owner, open->field))
    return 0;
  lua_pushnil(L);
  lua_rawseti(L, -3, key_of(open->owner, open->field));
  mt_subject subject;
  if (!mt_subject_find(room, &open->owner, &subject))
    return 0;
  const mt_field *field = &subject.record->items[open->field];
  mt_value *value = &subject.values[open->field];
  bool was_following = value->form == MT_VALUE_NONE;
  store(L, field, value);
  /* Only looking at a field must not stop it from following its default. */
  if (was_following && mt_value_equal(value, &field->fallback)) {
    room->packed_bytes -= mt_value_bytes(value).size;
    mt_value_clear(value);
  }
  return 0;
}

void mt_field_close_all(mt_room *room) {
  MT_EACH (open, &room->open_fields) {
    mt_error error;
    if (mt_vm_enter(room->vm, close_field, open, &error) == MT_OUTCOME_OK)
      continue;
    if (open->opened_by && open->opened_by->file)
      mt_error_set(&error, "%s:%d: after this handler, %s", open->opened_by->file,
                   open->opened_by->line, error.text);
    mt_report_fault(room, open->opened_by, error.text);
  }
  room->open_fields.count = 0;
  room->removed_any = false;
}

void mt_field_discard_all(lua_State *L) {
  mt_room *room = mt_room_of(L);
  lua_rawgeti(L, LUA_REGISTRYINDEX, room->tables.open_fields);
  MT_EACH (open, &room->open_fields) {
    lua_pushnil(L);
    lua_rawseti(L, -2, key_of(open->owner, open->field));
  }
  lua_pop(L, 1);
  room->open_fields.count = 0;
}

static bool is_not_player(void *player, mt_type type, uint32_t id) {
  return type != MT_TYPE_PLAYER || id != *(uint32_t *)player;
}

static void forget_in(mt_room *room, const mt_record *record, mt_value *values, uint32_t player) {
  for (size_t i = 0; record->has_references && i < record->count; i++) {
    const mt_field *field = &record->items[i];
    mt_value *value = &values[i];
    if (value->form == MT_VALUE_NUMBER && field->type == MT_TYPE_PLAYER && value->number == player)
      mt_value_clear(value);
    if (value->form != MT_VALUE_PACKED || !field->has_references)
      continue;
    mt_buffer_clear(&room->scratch);
    mt_field_filter(field, mt_value_bytes(value), &(mt_reference_filter){is_not_player, &player},
                    &room->scratch);
    room->packed_bytes -= value->size;
    if (!room->scratch.failed)
      mt_value_set_packed(value, mt_buffer_bytes(&room->scratch));
    room->packed_bytes += value->size;
  }
}

void mt_field_forget_player(mt_room *room, uint32_t player) {
  mt_field_close_all(room);
  forget_in(room, &room->schema->room_fields, room->fields, player);
  MT_EACH (seat, &room->seats)
    forget_in(room, &room->schema->player_fields, (*seat)->player.fields, player);
  size_t count;
  mt_entity *entities = mt_world_entities(room->world, &count);
  for (mt_entity *entity = entities; count-- > 0; entity++) {
    if (entity->gone)
      continue;
    forget_in(room, &room->schema->kinds.items[entity->kind].fields, entity->fields, player);
    if (entity->owner == player)
      entity->owner = 0;
  }
}

size_t mt_field_packed_bytes(const mt_record *record, const mt_value *values) {
  size_t total = 0;
  for (size_t i = 0; i < record->count; i++)
    total += mt_value_bytes(&values[i]).size;
  return total;
}
