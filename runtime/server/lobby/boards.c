#include "server/lobby/boards.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/checkpoints/board_requests.h"

/* One request. Its boards are read one after another, so that many don't crowd the store. */
typedef struct reading {
  mt_lobby *lobby;
  uint64_t session;
  char mode[MT_NAME_SIZE];
  uint32_t count, around;
  mt_buffer names; /* each with its zero byte */
  size_t next;     /* where the one being read begins */
} reading;

static const char *current_board(const reading *asked) {
  return asked->names.size > 0 ? (const char *)asked->names.data + asked->next : "";
}

static void refuse_reading(mt_session *session) {
  mt_session_refuse(session, "unavailable", mt_bytes_of_text("mt.leaderboard"),
                    "leaderboards can't be read just now; try again shortly");
}

static void finish_reading(reading *asked, bool failed) {
  mt_session *session = mt_session_find(asked->lobby, asked->session);
  if (session && failed)
    refuse_reading(session);
  asked->lobby->board_readings--;
  mt_buffer_free(&asked->names);
  free(asked);
}

static void send_board(void *context, const mt_store_result *result);

static void read_next(reading *asked) {
  const char *board = current_board(asked);
  mt_board_query query = {asked->mode, board, asked->count,
                          mt_catalog_board_order(asked->lobby->catalog, asked->mode, board),
                          asked->around};
  if (asked->names.failed ||
      !mt_store_board(asked->lobby->context->store, query, send_board, asked))
    finish_reading(asked, true);
}

static void send_board(void *context, const mt_store_result *result) {
  reading *asked = context;
  mt_session *session = mt_session_find(asked->lobby, asked->session);
  if (!session || result->status != MT_STORE_OK) {
    finish_reading(asked, true);
    return;
  }
  const char *board = current_board(asked);
  asked->next += strlen(board) + 1;
  bool more = asked->next < asked->names.size;
  mt_buffer *out = mt_context_scratch(asked->lobby->context);
  mt_message_begin(out, "mt.board", 3 + more);
  mt_pack_key_text(out, "mode", asked->mode);
  mt_pack_key_text(out, "board", board);
  if (more)
    mt_pack_key_bool(out, "more", true);
  mt_pack_text(out, "rows");
  mt_board_pack_rows(out, result);
  mt_session_send(session, out);
  if (more)
    read_next(asked);
  else
    finish_reading(asked, false);
}

static void add_board(reading *asked, const char *board) {
  mt_buffer_append(&asked->names, board, strlen(board) + 1);
}

static void on_listed(void *context, const mt_store_result *result) {
  reading *asked = context;
  for (size_t i = 0; i < result->count; i++) {
    if (strcmp(result->rows[i].mode, asked->mode) == 0)
      add_board(asked, result->rows[i].board);
  }
  if (asked->names.size > 0 || asked->names.failed)
    read_next(asked);
  else
    send_board(asked, &(mt_store_result){.status = result->status});
}

static bool may_read(mt_session *session, const mt_request *request) {
  const mt_limits *limits = session->lobby->context->limits;
  if (!mt_rate_take(&session->boards, limits->boards_per_second, MT_SECOND, mt_clock_now())) {
    mt_session_refuse(session, "rate_limited", request->name,
                      "leaderboards may be read %u times a second (boards_per_second)",
                      limits->boards_per_second);
    return false;
  }
  if (session->lobby->board_readings >= limits->board_readings) { /* checkpoints queue behind */
    mt_session_refuse(session, "rate_limited", request->name,
                      "%u leaderboards are being read already (board_readings); try again shortly",
                      limits->board_readings);
    return false;
  }
  return true;
}

void mt_boards_handle(mt_session *session, const mt_request *request) {
  if (!may_read(session, request))
    return;
  reading *asked = malloc(sizeof *asked);
  if (!asked) {
    refuse_reading(session);
    return;
  }
  *asked = (reading){session->lobby, session->id, .count = mt_board_row_count(request->fields),
                     .around = (uint32_t)mt_map_int(request->fields, "around", 0)};
  session->lobby->board_readings++;
  mt_text_copy(asked->mode, sizeof asked->mode, mt_map_bytes(request->fields, "mode"));
  char board[MT_BOARD_SIZE];
  mt_text_copy(board, sizeof board, mt_map_bytes(request->fields, "board"));
  if (board[0]) {
    add_board(asked, board);
    read_next(asked);
  } else if (!mt_store_boards(session->lobby->context->store, on_listed, asked)) {
    finish_reading(asked, true);
  }
}
