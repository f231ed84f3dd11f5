/* One tick of one player's controls, as a room gets it, whichever form it had on the wire. */
#ifndef MT_WIRE_INPUT_H
#define MT_WIRE_INPUT_H

#include "wire/schema.h"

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

/* An input's numbers go by index: move, angles, position and view tick. The compact form counts
 * them in whole steps. */
enum { MT_INPUT_NUMBERS = 10 };

typedef struct mt_input_part {
  const char *name; /* as scripts and the plain form spell it */
  size_t offset;
  uint8_t given; /* 0 for one that every input has */
} mt_input_part;

extern const mt_input_part mt_input_parts[MT_INPUT_NUMBERS];

double mt_input_number(const mt_input *input, size_t index);

/* Sets the number, and marks its part as given. */
void mt_input_give(mt_input *input, size_t index, double number);

/* A bit for each number that an input has. */
static inline unsigned mt_input_numbers(uint8_t given) {
  unsigned angles = given & (MT_INPUT_YAW | MT_INPUT_PITCH | MT_INPUT_ROLL);
  return 7 | angles << 3 | (given & MT_INPUT_POSITION ? 7 << 6 : 0) |
         (given & MT_INPUT_VIEW_TICK ? 1 << 9 : 0);
}

/* Takes the lowest index out of those bits. */
static inline size_t mt_input_next_number(unsigned *numbers) {
  size_t index = (size_t)__builtin_ctz(*numbers);
  *numbers &= *numbers - 1;
  return index;
}

static inline bool mt_input_is_angle(size_t index) {
  return index >= 3 && index < 6;
}

int64_t mt_input_steps(const mt_input *input, size_t index);
void mt_input_set_steps(mt_input *input, size_t index, int64_t steps);

enum { MT_MOST_BUTTONS = 64 };

/* A bit for each `bool` field that is true, among the first MT_MOST_BUTTONS input fields. A button
 * is pressed in an input that has it down when the input before did not. */
uint64_t mt_input_buttons(const mt_record *record, const mt_value *fields);

/* The bytes of an input event, so part of the recording format. `fields` is a MessagePack map of
 * the mode's input fields by name, or no bytes when all have their defaults. */
void mt_input_save(const mt_input *input, mt_bytes fields, mt_buffer *out);

/* An input as the compact form has it. */
typedef struct mt_input_in_steps {
  uint32_t seq;
  uint8_t given;
  const int64_t *steps; /* by index */
  mt_bytes fields;
} mt_input_in_steps;

/* As mt_input_save, in under half the bytes. */
void mt_input_save_steps(const mt_input_in_steps *input, mt_buffer *out);

/* False for damaged bytes and for numbers that aren't finite. `fields` points into `bytes`. */
bool mt_input_load(mt_bytes bytes, mt_input *input, mt_bytes *fields);

#endif
