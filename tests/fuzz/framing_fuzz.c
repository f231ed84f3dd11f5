/* TCP framing: however a stream is cut into reads, it gives the same frames, within the limit. */
#include <stdlib.h>

#include "net/framer.h"

enum { LIMIT = 100 };

static mt_buffer frames_of(mt_bytes stream, size_t read_size) {
  mt_framer framer = {0};
  mt_buffer told = {0};
  for (mt_reader rest = mt_reader_of(stream); mt_reader_more(&rest);) {
    size_t size = rest.rest.size < read_size ? rest.rest.size : read_size;
    mt_reader input = mt_reader_of(mt_read_bytes(&rest, size));
    mt_bytes frame;
    mt_framing next;
    while ((next = mt_framer_next(&framer, &input, LIMIT, &frame)) != MT_FRAMING_NEEDS_MORE) {
      mt_buffer_u8(&told, (uint8_t)next);
      if (next == MT_FRAMING_FRAME)
        mt_buffer_sized(&told, frame);
    }
    if (mt_reader_more(&input) || framer.partial.size > LIMIT)
      abort();
  }
  mt_buffer_free(&framer.partial);
  return told;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  mt_bytes stream = mt_bytes_of(data + 1, size - 1);
  mt_buffer whole = frames_of(stream, SIZE_MAX), cut = frames_of(stream, data[0] + 1u);
  if (!mt_bytes_equal(mt_buffer_bytes(&whole), mt_buffer_bytes(&cut)))
    abort();
  mt_buffer_free(&whole);
  mt_buffer_free(&cut);
  return 0;
}
