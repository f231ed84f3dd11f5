#include "server/lobby/booking.h"

#include "base/clock.h"
#include "server/cluster/node.h"
#include "server/lobby/search.h"
#include "server/persistence/admission.h"
#include "server/server.h"

mt_booking *mt_booking_find(const mt_server *server, uint32_t player) {
  return mt_table_pointer(&server->seats, player);
}

static mt_booking *add_seat(mt_match *match, uint32_t player, mt_booking_state state) {
  mt_server *server = match->server;
  mt_booking *seat = malloc(sizeof *seat);
  mt_slot *slot = seat && mt_array_reserve(&match->seats, match->seats.count + 1)
                      ? mt_table_put(&server->seats, player)
                      : NULL;
  if (!slot) {
    free(seat);
    return NULL;
  }
  *seat = (mt_booking){.player = player, .match = match, .state = state};
  seat->epoch = mt_server_next_epoch(server);
  slot->pointer = seat;
  match->seats.items[match->seats.count++] = seat;
  return seat;
}

void mt_booking_end(mt_booking *seat, mt_bytes farewell) {
  mt_match *match = seat->match;
  if (seat->session) {
    if (farewell.size > 0)
      mt_net_send(seat->session->connection, MT_RELIABLE, farewell);
    if (farewell.size > 0 && seat->state < MT_BOOKING_TAKEN) /* which answers the join */
      mt_search_end(seat->session);
    seat->session->seat = NULL;
  }
  /* A newer connection of this player may be waiting for the seat to be given up. */
  mt_session *session = mt_session_of_player(match->server, seat->player);
  if (session)
    mt_session_proceed(session);

  if (!match->gone && !mt_admission_is_unsettled(match->server, seat->player))
    mt_node_unseat(match->server, seat->player, match->facts.id);

  mt_array_remove_item(&match->seats, seat);
  mt_table_remove(&match->server->seats, seat->player);
  mt_buffer_free(&seat->data);
  free(seat);
}

void mt_booking_refuse(mt_booking *seat, const char *code, const char *message) {
  if (seat->session)
    mt_session_refuse(seat->session, code, mt_session_join_request(seat->session), "%s", message);
  mt_booking_end(seat, (mt_bytes){0});
}

void mt_booking_turn_away(mt_booking *seat, const char *code, const char *message) {
  if (seat->session)
    mt_search_turn_away(seat->session, seat->match, code, message);
  mt_booking_end(seat, (mt_bytes){0});
}

static void seat_session(mt_booking *seat, mt_session *session) {
  seat->session = session;
  session->seat = seat;
  session->match = seat->match;
  session->waiting = true;
}

void mt_booking_reserve(mt_session *session, mt_match *match, const msgpack_object *data) {
  mt_booking *seat = add_seat(match, session->player, MT_BOOKING_RESERVED);
  if (!seat) {
    mt_session_refuse(session, "overloaded", mt_session_join_request(session),
                      "the server is out of memory");
    return;
  }
  seat_session(seat, session);
  if (data)
    mt_pack_object(&seat->data, data);
  mt_admission_start(seat);
}

/* Both or neither. */
static bool attach_and_post(mt_booking *seat, mt_event_kind kind, mt_bytes data) {
  mt_match *match = seat->match;
  mt_attachment attachment = {seat->epoch, seat->session->form};
  size_t before = match->inbox.size;
  if (mt_match_post(match, MT_INBOX_ATTACH, seat->player,
                    mt_bytes_of(&attachment, sizeof attachment)) &&
      mt_match_post(match, kind, seat->player, data))
    return true;
  match->inbox.size = before;
  return false;
}

void mt_booking_join(mt_booking *seat, mt_bytes profile) {
  mt_buffer *join = mt_server_scratch(seat->match->server);
  mt_pack_map(join, 3);
  mt_pack_key_text(join, "name", seat->session->name);
  mt_pack_key_raw(join, "data", mt_buffer_bytes(&seat->data));
  mt_pack_key_raw(join, "profile", profile);
  if (join->failed || seat->data.failed ||
      !attach_and_post(seat, MT_EVENT_JOIN, mt_buffer_bytes(join))) {
    mt_booking_refuse(seat, "overloaded", "the server is out of memory");
    return;
  }
  mt_buffer_free(&seat->data);
  seat->state = MT_BOOKING_JOINING;
}

static void start_hold(mt_booking *seat) {
  seat->held_until = mt_clock_now() + seat->match->server->limits->seat_hold_ms * MT_MILLISECOND;
}

bool mt_booking_restore(mt_match *match, uint32_t player) {
  mt_booking *seat = add_seat(match, player, MT_BOOKING_TAKEN);
  if (seat)
    start_hold(seat);
  return seat != NULL;
}

static void unseat_session(mt_booking *seat) {
  if (seat->session)
    seat->session->seat = NULL;
  seat->session = NULL;
  seat->attached = false;
}

void mt_booking_hold(mt_booking *seat) {
  unseat_session(seat);
  start_hold(seat);
  if (seat->state != MT_BOOKING_TAKEN) {
    mt_booking_leave(seat, "disconnected");
    return;
  }
  mt_match_post(seat->match, MT_INBOX_DETACH, seat->player, (mt_bytes){0});
  mt_match_post(seat->match, MT_EVENT_DISCONNECT, seat->player, (mt_bytes){0});
}

void mt_booking_resume(mt_booking *seat, mt_session *session) {
  unseat_session(seat);
  seat_session(seat, session);
  seat->epoch = mt_server_next_epoch(session->server);
  if (!attach_and_post(seat, MT_EVENT_RECONNECT, (mt_bytes){0}))
    mt_session_end(session, "overloaded", "the server is out of memory");
}

void mt_booking_leave(mt_booking *seat, const char *reason) {
  if (seat->state == MT_BOOKING_RESERVED) {
    mt_booking_refuse(seat, "refused", reason);
    return;
  }
  if (seat->state == MT_BOOKING_LEAVING)
    return;
  /* Without the memory to say so, it stays taken, and mt_match_expire tries again. */
  bool posted = mt_match_post(seat->match, MT_EVENT_LEAVE, seat->player, mt_bytes_of_text(reason));
  seat->state = posted ? MT_BOOKING_LEAVING : MT_BOOKING_TAKEN;
  if (seat->session && posted)
    seat->session->waiting = true;
  else if (seat->session)
    mt_session_end(seat->session, "overloaded", "the server is out of memory");
}
