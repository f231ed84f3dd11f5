#include "room/bind_board.h"

#include "room/argument.h"
#include "room/report.h"
#include "room/request.h"
#include "wire/pack.h"

/* Starts a request to the store about the board named by argument 2. */
static mt_buffer *begin_board_request(lua_State *L, const char *binding, size_t more_keys) {
  enum { LONGEST_NAME = 64 };
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_buffer *request = &mt_room_acting(L, binding)->scratch;
  mt_bytes board = mt_argument_name(L, 2, "a leaderboard's name", LONGEST_NAME);
  mt_buffer_clear(request);
  const mt_board *declared = mt_schema_board(mt_room_of(L)->schema, board);
  bool low = declared && declared->low;
  mt_pack_map(request, 1 + low + more_keys);
  mt_pack_key_text(request, "board", (const char *)board.data);
  if (low)
    mt_pack_key_text(request, "order", "low");
  return request;
}

static mt_bytes finish_board_request(lua_State *L) {
  const mt_buffer *request = &mt_room_of(L)->scratch;
  if (request->failed)
    mt_vm_raise_memory(L);
  return mt_buffer_bytes(request);
}

int mt_board_submit(lua_State *L) {
  enum { WEIGHT = 1024 }; /* the store's work, counted as bytes sent so that one limit bounds it */
  mt_buffer *request = begin_board_request(L, "room:submit", 3);
  const mt_seat *seat = mt_argument_player(L, 3, "whose score to submit");
  if (lua_type(L, 4) != LUA_TNUMBER || !isfinite(lua_tonumber(L, 4)))
    mt_argument_refuse(L, 4, "a score", "a finite number");
  mt_bytes keep = mt_argument_text(L, 5, "what to keep", "best");
  if (!mt_bytes_is(keep, "best") && !mt_bytes_is(keep, "sum") && !mt_bytes_is(keep, "last"))
    mt_vm_raise(L, "room:submit keeps the \"best\", the \"sum\" or the \"last\", not \"%.64s\"",
                (const char *)keep.data);
  mt_pack_key_text(request, "name", seat->player.name);
  mt_pack_key_number(request, "score", lua_tonumber(L, 4));
  mt_pack_key_text(request, "keep", (const char *)keep.data);
  if (!seat->player.is_bot)
    mt_report_output(L, MT_EFFECT_SUBMIT, seat->player.id, finish_board_request(L), WEIGHT);
  return 0;
}

int mt_board_read(lua_State *L) {
  enum { USUAL_ROWS = 10, MOST_ROWS = 100 };
  bool around = !lua_isnoneornil(L, 5);
  mt_buffer *request = begin_board_request(L, "room:leaderboard", 1 + around);
  double count =
      lua_isnoneornil(L, 4) ? USUAL_ROWS : mt_argument_length(L, 4, "the number of rows");
  mt_pack_key_int(request, "count", (int64_t)mt_clamp(count, 1, MOST_ROWS));
  if (around)
    mt_pack_key_int(request, "around", mt_argument_player(L, 5, "whose rows to give")->player.id);
  mt_request_send(L, &(mt_request_call){MT_REQUEST_BOARD, finish_board_request(L),
                                        lua_tostring(L, 2), .event = 3});
  return 1;
}
