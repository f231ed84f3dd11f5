/* Bytes: a borrowed span, a growing buffer to write into, and a reader to take them apart.
 *
 * Failure is sticky. A buffer that could not grow and a reader that ran past its end both set
 * `failed` and ignore later calls, so a run of writes or reads needs one check, at its end.
 * Numbers are little-endian whatever the host is. */
#ifndef MT_BASE_BUFFER_H
#define MT_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define MT_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

typedef struct mt_bytes {
  const uint8_t *data;
  size_t size;
} mt_bytes;

/* The arguments of a "%.*s". */
#define MT_BYTES_ARGS(bytes) (int)(bytes).size, (bytes).data ? (const char *)(bytes).data : ""

static inline mt_bytes mt_bytes_of(const void *data, size_t size) {
  return (mt_bytes){data, size};
}

static inline mt_bytes mt_bytes_of_text(const char *text) {
  return mt_bytes_of(text, text ? strlen(text) : 0);
}

static inline bool mt_bytes_equal(mt_bytes a, mt_bytes b) {
  return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool mt_bytes_is(mt_bytes bytes, const char *text) {
  return mt_bytes_equal(bytes, mt_bytes_of_text(text));
}

/* A copy with a zero byte after it, for the caller to free; NULL when out of memory. */
char *mt_bytes_copy(mt_bytes bytes);

/* All zeroes is an empty buffer. */
typedef struct mt_buffer {
  uint8_t *data;
  size_t size, capacity;
  bool failed;
} mt_buffer;

void mt_buffer_free(mt_buffer *buffer);

/* Gives back the spare capacity of one that is complete, and will be kept. */
void mt_buffer_shrink(mt_buffer *buffer);
bool mt_buffer_grow(mt_buffer *buffer, size_t more);

/* Empties the buffer and forgets a failure, but keeps the memory. */
static inline void mt_buffer_clear(mt_buffer *buffer) {
  buffer->size = 0;
  buffer->failed = false;
}

/* The same, for one that is filled over and over. Once it holds far less than it once did, it gives
 * its memory back. */
static inline void mt_buffer_recycle(mt_buffer *buffer) {
  enum { KEPT_BYTES = 4096, MOST_SPARE = 8 };
  if (buffer->size > 0 && buffer->capacity > KEPT_BYTES + MOST_SPARE * buffer->size)
    mt_buffer_free(buffer);
  mt_buffer_clear(buffer);
}

static inline mt_bytes mt_buffer_bytes(const mt_buffer *buffer) {
  return mt_bytes_of(buffer->data, buffer->size);
}

/* Makes room for `more` bytes after the last one. */
static inline bool mt_buffer_reserve(mt_buffer *buffer, size_t more) {
  return !buffer->failed &&
         (more <= buffer->capacity - buffer->size || mt_buffer_grow(buffer, more));
}

static inline void mt_buffer_append(mt_buffer *buffer, const void *data, size_t size) {
  if (size > 0 && mt_buffer_reserve(buffer, size)) {
    memcpy(buffer->data + buffer->size, data, size);
    buffer->size += size;
  }
}

static inline void mt_buffer_u8(mt_buffer *buffer, uint8_t value) {
  mt_buffer_append(buffer, &value, 1);
}

/* LEB128. */
static inline void mt_buffer_varint(mt_buffer *buffer, uint64_t value) {
  if (!mt_buffer_reserve(buffer, 10))
    return;
  uint8_t *at = buffer->data + buffer->size;
  for (; value >= 0x80; value >>= 7)
    *at++ = (uint8_t)(value | 0x80);
  *at++ = (uint8_t)value;
  buffer->size = (size_t)(at - buffer->data);
}

void mt_buffer_u32(mt_buffer *buffer, uint32_t value);
void mt_buffer_u64(mt_buffer *buffer, uint64_t value);
void mt_buffer_f64(mt_buffer *buffer, double value);
void mt_buffer_signed(mt_buffer *buffer, int64_t value); /* zigzag, then LEB128 */
void mt_buffer_sized(mt_buffer *buffer, mt_bytes bytes); /* a varint length, then the bytes */
void mt_buffer_printf(mt_buffer *buffer, const char *format, ...) MT_PRINTF(2);
void mt_buffer_vprintf(mt_buffer *buffer, const char *format, va_list arguments);

/* The content as a C string, good until the next write; "" after a failure. */
const char *mt_buffer_text(mt_buffer *buffer);

/* After a failure, every read gives zero or no bytes. */
typedef struct mt_reader {
  mt_bytes rest;
  bool failed;
} mt_reader;

static inline mt_reader mt_reader_of(mt_bytes bytes) {
  return (mt_reader){bytes, false};
}

static inline bool mt_reader_more(const mt_reader *reader) {
  return !reader->failed && reader->rest.size > 0;
}

static inline mt_bytes mt_read_bytes(mt_reader *reader, size_t size) {
  reader->failed |= size > reader->rest.size;
  if (reader->failed || size == 0)
    return (mt_bytes){0};
  mt_bytes taken = {reader->rest.data, size};
  reader->rest.data += size;
  reader->rest.size -= size;
  return taken;
}

static inline uint8_t mt_read_u8(mt_reader *reader) {
  mt_bytes byte = mt_read_bytes(reader, 1);
  return byte.size > 0 ? *byte.data : 0;
}

static inline uint64_t mt_read_varint(mt_reader *reader) {
  const uint8_t *bytes = reader->rest.data;
  size_t most = reader->failed ? 0 : reader->rest.size < 10 ? reader->rest.size : 10;
  uint64_t value = 0;
  for (size_t i = 0; i < most; i++) {
    value |= (uint64_t)(bytes[i] & 0x7f) << 7 * i;
    if (bytes[i] < 0x80) {
      reader->rest = mt_bytes_of(bytes + i + 1, reader->rest.size - i - 1);
      return value;
    }
  }
  reader->failed = true;
  return 0;
}

uint32_t mt_read_u32(mt_reader *reader);
uint64_t mt_read_u64(mt_reader *reader);
double mt_read_f64(mt_reader *reader);
int64_t mt_read_signed(mt_reader *reader);
mt_bytes mt_read_sized(mt_reader *reader);

/* A varint count of items that take at least a byte each. It fails if that many can't follow, so
 * the count is safe to allocate from. */
size_t mt_read_count(mt_reader *reader);

#endif
