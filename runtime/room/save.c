#include "room/save.h"

#include "base/hash.h"
#include "modes/outline.h"
#include "modes/pointers.h"
#include "modes/tasks.h"
#include "room/cost.h"
#include "room/field.h"
#include "room/report.h"
#include "room/request.h"
#include "room/reservation.h"
#include "room/subject.h"
#include "room/task_record.h"
#include "room/timer.h"

typedef struct saver {
  mt_room *room;
  mt_buffer *out;
  bool auditing;
  mt_buffer *lists; /* NULL to save the game alone */
  size_t skipped;   /* bytes that an audit only counts */
} saver;

/* Appends `part` as sized bytes, and empties it for the next use. */
static void append_part(mt_buffer *out, mt_buffer *part) {
  mt_buffer_sized(out, mt_buffer_bytes(part));
  out->failed |= part->failed;
  mt_buffer_clear(part);
}

static void save_text(mt_buffer *out, const char *text) {
  mt_buffer_sized(out, mt_bytes_of_text(text));
}

/* Each assigned one's name and value, then an empty name. */
static void save_values(mt_buffer *out, const mt_record *record, const mt_value *values) {
  for (size_t i = 0; i < record->count; i++) {
    if (values[i].form != MT_VALUE_NONE) {
      save_text(out, record->items[i].name);
      mt_value_save(&values[i], out);
    }
  }
  save_text(out, "");
}

/* Each one's name, then an empty name. */
static void save_buttons(mt_buffer *out, const mt_record *record, uint64_t buttons) {
  for (size_t i = 0; buttons; i++, buttons >>= 1)
    if (buttons & 1)
      save_text(out, record->items[i].name);
  save_text(out, "");
}

static void save_controls(mt_room *room, mt_buffer *out, const mt_controls *controls) {
  mt_input_save(&controls->input, (mt_bytes){0}, &room->scratch);
  append_part(out, &room->scratch);
  /* Saved even when not given, since these keep their last values. */
  mt_buffer_f64(out, controls->input.yaw);
  mt_buffer_f64(out, controls->input.pitch);
  mt_buffer_f64(out, controls->input.roll);
  save_values(out, &room->schema->input_fields, controls->fields);
}

static void save_inputs(mt_room *room, mt_buffer *out, const mt_seat *seat) {
  const mt_inputs *inputs = &seat->inputs;
  mt_buffer_varint(out, seat->player.input_seq);
  mt_buffer_varint(out, seat->player.input_age);
  mt_buffer_varint(out, inputs->next_seq);
  mt_buffer_varint(out, inputs->received);
  mt_buffer_f64(out, inputs->applied_at);
  save_controls(room, out, &inputs->current);
  if (inputs->acting)
    save_controls(room, out, &inputs->acted);
  mt_buffer_varint(out, seat->player.inputs_queued);
  for (size_t i = 0; i < seat->player.inputs_queued; i++)
    save_controls(room, out, &inputs->waiting[i]);

  mt_buffer_sized(out, mt_buffer_bytes(&seat->packets));
  for (size_t i = 0; i < room->schema->packets.count; i++) {
    if (seat->allowed_at[i] > room->time) {
      save_text(out, room->schema->packets.items[i].name);
      mt_buffer_f64(out, seat->allowed_at[i]);
    }
  }
  save_text(out, "");
}

static void save_seat(mt_room *room, mt_buffer *out, const mt_seat *seat) {
  const mt_player *player = &seat->player;
  bool acting = seat->inputs.acting;
  mt_buffer_varint(out, player->id);
  save_text(out, player->name);
  mt_buffer_varint(out, seat->serial);
  mt_buffer_u8(out, (player->connected ? MT_SEAT_CONNECTED : 0) |
                        (seat->filler ? MT_SEAT_FILLER : 0) |
                        (seat->leaving ? MT_SEAT_LEAVING : 0) |
                        (seat->migrations.size > 0 ? MT_SEAT_MIGRATED : 0) |
                        (player->has_camera_point ? MT_SEAT_CAMERA_POINT : 0) |
                        (seat->inputs.let_go ? MT_SEAT_LET_GO : 0) | (acting ? MT_SEAT_ACTING : 0) |
                        (acting && seat->inputs.acted_anew ? MT_SEAT_ACTED_ANEW : 0));
  if (seat->leaving)
    save_text(out, seat->leaving);
  if (seat->migrations.size > 0)
    mt_buffer_sized(out, mt_buffer_bytes(&seat->migrations));
  if (seat->inputs.let_go)
    save_buttons(out, &room->schema->input_fields, seat->inputs.let_go);
  mt_buffer_varint(out, player->avatar);
  mt_buffer_varint(out, player->camera_entity);
  for (int axis = 0; player->has_camera_point && axis < 3; axis++)
    mt_buffer_f64(out, player->camera_point[axis]);
  mt_value_save(&seat->join_data, out);
  mt_value_save(&seat->group, out);
  save_values(out, &room->schema->player_fields, player->fields);
  save_inputs(room, out, seat);
}

