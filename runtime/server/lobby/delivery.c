#include "server/lobby/delivery.h"

#include "base/prefetch.h"
#include "base/text.h"
#include "room/ticket.h"
#include "server/checkpoints/intake.h"
#include "server/lobby/journey.h"
#include "server/lobby/parts.h"
#include "server/lobby/reservations.h"
#include "server/lobby/resume.h"
#include "server/lobby/seat.h"
#include "server/matches/faults.h"

static mt_lobby_seat *seat_in(mt_lobby *lobby, const mt_match *match, uint64_t player) {
  mt_lobby_seat *seat = mt_lobby_seat_find(lobby, (uint32_t)player);
  return seat && seat->match == match ? seat : NULL;
}

static void send_to(mt_lobby_seat *seat, mt_delivery delivery, mt_bytes message) {
  if (seat && delivery == MT_RELIABLE)
    mt_resume_keep(seat, message);
  if (!seat || !seat->attached)
    return;
  seat->match->meter.second.bytes_out += message.size;
  mt_parts_send(seat->session->connection, seat->session->takes_parts, delivery, message);
}

static void send_item(mt_lobby *lobby, mt_match *match, mt_delivery delivery, const mt_item *item) {
  if (item->id != 0) {
    send_to(seat_in(lobby, match, item->id), delivery, item->data);
    return;
  }
  if (match->gone)
    return;
  MT_EACH (seat, &mt_seating_of(lobby, match)->seats)
    send_to(*seat, delivery, item->data);
}

static void send_rejection(mt_lobby *lobby, mt_match *match, const mt_item *item) {
  mt_lobby_seat *seat = seat_in(lobby, match, item->id);
  if (seat && seat->attached && mt_session_may_refuse(seat->session))
    send_to(seat, MT_RELIABLE, item->data);
}

/* Why the match doesn't run what its files say, or NULL. A newcomer has missed the notice. */
static const char *standing_refusal(const mt_lobby *lobby, const mt_match *match) {
  const mt_mode *mode = mt_catalog_find(lobby->catalog, mt_bytes_of_text(match->options.mode));
  if (mode && mode->error)
    return mode->error;
  const mt_variant *variant = mode ? mt_mode_variant(mode, &match->options.mods) : NULL;
  return variant && variant->error ? variant->error : match->stale;
}

/* A `joined` of an earlier epoch was meant for a connection that has since been replaced. */
static void send_joined(mt_lobby *lobby, mt_match *match, const mt_item *item) {
  mt_lobby_seat *seat = seat_in(lobby, match, (uint32_t)item->id);
  if (!seat || !seat->session || seat->epoch != item->id >> 32 || seat->state == MT_SEAT_LEAVING)
    return;
  bool sent = mt_resume_send_joined(seat, item->data);
  seat->state = MT_SEAT_TAKEN;
  seat->attached = true;
  mt_session_end_search(seat->session);
  if (!sent)
    send_to(seat, MT_RELIABLE, item->data);
  const char *refusal = seat->session->sees_errors ? standing_refusal(lobby, match) : NULL;
  if (refusal)
    mt_faults_notify(match, MT_ERROR, refusal);
  mt_session_proceed(seat->session);
}

static void pack_destination(const mt_lobby *lobby, const mt_ticket *ticket, mt_buffer *out) {
  const mt_version *live = mt_mode_live(mt_catalog_find(lobby->catalog, ticket->mode));
  mt_pack_text(out, "travel");
  mt_pack_map(out, 3);
  mt_pack_text(out, "room");
  mt_pack_string(out, ticket->room);
  mt_pack_text(out, "mode");
  mt_pack_string(out, ticket->mode);
  mt_pack_text(out, "title");
  mt_pack_string(out,
                 live ? mt_bytes_of_text(mt_bundle_schema(live->bundle)->title) : ticket->mode);
}

static void end_seat(mt_lobby *lobby, mt_match *match, const mt_item *left) {
  mt_lobby_seat *seat = seat_in(lobby, match, left->id);
  if (!seat)
    return;
  mt_ticket ticket;
  bool travels = mt_ticket_read(mt_buffer_bytes(&seat->ticket), &ticket);
  mt_buffer *out = mt_context_scratch(lobby->context);
  mt_message_begin(out, "left", 1 + travels);
  mt_pack_text(out, "reason");
  mt_pack_string(out, left->data);
  if (travels)
    pack_destination(lobby, &ticket, out);
  mt_lobby_seat_end(seat, out->failed ? (mt_bytes){0} : mt_buffer_bytes(out));
  if (travels)
    mt_journey_depart(lobby, (uint32_t)left->id);
}

