#include "wire/unpack.h"

#include "base/text.h"
#include "wire/token.h"

#include <math.h>

static const char *flaw_of(mt_token token) {
  switch (token.type) {
  case MT_TOKEN_HUGE_INTEGER:
    return "an integer is past 64 signed bits";
  case MT_TOKEN_FLOAT:
    return isfinite(token.number) ? NULL : "a number is NaN or infinite";
  case MT_TOKEN_STRING:
    return mt_text_is_utf8(token.content) ? NULL : "a string is not UTF-8; send raw bytes as bin";
  case MT_TOKEN_EXTENSION:
    return "MessagePack extension types are not supported";
  default:
    return NULL;
  }
}

bool mt_unpack_scan(mt_bytes bytes, unsigned max_depth, mt_error *error) {
  if (max_depth > MT_UNPACK_MAX_DEPTH)
    max_depth = MT_UNPACK_MAX_DEPTH;
  mt_reader reader = mt_reader_of(bytes);
  uint64_t missing[MT_UNPACK_MAX_DEPTH + 1] = {1}; /* values still to come at each depth */
  unsigned depth = 0;
  while (missing[depth] > 0) {
    mt_token token = mt_token_read(&reader);
    const char *flaw = reader.failed ? "the MessagePack data is cut short" : flaw_of(token);
    if (flaw)
      return mt_fail(error, "%s", flaw);
    missing[depth]--;
    if (token.type == MT_TOKEN_ARRAY || token.type == MT_TOKEN_MAP) {
      if (depth == max_depth)
        return mt_fail(error, "the data is nested past the depth limit of %u", max_depth);
      missing[++depth] = mt_token_children(token);
    }
    while (depth > 0 && missing[depth] == 0)
      depth--;
  }
  if (reader.rest.size > 0)
    return mt_fail(error, "%zu trailing bytes follow the MessagePack value", reader.rest.size);
  return true;
}

mt_bytes mt_unpack_skip(mt_reader *reader) {
  mt_bytes start = reader->rest;
  for (uint64_t missing = 1; missing > 0 && !reader->failed; missing--) {
    mt_token token = mt_token_read(reader);
    reader->failed |= token.type == MT_TOKEN_EXTENSION;
    missing += mt_token_children(token);
  }
  return reader->failed ? (mt_bytes){0} : mt_bytes_of(start.data, start.size - reader->rest.size);
}

static bool build(mt_arena *arena, mt_reader *reader, msgpack_object *out);

static void *allocate_items(mt_arena *arena, size_t count, size_t size) {
  return count > 0 && count <= SIZE_MAX / size ? mt_arena_allocate(arena, count * size) : NULL;
}

static bool build_array(mt_arena *arena, mt_reader *reader, uint32_t count, msgpack_object *out) {
  msgpack_object *items = allocate_items(arena, count, sizeof *items);
  *out = (msgpack_object){MSGPACK_OBJECT_ARRAY, .via.array = {count, items}};
  for (uint32_t i = 0; i < count; i++)
    if (!items || !build(arena, reader, &items[i]))
      return false;
  return true;
}

static bool build_map(mt_arena *arena, mt_reader *reader, uint32_t count, msgpack_object *out) {
  msgpack_object_kv *pairs = allocate_items(arena, count, sizeof *pairs);
  *out = (msgpack_object){MSGPACK_OBJECT_MAP, .via.map = {count, pairs}};
  for (uint32_t i = 0; i < count; i++)
    if (!pairs || !build(arena, reader, &pairs[i].key) || !build(arena, reader, &pairs[i].val))
      return false;
  return true;
}

/* From bytes that passed the scan, so it fails only for want of memory. */
static bool build(mt_arena *arena, mt_reader *reader, msgpack_object *out) {
  size_t before = reader->rest.size;
  mt_token token = mt_token_read(reader);
  msgpack_object_str content = {(uint32_t)token.content.size,
                                token.content.data ? (const char *)token.content.data : ""};
  switch (token.type) {
  case MT_TOKEN_ARRAY:
    return build_array(arena, reader, token.count, out);
  case MT_TOKEN_MAP:
    return build_map(arena, reader, token.count, out);
  case MT_TOKEN_BOOL:
    *out = (msgpack_object){MSGPACK_OBJECT_BOOLEAN, .via.boolean = token.number != 0};
    return true;
  case MT_TOKEN_INTEGER:
    out->type =
        token.integer < 0 ? MSGPACK_OBJECT_NEGATIVE_INTEGER : MSGPACK_OBJECT_POSITIVE_INTEGER;
    out->via.i64 = token.integer;
    return true;
  case MT_TOKEN_FLOAT:
    out->type = before - reader->rest.size > sizeof(double) ? MSGPACK_OBJECT_FLOAT64
                                                            : MSGPACK_OBJECT_FLOAT32;
    out->via.f64 = token.number;
    return true;
  case MT_TOKEN_STRING:
    *out = (msgpack_object){MSGPACK_OBJECT_STR, .via.str = content};
    return true;
  case MT_TOKEN_BINARY:
    *out = (msgpack_object){MSGPACK_OBJECT_BIN, .via.bin = {content.size, content.ptr}};
    return true;
  default:
    *out = (msgpack_object){.type = MSGPACK_OBJECT_NIL};
    return true;
  }
}

