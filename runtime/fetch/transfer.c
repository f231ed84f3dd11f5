#include "fetch/transfer.h"

#include "base/clock.h"
#include "base/text.h"
#include "wire/json.h"

#include <ctype.h>
#include <strings.h>

enum { MOST_REDIRECTS = 5, MOST_HEADERS = 100, JSON_DEPTH = MT_UNPACK_MAX_DEPTH - 2 };

/* Answers */

static void pack_text_or_bytes(mt_buffer *out, mt_bytes bytes) {
  if (mt_text_is_utf8(bytes))
    mt_pack_string(out, bytes);
  else
    mt_pack_binary(out, bytes);
}

static void pack_masked(mt_transfer *transfer, mt_buffer *text) {
  mt_fetch_access_mask(transfer->access, text);
  pack_text_or_bytes(&transfer->answer, mt_buffer_bytes(text));
  transfer->answer.failed |= text->failed;
}

static bool MT_PRINTF(2) fail(mt_transfer *transfer, const char *format, ...) {
  mt_buffer reason = {0};
  va_list arguments;
  va_start(arguments, format);
  mt_buffer_vprintf(&reason, format, arguments);
  va_end(arguments);
  mt_pack_array(&transfer->answer, 2);
  mt_pack_nil(&transfer->answer);
  pack_masked(transfer, &reason);
  mt_buffer_free(&reason);
  return false;
}

/* Names are in lower case. Of several with one name, the last stands. */
static void pack_headers(mt_transfer *transfer) {
  mt_buffer text = {0};
  size_t start = transfer->answer.size, count = 0;
  for (struct curl_header *header = NULL;
       count < MOST_HEADERS &&
       (header = mt_curl->easy_nextheader(transfer->curl, CURLH_HEADER, -1, header));
       count++) {
    mt_buffer_clear(&text);
    for (const char *letter = header->name; *letter; letter++)
      mt_buffer_u8(&text, (uint8_t)tolower((unsigned char)*letter));
    pack_masked(transfer, &text);
    mt_buffer_clear(&text);
    mt_buffer_printf(&text, "%s", header->value);
    pack_masked(transfer, &text);
  }
  mt_pack_map_at(&transfer->answer, start, count);
  mt_buffer_free(&text);
}

static void pack_reply(mt_transfer *transfer, long status) {
  mt_buffer *out = &transfer->answer, json = {0};
  mt_pack_array(out, 1);
  mt_pack_map(out, 4);
  mt_pack_key_int(out, "status", status);
  mt_pack_text(out, "headers");
  pack_headers(transfer);
  mt_pack_text(out, "body");
  pack_masked(transfer, &transfer->reply);
  bool is_json = mt_json_parse(mt_buffer_bytes(&transfer->reply), &json, NULL);
  mt_fetch_access_mask(transfer->access, &json); /* JSON may have escaped a part of one */
  is_json = is_json && mt_unpack_scan(mt_buffer_bytes(&json), JSON_DEPTH, NULL);
  mt_pack_key_raw(out, "json", is_json ? mt_buffer_bytes(&json) : (mt_bytes){0});
  mt_buffer_free(&json);
}

/* Requests */

static bool has_header(const mt_transfer *transfer, mt_bytes name) {
  for (const struct curl_slist *line = transfer->headers; line; line = line->next) {
    if (strncasecmp(line->data, (const char *)name.data, name.size) == 0 &&
        line->data[name.size] == ':')
      return true;
  }
  return false;
}

static bool add_line(mt_transfer *transfer, const char *line) {
  struct curl_slist *longer = mt_curl->slist_append(transfer->headers, line);
  if (longer)
    transfer->headers = longer;
  return longer != NULL;
}

/* The first of a name stands. With no value, it keeps libcurl from adding its own. */
static bool add_header(mt_transfer *transfer, mt_bytes name, mt_bytes value) {
  mt_buffer line = {0};
  mt_buffer_printf(&line, "%.*s: %.*s", MT_BYTES_ARGS(name), MT_BYTES_ARGS(value));
  const char *text = mt_buffer_text(&line);
  bool added = has_header(transfer, name) || (!line.failed && add_line(transfer, text));
  mt_buffer_free(&line);
  return added;
}

static bool add_own(mt_transfer *transfer, const char *name, const char *value) {
  return add_header(transfer, mt_bytes_of_text(name), mt_bytes_of_text(value));
}

/* Made anew for each URL, so that no secret follows a redirect out of its prefix. */
static bool make_headers(mt_transfer *transfer, const char *url) {
  mt_curl->slist_free_all(transfer->headers);
  transfer->headers = NULL;
  bool made = add_own(transfer, "Idempotency-Key", transfer->key);
  MT_EACH (secret, &transfer->access->secrets) {
    mt_bytes name = mt_bytes_of(secret->header, strcspn(secret->header, ":"));
    if (mt_fetch_is_under(url, secret->prefix) && !has_header(transfer, name))
      made = made && add_line(transfer, secret->header);
  }
  const msgpack_object *given = mt_map_get(transfer->fields, "headers");
  for (size_t i = 0; given && given->type == MSGPACK_OBJECT_MAP && i < given->via.map.size; i++) {
    const msgpack_object_kv *pair = &given->via.map.ptr[i];
    made = made && add_header(transfer, mt_object_bytes(&pair->key), mt_object_bytes(&pair->val));
  }
  bool is_json = transfer->body.size > 0 && mt_map_get(transfer->fields, "json");
  return made && add_own(transfer, "Content-Type", is_json ? "application/json" : "") &&
         add_own(transfer, "User-Agent", "Moontick") && add_own(transfer, "Expect", "");
}

