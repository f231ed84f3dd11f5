#include "server/lobby/hello.h"

#include "base/clock.h"
#include "base/text.h"
#include "net/socket.h"
#include "server/lobby/journey.h"
#include "server/lobby/kicks.h"
#include "server/lobby/seat.h"

#include <stdio.h>

typedef struct hello_lookup {
  mt_lobby *lobby;
  uint64_t session;
  uint64_t charged; /* the address that has paid for a new guest, or 0 */
  bool new_guest;   /* it has no key, or one that has been looked up in vain */
  bool known_only, link;
  char key[257]; /* that the client offered */
} hello_lookup;

static void welcome(mt_session *session, uint32_t player, const char *key) {
  mt_lobby *lobby = session->lobby;
  mt_session *older = mt_session_of_player(lobby, player);
  mt_slot *slot = mt_table_put(&lobby->players, player);
  if (!slot) {
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
    return;
  }
  slot->pointer = session;
  session->player = player;
  if (!session->name[0])
    snprintf(session->name, sizeof session->name, "Player %u", player);
  mt_log_write(&lobby->context->log, MT_DEBUG, "lobby", "player %u (%s) connected from %s", player,
               session->name, mt_connection_address(session->connection));

  mt_buffer *out = mt_context_scratch(lobby->context);
  mt_message_begin(out, "welcome", lobby->directory ? 3 : 2);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "key", key);
  if (lobby->directory) {
    mt_pack_text(out, "peers");
    lobby->directory->pack_peers(lobby->directory_context, out);
  }
  mt_session_send(session, out);

  /* The seat moves over first, so that the room never sees the player as gone. */
  mt_lobby_seat *seat = mt_lobby_seat_find(lobby, player);
  if (seat && seat->state == MT_SEAT_TAKEN)
    mt_lobby_seat_resume(seat, session);
  else if (!seat || mt_lobby_seat_is_arriving(seat))
    mt_journey_greet(session);
  else
    mt_session_proceed(session);
  if (older)
    mt_lobby_disconnect(older, "replaced", "this player has connected again from elsewhere");
}

/* Each guest stays in the store for good. An address pays first, or many hellos at once would all
 * get by. */
static bool charge_for_guest(hello_lookup *pending, const mt_connection *connection) {
  mt_lobby *lobby = pending->lobby;
  if (mt_connection_is_exempt(connection))
    return true;
  uint64_t address = mt_connection_address_key(connection);
  if (mt_rates_take(&lobby->rates.guests, address, lobby->context->limits->guests_per_minute,
                    mt_clock_now()))
    pending->charged = address;
  return pending->charged != 0;
}

static void refund(const hello_lookup *pending) {
  mt_lobby *lobby = pending->lobby;
  if (pending->charged)
    mt_rates_refund(&lobby->rates.guests, pending->charged,
                    lobby->context->limits->guests_per_minute);
}

static void on_identified(void *context, const mt_store_result *result);

static void identify(mt_session *session, hello_lookup lookup, const char *subject) {
  if (lookup.new_guest)
    lookup.known_only = !charge_for_guest(&lookup, session->connection);
  const char *address = mt_connection_address(session->connection);
  char network[INET6_ADDRSTRLEN];
  mt_address_network(address, network);
  mt_store_caller caller = {.key = mt_bytes_of_text(lookup.key),
                            .subject = subject,
                            .address = address,
                            .network = strcmp(network, address) != 0 ? network : NULL,
                            .known_only = lookup.known_only,
                            .link = lookup.link};
  hello_lookup *pending = malloc(sizeof *pending);
  if (pending)
    *pending = lookup;
  session->waiting =
      pending && mt_store_identify(session->lobby->context->store, &caller, on_identified, pending);
  if (!session->waiting) {
    refund(&lookup);
    free(pending);
    mt_lobby_disconnect(session, "overloaded", "too many players are arriving; try again shortly");
  }
}

static void on_identified(void *context, const mt_store_result *result) {
  hello_lookup pending = *(hello_lookup *)context;
  free(context);
  if (!*result->key)
    refund(&pending);
  mt_session *session = mt_session_find(pending.lobby, pending.session);
  if (!session || session->closing)
    return;
  bool unknown = result->status == MT_STORE_OK && result->count == 0 && pending.known_only;
  if (unknown && !pending.new_guest) {
    pending.new_guest = true;
    identify(session, pending, NULL);
  } else if (unknown) {
    mt_session_refuse(session, "rate_limited", mt_bytes_of_text("hello"),
                      "more than %u new guests from your address in a minute (guests_per_minute)",
                      pending.lobby->context->limits->guests_per_minute);
    mt_session_proceed(session);
  } else if (result->status != MT_STORE_OK || result->count == 0) {
    mt_session_refuse(session, "unavailable", mt_bytes_of_text("hello"),
                      "the server can't look players up just now; try again shortly");
    mt_session_proceed(session);
  } else if (result->rows[0].kind == MT_ROW_BAN) {
    mt_lobby_disconnect(session, "banned", "%s",
                        *result->rows[0].reason ? result->rows[0].reason : "you are banned");
  } else if (mt_kicks_take(&pending.lobby->rates.kicks, result->rows[0].player) &&
             session->redial) {
    mt_lobby_disconnect(session, "kicked", "the operator has removed you");
  } else {
    /* Clients store what `welcome` says, so a token's player is given back the key that came. */
    welcome(session, result->rows[0].player, *result->key ? result->key : pending.key);
  }
}

