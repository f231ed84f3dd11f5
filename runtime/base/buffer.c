#include "base/buffer.h"

#include <endian.h>
#include <stdio.h>
#include <stdlib.h>

char *mt_bytes_copy(mt_bytes bytes) {
  char *copy = malloc(bytes.size + 1);
  if (!copy)
    return NULL;
  if (bytes.size > 0)
    memcpy(copy, bytes.data, bytes.size);
  copy[bytes.size] = '\0';
  return copy;
}

void mt_buffer_free(mt_buffer *buffer) {
  free(buffer->data);
  *buffer = (mt_buffer){0};
}

bool mt_buffer_grow(mt_buffer *buffer, size_t more) {
  uint8_t *data = NULL;
  size_t capacity = buffer->capacity ? buffer->capacity : 64;
  if (more <= SIZE_MAX / 4 - buffer->size) {
    while (capacity < buffer->size + more)
      capacity *= 2;
    data = realloc(buffer->data, capacity);
  }
  if (!data) {
    buffer->failed = true;
    return false;
  }
  buffer->data = data;
  buffer->capacity = capacity;
  return true;
}

/* It moves, since realloc would leave a tail that is too small for the next buffer to grow in. */
void mt_buffer_shrink(mt_buffer *buffer) {
  uint8_t *data = buffer->size > 0 && buffer->size < buffer->capacity ? malloc(buffer->size) : NULL;
  if (data) {
    memcpy(data, buffer->data, buffer->size);
    free(buffer->data);
    buffer->data = data;
    buffer->capacity = buffer->size;
  }
}

void mt_buffer_u32(mt_buffer *buffer, uint32_t value) {
  mt_buffer_append(buffer, &(uint32_t){htole32(value)}, sizeof value);
}

void mt_buffer_u64(mt_buffer *buffer, uint64_t value) {
  mt_buffer_append(buffer, &(uint64_t){htole64(value)}, sizeof value);
}

void mt_buffer_f64(mt_buffer *buffer, double value) {
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  mt_buffer_u64(buffer, bits);
}

void mt_buffer_signed(mt_buffer *buffer, int64_t value) {
  mt_buffer_varint(buffer, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

void mt_buffer_sized(mt_buffer *buffer, mt_bytes bytes) {
  mt_buffer_varint(buffer, bytes.size);
  mt_buffer_append(buffer, bytes.data, bytes.size);
}

void mt_buffer_vprintf(mt_buffer *buffer, const char *format, va_list arguments) {
  va_list measured;
  va_copy(measured, arguments);
  int size = vsnprintf(NULL, 0, format, measured);
  va_end(measured);
  if (size < 0 || !mt_buffer_reserve(buffer, (size_t)size + 1))
    return;
  vsnprintf((char *)buffer->data + buffer->size, (size_t)size + 1, format, arguments);
  buffer->size += (size_t)size;
}

void mt_buffer_printf(mt_buffer *buffer, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  mt_buffer_vprintf(buffer, format, arguments);
  va_end(arguments);
}

const char *mt_buffer_text(mt_buffer *buffer) {
  if (!mt_buffer_reserve(buffer, 1))
    return "";
  buffer->data[buffer->size] = '\0';
  return (const char *)buffer->data;
}

static inline uint64_t read_little_endian(mt_reader *reader, size_t size) {
  mt_bytes bytes = mt_read_bytes(reader, size);
  uint64_t value = 0;
  if (bytes.size > 0)
    memcpy(&value, bytes.data, size);
  return le64toh(value);
}

uint32_t mt_read_u32(mt_reader *reader) {
  return (uint32_t)read_little_endian(reader, 4);
}

uint64_t mt_read_u64(mt_reader *reader) {
  return read_little_endian(reader, 8);
}

double mt_read_f64(mt_reader *reader) {
  uint64_t bits = mt_read_u64(reader);
  double value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

int64_t mt_read_signed(mt_reader *reader) {
  uint64_t zigzag = mt_read_varint(reader);
  return (int64_t)((zigzag >> 1) ^ (zigzag & 1 ? UINT64_MAX : 0));
}

size_t mt_read_count(mt_reader *reader) {
  uint64_t count = mt_read_varint(reader);
  reader->failed |= count > reader->rest.size;
  return reader->failed ? 0 : (size_t)count;
}

mt_bytes mt_read_sized(mt_reader *reader) {
  return mt_read_bytes(reader, mt_read_count(reader));
}
