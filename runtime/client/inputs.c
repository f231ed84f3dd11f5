/* From what the player holds to numbered inputs, one a tick.
 *
 * The server takes one input a tick from a queue. An empty queue costs a misprediction and a long
 * one costs delay, so the client runs its ticks a little fast or slow to keep the queue just deep
 * enough for the jitter that it sees. Every message repeats the inputs not known to have arrived.
 */
#include "client/client.h"

#include "base/text.h"
#include "wire/compact_input.h"
#include "wire/field.h"
#include "wire/json.h"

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
  ANGLES = MT_INPUT_YAW | MT_INPUT_PITCH | MT_INPUT_ROLL,
};

void mt_client_steer(mt_client *client, const mt_client_controls *controls) {
  mt_input *input = &client->inputs.controls;
  *input = (mt_input){.given = ANGLES,
                      .yaw = mt_bounded(controls->yaw),
                      .pitch = mt_bounded(controls->pitch),
                      .roll = mt_bounded(controls->roll)};
  for (int axis = 0; axis < 3; axis++)
    input->move[axis] = mt_clamp(mt_bounded(controls->move[axis]), -1, 1);
}

void mt_client_place(mt_client *client, const double position[3]) {
  mt_prediction *prediction = &client->prediction;
  if (prediction->mover == MT_MOVER_CLIENT) {
    prediction->previous = prediction->motion.position = mt_vec_bounded(mt_vec_from(position));
    prediction->error = mt_vec_all(0);
  }
}

static const mt_field *input_field(const mt_client *client, const char *name) {
  return mt_record_find(&client->schema->input_fields, mt_bytes_of_text(name));
}

static mt_held_field *hold(mt_client *client, const char *name) {
  if (client->schema && !input_field(client, name)) {
    mt_suggestion suggestion = {.word = name};
    MT_EACH (field, &client->schema->input_fields)
      mt_suggestion_offer(&suggestion, field->name);
    mt_error_set(&client->error, "the mode has no input field \"%s\"%s", name,
                 mt_suggestion_phrase(&suggestion));
    return NULL;
  }
  MT_EACH (held, &client->inputs.held)
    if (strcmp(held->name, name) == 0)
      return held;
  mt_held_field held = {.name = mt_bytes_copy(mt_bytes_of_text(name))};
  if (held.name && mt_array_push(&client->inputs.held, held))
    return &client->inputs.held.items[client->inputs.held.count - 1];
  free(held.name);
  mt_fail_memory(&client->error);
  return NULL;
}

bool mt_client_set_input(mt_client *client, const char *field, double number) {
  mt_held_field *held = hold(client, field);
  if (held) {
    mt_buffer_clear(&held->packed);
    client->inputs.acted |= number != 0 && held->number == 0;
    held->number = number;
    held->pressed |= number != 0;
  }
  return held != NULL;
}

bool mt_client_set_input_json(mt_client *client, const char *field, const char *json) {
  mt_buffer packed = {0};
  mt_held_field *held = NULL;
  if (mt_json_parse(mt_bytes_of_text(json ? json : "{}"), &packed, &client->error))
    held = hold(client, field);
  mt_buffer_free(held ? &held->packed : &packed);
  if (held)
    held->packed = packed;
  return held != NULL;
}

static void pack_held_fields(mt_client *client, mt_buffer *out) {
  size_t count = 0;
  MT_EACH (held, &client->inputs.held) {
    const mt_field *field = input_field(client, held->name);
    bool pressed = held->pressed || held->number != 0;
    held->pressed = false;
    if (!field)
      continue;
    bool is_button = field->type == MT_TYPE_BOOL && held->packed.size == 0;
    if (is_button && pressed == (field->fallback.number != 0))
      continue;
    mt_pack_text(out, held->name);
    if (held->packed.size > 0)
      mt_pack_raw(out, mt_buffer_bytes(&held->packed));
    else if (is_button)
      mt_pack_bool(out, pressed);
    else
      mt_pack_number(out, mt_field_is_number(field) ? mt_field_fit(field, held->number)
                                                    : mt_bounded(held->number));
    count++;
  }
  if (count > 0)
    mt_pack_map_at(out, 0, count);
}