static bool knows_travel(const mt_room *room) {
  MT_EACH (seat, &room->seats) {
    if ((*seat)->travelling || (*seat)->ticket.form != MT_VALUE_NONE)
      return true;
  }
  return room->reservations.count > 0 || (room->stopped && !room->closed);
}

static void save_travel(const mt_room *room, mt_buffer *out) {
  mt_buffer_u8(out, room->stopped);
  mt_reservation_save(room, out);
  MT_EACH (seat, &room->seats) {
    mt_buffer_u8(out, (*seat)->travelling);
    mt_value_save(&(*seat)->ticket, out);
  }
}

static void save_clock(const mt_room *room, mt_buffer *out) {
  mt_buffer_varint(out, room->tick);
  mt_buffer_f64(out, room->time);
  mt_buffer_varint(out, room->rate_since_tick);
  mt_buffer_f64(out, room->rate_since_time);
  mt_buffer_u64(out, room->vm->random.state);
  mt_buffer_varint(out, room->seats_made);
  mt_buffer_varint(out, room->bots_made);
  mt_buffer_varint(out, room->bots_wanted);
  mt_buffer_varint(out, room->timers_made);
  bool knows_outside = room->date_at_start != 0 || room->last_message || room->requests.made;
  mt_buffer_u8(
      out, (room->started ? MT_ROOM_STARTED : 0) | (room->closing ? MT_ROOM_CLOSING : 0) |
               (room->closed ? MT_ROOM_CLOSED : 0) | (knows_outside ? MT_ROOM_OUTSIDE : 0) |
               (knows_travel(room) ? MT_ROOM_TRAVEL : 0) |
               (room->unjoinable ? MT_ROOM_UNJOINABLE : 0) | (room->has_tags ? MT_ROOM_TAGGED : 0));
  if (knows_outside) {
    mt_buffer_f64(out, room->date_at_start);
    mt_buffer_varint(out, room->last_message);
    mt_requests_save(&room->requests, out);
  }
  if (room->closing)
    save_text(out, room->closing);

  mt_buffer_u8(out, room->map_source);
  if (room->map_source == MT_MAP_NAMED)
    save_text(out, mt_world_map(room->world)->name);
  else if (room->map_source == MT_MAP_CUSTOM)
    mt_buffer_sized(out, mt_room_map(room));
}

static void save_entities(mt_room *room, mt_buffer *out) {
  mt_world_save(room->world, &room->scratch);
  append_part(out, &room->scratch);
  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (const mt_entity *entity = entities; count-- > 0; entity++) {
    if (entity->gone)
      continue;
    mt_buffer_varint(out, entity->id);
    mt_buffer_varint(out, entity->kind);
    save_values(out, &room->schema->kinds.items[entity->kind].fields, entity->fields);
  }
  mt_buffer_varint(out, 0);
}

/* A handle to something gone still knows its kind or name. */
static void save_label(void *context, const mt_handle *handle, mt_buffer *out) {
  (void)context;
  mt_buffer_sized(out, mt_subject_label(handle));
}

static void report_unsaveable(void *context, const char *text) {
  const saver *saving = context;
  if (saving->auditing)
    mt_report_fault(saving->room, NULL, text);
}

/* A table's owner and slot, then the table; nothing if it has none. */
static void save_table(lua_State *L, mt_state_writer *writer, mt_buffer *out, mt_handle owner,
                       int slot) {
  int top = lua_gettop(L);
  if (mt_subject_push_existing(L, owner) && lua_getiuservalue(L, -1, slot) == LUA_TTABLE) {
    mt_buffer_u8(out, owner.type);
    mt_buffer_varint(out, owner.id);
    mt_buffer_u8(out, slot);
    mt_state_write(writer, lua_gettop(L),
                   (mt_state_root){mt_handle_name(owner.type), owner.id,
                                   slot == MT_SLOT_STATE          ? "state"
                                   : slot == MT_SLOT_SCREENS      ? "screens"
                                   : owner.type == MT_HANDLE_ROOM ? "tags"
                                                                  : "profile"});
  }
  lua_settop(L, top);
}

