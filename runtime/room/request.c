#include "room/request.h"

#include "room/dispatch.h"
#include "room/emit.h"
#include "room/report.h"
#include "room/task_index.h"
#include "room/travel.h"
#include "vm/convert.h"
#include "wire/pack.h"

#define TICKET "mt.request."
#define NEVER 1e300

enum {
  WEIGHT = 1024, /* the work outside, counted as bytes sent so that the tick's limit bounds it */
  BURST_SECONDS = 5,
  MOST_RESULTS = 8,
  KEPT_SECONDS = 600, /* these three bound the answers that wait for a `wait_for` */
  MOST_KEPT = 256,
  MOST_KEPT_BYTES = 1 << 20,
};

static const struct {
  const char *call, *limit;
  size_t rate; /* its offset in mt_limits */
} kinds[MT_REQUEST_KINDS] = {
#define RATE(name) #name, offsetof(mt_limits, name)
    [MT_REQUEST_BOARD] = {.call = "room:leaderboard"},
    [MT_REQUEST_READ] = {"room:read", RATE(reads_per_second)},
    [MT_REQUEST_WRITE] = {"room:write", RATE(writes_per_second)},
    [MT_REQUEST_PUBLISH] = {"room:publish", RATE(publishes_per_second)},
    [MT_REQUEST_FETCH] = {"room:fetch", RATE(fetches_per_second)},
    [MT_REQUEST_TRAVEL] = {.call = "room:travel"},
#undef RATE
};

/* The list, which is in id order */

static void free_request(mt_request *request) {
  free(request->event);
  free(request->subject);
  mt_buffer_free(&request->data);
}

static bool add(mt_requests *requests, mt_request request, mt_bytes event, mt_bytes subject,
                mt_bytes data) {
  request.event = mt_bytes_copy(event);
  request.subject = mt_bytes_copy(subject);
  mt_buffer_append(&request.data, data.data, data.size);
  if (!request.event || !request.subject || request.data.failed ||
      !mt_array_push(&requests->list, request)) {
    free_request(&request);
    return false;
  }
  requests->bytes += sizeof request + data.size;
  return true;
}

static void drop(mt_requests *requests, mt_request *request) {
  requests->bytes -= sizeof *request + request->data.size;
  free_request(request);
  mt_array_remove(&requests->list, (size_t)(request - requests->list.items));
}

/* The first with at least that id, or NULL. */
static mt_request *find_from(const mt_requests *requests, uint64_t id) {
  size_t at;
  MT_LOWER_BOUND(at, requests->list.count, requests->list.items[at].id < id);
  return at < requests->list.count ? &requests->list.items[at] : NULL;
}

static mt_request *find(const mt_requests *requests, uint64_t id) {
  mt_request *request = find_from(requests, id);
  return request && request->id == id ? request : NULL;
}

/* Asking */

static void push_ticket(lua_State *L, uint64_t id) {
  lua_pushfstring(L, TICKET "%I", (lua_Integer)id);
}

static void pack_failure(mt_buffer *out, const char *reason) {
  mt_pack_array(out, 2);
  mt_pack_nil(out);
  mt_pack_text(out, reason);
}

static bool is_within_rate(mt_room *room, mt_request_kind kind, mt_error *refusal) {
  if (!kinds[kind].limit)
    return true;
  uint32_t rate = *(const uint32_t *)((const char *)&room->vm->limits + kinds[kind].rate);
  double *rested_at = &room->requests.rested_at[kind];
  double next = rate > 0 ? mt_max(*rested_at, room->time) + 1.0 / rate : NEVER;
  if (next > room->time + BURST_SECONDS + MT_TIME_SLACK)
    return mt_fail(refusal, "too many calls of %s: a room may make %u a second (%s)",
                   kinds[kind].call, rate, kinds[kind].limit);
  *rested_at = next;
  return true;
}

static void write_effect(mt_buffer *out, mt_request_kind kind, mt_bytes body) {
  mt_buffer_clear(out);
  mt_buffer_u8(out, kind);
  mt_buffer_append(out, body.data, body.size);
}

