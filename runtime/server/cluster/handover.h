/* Rooms changing owner.
 *
 * To give a room away, a node freezes it, commits a checkpoint, and has the cluster raise its fence
 * and tell the heir, which restores it. Whenever a node can't be sure that a room is still its own,
 * it freezes it and asks; if the fence has risen, it drops its copy and redirects the players. */
#ifndef MT_SERVER_CLUSTER_HANDOVER_H
#define MT_SERVER_CLUSTER_HANDOVER_H

#include "moontick.h"

typedef struct mt_match mt_match;
typedef struct mt_api_call mt_api_call;

/* A match's standing with the cluster. */
typedef struct mt_tenancy {
  uint64_t listed; /* a hash of its last listing; 0 if the cluster may not have one */
  enum {
    MT_TENANCY_HELD,
    MT_TENANCY_PARKING,
    MT_TENANCY_TRANSFERRING,
    MT_TENANCY_DOUBTED, /* it has to ask */
    MT_TENANCY_ASKING,
  } step;
  int64_t since; /* when it began parking, or last asked */
  bool stays;    /* this drain has tried to move it */
} mt_tenancy;

typedef struct mt_drain {
  bool on; /* the node takes no rooms */
  bool checking, moving;
  size_t unanswered, moved; /* rooms that were given away, by whether their heir has them */
  int64_t last_progress;
  mt_api_call *call; /* or NULL */
} mt_drain;

/* Stops taking rooms, and moves those that are here. Answers `call`, which may be NULL, when done.
 */
void mt_handover_drain(mt_server *server, mt_api_call *call);

/* Stops moving rooms; with a reason, as a failure. */
void mt_handover_end_drain(mt_server *server, const char *failure);

bool mt_handover_under_way(const mt_server *server);

/* Takes each room's next step. */
void mt_handover_review(mt_server *server);

/* The store or the directory has seen a higher fence. */
void mt_handover_lost(mt_match *match);

/* The cluster says that the room is this node's. `from` is as for mt_restore_room. */
void mt_handover_own(mt_server *server, const char *room, uint64_t fence, const char *from);

/* The heir's side: told to take a room, it either has it or returns it, and the giver is answered.
 */
void mt_handover_take(mt_server *server, const char *room, const char *from);
void mt_handover_arrived(mt_match *match, const char *from);
void mt_handover_return(mt_server *server, const char *room, const char *to);
void mt_handover_answered(mt_server *server, bool taken);

#endif
