#include "core/fields.h"

#include "wire/field.h"

enum { SHORT_BIN = 0xc4 };

/* Its size is known only once it is packed, but always fits the header's one byte. */
static void pack_number_as_bin(mt_type type, double number, mt_buffer *out) {
  mt_buffer_append(out, (uint8_t[]){SHORT_BIN, 0}, 2);
  size_t start = out->size;
  mt_type_pack_number(type, number, out);
  if (!out->failed)
    out->data[start - 1] = (uint8_t)(out->size - start);
}

void mt_fields_pack(const mt_record *record, const mt_value *values, mt_buffer *out) {
  size_t start = out->size, count = 0;
  for (size_t i = 0; values && i < record->count; i++) {
    if (values[i].form == MT_VALUE_NONE)
      continue;
    mt_pack_text(out, record->items[i].name);
    if (values[i].form == MT_VALUE_NUMBER)
      pack_number_as_bin(record->items[i].type, values[i].number, out);
    else
      mt_pack_binary(out, mt_value_bytes(&values[i]));
    count++;
  }
  mt_pack_map_at(out, start, count);
}
