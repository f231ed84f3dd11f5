/* A session is one connection: who it is, how fast it may talk, and what it is waiting for.
 *
 * Clients may send hello, a join and inputs without waiting for answers. While one of those is
 * under way the session is `waiting`, and keeps later messages to handle in order afterwards. A
 * session may end at any time, so whatever waits keeps its id, not a pointer. */
#ifndef MT_SERVER_LOBBY_SESSION_H
#define MT_SERVER_LOBBY_SESSION_H

#include "server/context/rate.h"
#include "server/lobby/lobby.h"

#include <stdarg.h>

/* What an input needs comes first, and fills one cache line. */
struct mt_session {
  mt_lobby *lobby;
  mt_connection *connection;
  mt_lobby_seat *seat;
  mt_match *match; /* the seat's, while it has one */
  uint32_t player; /* 0 until it has been welcomed */
  bool waiting, closing;
  bool takes_parts; /* see lobby/parts.h */
  mt_rate messages;
  mt_buffer later; /* a batch of messages */

  uint64_t id;
  int64_t opened;
  char name[MT_NAME_SIZE];
  mt_snapshot_form form;
  bool resumes, redial;  /* as its hello said; see lobby/resume.h */
  bool sees_errors;      /* of scripts, which name files: it is the designer's or the operator's */
  bool is_operator;      /* its hello had the admin token, so it may enter hidden rooms */
  uint64_t awaited_keys; /* the load of the key set that its hello has waited for, or 0 */
  mt_rate errors, lists, boards;
  struct mt_search *search; /* while a `join_room` is under way */
  mt_password password;     /* of `hashed_request`; see unlock.h */
  uint64_t hashed_request;
  char expected_room[MT_ROOM_ID_SIZE]; /* see mt_session_expect_join */
  int64_t expected_until;
};

/* A built-in packet from a client, with its fields checked. Good until its handler returns. */
struct mt_request {
  mt_bytes whole, name;
  const msgpack_object *fields;
};

mt_session *mt_session_find(const mt_lobby *lobby, uint64_t id);          /* or NULL */
mt_session *mt_session_of_player(const mt_lobby *lobby, uint32_t player); /* or NULL */

typedef MT_ARRAY(mt_session *) mt_session_list;

/* The players' sessions, by id. A copy, so that they can be ended while it is walked. False when
 * out of memory. */
bool mt_sessions_list(const mt_lobby *lobby, mt_session_list *list);

/* Sends a whole message reliably. One that ran out of memory ends the connection instead. */
void mt_session_send(mt_session *session, const mt_buffer *message);

/* Counts a refusal. False if the session has had its fill of error replies for now. */
bool mt_session_may_refuse(mt_session *session);

/* Sends an `error`, within the limit on those. `packet` may be no bytes. One about `join_room` is
 * that request's answer, and ends its search. */
void mt_session_refuse(mt_session *session, const char *code, mt_bytes packet, const char *format,
                       ...) MT_PRINTF(4);

/* The same, whatever the limit. */
void mt_session_send_error(mt_session *session, const char *code, mt_bytes packet,
                           const char *format, va_list arguments);

/* Waits, and handles this request again first when the wait is over. */
void mt_session_defer(mt_session *session, const mt_request *request);

/* Ends a wait, and handles this message before those that were kept. False when out of memory. */
bool mt_session_repeat(mt_session *session, mt_bytes whole);

/* The name of the request that is getting the session a seat, for an error about it. */
mt_bytes mt_session_join_request(const mt_session *session);

/* Ends a wait. The messages that were kept are handled before the loop next sleeps. */
void mt_session_proceed(mt_session *session);

/* A traveller's hello is getting them their seat, and the client that was redirected will still ask
 * for that room. The one `joined` answers both. The second tells whether this is that request. */
void mt_session_expect_join(mt_session *session, const char *room);
bool mt_session_take_expected_join(mt_session *session, mt_bytes room);

/* Frees its search (search.h), if it has one. */
void mt_session_end_search(mt_session *session);

#endif
