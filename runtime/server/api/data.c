/* The API's requests about what is stored: leaderboards, players' data, rooms set aside,
 * backups. */
#include "server/api/call.h"
#include "server/api/erasure.h"
#include "wire/json.h"

#include <math.h>

enum { DEFAULT_ROWS = 10, MOST_ROWS = 10000 };

/* False unless all of the text is a number from 1 to `most`. */
static bool read_number(const char *text, uint32_t most, uint32_t *number) {
  char *end;
  long long value = strtoll(text, &end, 10);
  *number = (uint32_t)value;
  return !*end && value >= 1 && value <= most;
}

/* Leaderboards */

static void on_boards(void *context, const mt_store_result *result) {
  if (mt_api_store_failed(context, result))
    return;
  json_t *boards = json_array();
  for (const mt_row *row = result->rows; row && row < result->rows + result->count; row++)
    json_array_append_new(boards, json_pack("{so so}", "mode", mt_json_text(row->mode), "board",
                                            mt_json_text(row->board)));
  mt_api_reply(context, json_pack("{so}", "leaderboards", boards));
}

static void list_boards(mt_api_call *call) {
  mt_api_asked_store(call, mt_store_boards(call->api->context->store, on_boards, call));
}

static json_t *score_of(const mt_row *row) {
  return row->score == floor(row->score) && fabs(row->score) < 0x1p53
             ? json_integer((json_int_t)row->score)
             : json_real(row->score);
}

static void on_board(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  json_t *rows = json_array();
  for (size_t i = 0; i < result->count; i++) {
    const mt_row *row = &result->rows[i];
    json_array_append_new(rows, json_pack("{sI sI so so}", "rank", (json_int_t)row->rank, "player",
                                          (json_int_t)row->player, "name", mt_json_text(row->name),
                                          "score", score_of(row)));
  }
  mt_api_reply(call, json_pack("{so so so}", "mode", mt_json_text(call->argument), "board",
                               mt_json_text(mt_http_query(call->request, "board")), "rows", rows));
}

static void show_board(mt_api_call *call) {
  const char *board = mt_http_query(call->request, "board");
  const char *wanted = mt_http_query(call->request, "count");
  const char *around = mt_http_query(call->request, "around");
  mt_board_query query = {call->argument, board, .count = DEFAULT_ROWS};
  if (!board || (wanted && !read_number(wanted, MOST_ROWS, &query.count)) ||
      (around && !read_number(around, MT_STORE_LAST_PLAYER, &query.around))) {
    mt_api_fail(call, "bad_request",
                "add ?board=NAME, and if you like &count=N, from 1 to %d, and &around=PLAYER_ID",
                MOST_ROWS);
    return;
  }
  query.order = mt_catalog_board_order(call->api->catalog, query.mode, board);
  mt_api_asked_store(call, mt_store_board(call->api->context->store, query, on_board, call));
}

/* A player's data */

static bool read_player(mt_api_call *call, uint32_t *player) {
  if (read_number(call->argument, MT_STORE_LAST_PLAYER, player))
    return true;
  mt_api_fail(call, "no_such_player", "\"%s\" is not a person's id", call->argument);
  return false;
}

/* Fails the call unless the result is a player's data. */
static bool found_player(mt_api_call *call, const mt_store_result *result) {
  if (mt_api_store_failed(call, result))
    return false;
  if (result->count == 0)
    mt_api_fail(call, "no_such_player", "nothing is stored about player %s", call->argument);
  return result->count > 0;
}

/* False when out of memory: an export must not lack a profile. */
static bool export_row(json_t *data, const mt_row *row) {
  static const char subject[] = "subject:";
  if (row->kind == MT_ROW_PLAYER && strncmp(row->credential, subject, strlen(subject)) == 0)
    json_object_set_new(data, "subject", mt_json_text(row->credential + strlen(subject)));
  else if (row->kind == MT_ROW_PROFILE && row->data.size > 0) /* not a ticket that is used */
    return json_object_set_new_nocheck(json_object_get(data, "profiles"), row->mode,
                                       mt_json_exact(row->data)) == 0;
  else if (row->kind == MT_ROW_SCORE)
    json_array_append_new(json_object_get(data, "scores"),
                          json_pack("{so so so so}", "mode", mt_json_text(row->mode), "board",
                                    mt_json_text(row->board), "name", mt_json_text(row->name),
                                    "score", score_of(row)));
  else if (row->kind == MT_ROW_BAN)
    json_object_set_new(data, "ban", mt_api_ban(row));
  return true;
}

