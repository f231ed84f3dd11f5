#include "server/persistence/boards.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/server.h"

enum { DEFAULT_ROWS = 10, MOST_ROWS = 100, MOST_BOARDS = 8 };
enum { MOST_QUESTION_BYTES = 64 << 10 };

static uint32_t count_of(const msgpack_object *fields) {
  int64_t count = mt_map_int(fields, "count", DEFAULT_ROWS);
  return count < 0 ? 0 : count > MOST_ROWS ? MOST_ROWS : (uint32_t)count;
}

static void pack_rows(mt_buffer *out, const mt_store_result *result) {
  mt_pack_array(out, result->count);
  for (size_t i = 0; i < result->count; i++) {
    mt_pack_map(out, 4);
    mt_pack_key_int(out, "rank", (int64_t)i + 1);
    mt_pack_key_int(out, "player", result->rows[i].player);
    mt_pack_key_text(out, "name", result->rows[i].name);
    mt_pack_key_number(out, "score", result->rows[i].score);
  }
}

/* For scripts */

/* NULL if there is none. `size` is what it takes up in the batch. */
static const msgpack_object *first_question(const mt_keeper *keeper, mt_unpacker *unpacker,
                                            size_t *size) {
  mt_reader questions = mt_reader_of(mt_buffer_bytes(&keeper->questions));
  mt_item item;
  bool any = mt_batch_next(&questions, &item);
  *size = keeper->questions.size - questions.rest.size;
  return any ? mt_unpack(unpacker, item.data, NULL) : NULL;
}

static bool post_answer(mt_keeper *keeper, const mt_store_result *result) {
  mt_unpacker unpacker = {0};
  size_t size;
  const msgpack_object *question = first_question(keeper, &unpacker, &size);
  mt_buffer *out = mt_server_scratch(keeper->server);
  mt_pack_array(out, 3);
  mt_pack_string(out, mt_map_bytes(question, "event"));
  pack_rows(out, result);
  mt_pack_string(out, mt_map_bytes(question, "board"));
  mt_unpacker_free(&unpacker);
  if (!question || out->failed ||
      !mt_match_post(keeper->match, MT_EVENT_ANSWER, 0, mt_buffer_bytes(out)))
    return false;
  keeper->questions.size -= size;
  memmove(keeper->questions.data, keeper->questions.data + size, keeper->questions.size);
  return true;
}

/* A question that fails stays first, and is asked again after the next checkpoint. */
static void on_answer(void *context, const mt_store_result *result) {
  mt_keeper *keeper = context;
  keeper->asking = false;
  if (!keeper->match)
    mt_keeper_retire(keeper);
  else if (result->status == MT_STORE_OK && !keeper->parking && post_answer(keeper, result))
    mt_boards_answer(keeper);
}

void mt_boards_answer(mt_keeper *keeper) {
  if (keeper->asking || !keeper->match || keeper->questions.size == 0)
    return;
  if (keeper->scores_sent < keeper->scores_taken) {
    mt_keeper_hurry(keeper);
    return;
  }
  mt_unpacker unpacker = {0};
  size_t size;
  const msgpack_object *question = first_question(keeper, &unpacker, &size);
  char board[MT_BOARD_SIZE];
  mt_text_copy(board, sizeof board, mt_map_bytes(question, "board"));
  keeper->asking = question && mt_store_board(keeper->server->store, keeper->mode, board,
                                              count_of(question), on_answer, keeper);
  mt_unpacker_free(&unpacker);
}

void mt_boards_ask(mt_keeper *keeper, mt_bytes question) {
  if (keeper->questions.size < MOST_QUESTION_BYTES &&
      mt_batch_add(&keeper->questions, MT_EFFECT_READ_BOARD, 0, question))
    mt_boards_answer(keeper);
  else
    mt_keeper_overflow(keeper, "leaderboard requests");
}

/* For clients */

typedef struct reading {
  mt_server *server;
  uint64_t session;
  char mode[MT_NAME_SIZE], board[MT_BOARD_SIZE];
  uint32_t count;
} reading;

static void refuse_reading(mt_session *session) {
  mt_session_refuse(session, "unavailable", mt_bytes_of_text("mt.leaderboard"),
                    "leaderboards can't be read just now; try again shortly");
}

static void finish_reading(reading *asked) {
  asked->server->persistence.board_readings--;
  free(asked);
}

static void send_board(void *context, const mt_store_result *result) {
  reading *asked = context;
  mt_session *session = mt_session_find(asked->server, asked->session);
  if (session && result->status != MT_STORE_OK) {
    refuse_reading(session);
  } else if (session) {
    mt_buffer *out = mt_server_scratch(asked->server);
    mt_message_begin(out, "mt.board", 3);
    mt_pack_key_text(out, "mode", asked->mode);
    mt_pack_key_text(out, "board", asked->board);
    mt_pack_text(out, "rows");
    pack_rows(out, result);
    mt_session_send(session, out);
  }
  finish_reading(asked);
}

static void send_each_board(void *context, const mt_store_result *result);

static void start_reading(mt_session *session, const reading *wanted) {
  mt_store *store = session->server->store;
  mt_persistence *persistence = &session->server->persistence;
  uint32_t allowed = session->server->limits->board_readings; /* checkpoints queue behind them */
  if (persistence->board_readings >= allowed) {
    mt_session_refuse(session, "rate_limited", mt_bytes_of_text("mt.leaderboard"),
                      "%u leaderboards are being read already (board_readings); try again shortly",
                      allowed);
    return;
  }
  reading *asked = malloc(sizeof *asked);
  if (asked)
    *asked = *wanted;
  if (asked && (wanted->board[0] ? mt_store_board(store, wanted->mode, wanted->board, wanted->count,
                                                  send_board, asked)
                                 : mt_store_boards(store, send_each_board, asked))) {
    persistence->board_readings++;
    return;
  }
  free(asked);
  refuse_reading(session);
}

static void send_each_board(void *context, const mt_store_result *result) {
  reading each = *(reading *)context;
  mt_session *session = mt_session_find(each.server, each.session);
  size_t found = 0;
  for (size_t i = 0; session && i < result->count && found < MOST_BOARDS; i++) {
    if (strcmp(result->rows[i].mode, each.mode) != 0 || !result->rows[i].board[0])
      continue;
    mt_text_copy(each.board, sizeof each.board, mt_bytes_of_text(result->rows[i].board));
    start_reading(session, &each);
    found++;
  }
  if (found == 0)
    send_board(context, &(mt_store_result){.status = result->status});
  else
    finish_reading(context);
}

void mt_boards_handle(mt_session *session, const mt_request *request) {
  uint32_t allowed = session->server->limits->boards_per_second;
  if (!mt_rate_take(&session->boards, allowed, MT_SECOND, mt_clock_now())) {
    mt_session_refuse(session, "rate_limited", request->name,
                      "leaderboards may be read %u times a second (boards_per_second)", allowed);
    return;
  }
  reading wanted = {session->server, session->id, .count = count_of(request->fields)};
  mt_text_copy(wanted.mode, sizeof wanted.mode, mt_map_bytes(request->fields, "mode"));
  mt_text_copy(wanted.board, sizeof wanted.board, mt_map_bytes(request->fields, "board"));
  start_reading(session, &wanted);
}
