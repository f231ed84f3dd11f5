/* From what the player holds to numbered inputs, one a tick.
 *
 * The server takes one input a tick from a queue. An empty queue costs a misprediction and a long
 * one costs delay, so the client runs its ticks a little fast or slow to keep the queue just deep
 * enough for the jitter that it sees. Unless the transport is ordered, every message repeats the
 * inputs not known to have arrived.
 */
#include "core/core.h"

#include "base/text.h"
#include "wire/compact_input.h"
#include "wire/field.h"
#include "wire/token.h"

#define LEAST_DEPTH 1.25
#define MOST_DEPTH 4.0
#define SMOOTHING 0.1  /* the weight of one tick */
#define PACE_GAIN 0.03 /* for each tick that the depth is off */
#define MOST_PACE_CHANGE 0.1
#define CATCH_UP_SECONDS 0.1 /* of a longer stall, the server has already held the last input */

enum {
  REPEATS = 8, /* as many as the server's queue holds */
  SNAPSHOTS_PER_ACK = 3,
  EMPTY_SNAPSHOT_BYTES = 14, /* at most, for a head and no object */
};

void mt_core_steer(mt_core *core, double move_x, double move_y, double move_z, double yaw,
                   double pitch, double roll) {
  mt_input *input = &core->inputs.controls;
  const double move[] = {move_x, move_y, move_z};
  for (int axis = 0; axis < 3; axis++)
    input->move[axis] = mt_clamp(mt_bounded(move[axis]), -1, 1);
  input->yaw = mt_bounded(yaw);
  input->pitch = mt_bounded(pitch);
  input->roll = mt_bounded(roll);
  input->given = (isnan(yaw) ? 0 : MT_INPUT_YAW) | (isnan(pitch) ? 0 : MT_INPUT_PITCH) |
                 (isnan(roll) ? 0 : MT_INPUT_ROLL);
}

void mt_core_place(mt_core *core, double x, double y, double z) {
  mt_prediction *prediction = &core->prediction;
  if (prediction->mover == MT_MOVER_CLIENT) {
    prediction->previous = prediction->motion.position = mt_vec_bounded(mt_vec_of(x, y, z));
    prediction->error = mt_vec_all(0);
  }
}

void mt_core_report(mt_core *core, double x, double y, double z) {
  core->prediction.has_report = !isnan(x);
  core->prediction.report = mt_vec_bounded(mt_vec_of(x, y, z));
}

static const mt_field *input_field(const mt_core *core, const char *name) {
  return mt_record_find(&core->schema->input_fields, mt_bytes_of_text(name));
}

static mt_held_field *hold(mt_core *core, const char *name) {
  if (core->schema && !input_field(core, name)) {
    mt_suggestion suggestion = {.word = name};
    MT_EACH (field, &core->schema->input_fields)
      mt_suggestion_offer(&suggestion, field->name);
    mt_error_set(&core->error, "the mode has no input field \"%s\"%s", name,
                 mt_suggestion_phrase(&suggestion));
    return NULL;
  }
  MT_EACH (held, &core->inputs.held)
    if (strcmp(held->name, name) == 0)
      return held;
  mt_held_field held = {.released = true, .name = mt_bytes_copy(mt_bytes_of_text(name))};
  if (held.name && mt_array_push(&core->inputs.held, held))
    return &core->inputs.held.items[core->inputs.held.count - 1];
  free(held.name);
  mt_fail_memory(&core->error);
  return NULL;
}

int mt_core_set_input(mt_core *core, const char *field, const void *value, size_t size) {
  mt_held_field *held = hold(core, field);
  if (!held)
    return false;
  mt_reader reader = mt_reader_of(mt_bytes_of(value, size));
  mt_token token = mt_token_read(&reader);
  mt_buffer_clear(&held->packed);
  mt_buffer_append(&held->packed, value, size);
  held->released = token.type == MT_TOKEN_NIL || held->packed.failed;
  held->is_number = token.type == MT_TOKEN_INTEGER || token.type == MT_TOKEN_FLOAT;
  core->inputs.acted |= token.number != 0 && held->number == 0;
  held->number = token.number;
  held->pressed |= token.number != 0;
  return !held->packed.failed || mt_fail_memory(&core->error);
}

static void pack_held_fields(mt_core *core, mt_buffer *out) {
  size_t count = 0;
  MT_EACH (held, &core->inputs.held) {
    const mt_field *field = input_field(core, held->name);
    bool pressed = held->pressed || held->number != 0;
    held->pressed = false;
    if (!field)
      continue;
    bool is_button = field->type == MT_TYPE_BOOL && !field->list;
    if ((held->released && !(is_button && pressed)) ||
        (is_button && pressed == (field->fallback.number != 0)))
      continue;
    mt_pack_text(out, held->name);
    if (is_button)
      mt_pack_bool(out, pressed);
    else if (held->is_number)
      mt_pack_number(out, mt_field_is_number(field) ? mt_field_fit(field, held->number)
                                                    : mt_bounded(held->number));
    else
      mt_pack_raw(out, mt_buffer_bytes(&held->packed));
    count++;
  }
  if (count > 0)
    mt_pack_map_at(out, 0, count);
}

