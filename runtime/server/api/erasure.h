/* Deleting a player: from the store, from their room, and so from that room's checkpoint. */
#ifndef MT_SERVER_API_ERASURE_H
#define MT_SERVER_API_ERASURE_H

#include "server/api/api.h"

/* Works like a request of the store. If the player has a seat here, `done` waits a few seconds for
 * a checkpoint without them. */
bool mt_erasure_start(mt_api *api, uint32_t player, mt_store_done *done, void *context);

#endif
