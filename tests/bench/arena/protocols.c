#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/clock.h"
#include "player.h"
#include "wire/message.h"

static mt_buffer out; /* the message being made */

static void send_out(player *self, bool reliable) {
  line_send(&self->line, reliable, mt_buffer_bytes(&out));
  mt_buffer_clear(&out);
}

static double yaw_of(const player *self) {
  return (int16_t)self->angle * (2 * M_PI / TURN_STEPS);
}

static void trace_sight(const player *self, uint16_t angle, size_t fighters, double hits) {
  printf("saw %zu %" PRId64 " %u %zu %.0f\n", self->number, mt_clock_now(), angle, fighters, hits);
}

/* Moontick, in its compact form */

static void moontick_open(line *socket) {
  char name[16];
  snprintf(name, sizeof name, "p%zu", ((player *)socket)->number);
  mt_message_begin(&out, "hello", 3);
  mt_pack_key_int(&out, "version", MT_PROTOCOL_VERSION);
  mt_pack_key_text(&out, "name", name);
  mt_pack_key_text(&out, "snapshots", "delta");
  send_out((player *)socket, true);
}

static void moontick_welcomed(player *self, const msgpack_object *fields) {
  self->id = (uint32_t)mt_map_int(fields, "player", 0);
  self->ready = !self->mode;
  if (!self->mode)
    return;
  mt_message_begin(&out, "join_room", 1);
  mt_pack_key_text(&out, "mode", self->mode);
  send_out(self, true);
}

static void moontick_joined(player *self, const msgpack_object *fields) {
  static mt_schema *schema; /* every player is in the same mode */
  mt_error error;
  if (!schema) {
    mt_pack_object(&out, mt_map_get(fields, "schema"));
    schema = mt_schema_parse(mt_buffer_bytes(&out), &error);
    mt_buffer_clear(&out);
    if (!schema)
      give_up("%s", error.text);
  }
  mt_mirror_start(&self->mirror, &(mt_mirror_options){
                                     .schema = schema,
                                     .player = self->id,
                                     .epoch = (uint32_t)mt_map_int(fields, "epoch", 0),
                                     .tick = (uint64_t)mt_map_int(fields, "tick", 0),
                                 });
  self->ready = true;
}

static void moontick_snapshot(player *self, mt_bytes body) {
  mt_mirror *mirror = &self->mirror;
  mt_mirror_result result =
      self->skims ? mt_mirror_skim(mirror, body) : mt_mirror_apply(mirror, body);
  if (result == MT_MIRROR_FAILED)
    give_up("a snapshot didn't decode");
  if (result != MT_MIRROR_APPLIED)
    return;
  self->updates++;
  const mt_mirror_player *me = self->witness ? mt_mirror_player_of(mirror, self->id) : NULL;
  const mt_mirror_entity *avatar = me ? mt_mirror_entity_of(mirror, me->avatar) : NULL;
  if (!avatar)
    return;
  double hits = 0;
  MT_EACH (other, &mirror->players)
    hits += 4 * other->fields->number;
  MT_EACH (fighter, &mirror->entities)
    hits += (100 - fighter->fields->number) / 25;
  uint16_t angle = (uint16_t)lround(avatar->yaw / (2 * M_PI) * TURN_STEPS);
  trace_sight(self, angle, mirror->entities.count, hits);
}

static void moontick_message(line *socket, mt_bytes bytes) {
  static mt_unpacker unpacker;
  player *self = (player *)socket;
  mt_message message;
  mt_error error;
  if (!mt_message_open(bytes, MT_UNPACK_MAX_DEPTH, &message, &error))
    give_up("%s", error.text);
  if (message.compact == MT_COMPACT_SNAPSHOT) {
    moontick_snapshot(self, message.body);
    return;
  }
  const msgpack_object *fields = mt_unpack(&unpacker, message.body, &error);
  if (mt_bytes_is(message.name, "welcome"))
    moontick_welcomed(self, fields);
  else if (mt_bytes_is(message.name, "joined"))
    moontick_joined(self, fields);
  else if (mt_bytes_is(message.name, "error"))
    give_up("the server said: %.*s", MT_BYTES_ARGS(mt_map_bytes(fields, "message")));
}

