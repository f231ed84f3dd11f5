/* What travel needs of the other nodes. But for the last, these are for the lobby's
 * mt_directory, and the context is the node. */
#ifndef MT_SERVER_CLUSTER_TRAVEL_H
#define MT_SERVER_CLUSTER_TRAVEL_H

#include "server/cluster/node.h"

bool mt_node_locate(void *context, const char *room, mt_located *done, void *asker);
bool mt_node_place_party(void *context, const mt_party_search *search, mt_located *done,
                         void *asker);
bool mt_node_reserve(void *context, const char *other, mt_bytes order, mt_reservation_done *done,
                     void *asker);

/* The question "reserve". */
void mt_node_take_order(mt_node *node, const char *from, const msgpack_object *message);

#endif
