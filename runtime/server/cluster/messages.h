/* Acts on what other nodes say; see mt_node_begin_message. */
#ifndef MT_SERVER_CLUSTER_MESSAGES_H
#define MT_SERVER_CLUSTER_MESSAGES_H

#include "server/cluster/node.h"

/* A handler of the cluster; the context is the node. */
void mt_messages_handle(void *context, const char *from, mt_bytes packed);

#endif
