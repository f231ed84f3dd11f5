#include "wire/input.h"

#include <math.h>

enum {
  ALL_PARTS =
      MT_INPUT_YAW | MT_INPUT_PITCH | MT_INPUT_ROLL | MT_INPUT_POSITION | MT_INPUT_VIEW_TICK,
};

static void save_numbers(mt_buffer *out, bool given, const double *numbers, size_t count) {
  for (size_t i = 0; given && i < count; i++)
    mt_buffer_f64(out, numbers[i]);
}

void mt_input_save(const mt_input *input, mt_bytes fields, mt_buffer *out) {
  mt_buffer_u32(out, input->seq);
  mt_buffer_u8(out, input->given);
  save_numbers(out, true, input->move, 3);
  save_numbers(out, input->given & MT_INPUT_YAW, &input->yaw, 1);
  save_numbers(out, input->given & MT_INPUT_PITCH, &input->pitch, 1);
  save_numbers(out, input->given & MT_INPUT_ROLL, &input->roll, 1);
  save_numbers(out, input->given & MT_INPUT_POSITION, input->position, 3);
  save_numbers(out, input->given & MT_INPUT_VIEW_TICK, &input->view_tick, 1);
  mt_buffer_append(out, fields.data, fields.size);
}

static void load_numbers(mt_reader *reader, bool given, double *numbers, size_t count) {
  for (size_t i = 0; given && i < count; i++) {
    numbers[i] = mt_read_f64(reader);
    reader->failed |= !isfinite(numbers[i]);
  }
}

bool mt_input_load(mt_bytes bytes, mt_input *input, mt_bytes *fields) {
  mt_reader reader = mt_reader_of(bytes);
  *input = (mt_input){.seq = mt_read_u32(&reader)};
  input->given = mt_read_u8(&reader);
  load_numbers(&reader, true, input->move, 3);
  load_numbers(&reader, input->given & MT_INPUT_YAW, &input->yaw, 1);
  load_numbers(&reader, input->given & MT_INPUT_PITCH, &input->pitch, 1);
  load_numbers(&reader, input->given & MT_INPUT_ROLL, &input->roll, 1);
  load_numbers(&reader, input->given & MT_INPUT_POSITION, input->position, 3);
  load_numbers(&reader, input->given & MT_INPUT_VIEW_TICK, &input->view_tick, 1);
  *fields = reader.rest;
  return !reader.failed && input->given <= ALL_PARTS;
}
