/* A script's readings of leaderboards, which wait as a batch of MT_EFFECT_READ_BOARD. */
#ifndef MT_SERVER_CHECKPOINTS_BOARD_REQUESTS_H
#define MT_SERVER_CHECKPOINTS_BOARD_REQUESTS_H

#include "server/matches/match.h"

enum { MT_BOARD_SIZE = 256 };

/* Asks the store for the first one. */
bool mt_board_requests_send(const mt_buffer *requests, const mt_match *match, mt_store_done *done,
                            void *context);

/* Posts the first one's answer to the match, and removes it. False when out of memory. */
bool mt_board_requests_answer(mt_buffer *requests, mt_match *match, const mt_store_result *result);

/* Clients' readings have the same `count` and the same rows. */
uint32_t mt_board_row_count(const msgpack_object *fields);
void mt_board_pack_rows(mt_buffer *out, const mt_store_result *result);

#endif
