#include "server/lobby/session.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/lobby/booking.h"
#include "server/lobby/lobby.h"
#include "server/lobby/parts.h"
#include "server/lobby/search.h"
#include "server/server.h"
#include "wire/field.h"

#include <stdio.h>

enum {
  KEPT_MESSAGES = 4, /* of the largest size, for a session that waits */
  INBOX_SHARE = 8,   /* an inbox may take this fraction of a room's memory limit */
};

static const mt_bytes no_packet;

mt_session *mt_session_find(const mt_server *server, uint64_t id) {
  return mt_table_pointer(&server->sessions, id);
}

mt_session *mt_session_of_player(const mt_server *server, uint32_t player) {
  return mt_table_pointer(&server->players, player);
}

static int by_player(const void *a, const void *b) {
  uint32_t first = (*(mt_session *const *)a)->player, second = (*(mt_session *const *)b)->player;
  return (first > second) - (first < second);
}

bool mt_sessions_list(const mt_server *server, mt_session_list *list) {
  for (size_t i = 0; i < server->players.capacity; i++) {
    const mt_slot *slot = &server->players.slots[i];
    if (slot->key && !mt_array_push(list, slot->pointer))
      return false;
  }
  if (list->count > 1)
    qsort((void *)list->items, list->count, sizeof(mt_session *), by_player);
  return true;
}

void mt_session_send(mt_session *session, const mt_buffer *message) {
  if (message->failed)
    mt_net_abort(session->connection);
  else
    mt_parts_send(session->connection, session->takes_parts, MT_RELIABLE, mt_buffer_bytes(message));
}

static void send_error(mt_session *session, const char *code, mt_bytes packet, const char *format,
                       va_list arguments) {
  char text[sizeof(mt_error)], whole_characters[sizeof text / 2];
  vsnprintf(text, sizeof text, format, arguments);
  mt_text_copy(whole_characters, sizeof whole_characters, mt_bytes_of_text(text));
  mt_buffer *out = mt_server_scratch(session->server);
  mt_message_error(out, code, packet.size <= MT_NAME_SIZE ? packet : no_packet, "%s",
                   whole_characters);
  mt_session_send(session, out);
}

bool mt_session_may_refuse(mt_session *session) {
  mt_server *server = session->server;
  server->metrics.refusals++;
  return mt_rate_take(&session->errors, server->limits->errors_per_second, MT_SECOND,
                      mt_clock_now());
}

void mt_session_refuse(mt_session *session, const char *code, mt_bytes packet, const char *format,
                       ...) {
  if (mt_bytes_is(packet, "join_room"))
    mt_search_end(session);
  if (!mt_session_may_refuse(session))
    return;
  va_list arguments;
  va_start(arguments, format);
  send_error(session, code, packet, format, arguments);
  va_end(arguments);
}

/* Lets go of the player and the seat at once, though the connection may linger. */
static void sign_off(mt_session *session) {
  session->closing = true;
  if (session->player && mt_session_of_player(session->server, session->player) == session)
    mt_table_remove(&session->server->players, session->player);
  if (session->seat)
    mt_booking_hold(session->seat);
}

void mt_session_end(mt_session *session, const char *code, const char *format, ...) {
  if (session->closing)
    return;
  va_list arguments;
  va_start(arguments, format);
  send_error(session, code, no_packet, format, arguments);
  va_end(arguments);
  mt_net_close(session->connection);
  sign_off(session);
}

/* Routing */

static void pass_to_room(mt_session *session, uint8_t kind, mt_bytes name, mt_bytes whole) {
  if (!session->seat) {
    mt_session_refuse(session, "not_in_room", name, "join a room first");
    return;
  }
  mt_match *match = session->match;
  if (kind == MT_INBOX_INPUT && mt_match_is_still(match)) /* packets wait for its next tick */
    return;
  match->meter.second.bytes_in += whole.size;
  if (match->inbox.size > session->server->limits->room_memory_bytes / INBOX_SHARE ||
      !mt_match_post(match, kind, session->player, whole))
    mt_session_refuse(session, "rate_limited", name, "the room has too much to read in one tick");
}

