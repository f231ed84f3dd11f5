/* What several nodes agree on through Redis: which are alive, which owns each room, where each
 * player sits, and messages between them. Addresses, statuses and listings are only bytes here.
 *
 * A node holds one lease, which it renews with every heartbeat, and owns its rooms for as long as
 * that lasts. A room that changes owner gets a higher fence, which the store checks on every write,
 * so a node that wrongly believes itself the owner can do no harm.
 *
 * As with the store, requests run in order on a thread of their own. One returns false, and nothing
 * more happens, when too much is waiting; otherwise `done`, which may be NULL, is called once. */
#ifndef MT_CLUSTER_CLUSTER_H
#define MT_CLUSTER_CLUSTER_H

#include <uv.h>

#include "base/error.h"

enum { MT_NODE_ID_SIZE = 17 };

typedef struct mt_cluster mt_cluster;

/* A room and its owner. Each request says what `data` is. No text is NULL. */
typedef struct mt_cluster_owner {
  const char *room, *node;
  uint64_t fence;
  mt_bytes data;
  bool silent; /* the node has missed some heartbeats, so nobody should be sent there */
} mt_cluster_owner;

/* Good until `done` returns. */
typedef struct mt_cluster_answer {
  const char *error; /* NULL after success */
  const mt_cluster_owner *items;
  size_t count;
} mt_cluster_answer;

typedef void mt_cluster_done(void *context, const mt_cluster_answer *answer);

typedef struct mt_cluster_status {
  mt_buffer details; /* for mt_cluster_nodes */
  uint32_t load;
  bool accepting; /* it takes new rooms, and those of others */
} mt_cluster_status;

typedef struct mt_cluster_handlers {
  void *context;
  void (*advertise)(void *context, mt_cluster_status *status); /* before each heartbeat */
  /* This node owns the room: since this heartbeat, or from before (said every few seconds). */
  void (*owns)(void *context, const char *room, uint64_t fence);
  /* The lease had run out or Redis was away, so every room should be listed again. */
  void (*rejoined)(void *context);
  void (*peers_changed)(void *context); /* see mt_cluster_peers */
  /* Another node has called mt_cluster_release. Only the newest release is told of. */
  void (*released)(void *context, mt_bytes release);
  void (*message)(void *context, const char *from, mt_bytes message);
} mt_cluster_handlers;

typedef struct mt_cluster_options {
  const char *redis;
  mt_bytes address; /* where clients reach this node */
  uint32_t lease_ms;
  mt_cluster_handlers handlers;
} mt_cluster_options;

/* Blocks until the node is a member. */
mt_cluster *mt_cluster_join(uv_loop_t *loop, const mt_cluster_options *options, mt_error *error);

/* Finishes the requests and gives the lease up, so that others take its rooms at once. Blocks. The
 * loop must run once more to free the cluster. NULL is fine. */
void mt_cluster_leave(mt_cluster *cluster);

/* New each time that a node joins. */
const char *mt_cluster_node(const mt_cluster *cluster);

/* Why the last heartbeat failed, or NULL. */
const char *mt_cluster_problem(const mt_cluster *cluster);

/* The addresses of a few other nodes, each as mt_buffer_sized writes it. */
mt_bytes mt_cluster_peers(const mt_cluster *cluster);

/* Sends the status now, ahead of any later request. */
void mt_cluster_heartbeat(mt_cluster *cluster);

/* Gives each node that has a lease, with its status's details. */
bool mt_cluster_nodes(mt_cluster *cluster, mt_cluster_done *done, void *context);

/* The directory. Where one room is given, `data` is its owner's address. */

typedef struct mt_listing {
  const char *room;
  uint64_t fence;
  const char *pool;  /* what mt_cluster_place finds it by; "" for nothing */
  uint32_t capacity; /* in people */
  mt_bytes entry;
  mt_bytes tags;   /* a MessagePack map, or no bytes. A new room's are those that a search wants. */
  bool with_seats; /* then `seats` replaces who sits there */
  const uint32_t *seats;
  size_t seat_count;
} mt_listing;

/* Lists a room as this node's. Gives nothing if it has a higher fence or has ended. */
bool mt_cluster_list(mt_cluster *cluster, const mt_listing *listing, mt_cluster_done *done,
                     void *context);

/* Takes a room of this node's out of the directory, and frees its seats. */
bool mt_cluster_unlist(mt_cluster *cluster, const char *room);

/* Gives each room whose owner has a lease, with its entry. */
bool mt_cluster_rooms(mt_cluster *cluster, mt_cluster_done *done, void *context);

/* These give the room, or nothing. */
bool mt_cluster_find_room(mt_cluster *cluster, const char *room, mt_cluster_done *done,
                          void *context);
bool mt_cluster_find_seat(mt_cluster *cluster, uint32_t player, mt_cluster_done *done,
                          void *context);

typedef struct mt_placement {
  uint32_t player;
  /* "" for a new search. Else the room that has turned the player away: the search goes on if it
   * had sent them there and that room was not new, and otherwise gives nothing. */
  const char *refused_by;
  bool was_seated;     /* in that room, before it refused */
  uint32_t most_rooms; /* to try before a new one: half fullest first, and half emptiest first */
} mt_placement;

/* Keeps the player a place, for a few seconds, in the fullest room of the listing's pool that has
 * one. Failing that, it lists the new room on the least loaded node, and, unless that is this one,
 * sends it the message. Gives the room, or nothing if no node is accepting. */
bool mt_cluster_place(mt_cluster *cluster, const mt_placement *placement,
                      const mt_listing *new_room, mt_bytes message, mt_cluster_done *done,
                      void *context);

/* The same for a party that needs so many seats, with nothing kept and no message. `passed` has the
 * rooms to pass by, each between two spaces. */
bool mt_cluster_place_party(mt_cluster *cluster, uint32_t seats, const char *passed,
                            const mt_listing *new_room, mt_cluster_done *done, void *context);

/* Seats the player, unless they sit in another room. Gives the room in which they now sit. */
bool mt_cluster_seat(mt_cluster *cluster, uint32_t player, const char *room, mt_cluster_done *done,
                     void *context);
bool mt_cluster_unseat(mt_cluster *cluster, uint32_t player, const char *room);

/* Gives a room of this node's to `node`, or with "" to the least loaded of the others, and sends
 * the new owner the message. Gives the room as it is afterwards, moved or not. */
bool mt_cluster_transfer(mt_cluster *cluster, const char *room, const char *node, mt_bytes message,
                         mt_cluster_done *done, void *context);

/* To one node, or with "" to all the others. A message is lost if a connection breaks under it. */
bool mt_cluster_send(mt_cluster *cluster, const char *node, mt_bytes message);

/* Unlike a message, this reaches even a node that is out of touch for a while. */
bool mt_cluster_release(mt_cluster *cluster, mt_bytes release, mt_cluster_done *done,
                        void *context);

#endif
