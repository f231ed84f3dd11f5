/* The tiles of Tiled's layers. However they were stored, they come out as four bytes for each cell,
 * row by row: a little-endian tile id, with the flips in its top bits. */
#ifndef MT_MODES_DATA_TILES_H
#define MT_MODES_DATA_TILES_H

#include <jansson.h>

#include "base/error.h"

enum { MT_TILES_MOST_CELLS = 8 << 20 }; /* in all the layers of a map */

/* Appends exactly `cells` tiles. `compression` is "zlib", "gzip", "zstd" or "". */
bool mt_tiles_decode(mt_bytes base64, const char *compression, size_t cells, mt_buffer *out,
                     mt_error *error);

/* Replaces the `data` of each tile layer and chunk, in a document of Tiled's JSON form, by a string
 * of those bytes. The layer then has no `encoding`. */
bool mt_tiles_decode_layers(json_t *document, mt_error *error);

#endif
