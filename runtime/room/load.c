/* Reads what save.c writes, in the same order. */
#include "modes/pointers.h"
#include "room/cost.h"
#include "room/loader.h"
#include "room/request.h"
#include "room/reservation.h"
#include "room/save.h"
#include "room/seat.h"
#include "room/subject.h"
#include "room/task_load.h"
#include "room/task_record.h"
#include "room/timer.h"

#include <inttypes.h>
#include <stdio.h>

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
  uint64_t version = loader->version = mt_read_varint(&loader->in);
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
  if (mt_bytes_equal(description, room->schema->description))
    loader->old = room->schema;
  else if (loader->known)
    loader->old = loader->known;
  else
    loader->old = loader->parsed = mt_schema_parse(description, loader->error);
  if (!is_intact(loader) || !loader->old)
    return false;

  loader->migrations_done = mt_read_sized(in);
  MT_EACH (migration, &room->program->migrations)
    loader->migrating |= mt_migrate_is_due(loader, migration);
  loader->map_hash = mt_read_u64(in);
  bool same_scripts = mt_read_u64(in) == mt_bundle_hash(room->program->bundle);
  size_t count = mt_read_count(in);
  loader->keeps_overruns =
      same_scripts && count == room->program->handlers.count && loader->reason == MT_LOAD_RESTORE;
  for (size_t i = 0; i < count; i++) {
    mt_saved_handler handler = {.id = mt_read_sized(in)};
    uint64_t overruns = mt_read_varint(in);
    if (loader->version >= 2)
      handler.event = mt_read_sized(in);
    if (!mt_array_push(&loader->handlers, handler))
      return mt_fail_memory(loader->error);
    if (loader->keeps_overruns)
      room->records[i].overruns = overruns;
  }
  if (loader->version < 2)
    return is_intact(loader);
  loader->lists = mt_read_sized(in);
  return mt_aside_load(&room->aside, in, loader->error) && is_intact(loader);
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
  room->unjoinable = flags & MT_ROOM_UNJOINABLE;
  room->has_tags = flags & MT_ROOM_TAGGED;
  loader->has_travel = flags & MT_ROOM_TRAVEL;
  if (flags & MT_ROOM_OUTSIDE) {
    room->date_at_start = read_finite(in);
    room->last_message = mt_read_varint(in);
    if (!mt_requests_load(&room->requests, in))
      return mt_fail_memory(loader->error);
  }
  return (!(flags & MT_ROOM_CLOSING) || read_text(loader, &room->closing)) && is_intact(loader);
}

/* The room has its program's first map already, and falls back on that if its own has gone. */
static bool load_map(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_map_source source = (mt_map_source)read_up_to(&loader->in, MT_MAP_CUSTOM);
  if (source == MT_MAP_FIRST)
    return is_intact(loader);
  mt_bytes description = mt_read_sized(&loader->in);
  const mt_program_map *map = &(mt_program_map){.description = description};
  if (source == MT_MAP_NAMED) {
    map = mt_program_find_map(room->program, description);
    if (!map) {
      mt_aside_add(&loader->removal.names,
                   (mt_aside_item){.type = MT_ASIDE_MAP, .name = description});
      return is_intact(loader);
    }
    description = map->description;
  }
  room->map_source = source;
  bool has_it = description.size > 0 && mt_bytes_equal(description, mt_room_map(room));
  return is_intact(loader) && (has_it || mt_room_use_map(room, map, loader->error));
}

/* `kinds` has, by each old index, the new one or MT_KIND_REMOVED. */
static bool load_entity_fields(mt_loader *loader, const int32_t *kinds) {
  mt_room *room = loader->room;
  for (uint32_t id; (id = read_u32(&loader->in)) != 0;) {
    uint32_t index = read_u32(&loader->in);
    if (index >= loader->old->kinds.count)
      return mt_load_fail_damaged(loader);
    const mt_kind *old = &loader->old->kinds.items[index];
    mt_entity *entity = mt_world_find(room->world, id);
    if (kinds[index] != (entity ? (int32_t)entity->kind : MT_KIND_REMOVED))
      return mt_load_fail_damaged(loader);
    const mt_kind *kind = entity ? &room->schema->kinds.items[entity->kind] : old;
    mt_saved_values fields = {mt_handle_of_entity(id), index, .record = &old->fields};
    if (!mt_migrate_object(loader, fields, kind->name, &kind->fields,
                           entity ? entity->fields : NULL))
      return false;
  }
  return is_intact(loader);
}

