/* The value of one declared field. Its field says how to read it.
 *
 * Booleans (0 or 1), integers, floats, angles and ids all fit a double exactly. Everything else
 * (strings, bytes, vectors, lists, records, `any`) is held as its MessagePack encoding, so it is
 * copied, compared, saved and sent as plain bytes. */
#ifndef MT_WIRE_VALUE_H
#define MT_WIRE_VALUE_H

#include "base/buffer.h"

typedef enum mt_value_form {
  MT_VALUE_NONE, /* in an object: unassigned, so it follows the default; as a default: nil */
  MT_VALUE_NUMBER,
  MT_VALUE_PACKED,
} mt_value_form;

/* All zeroes is MT_VALUE_NONE. A value owns its packed bytes. */
typedef struct mt_value {
  uint8_t form;
  uint32_t size;
  union {
    double number;
    uint8_t *packed;
  };
} mt_value;

static inline mt_bytes mt_value_bytes(const mt_value *value) {
  return value->form == MT_VALUE_PACKED ? mt_bytes_of(value->packed, value->size) : (mt_bytes){0};
}

void mt_value_clear(mt_value *value);
void mt_value_set_number(mt_value *value, double number);

/* These copy. False when out of memory; the value is then as it was. */
bool mt_value_set_packed(mt_value *value, mt_bytes packed);
bool mt_value_copy(mt_value *value, const mt_value *from);

bool mt_value_equal(const mt_value *a, const mt_value *b);

/* Clears each value and frees the array. NULL is fine. */
void mt_values_free(mt_value *values, size_t count);

/* As part of a saved state. Packed bytes load unchecked; mt_field_convert checks them. */
void mt_value_save(const mt_value *value, mt_buffer *out);
bool mt_value_load(mt_value *value, mt_reader *reader);

#endif
