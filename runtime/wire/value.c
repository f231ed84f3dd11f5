#include "wire/value.h"

#include <math.h>
#include <stdlib.h>

void mt_value_clear(mt_value *value) {
  if (value->form == MT_VALUE_PACKED)
    free(value->packed);
  *value = (mt_value){0};
}

void mt_value_set_number(mt_value *value, double number) {
  mt_value_clear(value);
  *value = (mt_value){.form = MT_VALUE_NUMBER, .number = number};
}

bool mt_value_set_packed(mt_value *value, mt_bytes packed) {
  if (value->form == MT_VALUE_PACKED && mt_bytes_equal(mt_value_bytes(value), packed))
    return true;
  char *copy = packed.size <= UINT32_MAX ? mt_bytes_copy(packed) : NULL;
  if (!copy)
    return false;
  mt_value_clear(value);
  *value =
      (mt_value){.form = MT_VALUE_PACKED, .size = (uint32_t)packed.size, .packed = (uint8_t *)copy};
  return true;
}

bool mt_value_copy(mt_value *value, const mt_value *from) {
  if (from->form == MT_VALUE_PACKED)
    return mt_value_set_packed(value, mt_value_bytes(from));
  mt_value plain = *from;
  mt_value_clear(value);
  *value = plain;
  return true;
}

bool mt_value_equal(const mt_value *a, const mt_value *b) {
  if (a->form != b->form)
    return false;
  return a->form == MT_VALUE_NUMBER ? a->number == b->number
                                    : mt_bytes_equal(mt_value_bytes(a), mt_value_bytes(b));
}

void mt_values_free(mt_value *values, size_t count) {
  for (size_t i = 0; values && i < count; i++)
    mt_value_clear(&values[i]);
  free(values);
}

void mt_value_save(const mt_value *value, mt_buffer *out) {
  mt_buffer_u8(out, value->form);
  if (value->form == MT_VALUE_NUMBER)
    mt_buffer_f64(out, value->number);
  else if (value->form == MT_VALUE_PACKED)
    mt_buffer_sized(out, mt_value_bytes(value));
}

bool mt_value_load(mt_value *value, mt_reader *reader) {
  uint8_t form = mt_read_u8(reader);
  if (form == MT_VALUE_PACKED) {
    mt_bytes packed = mt_read_sized(reader);
    return !reader->failed && mt_value_set_packed(value, packed);
  }
  double number = form == MT_VALUE_NUMBER ? mt_read_f64(reader) : 0;
  reader->failed |= form > MT_VALUE_PACKED || !isfinite(number);
  if (reader->failed)
    return false;
  mt_value_clear(value);
  *value = (mt_value){.form = form, .number = number};
  return true;
}
