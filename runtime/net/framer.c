#include "net/framer.h"

/* False while part of the header is still to come. */
static bool read_header(mt_framer *framer, mt_reader *input) {
  for (; framer->header_seen < MT_FRAME_HEADER_SIZE; framer->header_seen++) {
    if (!mt_reader_more(input))
      return false;
    framer->missing = framer->missing << 8 | mt_read_u8(input);
  }
  return true;
}

mt_bytes mt_framer_move(mt_buffer *partial, mt_buffer *scratch) {
  mt_buffer_free(scratch);
  *scratch = *partial;
  *partial = (mt_buffer){0};
  return mt_buffer_bytes(scratch);
}

mt_framing mt_framer_next(mt_framer *framer, mt_reader *input, size_t limit, mt_buffer *scratch,
                          mt_bytes *frame) {
  for (;;) {
    if (framer->header_seen < MT_FRAME_HEADER_SIZE) {
      if (!read_header(framer, input))
        return MT_FRAMING_NEEDS_MORE;
      framer->skipping = framer->missing > limit;
      if (framer->skipping)
        return MT_FRAMING_OVERSIZED;
    }
    size_t size = input->rest.size < framer->missing ? input->rest.size : framer->missing;
    *frame = mt_read_bytes(input, size);
    framer->missing -= (uint32_t)size;
    if (!framer->skipping && (framer->missing > 0 || framer->partial.size > 0)) {
      mt_buffer_append(&framer->partial, frame->data, frame->size);
      if (framer->partial.failed)
        return MT_FRAMING_NO_MEMORY;
      if (framer->missing == 0)
        *frame = mt_framer_move(&framer->partial, scratch);
    }
    if (framer->missing > 0)
      return MT_FRAMING_NEEDS_MORE;
    framer->header_seen = 0;
    if (!framer->skipping)
      return MT_FRAMING_FRAME;
  }
}
