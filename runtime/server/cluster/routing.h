/* The lobby's requests, when their answer may lie on another node. Each takes over a session's
 * request, keeps the session waiting, and ends in a seat here, a `redirect` or an error. */
#ifndef MT_SERVER_CLUSTER_ROUTING_H
#define MT_SERVER_CLUSTER_ROUTING_H

#include "server/cluster/node.h"

/* These are the lobby's mt_directory, which describes them. The context is the node. */
void mt_routing_resume(void *context, mt_session *session);
void mt_routing_join(void *context, mt_session *session, const mt_request *request);
void mt_routing_place(void *context, mt_session *session, const mt_request *request,
                      const mt_match_options *options);
void mt_routing_list(void *context, mt_session *session, const mt_tags *wanted);
void mt_routing_pack_peers(void *context, mt_buffer *out);

/* Sends the list of peers, once it has changed, to every player. */
void mt_routing_announce_peers(void *context);

#endif
