#include "server/checkpoints/requests.h"

#include "base/text.h"
#include "room/outside.h"
#include "server/checkpoints/board_requests.h"
#include "wire/pack.h"

static bool is_reading(const mt_open_request *request) {
  return request->kind == MT_REQUEST_BOARD || request->kind == MT_REQUEST_READ;
}

static bool is_stored(const mt_open_request *request) {
  return request->kind == MT_REQUEST_WRITE || request->kind == MT_REQUEST_PUBLISH;
}

static mt_open_request *find(const mt_request_list *list, uint64_t id) {
  size_t at;
  MT_LOWER_BOUND(at, list->open.count, list->open.items[at].id < id);
  return at < list->open.count && list->open.items[at].id == id ? &list->open.items[at] : NULL;
}

static void drop(mt_request_list *list, mt_open_request *request) {
  mt_buffer_free(&request->body);
  mt_array_remove(&list->open, (size_t)(request - list->open.items));
}

/* Without the memory for it the request stays, and is made again. */
static bool answer(mt_request_list *list, mt_open_request *request, const mt_buffer *results) {
  request->under_way = false;
  if (list->match && (results->failed || !mt_match_post(list->match, MT_EVENT_ANSWER, request->id,
                                                        mt_buffer_bytes(results))))
    return false;
  drop(list, request);
  return true;
}

static bool fail(mt_request_list *list, mt_open_request *request, const char *reason) {
  mt_buffer *results = mt_context_scratch(list->context);
  mt_pack_array(results, 2);
  mt_pack_nil(results);
  mt_pack_text(results, reason);
  return answer(list, request, results);
}

/* True if it has gone. */
static bool time_out_if_undone(mt_request_list *list, mt_open_request *request) {
  return request->overdue && !request->under_way && !request->may_be_done &&
         fail(list, request, "timeout");
}

static bool only_looks(const mt_open_request *request) {
  if (request->kind != MT_REQUEST_FETCH)
    return !is_stored(request);
  mt_unpacker unpacker = {0};
  mt_bytes method =
      mt_map_bytes(mt_unpack(&unpacker, mt_buffer_bytes(&request->body), NULL), "method");
  mt_unpacker_free(&unpacker);
  return mt_bytes_is(method, "GET") || mt_bytes_is(method, "HEAD");
}

/* Anything could be won in a custom room, so nothing of it may last. False when out of memory. */
static bool refuse_if_custom(mt_request_list *list, mt_open_request *request) {
  if (!list->match || !list->match->options.custom || only_looks(request) ||
      fail(list, request, "this is a custom room, which can't change anything outside itself"))
    return true;
  drop(list, request);
  return false;
}

static mt_open_request *add(mt_request_list *list, const mt_item *effect) {
  mt_reader data = mt_reader_of(effect->data);
  mt_open_request request = {.id = effect->id, .kind = mt_read_u8(&data)};
  mt_buffer_append(&request.body, data.rest.data, data.rest.size);
  if (!request.body.failed && mt_array_push(&list->open, request))
    return &list->open.items[list->open.count - 1];
  mt_buffer_free(&request.body);
  return NULL;
}

void mt_request_list_take(mt_request_list *list, const mt_item *effect, uint64_t scores_before) {
  bool is_new = effect->kind == MT_EFFECT_REQUEST;
  mt_open_request *request = is_new ? add(list, effect) : find(list, effect->id);
  if (is_new && !request && list->match) {
    static const char no_memory[] = "\x92\xc0\xadout of memory";
    mt_match_post(list->match, MT_EVENT_ANSWER, effect->id, mt_bytes_of_text(no_memory));
  }
  if (!request)
    return;
  if (is_new) {
    request->scores_before = scores_before;
    refuse_if_custom(list, request);
  } else if (mt_request_changes(request->kind)) {
    request->overdue = true;
    time_out_if_undone(list, request);
  } else {
    drop(list, request); /* the room has given up on it */
  }
}

bool mt_request_list_restore(mt_request_list *list, const mt_room *room) {
  mt_buffer effects = {0};
  bool restored = mt_room_requests(room, &effects);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&effects));
  for (mt_item effect; restored && mt_batch_next(&reader, &effect);) {
    mt_open_request *request = add(list, &effect);
    if (request)
      request->may_be_done = true;
    restored = request && refuse_if_custom(list, request);
  }
  mt_buffer_free(&effects);
  list->newest_outcome = list->open.count > 0 ? list->open.items[list->open.count - 1].id
                                              : mt_room_oldest_request(room) - 1;
  return restored;
}

bool mt_request_list_needs_checkpoint(const mt_request_list *list, uint64_t scores_sent) {
  MT_EACH (request, &list->open) {
    if (request->kind == MT_REQUEST_BOARD ? request->scores_before > scores_sent
                                          : !is_reading(request) && !request->under_way)
      return true;
  }
  return false;
}

/* Readings */

static bool send_reading(const mt_request_list *list, const mt_open_request *request,
                         mt_store_done *done, void *context) {
  mt_unpacker unpacker = {0};
  const msgpack_object *body = mt_unpack(&unpacker, mt_buffer_bytes(&request->body), NULL);
  char key[MT_KEY_SIZE];
  mt_text_copy(key, sizeof key, mt_map_bytes(body, "key"));
  bool sent = body && (request->kind == MT_REQUEST_READ
                           ? mt_store_read(list->context->store, list->space, key, done, context)
                           : mt_board_request_send(body, list->match, done, context));
  mt_unpacker_free(&unpacker);
  return sent;
}

