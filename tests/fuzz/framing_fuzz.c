/* TCP's and WebSocket's framing: however a stream is cut into reads, it gives the same frames,
 * within the limit. */
#include <stdlib.h>

#include "net/websocket_framer.h"

enum { LIMIT = 100 };

typedef struct framers {
  bool is_websocket;
  mt_framer tcp;
  mt_websocket_framer websocket;
  mt_buffer scratch;
} framers;

/* False once the stream is broken. */
static bool tell_frames(framers *self, mt_reader input, mt_buffer *told) {
  for (mt_framing next = MT_FRAMING_FRAME; next != MT_FRAMING_NEEDS_MORE;) {
    mt_bytes frame = {0};
    next = self->is_websocket
               ? mt_websocket_framer_next(&self->websocket, &input, LIMIT, &self->scratch, &frame)
               : mt_framer_next(&self->tcp, &input, LIMIT, &self->scratch, &frame);
    if (next != MT_FRAMING_NEEDS_MORE)
      mt_buffer_u8(told, (uint8_t)next);
    if (next == MT_FRAMING_BROKEN)
      return false;
    if (next != MT_FRAMING_NEEDS_MORE && next != MT_FRAMING_OVERSIZED)
      mt_buffer_sized(told, frame);
    if (self->tcp.partial.size > LIMIT || self->websocket.partial.size > LIMIT ||
        (next == MT_FRAMING_FRAME && frame.size > LIMIT))
      abort();
  }
  if (mt_reader_more(&input))
    abort();
  return true;
}

static mt_buffer frames_of(mt_bytes stream, bool is_websocket, size_t read_size) {
  framers self = {.is_websocket = is_websocket};
  mt_buffer told = {0};
  for (mt_reader rest = mt_reader_of(stream); mt_reader_more(&rest);) {
    size_t size = rest.rest.size < read_size ? rest.rest.size : read_size;
    if (!tell_frames(&self, mt_reader_of(mt_read_bytes(&rest, size)), &told))
      break;
  }
  mt_buffer_free(&self.tcp.partial);
  mt_buffer_free(&self.websocket.partial);
  mt_buffer_free(&self.scratch);
  return told;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (size == 0)
    return 0;
  mt_bytes stream = mt_bytes_of(data + 1, size - 1);
  for (int is_websocket = 0; is_websocket < 2; is_websocket++) {
    mt_buffer whole = frames_of(stream, is_websocket, SIZE_MAX);
    mt_buffer cut = frames_of(stream, is_websocket, data[0] + 1u);
    if (!mt_bytes_equal(mt_buffer_bytes(&whole), mt_buffer_bytes(&cut)))
      abort();
    mt_buffer_free(&whole);
    mt_buffer_free(&cut);
  }
  return 0;
}
