/* One tick of one player's controls, as a room gets it, whichever form it had on the wire. */
#ifndef MT_WIRE_INPUT_H
#define MT_WIRE_INPUT_H

#include "base/buffer.h"

/* The parts that an input may leave out, and that then keep their last value. */
enum {
  MT_INPUT_YAW = 1,
  MT_INPUT_PITCH = 2,
  MT_INPUT_ROLL = 4,
  MT_INPUT_POSITION = 8,
  MT_INPUT_VIEW_TICK = 16,
};

typedef struct mt_input {
  uint32_t seq;
  uint8_t given;
  double move[3];
  double yaw, pitch, roll;
  double position[3]; /* for a `client` mover */
  double view_tick;
} mt_input;

/* The bytes of an input event, so part of the recording format. `fields` is a MessagePack map of
 * the mode's input fields by name, or no bytes when all have their defaults. */
void mt_input_save(const mt_input *input, mt_bytes fields, mt_buffer *out);

/* False for damaged bytes and for numbers that aren't finite. `fields` points into `bytes`. */
bool mt_input_load(mt_bytes bytes, mt_input *input, mt_bytes *fields);

#endif