static mt_input present_input(const mt_client *client) {
  mt_input input = client->inputs.controls;
  if (client->timeline.samples > 0) {
    bool trails = client->options.detail == MT_CLIENT_SMOOTH;
    input.given |= MT_INPUT_VIEW_TICK;
    input.view_tick = trails ? client->timeline.view_tick : client->tick_seen;
  }
  mt_compact_input_round(&input);
  return input;
}

static void forget_oldest(mt_inputs_out *inputs) {
  mt_buffer_free(&inputs->unconfirmed.items[0].fields);
  mt_array_remove(&inputs->unconfirmed, 0);
}

static void send_inputs(mt_client *client, size_t most) {
  mt_inputs_out *inputs = &client->inputs;
  mt_sent_input sent[MT_COMPACT_INPUTS_MOST];
  size_t count = inputs->unconfirmed.count < most ? inputs->unconfirmed.count : most;
  for (size_t i = 0; i < count; i++) {
    const mt_unconfirmed *one = &inputs->unconfirmed.items[inputs->unconfirmed.count - count + i];
    sent[i] = (mt_sent_input){one->input, mt_buffer_bytes(&one->fields)};
  }
  mt_buffer_clear(&inputs->message);
  mt_compact_input_pack(client->mirror.options.epoch, client->mirror.ack, sent, count,
                        &inputs->message);
  inputs->unacknowledged = 0;
  if (inputs->message.failed)
    mt_client_hang_up(client, "out of memory");
  else
    mt_client_send_packets(client, mt_buffer_bytes(&inputs->message));
}

static bool same_controls(const mt_input *a, const mt_input *b) {
  return mt_vec_equal(mt_vec_from(a->move), mt_vec_from(b->move)) && a->yaw == b->yaw &&
         a->pitch == b->pitch && a->roll == b->roll && a->given == b->given &&
         mt_vec_equal(mt_vec_from(a->position), mt_vec_from(b->position));
}

/* One of the client's ticks. False when out of memory. */
static bool take_step(mt_client *client) {
  mt_inputs_out *inputs = &client->inputs;
  bool acted = inputs->acted;
  mt_unconfirmed next = {.input = acted ? inputs->aimed : present_input(client)};
  inputs->acted = inputs->has_aim = false;
  mt_prediction_move(&client->prediction, &next.input);
  pack_held_fields(client, &next.fields);

  if (client->schema->input_on_change && !acted && inputs->last.input.seq > 0 &&
      same_controls(&next.input, &inputs->last.input) &&
      mt_bytes_equal(mt_buffer_bytes(&next.fields), mt_buffer_bytes(&inputs->last_fields))) {
    mt_buffer_free(&next.fields);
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
    mt_buffer_clear(&inputs->last_fields);
    mt_buffer_append(&inputs->last_fields, next.fields.data, next.fields.size);
  }
  inputs->last.made = client->now;
  return mt_prediction_keep(&client->prediction, inputs->last);
}

static double target_depth(const mt_client *client) {
  /* A held input needs no queue behind it. */
  if (client->schema->input_on_change)
    return 0;
  return mt_min(LEAST_DEPTH + client->timeline.jitter, MOST_DEPTH);
}

static double ticks_per_snapshot(const mt_client *client) {
  return client->schema->tick_rate / client->schema->snapshot_rate;
}

/* The longer a change of pace takes to show, the gentler it must be, or the depth would swing. */
static double pace_of(const mt_client *client) {
  double lag =
      client->timeline.input_delay * client->schema->tick_rate + ticks_per_snapshot(client);
  double change = mt_min(PACE_GAIN, 0.5 / lag) * (client->inputs.depth - target_depth(client));
  return 1 - mt_clamp(change, -MOST_PACE_CHANGE, MOST_PACE_CHANGE);
}

