/* The mods that a room adds to its mode, in order. */
#ifndef MT_SERVER_CATALOG_MODS_H
#define MT_SERVER_CATALOG_MODS_H

#include "modes/bundle.h"

enum { MT_NAME_SIZE = 64, MT_MODS_MAX = 16 };

typedef struct mt_mods {
  char names[MT_MODS_MAX][MT_NAME_SIZE];
  size_t count;
} mt_mods;

bool mt_mods_equal(const mt_mods *a, const mt_mods *b);

/* Appends a list of their names. */
void mt_mods_pack(const mt_mods *mods, mt_buffer *out);

/* As mt_bundle_create. */
mt_bundle *mt_mods_bundle(const mt_script_set *script_set, const char *mode, const mt_mods *mods,
                          mt_error *error);

#endif
