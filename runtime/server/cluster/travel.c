#include "server/cluster/travel.h"

#include "base/text.h"
#include "server/cluster/question.h"
#include "server/lobby/reservations.h"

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

/* Asking another node for seats */

typedef struct asking {
  mt_reservation_done *done;
  void *asker;
} asking;

static void on_answer(void *context, const msgpack_object *answer) {
  asking it = *(asking *)context;
  free(context);
  char mode[MT_NAME_SIZE];
  mt_error reason = {"the room's server does not answer"};
  mt_text_copy(mode, sizeof mode, mt_map_bytes(answer, "mode"));
  if (answer)
    mt_text_copy(reason.text, sizeof reason.text, mt_map_bytes(answer, "reason"));
  mt_reservation_status status =
      (mt_reservation_status)mt_map_int(answer, "status", MT_RESERVATION_UNANSWERED);
  it.done(it.asker, &(mt_reservation_result){status, mode, reason.text});
}

bool mt_node_reserve(void *context, const char *other, mt_bytes order, mt_reservation_done *done,
                     void *asker) {
  mt_node *node = context;
  asking *it = malloc(sizeof *it);
  if (!it)
    return false;
  *it = (asking){done, asker};
  mt_buffer *out = mt_question_begin(node, "reserve", 1);
  mt_pack_key_raw(out, "order", order);
  if (mt_question_ask(node, other, out, on_answer, it))
    return true;
  free(it);
  return false;
}

/* Being asked */

typedef struct reply {
  mt_node *node;
  mt_asker to;
} reply;

static void send_result(void *context, const mt_reservation_result *result) {
  reply *it = context;
  mt_buffer *out = mt_question_begin_answer(it->node, &it->to, 3);
  mt_pack_key_int(out, "status", result->status);
  mt_pack_key_text(out, "mode", result->mode);
  mt_pack_key_text(out, "reason", result->reason);
  mt_question_answer(it->node, &it->to, out);
  free(it);
}

void mt_node_take_order(mt_node *node, const char *from, const msgpack_object *message) {
  const msgpack_object *order = mt_map_get(message, "order");
  reply *it = order ? malloc(sizeof *it) : NULL;
  if (!it)
    return;
  *it = (reply){node, mt_question_asker(from, message)};
  mt_buffer packed = {0};
  mt_pack_object(&packed, order);
  mt_reservations_make(node->lobby, mt_buffer_bytes(&packed), send_result, it);
  mt_buffer_free(&packed);
}
