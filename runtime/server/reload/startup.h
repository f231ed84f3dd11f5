/* Decides what is live when a server starts. Each mode begins at the version that the store has,
 * and its files are an edit like any other: rehearsed on a fresh room and on a few saved ones, and
 * refused if they fail. Files that were refused or rolled back before stay off.
 *
 * It blocks, and is done before any room is restored. So a room only ever meets rehearsed code, on
 * whichever node it comes back. */
#ifndef MT_SERVER_RELOAD_STARTUP_H
#define MT_SERVER_RELOAD_STARTUP_H

#include "base/log.h"
#include "server/catalog/history.h"

/* The catalog has its scan and no modes yet. A mode that doesn't load is logged; that is a failure
 * only if there is nothing to serve: no other mode, no stored version and no saved room. */
bool mt_startup_load_modes(mt_history *history, const mt_server_options *options, const mt_log *log,
                           mt_error *error);

#endif
