/* A release carries one node's scripts to all the others, after the operator has reloaded it or
 * rolled it back. It has every mode's live sources, so a node that misses one needs only the next.
 * Each node puts them through an ordinary reload, rehearsal included. */
#ifndef MT_SERVER_CLUSTER_RELEASE_H
#define MT_SERVER_CLUSTER_RELEASE_H

#include "server/api/api.h"

/* Takes the report of a reload here, and answers the call with it once the other nodes have tried
 * the same scripts, adding how each fared. */
void mt_release_publish(mt_api_call *call, json_t *report, bool force);

/* A handler of the cluster; the context is the server. */
void mt_release_install(void *context, mt_bytes release);

/* Tells the other nodes that a mode's stored settings have changed; and takes those up. */
void mt_release_announce_settings(mt_server *server);
void mt_release_refresh_settings(mt_server *server);

/* Packs the keys and values that say which scripts the node runs, and counts them. */
size_t mt_release_describe(const mt_server *server, mt_buffer *out);

#endif
