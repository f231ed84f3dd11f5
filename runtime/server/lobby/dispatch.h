/* Where a client's message goes: to a built-in request's handler, or to the inbox of its match. */
#ifndef MT_SERVER_LOBBY_DISPATCH_H
#define MT_SERVER_LOBBY_DISPATCH_H

#include "server/lobby/lobby.h"

/* For the net; the context is the lobby. */
mt_net_handlers mt_dispatch_handlers(void);

/* Handles the kept messages of sessions whose wait has ended. */
void mt_dispatch_catch_up(mt_lobby *lobby);

#endif
