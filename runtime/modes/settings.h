/* Overrides of a mode's settings, as a MessagePack map from name to value. */
#ifndef MT_MODES_SETTINGS_H
#define MT_MODES_SETTINGS_H

#include "wire/schema.h"

typedef enum mt_setter {
  MT_SET_BY_PLAYER, /* a room's creator, who may not touch a locked one */
  MT_SET_BY_OPERATOR,
} mt_setter;

/* Checks names, types and ranges. Safe on any bytes; none at all are fine. */
bool mt_settings_check(const mt_schema *schema, mt_bytes overrides, mt_setter setter,
                       mt_error *error);

#endif
