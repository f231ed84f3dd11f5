/* The operator's kick. A player may be connected to any node, with no seat that the directory knows
 * of, so every node is asked. */
#ifndef MT_SERVER_CLUSTER_KICK_H
#define MT_SERVER_CLUSTER_KICK_H

#include "server/cluster/node.h"

typedef enum mt_kick_result {
  MT_KICK_DONE,
  MT_KICK_NOBODY,
  MT_KICK_UNANSWERED, /* by a node that may have them */
} mt_kick_result;

typedef void mt_kick_done(void *context, mt_kick_result result);

/* `done` is called once, maybe before this returns, and `reason` must be good until then. */
void mt_node_kick(mt_node *node, uint32_t player, const char *reason, mt_kick_done *done,
                  void *context);

#endif
