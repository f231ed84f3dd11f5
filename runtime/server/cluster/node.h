/* The cluster layer makes a server one node among others. It owns the link to them, each match's
 * ownership (ownership.h) and the drain (drain.h). membership.h joins and leaves; the rest acts on
 * the node's behalf. On a server that is alone `cluster` is NULL, and nothing is sent. */
#ifndef MT_SERVER_CLUSTER_NODE_H
#define MT_SERVER_CLUSTER_NODE_H

#include "cluster/cluster.h"
#include "server/lobby/lobby.h"
#include "server/reload/reload.h"

/* `failure` is NULL if all that could move has moved. */
typedef void mt_drain_done(void *context, size_t moved, const char *failure);

typedef struct mt_drain {
  bool on; /* the node takes no rooms */
  bool checking, moving;
  size_t unanswered, moved; /* rooms that were given away, by whether their new owner has them */
  int64_t last_progress;
  mt_drain_done *done; /* or NULL */
  void *context;
} mt_drain;

/* A session that is waiting for `rooms`. */
typedef struct mt_lister {
  uint64_t session;
  mt_tags wanted;
} mt_lister;

typedef struct mt_node {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches *matches;
  mt_checkpoints *checkpoints;
  mt_reloader *reloader;
  mt_lobby *lobby;

  mt_cluster *cluster;
  uv_timer_t timer;
  mt_table ownerships; /* by match */
  mt_drain drain;
  uint32_t release;       /* the id of the last one that it published or tried */
  const void *installing; /* the newest that has come */
  mt_table questions;     /* by number: reservations that other nodes have yet to answer */
  uint64_t last_question;
  MT_ARRAY(mt_lister) listers;
  size_t listers_served; /* how many of them the request under way is for */
} mt_node;

/* A request about a room, which may be gone by the time that it is answered. */
typedef struct mt_room_query {
  mt_node *node;
  char room[MT_ROOM_ID_SIZE], from[MT_NODE_ID_SIZE];
} mt_room_query;

/* The caller frees it. NULL when out of memory. */
mt_room_query *mt_node_query(mt_node *node, const char *room, const char *from);

/* Whether that id is this server's own. It must be in a cluster. */
bool mt_node_is_self(const mt_node *node, const char *id);

/* Whether new rooms may open here. */
bool mt_node_is_accepting(const mt_node *node);

/* Appends {name, host, port, version, modes...}, which is what the console shows of a node. */
void mt_node_describe(const mt_node *node, mt_buffer *out);

/* Where players reach it. The second packs keys and values, and counts them. */
const char *mt_node_public_host(const mt_server_options *options);
size_t mt_node_pack_address(const mt_node *node, mt_buffer *out);

/* Appends a whole `redirect` to the room's owner. */
void mt_node_pack_redirect(const mt_cluster_owner *room, mt_buffer *out);

/* Takes a seat, or a room, out of the directory. */
void mt_node_unseat(mt_node *node, uint32_t player, const char *room);
void mt_node_unlist(mt_node *node, const char *room);

/* Starts a message to another node: {say = `what`}, to which the caller adds `more` keys. */
mt_buffer *mt_node_begin_message(mt_node *node, const char *what, size_t more);

/* Asks the room's owner to end the player's seat there. */
void mt_node_evict(mt_node *node, uint32_t player, const mt_cluster_owner *room);

/* Has the other nodes expel a player, or with 0 everyone at an address. */
void mt_node_expel(mt_node *node, uint32_t player, const char *address, const char *code,
                   const char *reason);

#endif
