/* A question is a message that another node answers. Either may be lost, so the asker keeps the
 * time. */
#ifndef MT_SERVER_CLUSTER_QUESTION_H
#define MT_SERVER_CLUSTER_QUESTION_H

#include "server/cluster/node.h"

/* `answer` is NULL if none came in time. */
typedef void mt_question_done(void *context, const msgpack_object *answer);

/* As mt_node_begin_message. */
mt_buffer *mt_question_begin(mt_node *node, const char *what, size_t more);

/* Sends the question that was begun last. Unless it returns false, `done` is called once, later. */
bool mt_question_ask(mt_node *node, const char *other, const mt_buffer *question,
                     mt_question_done *done, void *context);

/* Where an answer goes. */
typedef struct mt_asker {
  char node[MT_NODE_ID_SIZE];
  int64_t number; /* 0 if the message was no question */
} mt_asker;

mt_asker mt_question_asker(const char *from, const msgpack_object *message);
mt_buffer *mt_question_begin_answer(mt_node *node, const mt_asker *asker, size_t more);
void mt_question_answer(mt_node *node, const mt_asker *asker, const mt_buffer *answer);

/* The message "answer". */
void mt_question_take_answer(mt_node *node, const msgpack_object *message);

#endif
