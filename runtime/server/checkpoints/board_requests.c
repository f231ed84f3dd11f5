#include "server/checkpoints/board_requests.h"

#include "base/text.h"

enum { DEFAULT_ROWS = 10, MOST_ROWS = 100 };

uint32_t mt_board_row_count(const msgpack_object *fields) {
  int64_t count = mt_map_int(fields, "count", DEFAULT_ROWS);
  return count < 0 ? 0 : count > MOST_ROWS ? MOST_ROWS : (uint32_t)count;
}

void mt_board_pack_rows(mt_buffer *out, const mt_store_result *result) {
  mt_pack_array(out, result->count);
  for (size_t i = 0; i < result->count; i++) {
    mt_pack_map(out, 4);
    mt_pack_key_int(out, "rank", result->rows[i].rank);
    mt_pack_key_int(out, "player", result->rows[i].player);
    mt_pack_key_text(out, "name", result->rows[i].name);
    mt_pack_key_number(out, "score", result->rows[i].score);
  }
}

bool mt_board_request_send(const msgpack_object *body, const mt_match *match, mt_store_done *done,
                           void *context) {
  char board[MT_BOARD_SIZE];
  mt_text_copy(board, sizeof board, mt_map_bytes(body, "board"));
  bool low = mt_bytes_is(mt_map_bytes(body, "order"), "low");
  mt_board_query query = {match->options.mode, board, mt_board_row_count(body),
                          low ? MT_BOARD_LOW : MT_BOARD_HIGH,
                          (uint32_t)mt_map_int(body, "around", 0)};
  return mt_store_board(match->context->store, query, done, context);
}

void mt_board_request_answer(const mt_store_result *result, mt_buffer *results) {
  mt_pack_array(results, 1);
  mt_board_pack_rows(results, result);
}
