/* Reads what save.c writes, in the same order. */
#include "room/loader.h"
#include "room/report.h"
#include "room/save.h"
#include "room/seat.h"
#include "room/subject.h"
#include "room/timer.h"
#include "script/state.h"

#include <inttypes.h>

bool mt_load_fail_damaged(const mt_loader *loader) {
  return mt_fail(loader->error, "the saved state is damaged");
}

static bool is_intact(const mt_loader *loader) {
  return !loader->in.failed || mt_load_fail_damaged(loader);
}

static uint64_t read_up_to(mt_reader *in, uint64_t most) {
  uint64_t number = mt_read_varint(in);
  in->failed |= number > most;
  return in->failed ? 0 : number;
}

static uint32_t read_u32(mt_reader *in) {
  return (uint32_t)read_up_to(in, UINT32_MAX);
}

static double read_finite(mt_reader *in) {
  double number = mt_read_f64(in);
  in->failed |= !isfinite(number);
  return in->failed ? 0 : number;
}

static bool read_text(mt_loader *loader, char **text) {
  *text = mt_bytes_copy(mt_read_sized(&loader->in));
  return *text || mt_fail_memory(loader->error);
}

static bool load_header(mt_loader *loader) {
  if (!mt_bytes_is(mt_read_bytes(&loader->in, strlen(MT_SAVE_SIGNATURE)), MT_SAVE_SIGNATURE))
    return mt_fail(loader->error, "this is not a saved state of a room");
  uint64_t version = mt_read_varint(&loader->in);
  if (version > MT_SAVE_VERSION)
    return mt_fail(loader->error,
                   "the saved state has format %" PRIu64
                   ", and this Moontick reads up to %d; use a newer one",
                   version, MT_SAVE_VERSION);
  return is_intact(loader);
}

static bool load_scripts(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_reader *in = &loader->in;
  mt_bytes description = mt_read_sized(in);
  loader->old = room->schema;
  if (!mt_bytes_equal(description, room->schema->description))
    loader->old = loader->parsed = mt_schema_parse(description, loader->error);
  if (!is_intact(loader) || !loader->old)
    return false;

  loader->migrations_done = mt_read_sized(in);
  MT_EACH (migration, &room->program->migrations) {
    loader->migrating |= mt_migrate_is_due(loader, migration);
  }
  loader->map_hash = mt_read_u64(in);
  bool same_scripts = mt_read_u64(in) == mt_bundle_hash(room->program->bundle);
  size_t count = mt_read_count(in);
  bool keeps_overruns =
      same_scripts && count == room->program->handlers.count && loader->reason == MT_LOAD_RESTORE;
  for (size_t i = 0; i < count; i++) {
    mt_bytes id = mt_read_sized(in);
    uint64_t overruns = mt_read_varint(in);
    if (!mt_array_push(&loader->handler_ids, id))
      return mt_fail_memory(loader->error);
    if (keeps_overruns)
      room->records[i].overruns = overruns;
  }
  return is_intact(loader);
}

static bool load_clock(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_reader *in = &loader->in;
  room->tick = read_up_to(in, INT64_MAX / 2);
  room->time = read_finite(in);
  room->rate_since_tick = read_up_to(in, room->tick);
  room->rate_since_time = read_finite(in);
  if (loader->old->tick_rate != room->schema->tick_rate) {
    room->rate_since_tick = room->tick;
    room->rate_since_time = room->time;
  }
  room->vm->random.state = mt_read_u64(in);
  room->seats_made = read_u32(in);
  room->bots_made = (uint32_t)read_up_to(in, INT32_MAX);
  room->bots_wanted = read_u32(in);
  room->timers_made = read_up_to(in, INT64_MAX / 2);
  uint8_t flags = mt_read_u8(in);
  room->started = flags & MT_ROOM_STARTED;
  room->closed = flags & MT_ROOM_CLOSED;
  return (!(flags & MT_ROOM_CLOSING) || read_text(loader, &room->closing)) && is_intact(loader);
}

/* The room has its program's first map already, and falls back on that if its own has gone. */
static bool load_map(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_map_source source = (mt_map_source)read_up_to(&loader->in, MT_MAP_CUSTOM);
  if (source == MT_MAP_FIRST)
    return is_intact(loader);
  mt_bytes description = mt_read_sized(&loader->in);
  if (source == MT_MAP_NAMED) {
    const mt_program_map *map = mt_program_find_map(room->program, description);
    if (!map)
      return is_intact(loader);
    description = map->description;
  }
  room->map_source = source;
  bool has_it = description.size > 0 && mt_bytes_equal(description, mt_room_map(room));
  return is_intact(loader) && (has_it || mt_room_use_map(room, description, loader->error));
}

typedef struct kind_fate {
  int32_t *now;    /* by old index: the new one, or MT_KIND_REMOVED */
  size_t *dropped; /* likewise: how many entities went with it */
} kind_fate;

