/* Rooms changing owner.
 *
 * To give a room away, a node freezes it, commits a checkpoint, and has the cluster raise its fence
 * and tell the new owner, which restores it. Whenever a node can't be sure that a room is still its
 * own, it freezes it and asks; if the fence has risen, it drops its copy and redirects the
 * players. */
#ifndef MT_SERVER_CLUSTER_OWNERSHIP_H
#define MT_SERVER_CLUSTER_OWNERSHIP_H

#include "server/cluster/node.h"

/* A match's standing with the cluster. */
typedef struct mt_ownership {
  uint64_t listed; /* a hash of its last listing; 0 if the cluster may not have one */
  enum {
    MT_OWNERSHIP_HELD,
    MT_OWNERSHIP_SUSPENDING,
    MT_OWNERSHIP_TRANSFERRING,
    MT_OWNERSHIP_DOUBTED, /* it has to ask */
    MT_OWNERSHIP_ASKING,
  } step;
  int64_t since; /* when it began suspending, or last asked */
  bool stays;    /* this drain has tried to move it */
} mt_ownership;

/* These follow a match's life. False when out of memory. */
bool mt_ownership_open(mt_node *node, const mt_match *match);
void mt_ownership_close(mt_node *node, const mt_match *match);

static inline mt_ownership *mt_ownership_of(const mt_node *node, const mt_match *match) {
  return mt_match_table_get(&node->ownerships, match);
}

/* Takes the room's next step, if it is changing owner. */
void mt_ownership_review(mt_node *node, mt_match *match, int64_t now);

/* The store or the directory has seen a higher fence. */
void mt_ownership_lost(mt_node *node, mt_match *match);

/* The cluster says that the room is this node's. `from` is as for mt_restore_room. */
void mt_ownership_own(mt_node *node, const char *room, uint64_t fence, const char *from);

/* The new owner's side: told to take a room, it either has it or returns it, and the giver is
 * answered. */
void mt_ownership_take(mt_node *node, const char *room, const char *from);
void mt_ownership_arrived(mt_node *node, mt_match *match, const char *from);
void mt_ownership_return(mt_node *node, const char *room, const char *to);
void mt_ownership_answered(mt_node *node, bool taken);

#endif
