/* Ranking leaderboards, in SQL. */
#ifndef MT_STORE_SQLITE_BOARDS_H
#define MT_STORE_SQLITE_BOARDS_H

#include "store/sqlite_internal.h"

#define ON_BOARD "FROM scores WHERE mode = :mode AND board = :board "

/* Keeps the score's order as its board's, for when no script declares the board. */
void mt_sqlite_note_board_order(work *job, const mt_row *score);

/* MT_STORE_BOARD and MT_STORE_BOARDS. */
void mt_sqlite_read_board(work *job, const mt_row *query, mt_buffer *output);
void mt_sqlite_list_boards(work *job, mt_buffer *output);

#endif