static void save_aside_tables(lua_State *L, mt_state_writer *writer, mt_buffer *out) {
  const mt_aside *aside = &mt_room_of(L)->aside;
  MT_EACH (removal, &aside->removals) {
    MT_EACH_ASIDE (item, &removal->objects) {
      if (item.type == MT_ASIDE_ENTITY)
        save_table(L, writer, out, mt_handle_of_entity(item.object.id), MT_SLOT_STATE);
    }
  }
  mt_buffer_u8(out, 0);
  if (aside->pointers)
    lua_rawgeti(L, LUA_REGISTRYINDEX, aside->pointers);
  else
    lua_pushnil(L);
  mt_state_write(writer, lua_gettop(L), (mt_state_root){"what edits have set aside", 0, NULL});
  lua_pop(L, 1);
}

static bool has_tables(lua_State *L, int table) {
  bool found = false;
  for (lua_pushnil(L); lua_next(L, table); lua_pop(L, 1))
    found |= lua_istable(L, -1);
  return found;
}

/* `true` tells it from a timer. Its locals are a root of their own, so that messages name them.
 * Only the tables among those can change while it waits, so an audit skips the rest next time. */
static void save_task(lua_State *L, saver *saving, mt_state_writer *writer, mt_timer *timer) {
  bool is_known = saving->auditing && timer->audited_size > 0;
  saving->skipped += is_known ? timer->audited_size : 0;
  if (is_known && !timer->has_tables)
    return;
  mt_timer_push(L, timer->id);
  int task = lua_gettop(L);
  mt_task_push_table(L, task, MT_TASK_OUTLINE);
  const mt_handler *handler = mt_tasks_find(mt_room_of(L)->program);
  const char *name = handler ? handler->event : "task";
  lua_pushboolean(L, true);
  mt_state_write(writer, lua_gettop(L), (mt_state_root){name, 0, NULL});
  size_t start = saving->out->size;
  bool has_locals = mt_task_push_table(L, task, MT_TASK_LOCALS);
  mt_state_write(writer, lua_gettop(L), (mt_state_root){name, 0, "locals"});
  size_t locals_end = saving->out->size;
  if (!is_known)
    mt_state_write(writer, task, (mt_state_root){name, 0, "arguments"});
  if (!is_known && saving->auditing) {
    timer->has_tables = has_locals && has_tables(L, lua_gettop(L));
    size_t size = saving->out->size - (timer->has_tables ? locals_end : start - 1);
    timer->audited_size = size <= UINT16_MAX ? (uint16_t)size : 0;
  }
  lua_settop(L, task - 1);
}

static int save_tables(lua_State *L) {
  saver *saving = lua_touserdata(L, 1);
  mt_room *room = saving->room;
  mt_buffer *out = saving->out;
  mt_state_host host = {.context = saving, .save_handle = save_label, .report = report_unsaveable};
  mt_state_writer *writer = mt_state_writer_open(L, &host, out);

  save_table(L, writer, out, MT_HANDLE_OF_ROOM, MT_SLOT_STATE);
  save_table(L, writer, out, MT_HANDLE_OF_ROOM, MT_SLOT_TAGS);
  MT_EACH (seat, &room->seats) {
    save_table(L, writer, out, mt_handle_of_seat(*seat, MT_HANDLE_PLAYER), MT_SLOT_STATE);
    save_table(L, writer, out, mt_handle_of_seat(*seat, MT_HANDLE_PLAYER), MT_SLOT_PROFILE);
    save_table(L, writer, out, mt_handle_of_seat(*seat, MT_HANDLE_PLAYER), MT_SLOT_SCREENS);
  }
  size_t count;
  const mt_entity *entities = mt_world_entities(room->world, &count);
  for (size_t i = 0; i < count; i++)
    save_table(L, writer, out, mt_handle_of_entity(entities[i].id), MT_SLOT_STATE);
  mt_buffer_u8(out, 0);

  mt_timer_tidy(L);
  mt_buffer_varint(out, room->timers.count);
  MT_EACH (timer, &room->timers) {
    mt_buffer_varint(out, timer->id);
    mt_buffer_f64(out, timer->due);
    if (timer->is_task) {
      save_task(L, saving, writer, timer);
      continue;
    }
    mt_timer_push(L, timer->id);
    mt_state_write(writer, lua_gettop(L), (mt_state_root){"timer", timer->id, "arguments"});
    lua_pop(L, 1);
  }
  if (saving->lists)
    save_aside_tables(L, writer, out);
  mt_state_forget_the_rest(writer);
  if (saving->lists)
    mt_pointers_describe_lists(L, writer, saving->lists);
  return 0;
}

