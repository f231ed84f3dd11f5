/* The built-in requests: saying hello, and listing, making, joining and leaving rooms. */
#ifndef MT_SERVER_LOBBY_REQUESTS_H
#define MT_SERVER_LOBBY_REQUESTS_H

#include "server/lobby/session.h"

void mt_lobby_handle(mt_session *session, const mt_request *request);

/* Appends the match as an entry of `rooms`. */
void mt_lobby_pack_room(const mt_lobby *lobby, const mt_match *match, mt_buffer *out);

/* Appends a whole `rooms`: those of this server that have the tags, and then `other_count` packed
 * entries. */
void mt_lobby_pack_rooms(const mt_lobby *lobby, const mt_tags *wanted, mt_bytes others,
                         size_t other_count, mt_buffer *out);

/* The ends of a request that a cluster has placed here: a room that it found, or one to open. */
void mt_lobby_enter(mt_session *session, const mt_request *request, mt_match *match);
bool mt_lobby_open_room(mt_session *session, const mt_request *request, const char *id);

/* The limits on a request that makes a room, wherever that will be. NULL if none is reached. */
const char *mt_lobby_why_no_room(const mt_session *session);
void mt_lobby_count_new_room(mt_session *session, const mt_request *request);

#endif
