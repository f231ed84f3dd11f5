/* A server as one node of a cluster: it advertises itself, keeps its rooms listed, and acts on what
 * other nodes tell it. routing.h sends players to the right node, and handover.h moves rooms.
 *
 * `server->node` is NULL on a server that is alone. The functions that take a server then do
 * nothing. */
#ifndef MT_SERVER_CLUSTER_NODE_H
#define MT_SERVER_CLUSTER_NODE_H

#include "cluster/cluster.h"
#include "server/cluster/handover.h"
#include "server/lobby/booking.h"

#define MT_NODE_UNAVAILABLE \
  "the server can't reach Redis, so it can't place players just now; try again shortly"

typedef struct mt_node {
  mt_server *server;
  mt_cluster *cluster;
  uv_timer_t timer;
  mt_drain drain;
  uint32_t release;           /* the id of the last one that it published or tried */
  const void *installing;     /* the newest that has come */
  MT_ARRAY(uint64_t) listers; /* sessions that are waiting for `rooms` */
  size_t listers_served;      /* how many of them the request under way is for */
} mt_node;

/* Joins the cluster, if the options name one. The ports must be bound. */
bool mt_node_join(mt_server *server, mt_error *error);

/* After the matches have been saved. */
void mt_node_leave(mt_server *server);

/* Whether that id is this server's own. It must be in a cluster. */
bool mt_node_is_self(const mt_server *server, const char *node);

/* Whether new rooms may open here. */
bool mt_node_is_accepting(const mt_server *server);

/* Appends {name, host, port, version, modes...}, which is what the console shows of a node. */
void mt_node_describe(const mt_server *server, mt_buffer *out);

/* What `join_room {mode, password}` finds a room by. */
typedef struct mt_pool_name {
  char text[MT_NAME_SIZE + 24];
} mt_pool_name;

mt_pool_name mt_node_pool_of(const mt_match_facts *facts);

/* For a match whose pool has changed. Does nothing on a server that is alone. */
void mt_node_relist(mt_match *match);

/* Asks the cluster for the seat, as mt_cluster_seat does, listing the room first if need be. */
bool mt_node_seat(const mt_booking *seat, mt_cluster_done *done, void *context);
void mt_node_unseat(mt_server *server, uint32_t player, const char *room);
void mt_node_unlist(mt_server *server, const char *room);

/* Starts a message to another node: {say = `what`}, to which the caller adds `more` keys. */
mt_buffer *mt_node_begin_message(mt_server *server, const char *what, size_t more);

/* Asks the room's owner to end the player's seat there. */
void mt_node_evict(mt_server *server, uint32_t player, const mt_holding *room);

/* Has the other nodes expel a player, or with 0 everyone at an address. */
void mt_node_expel(mt_server *server, uint32_t player, const char *address, const char *code,
                   const char *reason);

#endif
