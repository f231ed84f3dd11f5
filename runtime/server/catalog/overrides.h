/* Overrides of settings, as packed maps from name to value, where no bytes are an empty map.
 *
 * A room's own lie over its mode's, and those over the script's defaults. Each layer is kept by
 * itself, and they are merged only to make a room. */
#ifndef MT_SERVER_CATALOG_OVERRIDES_H
#define MT_SERVER_CATALOG_OVERRIDES_H

#include "base/error.h"
#include "modes/bundle.h"
#include "moontick.h"

/* Lays `patch` over the map in `overrides`. A nil in the patch takes that name out. False when out
 * of memory or it isn't a map; nothing has then changed. */
bool mt_overrides_apply(mt_buffer *overrides, mt_bytes patch);

/* Lays `under` and then `over` on the map in `out`. */
bool mt_overrides_merge(mt_bytes under, mt_bytes over, mt_buffer *out);

/* Appends the map of those in `overrides` that `base` doesn't have with the same value. */
bool mt_overrides_subtract(mt_bytes overrides, mt_bytes base, mt_buffer *out);

/* Whatever their order. False when out of memory. */
bool mt_overrides_equal(mt_bytes a, mt_bytes b);

/* Appends the value of that name, or nil and then gives false. */
bool mt_overrides_pack_value(mt_bytes overrides, mt_bytes name, mt_buffer *out);

/* Whether the scripts load with these values. Blocks. */
bool mt_overrides_try(mt_bundle *bundle, mt_bytes overrides, const mt_limits *limits,
                      mt_error *error);

/* The `settings` option. An error says where the assignment was made. */

/* Lays the mode's share on the map in `out`. False when out of memory. */
bool mt_overrides_from_options(const mt_server_options *options, const char *mode, mt_buffer *out);

/* Checks the names, types and ranges of the share of the bundle's mode. */
bool mt_overrides_check_options(const mt_server_options *options, const mt_bundle *bundle,
                                mt_error *error);

/* Checks that each names a mode, and perhaps after it one of these mods. */
bool mt_overrides_check_modes(const mt_server_options *options, const mt_script_set *mods,
                              bool (*exists)(void *context, mt_bytes mode), void *context,
                              mt_error *error);

#endif
