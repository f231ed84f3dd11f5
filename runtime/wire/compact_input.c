#include "wire/compact_input.h"

#include "wire/message.h"

enum { GIVEN_BITS = 5 };

void mt_compact_input_round(mt_input *input) {
  for (size_t i = 0; i < MT_INPUT_NUMBERS; i++)
    mt_input_set_steps(input, i, mt_input_steps(input, i));
}

static void write_numbers(const mt_input *input, int64_t *last, mt_bit_writer *writer) {
  mt_bits_put(writer, input->given & ((1u << GIVEN_BITS) - 1), GIVEN_BITS);
  for (unsigned left = mt_input_numbers(input->given); left;) {
    size_t i = mt_input_next_number(&left);
    int64_t change = mt_input_steps(input, i) - last[i];
    last[i] += change;
    mt_bits_put_signed(writer, mt_input_is_angle(i) ? mt_wrap(change) : change);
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
  mt_bit_reader reader = {.bytes = body};
  mt_buffer_clear(fields);
  message->fields = fields;
  memset(message->steps, 0, sizeof message->steps);
  message->epoch = (uint16_t)mt_bits_get(&reader, 16);
  message->ack = (mt_ack){.any = mt_bits_get_flag(&reader)};
  if (message->ack.any) {
    message->ack.serial = (uint16_t)mt_bits_get(&reader, 16);
    message->ack.earlier = ~mt_bits_get_up_to(&reader, UINT32_MAX);
  }
  message->left = mt_bits_get_up_to(&reader, MT_COMPACT_INPUTS_MOST);
  message->seq =
      message->left > 0 ? mt_bits_get_up_to(&reader, UINT32_MAX - (message->left - 1)) : 0;
  message->reader = reader;
}

static uint8_t read_input(mt_compact_input *message) {
  mt_bit_reader reader = message->reader; /* a copy, which can stay in registers */
  uint8_t given = (uint8_t)mt_bits_get(&reader, GIVEN_BITS);
  /* A message has at most 32 inputs, so the sums can't overflow. */
  for (unsigned left = mt_input_numbers(given); left;)
    message->steps[mt_input_next_number(&left)] += mt_bits_get_signed(&reader);
  bool has_new_fields = mt_bits_get_flag(&reader);
  message->reader = reader;
  if (has_new_fields)
    mt_bits_get_blob(&message->reader, message->fields);
  return given;
}

bool mt_compact_input_next(mt_compact_input *message, uint64_t first_seq, mt_input_in_steps *next) {
  while (message->left > 0) {
    message->left--;
    uint32_t seq = message->seq++;
    uint8_t given = read_input(message);
    if (message->reader.failed)
      return false;
    if (seq < first_seq)
      continue;
    *next = (mt_input_in_steps){seq, given, message->steps, mt_buffer_bytes(message->fields)};
    return true;
  }
  return false;
}