/* A refusal is given in the next tick, like any answer, so that no handler runs inside the call. */
static void keep_and_report(lua_State *L, const mt_request_call *call, mt_request request,
                            mt_bytes event) {
  mt_room *room = mt_room_of(L);
  mt_error refusal;
  mt_bytes data = call->body;
  if (call->refused) {
    request.stage = MT_REQUEST_REFUSED;
    request.due = room->time + 2 * MT_TIME_SLACK;
  } else if (is_within_rate(room, call->kind, &refusal)) {
    write_effect(&room->message, call->kind, call->body);
  } else {
    request.stage = MT_REQUEST_REFUSED;
    request.due = room->time + 2 * MT_TIME_SLACK;
    mt_buffer_clear(&room->message);
    pack_failure(&room->message, refusal.text);
    data = mt_buffer_bytes(&room->message);
  }
  if (room->message.failed)
    mt_vm_raise_memory(L);
  size_t effects = room->effects.size;
  if (request.stage == MT_REQUEST_PENDING)
    mt_report_output(L, MT_EFFECT_REQUEST, request.id, mt_buffer_bytes(&room->message), WEIGHT);
  if (!add(&room->requests, request, event, mt_bytes_of_text(call->subject), data)) {
    room->effects.size = effects;
    mt_vm_raise_memory(L);
  }
  mt_room_account(room);
}

void mt_request_send(lua_State *L, const mt_request_call *call) {
  mt_room *room = mt_room_of(L);
  bool has_event = call->event && !lua_isnoneornil(L, call->event);
  mt_bytes event = has_event ? mt_dispatch_check_event(L, call->event) : (mt_bytes){0};
  uint32_t limit = room->vm->limits.pending_requests;
  if (room->requests.list.count >= limit)
    mt_vm_raise(L, "%s: this room has %u requests waiting already (pending_requests)",
                kinds[call->kind].call, limit);
  mt_vm_reserve(L, call->body.size);
  double timeout = call->timeout > 0 ? call->timeout : MT_REQUEST_USUAL_TIMEOUT;
  mt_request request = {
      .id = ++room->requests.made, .kind = call->kind, .due = room->time + timeout};
  if (has_event)
    lua_pushnil(L);
  else
    push_ticket(L, request.id);
  if (!room->rehearsing)
    keep_and_report(L, call, request, event);
}

/* Answering */

/* Pushes what the script gets of an answer, and counts it. */
static int push_results(lua_State *L, mt_request_kind kind, const char *subject, mt_bytes answer) {
  luaL_checkstack(L, MOST_RESULTS + LUA_MINSTACK, NULL);
  mt_convert_push_packed_any(L, answer);
  int list = lua_gettop(L), count = 2;
  luaL_checktype(L, list, LUA_TTABLE);
  for (int i = 1; i <= MOST_RESULTS; i++) {
    if (lua_rawgeti(L, list, i) != LUA_TNIL && i > count)
      count = i;
  }
  lua_settop(L, list + count);
  lua_remove(L, list);
  if (!*subject)
    return count;
  lua_pushstring(L, subject);
  if (kind != MT_REQUEST_BOARD)
    return count + 1;
  lua_insert(L, list + 1); /* rows, board, and then any reason */
  if (lua_isnil(L, list)) {
    lua_newtable(L);
    lua_replace(L, list);
    return count + 1;
  }
  return lua_isnil(L, -1) ? (lua_pop(L, 1), count) : count + 1;
}

/* A script need not look at an answer, but what it meant to change must not vanish in silence. */
static void warn_of_loss(lua_State *L, const mt_request *request, int first) {
  bool failed = lua_isnil(L, first) && lua_type(L, first + 1) == LUA_TSTRING;
  const char *reason = failed ? lua_tostring(L, first + 1) : NULL;
  bool changes = request->kind == MT_REQUEST_WRITE || request->kind == MT_REQUEST_PUBLISH;
  if (!changes || !reason || strcmp(reason, "conflict") == 0)
    return;
  mt_error line;
  mt_error_set(&line, "%s(\"%s\") did not happen: %s", kinds[request->kind].call, request->subject,
               reason);
  mt_report_line(mt_room_of(L), MT_WARN, mt_bytes_of_text(line.text));
}

