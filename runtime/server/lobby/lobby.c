#include "server/lobby/lobby.h"

#include "base/clock.h"
#include "net/socket.h"
#include "server/lobby/kicks.h"
#include "server/lobby/seat.h"
#include "wire/builtin.h"

enum { PATIENCE_BEYOND_LEASES_MS = 5000 };
enum { STALL_MS = 1000 }; /* several times the usual gap between calls of mt_lobby_expire */

bool mt_lobby_open(mt_lobby *lobby, mt_error *error) {
  lobby->builtins = mt_builtin_schema(error);
  return lobby->builtins && mt_tokens_open(&lobby->tokens, lobby->context, error);
}

void mt_lobby_free(mt_lobby *lobby) {
  mt_array_free(&lobby->woken);
  mt_table_free(&lobby->sessions);
  mt_table_free(&lobby->players);
  mt_table_free(&lobby->seats);
  mt_table_free(&lobby->seatings);
  mt_table_free(&lobby->journeys);
  mt_table_free(&lobby->reservations);
  mt_table_free(&lobby->rates.joins);
  mt_table_free(&lobby->rates.rooms);
  mt_table_free(&lobby->rates.address_rooms);
  mt_table_free(&lobby->rates.guesses);
  mt_table_free(&lobby->rates.guests);
  mt_table_free(&lobby->rates.kicks);
  mt_buffer_free(&lobby->convoy[0]);
  mt_buffer_free(&lobby->convoy[1]);
  mt_schema_free(lobby->builtins);
}

void mt_lobby_sweep_rates(mt_lobby *lobby, int64_t now) {
  mt_rates_sweep(&lobby->rates.joins, now);
  mt_rates_sweep(&lobby->rates.rooms, now);
  mt_rates_sweep(&lobby->rates.address_rooms, now);
  mt_rates_sweep(&lobby->rates.guesses, now);
  mt_rates_sweep(&lobby->rates.guests, now);
  mt_rates_sweep(&lobby->rates.kicks, now);
}

static void expire_sessions(mt_lobby *lobby, int64_t now) {
  uint32_t allowed = lobby->context->limits->hello_ms;
  if (lobby->sessions.count == lobby->players.count)
    return;
  for (size_t i = 0; i < lobby->sessions.capacity; i++) {
    const mt_slot *slot = &lobby->sessions.slots[i];
    mt_session *session = slot->key ? slot->pointer : NULL;
    if (session && !session->player && !session->waiting &&
        now - session->opened >= allowed * MT_MILLISECOND)
      mt_lobby_disconnect(session, "timeout", "no hello came within %u ms (hello_ms)", allowed);
  }
}

/* A server that is alone lets players in even when its disk fails, but a node needs Redis. */
static bool keeps_players_out(const mt_lobby *lobby) {
  return lobby->checkpoints->starting ||
         (lobby->directory && mt_store_problem(lobby->context->store));
}

/* A hold that began within `by` gets its full length from now, which is until `latest`. */
static void postpone_expiry(mt_seating *seating, int64_t latest, int64_t by) {
  seating->empty_since += by;
  MT_EACH (seat, &seating->seats) {
    int64_t until = (*seat)->held_until + by;
    (*seat)->held_until = until < latest ? until : latest;
  }
}

/* Time in which the match stood still, or nobody could have come, doesn't count. */
static void expire_seats(mt_lobby *lobby, mt_match *match, int64_t now) {
  mt_seating *seating = mt_seating_of(lobby, match);
  int64_t elapsed = now - seating->reviewed;
  seating->reviewed = now;
  if (match->frozen || mt_match_is_still(match) || keeps_players_out(lobby) ||
      elapsed > STALL_MS * MT_MILLISECOND) {
    postpone_expiry(seating, now + lobby->context->limits->seat_hold_ms * MT_MILLISECOND, elapsed);
    return;
  }
  MT_EACH (each, &seating->seats) {
    mt_lobby_seat *seat = *each;
    if (!seat->session && seat->state == MT_SEAT_TAKEN && now >= seat->held_until)
      mt_lobby_seat_leave(seat, "timeout");
  }
  if (seating->seats.count > 0 || match->status.reserved > 0 || match->options.keep_bots > 0 ||
      match->opening)
    seating->empty_since = now;
  else if (now - seating->empty_since >= match->context->limits->empty_room_ms * MT_MILLISECOND)
    mt_match_close(match, "empty");
}

void mt_lobby_expire(mt_lobby *lobby, int64_t now) {
  mt_tokens_advance(&lobby->tokens, now);
  expire_sessions(lobby, now);
  MT_EACH (match, &lobby->matches->list)
    expire_seats(lobby, *match, now);
}

void mt_lobby_locate(mt_lobby *lobby, const char *room, mt_located *done, void *context) {
  if (mt_match_find(lobby->matches, mt_bytes_of_text(room)))
    done(context, &(mt_location){MT_PLACE_HERE, .room = room});
  else if (!lobby->directory)
    done(context, &(mt_location){.place = MT_PLACE_NOWHERE});
  else if (!lobby->directory->locate(lobby->directory_context, room, done, context))
    done(context, &(mt_location){.place = MT_PLACE_UNKNOWN});
}

int64_t mt_lobby_patience_ends(const mt_lobby *lobby) {
  int64_t patience = 2 * (int64_t)lobby->context->options->lease_ms + PATIENCE_BEYOND_LEASES_MS;
  return mt_clock_now() + patience * MT_MILLISECOND;
}

bool mt_lobby_expel(mt_lobby *lobby, uint32_t player, const char *code, const char *reason) {
  mt_session *session = mt_session_of_player(lobby, player);
  mt_lobby_seat *seat = mt_lobby_seat_find(lobby, player);
  bool found = seat || session;
  if (found && strcmp(code, "kicked") == 0)
    mt_kicks_remember(&lobby->rates.kicks, player, mt_clock_now());
  /* Or a client that dials again would take its seat for lost, and join anew. */
  if (session && seat && seat->attached) {
    mt_buffer *out = mt_context_scratch(lobby->context);
    mt_message_begin(out, "left", 1);
    mt_pack_key_text(out, "reason", code);
    mt_session_send(session, out);
  }
  if (seat)
    mt_lobby_seat_leave(seat, code);
  if (session)
    mt_lobby_disconnect(session, code, "%s", reason);
  return found;
}

void mt_lobby_expel_address(mt_lobby *lobby, const char *address, const char *reason) {
  mt_session_list list = {0};
  mt_sessions_list(lobby, &list);
  MT_EACH (session, &list) {
    char network[INET6_ADDRSTRLEN];
    mt_address_network(mt_connection_address((*session)->connection), network);
    if (strcmp(network, address) == 0)
      mt_lobby_expel(lobby, (*session)->player, "banned", reason);
  }
  mt_array_free(&list);
}
