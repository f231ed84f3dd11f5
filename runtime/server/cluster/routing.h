/* The lobby's requests, when their answer may lie on another node. Each takes over a session's
 * request, keeps the session waiting, and ends in a seat here, a `redirect` or an error. */
#ifndef MT_SERVER_CLUSTER_ROUTING_H
#define MT_SERVER_CLUSTER_ROUTING_H

#include "cluster/cluster.h"
#include "server/lobby/session.h"

/* After `welcome`, for a player who has no seat here but may have one elsewhere. */
void mt_routing_resume(mt_session *session);

/* `join_room` with the id of a room that isn't here. */
void mt_routing_join(mt_session *session, const mt_request *request);

/* `join_room` by mode, or `create_room` on a node that takes none, from a player with no seat. */
void mt_routing_place(mt_session *session, const mt_request *request, const mt_match_facts *facts);

void mt_routing_list(mt_session *session);

/* Appends a whole `redirect` to the room's owner. */
void mt_routing_pack_redirect(const mt_holding *room, mt_buffer *out);

/* Appends a list of the addresses of some other nodes, for a client to try if this one dies. */
void mt_routing_pack_peers(const mt_server *server, mt_buffer *out);

/* Sends that list, once it has changed, to every player. `context` is the server. */
void mt_routing_announce_peers(void *context);

#endif
