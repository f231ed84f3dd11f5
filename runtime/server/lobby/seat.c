#include "server/lobby/seat.h"

#include "base/clock.h"
#include "base/text.h"
#include "room/ticket.h"
#include "room/view.h"
#include "server/checkpoints/checkpointer.h"
#include "server/lobby/search.h"

mt_lobby_seat *mt_lobby_seat_find(const mt_lobby *lobby, uint32_t player) {
  return mt_table_pointer(&lobby->seats, player);
}

static mt_lobby_seat *add_seat(mt_lobby *lobby, mt_match *match, uint32_t player,
                               mt_lobby_seat_state state) {
  mt_seating *seating = mt_seating_of(lobby, match);
  mt_lobby_seat *seat = malloc(sizeof *seat);
  mt_slot *slot = seat && mt_array_reserve(&seating->seats, seating->seats.count + 1)
                      ? mt_table_put(&lobby->seats, player)
                      : NULL;
  if (!slot) {
    free(seat);
    return NULL;
  }
  *seat = (mt_lobby_seat){.player = player, .match = match, .state = state, .lobby = lobby};
  seat->epoch = mt_context_next_epoch(lobby->context);
  slot->pointer = seat;
  seating->seats.items[seating->seats.count++] = seat;
  return seat;
}

void mt_lobby_seat_end(mt_lobby_seat *seat, mt_bytes last_message) {
  mt_lobby *lobby = seat->lobby;
  mt_match *match = seat->match;
  if (seat->session) {
    if (last_message.size > 0)
      mt_net_send(seat->session->connection, MT_RELIABLE, last_message);
    if (last_message.size > 0 && seat->state < MT_SEAT_TAKEN) /* which answers the join */
      mt_session_end_search(seat->session);
    seat->session->seat = NULL;
  }
  /* A newer connection of this player may be waiting for the seat to be given up. */
  mt_session *session = mt_session_of_player(lobby, seat->player);
  if (session && !mt_lobby_seat_is_arriving(seat)) /* or else its journey goes on */
    mt_session_proceed(session);

  if (lobby->directory && !match->gone &&
      !mt_checkpoints_is_unsaved(lobby->checkpoints, seat->player))
    lobby->directory->release_seat(lobby->directory_context, seat->player, match->options.id);

  mt_array_remove_item(&mt_seating_of(lobby, match)->seats, seat);
  mt_table_remove(&lobby->seats, seat->player);
  mt_buffer_free(&seat->data);
  mt_buffer_free(&seat->ticket);
  mt_buffer_free(&seat->counts.sent.packets);
  free(seat);
}

void mt_lobby_seat_refuse(mt_lobby_seat *seat, const char *code, const char *message) {
  if (seat->session && !seat->by_travel)
    mt_session_refuse(seat->session, code, mt_session_join_request(seat->session), "%s", message);
  mt_lobby_seat_end(seat, (mt_bytes){0});
}

void mt_lobby_seat_turn_away(mt_lobby_seat *seat, const char *code, const char *message) {
  if (seat->session && !seat->by_travel)
    mt_search_turn_away(seat->session, seat->match, code, message);
  mt_lobby_seat_end(seat, (mt_bytes){0});
}

static void seat_session(mt_lobby_seat *seat, mt_session *session) {
  seat->session = session;
  session->seat = seat;
  session->match = seat->match;
  session->waiting = true;
}

mt_lobby_seat *mt_lobby_seat_reserve(mt_session *session, mt_match *match,
                                     const msgpack_object *data) {
  mt_lobby_seat *seat = add_seat(session->lobby, match, session->player, MT_SEAT_RESERVED);
  if (!seat) {
    mt_session_refuse(session, "overloaded", mt_session_join_request(session),
                      "the server is out of memory");
    return NULL;
  }
  seat_session(seat, session);
  if (data)
    mt_pack_object(&seat->data, data);
  return seat;
}

static void start_hold(mt_lobby_seat *seat) {
  seat->held_until = mt_clock_now() + seat->match->context->limits->seat_hold_ms * MT_MILLISECOND;
}