/* A hello waits while a starting server restores its rooms, since any of them may have its seat,
 * and while the key set is read for its token. */
typedef struct early_hello {
  mt_retry retry;
  mt_lobby *lobby;
  uint64_t session;
} early_hello;

static bool is_starting(const mt_lobby *lobby) {
  return lobby->checkpoints->starting && !lobby->context->ending;
}

static void check_wait(mt_retry *retry) {
  early_hello *early = (early_hello *)retry;
  mt_lobby *lobby = early->lobby;
  mt_session *session = mt_session_find(lobby, early->session);
  if (session && !lobby->context->ending &&
      (is_starting(lobby) || lobby->tokens.loads_finished < session->awaited_keys)) {
    mt_retry_later(lobby->context, retry);
    return;
  }
  if (session)
    mt_session_proceed(session);
  free(early);
}

static void postpone(mt_session *session, const mt_request *request) {
  early_hello *early = malloc(sizeof *early);
  if (!early) {
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
    return;
  }
  *early = (early_hello){{.again = check_wait}, session->lobby, session->id};
  mt_retry_later(session->lobby->context, &early->retry);
  mt_session_defer(session, request);
}

/* False once it has refused the hello, or made it wait. */
static bool check_token(mt_session *session, const mt_request *request, mt_jwt_claims *claims) {
  mt_tokens *tokens = &session->lobby->tokens;
  mt_bytes token = mt_map_bytes(request->fields, "token");
  mt_error error = {"this server takes no guests; send a token"};
  mt_jwt_result result = session->lobby->context->options->guests ? MT_JWT_VALID : MT_JWT_INVALID;
  if (token.size > 0)
    result = mt_tokens_check(tokens, token, claims, &error);
  if (result == MT_JWT_UNKNOWN_KEY && !session->awaited_keys) {
    session->awaited_keys = mt_tokens_ask_for_keys(tokens);
    postpone(session, request);
    return false;
  }
  session->awaited_keys = 0;
  if (result == MT_JWT_UNKNOWN_KEY && tokens->failing)
    mt_session_refuse(session, "unavailable", request->name,
                      "the server can't read the keys for tokens just now; try again shortly");
  else if (result != MT_JWT_VALID)
    mt_session_refuse(session, "bad_token", request->name, "%s", error.text);
  return result == MT_JWT_VALID;
}

static bool is_operator(const mt_session *session, const mt_request *request) {
  mt_bytes token = mt_map_bytes(request->fields, "admin_token");
  return !mt_connection_origin(session->connection)->foreign_page && token.size > 0 &&
         mt_context_is_admin_token(session->lobby->context, token);
}

static bool is_local(const mt_session *session) {
  const mt_origin *origin = mt_connection_origin(session->connection);
  return origin->loopback && !origin->indirect &&
         !mt_proxies_include(&session->lobby->context->proxies, origin);
}

void mt_lobby_hello(mt_session *session, const mt_request *request) {
  mt_lobby *lobby = session->lobby;
  if (session->player) {
    mt_session_refuse(session, "bad_packet", request->name, "hello is said only once");
    return;
  }
  if (is_starting(lobby)) {
    postpone(session, request);
    return;
  }
  mt_jwt_claims claims = {0};
  if (!check_token(session, request, &claims))
    return;
  session->is_operator = is_operator(session, request);
  session->sees_errors = session->is_operator || is_local(session);
  mt_text_copy(session->name, sizeof session->name,
               *claims.name ? mt_bytes_of_text(claims.name)
                            : mt_map_bytes(request->fields, "name"));
  bool delta = mt_bytes_is(mt_map_bytes(request->fields, "snapshots"), "delta");
  session->form = delta ? MT_SNAPSHOTS_DELTA : MT_SNAPSHOTS_PLAIN;
  session->resumes = mt_map_bool(request->fields, "resume", false);
  session->redial = mt_map_bool(request->fields, "redial", false);
  session->takes_parts = mt_map_bool(request->fields, "parts", false);

  const char *subject = *claims.subject ? claims.subject : NULL;
  hello_lookup lookup = {.lobby = lobby, .session = session->id};
  mt_text_copy(lookup.key, sizeof lookup.key, mt_map_bytes(request->fields, "key"));
  lookup.new_guest = !subject && !*lookup.key;
  lookup.known_only = !subject;
  lookup.link = mt_map_bool(request->fields, "link", false);
  identify(session, lookup, subject);
}
