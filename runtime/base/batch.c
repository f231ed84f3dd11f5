#include "base/batch.h"

enum { LONGEST_HEADER = 1 + 10 + 10 };

bool mt_batch_add(mt_buffer *batch, uint8_t kind, uint64_t id, mt_bytes data) {
  if (!mt_buffer_reserve(batch, LONGEST_HEADER + data.size)) {
    batch->failed = false;
    return false;
  }
  mt_buffer_u8(batch, kind);
  mt_buffer_varint(batch, id);
  mt_buffer_sized(batch, data);
  return true;
}

bool mt_batch_next(mt_reader *reader, mt_item *item) {
  if (!mt_reader_more(reader))
    return false;
  item->kind = mt_read_u8(reader);
  item->id = mt_read_varint(reader);
  item->data = mt_read_sized(reader);
  return !reader->failed;
}