static bool load_entities(mt_loader *loader, mt_bytes history) {
  mt_room *room = loader->room;
  size_t count = loader->old->kinds.count;
  int32_t *kinds = calloc(count + 1, sizeof *kinds);
  if (!kinds)
    return mt_fail_memory(loader->error);
  for (size_t i = 0; i < count; i++) {
    const mt_kind *kind = mt_migrate_kind(&loader->old->kinds.items[i], loader->old, room->schema);
    kinds[i] = kind ? (int32_t)(kind - room->schema->kinds.items) : MT_KIND_REMOVED;
  }
  mt_bytes world = mt_read_sized(&loader->in);
  bool loaded = mt_world_load(room->world, world, kinds, count, loader->error) &&
                mt_world_load_history(room->world, history, loader->error) &&
                load_entity_fields(loader, kinds) && mt_set_aside_entities(loader, world, kinds);
  free(kinds);
  return loaded;
}

static uint64_t read_buttons(mt_reader *in, const mt_record *record) {
  uint64_t buttons = 0;
  for (mt_bytes name; (name = mt_read_sized(in)).size > 0;) {
    const mt_field *field = mt_record_find(record, name);
    if (field && field - record->items < MT_MOST_BUTTONS)
      buttons |= UINT64_C(1) << (field - record->items);
  }
  return buttons;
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
  if (flags & MT_SEAT_MIGRATED) {
    mt_bytes names = mt_read_sized(in);
    mt_buffer_append(&seat->migrations, names.data, names.size);
    if (seat->migrations.failed)
      return mt_fail_memory(loader->error);
  }
  if (flags & MT_SEAT_LET_GO)
    seat->inputs.let_go = read_buttons(in, &room->schema->input_fields);

  mt_seat_set_avatar(room, seat, mt_world_find(room->world, read_u32(in)));
  player->camera_entity = read_u32(in);
  for (int axis = 0; player->has_camera_point && axis < 3; axis++)
    player->camera_point[axis] = mt_bounded(read_finite(in));
  in->failed |= !mt_value_load(&seat->join_data, in) || !mt_value_load(&seat->group, in);
  mt_seat_regroup(room, seat);
  mt_saved_values fields = {.object = mt_handle_of_seat(seat, MT_HANDLE_PLAYER),
                            .record = &loader->old->player_fields};
  return mt_migrate_object(loader, fields, "player", &room->schema->player_fields,
                           player->fields) &&
         load_inputs(loader, seat) && is_intact(loader);
}

static bool load_travel(mt_loader *loader) {
  mt_room *room = loader->room;
  mt_reader *in = &loader->in;
  room->stopped = mt_read_u8(in);
  if (!mt_reservation_load(room, in))
    return mt_fail_memory(loader->error);
  MT_EACH (seat, &room->seats) {
    (*seat)->travelling = mt_read_u8(in);
    in->failed |= !mt_value_load(&(*seat)->ticket, in);
  }
  return true;
}

static bool load_seats(mt_loader *loader) {
  uint32_t seats_made = loader->room->seats_made;
  for (size_t count = mt_read_count(&loader->in); count > 0; count--) {
    if (!load_seat(loader, seats_made))
      return false;
  }
  loader->room->seats_made = seats_made;
  return (!loader->has_travel || load_travel(loader)) && is_intact(loader);
}

static void load_handle(lua_State *L, void *context, mt_handle handle, mt_reader *in) {
  mt_loader *loader = context;
  mt_bytes label = mt_read_sized(in);
  bool has_serial = handle.type == MT_HANDLE_PLAYER || handle.type == MT_HANDLE_INPUT;
  if (handle.type < MT_HANDLE_PLAYER || handle.type > MT_HANDLE_ROOM ||
      handle.serial > (has_serial ? loader->room->seats_made : 0))
    mt_vm_raise(L, "the saved state is damaged");
  if (handle.type == MT_HANDLE_ENTITY && mt_subject_is_live(loader->room, &handle)) {
    mt_subject_push_live(L, handle.type, handle.id); /* its kind may have a new name */
    return;
  }
  mt_subject_push(L, handle, label);
  bool absent = handle.type == MT_HANDLE_ENTITY && mt_load_is_absent(loader, handle.id);
  if (!absent && !mt_subject_is_live(loader->room, &handle) &&
      !mt_array_push(&loader->gone, handle))
    mt_vm_raise_memory(L);
}

/* The stack of load_tables. */
enum { LOADER = 1, SESSION, OBJECTS };

static void load_defined(lua_State *L, void *context) {
  (void)context;
  mt_pointers_find(L, SESSION);
}

/* Their handles keep their `state` for them. */
static void make_absent_handles(lua_State *L) {
  MT_EACH (removal, &mt_room_of(L)->aside.removals) {
    MT_EACH_ASIDE (item, &removal->objects) {
      if (item.type == MT_ASIDE_ENTITY)
        mt_subject_push(L, mt_handle_of_entity(item.object.id), item.name);
      lua_settop(L, OBJECTS);
    }
  }
}

