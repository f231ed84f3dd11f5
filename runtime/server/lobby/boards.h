/* Clients' readings of leaderboards. */
#ifndef MT_SERVER_LOBBY_BOARDS_H
#define MT_SERVER_LOBBY_BOARDS_H

#include "server/lobby/session.h"

/* Handles `mt.leaderboard`. */
void mt_boards_handle(mt_session *session, const mt_request *request);

#endif
