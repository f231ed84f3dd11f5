/* `hello`: finds out who a session is, welcomes it, and gives it back a seat that was held. */
#ifndef MT_SERVER_LOBBY_HELLO_H
#define MT_SERVER_LOBBY_HELLO_H

#include "server/lobby/session.h"

void mt_lobby_hello(mt_session *session, const mt_request *request);

#endif
