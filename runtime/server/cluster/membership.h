/* Joining the cluster and leaving it. Meanwhile the node is the lobby's directory. */
#ifndef MT_SERVER_CLUSTER_MEMBERSHIP_H
#define MT_SERVER_CLUSTER_MEMBERSHIP_H

#include "server/cluster/node.h"

/* The ports must be bound. */
bool mt_node_join(mt_node *node, mt_error *error);

/* After the matches have been saved. Does nothing on a server that is alone. */
void mt_node_leave(mt_node *node);

#endif