static void forget_oldest_answers(mt_requests *requests) {
  size_t count = 0, bytes = 0;
  for (size_t i = requests->list.count; i-- > 0;) {
    mt_request *request = &requests->list.items[i];
    if (request->stage != MT_REQUEST_ANSWERED)
      continue;
    if (count++ >= MOST_KEPT || bytes > MOST_KEPT_BYTES)
      drop(requests, request);
    else
      bytes += request->data.size;
  }
}

static void keep_answer(lua_State *L, mt_request *request, mt_bytes answer) {
  mt_room *room = mt_room_of(L);
  mt_buffer copy = {0};
  mt_buffer_append(&copy, answer.data, answer.size);
  if (copy.failed)
    mt_vm_raise_memory(L);
  room->requests.bytes += copy.size - request->data.size;
  mt_buffer_free(&request->data);
  request->data = copy;
  request->stage = MT_REQUEST_ANSWERED;
  request->due = room->time + KEPT_SECONDS;
  forget_oldest_answers(&room->requests);
}

/* The room acts on the answer itself, and needs the body for that. */
static void finish_travel(mt_room *room, mt_request *request, mt_bytes answer) {
  mt_buffer body = request->data;
  room->requests.bytes -= body.size;
  request->data = (mt_buffer){0};
  drop(&room->requests, request);
  mt_travel_finish(room, mt_buffer_bytes(&body), answer);
  mt_buffer_free(&body);
}

static void deliver(lua_State *L, mt_request *request, mt_bytes answer) {
  if (request->kind == MT_REQUEST_TRAVEL) {
    finish_travel(mt_room_of(L), request, answer);
    return;
  }
  lua_settop(L, 0);
  if (*request->event)
    lua_pushstring(L, request->event);
  else
    push_ticket(L, request->id);
  push_results(L, request->kind, request->subject, answer);
  warn_of_loss(L, request, 2);
  if (!*request->event && request->kind != MT_REQUEST_PUBLISH && !mt_task_index_has(L, 1)) {
    keep_answer(L, request, answer);
    return;
  }
  drop(&mt_room_of(L)->requests, request);
  mt_emit_raise(L, 0);
}

/* In recordings of 1.0 an answer has no id, is a leaderboard's, and begins with its event. */
static int take_unnumbered_answer(lua_State *L, mt_bytes answer) {
  mt_requests *requests = &mt_room_of(L)->requests;
  if (requests->list.count > 0)
    drop(requests, requests->list.items);
  lua_settop(L, 0);
  push_results(L, MT_REQUEST_BOARD, "", answer);
  return mt_emit(L);
}

int mt_request_take_answer(lua_State *L) {
  const mt_item *event = lua_touserdata(L, 1);
  if (event->id == 0)
    return take_unnumbered_answer(L, event->data);
  mt_request *request = find(&mt_room_of(L)->requests, event->id);
  if (request && request->stage == MT_REQUEST_PENDING)
    deliver(L, request, event->data);
  return 0;
}

static int give_up(lua_State *L) {
  static const char timed_out[] = "\x92\xc0\xa7timeout"; /* [nil, "timeout"] */
  mt_request *request = lua_touserdata(L, 1);
  deliver(L, request,
          request->stage == MT_REQUEST_REFUSED ? mt_buffer_bytes(&request->data)
                                               : mt_bytes_of_text(timed_out));
  return 0;
}

void mt_request_expire(mt_room *room) {
  mt_requests *requests = &room->requests;
  for (size_t i = 0; i < requests->list.count && !room->rehearsing;) {
    mt_request *request = &requests->list.items[i++];
    uint64_t id = request->id;
    if (request->due > room->time + MT_TIME_SLACK)
      continue;
    if (request->stage == MT_REQUEST_ANSWERED) {
      drop(requests, request);
    } else if (request->stage == MT_REQUEST_PENDING && mt_request_changes(request->kind)) {
      request->due = NEVER;
      mt_report_effect(room, MT_EFFECT_OVERDUE, id, (mt_bytes){0});
    } else {
      if (request->stage == MT_REQUEST_PENDING)
        mt_report_effect(room, MT_EFFECT_OVERDUE, id, (mt_bytes){0});
      mt_dispatch_guard(room, give_up, request);
    }
    request = find_from(requests, id + 1); /* handlers may have changed the list */
    i = request ? (size_t)(request - requests->list.items) : requests->list.count;
  }
}

