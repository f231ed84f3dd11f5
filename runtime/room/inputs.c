#include "room/inputs.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/class.h"
#include "room/report.h"
#include "vm/convert.h"
#include "vm/lazy.h"
#include "wire/field.h"

/* Long enough to ride out a few lost packets, short enough that a silent player stops. */
static const double HOLD_SECONDS = 0.25;

/* Takes the oldest out of the queue, and gives its place `spare` for fields. */
static mt_controls take_oldest(mt_seat *seat, mt_value *spare) {
  mt_controls *waiting = seat->inputs.waiting;
  mt_controls oldest = waiting[0];
  uint32_t left = --seat->player.inputs_queued;
  memmove(waiting, waiting + 1, left * sizeof *waiting);
  waiting[left].fields = spare;
  return oldest;
}

/* A lost step is hardly felt, but a lost press is, so presses pass to the next input. */
static void drop_oldest(const mt_record *record, mt_seat *seat) {
  mt_controls *waiting = seat->inputs.waiting;
  for (size_t i = 0; i < record->count; i++) {
    const mt_field *field = &record->items[i];
    if (mt_field_is_button(field) && mt_field_value(field, &waiting[0].fields[i])->number != 0)
      mt_value_set_number(&waiting[1].fields[i], 1);
  }
  take_oldest(seat, waiting[0].fields);
}

static void keep_in_range(mt_input *input) {
  for (int axis = 0; axis < 3; axis++) {
    input->move[axis] = mt_clamp(input->move[axis], -1, 1);
    input->position[axis] = mt_bounded(input->position[axis]);
  }
}

static bool read_fields(mt_room *room, mt_bytes packed, mt_value *fields, mt_error *error) {
  const mt_record *record = &room->schema->input_fields;
  if (packed.size == 0) {
    for (size_t i = 0; i < record->count; i++)
      mt_value_clear(&fields[i]);
    return true;
  }
  const msgpack_object *map = mt_unpack(&room->unpacker, packed, error);
  return map && mt_record_check(record, map, MT_RULES_PARTIAL, fields, error);
}

void mt_inputs_receive(mt_room *room, mt_seat *seat, mt_bytes event) {
  const mt_record *record = &room->schema->input_fields;
  mt_inputs *inputs = &seat->inputs;
  mt_input input;
  mt_bytes packed;
  if (!mt_input_load(event, &input, &packed) || input.seq < inputs->next_seq)
    return;
  if (seat->player.inputs_queued == MT_INPUT_QUEUE)
    drop_oldest(record, seat);

  mt_controls *slot = &inputs->waiting[seat->player.inputs_queued];
  mt_error error;
  if (!read_fields(room, packed, slot->fields, &error)) {
    mt_report_refusal(room, MT_EFFECT_REJECTED, seat->player.id, "bad_packet",
                      mt_bytes_of_text("input"), error.text);
    return;
  }
  keep_in_range(&input);
  slot->input = input;
  seat->player.inputs_queued++;
  inputs->received++;
  inputs->next_seq = (uint64_t)input.seq + 1;
}

static _Noreturn void refuse_key(lua_State *L, const mt_record *record, const char *key) {
  mt_suggestion suggestion = {.word = key};
  for (size_t i = 0; i < MT_INPUT_NUMBERS; i++)
    mt_suggestion_offer(&suggestion, mt_input_parts[i].name);
  MT_EACH (field, record)
    mt_suggestion_offer(&suggestion, field->name);
  mt_vm_raise(L, "an input has no field \"%.64s\"%s", key,
              suggestion.best ? mt_suggestion_phrase(&suggestion)
                              : "; declare it with game.input_fields");
}

/* From the key and value on top. */
static void act_on_key(lua_State *L, const mt_record *record, mt_controls *acted) {
  mt_bytes key = mt_argument_string(L, -2, "a key of an input");
  const char *name = (const char *)key.data;
  const mt_field *field = mt_record_find(record, key);
  if (field) {
    mt_convert_to_value(L, lua_gettop(L), field, &acted->fields[field - record->items]);
    return;
  }
  for (size_t i = 0; i < MT_INPUT_NUMBERS; i++) {
    if (strcmp(mt_input_parts[i].name, name) == 0) {
      mt_input_give(&acted->input, i, mt_argument_number(L, -1, name));
      return;
    }
  }
  refuse_key(L, record, name);
}

static void clear_controls(const mt_record *record, mt_controls *controls) {
  controls->input = (mt_input){0};
  for (size_t i = 0; i < record->count; i++)
    mt_value_clear(&controls->fields[i]);
}

void mt_inputs_act(lua_State *L, mt_seat *seat, int index) {
  const mt_record *record = &mt_room_of(L)->schema->input_fields;
  mt_inputs *inputs = &seat->inputs;
  bool absent = lua_isnoneornil(L, index);
  if (!absent && !lua_istable(L, index))
    mt_argument_refuse(L, index, "an input", "a table, like { move_x = 1 }");
  /* Off until it is whole: keys come in no fixed order, so half of it would not replay. */
  inputs->acting = false;
  clear_controls(record, &inputs->acted);
  mt_lazy_complete(L, index);
  for (lua_pushnil(L); !absent && lua_next(L, index); lua_pop(L, 1))
    act_on_key(L, record, &inputs->acted);
  keep_in_range(&inputs->acted.input);
  inputs->acting = inputs->acted_anew = true;
}

static void stop(const mt_record *record, mt_controls *controls) {
  memset(controls->input.move, 0, sizeof controls->input.move);
  controls->input.given = 0;
  for (size_t i = 0; i < record->count; i++) {
    if (mt_field_is_button(&record->items[i]))
      mt_value_clear(&controls->fields[i]);
  }
}

