/* Tiled's XML files: maps, tilesets and templates. Each becomes what Tiled would have saved as
 * JSON, so that nothing further on knows two formats. */
#ifndef MT_MODES_DATA_TMX_H
#define MT_MODES_DATA_TMX_H

#include <jansson.h>

#include "base/error.h"

/* A new reference, or NULL with an error that starts with a line's number and a colon. */
json_t *mt_tmx_read(mt_bytes content, mt_error *error);

#endif
