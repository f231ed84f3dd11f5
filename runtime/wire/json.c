#include "wire/json.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

static json_t *hex_of(mt_bytes bytes) {
  mt_buffer hex = {0};
  for (size_t i = 0; i < bytes.size; i++)
    mt_buffer_printf(&hex, "%02x", bytes.data[i]);
  const char *text = mt_buffer_text(&hex);
  json_t *json = hex.failed ? NULL : json_string(text);
  mt_buffer_free(&hex);
  return json;
}

static bool add_pair(json_t *object, const msgpack_object_kv *pair) {
  json_t *key = mt_json_of_object(&pair->key);
  char *printed = json_is_string(key) ? NULL : json_dumps(key, JSON_ENCODE_ANY | JSON_COMPACT);
  const char *name = printed ? printed : json_string_value(key);
  bool added = name && json_object_set_new(object, name, mt_json_of_object(&pair->val)) == 0;
  free(printed);
  json_decref(key);
  return added;
}

static json_t *container_of(const msgpack_object *object) {
  bool is_map = object->type == MSGPACK_OBJECT_MAP;
  json_t *json = is_map ? json_object() : json_array();
  size_t count = is_map ? object->via.map.size : object->via.array.size;
  for (size_t i = 0; json && i < count; i++) {
    if (is_map ? !add_pair(json, &object->via.map.ptr[i])
               : json_array_append_new(json, mt_json_of_object(mt_list_at(object, i))) != 0) {
      json_decref(json);
      return NULL;
    }
  }
  return json;
}

json_t *mt_json_of_object(const msgpack_object *object) {
  mt_bytes content = mt_object_bytes(object);
  switch (object ? object->type : MSGPACK_OBJECT_NIL) {
  case MSGPACK_OBJECT_BOOLEAN:
    return json_boolean(object->via.boolean);
  case MSGPACK_OBJECT_POSITIVE_INTEGER:
  case MSGPACK_OBJECT_NEGATIVE_INTEGER:
    return json_integer(object->via.i64);
  case MSGPACK_OBJECT_FLOAT32:
  case MSGPACK_OBJECT_FLOAT64:
    return json_real(object->via.f64);
  case MSGPACK_OBJECT_STR:
    return json_stringn((const char *)content.data, content.size);
  case MSGPACK_OBJECT_BIN:
    return hex_of(content);
  case MSGPACK_OBJECT_ARRAY:
  case MSGPACK_OBJECT_MAP:
    return container_of(object);
  default:
    return json_null();
  }
}

json_t *mt_json_of_packed(mt_bytes packed, mt_error *error) {
  mt_unpacker unpacker = {0};
  const msgpack_object *object = mt_unpack(&unpacker, packed, error);
  json_t *json = object ? mt_json_of_object(object) : NULL;
  if (object && !json)
    mt_fail_memory(error);
  mt_unpacker_free(&unpacker);
  return json;
}

/* A name that begins with a dollar sign could be taken for one of our own. */
static bool has_plain_names(const msgpack_object_map *map) {
  for (size_t i = 0; i < map->size; i++) {
    mt_bytes name = mt_object_bytes(&map->ptr[i].key);
    if (map->ptr[i].key.type != MSGPACK_OBJECT_STR ||
        (name.size > 0 && (name.data[0] == '$' || memchr(name.data, 0, name.size))))
      return false;
  }
  return true;
}

static json_t *exact_of(const msgpack_object *object) {
  bool is_map = object->type == MSGPACK_OBJECT_MAP;
  if (object->type == MSGPACK_OBJECT_BIN)
    return json_pack("{so}", "$hex", hex_of(mt_object_bytes(object)));
  if (!is_map && object->type != MSGPACK_OBJECT_ARRAY)
    return mt_json_of_object(object);
  bool named = is_map && has_plain_names(&object->via.map);
  json_t *json = named ? json_object() : json_array();
  size_t count = is_map ? object->via.map.size : object->via.array.size;
  for (size_t i = 0; json && i < count; i++) {
    json_t *key = is_map ? exact_of(&object->via.map.ptr[i].key) : NULL;
    json_t *value = exact_of(is_map ? &object->via.map.ptr[i].val : mt_list_at(object, i));
    int status = named    ? json_object_set(json, json_string_value(key), value)
                 : is_map ? json_array_append_new(json, json_pack("[OO]", key, value))
                          : json_array_append(json, value);
    json_decref(key);
    json_decref(value);
    if (status != 0) {
      json_decref(json);
      return NULL;
    }
  }
  return is_map && !named ? json_pack("{so}", "$pairs", json) : json;
}

json_t *mt_json_exact(mt_bytes packed) {
  mt_unpacker unpacker = {0};
  const msgpack_object *object = mt_unpack(&unpacker, packed, NULL);
  json_t *json = object ? exact_of(object) : NULL;
  mt_unpacker_free(&unpacker);
  return json;
}

static bool prints_exactly(const json_t *json, int digits) {
  if (json_is_real(json)) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, json_real_value(json));
    return strtod(text, NULL) == json_real_value(json);
  }
  const char *key;
  const json_t *value;
  json_object_foreach((json_t *)json, key, value) {
    if (!prints_exactly(value, digits))
      return false;
  }
  for (size_t i = 0; i < json_array_size(json); i++) {
    if (!prints_exactly(json_array_get(json, i), digits))
      return false;
  }
  return true;
}

