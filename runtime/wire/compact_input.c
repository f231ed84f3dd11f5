#include "wire/compact_input.h"

#include "wire/message.h"

#include <stddef.h>

enum { GIVEN_BITS = 5, STEPS_PER_TICK = 256, ANGLE = 0 };

/* In wire order. */
static const struct {
  size_t offset;
  double per_unit; /* or ANGLE */
} numbers[MT_INPUT_NUMBERS] = {
    {offsetof(mt_input, move[0]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, move[1]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, move[2]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, yaw), ANGLE},
    {offsetof(mt_input, pitch), ANGLE},
    {offsetof(mt_input, roll), ANGLE},
    {offsetof(mt_input, position[0]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, position[1]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, position[2]), MT_STEPS_PER_UNIT},
    {offsetof(mt_input, view_tick), STEPS_PER_TICK},
};

/* A bit for each of those numbers that an input has. */
static unsigned numbers_given(uint8_t given) {
  unsigned angles = given & (MT_INPUT_YAW | MT_INPUT_PITCH | MT_INPUT_ROLL);
  return 7 | angles << 3 | (given & MT_INPUT_POSITION ? 7 << 6 : 0) |
         (given & MT_INPUT_VIEW_TICK ? 1 << 9 : 0);
}

static size_t take_lowest(unsigned *bits) {
  size_t index = (size_t)__builtin_ctz(*bits);
  *bits &= *bits - 1;
  return index;
}

static int64_t steps_at(const mt_input *input, size_t index) {
  double value;
  memcpy(&value, (const char *)input + numbers[index].offset, sizeof value);
  return numbers[index].per_unit == ANGLE ? mt_steps_of_angle(value)
                                          : mt_steps_of(value, numbers[index].per_unit);
}

static void set_steps_at(mt_input *input, size_t index, int64_t steps) {
  double value = numbers[index].per_unit == ANGLE ? mt_angle_of_steps(mt_wrap(steps))
                                                  : (double)steps / numbers[index].per_unit;
  memcpy((char *)input + numbers[index].offset, &value, sizeof value);
}

void mt_compact_input_round(mt_input *input) {
  for (size_t i = 0; i < MT_INPUT_NUMBERS; i++)
    set_steps_at(input, i, steps_at(input, i));
}

static void write_numbers(const mt_input *input, int64_t *last, mt_bit_writer *writer) {
  mt_bits_put(writer, input->given & ((1u << GIVEN_BITS) - 1), GIVEN_BITS);
  for (unsigned left = numbers_given(input->given); left;) {
    size_t i = take_lowest(&left);
    int64_t change = steps_at(input, i) - last[i];
    last[i] += change;
    mt_bits_put_signed(writer, numbers[i].per_unit == ANGLE ? mt_wrap(change) : change);
  }
}

void mt_compact_input_pack(uint32_t epoch, mt_ack ack, const mt_sent_input *inputs, size_t count,
                           mt_buffer *out) {
  if (count > MT_COMPACT_INPUTS_MOST) {
    inputs += count - MT_COMPACT_INPUTS_MOST;
    count = MT_COMPACT_INPUTS_MOST;
  }
  mt_bit_writer writer = {0};
  mt_bits_put(&writer, epoch & 0xffff, 16);
  if (mt_bits_put_flag(&writer, ack.any)) {
    mt_bits_put(&writer, ack.serial, 16);
    mt_bits_put_number(&writer, (uint32_t)~ack.earlier);
  }
  mt_bits_put_number(&writer, count);
  if (count > 0)
    mt_bits_put_number(&writer, inputs[0].input.seq);
  int64_t last[MT_INPUT_NUMBERS] = {0};
  mt_bytes fields = {0};
  for (size_t i = 0; i < count; i++) {
    write_numbers(&inputs[i].input, last, &writer);
    if (mt_bits_put_flag(&writer, !mt_bytes_equal(fields, inputs[i].fields)))
      mt_bits_put_blob(&writer, inputs[i].fields);
    fields = inputs[i].fields;
  }
  out->failed |= writer.buffer.failed;
  mt_message_pack_compact(out, MT_COMPACT_INPUT, mt_bits_bytes(&writer));
  mt_buffer_free(&writer.buffer);
}

void mt_compact_input_open(mt_compact_input *message, mt_bytes body, mt_buffer *fields) {
  *message = (mt_compact_input){.reader.bytes = body, .fields = fields};
  mt_bit_reader *reader = &message->reader;
  mt_buffer_clear(fields);
  message->epoch = (uint16_t)mt_bits_get(reader, 16);
  message->ack.any = mt_bits_get_flag(reader);
  if (message->ack.any) {
    message->ack.serial = (uint16_t)mt_bits_get(reader, 16);
    message->ack.earlier = ~mt_bits_get_up_to(reader, UINT32_MAX);
  }
  message->left = mt_bits_get_up_to(reader, MT_COMPACT_INPUTS_MOST);
  if (message->left > 0)
    message->seq = mt_bits_get_up_to(reader, UINT32_MAX - (message->left - 1));
}

static uint8_t read_input(mt_compact_input *message) {
  mt_bit_reader *reader = &message->reader;
  uint8_t given = (uint8_t)mt_bits_get(reader, GIVEN_BITS);
  for (unsigned left = numbers_given(given); left;)
    message->steps[take_lowest(&left)] += mt_bits_get_signed(reader); /* 32 can't overflow */
  if (mt_bits_get_flag(reader))
    mt_bits_get_blob(reader, message->fields);
  return given;
}

bool mt_compact_input_next(mt_compact_input *message, uint64_t first_seq, mt_sent_input *next) {
  while (message->left > 0) {
    message->left--;
    uint32_t seq = message->seq++;
    uint8_t given = read_input(message);
    if (message->reader.failed)
      return false;
    if (seq < first_seq)
      continue;
    *next = (mt_sent_input){{.seq = seq, .given = given}, mt_buffer_bytes(message->fields)};
    for (unsigned left = numbers_given(given); left;) {
      size_t i = take_lowest(&left);
      set_steps_at(&next->input, i, message->steps[i]);
    }
    return true;
  }
  return false;
}
