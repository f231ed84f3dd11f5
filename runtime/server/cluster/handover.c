#include "server/cluster/handover.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/api/api.h"
#include "server/cluster/node.h"
#include "server/cluster/routing.h"
#include "server/persistence/keeper.h"
#include "server/persistence/restore.h"
#include "server/server.h"

enum {
  AT_ONCE = 8, /* more would only wait, frozen, in the heirs' queues */
  PARKING_MS = 3000,
  ANSWER_MS = 5000,
  ASK_AGAIN_MS = 250,
};

/* A request about a room, which may be gone by the time that it is answered. */
typedef struct inquiry {
  mt_server *server;
  char room[MT_ROOM_ID_SIZE], from[MT_NODE_ID_SIZE];
} inquiry;

static inquiry *new_inquiry(mt_server *server, const char *room, const char *from) {
  inquiry *about = malloc(sizeof *about);
  if (about) {
    about->server = server;
    mt_text_copy(about->room, sizeof about->room, mt_bytes_of_text(room));
    mt_text_copy(about->from, sizeof about->from, mt_bytes_of_text(from));
  }
  return about;
}

static bool find_owner(mt_server *server, const char *room, const char *from,
                       mt_cluster_done *done) {
  inquiry *about = new_inquiry(server, room, from);
  if (about && mt_cluster_find_room(server->node->cluster, room, done, about))
    return true;
  free(about);
  return false;
}

/* Losing a room */

static void keep(mt_match *match) {
  match->tenancy = (mt_tenancy){.stays = true};
  mt_keeper_unpark(match->keeper);
}

/* `holding` is NULL for a room that has ended under another owner. */
static void give_up(mt_match *match, const mt_holding *holding) {
  mt_buffer farewell = {0};
  if (holding) {
    mt_routing_pack_redirect(holding, &farewell);
  } else {
    mt_message_begin(&farewell, "left", 1);
    mt_pack_key_text(&farewell, "reason", "closed");
  }
  mt_match_discard(match, farewell.failed ? (mt_bytes){0} : mt_buffer_bytes(&farewell));
  mt_buffer_free(&farewell);
}

static void on_owner_found(void *context, const mt_cluster_answer *answer) {
  inquiry about = *(inquiry *)context;
  free(context);
  mt_match *match = mt_match_find(about.server, mt_bytes_of_text(about.room));
  const mt_holding *holding = answer->count > 0 ? answer->items : NULL;
  if (!match)
    return;
  if (answer->error || (holding && holding->data.size == 0)) {
    match->tenancy.step = MT_TENANCY_DOUBTED; /* with no address, it is between two owners */
    return;
  }
  mt_log_write(&about.server->log, MT_WARN, "cluster",
               "room %s has had another owner since, so this copy is closed", about.room);
  give_up(match, holding);
  if (holding && mt_node_is_self(about.server, holding->node))
    mt_restore_room(about.server, about.room, holding->fence, "");
}

static void ask_for_owner(mt_match *match) {
  bool asked = find_owner(match->server, match->facts.id, "", on_owner_found);
  match->tenancy.step = asked ? MT_TENANCY_ASKING : MT_TENANCY_DOUBTED;
  match->tenancy.since = mt_clock_now();
}

void mt_handover_lost(mt_match *match) {
  if (!match->server->node || match->tenancy.step >= MT_TENANCY_TRANSFERRING)
    return;
  mt_match_freeze(match, true);
  ask_for_owner(match);
}

/* Taking a room */

void mt_handover_own(mt_server *server, const char *room, uint64_t fence, const char *from) {
  const mt_keeper *keeper = mt_keeper_find(server, room);
  if (!keeper)
    mt_restore_room(server, room, fence, from);
  else if (keeper->match && fence > keeper->fence)
    mt_handover_lost(keeper->match);
  else if (keeper->match && from[0])
    mt_handover_arrived(keeper->match, from); /* a beat told of it before the giver's message did */
}

static void on_offer_checked(void *context, const mt_cluster_answer *answer) {
  inquiry *about = context;
  if (answer->count > 0 && mt_node_is_self(about->server, answer->items->node))
    mt_handover_own(about->server, about->room, answer->items->fence, about->from);
  /* Only now, with its restore begun, or a drain would end without a room that is coming back. */
  if (!about->from[0])
    mt_handover_answered(about->server, false);
  free(about);
}

/* If this comes to nothing, a later beat tells of the room again. */
void mt_handover_take(mt_server *server, const char *room, const char *from) {
  find_owner(server, room, from, on_offer_checked);
}

void mt_handover_arrived(mt_match *match, const char *from) {
  mt_server *server = match->server;
  match->tenancy.stays = server->node->drain.on && !from[0]; /* it has come back */
  mt_buffer *out = mt_node_begin_message(server, "taken", 0);
  if (from[0] && !out->failed)
    mt_cluster_send(server->node->cluster, from, mt_buffer_bytes(out));
}

static bool transfer(mt_server *server, const char *room, const char *to, const char *say,
                     mt_cluster_done *done, void *context) {
  mt_buffer *out = mt_node_begin_message(server, say, 1);
  mt_pack_key_text(out, "room", room);
  return !out->failed && server->node &&
         mt_cluster_transfer(server->node->cluster, room, to, mt_buffer_bytes(out), done, context);
}

void mt_handover_return(mt_server *server, const char *room, const char *to) {
  transfer(server, room, to, "take back", NULL, NULL);
}

/* Draining */

