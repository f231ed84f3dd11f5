#include "wire/schema.h"

#include "wire/description.h"

#include <float.h>
#include <stdlib.h>

const char *const mt_type_names[] = {
    "bool",   "u8",     "u16",    "u32",   "i8",   "i16",  "i32", "float",  "angle",
    "entity", "player", "string", "bytes", "vec3", "quat", "any", "record", NULL,
};

const char *mt_type_name(mt_type type) {
  return mt_type_names[type];
}

mt_range mt_type_range(mt_type type) {
  switch (type) {
  case MT_TYPE_BOOL:
    return (mt_range){0, 1};
  case MT_TYPE_U8:
    return (mt_range){0, UINT8_MAX};
  case MT_TYPE_U16:
    return (mt_range){0, UINT16_MAX};
  case MT_TYPE_U32:
  case MT_TYPE_ENTITY:
  case MT_TYPE_PLAYER:
    return (mt_range){0, UINT32_MAX};
  case MT_TYPE_I8:
    return (mt_range){INT8_MIN, INT8_MAX};
  case MT_TYPE_I16:
    return (mt_range){INT16_MIN, INT16_MAX};
  case MT_TYPE_I32:
    return (mt_range){INT32_MIN, INT32_MAX};
  default:
    return (mt_range){-DBL_MAX, DBL_MAX};
  }
}

/* Each kind of declaration starts with its name. */
static int compare_name_to_item(const void *name, const void *item) {
  return mt_name_compare(*(const mt_bytes *)name, mt_bytes_of_text(*(const char *const *)item));
}

#define FIND(list, name)                                                                     \
  ((list)->count > 0 ? bsearch(&(name), (list)->items, (list)->count, sizeof *(list)->items, \
                               compare_name_to_item)                                         \
                     : NULL)

const mt_field *mt_record_find(const mt_record *record, mt_bytes name) {
  return FIND(record, name);
}

const mt_kind *mt_schema_kind(const mt_schema *schema, mt_bytes name) {
  return FIND(&schema->kinds, name);
}

const mt_packet *mt_schema_packet(const mt_schema *schema, mt_bytes name) {
  return FIND(&schema->packets, name);
}

const mt_setting *mt_schema_setting(const mt_schema *schema, mt_bytes name) {
  return FIND(&schema->settings, name);
}

const mt_board *mt_schema_board(const mt_schema *schema, mt_bytes name) {
  return FIND(&schema->boards, name);
}

bool mt_record_hides(const mt_record *record) {
  for (size_t i = 0; record->visibility_bits && i < record->count; i++)
    if (record->items[i].visibility_bit && record->items[i].visible.audience != MT_VISIBLE_NONE)
      return true;
  return false;
}
