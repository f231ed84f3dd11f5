/* Turns the password in a request into the hash that the lobby compares with its rooms'.
 *
 * A room whose password has another salt than the store's, since an older release or another store
 * saved it, takes a hash of its own. It gets the store's salt when someone first opens it. */
#ifndef MT_SERVER_LOBBY_UNLOCK_H
#define MT_SERVER_LOBBY_UNLOCK_H

#include "server/lobby/session.h"

/* True once `session->password` is that of the request, or unset if it has none. Otherwise the
 * request has been refused, or will be handled again when the hash is ready. `room` is the one that
 * it asks for, or NULL. */
bool mt_unlock(mt_session *session, const mt_request *request, const mt_match *room);

#endif
