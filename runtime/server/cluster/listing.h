/* Keeps the cluster's directory up to date with this node's rooms and seats. */
#ifndef MT_SERVER_CLUSTER_LISTING_H
#define MT_SERVER_CLUSTER_LISTING_H

#include "server/cluster/node.h"

/* What `join_room {mode, password}` finds a room by. */
typedef struct mt_pool_name {
  char text[MT_NAME_SIZE + 24];
} mt_pool_name;

mt_pool_name mt_listing_pool_of(const mt_match_options *options);

/* Sends the listing if it has changed; and the seats with it, if the cluster may not have them. */
void mt_listing_update(mt_node *node, mt_match *match);

/* For the lobby's mt_directory; the context is the node. */
void mt_listing_renew(void *context, mt_match *match);
bool mt_listing_claim_seat(void *context, const mt_lobby_seat *seat, mt_admission *admission);

#endif
