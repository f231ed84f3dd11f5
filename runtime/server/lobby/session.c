#include "server/lobby/session.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/lobby/parts.h"
#include "server/lobby/search.h"

#include <stdio.h>

mt_session *mt_session_find(const mt_lobby *lobby, uint64_t id) {
  return mt_table_pointer(&lobby->sessions, id);
}

mt_session *mt_session_of_player(const mt_lobby *lobby, uint32_t player) {
  return mt_table_pointer(&lobby->players, player);
}

static int by_player(const void *a, const void *b) {
  uint32_t first = (*(mt_session *const *)a)->player, second = (*(mt_session *const *)b)->player;
  return (first > second) - (first < second);
}

bool mt_sessions_list(const mt_lobby *lobby, mt_session_list *list) {
  for (size_t i = 0; i < lobby->players.capacity; i++) {
    const mt_slot *slot = &lobby->players.slots[i];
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

void mt_session_send_error(mt_session *session, const char *code, mt_bytes packet,
                           const char *format, va_list arguments) {
  char text[sizeof(mt_error)], whole_characters[sizeof text / 2];
  vsnprintf(text, sizeof text, format, arguments);
  mt_text_copy(whole_characters, sizeof whole_characters, mt_bytes_of_text(text));
  mt_buffer *out = mt_context_scratch(session->lobby->context);
  mt_message_error(out, code, packet.size <= MT_NAME_SIZE ? packet : (mt_bytes){0}, "%s",
                   whole_characters);
  mt_session_send(session, out);
}

bool mt_session_may_refuse(mt_session *session) {
  mt_lobby *lobby = session->lobby;
  lobby->context->metrics.refusals++;
  return mt_rate_take(&session->errors, lobby->context->limits->errors_per_second, MT_SECOND,
                      mt_clock_now());
}

void mt_session_refuse(mt_session *session, const char *code, mt_bytes packet, const char *format,
                       ...) {
  if (mt_bytes_is(packet, "join_room"))
    mt_session_end_search(session);
  if (!mt_session_may_refuse(session))
    return;
  va_list arguments;
  va_start(arguments, format);
  mt_session_send_error(session, code, packet, format, arguments);
  va_end(arguments);
}

/* Waiting */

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
  if (session->later.size > 0 && !mt_array_push(&session->lobby->woken, session->id))
    mt_net_abort(session->connection);
}

void mt_session_expect_join(mt_session *session, const char *room) {
  enum { EXPECTED_SECONDS = 5 };
  mt_text_copy(session->expected_room, sizeof session->expected_room, mt_bytes_of_text(room));
  session->expected_until = mt_clock_now() + EXPECTED_SECONDS * MT_SECOND;
}

bool mt_session_take_expected_join(mt_session *session, mt_bytes room) {
  bool expected = session->seat && mt_clock_now() < session->expected_until &&
                  mt_bytes_is(room, session->expected_room);
  session->expected_until = 0;
  return expected;
}

void mt_session_end_search(mt_session *session) {
  if (session->search)
    mt_buffer_free(&session->search->request);
  free(session->search);
  session->search = NULL;
}