static void handle_builtin(mt_session *session, const mt_packet *packet, const mt_message *message,
                           mt_bytes whole) {
  mt_server *server = session->server;
  mt_error error;
  mt_request request = {whole, message->name, mt_unpack(&server->unpacker, message->body, &error)};
  /* Another version's hello may have other fields, so the version comes first. */
  if (request.fields && mt_bytes_is(request.name, "hello") &&
      mt_map_int(request.fields, "version", MT_PROTOCOL_VERSION) != MT_PROTOCOL_VERSION)
    mt_session_refuse(session, "bad_version", request.name, "this server speaks version %d",
                      MT_PROTOCOL_VERSION);
  else if (request.fields && mt_record_repack(&packet->fields, request.fields, MT_RULES_CLIENT,
                                              mt_server_scratch(server), &error))
    mt_lobby_handle(session, &request);
  else
    mt_session_refuse(session, "bad_packet", request.name, "%s", error.text);
}

static void handle(mt_session *session, mt_bytes whole) {
  mt_server *server = session->server;
  mt_message message = {0};
  mt_error error;
  if (!mt_message_open(whole, server->limits->message_depth, &message, &error)) {
    mt_session_refuse(session, "bad_packet", message.name, "%s", error.text);
    return;
  }
  mt_bytes name = message.name;
  if (message.compact == MT_COMPACT_INPUT || message.compact == MT_COMPACT_CONVOY ||
      mt_bytes_is(name, "input")) {
    pass_to_room(session, MT_INBOX_INPUT, mt_bytes_of_text("input"), whole);
    return;
  }
  const mt_packet *builtin = message.compact ? NULL : mt_schema_packet(server->builtins, name);
  if (builtin && builtin->from_client)
    handle_builtin(session, builtin, &message, whole);
  else if (!builtin && !message.compact &&
           (session->seat || mt_catalog_has_packet(&server->catalog, name)))
    pass_to_room(session, MT_EVENT_PACKET, name, whole);
  else
    mt_session_refuse(session, "unknown_packet", name, "no client may send such a packet");
}

/* Waiting */

static void keep_for_later(mt_session *session, mt_bytes whole) {
  size_t allowed = (size_t)session->server->limits->message_bytes * KEPT_MESSAGES;
  if (session->later.size > allowed || !mt_batch_add(&session->later, 0, 0, whole))
    mt_session_refuse(session, "rate_limited", no_packet,
                      "too much was sent while an earlier request is under way");
}

static bool keep_first(mt_session *session, mt_bytes whole) {
  mt_buffer kept = {0};
  bool added = mt_batch_add(&kept, 0, 0, whole);
  mt_buffer_append(&kept, session->later.data, session->later.size);
  added = added && !kept.failed;
  mt_buffer_free(added ? &session->later : &kept);
  if (added)
    session->later = kept;
  return added;
}

void mt_session_defer(mt_session *session, const mt_request *request) {
  session->waiting = true;
  if (!keep_first(session, request->whole))
    mt_net_abort(session->connection);
}

bool mt_session_repeat(mt_session *session, mt_bytes whole) {
  if (!keep_first(session, whole))
    return false;
  mt_session_proceed(session);
  return true;
}

mt_bytes mt_session_join_request(const mt_session *session) {
  return mt_bytes_of_text(session->search ? "join_room" : "create_room");
}