const msgpack_object *mt_unpack(mt_unpacker *unpacker, mt_bytes bytes, mt_error *error) {
  if (!mt_unpack_scan(bytes, MT_UNPACK_MAX_DEPTH, error))
    return NULL;
  mt_arena_clear(&unpacker->arena);
  mt_reader reader = mt_reader_of(bytes);
  if (build(&unpacker->arena, &reader, &unpacker->root))
    return &unpacker->root;
  mt_fail_memory(error);
  return NULL;
}

void mt_unpacker_free(mt_unpacker *unpacker) {
  mt_arena_free(&unpacker->arena);
  *unpacker = (mt_unpacker){0};
}

static msgpack_object_type type_of(const msgpack_object *object) {
  return object ? object->type : MSGPACK_OBJECT_NIL;
}

bool mt_object_is_nil(const msgpack_object *object) {
  return type_of(object) == MSGPACK_OBJECT_NIL;
}

bool mt_object_is_map(const msgpack_object *object) {
  return type_of(object) == MSGPACK_OBJECT_MAP ||
         (type_of(object) == MSGPACK_OBJECT_ARRAY && object->via.array.size == 0);
}

bool mt_object_number(const msgpack_object *object, double *out) {
  switch (type_of(object)) {
  case MSGPACK_OBJECT_POSITIVE_INTEGER:
  case MSGPACK_OBJECT_NEGATIVE_INTEGER:
    *out = (double)object->via.i64;
    return true;
  case MSGPACK_OBJECT_FLOAT32:
  case MSGPACK_OBJECT_FLOAT64:
    *out = object->via.f64;
    return true;
  default:
    return false;
  }
}

bool mt_object_int(const msgpack_object *object, int64_t *out) {
  double number;
  if (type_of(object) == MSGPACK_OBJECT_POSITIVE_INTEGER ||
      type_of(object) == MSGPACK_OBJECT_NEGATIVE_INTEGER)
    *out = object->via.i64;
  else if (mt_object_number(object, &number) && number == floor(number) && fabs(number) < 0x1p63)
    *out = (int64_t)number;
  else
    return false;
  return true;
}

bool mt_object_floats(const msgpack_object *array, double *out, size_t count) {
  double ignored;
  if (mt_list_count(array) != count)
    return false;
  for (size_t i = 0; i < count; i++)
    if (!mt_object_number(mt_list_at(array, i), &ignored))
      return false;
  for (size_t i = 0; i < count; i++)
    mt_object_number(mt_list_at(array, i), &out[i]);
  return true;
}

mt_bytes mt_object_bytes(const msgpack_object *object) {
  if (type_of(object) == MSGPACK_OBJECT_STR)
    return mt_bytes_of(object->via.str.size ? object->via.str.ptr : "", object->via.str.size);
  if (type_of(object) == MSGPACK_OBJECT_BIN)
    return mt_bytes_of(object->via.bin.size ? object->via.bin.ptr : "", object->via.bin.size);
  return (mt_bytes){0};
}

const char *mt_object_type_name(const msgpack_object *object) {
  switch (type_of(object)) {
  case MSGPACK_OBJECT_NIL:
    return "nil";
  case MSGPACK_OBJECT_BOOLEAN:
    return "a boolean";
  case MSGPACK_OBJECT_STR:
    return "a string";
  case MSGPACK_OBJECT_BIN:
    return "raw bytes";
  case MSGPACK_OBJECT_ARRAY:
    return "a list";
  case MSGPACK_OBJECT_MAP:
    return "a map";
  default:
    return "a number";
  }
}

size_t mt_list_count(const msgpack_object *array) {
  return type_of(array) == MSGPACK_OBJECT_ARRAY ? array->via.array.size : 0;
}

const msgpack_object *mt_list_at(const msgpack_object *array, size_t index) {
  return index < mt_list_count(array) ? &array->via.array.ptr[index] : NULL;
}

const msgpack_object *mt_map_get(const msgpack_object *map, const char *key) {
  if (type_of(map) != MSGPACK_OBJECT_MAP)
    return NULL;
  mt_bytes wanted = mt_bytes_of_text(key);
  for (size_t i = 0; i < map->via.map.size; i++) {
    const msgpack_object_kv *pair = &map->via.map.ptr[i];
    if (mt_bytes_equal(mt_object_bytes(&pair->key), wanted))
      return mt_object_is_nil(&pair->val) ? NULL : &pair->val;
  }
  return NULL;
}

bool mt_map_bool(const msgpack_object *map, const char *key, bool fallback) {
  const msgpack_object *value = mt_map_get(map, key);
  return type_of(value) == MSGPACK_OBJECT_BOOLEAN ? value->via.boolean : fallback;
}

int64_t mt_map_int(const msgpack_object *map, const char *key, int64_t fallback) {
  mt_object_int(mt_map_get(map, key), &fallback);
  return fallback;
}

double mt_map_number(const msgpack_object *map, const char *key, double fallback) {
  mt_object_number(mt_map_get(map, key), &fallback);
  return fallback;
}

mt_bytes mt_map_bytes(const msgpack_object *map, const char *key) {
  return mt_object_bytes(mt_map_get(map, key));
}
