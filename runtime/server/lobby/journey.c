#include "server/lobby/journey.h"

#include "base/clock.h"
#include "base/text.h"
#include "room/ticket.h"
#include "server/lobby/admission.h"

enum {
  ASK_AGAIN_MS = 100,
  MOST_TRIES = 5,          /* at a seat */
  FETCH_AFTER_SECONDS = 2, /* time enough to follow a redirect */
};

typedef struct journey {
  mt_retry retry;
  mt_lobby *lobby;
  uint32_t player;
  uint64_t held;  /* the session that waits for it, or 0 */
  bool greeting;  /* that session has just said hello */
  bool again;     /* and the directory has been asked since */
  bool departed;  /* from a room of this server */
  bool returning; /* the room that it led to has closed */
  int tries;
  int64_t give_up_at;
  char only_to[MT_ROOM_ID_SIZE]; /* the room that is fetching them, or "" */
  char room[MT_ROOM_ID_SIZE], from_room[MT_ROOM_ID_SIZE];
} journey;

/* A player has one journey. One that has been replaced frees itself when it is next called. */
static bool is_current(const journey *it) {
  return mt_table_pointer(&it->lobby->journeys, it->player) == it;
}

void mt_journey_end(mt_lobby *lobby, uint32_t player) {
  const journey *it = mt_table_pointer(&lobby->journeys, player);
  mt_session *session = it ? mt_session_find(lobby, it->held) : NULL;
  mt_lobby_seat *seat = mt_lobby_seat_find(lobby, player);
  mt_table_remove(&lobby->journeys, player);
  if (!session || session->closing || session->seat)
    return;
  if (seat && seat->state == MT_SEAT_TAKEN)
    mt_lobby_seat_resume(seat, session);
  else if (it->greeting && !it->again && !seat && lobby->directory)
    lobby->directory->resume(lobby->directory_context, session);
  else
    mt_session_proceed(session);
}

static void finish(journey *it) {
  if (is_current(it))
    mt_journey_end(it->lobby, it->player);
  free(it);
}

/* Someone who was told that they are travelling must hear that they won't arrive. */
static void give_up(journey *it, const char *reason) {
  mt_session *session = mt_session_of_player(it->lobby, it->player);
  if (session && it->departed && !it->greeting) {
    mt_buffer *out = mt_context_scratch(it->lobby->context);
    mt_message_begin(out, "left", 1);
    mt_pack_key_text(out, "reason", reason);
    mt_session_send(session, out);
  }
  finish(it);
}

static void look_again(journey *it, int64_t wait_ms) {
  it->retry.not_before = mt_clock_now() + wait_ms * MT_MILLISECOND;
  mt_retry_later(it->lobby->context, &it->retry);
}

static void wait_or_give_up(journey *it, int64_t wait_ms) {
  if (mt_clock_now() < it->give_up_at)
    look_again(it, wait_ms);
  else
    give_up(it, "the room can't be reached just now");
}

/* False, with the journey freed or waiting, unless it is the only thing that is placing the
 * player. */
static bool has_the_way(journey *it) {
  const mt_lobby_seat *seat = mt_lobby_seat_find(it->lobby, it->player);
  const mt_session *session = mt_session_of_player(it->lobby, it->player);
  bool goes_on = is_current(it) && !it->lobby->context->stopping;
  if (goes_on && seat && mt_lobby_seat_is_arriving(seat))
    look_again(it, ASK_AGAIN_MS);
  else if (!goes_on || seat || (session && session->waiting && session->id != it->held))
    finish(it);
  else
    return true;
  return false;
}

static void enter(journey *it, mt_match *match) {
  mt_session *session = mt_session_of_player(it->lobby, it->player);
  if (++it->tries > MOST_TRIES) {
    give_up(it, "the room has no seat for you");
    return;
  }
  it->held = session ? session->id : 0;
  if (session && it->greeting)
    mt_session_expect_join(session, it->room);
  mt_admission_start_traveller(it->lobby, match, it->player, session);
  look_again(it, ASK_AGAIN_MS);
}

static void redirect(journey *it, const mt_buffer *message) {
  mt_session *session = mt_session_of_player(it->lobby, it->player);
  if (session) {
    mt_session_send(session, message);
    mt_buffer_clear(&session->later); /* the client asks the other node for whatever it wants */
  }
  it->greeting = false;
  finish(it);
}