void mt_client_make_inputs(mt_client *client, double elapsed) {
  mt_inputs_out *inputs = &client->inputs;
  if (inputs->acted && !inputs->has_aim)
    inputs->aimed = present_input(client);
  inputs->has_aim = inputs->acted;

  double rate = client->schema->tick_rate;
  inputs->phase += mt_min(elapsed * rate * pace_of(client), 1 + CATCH_UP_SECONDS * rate);
  size_t steps = (size_t)inputs->phase, repeats = steps > REPEATS ? steps : REPEATS;
  inputs->phase -= (double)steps;

  for (size_t i = 0; i < steps; i++) {
    if (!take_step(client)) {
      mt_client_hang_up(client, "out of memory");
      return;
    }
    if (client->packets.waiting.size > 0)
      send_inputs(client, repeats);
  }
  if ((steps > 0 && inputs->unconfirmed.count > 0) ||
      (client->schema->input_on_change && inputs->unacknowledged >= SNAPSHOTS_PER_ACK))
    send_inputs(client, repeats);
}

void mt_client_flush_packets(mt_client *client) {
  mt_inputs_out *inputs = &client->inputs;
  if (client->link != MT_LINK_UP || client->packets.waiting.size == 0)
    return;
  if (!inputs->has_aim)
    inputs->aimed = present_input(client);
  if (take_step(client))
    send_inputs(client, REPEATS);
  else
    mt_client_hang_up(client, "out of memory");
}

/* In ticks; below 0 when the server has had to wait. */
static double depth_seen(const mt_client *client) {
  const mt_mirror *mirror = &client->mirror;
  if (client->schema->input_on_change)
    return (double)client->prediction.steps.count - client->round_trip * client->schema->tick_rate;
  return (double)mirror->inputs_queued - mt_min(mirror->input_age, 1);
}

void mt_client_confirm_inputs(mt_client *client, const mt_step *shown, size_t snapshot_size) {
  mt_inputs_out *inputs = &client->inputs;
  uint64_t arrived = (uint64_t)client->mirror.input + client->mirror.inputs_queued;
  while (inputs->unconfirmed.count > 0 && inputs->unconfirmed.items[0].input.seq <= arrived)
    forget_oldest(inputs);
  mt_client_confirm_packets(client, arrived);
  /* News is repeated until it is acknowledged, so only an empty snapshot's ack can wait. */
  inputs->unacknowledged += snapshot_size > EMPTY_SNAPSHOT_BYTES ? SNAPSHOTS_PER_ACK : 1;
  double weight = mt_min(SMOOTHING * ticks_per_snapshot(client), 1);
  if (client->mirror.input > 0)
    inputs->depth += (depth_seen(client) - inputs->depth) * weight;
  double *delay = &client->timeline.input_delay;
  if (shown)
    *delay += (client->now - shown->made - *delay) * (*delay ? weight : 1);
}

void mt_client_restart_inputs(mt_client *client) {
  mt_inputs_out *inputs = &client->inputs;
  while (inputs->unconfirmed.count > 0)
    forget_oldest(inputs);
  inputs->last = (mt_step){0};
  inputs->phase = inputs->depth = 0;
  inputs->acted = inputs->has_aim = false;
  mt_prediction_reset(&client->prediction);
}

void mt_client_free_inputs(mt_client *client) {
  mt_inputs_out *inputs = &client->inputs;
  mt_client_restart_inputs(client);
  MT_EACH (held, &inputs->held) {
    free(held->name);
    mt_buffer_free(&held->packed);
  }
  mt_array_free(&inputs->held);
  mt_array_free(&inputs->unconfirmed);
  mt_buffer_free(&inputs->message);
  mt_buffer_free(&inputs->last_fields);
}
