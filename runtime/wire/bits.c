#include "wire/bits.h"

uint64_t mt_bits_get_long_number(mt_bit_reader *reader) {
  unsigned length = MT_BITS_LONG + (unsigned)(mt_bits_get(reader, 10) >> 4);
  reader->failed |= length > MT_BITS_WIDEST_NUMBER;
  uint64_t rest = reader->failed ? 0 : mt_bits_get(reader, length - 1);
  return reader->failed ? 0 : UINT64_C(1) << (length - 1) | rest;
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