static mt_input present_input(const mt_core *core) {
  mt_input input = core->inputs.controls;
  if (core->timeline.samples > 0) {
    input.given |= MT_INPUT_VIEW_TICK;
    input.view_tick = mt_core_view_tick(core);
  }
  mt_compact_input_round(&input);
  /* An angle that isn't sent stays as it is on the server, and a flyer goes by it. */
  const mt_mirror_entity *avatar = mt_mirror_entity_of(&core->mirror, core->prediction.avatar);
  if (avatar) {
    input.yaw = input.given & MT_INPUT_YAW ? input.yaw : avatar->yaw;
    input.pitch = input.given & MT_INPUT_PITCH ? input.pitch : avatar->pitch;
    input.roll = input.given & MT_INPUT_ROLL ? input.roll : avatar->roll;
  }
  return input;
}

/* For a press or a packet. It says where the avatar is drawn, which is where a shot is aimed from.
 */
static mt_input aimed_input(const mt_core *core) {
  const mt_prediction *prediction = &core->prediction;
  mt_input input = present_input(core);
  if (!prediction->avatar || prediction->mover == MT_MOVER_CLIENT ||
      mt_vec_equal(prediction->previous, prediction->motion.position))
    return input;
  mt_vec drawn = mt_prediction_drawn(prediction, core->inputs.phase);
  input.given |= MT_INPUT_POSITION;
  memcpy(input.position, drawn.at, sizeof input.position);
  mt_compact_input_round(&input);
  return input;
}

static void forget_oldest(mt_inputs_out *inputs) {
  mt_buffer_free(&inputs->unconfirmed.items[0].fields);
  mt_array_remove(&inputs->unconfirmed, 0);
}

static size_t unsent(const mt_core *core) {
  const mt_inputs_out *inputs = &core->inputs;
  size_t fresh = inputs->last.input.seq - inputs->sent;
  return core->ordered && fresh < inputs->unconfirmed.count ? fresh : inputs->unconfirmed.count;
}

static void send_inputs(mt_core *core, size_t most) {
  mt_inputs_out *inputs = &core->inputs;
  mt_sent_input sent[MT_COMPACT_INPUTS_MOST];
  size_t count = core->ordered || unsent(core) < most ? unsent(core) : most;
  for (size_t i = 0; i < count; i++) {
    const mt_unconfirmed *one = &inputs->unconfirmed.items[inputs->unconfirmed.count - count + i];
    sent[i] = (mt_sent_input){one->input, mt_buffer_bytes(&one->fields)};
  }
  mt_buffer_clear(&inputs->message);
  mt_compact_input_pack(core->mirror.options.epoch, core->mirror.ack, sent, count,
                        &inputs->message);
  inputs->unacknowledged = 0;
  inputs->sent = inputs->last.input.seq;
  if (inputs->message.failed)
    core->lost_output = true;
  else
    mt_core_send_packets(core, mt_buffer_bytes(&inputs->message));
}

static bool same_controls(const mt_input *a, const mt_input *b) {
  return mt_vec_equal(mt_vec_from(a->move), mt_vec_from(b->move)) && a->yaw == b->yaw &&
         a->pitch == b->pitch && a->roll == b->roll && a->given == b->given &&
         mt_vec_equal(mt_vec_from(a->position), mt_vec_from(b->position));
}

/* One of the client's ticks. False when out of memory. */
static bool take_step(mt_core *core) {
  mt_inputs_out *inputs = &core->inputs;
  bool acted = inputs->acted;
  mt_unconfirmed next = {.input = acted ? inputs->aimed : present_input(core)};
  inputs->acted = inputs->has_aim = false;
  mt_prediction_report(&core->prediction, &next.input);
  pack_held_fields(core, &next.fields);

  mt_bytes earlier = mt_buffer_bytes(&inputs->last_fields), fields = mt_buffer_bytes(&next.fields);
  /* A room that stood still never took the held steps. A new input makes the client drop them. */
  bool holds = core->schema->input_on_change && !acted && inputs->last.input.seq > 0 &&
               core->stillness.share == 0 && same_controls(&next.input, &inputs->last.input) &&
               mt_bytes_equal(fields, earlier);
  if (holds) {
    mt_buffer_free(&next.fields);
    fields = earlier;
    inputs->last.age++;
  } else {
    next.input.seq = inputs->last.input.seq + 1;
    if (inputs->unconfirmed.count == MT_COMPACT_INPUTS_MOST)
      forget_oldest(inputs);
    if (next.fields.failed || !mt_array_push(&inputs->unconfirmed, next)) {
      mt_buffer_free(&next.fields);
      return false;
    }
    inputs->last = (mt_step){.input = next.input};
  }
  inputs->last.made = core->now;
  bool advanced = mt_prediction_advance(&core->prediction, inputs->last, fields, earlier);
  if (!holds) {
    mt_buffer_clear(&inputs->last_fields);
    mt_buffer_append(&inputs->last_fields, fields.data, fields.size);
  }
  mt_core_put_predicted(core);
  return advanced;
}