static void on_exported(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (!found_player(call, result))
    return;
  json_t *data = json_pack("{sI sn s{} s[] sn}", "player", strtoll(call->argument, NULL, 10),
                           "subject", "profiles", "scores", "ban");
  for (size_t i = 0; data && i < result->count; i++) {
    if (!export_row(data, &result->rows[i])) {
      json_decref(data);
      data = NULL;
    }
  }
  mt_api_reply(call, data);
}

static void export_player(mt_api_call *call) {
  uint32_t player;
  if (read_player(call, &player))
    mt_api_asked_store(call, mt_store_export(call->api->context->store, player, on_exported, call));
}

static void on_done(void *context, const mt_store_result *result) {
  if (!mt_api_store_failed(context, result))
    mt_api_reply(context, json_object());
}

static void on_found_to_erase(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  uint32_t player;
  if (found_player(call, result) && read_player(call, &player))
    mt_api_asked_store(call, mt_erasure_start(call->api, player, on_done, call));
}

static void erase_player(mt_api_call *call) {
  uint32_t player;
  if (read_player(call, &player))
    mt_api_asked_store(call,
                       mt_store_export(call->api->context->store, player, on_found_to_erase, call));
}

/* Rooms set aside */

static void on_rooms(void *context, const mt_store_result *result) {
  if (mt_api_store_failed(context, result))
    return;
  json_t *rooms = json_array();
  for (const mt_row *row = result->rows; row && row < result->rows + result->count; row++)
    if (row->reason[0])
      json_array_append_new(rooms, json_pack("{so so so}", "room", mt_json_text(row->room), "mode",
                                             mt_json_text(row->mode), "reason",
                                             mt_json_text(row->reason)));
  mt_api_reply(context, json_pack("{so}", "rooms", rooms));
}

static void list_set_aside(mt_api_call *call) {
  mt_api_asked_store(call, mt_store_rooms(call->api->context->store, on_rooms, call));
}

static void on_found_to_delete(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  if (result->count == 0 || !result->rows[0].reason[0]) {
    mt_api_fail(call, "no_such_room", "no room \"%s\" is set aside", call->argument);
    return;
  }
  mt_row end = result->rows[0];
  end.fence++;
  end.data = (mt_bytes){0};
  mt_buffer *rows = mt_context_scratch(call->api->context);
  mt_row_write(rows, &end);
  mt_api_asked_store(call, !rows->failed && mt_store_commit(call->api->context->store,
                                                            mt_buffer_bytes(rows), on_done, call));
}

static void delete_set_aside(mt_api_call *call) {
  mt_api_asked_store(
      call, mt_store_room(call->api->context->store, call->argument, on_found_to_delete, call));
}

/* Backups */

static void on_backed_up(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (result->status == MT_STORE_OK)
    mt_api_reply(call, json_pack("{sO}", "path", json_object_get(call->body, "path")));
  else
    mt_api_fail(call, "refused", "%s", result->error);
}

static void back_up(mt_api_call *call) {
  const char *path;
  if (mt_api_read(call, "{ss}", "path", &path))
    mt_api_asked_store(call, mt_store_backup(call->api->context->store, path, on_backed_up, call));
}

const mt_route mt_api_data_routes[] = {
    {"GET", "/api/leaderboards", list_boards},
    {"GET", "/api/leaderboards/*", show_board},
    {"GET", "/api/players/*/data", export_player},
    {"DELETE", "/api/players/*/data", erase_player},
    {"GET", "/api/set-aside", list_set_aside},
    {"DELETE", "/api/set-aside/*", delete_set_aside},
    {"POST", "/api/backup", back_up},
    {0},
};
