/* Overrides of a mode's settings, as a MessagePack map from name to value. */
#ifndef MT_MODES_SETTINGS_H
#define MT_MODES_SETTINGS_H

#include "wire/schema.h"
#include "wire/unpack.h"

typedef enum mt_setter {
  MT_SET_BY_PLAYER, /* a room's creator, who may not touch a locked one */
  MT_SET_BY_OPERATOR,
} mt_setter;

/* Checks names, types and ranges. Safe on any bytes; none at all are fine. */
bool mt_settings_check(const mt_schema *schema, mt_bytes overrides, mt_setter setter,
                       mt_error *error);

/* The setting's map in its schema's unpacked `description`, which has `whole` and `one_of` too. */
const msgpack_object *mt_settings_declaration(const msgpack_object *description,
                                              const mt_setting *setting);

#endif