static bool load_entity_fields(mt_loader *loader, kind_fate kinds) {
  mt_room *room = loader->room;
  for (uint32_t id; (id = read_u32(&loader->in)) != 0;) {
    uint32_t index = read_u32(&loader->in);
    if (index >= loader->old->kinds.count)
      return mt_load_fail_damaged(loader);
    const mt_kind *old = &loader->old->kinds.items[index];
    mt_entity *entity = mt_world_find(room->world, id);
    if (entity ? (int32_t)entity->kind != kinds.now[index] : kinds.now[index] != MT_KIND_REMOVED)
      return mt_load_fail_damaged(loader);
    kinds.dropped[index] += !entity;
    const mt_record *record = entity ? &room->schema->kinds.items[entity->kind].fields : NULL;
    if (!mt_migrate_object(loader, mt_handle_of_entity(id), old->name, &old->fields, record,
                           entity ? entity->fields : NULL))
      return false;
  }
  for (size_t i = 0; i < loader->old->kinds.count; i++) {
    if (kinds.dropped[i] > 0)
      mt_report_log(room, MT_WARN, "the kind \"%s\" is no longer declared: %zu destroyed",
                    loader->old->kinds.items[i].name, kinds.dropped[i]);
  }
  return is_intact(loader);
}

static bool load_entities(mt_loader *loader, mt_bytes history) {
  mt_room *room = loader->room;
  size_t count = loader->old->kinds.count;
  kind_fate kinds = {calloc(count + 1, sizeof *kinds.now),
                     calloc(count + 1, sizeof *kinds.dropped)};
  bool loaded = (kinds.now && kinds.dropped) || mt_fail_memory(loader->error);
  for (size_t i = 0; loaded && i < count; i++) {
    const mt_kind *kind =
        mt_schema_kind(room->schema, mt_bytes_of_text(loader->old->kinds.items[i].name));
    kinds.now[i] = kind ? (int32_t)(kind - room->schema->kinds.items) : MT_KIND_REMOVED;
  }
  loaded =
      loaded &&
      mt_world_load(room->world, mt_read_sized(&loader->in), kinds.now, count, loader->error) &&
      mt_world_load_history(room->world, history, loader->error) &&
      load_entity_fields(loader, kinds);
  free(kinds.now);
  free(kinds.dropped);
  return loaded;
}

static bool load_controls(mt_loader *loader, mt_controls *controls) {
  mt_reader *in = &loader->in;
  in->failed |= !mt_input_load(mt_read_sized(in), &controls->input, &(mt_bytes){0});
  controls->input.yaw = read_finite(in);
  controls->input.pitch = read_finite(in);
  controls->input.roll = read_finite(in);
  /* A press in flight is not worth refusing a reload for. */
  bool migrating = loader->migrating;
  loader->migrating = true;
  bool loaded = mt_migrate_values(loader, "input", &loader->old->input_fields,
                                  &loader->room->schema->input_fields, controls->fields);
  loader->migrating = migrating;
  return loaded;
}

static bool load_inputs(mt_loader *loader, mt_seat *seat) {
  const mt_schema *schema = loader->room->schema;
  mt_reader *in = &loader->in;
  mt_inputs *inputs = &seat->inputs;
  seat->player.input_seq = read_u32(in);
  seat->player.input_age = read_u32(in);
  inputs->next_seq = mt_read_varint(in);
  inputs->received = mt_read_varint(in);
  inputs->applied_at = read_finite(in);
  if (!load_controls(loader, &inputs->current) ||
      (inputs->acting && !load_controls(loader, &inputs->acted)))
    return false;
  seat->player.inputs_queued = (uint32_t)read_up_to(in, MT_INPUT_QUEUE);
  for (size_t i = 0; i < seat->player.inputs_queued; i++) {
    if (!load_controls(loader, &inputs->waiting[i]))
      return false;
  }

  mt_bytes packets = mt_read_sized(in);
  mt_buffer_append(&seat->packets, packets.data, packets.size);
  for (mt_bytes name; (name = mt_read_sized(in)).size > 0;) {
    const mt_packet *packet = mt_schema_packet(schema, name);
    double allowed_at = read_finite(in);
    if (packet)
      seat->allowed_at[packet - schema->packets.items] = allowed_at;
  }
  return !seat->packets.failed || mt_fail_memory(loader->error);
}

