/* A script's reading of a leaderboard: the store's call for an MT_REQUEST_BOARD, and its answer. */
#ifndef MT_SERVER_CHECKPOINTS_BOARD_REQUESTS_H
#define MT_SERVER_CHECKPOINTS_BOARD_REQUESTS_H

#include "server/matches/match.h"

enum { MT_BOARD_SIZE = 256 };

bool mt_board_request_send(const msgpack_object *body, const mt_match *match, mt_store_done *done,
                           void *context);
void mt_board_request_answer(const mt_store_result *result, mt_buffer *results);

/* Clients' readings have the same `count` and the same rows. */
uint32_t mt_board_row_count(const msgpack_object *fields);
void mt_board_pack_rows(mt_buffer *out, const mt_store_result *result);

#endif
