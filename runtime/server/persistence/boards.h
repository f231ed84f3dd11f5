/* Reading leaderboards: for scripts and for clients. Keepers write them. */
#ifndef MT_SERVER_PERSISTENCE_BOARDS_H
#define MT_SERVER_PERSISTENCE_BOARDS_H

#include "server/lobby/session.h"
#include "server/persistence/keeper.h"

enum { MT_BOARD_SIZE = 256 };

/* Queues a room's MT_EFFECT_READ_BOARD. Questions are answered in order, and only once the scores
 * that the room submitted before them are on their way to the store. */
void mt_boards_ask(mt_keeper *keeper, mt_bytes question);

/* Starts on the first question, if there is one and it can be asked now. */
void mt_boards_answer(mt_keeper *keeper);

/* Handles `mt.leaderboard`. */
void mt_boards_handle(mt_session *session, const mt_request *request);

#endif
