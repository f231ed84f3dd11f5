/* Cuts a stream into frames, each a 4-byte big-endian length and that many bytes, wherever the
 * reads happen to split it. A frame that arrives whole isn't copied. */
#ifndef MT_NET_FRAMER_H
#define MT_NET_FRAMER_H

#include "base/buffer.h"

enum { MT_FRAME_HEADER_SIZE = 4 };

/* All zeroes is one at the start of a stream. */
typedef struct mt_framer {
  uint8_t header_seen;
  bool skipping;
  uint32_t missing;  /* of the frame's bytes; while its header is read, the length so far */
  mt_buffer partial; /* its owner frees this */
} mt_framer;

typedef enum mt_framing {
  MT_FRAMING_NEEDS_MORE,
  MT_FRAMING_FRAME,
  MT_FRAMING_OVERSIZED, /* told as soon as the length is known; the frame is then skipped */
  MT_FRAMING_NO_MEMORY,
  /* Only WebSocket has the rest. The first three come with their payload. */
  MT_FRAMING_PING,
  MT_FRAMING_PONG,
  MT_FRAMING_CLOSE,
  MT_FRAMING_BROKEN,
} mt_framing;

/* Consumes `input` up to the next thing to tell. `frame` is good until the next call with the same
 * `scratch`, which framers share so that none keeps memory between frames. */
mt_framing mt_framer_next(mt_framer *framer, mt_reader *input, size_t limit, mt_buffer *scratch,
                          mt_bytes *frame);

/* For framers: moves a frame that is now whole to `scratch`, and returns it. */
mt_bytes mt_framer_move(mt_buffer *partial, mt_buffer *scratch);

#endif
