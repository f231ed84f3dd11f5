#include "wire/message.h"

#include "base/text.h"
#include "wire/token.h"

#include <stdio.h>

enum { LONGEST_ECHOED_NAME = 64, SHORT_HEAD = 4 };

static mt_bytes empty_map(void) {
  return mt_bytes_of("\x80", 1);
}

/* Nearly all traffic is a short compact message, as any encoder writes it. */
static bool is_short_compact(mt_bytes bytes) {
  const uint8_t *at = bytes.data;
  return bytes.size > SHORT_HEAD && at[0] == 0x92 && at[1] >= 1 && at[1] <= 127 && at[2] == 0xc4 &&
         at[3] == bytes.size - SHORT_HEAD;
}

bool mt_message_open(mt_bytes bytes, unsigned max_depth, mt_message *message, mt_error *error) {
  if (is_short_compact(bytes)) {
    *message = (mt_message){.compact = bytes.data[1],
                            .body = {bytes.data + SHORT_HEAD, bytes.size - SHORT_HEAD}};
    return true;
  }
  mt_reader reader = mt_reader_of(bytes);
  mt_token envelope = mt_token_read(&reader);
  bool framed = envelope.type == MT_TOKEN_ARRAY && envelope.count >= 1 && envelope.count <= 2;
  mt_token name = mt_token_read(&reader);
  mt_bytes rest = reader.rest;
  mt_token body = mt_token_read(&reader);
  *message = (mt_message){.body = empty_map()};

  if (framed && envelope.count == 2 && name.type == MT_TOKEN_INTEGER && name.number >= 1 &&
      name.number <= 127 && body.type == MT_TOKEN_BINARY && reader.rest.size == 0) {
    *message = (mt_message){.compact = (unsigned)name.number, .body = body.content};
    return true;
  }

  bool named = framed && name.type == MT_TOKEN_STRING;
  if (named && mt_text_is_utf8(name.content))
    message->name = name.content;
  if (!mt_unpack_scan(bytes, max_depth, error))
    return false;
  if (!named)
    return mt_fail(error, "a message must be a MessagePack array of a name and a map of fields");
  if (body.type == MT_TOKEN_MAP)
    message->body = rest;
  else if (body.type != MT_TOKEN_NIL && (body.type != MT_TOKEN_ARRAY || body.count > 0))
    return mt_fail(error, "a message's fields must be a map");
  return true;
}

void mt_message_begin(mt_buffer *out, const char *name, size_t field_count) {
  mt_pack_array(out, 2);
  mt_pack_text(out, name);
  mt_pack_map(out, field_count);
}

void mt_message_pack(mt_buffer *out, mt_bytes name, mt_bytes fields) {
  mt_pack_array(out, 2);
  mt_pack_string(out, name);
  mt_pack_raw(out, fields.size > 0 ? fields : empty_map());
}

void mt_message_pack_compact(mt_buffer *out, mt_compact kind, mt_bytes body) {
  mt_pack_array(out, 2);
  mt_pack_int(out, kind);
  mt_pack_binary(out, body);
}

/* One stray byte in a string makes a strict decoder throw the whole message away. */
static void pack_key_utf8(mt_buffer *out, const char *key, char *text) {
  if (!mt_text_is_utf8(mt_bytes_of_text(text)))
    for (char *at = text; *at; at++)
      if (*at & 0x80)
        *at = '?';
  mt_pack_key_text(out, key, text);
}

void mt_message_error(mt_buffer *out, const char *code, mt_bytes packet, const char *format, ...) {
  char whole[sizeof(mt_error)], text[512], name[LONGEST_ECHOED_NAME + 1];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(whole, sizeof whole, format, arguments);
  va_end(arguments);
  mt_text_copy(text, sizeof text, mt_bytes_of_text(whole));
  mt_text_copy(name, sizeof name, packet);

  mt_message_begin(out, "error", packet.size > 0 ? 3 : 2);
  mt_pack_key_text(out, "code", code);
  pack_key_utf8(out, "message", text);
  if (packet.size > 0)
    pack_key_utf8(out, "packet", name);
}
