#include "server/lobby/boards.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/checkpoints/board_requests.h"

enum { MOST_BOARDS = 8 };

typedef struct reading {
  mt_lobby *lobby;
  uint64_t session;
  char mode[MT_NAME_SIZE], board[MT_BOARD_SIZE];
  uint32_t count;
} reading;

static void refuse_reading(mt_session *session) {
  mt_session_refuse(session, "unavailable", mt_bytes_of_text("mt.leaderboard"),
                    "leaderboards can't be read just now; try again shortly");
}

static void finish_reading(reading *asked) {
  asked->lobby->board_readings--;
  free(asked);
}

static void send_board(void *context, const mt_store_result *result) {
  reading *asked = context;
  mt_session *session = mt_session_find(asked->lobby, asked->session);
  if (session && result->status != MT_STORE_OK) {
    refuse_reading(session);
  } else if (session) {
    mt_buffer *out = mt_context_scratch(asked->lobby->context);
    mt_message_begin(out, "mt.board", 3);
    mt_pack_key_text(out, "mode", asked->mode);
    mt_pack_key_text(out, "board", asked->board);
    mt_pack_text(out, "rows");
    mt_board_pack_rows(out, result);
    mt_session_send(session, out);
  }
  finish_reading(asked);
}

static void send_each_board(void *context, const mt_store_result *result);

static void start_reading(mt_session *session, const reading *wanted) {
  mt_store *store = session->lobby->context->store;
  mt_lobby *lobby = session->lobby;
  uint32_t allowed =
      session->lobby->context->limits->board_readings; /* checkpoints queue behind them */
  if (lobby->board_readings >= allowed) {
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
    lobby->board_readings++;
    return;
  }
  free(asked);
  refuse_reading(session);
}

static void send_each_board(void *context, const mt_store_result *result) {
  reading each = *(reading *)context;
  mt_session *session = mt_session_find(each.lobby, each.session);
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
  uint32_t allowed = session->lobby->context->limits->boards_per_second;
  if (!mt_rate_take(&session->boards, allowed, MT_SECOND, mt_clock_now())) {
    mt_session_refuse(session, "rate_limited", request->name,
                      "leaderboards may be read %u times a second (boards_per_second)", allowed);
    return;
  }
  reading wanted = {session->lobby, session->id, .count = mt_board_row_count(request->fields)};
  mt_text_copy(wanted.mode, sizeof wanted.mode, mt_map_bytes(request->fields, "mode"));
  mt_text_copy(wanted.board, sizeof wanted.board, mt_map_bytes(request->fields, "board"));
  start_reading(session, &wanted);
}
