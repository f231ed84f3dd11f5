/* Keeps players and HTTP requests waiting while a starting server restores its rooms, since any of
 * those may hold the asker's seat. */
#ifndef MT_SERVER_PERSISTENCE_GATE_H
#define MT_SERVER_PERSISTENCE_GATE_H

#include "net/http.h"
#include "server/lobby/session.h"

/* True if the request is taken: kept to be handled again later, or refused for want of memory. */
bool mt_gate_holds_hello(mt_session *session, const mt_request *request);
bool mt_gate_holds_http(mt_server *server, mt_http_request *request);

#endif
