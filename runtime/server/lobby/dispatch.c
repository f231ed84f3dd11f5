#include "server/lobby/dispatch.h"

#include "base/clock.h"
#include "server/lobby/requests.h"
#include "server/lobby/resume.h"
#include "server/lobby/seat.h"
#include "wire/convoy.h"
#include "wire/field.h"

enum {
  KEPT_MESSAGES = 4, /* of the largest size, for a session that waits */
  INBOX_SHARE = 8,   /* an inbox may take this fraction of a room's memory limit */
};

static const mt_bytes no_packet;

static void pass_to_room(mt_session *session, uint8_t kind, const mt_message *message,
                         mt_bytes whole) {
  mt_bytes name = kind == MT_INBOX_INPUT ? mt_bytes_of_text("input") : message->name;
  bool has_packet = kind == MT_EVENT_PACKET || message->compact == MT_COMPACT_CONVOY;
  if (!session->seat) {
    mt_session_refuse(session, "not_in_room", name, "join a room first");
    return;
  }
  mt_match *match = session->match;
  /* Packets wait for its next tick, but not the inputs, nor the copies that come with each. */
  if (mt_match_is_still(match) && kind == MT_INBOX_INPUT &&
      !(has_packet && mt_convoy_is_in_order(message->body)))
    return;
  match->meter.second.bytes_in += whole.size;
  if (match->inbox.size > session->lobby->context->limits->room_memory_bytes / INBOX_SHARE ||
      !mt_match_post(match, kind, session->player, whole))
    mt_session_refuse(session, "rate_limited", name, "the room has too much to read in one tick");
  else if (has_packet)
    mt_resume_count(session->seat, message);
}

static void handle_builtin(mt_session *session, const mt_packet *packet, const mt_message *message,
                           mt_bytes whole) {
  mt_lobby *lobby = session->lobby;
  mt_error error;
  mt_request request = {whole, message->name,
                        mt_unpack(&lobby->context->unpacker, message->body, &error)};
  /* Another version's hello may have other fields, so the version comes first. */
  if (request.fields && mt_bytes_is(request.name, "hello") &&
      mt_map_int(request.fields, "version", MT_PROTOCOL_VERSION) != MT_PROTOCOL_VERSION)
    mt_session_refuse(session, "bad_version", request.name, "this server speaks version %d",
                      MT_PROTOCOL_VERSION);
  else if (request.fields && mt_record_repack(&packet->fields, request.fields, MT_RULES_CLIENT,
                                              mt_context_scratch(lobby->context), &error))
    mt_lobby_handle(session, &request);
  else
    mt_session_refuse(session, "bad_packet", request.name, "%s", error.text);
}

static void handle(mt_session *session, mt_bytes whole) {
  mt_lobby *lobby = session->lobby;
  mt_message message = {0};
  mt_error error;
  if (!mt_message_open(whole, lobby->context->limits->message_depth, &message, &error)) {
    mt_session_refuse(session, "bad_packet", message.name, "%s", error.text);
    return;
  }
  mt_bytes name = message.name;
  if (message.compact == MT_COMPACT_INPUT)
    mt_net_expect_acknowledgements(session->connection);
  if (message.compact == MT_COMPACT_INPUT || message.compact == MT_COMPACT_CONVOY ||
      mt_bytes_is(name, "input")) {
    pass_to_room(session, MT_INBOX_INPUT, &message, whole);
    return;
  }
  const mt_packet *builtin = message.compact ? NULL : mt_schema_packet(lobby->builtins, name);
  if (builtin && builtin->from_client)
    handle_builtin(session, builtin, &message, whole);
  else if (!builtin && !message.compact &&
           (session->seat || mt_catalog_has_packet(lobby->catalog, name)))
    pass_to_room(session, MT_EVENT_PACKET, &message, whole);
  else
    mt_session_refuse(session, "unknown_packet", name, "no client may send such a packet");
}

static void keep_for_later(mt_session *session, mt_bytes whole) {
  size_t allowed = (size_t)session->lobby->context->limits->message_bytes * KEPT_MESSAGES;
  if (session->later.size > allowed || !mt_batch_add(&session->later, 0, 0, whole))
    mt_session_refuse(session, "rate_limited", no_packet,
                      "too much was sent while an earlier request is under way");
}

