/* Streams of bits, lowest first, and the number code of the compact form (docs/protocol.md).
 * Failure is sticky, as in base/buffer.h. */
#ifndef MT_WIRE_BITS_H
#define MT_WIRE_BITS_H

#include "base/buffer.h"

#include <endian.h>

enum {
  MT_BITS_AT_ONCE = 56,
  MT_BITS_LONG = 15, /* a length of this or more takes six further bits */
  MT_BITS_WIDEST_NUMBER = 53,
};

static inline uint64_t mt_bits_lowest(uint64_t word, unsigned count) {
  return word & ((UINT64_C(1) << count) - 1);
}

/* All zeroes is an empty one. Free its buffer. */
typedef struct mt_bit_writer {
  mt_buffer buffer; /* its `size` counts the whole bytes */
  uint64_t tail;    /* the bits after those, which are in the buffer's spare room too */
  unsigned tail_count;
} mt_bit_writer;

static inline void mt_bits_clear(mt_bit_writer *writer) {
  mt_buffer_clear(&writer->buffer);
  writer->tail = writer->tail_count = 0;
}

static inline size_t mt_bits_count(const mt_bit_writer *writer) {
  return 8 * writer->buffer.size + writer->tail_count;
}

/* With zero bits up to a whole byte. */
static inline mt_bytes mt_bits_bytes(const mt_bit_writer *writer) {
  return mt_bytes_of(writer->buffer.data, (mt_bits_count(writer) + 7) / 8);
}

/* As mt_bits_put, into a buffer that has 8 bytes to spare. */
static inline void mt_bits_put_reserved(mt_bit_writer *writer, uint64_t value, unsigned count) {
  uint64_t word = writer->tail | value << writer->tail_count, stored = htole64(word);
  unsigned total = writer->tail_count + count;
  uint8_t *at = writer->buffer.data + writer->buffer.size;
  writer->buffer.size += total / 8;
  writer->tail = word >> (total & ~7u);
  writer->tail_count = total % 8;
  memcpy(at, &stored, 8);
}

/* `value` must fit in `count` bits, MT_BITS_AT_ONCE at most. */
static inline void mt_bits_put(mt_bit_writer *writer, uint64_t value, unsigned count) {
  if (mt_buffer_reserve(&writer->buffer, 8))
    mt_bits_put_reserved(writer, value, count);
}

/* Returns the flag, so that what depends on it can follow in an `if`. */
static inline bool mt_bits_put_flag(mt_bit_writer *writer, bool flag) {
  mt_bits_put(writer, flag, 1);
  return flag;
}

/* Each below 2^53. The length, then all bits but the top one, which is known. */
void mt_bits_put_numbers(mt_bit_writer *writer, const uint64_t *values, size_t count);

static inline void mt_bits_put_number(mt_bit_writer *writer, uint64_t value) {
  if (value >> (MT_BITS_LONG - 1)) {
    mt_bits_put_numbers(writer, &value, 1);
    return;
  }
  unsigned rest_count = 63 - (unsigned)__builtin_clzll(value | 1);
  mt_bits_put(writer, (rest_count + (value > 0)) | mt_bits_lowest(value, rest_count) << 4,
              4 + rest_count);
}

/* The number that stands for a signed one. */
static inline uint64_t mt_bits_zigzag(int64_t value) {
  return ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0);
}

static inline void mt_bits_put_signed(mt_bit_writer *writer, int64_t value) {
  mt_bits_put_number(writer, mt_bits_zigzag(value));
}

void mt_bits_put_blob(mt_bit_writer *writer, mt_bytes bytes);

/* At least MT_BITS_AT_ONCE bits from bit `at` on; zeroes past the end. */
static inline uint64_t mt_bits_peek(mt_bytes bytes, size_t at) {
  uint64_t word = 0;
  if (at / 8 + 8 <= bytes.size) {
    memcpy(&word, bytes.data + at / 8, 8);
    return le64toh(word) >> at % 8;
  }
  if (at / 8 >= bytes.size)
    return 0;
  if (bytes.size >= 8) {
    memcpy(&word, bytes.data + bytes.size - 8, 8);
    return le64toh(word) >> (at - 8 * (bytes.size - 8));
  }
  for (size_t i = 0; i < bytes.size; i++)
    word |= (uint64_t)bytes.data[i] << (8 * i);
  return word >> at;
}

/* Appends `count` bits of `bytes`, from bit `start`; zeroes past the end. */
void mt_bits_copy(mt_bit_writer *writer, mt_bytes bytes, size_t start, size_t count);

typedef struct mt_bit_reader {
  mt_bytes bytes;
  size_t at; /* in bits */
  bool failed;
} mt_bit_reader;

static inline bool mt_bits_skip(mt_bit_reader *reader, size_t count) {
  reader->failed |= count > 8 * reader->bytes.size - reader->at;
  reader->at += reader->failed ? 0 : count;
  return !reader->failed;
}

/* MT_BITS_AT_ONCE at most. Zero after a failure. */
static inline uint64_t mt_bits_get(mt_bit_reader *reader, unsigned count) {
  uint64_t word = mt_bits_peek(reader->bytes, reader->at);
  return mt_bits_skip(reader, count) ? mt_bits_lowest(word, count) : 0;
}

static inline bool mt_bits_get_flag(mt_bit_reader *reader) {
  return mt_bits_get(reader, 1);
}

static inline uint64_t mt_bits_get_number(mt_bit_reader *reader) {
  uint64_t word = mt_bits_peek(reader->bytes, reader->at), rest = word >> 4;
  unsigned length = word & 15, head = 4;
  if (length == MT_BITS_LONG) {
    length += rest & 63;
    head = 10;
    reader->failed |= length > MT_BITS_WIDEST_NUMBER;
    rest = mt_bits_peek(reader->bytes, reader->at + head);
  }
  if (!mt_bits_skip(reader, head + length - (length > 0)) || length == 0)
    return 0;
  uint64_t top = UINT64_C(1) << (length - 1);
  return top | (rest & (top - 1));
}

/* Fails, giving 0, for a number above `most`. */
static inline uint32_t mt_bits_get_up_to(mt_bit_reader *reader, uint32_t most) {
  uint64_t value = mt_bits_get_number(reader);
  reader->failed |= value > most;
  return reader->failed ? 0 : (uint32_t)value;
}

static inline int64_t mt_bits_get_signed(mt_bit_reader *reader) {
  uint64_t zigzag = mt_bits_get_number(reader);
  return (int64_t)((zigzag >> 1) ^ (zigzag & 1 ? UINT64_MAX : 0));
}

/* Replaces the buffer's content, and returns it. Running out of memory fails the reader. */
mt_bytes mt_bits_get_blob(mt_bit_reader *reader, mt_buffer *out);

#endif