static void on_located(void *context, const mt_location *location) {
  journey *it = context;
  if (!has_the_way(it))
    return;
  mt_match *match = mt_match_find(it->lobby->matches, mt_bytes_of_text(location->room));
  if (location->place == MT_PLACE_ELSEWHERE) {
    redirect(it, location->redirect);
  } else if (location->place == MT_PLACE_HERE && match && !match->frozen && !match->closing) {
    enter(it, match);
  } else if (location->place != MT_PLACE_NOWHERE) {
    wait_or_give_up(it, ASK_AGAIN_MS);
  } else if (it->returning) {
    give_up(it, "the room has closed");
  } else {
    it->returning = true;
    mt_lobby_locate(it->lobby, it->from_room, on_located, it);
  }
}

static void on_ticket(void *context, const mt_store_result *result) {
  journey *it = context;
  mt_ticket ticket;
  if (!has_the_way(it))
    return;
  if (result->status != MT_STORE_OK && it->departed) {
    wait_or_give_up(it, ASK_AGAIN_MS);
  } else if (result->count == 0 || !mt_ticket_read(result->rows[0].data, &ticket) ||
             (it->only_to[0] && !mt_bytes_is(ticket.room, it->only_to))) {
    give_up(it, "you have joined another room");
  } else {
    mt_text_copy(it->room, sizeof it->room, ticket.room);
    mt_text_copy(it->from_room, sizeof it->from_room, ticket.from_room);
    it->returning = false;
    mt_lobby_locate(it->lobby, it->room, on_located, it);
  }
}

static void advance(mt_retry *retry) {
  journey *it = (journey *)retry;
  mt_lobby *lobby = it->lobby;
  if (!has_the_way(it))
    return;
  if (it->departed && mt_checkpoints_is_unsaved(lobby->checkpoints, it->player))
    wait_or_give_up(it, 0);
  else if (!mt_store_profile(lobby->context->store, it->player, MT_TICKET_PROFILE, on_ticket, it))
    wait_or_give_up(it, ASK_AGAIN_MS);
}

static bool start(mt_lobby *lobby, journey wanted) {
  journey *it = malloc(sizeof *it);
  mt_slot *slot = it ? mt_table_put(&lobby->journeys, wanted.player) : NULL;
  if (!slot) {
    free(it);
    return false;
  }
  const journey *replaced = slot->pointer;
  *it = wanted;
  it->retry.again = advance;
  it->lobby = lobby;
  it->departed |= replaced && replaced->departed;
  it->give_up_at = mt_lobby_patience_ends(lobby);
  slot->pointer = it;
  advance(&it->retry);
  return true;
}

/* Without the memory for it, the room fetches them. */
void mt_journey_depart(mt_lobby *lobby, uint32_t player) {
  start(lobby, (journey){.player = player, .departed = true});
}

static void greet(mt_session *session, bool again) {
  session->waiting = true;
  if (!start(session->lobby,
             (journey){
                 .player = session->player, .held = session->id, .greeting = true, .again = again}))
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
}

void mt_journey_greet(mt_session *session) {
  greet(session, false);
}

void mt_journey_greet_again(mt_session *session) {
  greet(session, true);
}

/* Fetching */

typedef struct expectation {
  mt_retry retry;
  mt_lobby *lobby;
  uint32_t player;
  char room[MT_ROOM_ID_SIZE];
} expectation;

static void fetch_later(expectation *it) {
  it->retry.not_before = mt_clock_now() + FETCH_AFTER_SECONDS * MT_SECOND;
  mt_retry_later(it->lobby->context, &it->retry);
}

static void fetch(mt_retry *retry) {
  expectation *it = (expectation *)retry;
  mt_lobby *lobby = it->lobby;
  const mt_match *match = mt_match_find(lobby->matches, mt_bytes_of_text(it->room));
  const mt_lobby_seat *seat = mt_lobby_seat_find(lobby, it->player);
  if (lobby->context->ending || !match || match->status.reserved == 0 ||
      (seat && seat->match == match && seat->state == MT_SEAT_TAKEN)) {
    free(it);
    return;
  }
  journey wanted = {.player = it->player};
  memcpy(wanted.only_to, it->room, sizeof it->room);
  if (!seat && !lobby->checkpoints->starting && !mt_table_find(&lobby->journeys, it->player))
    start(lobby, wanted);
  fetch_later(it);
}

void mt_journey_expect(mt_lobby *lobby, const mt_match *match, uint32_t player) {
  expectation *it = player < MT_FIRST_BOT_ID ? malloc(sizeof *it) : NULL;
  if (!it)
    return;
  *it = (expectation){.retry.again = fetch, .lobby = lobby, .player = player};
  memcpy(it->room, match->options.id, sizeof it->room);
  fetch_later(it);
}

void mt_journey_expect_all(mt_lobby *lobby, const mt_match *match, const mt_room *room) {
  for (size_t i = 0; mt_room_expected_player(room, i); i++)
    mt_journey_expect(lobby, match, mt_room_expected_player(room, i));
}
