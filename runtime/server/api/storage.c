/* The API's requests about the storage that rooms share. */
#include "base/text.h"
#include "room/outside.h"
#include "server/api/call.h"
#include "server/checkpoints/fetches.h"
#include "wire/json.h"

enum { PAGE = 200 };

static void on_spaces(void *context, const mt_store_result *result) {
  if (mt_api_store_failed(context, result))
    return;
  json_t *spaces = json_array();
  for (size_t i = 0; i < result->count; i++) {
    if (strcmp(result->rows[i].mode, MT_FETCHES_SPACE) != 0)
      json_array_append_new(spaces, mt_json_text(result->rows[i].mode));
  }
  mt_api_reply(context, json_pack("{so}", "spaces", spaces));
}

static void list_spaces(mt_api_call *call) {
  mt_api_asked_store(call, mt_store_spaces(call->api->context->store, on_spaces, call));
}

static const char *query(const mt_api_call *call, const char *name) {
  const char *value = mt_http_query(call->request, name);
  return value ? value : "";
}

static void on_keys(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  const char *prefix = query(call, "prefix"), *next = NULL;
  json_t *keys = json_array();
  for (size_t i = 0; i < result->count; i++) {
    const mt_row *row = &result->rows[i];
    if (strncmp(row->name, prefix, strlen(prefix)) != 0)
      break;
    if (i == PAGE)
      next = row->name;
    else
      json_array_append_new(keys, json_pack("{so sI}", "key", mt_json_text(row->name), "version",
                                            (json_int_t)row->version));
  }
  mt_api_reply(call, json_pack("{so so}", "keys", keys, "next", mt_json_text(next)));
}

static void list_keys(mt_api_call *call) {
  const char *prefix = query(call, "prefix"), *from = query(call, "from");
  mt_api_asked_store(call, mt_store_keys(call->api->context->store, call->argument,
                                         strcmp(from, prefix) > 0 ? from : prefix, PAGE + 1,
                                         on_keys, call));
}

/* NULL once it has failed the call. */
static const char *read_key(mt_api_call *call) {
  const char *key = query(call, "key");
  if (*key && strlen(key) < MT_KEY_SIZE && mt_text_is_utf8(mt_bytes_of_text(key)))
    return key;
  mt_api_fail(call, "bad_request", "add ?key=KEY, of 1 to %d bytes of text", MT_KEY_SIZE - 1);
  return NULL;
}

/* JavaScript would round a large integer, and turn 2.0 into 2, so an editor takes the text. */
static json_t *text_of(json_t *value) {
  char *text =
      value ? json_dumps(value, JSON_ENCODE_ANY | JSON_INDENT(2) | mt_json_precision(value)) : NULL;
  json_t *string = text ? json_string(text) : NULL;
  free(text);
  json_decref(value);
  return string;
}

static void on_value(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  if (result->count == 0) {
    mt_api_fail(call, "no_such_key", "the storage of %s has no key \"%s\"", call->argument,
                query(call, "key"));
    return;
  }
  const mt_row *row = &result->rows[0];
  bool as_text = strcmp(query(call, "as"), "text") == 0;
  json_t *value = mt_json_exact(row->data);
  mt_api_reply(call, json_pack("{so sI so}", "key", mt_json_text(row->name), "version",
                               (json_int_t)row->version, as_text ? "text" : "value",
                               as_text ? text_of(value) : value));
}

static void show_value(mt_api_call *call) {
  const char *key = read_key(call);
  if (key)
    mt_api_asked_store(
        call, mt_store_read(call->api->context->store, call->argument, key, on_value, call));
}

static void on_written(void *context, const mt_store_result *result) {
  mt_api_call *call = context;
  if (mt_api_store_failed(call, result))
    return;
  if (result->count > 0 && result->rows[0].version > 0)
    mt_api_reply(call, json_pack("{sI}", "version", (json_int_t)result->rows[0].version));
  else if (result->count > 0 && result->rows[0].quota > 0)
    mt_api_fail(call, "bad_request", MT_STORE_FULL_FORMAT, call->argument, result->rows[0].quota);
  else
    mt_api_fail(call, "refused", "the key has been written since that version; read it again");
}

/* `version` is below 0 for any. */
static void write_value(mt_api_call *call, mt_bytes data, json_int_t version) {
  const char *key = read_key(call);
  if (!key)
    return;
  mt_row value = {.kind = MT_ROW_VALUE,
                  .mode = call->argument,
                  .name = key,
                  .checked = version >= 0,
                  .version = version >= 0 ? (uint64_t)version : 0,
                  .quota = call->api->context->limits->storage_bytes,
                  .data = data};
  mt_api_asked_store(call, mt_store_write(call->api->context->store, &value, on_written, call));
}

/* What a script couldn't have written, it might not be able to read. */
static bool pack_value(const json_t *value, uint32_t limit, mt_buffer *out, mt_error *error) {
  if (json_is_null(value))
    return mt_fail(error, "a value can't be null; delete the key instead");
  if (!mt_json_pack_exact(value, out, error))
    return false;
  if (out->size > limit)
    return mt_fail(error, "the value is larger than %u bytes (storage_value_bytes)", limit);
  return mt_unpack_scan(mt_buffer_bytes(out), MT_VALUE_DEPTH, error);
}

static void put_value(mt_api_call *call) {
  json_t *value = NULL;
  const char *text = NULL;
  json_int_t version = -1;
  if (!mt_api_read(call, "{s?o s?s s?I}", "value", &value, "text", &text, "version", &version))
    return;
  json_error_t problem;
  json_t *parsed = text ? json_loads(text, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem) : NULL;
  mt_buffer packed = {0};
  mt_error error;
  if (!value == !text || (json_object_get(call->body, "version") && version < 0))
    mt_api_fail(call, "bad_request", "give value or text, and if you like a version from 0 up");
  else if (text && !parsed)
    mt_api_fail(call, "bad_request", "not JSON, at line %d: %s", problem.line, problem.text);
  else if (!pack_value(text ? parsed : value, call->api->context->limits->storage_value_bytes,
                       &packed, &error))
    mt_api_fail(call, "bad_request", "%s", error.text);
  else
    write_value(call, mt_buffer_bytes(&packed), version);
  json_decref(parsed);
  mt_buffer_free(&packed);
}

static void delete_value(mt_api_call *call) {
  const char *given = mt_http_query(call->request, "version");
  char *end = NULL;
  json_int_t version = given ? strtoll(given, &end, 10) : -1;
  if (given && (end == given || *end || version < 0))
    mt_api_fail(call, "bad_request", "the version is a whole number from 0 up");
  else
    write_value(call, (mt_bytes){0}, version);
}

const mt_route mt_api_storage_routes[] = {
    {"GET", "/api/storage", list_spaces},
    {"GET", "/api/storage/*", list_keys},
    {"GET", "/api/storage/*/value", show_value},
    {"PUT", "/api/storage/*/value", put_value},
    {"DELETE", "/api/storage/*/value", delete_value},
    {0},
};
