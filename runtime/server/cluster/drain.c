#include "server/cluster/drain.h"

#include "base/clock.h"
#include "server/checkpoints/checkpointer.h"
#include "server/checkpoints/restore.h"
#include "server/cluster/ownership.h"

enum {
  AT_ONCE = 8, /* more would only wait, frozen, in the new owners' queues */
  ANSWER_MS = 5000,
};

static void move_more(mt_node *node, int64_t now) {
  mt_drain *drain = &node->drain;
  if (now - drain->last_progress > ANSWER_MS * MT_MILLISECOND)
    drain->unanswered = 0;
  size_t busy = drain->unanswered, waiting = 0;
  MT_EACH (match, &node->matches->list)
    busy += mt_ownership_of(node, *match)->step == MT_OWNERSHIP_SUSPENDING;
  MT_EACH (each, &node->matches->list) {
    mt_match *match = *each;
    mt_ownership *ownership = mt_ownership_of(node, match);
    waiting += ownership->step == MT_OWNERSHIP_TRANSFERRING; /* its new owner may answer first */
    if (ownership->stays || ownership->step != MT_OWNERSHIP_HELD)
      continue;
    waiting++;
    if (busy < AT_ONCE && !match->opening && !match->closing) {
      ownership->step = MT_OWNERSHIP_SUSPENDING;
      ownership->since = now;
      mt_checkpointer_suspend(mt_checkpointer_of(node->checkpoints, match));
      busy++;
    }
  }
  if (busy + waiting == 0 && !mt_restore_under_way(node->checkpoints))
    mt_drain_end(node, NULL);
}

void mt_drain_review(mt_node *node) {
  int64_t now = mt_clock_now();
  MT_EACH (match, &node->matches->list)
    mt_ownership_review(node, *match, now);
  if (node->drain.moving && mt_cluster_problem(node->cluster))
    mt_drain_end(node, mt_cluster_problem(node->cluster));
  else if (node->drain.moving)
    move_more(node, now);
}

static bool can_take_rooms(const mt_node *node, const mt_cluster_owner *other) {
  mt_unpacker unpacker = {0};
  const msgpack_object *details = mt_unpack(&unpacker, other->data, NULL);
  bool draining = mt_map_bool(details, "draining", true);
  mt_unpacker_free(&unpacker);
  return !draining && !other->silent && !mt_node_is_self(node, other->node);
}

static void on_nodes(void *context, const mt_cluster_answer *answer) {
  mt_node *node = context;
  mt_drain *drain = &node->drain;
  if (!drain->checking)
    return;
  drain->checking = false;
  for (size_t i = 0; i < answer->count; i++)
    drain->moving |= can_take_rooms(node, &answer->items[i]);
  if (drain->moving) {
    mt_log_write(&node->context->log, MT_INFO, "cluster", "draining %zu rooms",
                 node->matches->list.count);
    return;
  }
  drain->on = node->context->stopping;
  mt_drain_end(node,
               answer->error ? answer->error : "no other node can take the rooms; start one first");
}

void mt_drain_start(mt_node *node, mt_drain_done *done, void *context) {
  mt_drain *drain = &node->drain;
  if (mt_drain_is_under_way(node))
    return;
  *drain = (mt_drain){.on = true, .done = done, .context = context};
  MT_EACH (match, &node->matches->list)
    mt_ownership_of(node, *match)->stays = false;
  mt_cluster_heartbeat(node->cluster);
  drain->checking = mt_cluster_nodes(node->cluster, on_nodes, node);
  if (!drain->checking)
    mt_drain_end(node, "too much is waiting for Redis");
}

void mt_drain_end(mt_node *node, const char *failure) {
  mt_drain *drain = &node->drain;
  mt_drain_done *done = drain->done;
  drain->done = NULL;
  drain->checking = drain->moving = false;
  if (done)
    done(drain->context, drain->moved, failure);
}

bool mt_drain_is_under_way(const mt_node *node) {
  return node->drain.checking || node->drain.moving;
}
