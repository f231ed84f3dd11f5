/* Images, sounds and sprite sheets. Unlike a folder's other files, one joins a bundle only if the
 * scripts name it, so art that the game doesn't use is neither stored nor served. */
#ifndef MT_MODES_ASSETS_H
#define MT_MODES_ASSETS_H

#include "modes/bundle.h"

/* The image or sound with that `id`, if a declaration has named it; else NULL. */
const mt_source *mt_bundle_find_asset(const mt_bundle *bundle, const char *id);

size_t mt_bundle_asset_bytes(const mt_bundle *bundle);

#endif
