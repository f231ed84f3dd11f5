/* The built-in requests: saying hello, and listing, making, joining and leaving rooms. */
#ifndef MT_SERVER_LOBBY_H
#define MT_SERVER_LOBBY_H

#include "server/session.h"

void mt_lobby_handle(mt_session *session, const mt_request *request);

/* Finds out who the session is, welcomes it, and gives it back a seat that was held. */
void mt_lobby_hello(mt_session *session, const mt_request *request);

/* Appends the match as an entry of `rooms`. */
void mt_lobby_pack_room(const mt_match *match, mt_buffer *out);

#endif
