/* A release carries one node's scripts to all the others, after the operator has reloaded it or
 * rolled it back. It has every mode's live sources, so a node that misses one needs only the next.
 * Each node puts them through an ordinary reload, rehearsal included. */
#ifndef MT_SERVER_CLUSTER_RELEASE_H
#define MT_SERVER_CLUSTER_RELEASE_H

#include "server/cluster/node.h"

/* Takes the report, which is NULL when memory ran out. */
typedef void mt_release_done(void *context, json_t *report);

/* Takes the report of a reload here, and gives it back once the other nodes have tried the same
 * scripts, with how each fared. */
void mt_release_publish(mt_node *node, json_t *report, bool force, mt_release_done *done,
                        void *context);

/* The same for an edit that the watcher has taken up. A failure is logged. */
void mt_release_share_edit(mt_node *node);

/* A handler of the cluster; the context is the node. */
void mt_release_install(void *context, mt_bytes release);

/* Tells the other nodes that a mode's stored settings have changed; and takes those up. */
void mt_release_announce_settings(mt_node *node);
void mt_release_refresh_settings(mt_node *node);

#endif