static double target_depth(const mt_core *core) {
  /* A held input needs no queue behind it. */
  if (core->schema->input_on_change)
    return 0;
  return mt_min(LEAST_DEPTH + core->timeline.jitter, MOST_DEPTH);
}

static double ticks_per_snapshot(const mt_core *core) {
  return core->schema->tick_rate / core->schema->snapshot_rate;
}

/* The longer a change of pace takes to show, the gentler it must be, or the depth would swing. */
static double pace_of(const mt_core *core) {
  double lag = core->timeline.input_delay * core->schema->tick_rate + ticks_per_snapshot(core);
  double change = mt_min(PACE_GAIN, 0.5 / lag) * (core->inputs.depth - target_depth(core));
  return 1 - mt_clamp(change, -MOST_PACE_CHANGE, MOST_PACE_CHANGE);
}

int mt_core_flush(mt_core *core) {
  mt_inputs_out *inputs = &core->inputs;
  if (core->packets.waiting.size == 0)
    return true;
  if (!inputs->has_aim)
    inputs->aimed = aimed_input(core);
  if (!take_step(core))
    return mt_fail_memory(&core->error);
  send_inputs(core, REPEATS);
  return mt_core_kept_outputs(core);
}

bool mt_core_make_inputs(mt_core *core, double elapsed) {
  mt_inputs_out *inputs = &core->inputs;
  if (core->stillness.silent)
    return mt_core_flush(core);
  if (inputs->acted && !inputs->has_aim)
    inputs->aimed = aimed_input(core);
  inputs->has_aim = inputs->acted;

  double rate = core->schema->tick_rate;
  inputs->phase += mt_min(elapsed * rate * pace_of(core), 1 + CATCH_UP_SECONDS * rate);
  size_t steps = (size_t)inputs->phase, repeats = steps > REPEATS ? steps : REPEATS;
  inputs->phase -= (double)steps;

  for (size_t i = 0; i < steps; i++) {
    if (!take_step(core))
      return mt_fail_memory(&core->error);
    if (core->packets.waiting.size > 0)
      send_inputs(core, repeats);
  }
  if ((steps > 0 && unsent(core) > 0) ||
      (core->schema->input_on_change && inputs->unacknowledged >= SNAPSHOTS_PER_ACK))
    send_inputs(core, repeats);
  return mt_core_kept_outputs(core);
}

/* In ticks; below 0 when the server has had to wait. */
static double depth_seen(const mt_core *core) {
  const mt_mirror *mirror = &core->mirror;
  if (core->schema->input_on_change)
    return (double)core->prediction.steps.count - core->round_trip * core->schema->tick_rate;
  return (double)mirror->inputs_queued - mt_min(mirror->input_age, 1);
}

void mt_core_confirm_inputs(mt_core *core, const mt_step *shown, size_t snapshot_size) {
  mt_inputs_out *inputs = &core->inputs;
  uint64_t arrived = (uint64_t)core->mirror.input + core->mirror.inputs_queued;
  while (inputs->unconfirmed.count > 0 && inputs->unconfirmed.items[0].input.seq <= arrived)
    forget_oldest(inputs);
  mt_core_confirm_packets(core, arrived);
  /* News is repeated until it is acknowledged, so only an empty snapshot's ack can wait. */
  inputs->unacknowledged += snapshot_size > EMPTY_SNAPSHOT_BYTES ? SNAPSHOTS_PER_ACK : 1;
  double weight = mt_min(SMOOTHING * ticks_per_snapshot(core), 1);
  if (core->mirror.input > 0)
    inputs->depth += (depth_seen(core) - inputs->depth) * weight;
  double *delay = &core->timeline.input_delay;
  if (shown)
    *delay += (core->now - shown->made - *delay) * (*delay ? weight : 1);
}

void mt_core_restart_inputs(mt_core *core) {
  mt_inputs_out *inputs = &core->inputs;
  while (inputs->unconfirmed.count > 0)
    forget_oldest(inputs);
  inputs->last = (mt_step){0};
  mt_buffer_clear(&inputs->last_fields);
  inputs->sent = 0;
  inputs->phase = inputs->depth = 0;
  inputs->acted = inputs->has_aim = false;
  mt_prediction_reset(&core->prediction);
}

void mt_core_free_inputs(mt_core *core) {
  mt_inputs_out *inputs = &core->inputs;
  mt_core_restart_inputs(core);
  MT_EACH (held, &inputs->held) {
    free(held->name);
    mt_buffer_free(&held->packed);
  }
  mt_array_free(&inputs->held);
  mt_array_free(&inputs->unconfirmed);
  mt_buffer_free(&inputs->message);
  mt_buffer_free(&inputs->last_fields);
}