/* Like a real client, it repeats the inputs that it hasn't seen applied. */
static void moontick_input(player *self, bool fire) {
  mt_sent_input *recent = self->recent;
  memmove(recent, recent + 1, (REPEATED_INPUTS - 1) * sizeof *recent);
  double yaw = yaw_of(self);
  recent[REPEATED_INPUTS - 1] = (mt_sent_input){
      {.seq = self->seq, .given = MT_INPUT_YAW, .move = {cos(yaw), sin(yaw)}, .yaw = yaw},
      mt_bytes_of_text(fire ? "\x81\xa4"
                              "fire\xc3"
                            : NULL),
  };
  uint32_t count = self->seq - self->mirror.input;
  count = count < REPEATED_INPUTS ? count : REPEATED_INPUTS;
  mt_compact_input_pack(self->mirror.options.epoch, self->mirror.ack,
                        recent + REPEATED_INPUTS - count, count, &out);
  send_out(self, false);
}

/* Colyseus. Its patches go to the trace as they are, for its own decoder. */

enum { JOIN_ROOM = 10, ROOM_DATA = 13, ROOM_STATE = 14, ROOM_STATE_PATCH = 15 };

static void colyseus_open(line *socket) {
  (void)socket;
}

static void colyseus_message(line *socket, mt_bytes message) {
  player *self = (player *)socket;
  uint8_t code = message.size > 0 ? message.data[0] : 0;
  if (code == JOIN_ROOM) {
    mt_buffer_u8(&out, JOIN_ROOM);
    send_out(self, true);
  } else if (code == ROOM_STATE || code == ROOM_STATE_PATCH) {
    self->ready = true;
    self->updates++;
  } else {
    give_up("Colyseus said: %.*s", MT_BYTES_ARGS(message));
  }
  if (!self->witness)
    return;
  printf("raw %zu %" PRId64 " %s ", self->number, mt_clock_now(), strrchr(self->path, '=') + 1);
  for (size_t i = 0; i < message.size; i++)
    printf("%02x", message.data[i]);
  putchar('\n');
}

static void colyseus_input(player *self, bool fire) {
  double yaw = yaw_of(self);
  mt_buffer_u8(&out, ROOM_DATA);
  mt_pack_text(&out, "input");
  mt_pack_map(&out, 4);
  mt_pack_key_number(&out, "move_x", cos(yaw));
  mt_pack_key_number(&out, "move_y", sin(yaw));
  mt_pack_key_number(&out, "yaw", yaw);
  mt_pack_key_bool(&out, "fire", fire);
  send_out(self, true);
}

/* bare_server.c, which sends an input's first bytes back */

static void bare_open(line *socket) {
  ((player *)socket)->ready = true;
}

static void bare_message(line *socket, mt_bytes message) {
  player *self = (player *)socket;
  self->updates++;
  mt_reader reader = mt_reader_of(message);
  if (self->witness)
    trace_sight(self, (uint16_t)mt_read_u32(&reader), 0, 0);
}

static void bare_input(player *self, bool fire) {
  mt_buffer_u64(&out, self->angle);
  mt_buffer_u64(&out, fire);
  send_out(self, false);
}

const protocol *protocol_named(const char *name) {
  static const protocol protocols[] = {
      {"moontick", moontick_open, moontick_message, moontick_input},
      {"colyseus", colyseus_open, colyseus_message, colyseus_input},
      {"bare", bare_open, bare_message, bare_input},
  };
  for (size_t i = 0; i < MT_COUNT(protocols); i++)
    if (strcmp(protocols[i].name, name) == 0)
      return &protocols[i];
  return NULL;
}