void mt_request_list_read(mt_request_list *list, uint64_t scores_sent, mt_store_done *done,
                          void *context) {
  enum { AT_ONCE = 32 }; /* so that one room doesn't fill the store's queue */
  bool after_write = false;
  MT_EACH (request, &list->open) {
    after_write |= request->kind == MT_REQUEST_WRITE;
    bool is_ready = request->kind == MT_REQUEST_BOARD
                        ? request->scores_before <= scores_sent
                        : request->kind == MT_REQUEST_READ && !after_write;
    if (!is_ready || request->under_way)
      continue;
    if (!list->match || list->reading.count == AT_ONCE ||
        !mt_array_reserve(&list->reading, AT_ONCE) || !send_reading(list, request, done, context))
      return;
    request->under_way = true;
    list->reading.items[list->reading.count++] = request->id;
  }
}

void mt_request_list_take_reading(mt_request_list *list, const mt_store_result *result) {
  mt_open_request *request = find(list, list->reading.items[0]);
  mt_array_remove(&list->reading, 0);
  if (!request)
    return;
  request->under_way = false;
  if (result->status != MT_STORE_OK)
    return;
  mt_buffer *results = mt_context_scratch(list->context);
  if (request->kind == MT_REQUEST_READ) {
    mt_row value = result->count > 0 ? result->rows[0] : (mt_row){0};
    mt_pack_array(results, 2);
    mt_pack_raw(results, value.data);
    mt_pack_int(results, (int64_t)value.version);
  } else {
    mt_board_request_answer(result, results);
  }
  answer(list, request, results);
}

/* Commits */

static void write_row(const mt_request_list *list, const mt_open_request *request,
                      mt_buffer *rows) {
  mt_unpacker unpacker = {0};
  const msgpack_object *body = mt_unpack(&unpacker, mt_buffer_bytes(&request->body), NULL);
  bool is_write = request->kind == MT_REQUEST_WRITE;
  char name[MT_KEY_SIZE];
  mt_text_copy(name, sizeof name, mt_map_bytes(body, is_write ? "key" : "topic"));
  mt_row_write(rows, &(mt_row){.kind = is_write ? MT_ROW_VALUE : MT_ROW_MESSAGE,
                               .serial = request->id,
                               .mode = list->space,
                               .name = name,
                               .checked = mt_map_get(body, "version") != NULL,
                               .version = (uint64_t)mt_map_int(body, "version", 0),
                               .quota = list->context->limits->storage_bytes,
                               .data = mt_map_bytes(body, is_write ? "value" : "message")});
  rows->failed |= !body;
  mt_unpacker_free(&unpacker);
}

void mt_request_list_seal(mt_request_list *list, uint64_t oldest, bool doubtful, mt_buffer *rows) {
  if (list->newest_outcome > 0)
    mt_row_write(rows, &(mt_row){.kind = MT_ROW_OUTCOME, .serial = oldest});
  list->forgetting_below = oldest;
  MT_EACH (request, &list->open) {
    if (is_reading(request) || (doubtful && is_stored(request) && !request->may_be_done))
      continue;
    request->under_way = true;
    if (is_stored(request)) {
      write_row(list, request, rows);
      list->newest_outcome =
          request->id > list->newest_outcome ? request->id : list->newest_outcome;
    }
  }
}

static void answer_outcome(mt_request_list *list, mt_open_request *request, const mt_row *outcome) {
  request->may_be_done = true; /* in case it stays */
  if (outcome->version == 0) {
    mt_error full;
    mt_error_set(&full, MT_STORE_FULL_FORMAT, list->space, outcome->quota);
    fail(list, request, outcome->quota ? full.text : "conflict");
    return;
  }
  mt_buffer *results = mt_context_scratch(list->context);
  mt_pack_array(results, 2);
  mt_pack_bool(results, true);
  mt_pack_int(results, (int64_t)outcome->version);
  answer(list, request, results);
}

void mt_request_list_committed(mt_request_list *list, const mt_store_result *result,
                               mt_request_release *release, void *context) {
  if (list->newest_outcome < list->forgetting_below)
    list->newest_outcome = 0;
  for (size_t i = 0; i < list->open.count;) {
    mt_open_request *request = &list->open.items[i];
    bool was_held = request->under_way && !is_reading(request);
    if (was_held)
      release(context, request);
    if (was_held && !is_stored(request))
      drop(list, request);
    else
      i++;
  }
  for (const mt_row *row = result->rows; row && row < result->rows + result->count; row++) {
    mt_open_request *request = row->kind == MT_ROW_OUTCOME ? find(list, row->serial) : NULL;
    if (request)
      answer_outcome(list, request, row);
  }
}

void mt_request_list_not_committed(mt_request_list *list) {
  for (size_t i = 0; i < list->open.count;) {
    mt_open_request *request = &list->open.items[i];
    if (!is_reading(request) && request->under_way) {
      request->under_way = false;
      request->may_be_done |= is_stored(request);
    }
    i += !time_out_if_undone(list, request);
  }
}

void mt_request_list_free(mt_request_list *list) {
  MT_EACH (request, &list->open)
    mt_buffer_free(&request->body);
  mt_array_free(&list->open);
  mt_array_free(&list->reading);
}
