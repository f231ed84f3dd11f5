#include "room/packet.h"

#include "base/text.h"
#include "room/argument.h"
#include "room/dispatch.h"
#include "room/inputs.h"
#include "room/report.h"
#include "room/screen.h"
#include "room/seat.h"
#include "room/subject.h"
#include "room/visibility.h"
#include "vm/convert.h"
#include "wire/field.h"
#include "wire/message.h"
#include "wire/old_names.h"

enum {
  WAITING_MESSAGES = 16, /* of the largest size, for one player */
  HEADER_BYTES = 64,     /* about what a transport adds to each */
};

static bool reject(mt_room *room, const mt_seat *seat, const char *code, mt_bytes packet,
                   const mt_error *error) {
  if (!seat->player.is_bot)
    mt_report_refusal(room, MT_EFFECT_REJECTED, seat->player.id, code, packet, error->text);
  return false;
}

/* The declaration of a client's message, or NULL after rejecting it. */
static const mt_packet *identify(mt_room *room, const mt_seat *seat, mt_bytes bytes,
                                 mt_message *message) {
  mt_error error;
  if (!mt_message_open(bytes, MT_UNPACK_MAX_DEPTH, message, &error)) {
    reject(room, seat, "bad_packet", message->name, &error);
    return NULL;
  }
  const mt_packet *packet = mt_schema_packet_by_any_name(room->schema, message->name);
  if (packet && packet->from_client)
    return packet;
  char name[65];
  mt_text_copy(name, sizeof name, message->name);
  mt_suggestion suggestion = {.word = name};
  MT_EACH (known, &room->schema->packets) {
    if (known->from_client)
      mt_suggestion_offer(&suggestion, known->name);
  }
  mt_error_set(&error, "the mode has no packet \"%s\" for a client to send%s", name,
               mt_suggestion_phrase(&suggestion));
  reject(room, seat, "unknown_packet", mt_bytes_of_text(name), &error);
  return NULL;
}

/* A token bucket that holds a second's worth, kept as the moment at which it is full again. */
static bool within_rate(const mt_room *room, double rate, double *full_at) {
  double next = mt_max(*full_at, room->time) + 1 / rate;
  if (next > room->time + mt_max(1, 1 / rate) + MT_TIME_SLACK)
    return false;
  *full_at = next;
  return true;
}

bool mt_packet_receive(mt_room *room, mt_seat *seat, mt_bytes bytes) {
  mt_message message;
  const mt_packet *packet = identify(room, seat, bytes, &message);
  if (!packet)
    return false;
  mt_error error;
  double *full_at = &seat->allowed_at[packet - room->schema->packets.items];
  if (packet->rate > 0 && !within_rate(room, packet->rate, full_at)) {
    mt_error_set(&error, "\"%s\" is sent too often; its rate is %g a second", packet->name,
                 packet->rate);
    return reject(room, seat, "rate_limited", message.name, &error);
  }
  if (seat->packets.size > WAITING_MESSAGES * (size_t)room->vm->limits.message_bytes ||
      !mt_batch_add(&seat->packets, 0, seat->inputs.received, bytes)) {
    mt_error_set(&error, "too many packets are waiting for the room's next tick");
    return reject(room, seat, "rate_limited", message.name, &error);
  }
  return true;
}

typedef struct recipient {
  mt_room *room;
  const mt_seat *viewer;
} recipient;

static bool is_seen(void *context, mt_type type, uint32_t id) {
  const recipient *to = context;
  return type != MT_TYPE_ENTITY || mt_visibility_sees(to->room, to->viewer, id);
}

/* The packed fields as this player may know them, using `out` if need be. */
static mt_bytes without_hidden(mt_room *room, const mt_seat *viewer, const mt_packet *packet,
                               mt_bytes fields, mt_buffer *out) {
  if (!packet->fields.has_references)
    return fields;
  mt_field whole = {.name = packet->name,
                    .type = MT_TYPE_RECORD,
                    .record = packet->fields,
                    .has_references = true};
  mt_buffer_clear(out);
  mt_field_filter(&whole, fields, &(mt_reference_filter){is_seen, &(recipient){room, viewer}}, out);
  return out->failed ? (mt_bytes){0} : mt_buffer_bytes(out);
}

