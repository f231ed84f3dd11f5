/* Overrides of settings, as packed maps from name to value. A room's lie over its mode's. */
#ifndef MT_SERVER_CONFIG_OVERRIDES_H
#define MT_SERVER_CONFIG_OVERRIDES_H

#include "base/error.h"
#include "moontick.h"

/* Lays `patch` over the map in `overrides`, where no bytes are an empty map. A nil in the patch
 * takes that name out. False when out of memory or it isn't a map; nothing has then changed. */
bool mt_overrides_apply(mt_buffer *overrides, mt_bytes patch);

/* Checks the `settings` option against the modes, and gives each mode its share. */
bool mt_overrides_from_options(mt_server *server, mt_error *error);

#endif