static bool save_game(saver saving, mt_error *error) {
  mt_room *room = saving.room;
  mt_buffer *out = saving.out;
  mt_field_close_all(room);
  mt_buffer_clear(&room->scratch);
  size_t start = out->size;
  save_clock(room, out);
  save_values(out, &room->schema->room_fields, room->fields);
  save_entities(room, out);
  mt_buffer_varint(out, room->seats.count);
  MT_EACH (seat, &room->seats)
    save_seat(room, out, *seat);
  if (knows_travel(room))
    save_travel(room, out);
  size_t declared = out->size - start;
  if (mt_vm_enter(room->vm, save_tables, &saving, error) != MT_OUTCOME_OK)
    return false;
  if (out->failed)
    return mt_fail_memory(error);
  uint32_t limit = room->vm->limits.state_bytes;
  size_t total = out->size - start + saving.skipped;
  if (total > limit)
    return mt_fail(
        error,
        "the room's state is past its limit of %u bytes (state_bytes); the largest part is %s",
        limit,
        declared * 2 > total ? "its entities and declared fields"
                             : "its `state` tables, timers and tasks");
  return true;
}

static void save_scripts(const mt_room *room, mt_buffer *out) {
  const mt_handlers *handlers = &room->program->handlers;
  mt_buffer_sized(out, room->schema->description);
  mt_buffer_sized(out, mt_buffer_bytes(&room->migrations_done));
  mt_buffer_u64(out, mt_room_map_hash(room));
  mt_buffer_u64(out, mt_bundle_hash(room->program->bundle));
  mt_buffer_varint(out, handlers->count);
  for (size_t i = 0; i < handlers->count; i++) {
    const mt_handler *handler = &handlers->items[i];
    bool is_own_event = handler->kind == MT_HANDLER_EVENT && strchr(handler->event, '.');
    save_text(out, handler->kind == MT_HANDLER_MIGRATION ? NULL : handler->id);
    mt_buffer_varint(out, room->records[i].overruns);
    mt_mark mark = mt_outline_mark(room->program, handler);
    save_text(out, is_own_event ? handler->event : mark.text);
  }
}

static void save_whole(mt_room *room, mt_bytes game, mt_bytes lists, mt_buffer *out) {
  mt_buffer_append(out, MT_SAVE_SIGNATURE, strlen(MT_SAVE_SIGNATURE));
  mt_buffer_varint(out, MT_SAVE_VERSION);
  save_scripts(room, out);
  mt_buffer_sized(out, lists);
  mt_aside_save(&room->aside, out);
  mt_buffer_clear(&room->scratch);
  mt_world_save_history(room->world, &room->scratch);
  append_part(out, &room->scratch);
  mt_buffer_append(out, game.data, game.size);
  mt_cost_save(room, out);
}

/* The game comes last, but goes first, since only then is it known which lists it points into. */
bool mt_room_save(mt_room *room, mt_buffer *out, mt_error *error) {
  size_t start = out->size;
  mt_buffer game = {0}, lists = {0};
  bool saved = save_game((saver){room, &game, .lists = &lists}, error);
  if (saved)
    save_whole(room, mt_buffer_bytes(&game), mt_buffer_bytes(&lists), out);
  if (saved && out->failed) {
    out->size = start;
    saved = mt_fail_memory(error);
  }
  mt_buffer_free(&game);
  mt_buffer_free(&lists);
  return saved;
}

bool mt_room_hash(mt_room *room, uint64_t *hash, mt_error *error) {
  mt_buffer game = {0};
  bool saved = save_game((saver){.room = room, .out = &game}, error);
  *hash = saved ? mt_hash(mt_buffer_bytes(&game)) : 0;
  mt_buffer_free(&game);
  return saved;
}

void mt_save_audit(mt_room *room) {
  enum { BYTES_A_SECOND = 512 << 10 };
  if (room->audits_to_skip > 0) {
    room->audits_to_skip--;
    return;
  }
  mt_buffer game = {0};
  mt_error error;
  if (save_game((saver){room, &game, .auditing = true}, &error))
    room->audits_to_skip = (unsigned)(game.size / BYTES_A_SECOND);
  else
    mt_report_fault(room, NULL, error.text);
  mt_buffer_free(&game);
}