void mt_session_proceed(mt_session *session) {
  session->waiting = false;
  if (session->later.size > 0 && !mt_array_push(&session->server->woken, session->id))
    mt_net_abort(session->connection);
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

void mt_sessions_catch_up(mt_server *server) {
  for (size_t i = 0; i < server->woken.count; i++) {
    mt_session *session = mt_session_find(server, server->woken.items[i]);
    if (session)
      catch_up(session);
  }
  server->woken.count = 0;
}

void mt_sessions_expire(mt_server *server, int64_t now) {
  uint32_t allowed = server->limits->hello_ms;
  if (server->sessions.count == server->players.count)
    return;
  for (size_t i = 0; i < server->sessions.capacity; i++) {
    const mt_slot *slot = &server->sessions.slots[i];
    mt_session *session = slot->key ? slot->pointer : NULL;
    if (session && !session->player && !session->waiting &&
        now - session->opened >= allowed * MT_MILLISECOND)
      mt_session_end(session, "timeout", "no hello came within %u ms (hello_ms)", allowed);
  }
}

/* The net's handlers */

static void on_open(void *context, mt_connection *connection) {
  mt_server *server = context;
  mt_session *session = malloc(sizeof *session);
  mt_slot *slot = session ? mt_table_put(&server->sessions, ++server->last_session) : NULL;
  if (!slot) {
    free(session);
    mt_net_abort(connection);
    return;
  }
  *session = (mt_session){
      .id = slot->key, .server = server, .connection = connection, .opened = mt_clock_now()};
  slot->pointer = session;
  mt_connection_set_data(connection, session);
}

static void on_message(void *context, mt_connection *connection, mt_bytes whole) {
  const mt_server *server = context;
  mt_session *session = mt_connection_data(connection);
  if (!session || session->closing || server->stopping)
    return;
  uint32_t allowed = server->limits->messages_per_second;
  if (!mt_rate_take(&session->messages, allowed, MT_SECOND, mt_clock_now()))
    mt_session_refuse(session, "rate_limited", no_packet,
                      "more than %u messages a second (messages_per_second)", allowed);
  else if (session->waiting || session->later.size > 0)
    keep_for_later(session, whole);
  else
    handle(session, whole);
}

static void on_oversized(void *context, mt_connection *connection) {
  const mt_server *server = context;
  mt_session *session = mt_connection_data(connection);
  if (session)
    mt_session_refuse(session, "too_large", no_packet,
                      "a message may have %u bytes at most (message_bytes)",
                      server->limits->message_bytes);
}

static void on_crowded(void *context, mt_connection *connection, mt_crowding crowding) {
  mt_server *server = context;
  mt_buffer *out = mt_server_scratch(server);
  if (crowding == MT_CROWDED_SERVER)
    mt_message_error(out, "overloaded", no_packet,
                     "the server has its %u connections (connections)",
                     server->limits->connections);
  else
    mt_message_error(out, "rate_limited", no_packet,
                     "your address has its %u connections (connections_per_address)",
                     server->limits->connections_per_address);
  if (!out->failed)
    mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(out));
}

/* The connection has closed while a request was under way. What was kept for the player's room
 * still goes there, up to a request for another. */
static void pass_on_kept(mt_session *session) {
  mt_reader messages = mt_reader_of(mt_buffer_bytes(&session->later));
  for (mt_item item; session->seat && session->seat->state == MT_BOOKING_TAKEN &&
                     mt_batch_next(&messages, &item);) {
    mt_message message = {0};
    mt_message_open(item.data, MT_UNPACK_MAX_DEPTH, &message, NULL);
    if (mt_bytes_is(message.name, "join_room") || mt_bytes_is(message.name, "create_room"))
      return;
    if (mt_bytes_is(message.name, "leave_room") || mt_bytes_is(message.name, "input") ||
        !mt_schema_packet(session->server->builtins, message.name))
      handle(session, item.data);
  }
}

static void on_close(void *context, mt_connection *connection, mt_hangup hangup) {
  mt_server *server = context;
  mt_session *session = mt_connection_data(connection);
  if (!session)
    return;
  if (session->player)
    mt_log_write(&server->log, hangup == MT_HANGUP_BACKLOG ? MT_WARN : MT_DEBUG, "lobby",
                 "player %u (%s) disconnected: %s", session->player, session->name,
                 mt_hangup_text(hangup));
  if (!server->stopping)
    pass_on_kept(session);
  sign_off(session);
  mt_table_remove(&server->sessions, session->id);
  mt_search_end(session);
  mt_buffer_free(&session->later);
  free(session);
}

mt_net_handlers mt_session_handlers(void) {
  return (mt_net_handlers){.open = on_open,
                           .message = on_message,
                           .oversized = on_oversized,
                           .crowded = on_crowded,
                           .close = on_close};
}
