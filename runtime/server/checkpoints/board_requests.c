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
    mt_pack_key_int(out, "rank", (int64_t)i + 1);
    mt_pack_key_int(out, "player", result->rows[i].player);
    mt_pack_key_text(out, "name", result->rows[i].name);
    mt_pack_key_number(out, "score", result->rows[i].score);
  }
}

/* NULL if there is none. `size` is what it takes up in the batch. */
static const msgpack_object *first_request(const mt_buffer *requests, mt_unpacker *unpacker,
                                           size_t *size) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(requests));
  mt_item item;
  bool any = mt_batch_next(&reader, &item);
  *size = requests->size - reader.rest.size;
  return any ? mt_unpack(unpacker, item.data, NULL) : NULL;
}

bool mt_board_requests_answer(mt_buffer *requests, mt_match *match, const mt_store_result *result) {
  mt_unpacker unpacker = {0};
  size_t size;
  const msgpack_object *request = first_request(requests, &unpacker, &size);
  mt_buffer *out = mt_context_scratch(match->context);
  mt_pack_array(out, 3);
  mt_pack_string(out, mt_map_bytes(request, "event"));
  mt_board_pack_rows(out, result);
  mt_pack_string(out, mt_map_bytes(request, "board"));
  mt_unpacker_free(&unpacker);
  if (!request || out->failed || !mt_match_post(match, MT_EVENT_ANSWER, 0, mt_buffer_bytes(out)))
    return false;
  requests->size -= size;
  memmove(requests->data, requests->data + size, requests->size);
  return true;
}

bool mt_board_requests_send(const mt_buffer *requests, const mt_match *match, mt_store_done *done,
                            void *context) {
  mt_unpacker unpacker = {0};
  size_t size;
  const msgpack_object *request = first_request(requests, &unpacker, &size);
  char board[MT_BOARD_SIZE];
  mt_text_copy(board, sizeof board, mt_map_bytes(request, "board"));
  bool sent = request && mt_store_board(match->context->store, match->options.mode, board,
                                        mt_board_row_count(request), done, context);
  mt_unpacker_free(&unpacker);
  return sent;
}