static bool load_seat(mt_loader *loader, uint32_t seats_made) {
  mt_room *room = loader->room;
  mt_reader *in = &loader->in;
  uint32_t id = read_u32(in);
  if (id == 0 || id >= MT_FIRST_BOT_ID + room->bots_made || mt_seat_find(room, id))
    return mt_load_fail_damaged(loader);
  mt_seat *seat = mt_seat_add(room, id, mt_read_sized(in));
  if (!seat)
    return mt_fail_memory(loader->error);
  mt_player *player = &seat->player;
  seat->serial = (uint32_t)read_up_to(in, seats_made);
  uint8_t flags = mt_read_u8(in);
  player->connected = flags & MT_SEAT_CONNECTED;
  player->has_camera_point = flags & MT_SEAT_CAMERA_POINT;
  seat->filler = flags & MT_SEAT_FILLER;
  seat->inputs.acting = flags & MT_SEAT_ACTING;
  seat->inputs.acted_anew = flags & MT_SEAT_ACTED_ANEW;
  if (flags & MT_SEAT_LEAVING && !read_text(loader, &seat->leaving))
    return false;

  mt_seat_set_avatar(room, seat, mt_world_find(room->world, read_u32(in)));
  player->camera_entity = read_u32(in);
  for (int axis = 0; player->has_camera_point && axis < 3; axis++)
    player->camera_point[axis] = mt_bounded(read_finite(in));
  in->failed |= !mt_value_load(&seat->join_data, in) || !mt_value_load(&seat->group, in);
  mt_seat_regroup(room, seat);
  return mt_migrate_object(loader, mt_handle_of_seat(seat, MT_HANDLE_PLAYER), "player",
                           &loader->old->player_fields, &room->schema->player_fields,
                           player->fields) &&
         load_inputs(loader, seat) && is_intact(loader);
}

static bool load_seats(mt_loader *loader) {
  uint32_t seats_made = loader->room->seats_made;
  for (size_t count = mt_read_count(&loader->in); count > 0; count--) {
    if (!load_seat(loader, seats_made))
      return false;
  }
  loader->room->seats_made = seats_made;
  return is_intact(loader);
}

static void load_handle(lua_State *L, void *context, mt_handle handle, mt_reader *in) {
  mt_loader *loader = context;
  mt_bytes label = mt_read_sized(in);
  bool has_serial = handle.type == MT_HANDLE_PLAYER || handle.type == MT_HANDLE_INPUT;
  if (handle.type < MT_HANDLE_PLAYER || handle.type > MT_HANDLE_ROOM ||
      handle.serial > (has_serial ? loader->room->seats_made : 0))
    mt_vm_raise(L, "the saved state is damaged");
  mt_subject_push(L, handle, label);
  if (!mt_subject_is_live(loader->room, &handle) && !mt_array_push(&loader->gone, handle))
    mt_vm_raise_memory(L);
}

static void report_loss(void *context, const char *text) {
  mt_report_log(((mt_loader *)context)->room, MT_WARN, "%s", text);
}

static int load_tables(lua_State *L) {
  mt_loader *loader = lua_touserdata(L, 1);
  mt_room *room = loader->room;
  mt_reader *in = &loader->in;
  mt_state_host host = {.context = loader, .load_handle = load_handle, .report = report_loss};
  mt_state_reader *reader = mt_state_reader_open(L, &host, in);
  int top = lua_gettop(L);

  for (mt_handle_type type; (type = mt_read_u8(in)) != 0; lua_settop(L, top)) {
    uint32_t id = read_u32(in);
    int slot = mt_read_u8(in);
    if (type == MT_HANDLE_ROOM)
      mt_subject_push(L, MT_HANDLE_OF_ROOM, (mt_bytes){0});
    else
      mt_subject_push_live(L, type, id); /* nil if its kind was removed */
    mt_state_read(reader);
    if (!lua_isnil(L, -2) && lua_istable(L, -1))
      lua_setiuservalue(L, -2, slot);
  }
  for (size_t count = mt_read_count(in); count > 0; count--, lua_settop(L, top)) {
    mt_timer timer = {.id = read_up_to(in, room->timers_made)};
    timer.due = read_finite(in);
    in->failed |= mt_timer_push(L, timer.id);
    mt_state_read(reader);
    if (lua_istable(L, -1) && !in->failed)
      mt_timer_add(L, timer);
  }
  /* From here on only state holds them, as before it was saved. */
  MT_EACH (handle, &loader->gone) {
    mt_subject_forget(room, *handle);
  }
  return 0;
}

bool mt_load_state(mt_loader *loader) {
  mt_room *room = loader->room;
  if (!load_header(loader) || !load_scripts(loader))
    return false;
  mt_bytes history = mt_read_sized(&loader->in);
  if (!load_clock(loader) || !load_map(loader) ||
      !mt_migrate_object(loader, MT_HANDLE_OF_ROOM, "room", &loader->old->room_fields,
                         &room->schema->room_fields, room->fields) ||
      !load_entities(loader, history) || !load_seats(loader))
    return false;
  mt_room_account(room);
  if (mt_vm_enter(room->vm, load_tables, loader, loader->error) != MT_OUTCOME_OK)
    return false;
  loader->in.failed |= loader->in.rest.size > 0;
  return is_intact(loader);
}
