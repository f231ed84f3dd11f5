#include "server/cluster/messages.h"

#include "base/text.h"
#include "server/checkpoints/checkpointer.h"
#include "server/cluster/ownership.h"
#include "server/cluster/question.h"
#include "server/cluster/release.h"
#include "server/cluster/travel.h"
#include "server/lobby/seat.h"
#include "server/matches/opening.h"

static void evict(mt_node *node, const char *room, uint32_t player) {
  mt_lobby_seat *seat = mt_lobby_seat_find(node->lobby, player);
  if (seat && strcmp(seat->match->options.id, room) == 0) {
    if (seat->session)
      mt_lobby_disconnect(seat->session, "replaced",
                          "this player has connected again from elsewhere");
    if ((seat = mt_lobby_seat_find(node->lobby, player)))
      mt_lobby_seat_leave(seat, "left");
  } else if (!mt_checkpoints_is_unsaved(node->checkpoints, player) &&
             mt_checkpointer_find(node->checkpoints, room)) {
    mt_node_unseat(node, player, room);
  }
}

static void expel(mt_node *node, const char *from, const msgpack_object *message) {
  char address[64], code[32], reason[512];
  mt_text_copy(address, sizeof address, mt_map_bytes(message, "address"));
  mt_text_copy(code, sizeof code, mt_map_bytes(message, "code"));
  mt_text_copy(reason, sizeof reason, mt_map_bytes(message, "reason"));
  uint32_t player = (uint32_t)mt_map_int(message, "player", 0);
  if (!player) {
    mt_lobby_expel_address(node->lobby, address, reason);
    return;
  }
  bool found = mt_lobby_expel(node->lobby, player, code, reason);
  mt_asker asker = mt_question_asker(from, message);
  mt_buffer *out = mt_question_begin_answer(node, &asker, 1);
  mt_pack_key_bool(out, "found", found);
  mt_question_answer(node, &asker, out);
}

static void open_room(mt_node *node, const char *room, const msgpack_object *message) {
  const msgpack_object *fields = mt_map_get(message, "fields");
  mt_opening opening = {.options.password = mt_password_read(mt_map_get(message, "password")),
                        .setter = MT_SET_BY_PLAYER};
  mt_refusal refusal;
  if (mt_checkpointer_find(node->checkpoints, room))
    return;
  if (mt_opening_read(node->matches, fields, &opening, &refusal)) {
    memcpy(opening.options.id, room, sizeof opening.options.id);
    if (mt_opening_start(node->matches, &opening, &refusal))
      return;
  }
  mt_log_write(&node->context->log, MT_WARN, "cluster", "can't open room %s for another node: %s",
               room, refusal.error.text);
  mt_node_unlist(node, room);
}

void mt_messages_handle(void *context, const char *from, mt_bytes packed) {
  mt_node *node = context;
  mt_unpacker unpacker = {0};
  const msgpack_object *message = mt_unpack(&unpacker, packed, NULL);
  mt_bytes what = mt_map_bytes(message, "say");
  char room[MT_ROOM_ID_SIZE] = "";
  mt_text_copy(room, sizeof room, mt_map_bytes(message, "room"));
  if (mt_bytes_is(what, "open") || mt_bytes_is(what, "open locked"))
    open_room(node, room, message);
  else if (mt_bytes_is(what, "take"))
    mt_ownership_take(node, room, from);
  else if (mt_bytes_is(what, "taken"))
    mt_ownership_answered(node, true);
  else if (mt_bytes_is(what, "take back"))
    mt_ownership_take(node, room, "");
  else if (mt_bytes_is(what, "reserve"))
    mt_node_take_order(node, from, message);
  else if (mt_bytes_is(what, "answer"))
    mt_question_take_answer(node, message);
  else if (mt_bytes_is(what, "evict"))
    evict(node, room, (uint32_t)mt_map_int(message, "player", 0));
  else if (mt_bytes_is(what, "expel"))
    expel(node, from, message);
  else if (mt_bytes_is(what, "settings"))
    mt_release_refresh_settings(node);
  else if (mt_bytes_is(what, "released"))
    mt_cluster_heartbeat(node->cluster);
  mt_unpacker_free(&unpacker);
}
