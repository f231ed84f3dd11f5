/* A version's script set in the store: one BUNDLE for each pack (modes/script_set.h), which
 * versions share, and one for the rest. */
#ifndef MT_SERVER_CATALOG_STORED_SCRIPTS_H
#define MT_SERVER_CATALOG_STORED_SCRIPTS_H

#include "server/catalog/catalog.h"
#include "store/store.h"

typedef struct mt_pack_key {
  char text[MT_SCRIPTS_KEY_SIZE];
} mt_pack_key;

mt_pack_key mt_stored_scripts_pack_key(uint64_t hash);

/* Appends the BUNDLE of that key, if it is a piece of this version and that is loaded. */
bool mt_stored_scripts_write(const mt_version *version, const char *key, mt_buffer *rows);

/* As mt_store_bundle. The row has all the pieces, as mt_script_set_load takes them. */
bool mt_stored_scripts_read(mt_store *store, const mt_version *version, mt_store_done *done,
                            void *context);

#endif