typedef struct delivery {
  mt_seat *seat;
  const mt_packet *packet;
  mt_message message;
} delivery;

static int run_handlers(lua_State *L) {
  const delivery *pending = lua_touserdata(L, 1);
  mt_room *room = mt_room_of(L);
  const mt_packet *packet = pending->packet;
  const mt_message message = pending->message;
  mt_error error;
  pending->seat->screens.due = true;
  if (!mt_screen_allows(L, pending->seat, packet, &error))
    return reject(room, pending->seat, "refused", message.name, &error);
  const msgpack_object *object = mt_unpack(&room->unpacker, message.body, &error);
  mt_buffer_clear(&room->scratch);
  if (!object ||
      !mt_record_repack(&packet->fields, object, MT_RULES_CLIENT, &room->scratch, &error))
    return reject(room, pending->seat, "bad_packet", message.name, &error);
  if (room->scratch.failed)
    mt_vm_raise_memory(L);
  /* Ids are easy to guess, so a client can't point at what it isn't shown. */
  mt_bytes fields =
      without_hidden(room, pending->seat, packet, mt_buffer_bytes(&room->scratch), &room->filtered);
  mt_subject_push_seat(L, pending->seat, MT_HANDLE_PLAYER);
  mt_convert_push_packed_record(L, &packet->fields, fields);
  mt_dispatch(L, mt_program_packet(room->program, packet), 2, 0);
  return 0;
}

static void deliver(mt_room *room, mt_seat *seat, mt_bytes bytes) {
  delivery pending = {.seat = seat};
  /* Again, since a reload may have changed the packet while it waited. */
  pending.packet = identify(room, seat, bytes, &pending.message);
  if (!pending.packet)
    return;
  mt_payer payer = {seat->player.id, pending.packet->name, &seat->spending};
  mt_error error;
  if (mt_cost_allows(room, payer.player, payer.message, &error))
    mt_dispatch_guard_for(room, payer, run_handlers, &pending);
  else
    reject(room, seat, "rate_limited", pending.message.name, &error);
}

void mt_packet_deliver(mt_room *room, mt_seat *seat) {
  uint64_t inputs_done = seat->inputs.received - seat->player.inputs_queued;
  mt_reader waiting = mt_reader_of(mt_buffer_bytes(&seat->packets));
  size_t due = 0;
  mt_item item;
  while (mt_batch_next(&waiting, &item) && item.id <= inputs_done)
    due = seat->packets.size - waiting.rest.size;
  if (due == 0)
    return;

  /* Moved out first, since a handler may add to the queue. */
  mt_buffer_clear(&room->due_packets);
  mt_buffer_append(&room->due_packets, seat->packets.data, due);
  if (room->due_packets.failed)
    return;
  seat->packets.size -= due;
  memmove(seat->packets.data, seat->packets.data + due, seat->packets.size);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&room->due_packets));
  while (!seat->leaving && mt_batch_next(&reader, &item))
    deliver(room, seat, item.data);
}

void mt_packet_deliver_all(mt_room *room, mt_seat *seat) {
  mt_packet_deliver(room, seat);
  while (seat->packets.size > 0 && seat->player.inputs_queued > 0) {
    mt_inputs_advance(room, seat);
    mt_packet_deliver(room, seat);
  }
}

/* Packs the fields at `index` into `room->scratch`. */
static mt_bytes pack_fields(lua_State *L, const mt_packet *packet, int index) {
  mt_room *room = mt_room_of(L);
  char what[96] = "packet \"";
  mt_text_copy(what + strlen(what), 80, mt_bytes_of_text(packet->name));
  what[strlen(what)] = '"';
  mt_buffer_clear(&room->scratch);
  mt_convert_pack_record(L, index, &packet->fields, what, &room->scratch);
  if (room->scratch.failed)
    mt_vm_raise_memory(L);
  return mt_buffer_bytes(&room->scratch);
}