size_t mt_json_precision(const json_t *json) {
  int digits = DBL_DIG;
  while (digits < DBL_DECIMAL_DIG && !prints_exactly(json, digits))
    digits++;
  return JSON_REAL_PRECISION((size_t)digits);
}

void mt_json_pack(const json_t *json, mt_buffer *out) {
  if (json_is_object(json)) {
    const char *key;
    const json_t *value;
    mt_pack_map(out, json_object_size(json));
    json_object_foreach((json_t *)json, key, value) {
      mt_pack_text(out, key);
      mt_json_pack(value, out);
    }
  } else if (json_is_array(json)) {
    mt_pack_array(out, json_array_size(json));
    for (size_t i = 0; i < json_array_size(json); i++)
      mt_json_pack(json_array_get(json, i), out);
  } else if (json_is_string(json)) {
    mt_pack_string(out, mt_bytes_of(json_string_value(json), json_string_length(json)));
  } else if (json_is_integer(json)) {
    mt_pack_int(out, json_integer_value(json));
  } else if (json_is_real(json)) {
    mt_pack_float(out, json_real_value(json));
  } else if (json_is_boolean(json)) {
    mt_pack_bool(out, json_is_true(json));
  } else {
    mt_pack_nil(out);
  }
}

static bool pack_hex(const json_t *hex, mt_buffer *out, mt_error *error) {
  const char *digits = json_string_value(hex);
  size_t size = json_string_length(hex);
  if (!digits || size % 2 != 0 || strspn(digits, "0123456789abcdefABCDEF") != size)
    return mt_fail(error, "$hex takes a string of pairs of hex digits");
  mt_buffer bytes = {0};
  for (size_t i = 0; i < size; i += 2)
    mt_buffer_u8(&bytes, (uint8_t)strtol((char[]){digits[i], digits[i + 1], '\0'}, NULL, 16));
  mt_pack_binary(out, mt_buffer_bytes(&bytes));
  out->failed |= bytes.failed;
  mt_buffer_free(&bytes);
  return true;
}

static bool pack_pairs(const json_t *pairs, mt_buffer *out, mt_error *error) {
  bool good = json_is_array(pairs);
  mt_pack_map(out, json_array_size(pairs));
  for (size_t i = 0; good && i < json_array_size(pairs); i++) {
    const json_t *pair = json_array_get(pairs, i), *key = json_array_get(pair, 0);
    good = json_array_size(pair) == 2 && !json_is_null(key) && !json_is_array(key) &&
           (!json_is_object(key) || json_object_get(key, "$hex"));
    if (good && (!mt_json_pack_exact(key, out, error) ||
                 !mt_json_pack_exact(json_array_get(pair, 1), out, error)))
      return false;
  }
  return good ||
         mt_fail(error, "$pairs takes a list of [key, value], with no table or null as a key");
}

bool mt_json_pack_exact(const json_t *json, mt_buffer *out, mt_error *error) {
  bool is_lone = json_object_size(json) == 1, good = true;
  if (is_lone && json_object_get(json, "$hex")) {
    good = pack_hex(json_object_get(json, "$hex"), out, error);
  } else if (is_lone && json_object_get(json, "$pairs")) {
    good = pack_pairs(json_object_get(json, "$pairs"), out, error);
  } else if (json_is_object(json)) {
    const char *key;
    const json_t *value;
    mt_pack_map(out, json_object_size(json));
    json_object_foreach((json_t *)json, key, value) {
      mt_pack_text(out, key);
      good = good && mt_json_pack_exact(value, out, error);
    }
  } else if (json_is_array(json)) {
    mt_pack_array(out, json_array_size(json));
    for (size_t i = 0; good && i < json_array_size(json); i++)
      good = mt_json_pack_exact(json_array_get(json, i), out, error);
  } else {
    mt_json_pack(json, out);
  }
  return good && (!out->failed || mt_fail_memory(error));
}

bool mt_json_parse(mt_bytes text, mt_buffer *packed, mt_error *error) {
  if (text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0)
    text = mt_bytes_of(text.data + 3, text.size - 3);
  json_error_t problem;
  json_t *json = json_loadb(text.data ? (const char *)text.data : "", text.size,
                            JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
  if (!json)
    return mt_fail(error, "not JSON, at line %d: %s", problem.line, problem.text);
  mt_json_pack(json, packed);
  json_decref(json);
  return !packed->failed || mt_fail_memory(error);
}

static int append(const char *data, size_t size, void *text) {
  mt_buffer_append(text, data, size);
  return 0;
}

bool mt_json_dump(const json_t *json, size_t flags, mt_buffer *text) {
  if (!(flags & JSON_REAL_PRECISION(~0u)))
    flags |= mt_json_precision(json);
  return json_dump_callback(json, append, text, flags | JSON_ENCODE_ANY) == 0 && !text->failed;
}

bool mt_json_print(mt_bytes packed, size_t flags, mt_buffer *text, mt_error *error) {
  json_t *json = mt_json_of_packed(packed, error);
  if (!json)
    return false;
  bool printed = mt_json_dump(json, flags, text);
  json_decref(json);
  return printed || mt_fail_memory(error);
}