mt_lobby_seat *mt_lobby_seat_reserve_for_traveller(mt_lobby *lobby, mt_match *match,
                                                   uint32_t player, mt_session *session) {
  mt_lobby_seat *seat = add_seat(lobby, match, player, MT_SEAT_RESERVED);
  if (!seat)
    return NULL;
  seat->by_travel = true;
  start_hold(seat);
  if (session)
    seat_session(seat, session);
  return seat;
}

/* Both or neither. */
static bool attach_and_post(mt_lobby_seat *seat, mt_event_kind kind, mt_bytes data) {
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

static void pack_join(const mt_lobby_seat *seat, mt_bytes profile, mt_buffer *out) {
  const mt_search *search = seat->session ? seat->session->search : NULL;
  mt_ticket ticket;
  bool has_ticket = mt_ticket_read(mt_buffer_bytes(&seat->ticket), &ticket);
  mt_pack_map(out, 3 + (search ? 2 : 0) + has_ticket);
  mt_pack_text(out, "name");
  mt_pack_string(out, seat->session ? mt_bytes_of_text(seat->session->name) : ticket.name);
  mt_pack_key_raw(out, "data", mt_buffer_bytes(&seat->data));
  mt_pack_key_raw(out, "profile", profile);
  if (search) {
    mt_pack_key_raw(out, "tags", mt_tags_bytes(&search->tags));
    mt_pack_key_bool(out, "by_mode", search->by_mode && !search->opened);
  }
  if (has_ticket) {
    mt_pack_text(out, "ticket");
    mt_pack_binary(out, mt_buffer_bytes(&seat->ticket));
  }
  out->failed |= seat->data.failed || seat->ticket.failed;
}

static bool post_join(mt_lobby_seat *seat, mt_bytes join) {
  if (seat->session)
    return attach_and_post(seat, MT_EVENT_JOIN, join);
  bool posted = mt_match_post(seat->match, MT_EVENT_JOIN, seat->player, join);
  if (posted)
    mt_match_post(seat->match, MT_EVENT_DISCONNECT, seat->player, (mt_bytes){0});
  return posted;
}

void mt_lobby_seat_join(mt_lobby_seat *seat, mt_bytes profile) {
  mt_buffer *join = mt_context_scratch(seat->lobby->context);
  pack_join(seat, profile, join);
  if (join->failed || !post_join(seat, mt_buffer_bytes(join))) {
    mt_lobby_seat_refuse(seat, "overloaded", "the server is out of memory");
    return;
  }
  mt_buffer_free(&seat->data);
  mt_buffer_free(&seat->ticket);
  seat->state = MT_SEAT_JOINING;
}

static bool restore_seat(mt_lobby *lobby, mt_match *match, uint32_t player) {
  mt_lobby_seat *seat = add_seat(lobby, match, player, MT_SEAT_TAKEN);
  if (seat)
    start_hold(seat);
  return seat != NULL;
}

static void unseat_session(mt_lobby_seat *seat) {
  if (seat->session)
    seat->session->seat = NULL;
  seat->session = NULL;
  seat->attached = false;
}

/* The connection is gone; a new one takes a seat that is MT_SEAT_TAKEN. */
static void hold_seat(mt_lobby_seat *seat) {
  unseat_session(seat);
  start_hold(seat);
  if (seat->by_travel && seat->state == MT_SEAT_RESERVED)
    return;
  if (seat->state != MT_SEAT_TAKEN && !mt_lobby_seat_is_arriving(seat)) {
    mt_lobby_seat_leave(seat, "disconnected");
    return;
  }
  mt_match_post(seat->match, MT_INBOX_DETACH, seat->player, (mt_bytes){0});
  mt_match_post(seat->match, MT_EVENT_DISCONNECT, seat->player, (mt_bytes){0});
}

void mt_lobby_seat_resume(mt_lobby_seat *seat, mt_session *session) {
  unseat_session(seat);
  seat_session(seat, session);
  seat->epoch = mt_context_next_epoch(session->lobby->context);
  if (!attach_and_post(seat, MT_EVENT_RECONNECT, (mt_bytes){0}))
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
}

void mt_lobby_seat_leave(mt_lobby_seat *seat, const char *reason) {
  if (seat->state == MT_SEAT_RESERVED) {
    mt_lobby_seat_refuse(seat, "refused", reason);
    return;
  }
  if (seat->state == MT_SEAT_LEAVING)
    return;
  /* Without the memory to say so, it stays taken, and mt_lobby_expire tries again. */
  bool posted = mt_match_post(seat->match, MT_EVENT_LEAVE, seat->player, mt_bytes_of_text(reason));
  seat->state = posted ? MT_SEAT_LEAVING : MT_SEAT_TAKEN;
  if (seat->session && posted)
    seat->session->waiting = true;
  else if (seat->session)
    mt_lobby_disconnect(seat->session, "overloaded", "the server is out of memory");
}

void mt_lobby_sign_off(mt_session *session) {
  session->closing = true;
  if (session->player && mt_session_of_player(session->lobby, session->player) == session)
    mt_table_remove(&session->lobby->players, session->player);
  if (session->seat)
    hold_seat(session->seat);
}

void mt_lobby_disconnect(mt_session *session, const char *code, const char *format, ...) {
  if (session->closing)
    return;
  va_list arguments;
  va_start(arguments, format);
  mt_session_send_error(session, code, (mt_bytes){0}, format, arguments);
  va_end(arguments);
  mt_net_close(session->connection);
  mt_lobby_sign_off(session);
}

/* A match's seats */

bool mt_seating_open(mt_lobby *lobby, mt_match *match) {
  mt_seating *seating = calloc(1, sizeof *seating);
  if (!seating || !mt_match_table_put(&lobby->seatings, match, seating)) {
    free(seating);
    return false;
  }
  seating->empty_since = seating->reviewed = mt_clock_now();
  return true;
}

void mt_seating_close(mt_lobby *lobby, mt_match *match, mt_bytes last_message) {
  mt_seating *seating = mt_seating_of(lobby, match);
  if (!seating)
    return;
  while (seating->seats.count > 0)
    mt_lobby_seat_end(seating->seats.items[seating->seats.count - 1], last_message);
  mt_match_table_remove(&lobby->seatings, match);
  mt_array_free(&seating->seats);
  free(seating);
}

void mt_seating_turn_away(mt_lobby *lobby, mt_match *match, const char *code, const char *message,
                          const char *script_error) {
  while (!match->gone && mt_seating_count(lobby, match) > 0) {
    mt_lobby_seat *seat = mt_seating_of(lobby, match)->seats.items[0];
    bool shown = script_error && seat->session && seat->session->sees_errors;
    mt_lobby_seat_turn_away(seat, code, shown ? script_error : message);
  }
}

bool mt_seating_restore(mt_lobby *lobby, mt_match *match, const mt_room *room) {
  for (size_t i = 0; i < mt_room_player_count(room); i++) {
    const mt_player *player = mt_room_player_at(room, i);
    if (player->is_bot)
      continue;
    bool restored;
    if (mt_lobby_seat_find(lobby, player->id)) /* they have since joined another room */
      restored = mt_checkpointer_dismiss(mt_checkpointer_of(lobby->checkpoints, match), player->id);
    else
      restored = restore_seat(lobby, match, player->id) &&
                 (!player->connected ||
                  mt_match_post(match, MT_EVENT_DISCONNECT, player->id, (mt_bytes){0}));
    if (!restored)
      return false;
  }
  return true;
}

uint32_t mt_seating_vacancies(const mt_lobby *lobby, const mt_match *match) {
  uint32_t free_seats = match->opening ? match->max_players : match->status.free_seats;
  MT_EACH (seat, &mt_seating_of(lobby, match)->seats) {
    if (free_seats > 0 && (*seat)->state < MT_SEAT_TAKEN && !(*seat)->by_travel)
      free_seats--;
  }
  return free_seats;
}
