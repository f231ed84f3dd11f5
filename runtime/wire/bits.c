#include "wire/bits.h"

/* The loops here write through a copy of the writer, which can stay in registers: for all that the
 * compiler knows, each byte stored might change the original. */
static void take_position(mt_bit_writer *writer, const mt_bit_writer *copy) {
  writer->buffer.size = copy->buffer.size;
  writer->tail = copy->tail;
  writer->tail_count = copy->tail_count;
}

void mt_bits_put_numbers(mt_bit_writer *writer, const uint64_t *values, size_t count) {
  if (!mt_buffer_reserve(&writer->buffer, 8 * (count + 1)))
    return;
  mt_bit_writer copy = *writer;
  for (size_t i = 0; i < count; i++) {
    if (values[i] == 0) {
      mt_bits_put_reserved(&copy, 0, 4);
      continue;
    }
    unsigned length = 64 - (unsigned)__builtin_clzll(values[i]);
    uint64_t rest = values[i] ^ UINT64_C(1) << (length - 1);
    if (length < MT_BITS_LONG) {
      mt_bits_put_reserved(&copy, length | rest << 4, 3 + length);
    } else {
      mt_bits_put_reserved(&copy, MT_BITS_LONG | (length - MT_BITS_LONG) << 4, 10);
      mt_bits_put_reserved(&copy, rest, length - 1);
    }
  }
  take_position(writer, &copy);
}

void mt_bits_copy(mt_bit_writer *writer, mt_bytes bytes, size_t start, size_t count) {
  if (count == 0 || !mt_buffer_reserve(&writer->buffer, count / 8 + 9))
    return;
  mt_bit_writer copy = *writer;
  for (; start % 8 == 0 && count > 64 && start / 8 + 8 <= bytes.size; start += 64, count -= 64) {
    uint64_t word, stored;
    memcpy(&word, bytes.data + start / 8, 8);
    stored = htole64(copy.tail | le64toh(word) << copy.tail_count);
    memcpy(copy.buffer.data + copy.buffer.size, &stored, 8);
    copy.buffer.size += 8;
    copy.tail = le64toh(word) >> 1 >> (63 - copy.tail_count);
  }
  for (; count > MT_BITS_AT_ONCE; start += MT_BITS_AT_ONCE, count -= MT_BITS_AT_ONCE)
    mt_bits_put_reserved(&copy, mt_bits_lowest(mt_bits_peek(bytes, start), MT_BITS_AT_ONCE),
                         MT_BITS_AT_ONCE);
  mt_bits_put_reserved(&copy, mt_bits_lowest(mt_bits_peek(bytes, start), (unsigned)count),
                       (unsigned)count);
  take_position(writer, &copy);
}

void mt_bits_put_blob(mt_bit_writer *writer, mt_bytes bytes) {
  mt_bits_put_number(writer, bytes.size);
  mt_bits_copy(writer, bytes, 0, 8 * bytes.size);
}

mt_bytes mt_bits_get_blob(mt_bit_reader *reader, mt_buffer *out) {
  uint64_t size = mt_bits_get_number(reader);
  mt_buffer_clear(out);
  reader->failed |= size > reader->bytes.size || !mt_buffer_reserve(out, (size_t)size);
  while (!reader->failed && out->size < size)
    out->data[out->size++] = (uint8_t)mt_bits_get(reader, 8);
  return reader->failed ? (mt_bytes){0} : mt_buffer_bytes(out);
}
