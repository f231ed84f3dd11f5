/* WebSocket's frames (RFC 6455) at the server's end, wherever the reads happen to split them. */
#ifndef MT_NET_WEBSOCKET_FRAMER_H
#define MT_NET_WEBSOCKET_FRAMER_H

#include "net/framer.h"

/* The first byte of a frame. */
enum {
  MT_WEBSOCKET_CONTINUATION = 0x00,
  MT_WEBSOCKET_TEXT = 0x01,
  MT_WEBSOCKET_BINARY = 0x02,
  MT_WEBSOCKET_CLOSE = 0x08,
  MT_WEBSOCKET_PING = 0x09,
  MT_WEBSOCKET_PONG = 0x0a,
  MT_WEBSOCKET_FINAL = 0x80,
};

enum { MT_WEBSOCKET_MASK_SIZE = 4, MT_WEBSOCKET_MOST_CONTROL = 125 };

/* All zeroes is one at the start of a stream. */
typedef struct mt_websocket_framer {
  mt_buffer partial; /* its owner frees this */
  uint64_t missing;  /* of the frame's payload */
  uint8_t head_seen, head_size;
  uint8_t mask_at;
  bool continues; /* a message has begun, and its final frame hasn't */
  bool skipping;
  /* A frame's header, and the payload of a control frame, which may come amid a message. */
  uint8_t head[2 + MT_WEBSOCKET_MASK_SIZE + MT_WEBSOCKET_MOST_CONTROL];
} mt_websocket_framer;

/* As mt_framer_next, with a message for a frame. Don't call it again after MT_FRAMING_BROKEN. */
mt_framing mt_websocket_framer_next(mt_websocket_framer *framer, mt_reader *input, size_t limit,
                                    mt_buffer *scratch, mt_bytes *frame);

/* The header of a server's frame, and a whole frame as a client would send it. */
void mt_websocket_append_header(mt_buffer *out, uint8_t first, size_t size);
void mt_websocket_append_masked(mt_buffer *out, uint8_t first, mt_bytes payload);

#endif