void mt_inputs_reset(const mt_room *room, mt_seat *seat) {
  stop(&room->schema->input_fields, &seat->inputs.current);
  seat->inputs.acting = false;
  seat->inputs.let_go = 0;
  seat->inputs.next_seq = 0;
  seat->player.inputs_queued = 0;
  seat->player.input_seq = 0;
}

static void apply(mt_room *room, mt_seat *seat, mt_input input) {
  mt_input *current = &seat->inputs.current.input;
  mt_entity unseen, *avatar = mt_world_find(room->world, seat->player.avatar);
  if (!avatar || room->schema->kinds.items[avatar->kind].lua_turns)
    avatar = &unseen;
  if (input.given & MT_INPUT_YAW)
    avatar->yaw = current->yaw = input.yaw;
  if (input.given & MT_INPUT_PITCH)
    avatar->pitch = current->pitch = input.pitch;
  if (input.given & MT_INPUT_ROLL)
    avatar->roll = current->roll = input.roll;
  input.yaw = current->yaw;
  input.pitch = current->pitch;
  input.roll = current->roll;
  *current = input;
  seat->inputs.applied_at = room->time;
  seat->player.input_age = 0;
}

static bool advance(mt_room *room, mt_seat *seat) {
  const mt_record *record = &room->schema->input_fields;
  mt_inputs *inputs = &seat->inputs;
  bool holds = room->schema->input_on_change;
  if (seat->player.inputs_queued > 0) {
    mt_controls next = take_oldest(seat, inputs->current.fields);
    inputs->current.fields = next.fields;
    inputs->acting = false;
    seat->player.input_seq = next.input.seq;
    apply(room, seat, next.input);
    return true;
  }
  if (inputs->acting && (inputs->acted_anew || !holds)) {
    for (size_t i = 0; i < record->count; i++)
      mt_value_copy(&inputs->current.fields[i], &inputs->acted.fields[i]);
    inputs->acted_anew = false;
    apply(room, seat, inputs->acted.input);
    return true;
  }
  seat->player.input_age += seat->player.input_age < UINT32_MAX;
  if (!holds && room->time - inputs->applied_at > HOLD_SECONDS + MT_TIME_SLACK)
    stop(record, &inputs->current);
  return false;
}

bool mt_inputs_advance(mt_room *room, mt_seat *seat) {
  const mt_record *record = &room->schema->input_fields;
  mt_inputs *inputs = &seat->inputs;
  if (!room->program->movers) {
    inputs->let_go = 0;
    return advance(room, seat);
  }
  /* A button that is held through a stall of the line is not pressed again when that ends. */
  uint64_t held = mt_input_buttons(record, inputs->current.fields) | inputs->let_go;
  bool fresh = advance(room, seat);
  uint64_t down = mt_input_buttons(record, inputs->current.fields);
  seat->player.pressed = fresh ? down & ~held : 0;
  inputs->let_go = fresh ? 0 : held & ~down;
  return fresh;
}

void mt_inputs_steer(mt_room *room, const mt_seat *seat) {
  const mt_input *input = &seat->inputs.current.input;
  mt_entity *avatar = mt_world_find(room->world, seat->player.avatar);
  if (avatar)
    avatar->steering = (mt_steering){mt_vec_from(input->move), mt_vec_from(input->position),
                                     input->given & MT_INPUT_POSITION};
}

bool mt_inputs_view_tick(const mt_room *room, const mt_seat *seat, double *tick) {
  const mt_input *input = &seat->inputs.current.input;
  /* A client that sends only changes has watched on since its last one. */
  *tick = input->view_tick + (room->schema->input_on_change ? seat->player.input_age : 0);
  return input->given & MT_INPUT_VIEW_TICK;
}

/* A client draws its avatar between its last two steps, while a shot leaves from the later one. */
mt_vec mt_inputs_eye(const mt_room *room, const mt_seat *seat, mt_vec from) {
  const mt_input *input = &seat->inputs.current.input;
  const mt_entity *avatar = mt_world_find(room->world, seat->player.avatar);
  if (!avatar || !(input->given & MT_INPUT_POSITION) || seat->player.input_age > 0)
    return from;
  const mt_kind *kind = &room->schema->kinds.items[avatar->kind];
  double reach = 2 * mt_vec_length(mt_collider_half(mt_collider_of(kind, avatar->radius)));
  mt_vec back = mt_vec_scale(avatar->velocity, -1 / room->schema->tick_rate);
  if (kind->mover == MT_MOVER_CLIENT || mt_vec_dot(back, back) == 0 ||
      mt_vec_distance(from, avatar->position) > reach)
    return from;
  mt_vec claimed = mt_vec_subtract(mt_vec_from(input->position), avatar->position);
  return mt_vec_along(from, back,
                      mt_clamp(mt_vec_dot(claimed, back) / mt_vec_dot(back, back), 0, 1));
}

static const char *const properties[] = {"move_x", "move_y", "move_z", "yaw",       "pitch", "roll",
                                         "x",      "y",      "z",      "view_tick", "seq",   NULL};
_Static_assert(MT_COUNT(properties) == MT_INPUT_NUMBERS + 2, "the parts in order, then seq");

static void get(lua_State *L, const mt_subject *subject, int property) {
  const mt_input *input = &subject->seat->inputs.current.input;
  if (property == MT_INPUT_NUMBERS) {
    lua_pushinteger(L, input->seq);
    return;
  }
  if (mt_input_parts[property].given & (MT_INPUT_POSITION | MT_INPUT_VIEW_TICK) & ~input->given)
    lua_pushnil(L);
  else
    lua_pushnumber(L, mt_input_number(input, (size_t)property));
}

const mt_class mt_input_class = {properties, get, NULL, (const luaL_Reg[]){{0}}};