int mt_request_claim(lua_State *L, int ticket) {
  mt_room *room = mt_room_of(L);
  const char *name = lua_tostring(L, ticket);
  if (strncmp(name, TICKET, strlen(TICKET)) != 0)
    return 0;
  mt_request *request = find(&room->requests, strtoull(name + strlen(TICKET), NULL, 10));
  if (!request && !room->rehearsing) {
    lua_pushnil(L);
    lua_pushliteral(L, "expired");
    return 2;
  }
  if (!request || request->stage != MT_REQUEST_ANSWERED)
    return 0;
  int count = push_results(L, request->kind, request->subject, mt_buffer_bytes(&request->data));
  drop(&room->requests, request);
  return count;
}

/* For whoever hosts the room */

bool mt_room_requests(const mt_room *room, mt_buffer *effects) {
  mt_buffer data = {0};
  bool listed = true;
  MT_EACH (request, &room->requests.list) {
    if (request->stage != MT_REQUEST_PENDING)
      continue;
    write_effect(&data, request->kind, mt_buffer_bytes(&request->data));
    listed = listed && !data.failed &&
             mt_batch_add(effects, MT_EFFECT_REQUEST, request->id, mt_buffer_bytes(&data));
  }
  mt_buffer_free(&data);
  return listed;
}

uint64_t mt_room_oldest_request(const mt_room *room) {
  MT_EACH (request, &room->requests.list) {
    if (request->stage == MT_REQUEST_PENDING)
      return request->id;
  }
  return room->requests.made + 1;
}

bool mt_room_adopt_board_request(mt_room *room, mt_bytes body) {
  const msgpack_object *fields = mt_unpack(&room->unpacker, body, NULL);
  mt_request request = {.id = ++room->requests.made,
                        .kind = MT_REQUEST_BOARD,
                        .due = room->time + MT_REQUEST_USUAL_TIMEOUT};
  return add(&room->requests, request, mt_map_bytes(fields, "event"), mt_map_bytes(fields, "board"),
             body);
}

/* Saving */

void mt_requests_save(const mt_requests *requests, mt_buffer *out) {
  mt_buffer_varint(out, requests->made);
  mt_buffer_varint(out, MT_REQUEST_KINDS);
  for (size_t kind = 0; kind < MT_REQUEST_KINDS; kind++)
    mt_buffer_f64(out, requests->rested_at[kind]);
  mt_buffer_varint(out, requests->list.count);
  MT_EACH (request, &requests->list) {
    mt_buffer_varint(out, request->id);
    mt_buffer_u8(out, request->kind);
    mt_buffer_u8(out, request->stage);
    mt_buffer_f64(out, request->due);
    mt_buffer_sized(out, mt_bytes_of_text(request->event));
    mt_buffer_sized(out, mt_bytes_of_text(request->subject));
    mt_buffer_sized(out, mt_buffer_bytes(&request->data));
  }
}

bool mt_requests_load(mt_requests *requests, mt_reader *in) {
  requests->made = mt_read_varint(in);
  size_t rates = mt_read_count(in);
  in->failed |= requests->made > INT64_MAX / 2 || rates > MT_REQUEST_KINDS;
  for (size_t kind = 0; kind < rates && !in->failed; kind++) {
    requests->rested_at[kind] = mt_read_f64(in);
    in->failed |= !isfinite(requests->rested_at[kind]);
  }
  uint64_t last = 0;
  for (size_t count = mt_read_count(in); count > 0 && !in->failed; count--) {
    mt_request request = {.id = mt_read_varint(in)};
    request.kind = mt_read_u8(in);
    request.stage = mt_read_u8(in);
    request.due = mt_read_f64(in);
    mt_bytes event = mt_read_sized(in), subject = mt_read_sized(in), data = mt_read_sized(in);
    in->failed |= request.id <= last || request.id > requests->made || !isfinite(request.due) ||
                  request.kind >= MT_REQUEST_KINDS || request.stage > MT_REQUEST_ANSWERED;
    last = request.id;
    if (!in->failed && !add(requests, request, event, subject, data))
      return false;
  }
  return true;
}

void mt_requests_free(mt_requests *requests) {
  MT_EACH (request, &requests->list)
    free_request(request);
  mt_array_free(&requests->list);
}
