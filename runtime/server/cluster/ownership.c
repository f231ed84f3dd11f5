#include "server/cluster/ownership.h"

#include "base/clock.h"
#include "server/checkpoints/checkpointer.h"
#include "server/checkpoints/restore.h"

enum { SUSPENDING_MS = 3000, ASK_AGAIN_MS = 250 };

_Static_assert((int)MT_NODE_ID_SIZE <= (int)MT_RESTORE_FROM_SIZE, "a restore keeps the giver's id");

bool mt_ownership_open(mt_node *node, const mt_match *match) {
  if (!node->cluster)
    return true;
  mt_ownership *ownership = calloc(1, sizeof *ownership);
  if (ownership && mt_match_table_put(&node->ownerships, match, ownership))
    return true;
  free(ownership);
  return false;
}

void mt_ownership_close(mt_node *node, const mt_match *match) {
  free(mt_ownership_of(node, match));
  mt_match_table_remove(&node->ownerships, match);
}

static bool find_owner(mt_node *node, const char *room, const char *from, mt_cluster_done *done) {
  mt_room_query *about = mt_node_query(node, room, from);
  if (about && mt_cluster_find_room(node->cluster, room, done, about))
    return true;
  free(about);
  return false;
}

/* Losing a room */

static void keep(mt_node *node, mt_match *match) {
  *mt_ownership_of(node, match) = (mt_ownership){.stays = true};
  mt_checkpointer_resume(mt_checkpointer_of(node->checkpoints, match));
}

/* `holding` is NULL for a room that has ended under another owner. */
static void give_up(mt_match *match, const mt_cluster_owner *holding) {
  mt_buffer last_message = {0};
  if (holding) {
    mt_node_pack_redirect(holding, &last_message);
  } else {
    mt_message_begin(&last_message, "left", 1);
    mt_pack_key_text(&last_message, "reason", "closed");
  }
  mt_match_discard(match, last_message.failed ? (mt_bytes){0} : mt_buffer_bytes(&last_message));
  mt_buffer_free(&last_message);
}

static void on_owner_found(void *context, const mt_cluster_answer *answer) {
  mt_room_query about = *(mt_room_query *)context;
  free(context);
  mt_match *match = mt_match_find(about.node->matches, mt_bytes_of_text(about.room));
  const mt_cluster_owner *holding = answer->count > 0 ? answer->items : NULL;
  if (!match)
    return;
  if (answer->error || (holding && holding->data.size == 0)) {
    /* With no address, it is between two owners. */
    mt_ownership_of(about.node, match)->step = MT_OWNERSHIP_DOUBTED;
    return;
  }
  mt_log_write(&about.node->context->log, MT_WARN, "cluster",
               "room %s has had another owner since, so this copy is closed", about.room);
  give_up(match, holding);
  if (holding && mt_node_is_self(about.node, holding->node))
    mt_restore_room(about.node->checkpoints, about.room, holding->fence, "");
}

static void ask_for_owner(mt_node *node, mt_match *match) {
  bool asked = find_owner(node, match->options.id, "", on_owner_found);
  mt_ownership_of(node, match)->step = asked ? MT_OWNERSHIP_ASKING : MT_OWNERSHIP_DOUBTED;
  mt_ownership_of(node, match)->since = mt_clock_now();
}

void mt_ownership_lost(mt_node *node, mt_match *match) {
  if (!node->cluster || mt_ownership_of(node, match)->step >= MT_OWNERSHIP_TRANSFERRING)
    return;
  mt_match_freeze(match, true);
  ask_for_owner(node, match);
}

/* Taking a room */

void mt_ownership_own(mt_node *node, const char *room, uint64_t fence, const char *from) {
  const mt_checkpointer *checkpointer = mt_checkpointer_find(node->checkpoints, room);
  if (!checkpointer)
    mt_restore_room(node->checkpoints, room, fence, from);
  else if (checkpointer->match && fence > checkpointer->fence)
    mt_ownership_lost(node, checkpointer->match);
  else if (checkpointer->match && from[0])
    mt_ownership_arrived(node, checkpointer->match,
                         from); /* a beat told of it before the giver's message did */
}

