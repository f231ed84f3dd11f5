/* Deleting a player: from the store, from their room, and so from that room's checkpoint. */
#ifndef MT_SERVER_PERSISTENCE_ERASURE_H
#define MT_SERVER_PERSISTENCE_ERASURE_H

#include "moontick.h"
#include "store/store.h"

/* Works like a request of the store. If the player has a seat here, `done` waits a few seconds for
 * a checkpoint without them. */
bool mt_erasure_start(mt_server *server, uint32_t player, mt_store_done *done, void *context);

#endif