void mt_handover_answered(mt_server *server, bool taken) {
  mt_drain *drain = &server->node->drain;
  drain->unanswered -= drain->unanswered > 0;
  drain->moved += taken;
  drain->last_progress = mt_clock_now();
}

/* If the answer is lost the room plays on, and its fence settles whether it moved. */
static void on_transferred(void *context, const mt_cluster_answer *answer) {
  inquiry *about = context;
  mt_server *server = about->server;
  mt_match *match = mt_match_find(server, mt_bytes_of_text(about->room));
  free(about);
  bool moved = answer->count > 0 && !mt_node_is_self(server, answer->items->node);
  if (!moved)
    mt_handover_answered(server, false);
  if (match && moved) {
    mt_log_write(&server->log, MT_INFO, "cluster", "room %s has moved to another node",
                 match->facts.id);
    give_up(match, answer->items);
  } else if (match) {
    keep(match);
  }
}

static void go_on_parking(mt_match *match, int64_t now) {
  mt_server *server = match->server;
  const mt_keeper *keeper = match->keeper;
  if (!keeper->parked && now - match->tenancy.since < PARKING_MS * MT_MILLISECOND)
    return;
  inquiry *about =
      keeper->parked && !keeper->failing ? new_inquiry(server, keeper->room, "") : NULL;
  if (!about || !transfer(server, keeper->room, "", "take", on_transferred, about)) {
    free(about);
    keep(match);
    return;
  }
  match->tenancy.step = MT_TENANCY_TRANSFERRING;
  server->node->drain.unanswered++;
  server->node->drain.last_progress = now;
}

static void move_more(mt_server *server, int64_t now) {
  mt_drain *drain = &server->node->drain;
  if (now - drain->last_progress > ANSWER_MS * MT_MILLISECOND)
    drain->unanswered = 0;
  size_t busy = drain->unanswered, waiting = 0;
  MT_EACH (match, &server->matches)
    busy += (*match)->tenancy.step == MT_TENANCY_PARKING;
  MT_EACH (each, &server->matches) {
    mt_match *match = *each;
    waiting += match->tenancy.step == MT_TENANCY_TRANSFERRING; /* its heir may answer first */
    if (match->tenancy.stays || match->tenancy.step != MT_TENANCY_HELD)
      continue;
    waiting++;
    if (busy < AT_ONCE && !match->opening && !match->closing) {
      match->tenancy.step = MT_TENANCY_PARKING;
      match->tenancy.since = now;
      mt_keeper_park(match->keeper);
      busy++;
    }
  }
  if (busy + waiting == 0 && !mt_restore_under_way(server))
    mt_handover_end_drain(server, NULL);
}

void mt_handover_review(mt_server *server) {
  int64_t now = mt_clock_now();
  MT_EACH (each, &server->matches) {
    mt_match *match = *each;
    if (match->tenancy.step == MT_TENANCY_PARKING)
      go_on_parking(match, now);
    else if (match->tenancy.step == MT_TENANCY_DOUBTED &&
             now - match->tenancy.since > ASK_AGAIN_MS * MT_MILLISECOND)
      ask_for_owner(match);
  }
  if (server->node->drain.moving && mt_cluster_problem(server->node->cluster))
    mt_handover_end_drain(server, mt_cluster_problem(server->node->cluster));
  else if (server->node->drain.moving)
    move_more(server, now);
}

static bool can_inherit(const mt_server *server, const mt_holding *node) {
  mt_unpacker unpacker = {0};
  const msgpack_object *details = mt_unpack(&unpacker, node->data, NULL);
  bool draining = mt_map_bool(details, "draining", true);
  mt_unpacker_free(&unpacker);
  return !draining && !node->silent && !mt_node_is_self(server, node->node);
}

static void on_nodes(void *context, const mt_cluster_answer *answer) {
  mt_server *server = context;
  mt_drain *drain = &server->node->drain;
  if (!drain->checking)
    return;
  drain->checking = false;
  for (size_t i = 0; i < answer->count; i++)
    drain->moving |= can_inherit(server, &answer->items[i]);
  if (drain->moving) {
    mt_log_write(&server->log, MT_INFO, "cluster", "draining %zu rooms", server->matches.count);
    return;
  }
  drain->on = server->stopping;
  mt_handover_end_drain(
      server, answer->error ? answer->error : "no other node can take the rooms; start one first");
}

void mt_handover_drain(mt_server *server, mt_api_call *call) {
  mt_drain *drain = &server->node->drain;
  if (mt_handover_under_way(server)) {
    if (call)
      mt_api_fail(call, "refused", "this node is being drained already");
    return;
  }
  *drain = (mt_drain){.on = true, .call = call};
  MT_EACH (match, &server->matches)
    (*match)->tenancy.stays = false;
  mt_cluster_beat(server->node->cluster);
  drain->checking = mt_cluster_nodes(server->node->cluster, on_nodes, server);
  if (!drain->checking)
    mt_handover_end_drain(server, "too much is waiting for Redis");
}

void mt_handover_end_drain(mt_server *server, const char *failure) {
  mt_drain *drain = &server->node->drain;
  mt_api_call *call = drain->call;
  drain->call = NULL;
  drain->checking = drain->moving = false;
  if (call && failure)
    mt_api_fail(call, "unavailable", "%s", failure);
  else if (call)
    mt_api_reply(call, json_pack("{sI sI}", "moved", (json_int_t)drain->moved, "left",
                                 (json_int_t)server->matches.count));
}

bool mt_handover_under_way(const mt_server *server) {
  return server->node && (server->node->drain.checking || server->node->drain.moving);
}