static void take_ticket(mt_lobby *lobby, mt_match *match, const mt_item *item) {
  mt_lobby_seat *seat = seat_in(lobby, match, item->id);
  if (!seat)
    return;
  mt_buffer_append(&seat->ticket, item->data.data, item->data.size);
  if (item->data.size > 0)
    return;
  if (seat->state == MT_SEAT_JOINING && !seat->session) /* no `joined` has made it taken */
    seat->state = MT_SEAT_TAKEN;
  mt_journey_end(lobby, seat->player);
}

static void turn_away(mt_lobby *lobby, mt_match *match, const mt_item *item) {
  mt_lobby_seat *seat = seat_in(lobby, match, item->id);
  if (!seat)
    return;
  const msgpack_object *error =
      mt_list_at(mt_unpack(&match->context->unpacker, item->data, NULL), 1);
  char code[32] = "overloaded";
  mt_error reason = {"the server is out of memory"};
  if (error) {
    mt_text_copy(code, sizeof code, mt_map_bytes(error, "code"));
    mt_text_copy(reason.text, sizeof reason.text, mt_map_bytes(error, "message"));
  }
  mt_lobby_seat_turn_away(seat, code, reason.text);
}

/* Those who were in the room have left by now; the rest were on their way in. */
static void end_match(mt_lobby *lobby, mt_match *match, mt_bytes reason) {
  mt_log_write(&lobby->context->log, MT_INFO, "lobby", "room %s of %s closed: %.*s",
               match->options.id, match->options.mode, MT_BYTES_ARGS(reason));
  mt_seating_turn_away(lobby, match, "no_such_room", "the room has just closed", NULL);
  mt_match_discard(match, (mt_bytes){0});
}

static void deliver(mt_lobby *lobby, mt_match *match, const mt_item *item) {
  switch (item->kind) {
  case MT_OUTBOX_SNAPSHOT:
    send_item(lobby, match, MT_LATEST, item);
    break;
  case MT_EFFECT_SEND:
    send_item(lobby, match, MT_RELIABLE, item);
    break;
  case MT_EFFECT_SEND_UNRELIABLE:
    send_item(lobby, match, MT_UNRELIABLE, item);
    break;
  case MT_EFFECT_REJECTED:
    send_rejection(lobby, match, item);
    break;
  case MT_OUTBOX_JOINED:
    send_joined(lobby, match, item);
    break;
  case MT_EFFECT_REFUSED:
    turn_away(lobby, match, item);
    break;
  case MT_EFFECT_LEFT:
    mt_checkpointer_take(mt_checkpointer_of(lobby->checkpoints, match), item);
    end_seat(lobby, match, item);
    break;
  case MT_EFFECT_TICKET:
    mt_checkpointer_take(mt_checkpointer_of(lobby->checkpoints, match), item);
    take_ticket(lobby, match, item);
    break;
  case MT_EFFECT_RESERVED:
    if (item->data.size > 0)
      mt_reservations_settle(lobby, item->id, item->data);
    else
      mt_checkpointer_take(mt_checkpointer_of(lobby->checkpoints, match), item);
    break;
  case MT_EFFECT_TAGS:
    mt_tags_unpack(item->data, &match->options.tags, NULL);
    break;
  case MT_EFFECT_CLOSED:
    mt_checkpointer_take(mt_checkpointer_of(lobby->checkpoints, match), item);
    end_match(lobby, match, item->data);
    break;
  default:
    mt_matches_take(match, item);
    mt_checkpointer_take(mt_checkpointer_of(lobby->checkpoints, match), item);
    break;
  }
}

static void prefetch_listeners(const mt_lobby *lobby, const mt_seating *seating) {
  mt_lobby_seat *const *seats = seating->seats.items;
  size_t count = mt_prefetch_count(seating->seats.count), listening = 0;
  for (size_t i = 0; i < count; i++)
    mt_prefetch(seats[i], offsetof(mt_lobby_seat, held_until));
  for (size_t i = 0; i < count; i++) {
    mt_table_prefetch(&lobby->seats, seats[i]->player);
    mt_prefetch(seats[i]->session, offsetof(mt_session, messages));
  }
  mt_connection *connections[MT_PREFETCH_MOST];
  for (size_t i = 0; i < count; i++) {
    if (seats[i]->attached)
      connections[listening++] = seats[i]->session->connection;
  }
  mt_net_prefetch(connections, listening);
}

void mt_delivery_run(mt_lobby *lobby, mt_match *match, mt_bytes outbox) {
  const mt_seating *seating = mt_seating_of(lobby, match);
  if (seating)
    prefetch_listeners(lobby, seating);
  mt_reader items = mt_reader_of(outbox);
  for (mt_item item; mt_batch_next(&items, &item);)
    deliver(lobby, match, &item);
}

void mt_delivery_notify(mt_lobby *lobby, const mt_match *match, const mt_buffer *message) {
  if (match->gone)
    return;
  MT_EACH (seat, &mt_seating_of(lobby, match)->seats) {
    if ((*seat)->attached && (*seat)->session->sees_errors)
      mt_session_send((*seat)->session, message);
  }
}
