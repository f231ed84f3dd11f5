/* The files other than scripts that belong to a version. Each is decoded once, as a script is
 * compiled once, into the plain data that `game.read` gives. */
#ifndef MT_MODES_DATA_FORMATS_H
#define MT_MODES_DATA_FORMATS_H

#include "base/error.h"

typedef struct mt_data_format {
  const char *extension;
  /* Where other programs use the extension too: text that only our kind of file has. */
  const char *marker;
  /* Appends MessagePack. The error starts with a line's number and a colon. */
  bool (*decode)(mt_bytes content, mt_buffer *packed, mt_error *error);
  bool is_asset;            /* see modes/assets.h */
  const char *content_type; /* of an asset that clients are sent, or NULL */
} mt_data_format;

/* By the file's name. NULL for a script, and for a file that is no part of a version. */
const mt_data_format *mt_data_format_of(const char *name);

/* The same, by the content too. NULL also for another program's file. */
const mt_data_format *mt_data_format_for(const char *name, mt_bytes content);

#endif
