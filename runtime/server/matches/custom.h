/* A room is custom when the player who made it changed a setting or added a mod. Anything could be
 * won in one, so unless its mode says otherwise it plays on copies of the profiles, and stores
 * neither them nor its scores. That is decided once, as it opens. */
#ifndef MT_SERVER_MATCHES_CUSTOM_H
#define MT_SERVER_MATCHES_CUSTOM_H

#include "server/matches/options.h"
#include "wire/unpack.h"

/* Whether a player's request departs from the mode as it runs: from its own `schema`, with no mods
 * added, under the operator's packed `overrides`. */
bool mt_custom_is_asked(const mt_schema *schema, mt_bytes overrides, const mt_mods *mods,
                        const msgpack_object *settings);

#endif
