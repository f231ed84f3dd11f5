#include "room/bind_outside.h"

#include "room/argument.h"
#include "room/outside.h"
#include "room/request.h"
#include "vm/convert.h"
#include "vm/keys.h"
#include "wire/pack.h"

#include <strings.h>

/* The request's body is built in the room's `scratch`, and a value inside it in `filtered`. */
static mt_buffer *begin(lua_State *L, const char *binding) {
  mt_argument_self(L, MT_HANDLE_ROOM);
  mt_room *room = mt_room_acting(L, binding);
  mt_buffer_clear(&room->scratch);
  mt_buffer_clear(&room->filtered);
  return &room->scratch;
}

static int send_request(lua_State *L, mt_request_call call) {
  const mt_room *room = mt_room_of(L);
  if (room->scratch.failed || room->filtered.failed)
    mt_vm_raise_memory(L);
  call.body = mt_buffer_bytes(&room->scratch);
  mt_request_send(L, &call);
  return 1;
}

static const char *check_name(lua_State *L, int index, const char *what) {
  return (const char *)mt_argument_name(L, index, what, MT_KEY_SIZE - 1).data;
}

static _Noreturn void refuse_size(lua_State *L, const char *what, uint32_t limit,
                                  const char *name) {
  mt_vm_raise(L, "%s is larger than %u bytes (%s)", what, limit, name);
}

/* Appends plain data to `filtered`. */
static void pack_value(lua_State *L, int index, const char *what, uint32_t limit,
                       const char *limit_name) {
  mt_buffer *out = &mt_room_of(L)->filtered;
  mt_omissions omitted = {0};
  size_t start = out->size;
  if (!mt_convert_pack_leniently(L, index, what, limit, &omitted, out))
    refuse_size(L, what, limit, limit_name);
  if (omitted.count > 0)
    mt_vm_raise(L, "only booleans, finite numbers, strings and tables of them can leave a room: %s",
                omitted.text);
  if (!out->failed &&
      !mt_unpack_scan(mt_bytes_of(out->data + start, out->size - start), MT_VALUE_DEPTH, NULL))
    mt_vm_raise(L, "%s has tables more than %d deep", what, MT_VALUE_DEPTH);
}

static void add_packed(mt_buffer *body, const char *key, const mt_buffer *packed) {
  mt_pack_text(body, key);
  mt_pack_binary(body, mt_buffer_bytes(packed));
}

int mt_outside_read(lua_State *L) {
  mt_buffer *body = begin(L, "room:read");
  const char *key = check_name(L, 2, "the key of room:read");
  mt_pack_map(body, 1);
  mt_pack_key_text(body, "key", key);
  return send_request(L, (mt_request_call){MT_REQUEST_READ, .subject = key, .event = 3});
}

static lua_Integer check_version(lua_State *L, int index) {
  int is_whole = 0;
  lua_Integer version = lua_type(L, index) == LUA_TNUMBER ? lua_tointegerx(L, index, &is_whole) : 0;
  if (lua_type(L, index) == LUA_TSTRING)
    mt_vm_raise(L,
                "the version of room:write is \"%.80s\", which is why a room:read failed; look "
                "for that first: type(version) == \"string\"",
                lua_tostring(L, index));
  if (!is_whole || version < 0)
    mt_argument_refuse(L, index, "the version of room:write", "one that room:read gave, or 0");
  return version;
}

int mt_outside_write(lua_State *L) {
  enum { KEY = 2, VALUE, OPTIONS, EVENT };
  static const char *const options[] = {"version", NULL};
  mt_room *room = mt_room_of(L);
  mt_buffer *body = begin(L, "room:write");
  const char *key = check_name(L, KEY, "the key of room:write");
  if (lua_isnone(L, VALUE))
    mt_vm_raise(L, "room:write needs a value; to delete the key, give nil");
  if (lua_gettop(L) == OPTIONS && lua_type(L, OPTIONS) == LUA_TSTRING) {
    lua_pushnil(L);
    lua_insert(L, OPTIONS);
  }
  lua_settop(L, EVENT);
  int version = mt_argument_options(L, OPTIONS, "room:write", options);
  if (!lua_isnil(L, VALUE))
    pack_value(L, VALUE, "the value of room:write", room->vm->limits.storage_value_bytes,
               "storage_value_bytes");
  mt_pack_map(body, lua_isnil(L, version) ? 2 : 3);
  mt_pack_key_text(body, "key", key);
  add_packed(body, "value", &room->filtered);
  if (!lua_isnil(L, version))
    mt_pack_key_int(body, "version", check_version(L, version));
  return send_request(L, (mt_request_call){MT_REQUEST_WRITE, .subject = key, .event = EVENT});
}

int mt_outside_publish(lua_State *L) {
  mt_room *room = mt_room_of(L);
  mt_buffer *body = begin(L, "room:publish"), *message = &room->filtered;
  const char *topic = check_name(L, 2, "the topic of room:publish");
  lua_settop(L, 3);
  mt_pack_array(message, 3);
  mt_pack_text(message, topic);
  pack_value(L, 3, "the data of room:publish", room->vm->limits.topic_message_bytes,
             "topic_message_bytes");
  mt_pack_text(message, room->id);
  mt_pack_map(body, 2);
  mt_pack_key_text(body, "topic", topic);
  add_packed(body, "message", message);
  send_request(L, (mt_request_call){MT_REQUEST_PUBLISH, .subject = topic});
  return 0;
}

/* room:fetch */

static bool has_control_character(mt_bytes text) {
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] < ' ' || text.data[i] == 0x7f)
      return true;
  }
  return false;
}

