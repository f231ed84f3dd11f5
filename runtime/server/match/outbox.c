#include "server/match/outbox.h"

#include "base/prefetch.h"
#include "base/text.h"
#include "server/lobby/booking.h"
#include "server/lobby/parts.h"
#include "server/lobby/search.h"
#include "server/match/tape.h"
#include "server/persistence/keeper.h"
#include "server/server.h"

static mt_booking *seat_in(const mt_match *match, uint64_t player) {
  mt_booking *seat = mt_booking_find(match->server, (uint32_t)player);
  return seat && seat->match == match ? seat : NULL;
}

static void send_to(mt_booking *seat, mt_delivery delivery, mt_bytes message) {
  if (!seat || !seat->attached)
    return;
  seat->match->meter.second.bytes_out += message.size;
  mt_parts_send(seat->session->connection, seat->session->takes_parts, delivery, message);
}

static void send_item(mt_match *match, mt_delivery delivery, const mt_item *item) {
  if (item->id != 0) {
    send_to(seat_in(match, item->id), delivery, item->data);
    return;
  }
  MT_EACH (seat, &match->seats)
    send_to(*seat, delivery, item->data);
}

static void send_rejection(mt_match *match, const mt_item *item) {
  mt_booking *seat = seat_in(match, item->id);
  if (seat && seat->attached && mt_session_may_refuse(seat->session))
    send_to(seat, MT_RELIABLE, item->data);
}

/* A `joined` of an earlier epoch was meant for a connection that has since been replaced. */
static void send_joined(mt_match *match, const mt_item *item) {
  mt_booking *seat = seat_in(match, (uint32_t)item->id);
  if (!seat || !seat->session || seat->epoch != item->id >> 32 || seat->state == MT_BOOKING_LEAVING)
    return;
  seat->state = MT_BOOKING_TAKEN;
  seat->attached = true;
  mt_search_end(seat->session);
  send_to(seat, MT_RELIABLE, item->data);
  mt_session_proceed(seat->session);
}

static mt_bytes pack_left(mt_server *server, mt_bytes reason) {
  mt_buffer *out = mt_server_scratch(server);
  mt_message_begin(out, "left", 1);
  mt_pack_text(out, "reason");
  mt_pack_string(out, reason);
  return out->failed ? (mt_bytes){0} : mt_buffer_bytes(out);
}

static void end_seat(mt_match *match, uint64_t player, mt_bytes farewell) {
  mt_booking *seat = seat_in(match, player);
  if (seat)
    mt_booking_end(seat, farewell);
}

static void turn_away(mt_match *match, const mt_item *item) {
  mt_booking *seat = seat_in(match, item->id);
  if (!seat)
    return;
  const msgpack_object *error =
      mt_list_at(mt_unpack(&match->server->unpacker, item->data, NULL), 1);
  char code[32] = "overloaded";
  mt_error reason = {"the server is out of memory"};
  if (error) {
    mt_text_copy(code, sizeof code, mt_map_bytes(error, "code"));
    mt_text_copy(reason.text, sizeof reason.text, mt_map_bytes(error, "message"));
  }
  mt_booking_turn_away(seat, code, reason.text);
}

/* Those who were in the room have left by now; the rest were on their way in. */
static void end_match(mt_match *match, mt_bytes reason) {
  mt_server *server = match->server;
  mt_log_write(&server->log, MT_INFO, "lobby", "room %s of %s closed: %.*s", match->facts.id,
               match->facts.mode, MT_BYTES_ARGS(reason));
  while (match->seats.count > 0)
    mt_booking_turn_away(match->seats.items[0], "no_such_room", "the room has just closed");
  mt_match_discard(match, (mt_bytes){0});
}

static void write_log(const mt_match *match, const mt_item *item) {
  char source[MT_SOURCE_SIZE];
  mt_log_write(&match->server->log, (mt_level)item->id, mt_match_source(match, source), "%.*s",
               MT_BYTES_ARGS(item->data));
}

static void deliver(mt_match *match, const mt_item *item) {
  switch (item->kind) {
  case MT_OUTBOX_SNAPSHOT:
    send_item(match, MT_LATEST, item);
    break;
  case MT_EFFECT_SEND:
    send_item(match, MT_RELIABLE, item);
    break;
  case MT_EFFECT_SEND_UNRELIABLE:
    send_item(match, MT_UNRELIABLE, item);
    break;
  case MT_EFFECT_REJECTED:
    send_rejection(match, item);
    break;
  case MT_OUTBOX_JOINED:
    send_joined(match, item);
    break;
  case MT_EFFECT_REFUSED:
    turn_away(match, item);
    break;
  case MT_EFFECT_LEFT:
    mt_keeper_take(match->keeper, item);
    end_seat(match, item->id, pack_left(match->server, item->data));
    break;
  case MT_EFFECT_CLOSED:
    mt_keeper_take(match->keeper, item);
    end_match(match, item->data);
    break;
  case MT_EFFECT_LOG:
    write_log(match, item);
    break;
  case MT_OUTBOX_FAULT:
    mt_faults_report(match, item->data);
    break;
  case MT_EFFECT_OVERRUN:
    match->server->metrics.overruns++;
    break;
  case MT_OUTBOX_TAPE:
    if (match->tape)
      mt_tape_write(match->tape, item->data);
    break;
  default:
    mt_keeper_take(match->keeper, item);
    break;
  }
}

/* Each loop asks for what the memory of the last one points to. */
static void prefetch_listeners(const mt_match *match) {
  mt_booking *const *seats = match->seats.items;
  size_t count = mt_prefetch_count(match->seats.count), listening = 0;
  for (size_t i = 0; i < count; i++)
    mt_prefetch(seats[i], offsetof(mt_booking, held_until));
  for (size_t i = 0; i < count; i++) {
    mt_table_prefetch(&match->server->seats, seats[i]->player);
    mt_prefetch(seats[i]->session, offsetof(mt_session, later));
  }
  mt_connection *connections[MT_PREFETCH_MOST];
  for (size_t i = 0; i < count; i++) {
    if (seats[i]->attached)
      connections[listening++] = seats[i]->session->connection;
  }
  mt_net_prefetch(connections, listening);
}

void mt_outbox_deliver(mt_match *match) {
  prefetch_listeners(match);
  mt_reader outbox = mt_reader_of(mt_buffer_bytes(&match->stage.outbox));
  for (mt_item item; mt_batch_next(&outbox, &item);)
    deliver(match, &item);
  mt_buffer_clear(&match->stage.outbox);
}
