#include "server/cluster/question.h"

#include "base/clock.h"
#include "base/text.h"

enum { ANSWER_MS = 3000, LOOK_AGAIN_MS = 100 };

typedef struct open_question {
  mt_retry retry;
  mt_node *node;
  uint64_t number;
  int64_t give_up_at;
  mt_question_done *done; /* NULL once it has been called */
  void *context;
} open_question;

static void settle(open_question *it, const msgpack_object *answer) {
  mt_question_done *done = it->done;
  it->done = NULL;
  mt_table_remove(&it->node->questions, it->number);
  if (done)
    done(it->context, answer);
}

static void await_answer(mt_retry *retry) {
  open_question *it = (open_question *)retry;
  int64_t now = mt_clock_now();
  if (it->done && !it->node->context->ending && now < it->give_up_at) {
    retry->not_before = now + LOOK_AGAIN_MS * MT_MILLISECOND;
    mt_retry_later(it->node->context, retry);
    return;
  }
  settle(it, NULL);
  free(it);
}

mt_buffer *mt_question_begin(mt_node *node, const char *what, size_t more) {
  mt_buffer *out = mt_node_begin_message(node, what, 1 + more);
  mt_pack_key_int(out, "number", (int64_t)++node->last_question);
  return out;
}

bool mt_question_ask(mt_node *node, const char *other, const mt_buffer *question,
                     mt_question_done *done, void *context) {
  open_question *it = question->failed || !node->cluster ? NULL : malloc(sizeof *it);
  mt_slot *slot = it && mt_cluster_send(node->cluster, other, mt_buffer_bytes(question))
                      ? mt_table_put(&node->questions, node->last_question)
                      : NULL;
  if (!slot) {
    free(it);
    return false;
  }
  *it = (open_question){.retry.again = await_answer,
                        .node = node,
                        .number = node->last_question,
                        .give_up_at = mt_clock_now() + ANSWER_MS * MT_MILLISECOND,
                        .done = done,
                        .context = context};
  slot->pointer = it;
  mt_retry_later(node->context, &it->retry);
  return true;
}

void mt_question_take_answer(mt_node *node, const msgpack_object *message) {
  open_question *it =
      mt_table_pointer(&node->questions, (uint64_t)mt_map_int(message, "number", 0));
  if (it)
    settle(it, message);
}

mt_asker mt_question_asker(const char *from, const msgpack_object *message) {
  mt_asker asker = {.number = mt_map_int(message, "number", 0)};
  mt_text_copy(asker.node, sizeof asker.node, mt_bytes_of_text(from));
  return asker;
}

mt_buffer *mt_question_begin_answer(mt_node *node, const mt_asker *asker, size_t more) {
  mt_buffer *out = mt_node_begin_message(node, "answer", 1 + more);
  mt_pack_key_int(out, "number", asker->number);
  return out;
}

void mt_question_answer(mt_node *node, const mt_asker *asker, const mt_buffer *answer) {
  if (asker->number != 0 && !answer->failed && node->cluster)
    mt_cluster_send(node->cluster, asker->node, mt_buffer_bytes(answer));
}
