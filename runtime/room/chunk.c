#include "room/chunk.h"

#include "base/hash.h"

#include <inttypes.h>

/* As in PNG, the high byte and the line ends show a file that was mangled as text. */
static const char signature[] = "\x89Moontick recording\r\n";
enum { FORMAT_VERSION = 2 };

static uint32_t header_check(uint8_t kind, uint32_t size) {
  return (size + kind + 1) * 0x9e3779b1u ^ kind;
}

void mt_chunk_write_signature(mt_buffer *out) {
  mt_buffer_append(out, signature, strlen(signature));
  mt_buffer_varint(out, FORMAT_VERSION);
}

bool mt_chunk_read_signature(mt_reader *reader, mt_error *error) {
  if (!mt_bytes_is(mt_read_bytes(reader, strlen(signature)), signature))
    return mt_fail(error, "this is not a Moontick recording; make one with `run --record` or "
                          "`sim --record`");
  uint64_t version = mt_read_varint(reader);
  if (version == 0)
    return mt_fail(error, "the recording is cut off before its first tick");
  if (version > FORMAT_VERSION)
    return mt_fail(error,
                   "the recording has format %" PRIu64 ", and this Moontick reads up to %d; "
                   "replay it with a newer one",
                   version, FORMAT_VERSION);
  return true;
}

void mt_chunk_write(mt_buffer *out, mt_chunk_kind kind, mt_bytes content) {
  mt_buffer_u8(out, kind);
  mt_buffer_u32(out, (uint32_t)content.size);
  mt_buffer_u32(out, header_check(kind, (uint32_t)content.size));
  mt_buffer_append(out, content.data, content.size);
  mt_buffer_u32(out, (uint32_t)mt_hash(content));
}

mt_chunk_result mt_chunk_read(mt_reader *reader, mt_item *chunk) {
  *chunk = (mt_item){.kind = mt_read_u8(reader)};
  uint32_t size = mt_read_u32(reader);
  uint32_t check = mt_read_u32(reader);
  if (!reader->failed && check != header_check(chunk->kind, size))
    return MT_CHUNK_DAMAGED;
  chunk->data = mt_read_bytes(reader, size);
  check = mt_read_u32(reader);
  if (reader->failed)
    return MT_CHUNK_CUT;
  return check == (uint32_t)mt_hash(chunk->data) ? MT_CHUNK_WHOLE : MT_CHUNK_DAMAGED;
}
