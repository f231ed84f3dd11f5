#include "wire/bits.h"

void mt_bits_copy(mt_bit_writer *writer, mt_bytes bytes, size_t start, size_t count) {
  mt_bit_reader reader = {.bytes = bytes, .at = start};
  while (count > 0) {
    unsigned chunk = count < MT_BITS_AT_ONCE ? (unsigned)count : MT_BITS_AT_ONCE;
    mt_bits_put(writer, mt_bits_get(&reader, chunk), chunk);
    count -= chunk;
  }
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