static size_t on_data(char *data, size_t one, size_t size, void *context) {
  (void)one;
  mt_transfer *transfer = context;
  if (size > transfer->most_bytes - transfer->reply.size)
    return 0;
  mt_buffer_append(&transfer->reply, data, size);
  return transfer->reply.failed ? 0 : size;
}

static bool set_options(mt_transfer *transfer, const char *url) {
  CURL *curl = transfer->curl;
  int64_t left = (transfer->deadline - mt_clock_now()) / MT_MILLISECOND;
  bool is_head = strcmp(transfer->method, "HEAD") == 0;
  mt_curl->easy_reset(curl);
  if (!is_head && strcmp(transfer->method, "GET") != 0) {
    mt_curl->easy_setopt(curl, CURLOPT_POSTFIELDS, mt_buffer_text(&transfer->body));
    mt_curl->easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)transfer->body.size);
  }
  mt_curl->easy_setopt(curl, CURLOPT_NOBODY, (long)is_head);
  mt_curl->easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)(left > 0 ? left : 1));
  mt_curl->easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  mt_curl->easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
  mt_curl->easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  mt_curl->easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
  mt_curl->easy_setopt(curl, CURLOPT_PRIVATE, transfer);
  return !transfer->body.failed && mt_curl->easy_setopt(curl, CURLOPT_URL, url) == CURLE_OK &&
         mt_curl->easy_setopt(curl, CURLOPT_CUSTOMREQUEST, transfer->method) == CURLE_OK &&
         mt_curl->easy_setopt(curl, CURLOPT_PROXY, "") == CURLE_OK;
}

static bool go_to(mt_transfer *transfer, const char *url) {
  mt_error why;
  char *normal = mt_fetch_access_check(transfer->access, url, &why);
  if (!normal)
    return fail(transfer, "%s is not allowed: %s", transfer->redirects ? "a redirect" : "the URL",
                why.text);
  mt_buffer_clear(&transfer->reply);
  bool ready = make_headers(transfer, normal) && set_options(transfer, normal);
  free(normal);
  return ready || fail(transfer, "out of memory");
}

static bool make_body(mt_transfer *transfer) {
  const msgpack_object *json = mt_map_get(transfer->fields, "json");
  mt_bytes given = mt_map_bytes(transfer->fields, "body");
  mt_buffer packed = {0};
  mt_buffer_append(&transfer->body, given.data, given.size);
  if (json)
    mt_pack_object(&packed, json);
  bool made = !json || mt_json_print(mt_buffer_bytes(&packed), JSON_COMPACT, &transfer->body, NULL);
  mt_buffer_free(&packed);
  return made;
}

bool mt_transfer_begin(mt_transfer *transfer) {
  const msgpack_object *fields = transfer->fields =
      mt_unpack(&transfer->unpacker, mt_buffer_bytes(&transfer->request), NULL);
  transfer->curl = mt_curl->easy_init();
  transfer->deadline = mt_clock_now() + (int64_t)(mt_map_number(fields, "timeout", 0) * MT_SECOND);
  mt_text_copy(transfer->method, sizeof transfer->method, mt_map_bytes(fields, "method"));
  char *url = mt_bytes_copy(mt_map_bytes(fields, "url"));
  bool ready = fields && transfer->curl && url && make_body(transfer)
                   ? go_to(transfer, url)
                   : fail(transfer, "out of memory");
  free(url);
  return ready;
}

static bool follow(mt_transfer *transfer, long status, const char *location) {
  if (++transfer->redirects > MOST_REDIRECTS)
    return fail(transfer, "there were more than %d redirects", MOST_REDIRECTS);
  /* As browsers do. */
  if (status == 303 ? strcmp(transfer->method, "HEAD") != 0
                    : status < 303 && strcmp(transfer->method, "POST") == 0) {
    memcpy(transfer->method, "GET", sizeof "GET");
    mt_buffer_clear(&transfer->body);
  }
  return go_to(transfer, location);
}

bool mt_transfer_performed(mt_transfer *transfer, CURLcode result) {
  if (result == CURLE_OPERATION_TIMEDOUT)
    return fail(transfer, "timeout");
  if (result == CURLE_WRITE_ERROR && !transfer->reply.failed)
    return fail(transfer, "the reply is larger than %zu bytes (fetch_bytes)", transfer->most_bytes);
  if (result != CURLE_OK)
    return fail(transfer, "%s", mt_curl->easy_strerror(result));
  long status = 0;
  char *location = NULL;
  mt_curl->easy_getinfo(transfer->curl, CURLINFO_RESPONSE_CODE, &status);
  mt_curl->easy_getinfo(transfer->curl, CURLINFO_REDIRECT_URL, &location);
  if (location && ((status >= 301 && status <= 303) || status == 307 || status == 308))
    return follow(transfer, status, location);
  pack_reply(transfer, status);
  return false;
}

void mt_transfer_free(mt_transfer *transfer) {
  mt_curl->easy_cleanup(transfer->curl);
  mt_curl->slist_free_all(transfer->headers);
  mt_unpacker_free(&transfer->unpacker);
  mt_buffer_free(&transfer->request);
  mt_buffer_free(&transfer->answer);
  mt_buffer_free(&transfer->body);
  mt_buffer_free(&transfer->reply);
}
