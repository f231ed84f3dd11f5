#include "server/cluster/travel.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/lobby/reservations.h"

enum { ANSWER_MS = 3000, LOOK_AGAIN_MS = 100 };

/* Finding a room */

typedef struct locating {
  mt_node *node;
  mt_located *done;
  void *asker;
} locating;

static void on_found(void *context, const mt_cluster_answer *answer) {
  locating it = *(locating *)context;
  free(context);
  const mt_cluster_owner *room = answer->count > 0 ? answer->items : NULL;
  mt_location location = {.place = answer->error ? MT_PLACE_UNKNOWN : MT_PLACE_NOWHERE};
  mt_buffer redirect = {0};
  if (room && (room->silent || room->data.size == 0 || it.node->context->ending)) {
    location.place = MT_PLACE_UNKNOWN;
  } else if (room) {
    mt_node_pack_redirect(room, &redirect);
    location =
        (mt_location){mt_node_is_self(it.node, room->node) ? MT_PLACE_HERE : MT_PLACE_ELSEWHERE,
                      room->room, room->node, &redirect};
  }
  it.done(it.asker, &location);
  mt_buffer_free(&redirect);
}

static locating *begin_locating(mt_node *node, mt_located *done, void *asker) {
  locating *it = malloc(sizeof *it);
  if (it)
    *it = (locating){node, done, asker};
  return it;
}

bool mt_node_locate(void *context, const char *room, mt_located *done, void *asker) {
  mt_node *node = context;
  locating *it = begin_locating(node, done, asker);
  if (it && mt_cluster_find_room(node->cluster, room, on_found, it))
    return true;
  free(it);
  return false;
}

bool mt_node_place_party(void *context, const mt_party_search *search, mt_located *done,
                         void *asker) {
  mt_node *node = context;
  mt_buffer *passed = mt_context_scratch(node->context);
  for (size_t i = 0; i < search->passed_count; i++)
    mt_buffer_printf(passed, " %s ", search->passed + i * MT_ROOM_ID_SIZE);
  mt_listing new_room = {.room = search->new_room,
                         .pool = search->mode,
                         .capacity = search->capacity,
                         .tags = mt_tags_bytes(search->tags)};
  locating *it = passed->failed ? NULL : begin_locating(node, done, asker);
  if (it && mt_cluster_place_party(node->cluster, search->seats, mt_buffer_text(passed), &new_room,
                                   on_found, it))
    return true;
  free(it);
  return false;
}

/* Asking another node for seats. A message may be lost, so the asker keeps the time. */

typedef struct question {
  mt_retry retry;
  mt_node *node;
  uint64_t number;
  int64_t give_up_at;
  mt_reservation_done *done; /* NULL once it has been called */
  void *asker;
} question;

static void settle(question *it, const mt_reservation_result *result) {
  mt_reservation_done *done = it->done;
  it->done = NULL;
  mt_table_remove(&it->node->questions, it->number);
  if (done)
    done(it->asker, result);
}

static void await_result(mt_retry *retry) {
  question *it = (question *)retry;
  int64_t now = mt_clock_now();
  if (it->done && !it->node->context->ending && now < it->give_up_at) {
    retry->not_before = now + LOOK_AGAIN_MS * MT_MILLISECOND;
    mt_retry_later(it->node->context, retry);
    return;
  }
  settle(it, &(mt_reservation_result){MT_RESERVATION_UNANSWERED, "",
                                      "the room's server does not answer"});
  free(it);
}

bool mt_node_reserve(void *context, const char *other, mt_bytes order, mt_reservation_done *done,
                     void *asker) {
  mt_node *node = context;
  uint64_t number = ++node->last_question;
  mt_buffer *out = mt_node_begin_message(node, "reserve", 2);
  mt_pack_key_int(out, "number", (int64_t)number);
  mt_pack_key_raw(out, "order", order);
  question *it = malloc(sizeof *it);
  mt_slot *slot = it && !out->failed && mt_cluster_send(node->cluster, other, mt_buffer_bytes(out))
                      ? mt_table_put(&node->questions, number)
                      : NULL;
  if (!slot) {
    free(it);
    return false;
  }
  *it = (question){{.again = await_result},
                   node,
                   number,
                   mt_clock_now() + ANSWER_MS * MT_MILLISECOND,
                   done,
                   asker};
  slot->pointer = it;
  mt_retry_later(node->context, &it->retry);
  return true;
}

void mt_node_take_result(mt_node *node, const msgpack_object *message) {
  question *it = mt_table_pointer(&node->questions, (uint64_t)mt_map_int(message, "number", 0));
  char mode[MT_NAME_SIZE];
  mt_error reason;
  mt_text_copy(mode, sizeof mode, mt_map_bytes(message, "mode"));
  mt_text_copy(reason.text, sizeof reason.text, mt_map_bytes(message, "reason"));
  mt_reservation_status status =
      (mt_reservation_status)mt_map_int(message, "status", MT_RESERVATION_UNANSWERED);
  if (it)
    settle(it, &(mt_reservation_result){status, mode, reason.text});
}

/* Being asked */

typedef struct reply {
  mt_node *node;
  char to[MT_NODE_ID_SIZE];
  int64_t number;
} reply;

static void send_result(void *context, const mt_reservation_result *result) {
  reply *it = context;
  mt_buffer *out = mt_node_begin_message(it->node, "reserved", 4);
  mt_pack_key_int(out, "number", it->number);
  mt_pack_key_int(out, "status", result->status);
  mt_pack_key_text(out, "mode", result->mode);
  mt_pack_key_text(out, "reason", result->reason);
  if (!out->failed && it->node->cluster)
    mt_cluster_send(it->node->cluster, it->to, mt_buffer_bytes(out));
  free(it);
}

void mt_node_take_order(mt_node *node, const char *from, const msgpack_object *message) {
  const msgpack_object *order = mt_map_get(message, "order");
  reply *it = order ? malloc(sizeof *it) : NULL;
  if (!it)
    return;
  *it = (reply){.node = node, .number = mt_map_int(message, "number", 0)};
  mt_text_copy(it->to, sizeof it->to, mt_bytes_of_text(from));
  mt_buffer packed = {0};
  mt_pack_object(&packed, order);
  mt_reservations_make(node->lobby, mt_buffer_bytes(&packed), send_result, it);
  mt_buffer_free(&packed);
}
