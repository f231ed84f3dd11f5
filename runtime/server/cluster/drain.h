/* Draining: the node stops taking rooms, and gives those that it has to others, a few at a time. */
#ifndef MT_SERVER_CLUSTER_DRAIN_H
#define MT_SERVER_CLUSTER_DRAIN_H

#include "server/cluster/node.h"

/* `done` may be NULL. Does nothing if a drain is under way. */
void mt_drain_start(mt_node *node, mt_drain_done *done, void *context);

/* Stops moving rooms; with a reason, as a failure. */
void mt_drain_end(mt_node *node, const char *failure);

bool mt_drain_is_under_way(const mt_node *node);

/* Takes the next step of each room that is changing owner, and then the drain's. */
void mt_drain_review(mt_node *node);

#endif
