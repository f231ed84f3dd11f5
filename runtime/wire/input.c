#include "wire/input.h"

#include "wire/delta.h"

enum {
  ALL_PARTS =
      MT_INPUT_YAW | MT_INPUT_PITCH | MT_INPUT_ROLL | MT_INPUT_POSITION | MT_INPUT_VIEW_TICK,
  IN_STEPS = 128, /* saved along with the parts */
  STEPS_PER_TICK = 256,
};

const mt_input_part mt_input_parts[MT_INPUT_NUMBERS] = {
    {"move_x", offsetof(mt_input, move[0]), 0},
    {"move_y", offsetof(mt_input, move[1]), 0},
    {"move_z", offsetof(mt_input, move[2]), 0},
    {"yaw", offsetof(mt_input, yaw), MT_INPUT_YAW},
    {"pitch", offsetof(mt_input, pitch), MT_INPUT_PITCH},
    {"roll", offsetof(mt_input, roll), MT_INPUT_ROLL},
    {"x", offsetof(mt_input, position[0]), MT_INPUT_POSITION},
    {"y", offsetof(mt_input, position[1]), MT_INPUT_POSITION},
    {"z", offsetof(mt_input, position[2]), MT_INPUT_POSITION},
    {"view_tick", offsetof(mt_input, view_tick), MT_INPUT_VIEW_TICK},
};

double mt_input_number(const mt_input *input, size_t index) {
  double number;
  memcpy(&number, (const char *)input + mt_input_parts[index].offset, sizeof number);
  return number;
}

static void set_number_at(mt_input *input, size_t index, double number) {
  memcpy((char *)input + mt_input_parts[index].offset, &number, sizeof number);
}

void mt_input_give(mt_input *input, size_t index, double number) {
  set_number_at(input, index, number);
  input->given |= mt_input_parts[index].given;
}

static double steps_per_unit(size_t index) {
  return mt_input_parts[index].given == MT_INPUT_VIEW_TICK ? STEPS_PER_TICK : MT_STEPS_PER_UNIT;
}

int64_t mt_input_steps(const mt_input *input, size_t index) {
  double number = mt_input_number(input, index);
  return mt_input_is_angle(index) ? mt_steps_of_angle(number)
                                  : mt_steps_of(number, steps_per_unit(index));
}

void mt_input_set_steps(mt_input *input, size_t index, int64_t steps) {
  set_number_at(input, index,
                mt_input_is_angle(index) ? mt_angle_of_steps(mt_wrap(steps))
                                         : (double)steps / steps_per_unit(index));
}

uint64_t mt_input_buttons(const mt_record *record, const mt_value *fields) {
  uint64_t down = 0;
  for (size_t i = 0; i < record->count && i < MT_MOST_BUTTONS; i++) {
    const mt_field *field = &record->items[i];
    if (mt_field_is_button(field) && mt_field_value(field, &fields[i])->number != 0)
      down |= UINT64_C(1) << i;
  }
  return down;
}

void mt_input_save(const mt_input *input, mt_bytes fields, mt_buffer *out) {
  mt_buffer_u32(out, input->seq);
  mt_buffer_u8(out, input->given);
  for (unsigned left = mt_input_numbers(input->given); left;)
    mt_buffer_f64(out, mt_input_number(input, mt_input_next_number(&left)));
  mt_buffer_append(out, fields.data, fields.size);
}

void mt_input_save_steps(const mt_input_in_steps *input, mt_buffer *out) {
  mt_buffer_u32(out, input->seq);
  mt_buffer_u8(out, input->given | IN_STEPS);
  for (unsigned left = mt_input_numbers(input->given); left;)
    mt_buffer_signed(out, input->steps[mt_input_next_number(&left)]);
  mt_buffer_append(out, input->fields.data, input->fields.size);
}

bool mt_input_load(mt_bytes bytes, mt_input *input, mt_bytes *fields) {
  mt_reader reader = mt_reader_of(bytes);
  *input = (mt_input){.seq = mt_read_u32(&reader)};
  uint8_t parts = mt_read_u8(&reader);
  input->given = parts & ~IN_STEPS;
  for (unsigned left = mt_input_numbers(input->given); left;) {
    size_t index = mt_input_next_number(&left);
    if (parts & IN_STEPS) {
      mt_input_set_steps(input, index, mt_read_signed(&reader));
    } else {
      set_number_at(input, index, mt_read_f64(&reader));
      reader.failed |= !isfinite(mt_input_number(input, index));
    }
  }
  *fields = reader.rest;
  return !reader.failed && input->given <= ALL_PARTS;
}
