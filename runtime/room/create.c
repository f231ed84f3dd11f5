/* Making a room, and destroying it. */
#include "base/text.h"
#include "room/bind_drawing.h"
#include "room/bind_task.h"
#include "room/class.h"
#include "room/emit.h"
#include "room/report.h"
#include "room/request.h"
#include "room/seat.h"
#include "room/sketch.h"
#include "room/testing.h"
#include "room/visibility.h"

static int push_room(lua_State *L) {
  mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
  return 1;
}

bool mt_room_load_program(mt_room *room, mt_bundle *bundle, bool full_load, mt_error *error) {
  mt_program_options options = {.bundle = bundle,
                                .settings = mt_buffer_bytes(&room->settings),
                                .push_room = push_room,
                                .emit = mt_emit,
                                .open_waits = mt_task_open_waits,
                                .full_load = full_load};
  room->program = mt_program_load(room->vm, &options, error);
  if (!room->program)
    return false;
  const mt_program *program = room->program;
  const mt_schema *schema = room->schema = program->schema;
  room->world = mt_world_create(schema, &room->vm->limits);
  room->fields = calloc(schema->room_fields.count + 1, sizeof *room->fields);
  room->records = calloc(program->handlers.count + 1, sizeof *room->records);
  room->tables.kinds = calloc(schema->kinds.count + 1, sizeof *room->tables.kinds);
  room->kind_filter = calloc(schema->kinds.count + 1, sizeof *room->kind_filter);
  /* A room that begins under these scripts has nothing to migrate from. */
  MT_EACH (migration, &program->migrations)
    mt_buffer_sized(&room->migrations_done, mt_bytes_of_text(migration->id));
  if (!room->world || !room->fields || !room->records || !room->tables.kinds ||
      !room->kind_filter || room->migrations_done.failed)
    return mt_fail_memory(error);
  return mt_vm_enter(room->vm, mt_metatable_declare_members, NULL, error) == MT_OUTCOME_OK &&
         (program->maps.count == 0 || mt_room_use_map(room, &program->maps.items[0], error));
}

/* In a VM of its own, unless it has one already. */
static bool build(mt_room *room, const mt_room_options *options, bool full_load, mt_error *error) {
  mt_text_copy(room->id, sizeof room->id, mt_bytes_of_text(options->id));
  mt_buffer_append(&room->settings, options->settings.data, options->settings.size);
  room->seed = options->seed;
  room->tables.test_methods = LUA_NOREF;
  mt_vm_host host = {room, mt_report_line, mt_subject_push_live, mt_subject_is_live};
  if (!room->vm)
    room->vm = mt_vm_create(&host, options->limits);
  if (!room->vm || room->settings.failed)
    return mt_fail_memory(error);
  if (mt_vm_enter(room->vm, mt_metatable_open, NULL, error) != MT_OUTCOME_OK ||
      mt_vm_enter(room->vm, mt_drawing_open, NULL, error) != MT_OUTCOME_OK ||
      !mt_room_load_program(room, options->bundle, full_load, error))
    return false;
  room->vm->random = (mt_random){options->seed};
  return true;
}

static mt_room *create(const mt_room_options *options, bool full_load, mt_error *error) {
  mt_room *room = calloc(1, sizeof *room);
  if (room ? build(room, options, full_load, error) : mt_fail_memory(error))
    return room;
  mt_room_destroy(room);
  return NULL;
}

mt_room *mt_room_create(const mt_room_options *options, mt_error *error) {
  return create(options, false, error);
}

mt_room *mt_room_create_for_check(const mt_room_options *options, mt_error *error) {
  return create(options, true, error);
}

mt_room *mt_room_create_beside(mt_room *first, const mt_room_options *options, mt_error *error) {
  mt_vm *vm = first->vm;
  mt_room *room = calloc(1, sizeof *room), *owner = vm->host.owner, *last = first;
  if (!room) {
    mt_fail_memory(error);
    return NULL;
  }
  uint64_t memory = (uint64_t)vm->limits.room_memory_bytes + mt_limits_defaults().room_memory_bytes;
  vm->limits.room_memory_bytes = memory < UINT32_MAX ? (uint32_t)memory : UINT32_MAX;
  owner->peers.random = vm->random;
  vm->host.owner = room;
  room->vm = vm;
  if (!build(room, options, false, error)) {
    mt_room_enter(owner);
    mt_room_clear(room);
    free(room);
    return NULL;
  }
  while (last->peers.next)
    last = last->peers.next;
  last->peers.next = room;
  room->peers.first = first->peers.first = first;
  return room;
}

void mt_room_clear(mt_room *room) {
  MT_EACH (seat, &room->seats)
    mt_seat_free(room, *seat);
  mt_array_free(&room->seats);
  mt_array_free(&room->seat_guesses);
  mt_values_free(room->fields, room->schema ? room->schema->room_fields.count : 0);
  mt_aside_free(room);
  mt_requests_free(&room->requests);
  mt_world_destroy(room->world);
  mt_visibility_free(room);
  mt_sketches_free(room);
  mt_report_free_faults(room);
  mt_array_free(&room->timers);
  mt_array_free(&room->reservations);
  mt_array_free(&room->due_tasks);
  mt_array_free(&room->player_overruns);
  mt_array_free(&room->open_fields);
  mt_array_free(&room->hits);
  mt_array_free(&room->neighbors);
  mt_array_free(&room->ids);
  mt_unpacker_free(&room->unpacker);
  mt_buffer *buffers[] = {&room->settings,   &room->migrations_done, &room->effects,
                          &room->scratch,    &room->filtered,        &room->message,
                          &room->due_packets};
  for (size_t i = 0; i < MT_COUNT(buffers); i++)
    mt_buffer_free(buffers[i]);
  free(room->closing);
  free(room->records);
  free(room->tables.kinds);
  free(room->kind_filter);
  mt_program_free(room->program);
}

void mt_room_destroy(mt_room *room) {
  if (!room)
    return;
  for (mt_room *peer; (peer = room->peers.next); free(peer)) {
    room->peers.next = peer->peers.next;
    room->vm->host.owner = peer;
    mt_room_clear(peer);
    room->vm->host.owner = room;
  }
  mt_room_clear(room);
  if (room->vm)
    mt_vm_destroy(room->vm);
  free(room);
}
