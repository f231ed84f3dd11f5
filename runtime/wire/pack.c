#include "wire/pack.h"

#include <float.h>
#include <math.h>

static int append(void *out, const char *data, size_t size) {
  mt_buffer_append(out, data, size);
  return 0;
}

#define PACKER(out) (&(msgpack_packer){out, append})

void mt_pack_nil(mt_buffer *out) {
  msgpack_pack_nil(PACKER(out));
}

void mt_pack_bool(mt_buffer *out, bool value) {
  if (value)
    msgpack_pack_true(PACKER(out));
  else
    msgpack_pack_false(PACKER(out));
}

void mt_pack_int(mt_buffer *out, int64_t value) {
  msgpack_pack_int64(PACKER(out), value);
}

void mt_pack_float(mt_buffer *out, double value) {
  if (fabs(value) <= FLT_MAX && (float)value == value)
    msgpack_pack_float(PACKER(out), (float)value);
  else
    msgpack_pack_double(PACKER(out), value);
}

void mt_pack_number(mt_buffer *out, double value) {
  if (fabs(value) <= 0x1p53 && value == (double)(int64_t)value)
    mt_pack_int(out, (int64_t)value);
  else
    mt_pack_float(out, value);
}

void mt_pack_string(mt_buffer *out, mt_bytes text) {
  msgpack_pack_str(PACKER(out), text.size);
  mt_buffer_append(out, text.data, text.size);
}

void mt_pack_text(mt_buffer *out, const char *text) {
  if (text)
    mt_pack_string(out, mt_bytes_of_text(text));
  else
    mt_pack_nil(out);
}

void mt_pack_binary(mt_buffer *out, mt_bytes bytes) {
  msgpack_pack_bin(PACKER(out), bytes.size);
  mt_buffer_append(out, bytes.data, bytes.size);
}

void mt_pack_floats(mt_buffer *out, const double *values, size_t count) {
  mt_pack_array(out, count);
  for (size_t i = 0; i < count; i++)
    mt_pack_float(out, values[i]);
}

void mt_pack_raw(mt_buffer *out, mt_bytes packed) {
  if (packed.size > 0)
    mt_buffer_append(out, packed.data, packed.size);
  else
    mt_pack_nil(out);
}

void mt_pack_object(mt_buffer *out, const msgpack_object *object) {
  if (!object || object->type == MSGPACK_OBJECT_NIL) {
    mt_pack_nil(out);
  } else if (object->type == MSGPACK_OBJECT_BOOLEAN) {
    mt_pack_bool(out, object->via.boolean);
  } else if (object->type == MSGPACK_OBJECT_STR) {
    mt_pack_string(out, mt_bytes_of(object->via.str.ptr, object->via.str.size));
  } else if (object->type == MSGPACK_OBJECT_BIN) {
    mt_pack_binary(out, mt_bytes_of(object->via.bin.ptr, object->via.bin.size));
  } else if (object->type == MSGPACK_OBJECT_FLOAT32 || object->type == MSGPACK_OBJECT_FLOAT64) {
    mt_pack_float(out, object->via.f64);
  } else if (object->type == MSGPACK_OBJECT_ARRAY) {
    mt_pack_array(out, object->via.array.size);
    for (size_t i = 0; i < object->via.array.size; i++)
      mt_pack_object(out, &object->via.array.ptr[i]);
  } else if (object->type == MSGPACK_OBJECT_MAP) {
    mt_pack_map(out, object->via.map.size);
    for (size_t i = 0; i < object->via.map.size; i++) {
      mt_pack_object(out, &object->via.map.ptr[i].key);
      mt_pack_object(out, &object->via.map.ptr[i].val);
    }
  } else {
    mt_pack_int(out, object->via.i64);
  }
}

void mt_pack_array(mt_buffer *out, size_t count) {
  msgpack_pack_array(PACKER(out), count);
}

void mt_pack_map(mt_buffer *out, size_t count) {
  msgpack_pack_map(PACKER(out), count);
}

/* Moves the header that was packed at `end` to `start`. */
static void move_header(mt_buffer *out, size_t start, size_t end) {
  if (out->failed)
    return;
  uint8_t header[5];
  size_t size = out->size - end;
  memcpy(header, out->data + end, size);
  memmove(out->data + start + size, out->data + start, end - start);
  memcpy(out->data + start, header, size);
}

void mt_pack_array_at(mt_buffer *out, size_t start, size_t count) {
  size_t end = out->size;
  mt_pack_array(out, count);
  move_header(out, start, end);
}

void mt_pack_map_at(mt_buffer *out, size_t start, size_t count) {
  size_t end = out->size;
  mt_pack_map(out, count);
  move_header(out, start, end);
}

void mt_pack_key_bool(mt_buffer *out, const char *key, bool value) {
  mt_pack_text(out, key);
  mt_pack_bool(out, value);
}

void mt_pack_key_int(mt_buffer *out, const char *key, int64_t value) {
  mt_pack_text(out, key);
  mt_pack_int(out, value);
}

void mt_pack_key_number(mt_buffer *out, const char *key, double value) {
  mt_pack_text(out, key);
  mt_pack_number(out, value);
}

void mt_pack_key_text(mt_buffer *out, const char *key, const char *text) {
  mt_pack_text(out, key);
  mt_pack_text(out, text);
}

void mt_pack_key_raw(mt_buffer *out, const char *key, mt_bytes packed) {
  mt_pack_text(out, key);
  mt_pack_raw(out, packed);
}
