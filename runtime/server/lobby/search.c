#include "server/lobby/search.h"

#include "base/text.h"
#include "server/lobby/seat.h"

bool mt_search_begin(mt_session *session, const mt_request *request) {
  if (session->search)
    return true;
  mt_search *search = session->search = calloc(1, sizeof *search);
  if (search) {
    search->by_mode = mt_map_bytes(request->fields, "room").size == 0;
    mt_tags_read(mt_map_get(request->fields, "tags"), &search->tags, NULL);
    mt_buffer_append(&search->request, request->whole.data, request->whole.size);
  }
  return search && !search->request.failed;
}

bool mt_search_is_retry(const mt_session *session) {
  return session->search && session->search->refusals > 0;
}

bool mt_search_prefers(const mt_session *session, const mt_match *match, const mt_match *best) {
  const mt_search *search = session->search;
  if (search->refusals >= MT_SEARCH_ROOMS)
    return false;
  for (size_t i = 0; i < search->refusals; i++) {
    if (strcmp(search->refused_by[i], match->options.id) == 0)
      return false;
  }
  if (!best)
    return true;
  size_t seats = mt_seating_count(session->lobby, match),
         best_seats = mt_seating_count(session->lobby, best);
  return search->refusals < MT_SEARCH_ROOMS / 2 ? seats > best_seats : seats <= best_seats;
}

/* Has the session handle a request for the mode next, with the first one's password, data and tags.
 */
static bool ask_again(mt_session *session, const char *mode) {
  static const char *const carried[] = {"password", "data", "tags"};
  mt_unpacker unpacker = {0};
  const msgpack_object *first =
      mt_list_at(mt_unpack(&unpacker, mt_buffer_bytes(&session->search->request), NULL), 1);
  mt_buffer request = {0};
  mt_message_begin(&request, "join_room", 1 + MT_COUNT(carried));
  mt_pack_key_text(&request, "mode", mode);
  for (size_t i = 0; i < MT_COUNT(carried); i++) {
    const msgpack_object *value = mt_map_get(first, carried[i]);
    mt_pack_text(&request, carried[i]);
    mt_pack_object(&request, value ? value : &(msgpack_object){MSGPACK_OBJECT_NIL, {0}});
  }
  bool asked = first && !request.failed && mt_session_repeat(session, mt_buffer_bytes(&request));
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&request);
  return asked;
}

/* Another room could do no better with bad data, and a seat elsewhere is not given up for a try. */
static bool may_retry(const mt_session *session, const mt_match *match, const char *code) {
  const mt_search *search = session->search;
  return !search->opened && (search->by_mode || session->lobby->directory) &&
         strcmp(code, "bad_packet") != 0 && (!session->seat || session->match == match);
}

void mt_search_turn_away(mt_session *session, const mt_match *match, const char *code,
                         const char *reason) {
  mt_search *search = session->search;
  if (!search) {
    mt_session_refuse(session, code, mt_session_join_request(session), "%s", reason);
    return;
  }
  memmove(search->refused_by + 1, search->refused_by,
          (MT_SEARCH_ROOMS - 1) * sizeof *search->refused_by);
  memcpy(search->refused_by[0], match->options.id, MT_ROOM_ID_SIZE);
  search->refusals++;
  search->reserved = session->seat != NULL;
  mt_text_copy(search->code, sizeof search->code, mt_bytes_of_text(code));
  mt_error_set(&search->reason, "%s", reason);
  if (!may_retry(session, match, code) || !ask_again(session, match->options.mode))
    mt_search_give_up(session);
}

void mt_search_give_up(mt_session *session) {
  mt_search last = *session->search; /* a refusal ends the search */
  mt_session_refuse(session, last.code, mt_session_join_request(session), "%s", last.reason.text);
}