static void catch_up(mt_session *session) {
  mt_buffer kept = session->later;
  session->later = (mt_buffer){0};
  mt_reader messages = mt_reader_of(mt_buffer_bytes(&kept));
  for (mt_item item; !session->waiting && !session->closing && session->later.size == 0 &&
                     mt_batch_next(&messages, &item);)
    handle(session, item.data);
  mt_buffer_append(&session->later, messages.rest.data, messages.rest.size);
  if (session->later.failed)
    mt_net_abort(session->connection);
  mt_buffer_free(&kept);
}

void mt_dispatch_catch_up(mt_lobby *lobby) {
  for (size_t i = 0; i < lobby->woken.count; i++) {
    mt_session *session = mt_session_find(lobby, lobby->woken.items[i]);
    if (session)
      catch_up(session);
  }
  lobby->woken.count = 0;
}

/* The net's handlers */

static void on_open(void *context, mt_connection *connection) {
  mt_lobby *lobby = context;
  mt_session *session = malloc(sizeof *session);
  mt_slot *slot = session ? mt_table_put(&lobby->sessions, ++lobby->last_session) : NULL;
  if (!slot) {
    free(session);
    mt_net_abort(connection);
    return;
  }
  *session = (mt_session){
      .id = slot->key, .lobby = lobby, .connection = connection, .opened = mt_clock_now()};
  slot->pointer = session;
  mt_connection_set_data(connection, session);
}

static void on_message(void *context, mt_connection *connection, mt_bytes whole) {
  const mt_lobby *lobby = context;
  mt_session *session = mt_connection_data(connection);
  if (!session || session->closing || lobby->context->stopping)
    return;
  uint32_t allowed = lobby->context->limits->messages_per_second;
  if (!mt_rate_take(&session->messages, allowed, MT_SECOND, mt_clock_now()))
    mt_session_refuse(session, "rate_limited", no_packet,
                      "more than %u messages a second (messages_per_second)", allowed);
  else if (session->waiting || session->later.size > 0)
    keep_for_later(session, whole);
  else
    handle(session, whole);
}

static void on_oversized(void *context, mt_connection *connection) {
  const mt_lobby *lobby = context;
  mt_session *session = mt_connection_data(connection);
  if (session)
    mt_session_refuse(session, "too_large", no_packet,
                      "a message may have %u bytes at most (message_bytes)",
                      lobby->context->limits->message_bytes);
}

static void on_refused(void *context, mt_connection *connection, mt_connection_limit limit) {
  mt_lobby *lobby = context;
  mt_buffer *out = mt_context_scratch(lobby->context);
  if (limit == MT_SERVER_FULL)
    mt_message_error(out, "overloaded", no_packet,
                     "the server has its %u connections (connections)",
                     lobby->context->limits->connections);
  else
    mt_message_error(out, "rate_limited", no_packet,
                     "your address has its %u connections (connections_per_address)",
                     lobby->context->limits->connections_per_address);
  if (!out->failed)
    mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(out));
}

/* The connection has closed while a request was under way. What was kept for the player's room
 * still goes there, up to a request for another. */
static void pass_on_kept(mt_session *session) {
  mt_reader messages = mt_reader_of(mt_buffer_bytes(&session->later));
  for (mt_item item;
       session->seat && session->seat->state == MT_SEAT_TAKEN && mt_batch_next(&messages, &item);) {
    mt_message message = {0};
    mt_message_open(item.data, MT_UNPACK_MAX_DEPTH, &message, NULL);
    if (mt_bytes_is(message.name, "join_room") || mt_bytes_is(message.name, "create_room"))
      return;
    if (mt_bytes_is(message.name, "leave_room") || mt_bytes_is(message.name, "input") ||
        !mt_schema_packet(session->lobby->builtins, message.name))
      handle(session, item.data);
  }
}

static void on_close(void *context, mt_connection *connection, mt_hangup hangup) {
  mt_lobby *lobby = context;
  mt_session *session = mt_connection_data(connection);
  if (!session)
    return;
  if (session->player)
    mt_log_write(&lobby->context->log, hangup == MT_HANGUP_BACKLOG ? MT_WARN : MT_DEBUG, "lobby",
                 "player %u (%s) disconnected: %s", session->player, session->name,
                 mt_hangup_text(hangup));
  if (!lobby->context->stopping)
    pass_on_kept(session);
  mt_lobby_sign_off(session);
  mt_table_remove(&lobby->sessions, session->id);
  mt_session_end_search(session);
  mt_buffer_free(&session->later);
  free(session);
}

mt_net_handlers mt_dispatch_handlers(void) {
  return (mt_net_handlers){.open = on_open,
                           .message = on_message,
                           .oversized = on_oversized,
                           .refused = on_refused,
                           .close = on_close};
}
