/* The catalog as the store keeps it, so that a restart changes nothing about what is live. Each
 * mode has these entries, whose data is a MessagePack map:
 *
 *   live           {version}
 *   version/HASH   {name, time, files, packs, whole_declarations, whole_outline}, with the scripts
 *                  as its bundle
 *   pack/HASH      {}, with a pack that some version has as its bundle (stored_scripts.h)
 *   refusing       {messages}
 *   hold/HASH      {own_files, with_mods, error}
 *   setting/NAME   {value, configured}: the API's value, and the options' at that time
 *
 * Only what this server has changed is written, so the nodes of a cluster share one history. */
#ifndef MT_SERVER_CATALOG_HISTORY_H
#define MT_SERVER_CATALOG_HISTORY_H

#include "server/catalog/catalog.h"
#include "store/store.h"

#include <uv.h>

typedef struct mt_history {
  mt_catalog *catalog;
  mt_store *store; /* NULL if nothing outlives the process */
  uv_timer_t retry;
  mt_buffer unsaved; /* rows that the store has yet to confirm */
  uint64_t saved;    /* how many bytes of rows it has confirmed in all */
  bool failing;
  /* Optional. Runs when a write succeeds after one has failed. */
  void (*recovered)(void *context);
  void *context;
} mt_history;

/* Its timer is closed with the loop's other handles. */
void mt_history_open(mt_history *history, uv_loop_t *loop, mt_catalog *catalog, mt_store *store);
void mt_history_free(mt_history *history);

/* Fills a new catalog from the answer of mt_store_modes. No version is loaded yet. A value of the
 * API's is dropped if the options have changed that setting since. False when out of memory. */
bool mt_history_restore(mt_history *history, const mt_store_result *entries);

/* Writes what has changed, and keeps trying if that fails. `done`, which may be NULL, runs once
 * after the first try, and at once if there is nothing to write. */
void mt_history_save(mt_history *history, void (*done)(void *context), void *context);

/* For changes by other nodes, from the answer of mt_store_modes */

/* Appends the API's values for the mode. False if the store has lost the mode, which the next save
 * then writes again. */
bool mt_history_read_settings(mt_mode *mode, const mt_store_result *entries, mt_buffer *out);

/* Notes that the mode is now as the store has it, so that nothing is written back. */
void mt_history_mark_saved(mt_mode *mode);

#endif