static void load_slots(lua_State *L, mt_loader *loader, mt_state_reader *reader) {
  mt_reader *in = &loader->in;
  for (mt_handle_type type; (type = mt_read_u8(in)) != 0; lua_settop(L, OBJECTS)) {
    uint32_t id = read_u32(in);
    int slot = mt_read_u8(in);
    if (type == MT_HANDLE_ENTITY && mt_load_is_absent(loader, id))
      mt_subject_push_existing(L, mt_handle_of_entity(id));
    else
      mt_subject_push_live(L, type, id); /* nil for an avatar whose player left while it was away */
    mt_state_read(reader);
    if (!lua_isnil(L, -2) && lua_istable(L, -1))
      lua_setiuservalue(L, -2, slot);
  }
}

static void load_timers(lua_State *L, mt_reader *in, mt_state_reader *reader) {
  for (size_t count = mt_read_count(in); count > 0; count--, lua_settop(L, OBJECTS)) {
    mt_timer timer = {.id = read_up_to(in, mt_room_of(L)->timers_made)};
    timer.due = read_finite(in);
    in->failed |= mt_timer_push(L, timer.id);
    mt_state_read(reader);
    timer.is_task = lua_isboolean(L, -1);
    for (int root = 0; timer.is_task && root < 2; root++) /* its locals, and then its record */
      mt_state_read(reader);
    if (lua_istable(L, -1) && !in->failed) {
      in->failed |= timer.is_task != mt_timer_is_task(L);
      if (timer.is_task)
        mt_task_set_time(L, lua_gettop(L), MT_TASK_DUE, timer.due);
      mt_bytes event = timer.is_task ? (mt_bytes){0} : mt_timer_resume(L, &timer);
      if (event.size > 0)
        mt_edit_note_add(mt_room_of(L), MT_EDIT_RESTORED, MT_EDIT_TIMERS, MT_BYTES_ARGS(event));
      mt_timer_add(L, timer);
    }
  }
}

static void note_pointer(lua_State *L, const mt_pointer_news *news) {
  mt_room *room = mt_room_of(L);
  room->aside.pointers_until = mt_max(room->aside.pointers_until, news->until);
  mt_edit_note *note = mt_edit_note_add(room, (mt_edit_effect)news->fate, "%s", news->what);
  if (!note)
    return;
  snprintf(note->advice, sizeof note->advice, "%s", news->advice);
  note->until = news->until;
  note->is_new = news->is_new;
}

static int load_tables(lua_State *L) {
  mt_loader *loader = lua_touserdata(L, LOADER);
  mt_room *room = loader->room;
  mt_state_host host = {loader, .load_handle = load_handle, .load_defined = load_defined};
  mt_pointers_begin(L, loader->lists);
  mt_state_reader *reader = mt_state_reader_open(L, &host, &loader->in);
  make_absent_handles(L);
  load_slots(L, loader, reader);
  load_timers(L, &loader->in, reader);
  if (loader->version >= 2) {
    load_slots(L, loader, reader);
    mt_state_read(reader);
  } else {
    lua_pushnil(L);
  }
  mt_pointers_end(L, &(mt_pointers_ending){SESSION, OBJECTS, room->time + MT_TIME_SLACK,
                                           room->time + MT_ASIDE_SECONDS, note_pointer});
  if (lua_istable(L, -1))
    room->aside.pointers = luaL_ref(L, LUA_REGISTRYINDEX);
  mt_edit_note_removals(L, loader->committed);
  /* From here on only state holds them, as before it was saved. */
  MT_EACH (handle, &loader->gone)
    mt_subject_forget(room, *handle);
  return 0;
}

bool mt_load_state(mt_loader *loader) {
  mt_room *room = loader->room;
  if (!load_header(loader) || !load_scripts(loader))
    return false;
  mt_bytes history = mt_read_sized(&loader->in);
  mt_saved_values fields = {.object = MT_HANDLE_OF_ROOM, .record = &loader->old->room_fields};
  if (!load_clock(loader) || !load_map(loader) ||
      !mt_migrate_object(loader, fields, "room", &room->schema->room_fields, room->fields) ||
      !load_entities(loader, history) || !load_seats(loader) || !mt_set_aside_rest(loader) ||
      !mt_bring_back(loader) || !mt_set_aside_commit(loader))
    return false;
  mt_room_account(room);
  if (mt_vm_enter(room->vm, load_tables, loader, loader->error) != MT_OUTCOME_OK ||
      mt_vm_enter(room->vm, mt_load_tasks, loader, loader->error) != MT_OUTCOME_OK)
    return false;
  if (!mt_cost_load(room, &loader->in, loader->keeps_overruns))
    return mt_fail_memory(loader->error);
  loader->in.failed |= loader->in.rest.size > 0;
  return is_intact(loader);
}