static mt_bytes pack_message(lua_State *L, const mt_packet *packet, const char *name,
                             mt_bytes fields) {
  mt_buffer *message = &mt_room_of(L)->message, repeated = {0};
  mt_buffer_clear(message);
  if (!packet->from_client && packet->fields.has_old_names && fields.size > 0) {
    mt_old_names_repeat(&packet->fields, fields, &repeated);
    fields = mt_buffer_bytes(&repeated);
  }
  mt_message_pack(message, mt_bytes_of_text(name), fields);
  message->failed |= repeated.failed;
  mt_buffer_free(&repeated);
  if (message->failed)
    mt_vm_raise_memory(L);
  return mt_buffer_bytes(message);
}

/* To everyone, if `seat` is NULL. */
static void send_to(lua_State *L, const mt_seat *seat, const mt_packet *packet, mt_bytes fields) {
  mt_room *room = mt_room_of(L);
  if (seat)
    fields = without_hidden(room, seat, packet, fields, &room->filtered);
  mt_effect_kind kind = packet->reliable ? MT_EFFECT_SEND : MT_EFFECT_SEND_UNRELIABLE;
  const char *names[] = {packet->name, mt_schema_old_packet_name(room->schema, packet)};
  for (size_t i = 0; i < MT_COUNT(names) && names[i]; i++)
    mt_report_output(L, kind, seat ? seat->player.id : 0, pack_message(L, packet, names[i], fields),
                     HEADER_BYTES);
}

/* A reliable packet waits for a player whose seat is held. */
static bool is_for(const mt_seat *seat, const mt_packet *packet) {
  return packet->reliable ? !seat->player.is_bot : mt_seat_is_listening(seat);
}

static bool is_listed(const mt_ids *ids, uint32_t id) {
  MT_EACH (listed, ids) {
    if (*listed == id)
      return true;
  }
  return false;
}

int mt_packet_broadcast(lua_State *L) {
  static const char *const names[] = {"except", "about", NULL};
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, "room:broadcast");
  const mt_packet *packet = mt_argument_packet(L, 2, false);
  lua_settop(L, 4);
  int except = mt_argument_options(L, 4, "room:broadcast", names);
  uint32_t about = lua_isnil(L, except + 1) ? 0 : mt_argument_entity(L, except + 1, "about")->id;
  mt_bytes fields = pack_fields(L, packet, 3);

  bool varies = (about || packet->fields.has_references) && mt_visibility_hides_entities(room);
  if (!varies && lua_isnil(L, except)) {
    send_to(L, NULL, packet, fields);
    return 0;
  }
  MT_EACH (each, &room->seats) {
    const mt_seat *seat = *each;
    if (!is_for(seat, packet))
      continue;
    /* For each seat, since a visibility function's own queries use the same list. */
    mt_argument_ids(L, except, MT_HANDLE_PLAYER, "except");
    if (!is_listed(&room->ids, seat->player.id) &&
        (!about || mt_visibility_sees(room, seat, about)))
      send_to(L, seat, packet, fields);
  }
  return 0;
}

int mt_packet_send(lua_State *L) {
  const mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room_acting(L, "player:send");
  const mt_packet *packet = mt_argument_packet(L, 2, false);
  lua_settop(L, 3);
  mt_bytes fields = pack_fields(L, packet, 3);
  if (is_for(seat, packet))
    send_to(L, seat, packet, fields);
  return 0;
}

int mt_packet_act(lua_State *L) {
  mt_seat *seat = mt_argument_self(L, MT_HANDLE_PLAYER).seat;
  mt_room *room = mt_room_acting(L, "player:act");
  lua_settop(L, 3);
  bool accepted = true;
  if (mt_bytes_is(mt_argument_string(L, 2, "a packet's name"), "input")) {
    mt_inputs_act(L, seat, 3);
  } else {
    const mt_packet *packet = mt_argument_packet(L, 2, true);
    accepted = mt_packet_receive(room, seat,
                                 pack_message(L, packet, packet->name, pack_fields(L, packet, 3)));
  }
  lua_pushboolean(L, accepted);
  return 1;
}
