#include "server/cluster/kick.h"

#include "server/cluster/question.h"

static const char code[] = "kicked";

typedef struct kick {
  mt_node *node;
  uint32_t player;
  const char *reason;
  size_t unanswered;
  bool in_doubt;
  mt_kick_done *done; /* NULL once it has been called */
  void *context;
} kick;

static void finish_if_answered(kick *it) {
  if (it->unanswered > 0)
    return;
  if (it->done)
    it->done(it->context, it->in_doubt ? MT_KICK_UNANSWERED : MT_KICK_NOBODY);
  free(it);
}

static void on_answer(void *context, const msgpack_object *answer) {
  kick *it = context;
  it->unanswered--;
  it->in_doubt |= !answer;
  if (it->done && mt_map_bool(answer, "found", false)) {
    it->done(it->context, MT_KICK_DONE);
    it->done = NULL;
  }
  finish_if_answered(it);
}

static bool ask(kick *it, const char *other) {
  mt_buffer *out = mt_question_begin(it->node, "expel", 3);
  mt_pack_key_int(out, "player", it->player);
  mt_pack_key_text(out, "code", code);
  mt_pack_key_text(out, "reason", it->reason);
  return mt_question_ask(it->node, other, out, on_answer, it);
}

static void on_nodes(void *context, const mt_cluster_answer *answer) {
  kick *it = context;
  it->in_doubt = answer->error || it->node->context->ending;
  MT_EACH (other, answer) {
    if (it->node->context->ending || mt_node_is_self(it->node, other->node))
      continue;
    if (ask(it, other->node))
      it->unanswered++;
    else
      it->in_doubt = true;
  }
  finish_if_answered(it);
}

void mt_node_kick(mt_node *node, uint32_t player, const char *reason, mt_kick_done *done,
                  void *context) {
  bool found = mt_lobby_expel(node->lobby, player, code, reason);
  if (found || !node->cluster) {
    mt_node_expel(node, player, "", code, reason); /* their seat may be on another */
    done(context, found ? MT_KICK_DONE : MT_KICK_NOBODY);
    return;
  }
  kick *it = malloc(sizeof *it);
  if (it)
    *it = (kick){node, player, reason, .done = done, .context = context};
  if (!it || !mt_cluster_nodes(node->cluster, on_nodes, it)) {
    free(it);
    done(context, MT_KICK_UNANSWERED);
  }
}
