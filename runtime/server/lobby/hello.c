#include "base/clock.h"
#include "base/text.h"
#include "server/cluster/routing.h"
#include "server/lobby/booking.h"
#include "server/lobby/kicks.h"
#include "server/lobby/lobby.h"
#include "server/persistence/gate.h"
#include "server/server.h"

#include <stdio.h>

typedef struct greeting {
  mt_server *server;
  uint64_t session;
  uint64_t charged; /* the address that has paid for a new guest, or 0 */
  bool new_guest;   /* it has no key, or one that has been looked up in vain */
  bool known_only, redial;
  char key[257]; /* that the client offered */
} greeting;

static void welcome(mt_session *session, uint32_t player, const char *key) {
  mt_server *server = session->server;
  mt_session *older = mt_session_of_player(server, player);
  mt_slot *slot = mt_table_put(&server->players, player);
  if (!slot) {
    mt_session_end(session, "overloaded", "the server is out of memory");
    return;
  }
  slot->pointer = session;
  session->player = player;
  if (!session->name[0])
    snprintf(session->name, sizeof session->name, "Player %u", player);
  mt_log_write(&server->log, MT_DEBUG, "lobby", "player %u (%s) connected from %s", player,
               session->name, mt_connection_address(session->connection));

  mt_buffer *out = mt_server_scratch(server);
  mt_message_begin(out, "welcome", server->node ? 3 : 2);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "key", key);
  if (server->node) {
    mt_pack_text(out, "peers");
    mt_routing_pack_peers(server, out);
  }
  mt_session_send(session, out);

  /* The seat moves over first, so that the room never sees the player as gone. */
  mt_booking *seat = mt_booking_find(server, player);
  if (seat && seat->state == MT_BOOKING_TAKEN)
    mt_booking_resume(seat, session);
  else if (server->node && !seat)
    mt_routing_resume(session);
  else
    mt_session_proceed(session);
  if (older)
    mt_session_end(older, "replaced", "this player has connected again from elsewhere");
}

/* Each guest stays in the store for good. An address pays first, or many hellos at once would all
 * get by. */
static bool charge_for_guest(greeting *pending, const mt_connection *connection) {
  mt_server *server = pending->server;
  if (mt_connection_is_exempt(connection))
    return true;
  uint64_t address = mt_connection_address_key(connection);
  if (mt_rates_take(&server->rates.guests, address, server->limits->guests_per_minute,
                    mt_clock_now()))
    pending->charged = address;
  return pending->charged != 0;
}

static void refund(const greeting *pending) {
  mt_server *server = pending->server;
  if (pending->charged)
    mt_rates_refund(&server->rates.guests, pending->charged, server->limits->guests_per_minute);
}

static void on_identified(void *context, const mt_store_result *result);

static void identify(mt_session *session, greeting question, const char *subject) {
  if (question.new_guest)
    question.known_only = !charge_for_guest(&question, session->connection);
  mt_store_caller caller = {.key = mt_bytes_of_text(question.key),
                            .subject = subject,
                            .address = mt_connection_address(session->connection),
                            .known_only = question.known_only};
  greeting *pending = malloc(sizeof *pending);
  if (pending)
    *pending = question;
  session->waiting =
      pending && mt_store_identify(session->server->store, &caller, on_identified, pending);
  if (!session->waiting) {
    refund(&question);
    free(pending);
    mt_session_end(session, "overloaded", "too many players are arriving; try again shortly");
  }
}

static void on_identified(void *context, const mt_store_result *result) {
  greeting pending = *(greeting *)context;
  free(context);
  if (!*result->key)
    refund(&pending);
  mt_session *session = mt_session_find(pending.server, pending.session);
  if (!session || session->closing)
    return;
  bool unknown = result->status == MT_STORE_OK && result->count == 0 && pending.known_only;
  if (unknown && !pending.new_guest) {
    pending.new_guest = true;
    identify(session, pending, NULL);
  } else if (unknown) {
    mt_session_refuse(session, "rate_limited", mt_bytes_of_text("hello"),
                      "more than %u new guests from your address in a minute (guests_per_minute)",
                      pending.server->limits->guests_per_minute);
    mt_session_proceed(session);
  } else if (result->status != MT_STORE_OK || result->count == 0) {
    mt_session_refuse(session, "unavailable", mt_bytes_of_text("hello"),
                      "the server can't look players up just now; try again shortly");
    mt_session_proceed(session);
  } else if (result->rows[0].kind == MT_ROW_BAN) {
    mt_session_end(session, "banned", "%s",
                   *result->rows[0].reason ? result->rows[0].reason : "you are banned");
  } else if (mt_kicks_take(&pending.server->rates.kicks, result->rows[0].player) &&
             pending.redial) {
    mt_session_end(session, "kicked", "the operator has removed you");
  } else {
    /* Clients store what `welcome` says, so a token's player is given back the key that came. */
    welcome(session, result->rows[0].player, *result->key ? result->key : pending.key);
  }
}

static bool check_token(const mt_server *server, mt_bytes token, mt_jwt_claims *claims,
                        mt_error *error) {
  if (token.size == 0)
    return server->options->guests || mt_fail(error, "this server takes no guests; send a token");
  if (!server->tokens)
    return mt_fail(error, "this server takes no tokens");
  return mt_jwt_check(server->tokens, token, mt_clock_wall() / MT_SECOND, claims, error);
}

void mt_lobby_hello(mt_session *session, const mt_request *request) {
  mt_server *server = session->server;
  if (session->player) {
    mt_session_refuse(session, "bad_packet", request->name, "hello is said only once");
    return;
  }
  if (mt_gate_holds_hello(session, request))
    return;
  mt_jwt_claims claims = {0};
  mt_error error;
  if (!check_token(server, mt_map_bytes(request->fields, "token"), &claims, &error)) {
    mt_session_refuse(session, "bad_token", request->name, "%s", error.text);
    return;
  }
  mt_text_copy(session->name, sizeof session->name,
               *claims.name ? mt_bytes_of_text(claims.name)
                            : mt_map_bytes(request->fields, "name"));
  bool delta = mt_bytes_is(mt_map_bytes(request->fields, "snapshots"), "delta");
  session->form = delta ? MT_SNAPSHOTS_DELTA : MT_SNAPSHOTS_PLAIN;
  session->takes_parts = mt_map_bool(request->fields, "parts", false);

  const char *subject = *claims.subject ? claims.subject : NULL;
  greeting question = {.server = server, .session = session->id};
  mt_text_copy(question.key, sizeof question.key, mt_map_bytes(request->fields, "key"));
  question.new_guest = !subject && !*question.key;
  question.known_only = !subject;
  question.redial = mt_map_bool(request->fields, "redial", false);
  identify(session, question, subject);
}