static void on_offer_checked(void *context, const mt_cluster_answer *answer) {
  mt_room_query *about = context;
  if (answer->count > 0 && mt_node_is_self(about->node, answer->items->node))
    mt_ownership_own(about->node, about->room, answer->items->fence, about->from);
  /* Only now, with its restore begun, or a drain would end without a room that is coming back. */
  if (!about->from[0])
    mt_ownership_answered(about->node, false);
  free(about);
}

/* If this comes to nothing, a later beat tells of the room again. */
void mt_ownership_take(mt_node *node, const char *room, const char *from) {
  find_owner(node, room, from, on_offer_checked);
}

void mt_ownership_arrived(mt_node *node, mt_match *match, const char *from) {

  mt_ownership_of(node, match)->stays = node->drain.on && !from[0]; /* it has come back */
  mt_buffer *out = mt_node_begin_message(node, "taken", 0);
  if (from[0] && !out->failed)
    mt_cluster_send(node->cluster, from, mt_buffer_bytes(out));
}

static bool transfer(mt_node *node, const char *room, const char *to, const char *what,
                     mt_cluster_done *done, void *context) {
  mt_buffer *out = mt_node_begin_message(node, what, 1);
  mt_pack_key_text(out, "room", room);
  return !out->failed && node->cluster &&
         mt_cluster_transfer(node->cluster, room, to, mt_buffer_bytes(out), done, context);
}

void mt_ownership_return(mt_node *node, const char *room, const char *to) {
  transfer(node, room, to, "take back", NULL, NULL);
}

/* Giving a room away */

void mt_ownership_answered(mt_node *node, bool taken) {
  mt_drain *drain = &node->drain;
  drain->unanswered -= drain->unanswered > 0;
  drain->moved += taken;
  drain->last_progress = mt_clock_now();
}

/* If the answer is lost the room plays on, and its fence settles whether it moved. */
static void on_transferred(void *context, const mt_cluster_answer *answer) {
  mt_room_query *about = context;
  mt_node *node = about->node;
  mt_match *match = mt_match_find(node->matches, mt_bytes_of_text(about->room));
  free(about);
  bool moved = answer->count > 0 && !mt_node_is_self(node, answer->items->node);
  if (!moved)
    mt_ownership_answered(node, false);
  if (match && moved) {
    mt_log_write(&node->context->log, MT_INFO, "cluster", "room %s has moved to another node",
                 match->options.id);
    give_up(match, answer->items);
  } else if (match) {
    keep(node, match);
  }
}

static void go_on_suspending(mt_node *node, mt_match *match, int64_t now) {

  const mt_checkpointer *checkpointer = mt_checkpointer_of(node->checkpoints, match);
  if (!checkpointer->suspended &&
      now - mt_ownership_of(node, match)->since < SUSPENDING_MS * MT_MILLISECOND)
    return;
  mt_room_query *about = checkpointer->suspended && !checkpointer->failing
                             ? mt_node_query(node, checkpointer->room, "")
                             : NULL;
  if (!about || !transfer(node, checkpointer->room, "", "take", on_transferred, about)) {
    free(about);
    keep(node, match);
    return;
  }
  mt_ownership_of(node, match)->step = MT_OWNERSHIP_TRANSFERRING;
  node->drain.unanswered++;
  node->drain.last_progress = now;
}

void mt_ownership_review(mt_node *node, mt_match *match, int64_t now) {
  const mt_ownership *ownership = mt_ownership_of(node, match);
  if (ownership->step == MT_OWNERSHIP_SUSPENDING)
    go_on_suspending(node, match, now);
  else if (ownership->step == MT_OWNERSHIP_DOUBTED &&
           now - ownership->since > ASK_AGAIN_MS * MT_MILLISECOND)
    ask_for_owner(node, match);
}
