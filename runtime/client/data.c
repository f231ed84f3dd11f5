/* Reading packed data in place, so that a caller needs no MessagePack library of its own. */
#include "moontick_client.h"

#include "base/text.h"
#include "wire/json.h"
#include "wire/token.h"

static mt_reader reader_of(mt_data data) {
  return mt_reader_of(mt_bytes_of(data.packed, data.size));
}

static mt_data next_value(mt_reader *reader) {
  mt_bytes value = mt_unpack_skip(reader);
  return reader->failed ? (mt_data){0} : (mt_data){.packed = value.data, .size = value.size};
}

static mt_token head_of(mt_data data) {
  mt_reader reader = reader_of(data);
  return mt_token_read(&reader);
}

mt_data mt_data_get(mt_data map, const char *key) {
  mt_reader reader = reader_of(map);
  mt_token head = mt_token_read(&reader);
  for (uint32_t i = 0; head.type == MT_TOKEN_MAP && i < head.count && !reader.failed; i++) {
    mt_token name = head_of(next_value(&reader));
    mt_data value = next_value(&reader);
    if (name.type == MT_TOKEN_STRING && mt_bytes_is(name.content, key))
      return value;
  }
  return (mt_data){0};
}

size_t mt_data_count(mt_data list) {
  mt_token head = head_of(list);
  return head.type == MT_TOKEN_ARRAY ? head.count : 0;
}

mt_data mt_data_at(mt_data list, size_t index) {
  if (index >= mt_data_count(list))
    return (mt_data){0};
  mt_reader reader = reader_of(list);
  mt_token_read(&reader);
  for (; index > 0 && !reader.failed; index--)
    next_value(&reader);
  return next_value(&reader);
}

double mt_data_number(mt_data data, double fallback) {
  mt_token head = head_of(data);
  if (head.type == MT_TOKEN_BOOL || head.type == MT_TOKEN_INTEGER || head.type == MT_TOKEN_FLOAT)
    return head.number;
  return data.is_number ? data.number : fallback;
}

const char *mt_data_text(mt_data data, char *out, size_t capacity) {
  mt_token head = head_of(data);
  mt_text_copy(out, capacity, head.type == MT_TOKEN_STRING ? head.content : (mt_bytes){0});
  return out;
}

char *mt_data_json(mt_data data) {
  mt_buffer packed = {0}, text = {0};
  if (data.is_number)
    mt_pack_number(&packed, data.number);
  else
    mt_pack_raw(&packed, mt_bytes_of(data.packed, data.size));
  bool printed = mt_json_print(mt_buffer_bytes(&packed), JSON_COMPACT, &text, NULL);
  char *json = printed ? mt_bytes_copy(mt_buffer_bytes(&text)) : NULL;
  mt_buffer_free(&packed);
  mt_buffer_free(&text);
  return json;
}
