#include "net/websocket_framer.h"

enum {
  CONTROL = 0x08, /* of the first byte */
  MASKED = 0x80,  /* of the second, whose other bits are the length, or one of these: */
  LENGTH_16 = 126,
  LENGTH_64 = 127,
  MASK_SIZE = MT_WEBSOCKET_MASK_SIZE,
};

static int length_bytes(unsigned length) {
  return length < LENGTH_16 ? 0 : length == LENGTH_16 ? 2 : 8;
}

static void append_header(mt_buffer *out, uint8_t first, uint8_t masked, uint64_t size) {
  uint8_t length = size < LENGTH_16 ? (uint8_t)size : size <= UINT16_MAX ? LENGTH_16 : LENGTH_64;
  mt_buffer_append(out, (uint8_t[]){first, masked | length}, 2);
  for (int left = length_bytes(length); left-- > 0;)
    mt_buffer_u8(out, (uint8_t)(size >> (8 * left)));
}

void mt_websocket_append_header(mt_buffer *out, uint8_t first, size_t size) {
  append_header(out, first, 0, size);
}

void mt_websocket_append_masked(mt_buffer *out, uint8_t first, mt_bytes payload) {
  append_header(out, first, MASKED, payload.size);
  mt_buffer_u32(out, 0); /* the mask that changes nothing */
  mt_buffer_append(out, payload.data, payload.size);
}

/* By a frame's first two bytes. 0 if no client may send such a frame now. */
static uint8_t head_size(const mt_websocket_framer *framer) {
  unsigned length = framer->head[1] & ~MASKED;
  if (!(framer->head[1] & MASKED))
    return 0;
  switch (framer->head[0] & ~MT_WEBSOCKET_FINAL) {
  case MT_WEBSOCKET_CONTINUATION:
    return framer->continues ? 2 + length_bytes(length) + MASK_SIZE : 0;
  case MT_WEBSOCKET_TEXT:
  case MT_WEBSOCKET_BINARY:
    return framer->continues ? 0 : 2 + length_bytes(length) + MASK_SIZE;
  case MT_WEBSOCKET_CLOSE:
  case MT_WEBSOCKET_PING:
  case MT_WEBSOCKET_PONG:
    return framer->head[0] & MT_WEBSOCKET_FINAL && length <= MT_WEBSOCKET_MOST_CONTROL
               ? 2 + MASK_SIZE + length
               : 0;
  default:
    return 0;
  }
}

/* False while some of the head's first `size` bytes are still to come. */
static bool gather(mt_websocket_framer *framer, mt_reader *input, size_t size) {
  while (framer->head_seen < size && mt_reader_more(input))
    framer->head[framer->head_seen++] = mt_read_u8(input);
  return framer->head_seen >= size;
}

static void unmask(mt_websocket_framer *framer, const uint8_t *mask, mt_bytes from, uint8_t *to) {
  for (size_t i = 0; i < from.size; i++)
    to[i] = from.data[i] ^ mask[(framer->mask_at + i) % MASK_SIZE];
  framer->mask_at = (framer->mask_at + from.size) % MASK_SIZE;
}

/* A close has no payload, or starts with a code that may be sent. */
static bool is_valid_close(mt_bytes payload) {
  if (payload.size < 2)
    return payload.size == 0;
  unsigned code = (unsigned)payload.data[0] << 8 | payload.data[1];
  return (code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
         (code >= 3000 && code <= 4999);
}

static mt_framing take_control(mt_websocket_framer *framer, mt_bytes *frame) {
  uint8_t *mask = framer->head + 2, *payload = mask + MASK_SIZE;
  *frame = mt_bytes_of(payload, framer->head[1] & ~MASKED);
  unmask(framer, mask, *frame, payload);
  framer->head_seen = framer->head_size = 0;
  unsigned opcode = framer->head[0] & ~MT_WEBSOCKET_FINAL;
  if (opcode == MT_WEBSOCKET_CLOSE)
    return is_valid_close(*frame) ? MT_FRAMING_CLOSE : MT_FRAMING_BROKEN;
  return opcode == MT_WEBSOCKET_PING ? MT_FRAMING_PING : MT_FRAMING_PONG;
}

/* False if it takes its message over the limit. */
static bool begin_payload(mt_websocket_framer *framer, size_t limit) {
  unsigned length = framer->head[1] & ~MASKED;
  framer->missing = length < LENGTH_16 ? length : 0;
  for (int i = 0; i < length_bytes(length); i++)
    framer->missing = framer->missing << 8 | framer->head[2 + i];
  framer->skipping &= framer->continues;
  framer->continues = !(framer->head[0] & MT_WEBSOCKET_FINAL);
  if (framer->skipping || framer->missing <= limit - framer->partial.size)
    return true;
  framer->skipping = true;
  mt_buffer_free(&framer->partial);
  return false;
}

/* Takes what has come of the payload. Returns where the message is, or NULL if it is skipped. */
static const mt_buffer *take_payload(mt_websocket_framer *framer, mt_reader *input,
                                     mt_buffer *scratch) {
  size_t size = input->rest.size < framer->missing ? input->rest.size : (size_t)framer->missing;
  mt_bytes masked = mt_read_bytes(input, size);
  framer->missing -= size;
  if (framer->skipping)
    return NULL;
  bool whole = framer->missing == 0 && !framer->continues && framer->partial.size == 0;
  mt_buffer *message = whole ? scratch : &framer->partial;
  if (whole)
    mt_buffer_clear(scratch);
  if (size > 0 && mt_buffer_reserve(message, size)) {
    unmask(framer, framer->head + framer->head_size - MASK_SIZE, masked,
           message->data + message->size);
    message->size += size;
  }
  return message;
}

mt_framing mt_websocket_framer_next(mt_websocket_framer *framer, mt_reader *input, size_t limit,
                                    mt_buffer *scratch, mt_bytes *frame) {
  for (;;) {
    if (framer->head_size == 0) {
      if (!gather(framer, input, 2))
        return MT_FRAMING_NEEDS_MORE;
      framer->head_size = head_size(framer);
      framer->mask_at = 0;
      if (framer->head_size == 0)
        return MT_FRAMING_BROKEN;
    }
    if (framer->head_seen < framer->head_size) {
      if (!gather(framer, input, framer->head_size))
        return MT_FRAMING_NEEDS_MORE;
      if (framer->head[0] & CONTROL)
        return take_control(framer, frame);
      if (!begin_payload(framer, limit))
        return framer->missing > INT64_MAX ? MT_FRAMING_BROKEN : MT_FRAMING_OVERSIZED;
    }
    const mt_buffer *message = take_payload(framer, input, scratch);
    if (message && message->failed)
      return MT_FRAMING_NO_MEMORY;
    if (framer->missing > 0)
      return MT_FRAMING_NEEDS_MORE;
    framer->head_seen = framer->head_size = 0;
    if (message && !framer->continues) {
      *frame =
          message == scratch ? mt_buffer_bytes(scratch) : mt_framer_move(&framer->partial, scratch);
      return MT_FRAMING_FRAME;
    }
  }
}
