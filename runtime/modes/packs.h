/* Sorts a script set's assets and large files into the packs that its stored versions share. */
#ifndef MT_MODES_PACKS_H
#define MT_MODES_PACKS_H

#include "modes/script_set.h"

enum { MT_NO_PACK = MT_ASSET_PACKS };

/* The pack that the file belongs in, or MT_NO_PACK. */
uint8_t mt_source_pack(const mt_source *source);

#endif
