#include "room/testing.h"

#include "room/save.h"
#include "room/subject.h"
#include "vm/convert.h"
#include "wire/message.h"

mt_vm *mt_room_vm(const mt_room *room) {
  return room->vm;
}

mt_program *mt_room_program(const mt_room *room) {
  return room->program;
}

void mt_room_begin_test(mt_room *room) {
  room->tables.test_methods = luaL_ref(room->vm->L, LUA_REGISTRYINDEX);
}

bool mt_room_visit(mt_room *room) {
  return mt_room_enter(room);
}

/* The VM lives on, so what a replaced room holds in it must be let go. */
static void release(mt_room *room) {
  lua_State *L = room->vm->L;
  const int shared[] = {room->tables.room,        room->tables.player, room->tables.input,
                        room->tables.open_fields, room->tables.timers, room->tables.task_index};
  size_t kinds = room->tables.kinds ? room->schema->kinds.count : 0;
  for (size_t i = 0; i < MT_COUNT(shared) + kinds; i++) {
    int reference = i < kinds ? room->tables.kinds[i] : shared[i - kinds];
    if (reference > 0)
      luaL_unref(L, LUA_REGISTRYINDEX, reference);
  }
  mt_room_clear(room);
}

bool mt_room_reload_in_place(mt_room *room, mt_load_reason reason, mt_buffer *effects,
                             mt_error *error) {
  mt_vm *vm = room->vm;
  mt_buffer saved = {0};
  if (!mt_room_save(room, &saved, error)) {
    mt_buffer_free(&saved);
    return false;
  }
  mt_room_flush_effects(room, effects);
  mt_random random = vm->random;
  mt_room next = {
      .seed = room->seed,
      .vm = vm,
      .settings = room->settings,
      .peers = room->peers,
      .tables = {.handles = room->tables.handles, .test_methods = room->tables.test_methods}};
  memcpy(next.id, room->id, sizeof next.id);
  next.faults = room->faults;

  vm->host.owner = &next;
  bool loaded = mt_room_load_program(&next, room->program->bundle, false, error) &&
                mt_room_load(&next, mt_buffer_bytes(&saved), reason, effects, error);
  vm->host.owner = room;
  mt_buffer_free(&saved);

  mt_room unused = loaded ? *room : next;
  if (loaded) {
    *room = next;
  } else {
    room->faults = next.faults;
    vm->random = random;
  }
  unused.settings = (mt_buffer){0};
  memset(&unused.faults, 0, sizeof unused.faults);
  release(&unused);
  vm->code = &room->program->code;
  return loaded;
}

void mt_room_audit(mt_room *room, mt_buffer *effects) {
  mt_save_audit(room);
  mt_room_flush_effects(room, effects);
}

void mt_room_push_self(mt_room *room) {
  mt_subject_push_live(room->vm->L, MT_HANDLE_ROOM, 0);
}

void mt_room_push_player(mt_room *room, uint32_t id) {
  mt_subject_push_live(room->vm->L, MT_HANDLE_PLAYER, id);
}

void mt_room_push_message(mt_room *room, mt_bytes bytes) {
  lua_State *L = room->vm->L;
  mt_message message;
  mt_error error;
  if (!mt_message_open(bytes, MT_UNPACK_MAX_DEPTH, &message, &error))
    mt_vm_raise(L, "%s", error.text);
  lua_pushlstring(L, (const char *)message.name.data, message.name.size);
  const mt_packet *packet = mt_schema_packet(room->schema, message.name);
  if (packet)
    mt_convert_push_packed_record(L, &packet->fields, message.body);
  else
    mt_convert_push_packed_any(L, message.body);
}