static const char *check_url(lua_State *L, int index) {
  enum { LONGEST = 4096 };
  mt_bytes url = mt_argument_text(L, index, "the url of room:fetch", NULL);
  const char *text = (const char *)url.data;
  if (strncasecmp(text, "http://", 7) != 0 && strncasecmp(text, "https://", 8) != 0)
    mt_vm_raise(L, "the url of room:fetch must begin with https:// or http://");
  if (url.size > LONGEST || has_control_character(url) || strchr(text, ' '))
    mt_vm_raise(L, "the url of room:fetch must have at most %d bytes, and %%20 for any space",
                LONGEST);
  return text;
}

static const char *check_method(lua_State *L, int index, bool has_body) {
  static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE"};
  enum { FIRST_WITH_BODY = 2 };
  const char *given = (const char *)mt_argument_text(L, index, "the method of room:fetch",
                                                     has_body ? "POST" : "GET")
                          .data;
  for (size_t i = 0; i < MT_COUNT(methods); i++) {
    if (strcasecmp(given, methods[i]) != 0)
      continue;
    if (has_body && i < FIRST_WITH_BODY)
      mt_vm_raise(L, "room:fetch: a %s has no json or body; use POST", methods[i]);
    return methods[i];
  }
  mt_vm_raise(L, "room:fetch: the method is GET, HEAD, POST, PUT, PATCH or DELETE, not \"%.32s\"",
              given);
}

static const char *check_header_name(lua_State *L, int index) {
  static const char *const ours[] = {"Host",   "Content-Length", "Transfer-Encoding", "Connection",
                                     "Expect", "Upgrade",        "Idempotency-Key"};
  mt_bytes bytes = mt_argument_string(L, index, "a header's name");
  const char *name = (const char *)bytes.data;
  size_t good = strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
  if (good == 0 || good != bytes.size)
    mt_vm_raise(L, "room:fetch: a header's name has only letters, digits, - and _");
  for (size_t i = 0; i < MT_COUNT(ours); i++) {
    if (strcasecmp(name, ours[i]) == 0)
      mt_vm_raise(L, "room:fetch sets the header %s itself", ours[i]);
  }
  return name;
}

static void add_headers(lua_State *L, int table, mt_buffer *body) {
  enum { MOST_BYTES = 8192 };
  if (!lua_isnil(L, table) && !lua_istable(L, table))
    mt_argument_refuse(L, table, "the headers of room:fetch", "a table, like { Accept = \"...\" }");
  int first = lua_gettop(L) + 1, count = lua_isnil(L, table) ? 0 : mt_keys_push(L, table, 0);
  mt_pack_text(body, "headers");
  mt_pack_map(body, (size_t)count);
  size_t start = body->size;
  for (int key = first; key < first + count; key++, lua_pop(L, 1)) {
    const char *name = check_header_name(L, key);
    lua_pushvalue(L, key);
    lua_rawget(L, table);
    mt_bytes value = mt_argument_text(L, -1, "a header's value", NULL);
    if (has_control_character(value))
      mt_vm_raise(L, "room:fetch: the header %.64s must be one line of text", name);
    mt_pack_key_text(body, name, (const char *)value.data);
    if (body->size - start > MOST_BYTES)
      mt_vm_raise(L, "the headers of room:fetch have more than %d bytes", MOST_BYTES);
  }
  lua_settop(L, first - 1);
}

int mt_outside_fetch(lua_State *L) {
  enum { OPTIONS = 2, EVENT, URL, METHOD, HEADERS, JSON, BODY, TIMEOUT, LONGEST_TIMEOUT = 120 };
  static const char *const options[] = {"url",  "method",  "headers", "json",
                                        "body", "timeout", NULL};
  mt_room *room = mt_room_of(L);
  mt_buffer *body = begin(L, "room:fetch");
  lua_settop(L, EVENT);
  mt_argument_options(L, OPTIONS, "room:fetch", options);
  bool has_json = !lua_isnil(L, JSON), has_body = !lua_isnil(L, BODY);
  if (has_json && has_body)
    mt_vm_raise(L, "give room:fetch json or body, not both");
  double timeout = lua_isnil(L, TIMEOUT) ? MT_REQUEST_USUAL_TIMEOUT
                                         : mt_argument_number(L, TIMEOUT, "room:fetch's timeout");
  if (timeout <= 0 || timeout > LONGEST_TIMEOUT)
    mt_vm_raise(L, "room:fetch's timeout must be above 0, and %d seconds at most", LONGEST_TIMEOUT);

  mt_pack_map(body, has_json || has_body ? 5 : 4);
  mt_pack_key_text(body, "url", check_url(L, URL));
  mt_pack_key_text(body, "method", check_method(L, METHOD, has_json || has_body));
  mt_pack_key_number(body, "timeout", timeout);
  add_headers(L, HEADERS, body);
  uint32_t limit = room->vm->limits.fetch_bytes;
  if (has_json) {
    pack_value(L, JSON, "the json of room:fetch", limit, "fetch_bytes");
    mt_pack_key_raw(body, "json", mt_buffer_bytes(&room->filtered));
  } else if (has_body) {
    mt_bytes content = mt_argument_string(L, BODY, "the body of room:fetch");
    if (content.size > limit)
      refuse_size(L, "the body of room:fetch", limit, "fetch_bytes");
    mt_pack_text(body, "body");
    mt_pack_binary(body, content);
  }
  return send_request(L, (mt_request_call){MT_REQUEST_FETCH, .event = EVENT, .timeout = timeout});
}
