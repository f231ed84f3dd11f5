/* Making a room, unmaking it, and reading it. */
#include "room/room.h"

#include "base/prefetch.h"
#include "base/text.h"
#include "room/dispatch.h"
#include "room/profile.h"
#include "room/report.h"
#include "room/seat.h"
#include "room/subject.h"
#include "room/visibility.h"

static int push_room(lua_State *L) {
  mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
  return 1;
}

void mt_room_account(mt_room *room) {
  room->vm->outside = mt_world_memory(room->world) + room->packed_bytes +
                      room->seats.count * sizeof(mt_seat) +
                      room->timers.capacity * sizeof(mt_timer) + mt_aside_memory(&room->aside);
}

bool mt_room_use_map(mt_room *room, mt_bytes description, mt_error *error) {
  mt_map *map = mt_map_parse(description, error);
  if (!map)
    return false;
  mt_world_set_map(room->world, map);
  mt_room_account(room);
  return true;
}

int mt_room_announce_map(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_world_push_out(room->world);
  /* No limit on output applies: clients must hear of it, and get one map a tick at most. */
  if (!mt_batch_add(&room->effects, MT_EFFECT_MAP, 0, (mt_bytes){0}))
    mt_vm_raise_memory(L);
  mt_dispatch(L, room->program->on[MT_ON_MAP], 0, 0);
  return 0;
}

void mt_room_request_close(mt_room *room, mt_bytes reason) {
  if (!room->closing)
    room->closing = mt_bytes_copy(reason);
}

void mt_room_hand_over(mt_room *room, mt_buffer *out) {
  if (out->size == 0) { /* no copy, so this can't fail */
    mt_buffer spare = *out;
    *out = room->effects;
    room->effects = spare;
  } else {
    mt_buffer_append(out, room->effects.data, room->effects.size);
  }
  mt_buffer_clear(&room->effects);
  room->sent_bytes = 0;
}

bool mt_room_furnish(mt_room *room, mt_bundle *bundle, mt_error *error) {
  mt_program_options options = {.bundle = bundle,
                                .settings = mt_buffer_bytes(&room->settings),
                                .push_room = push_room,
                                .emit = mt_dispatch_emit};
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
  MT_EACH (migration, &program->migrations) {
    mt_buffer_sized(&room->migrations_done, mt_bytes_of_text(migration->id));
  }
  if (!room->world || !room->fields || !room->records || !room->tables.kinds ||
      !room->kind_filter || room->migrations_done.failed)
    return mt_fail_memory(error);
  return mt_vm_enter(room->vm, mt_subject_declare_members, NULL, error) == MT_OUTCOME_OK &&
         (program->maps.count == 0 ||
          mt_room_use_map(room, program->maps.items[0].description, error));
}

static bool build(mt_room *room, const mt_room_options *options, mt_error *error) {
  mt_text_copy(room->id, sizeof room->id, mt_bytes_of_text(options->id));
  mt_buffer_append(&room->settings, options->settings.data, options->settings.size);
  room->seed = options->seed;
  room->tables.test_methods = LUA_NOREF;
  mt_vm_host host = {room, mt_report_line, mt_subject_push_live, mt_subject_is_live};
  room->vm = mt_vm_create(&host, options->limits);
  if (!room->vm || room->settings.failed)
    return mt_fail_memory(error);
  if (mt_vm_enter(room->vm, mt_subject_open, NULL, error) != MT_OUTCOME_OK ||
      !mt_room_furnish(room, options->bundle, error))
    return false;
  room->vm->random = (mt_random){options->seed};
  return true;
}

mt_room *mt_room_create(const mt_room_options *options, mt_error *error) {
  mt_room *room = calloc(1, sizeof *room);
  if (room ? build(room, options, error) : mt_fail_memory(error))
    return room;
  mt_room_destroy(room);
  return NULL;
}

void mt_room_clear(mt_room *room) {
  MT_EACH (seat, &room->seats) {
    mt_seat_free(room, *seat);
  }
  mt_array_free(&room->seats);
  mt_array_free(&room->seat_guesses);
  mt_values_free(room->fields, room->schema ? room->schema->room_fields.count : 0);
  mt_aside_free(room);
  mt_world_destroy(room->world);
  mt_visibility_free(room);
  mt_report_free_faults(room);
  mt_array_free(&room->timers);
  mt_array_free(&room->strikes);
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
  mt_room_clear(room);
  if (room->vm)
    mt_vm_destroy(room->vm);
  free(room);
}

void mt_room_prefetch(const mt_room *room) {
  mt_prefetch(room, sizeof *room);
  mt_prefetch_array(&room->seat_guesses);
  size_t count = mt_prefetch_count(room->seats.count);
  for (size_t i = 0; i < count; i++)
    mt_prefetch(room->seats.items[i], offsetof(mt_seat, inputs.waiting[2]));
  mt_world_prefetch(room->world);
  for (size_t i = 0; i < count; i++) {
    const mt_seat *seat = room->seats.items[i];
    mt_prefetch(seat->player.fields, sizeof(mt_value));
    mt_prefetch(seat->inputs.current.fields, sizeof(mt_value));
    mt_prefetch(seat->inputs.waiting[0].fields, sizeof(mt_value));
  }
}

mt_room_options mt_room_options_of(const mt_room *room) {
  return (mt_room_options){room->id, room->program->bundle, mt_buffer_bytes(&room->settings),
                           room->seed, &room->vm->limits};
}

mt_room_status mt_room_status_of(const mt_room *room) {
  mt_room_status status = {.tick = room->tick,
                           .time = room->time,
                           .free_seats = room->closed ? 0 : room->schema->max_players,
                           .entities = mt_world_population(room->world),
                           .timers = room->timers_pending,
                           .memory = room->vm->memory + room->vm->outside,
                           .closed = room->closed};
  MT_EACH (each, &room->seats) {
    const mt_seat *seat = *each;
    status.bots += seat->player.is_bot;
    status.people += !seat->player.is_bot;
    status.connected += mt_seat_is_listening(seat);
    status.free_seats -= !seat->filler && status.free_seats > 0;
  }
  return status;
}

const mt_schema *mt_room_schema(const mt_room *room) {
  return room->schema;
}

const mt_world *mt_room_world(const mt_room *room) {
  return room->world;
}

const mt_value *mt_room_fields(const mt_room *room) {
  return room->fields;
}

size_t mt_room_player_count(const mt_room *room) {
  return room->seats.count;
}

const mt_player *mt_room_player_at(const mt_room *room, size_t index) {
  return &room->seats.items[index]->player;
}

const mt_player *mt_room_player(const mt_room *room, uint32_t id) {
  const mt_seat *seat = mt_seat_find(room, id);
  return seat ? &seat->player : NULL;
}

mt_bytes mt_room_map(const mt_room *room) {
  const mt_map *map = mt_world_map(room->world);
  return map ? map->description : (mt_bytes){0};
}

void mt_room_profiles(mt_room *room, mt_buffer *effects) {
  MT_EACH (seat, &room->seats) {
    mt_profile_report(room, *seat);
  }
  mt_room_hand_over(room, effects);
}
