/* A session's `join_room`, from its first handling to its answer.
 *
 * Only a room knows whether it will take a player, since `admit` is a script. So when a room turns
 * away someone who asked for a mode, the request is handled again, and passes that room over. It
 * tries the fullest rooms, then the emptiest, where a match has most likely not begun, and last a
 * new one, whose refusal is the answer.
 *
 * In a cluster, a request for a mode may come back after a redirect as one for a room. There every
 * refusal is handled again, and the directory knows which was which. */
#ifndef MT_SERVER_LOBBY_SEARCH_H
#define MT_SERVER_LOBBY_SEARCH_H

#include "server/lobby/session.h"

enum { MT_SEARCH_ROOMS = 16 }; /* that are tried before a new one */

typedef struct mt_search {
  mt_buffer request; /* the whole message */
  bool by_mode;      /* as the client sent it */
  bool opened;       /* the room that is being tried is new */
  bool reserved;     /* the last to refuse had reserved a seat */
  mt_tags tags;      /* that the room must have */
  size_t refusals;
  char refused_by[MT_SEARCH_ROOMS][MT_ROOM_ID_SIZE]; /* newest first */
  char code[32];                                     /* of the last refusal */
  mt_error reason;
} mt_search;

/* Does nothing if this request is being handled again. False when out of memory. */
bool mt_search_begin(mt_session *session, const mt_request *request);

/* Whether a room has already refused the request that is being handled. */
bool mt_search_is_retry(const mt_session *session);

/* Whether to try `match` rather than `best`, which may be NULL. */
bool mt_search_prefers(const mt_session *session, const mt_match *match, const mt_match *best);

/* The match won't take the player. Handles the request again, or else sends that error. */
void mt_search_turn_away(mt_session *session, const mt_match *match, const char *code,
                         const char *reason);

/* Sends the last room's refusal as the answer. */
void mt_search_give_up(mt_session *session);

#endif
