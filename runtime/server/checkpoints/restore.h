/* Bringing rooms back from their checkpoints: at start-up, and when a node takes one over.
 *
 * A room comes back under the scripts that it was saved with, its seats held, and then reaches the
 * current ones by an ordinary reload. One that can't be restored is set aside, and never tried
 * again: its players play on elsewhere, and it would take their profiles back in time. */
#ifndef MT_SERVER_CHECKPOINTS_RESTORE_H
#define MT_SERVER_CHECKPOINTS_RESTORE_H

#include "server/checkpoints/checkpoints.h"

enum { MT_RESTORE_FROM_SIZE = 17 };

/* For a server that is alone: starts on every room in the store. */
bool mt_restore_all(mt_checkpoints *checkpoints, mt_error *error);

/* Starts on one, unless it is here or on its way. `from` is the node that is handing it over, and
 * that gets it back if it won't load here; or "". A fence of 0 stands for the stored one. */
bool mt_restore_room(mt_checkpoints *checkpoints, const char *room, uint64_t fence,
                     const char *from);

bool mt_restore_under_way(const mt_checkpoints *checkpoints);

/* Whether the store has failed to list its rooms, so that nobody is let in until it does. */
bool mt_restore_is_stuck(const mt_checkpoints *checkpoints);

#endif
