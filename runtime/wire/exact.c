#include "wire/exact.h"

#include "wire/unpack.h"

#include <float.h>
#include <math.h>

/* A number takes the shortest of these that loses nothing. */
enum { ZERO, WHOLE, SINGLE, DOUBLE };

static void write_number(mt_bit_writer *writer, double number) {
  uint64_t bits;
  memcpy(&bits, &number, sizeof bits);
  if (bits == 0) {
    mt_bits_put(writer, ZERO, 2);
  } else if (number != 0 && fabs(number) <= UINT32_MAX && number == floor(number)) {
    mt_bits_put(writer, WHOLE, 2);
    mt_bits_put_signed(writer, (int64_t)number);
  } else if (fabs(number) <= FLT_MAX && (double)(float)number == number) {
    float single = (float)number;
    uint32_t half;
    memcpy(&half, &single, sizeof half);
    mt_bits_put(writer, SINGLE | (uint64_t)half << 2, 34);
  } else {
    mt_bits_put(writer, DOUBLE | (bits & UINT32_MAX) << 2, 34);
    mt_bits_put(writer, bits >> 32, 32);
  }
}

static double read_number(mt_bit_reader *reader) {
  double number = 0;
  uint64_t form = mt_bits_get(reader, 2);
  if (form == WHOLE) {
    number = (double)mt_bits_get_signed(reader);
  } else if (form == SINGLE) {
    uint32_t half = (uint32_t)mt_bits_get(reader, 32);
    float single;
    memcpy(&single, &half, sizeof single);
    number = single;
  } else if (form == DOUBLE) {
    uint64_t bits = mt_bits_get(reader, 32);
    bits |= mt_bits_get(reader, 32) << 32;
    memcpy(&number, &bits, sizeof number);
  }
  reader->failed |= !isfinite(number);
  return reader->failed ? 0 : number;
}

static void write_vector(mt_bit_writer *writer, const double *vector) {
  for (int axis = 0; axis < 3; axis++)
    write_number(writer, vector[axis]);
}

static void read_vector(mt_bit_reader *reader, double *vector) {
  for (int axis = 0; axis < 3; axis++)
    vector[axis] = read_number(reader);
}

static bool fits(const mt_record *record, const mt_value *fields) {
  size_t bytes = 0;
  for (size_t i = 0; i < record->count; i++)
    if (record->items[i].predicted)
      bytes += mt_value_bytes(mt_field_value(&record->items[i], &fields[i])).size;
  return bytes <= MT_PREDICTED_BYTES;
}

void mt_exact_write(const mt_exact *exact, const mt_kind *kind, const mt_value *fields,
                    mt_bit_writer *writer) {
  if (!fits(&kind->fields, fields))
    return;
  mt_bits_put(writer, 1 | (uint64_t)exact->version << 1, 17);
  mt_bits_put_number(writer, exact->entity);
  write_vector(writer, exact->position);
  write_vector(writer, exact->velocity);
  if (kind->lua_turns)
    write_vector(writer, exact->angles);
  for (size_t i = 0; i < kind->fields.count; i++) {
    const mt_field *field = &kind->fields.items[i];
    const mt_value *value = mt_field_value(field, &fields[i]);
    if (!field->predicted || !mt_bits_put_flag(writer, value->form != MT_VALUE_NONE))
      continue;
    if (mt_field_is_number(field))
      write_number(writer, value->number);
    else
      mt_bits_put_blob(writer, mt_value_bytes(value));
  }
}

bool mt_exact_open(mt_bit_reader *reader, mt_exact *exact) {
  if (!mt_bits_get_flag(reader))
    return false;
  *exact = (mt_exact){.version = (uint16_t)mt_bits_get(reader, 16)};
  exact->entity = mt_bits_get_up_to(reader, UINT32_MAX);
  return !reader->failed;
}

bool mt_exact_read(mt_bit_reader *reader, const mt_kind *kind, mt_exact *exact, mt_value *fields,
                   mt_buffer *scratch) {
  read_vector(reader, exact->position);
  read_vector(reader, exact->velocity);
  if (kind->lua_turns)
    read_vector(reader, exact->angles);
  for (size_t i = 0; i < kind->fields.count && !reader->failed; i++) {
    const mt_field *field = &kind->fields.items[i];
    if (!field->predicted)
      continue;
    if (!mt_bits_get_flag(reader)) {
      mt_value_clear(&fields[i]);
    } else if (mt_field_is_number(field)) {
      mt_value_set_number(&fields[i], read_number(reader));
    } else {
      mt_bytes packed = mt_bits_get_blob(reader, scratch);
      reader->failed |= !mt_unpack_scan(packed, MT_UNPACK_MAX_DEPTH, NULL) ||
                        !mt_value_set_packed(&fields[i], packed);
    }
  }
  return !reader->failed;
}
