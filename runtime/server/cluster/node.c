#include "server/cluster/node.h"

#include "base/hash.h"
#include "base/text.h"
#include "server/cluster/release.h"
#include "server/cluster/routing.h"
#include "server/lobby/lobby.h"
#include "server/match/opening.h"
#include "server/persistence/admission.h"
#include "server/persistence/keeper.h"
#include "server/server.h"

#include <sodium.h>
#include <stdio.h>

enum { REVIEW_MS = 25 };

/* The advert */

static const char *public_host(const mt_server_options *options) {
  return options->public_host ? options->public_host : options->host;
}

/* Packs keys and values, and counts them. */
static size_t pack_address(const mt_server *server, mt_buffer *out) {
  const mt_server_options *options = server->options;
  const struct {
    const char *key;
    int advertised, bound;
  } ports[] = {{"port", options->public_port, server->ports.enet},
               {"http_port", options->public_http_port, server->ports.http},
               {"tcp_port", options->public_tcp_port, server->ports.tcp}};
  size_t count = 1;
  mt_pack_key_text(out, "host", public_host(options));
  for (size_t i = 0; i < MT_COUNT(ports); i++) {
    int port = ports[i].advertised ? ports[i].advertised : ports[i].bound;
    if (port == MT_PORT_OFF && strcmp(ports[i].key, "tcp_port") == 0)
      continue;
    mt_pack_key_int(out, ports[i].key, port == MT_PORT_OFF ? 0 : port);
    count++;
  }
  return count;
}

void mt_node_describe(const mt_server *server, mt_buffer *out) {
  const mt_server_options *options = server->options;
  char name[320];
  snprintf(name, sizeof name, "%s:%d", public_host(options),
           options->public_http_port ? options->public_http_port : server->ports.http);
  size_t start = out->size, count = pack_address(server, out) + mt_release_describe(server, out);
  mt_pack_key_text(out, "name", options->node ? options->node : name);
  mt_pack_key_text(out, "version", MT_VERSION);
  mt_pack_key_int(out, "rooms", (int64_t)server->matches.count);
  mt_pack_key_int(out, "players", (int64_t)server->seats.count);
  mt_pack_key_bool(out, "draining", server->node && server->node->drain.on);
  mt_pack_map_at(out, start, count + 5);
}

bool mt_node_is_self(const mt_server *server, const char *node) {
  return strcmp(node, mt_cluster_node(server->node->cluster)) == 0;
}

bool mt_node_is_accepting(const mt_server *server) {
  mt_refusal refusal;
  return !server->node || (!server->node->drain.on && mt_opening_has_space(server, &refusal));
}

static void advertise(void *context, mt_advert *advert) {
  const mt_server *server = context;
  mt_node_describe(server, &advert->details);
  advert->accepting = mt_node_is_accepting(server);
  advert->load = (uint32_t)(server->matches.count + server->seats.count);
  MT_EACH (match, &server->matches)
    advert->load += (*match)->status.bots;
}

/* Listing */

mt_pool_name mt_node_pool_of(const mt_match_facts *facts) {
  mt_pool_name pool = {""};
  char tag[17]; /* the start of the slow hash */
  sodium_bin2hex(tag, sizeof tag, facts->password.hash, sizeof tag / 2);
  if (mt_match_facts_are_pooled(facts))
    snprintf(pool.text, sizeof pool.text, facts->password.set ? "%s/%s" : "%s", facts->mode, tag);
  return pool;
}

typedef struct listed_room {
  mt_server *server;
  char id[MT_ROOM_ID_SIZE];
} listed_room;

static void on_listed(void *context, const mt_cluster_answer *answer) {
  listed_room *room = context;
  mt_match *match = mt_match_find(room->server, mt_bytes_of_text(room->id));
  if (match && !answer->error && answer->count == 0)
    mt_handover_lost(match);
  free(room);
}

static bool send_listing(mt_match *match, mt_listing *listing) {
  mt_server *server = match->server;
  MT_ARRAY(uint32_t) seats = {0};
  listed_room *room = malloc(sizeof *room);
  bool sent = room != NULL;
  if (listing->with_seats) {
    MT_EACH (seat, &match->seats)
      sent &= mt_array_push(&seats, (*seat)->player);
    MT_EACH (player, &match->keeper->leavers)
      sent &= mt_array_push(&seats, *player);
  }
  if (sent) {
    room->server = server;
    memcpy(room->id, match->facts.id, sizeof room->id);
    mt_buffer *entry = mt_server_scratch(server);
    mt_lobby_pack_room(match, entry);
    listing->entry = mt_buffer_bytes(entry);
    listing->seats = seats.items;
    listing->seat_count = seats.count;
    sent = !entry->failed && mt_cluster_list(server->node->cluster, listing, on_listed, room);
  }
  if (!sent)
    free(room);
  mt_array_free(&seats);
  return sent;
}

/* Sends the listing if it has changed; and the seats with it, if the cluster may not have them. */
static void keep_listed(mt_match *match) {
  bool open = !match->closing && !match->paused;
  uint32_t capacity = open ? (uint32_t)match->seats.count + mt_match_free_seats(match) : 0;
  uint32_t facts[] = {capacity, (uint32_t)match->seats.count, match->status.bots,
                      match->max_players};
  uint64_t listed = mt_hash(mt_bytes_of(facts, sizeof facts)) | 1;
  if (listed == match->tenancy.listed || match->tenancy.step >= MT_TENANCY_TRANSFERRING)
    return;
  mt_pool_name pool = mt_node_pool_of(&match->facts);
  mt_listing listing = {.room = match->facts.id,
                        .fence = match->keeper->fence,
                        .pool = pool.text,
                        .capacity = capacity,
                        .with_seats = match->tenancy.listed == 0};
  if (send_listing(match, &listing))
    match->tenancy.listed = listed;
}

void mt_node_relist(mt_match *match) {
  match->tenancy.listed = 0;
  if (match->server->node)
    keep_listed(match);
}

static void review(uv_timer_t *timer) {
  mt_node *node = timer->data;
  if (!mt_cluster_problem(node->cluster)) {
    MT_EACH (match, &node->server->matches)
      keep_listed(*match);
  }
  mt_handover_review(node->server);
}

static void rejoined(void *context) {
  mt_server *server = context;
  mt_release_refresh_settings(server);
  MT_EACH (match, &server->matches)
    mt_node_relist(*match);
}

bool mt_node_seat(const mt_booking *seat, mt_cluster_done *done, void *context) {
  keep_listed(seat->match);
  return mt_cluster_seat(seat->match->server->node->cluster, seat->player, seat->match->facts.id,
                         done, context);
}

void mt_node_unseat(mt_server *server, uint32_t player, const char *room) {
  if (server->node)
    mt_cluster_unseat(server->node->cluster, player, room);
}

void mt_node_unlist(mt_server *server, const char *room) {
  if (server->node)
    mt_cluster_unlist(server->node->cluster, room);
}

/* Messages. Each is a MessagePack map, and one that a node doesn't know is ignored. */

mt_buffer *mt_node_begin_message(mt_server *server, const char *what, size_t more) {
  mt_buffer *out = mt_server_scratch(server);
  mt_pack_map(out, 1 + more);
  mt_pack_key_text(out, "say", what);
  return out;
}

void mt_node_evict(mt_server *server, uint32_t player, const mt_holding *room) {
  mt_buffer *out = mt_node_begin_message(server, "evict", 2);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "room", room->room);
  if (!out->failed && server->node)
    mt_cluster_send(server->node->cluster, room->node, mt_buffer_bytes(out));
}

static void evict(mt_server *server, const char *room, uint32_t player) {
  mt_booking *seat = mt_booking_find(server, player);
  if (seat && strcmp(seat->match->facts.id, room) == 0) {
    if (seat->session)
      mt_session_end(seat->session, "replaced", "this player has connected again from elsewhere");
    if ((seat = mt_booking_find(server, player)))
      mt_booking_leave(seat, "left");
  } else if (!mt_admission_is_unsettled(server, player) && mt_keeper_find(server, room)) {
    mt_node_unseat(server, player, room);
  }
}

void mt_node_expel(mt_server *server, uint32_t player, const char *address, const char *code,
                   const char *reason) {
  if (!server->node)
    return;
  mt_buffer *out = mt_node_begin_message(server, "expel", 4);
  mt_pack_key_int(out, "player", player);
  mt_pack_key_text(out, "address", address);
  mt_pack_key_text(out, "code", code);
  mt_pack_key_text(out, "reason", reason);
  if (!out->failed)
    mt_cluster_send(server->node->cluster, "", mt_buffer_bytes(out));
}

static void expel(mt_server *server, const msgpack_object *message) {
  char address[64], code[32], reason[512];
  mt_text_copy(address, sizeof address, mt_map_bytes(message, "address"));
  mt_text_copy(code, sizeof code, mt_map_bytes(message, "code"));
  mt_text_copy(reason, sizeof reason, mt_map_bytes(message, "reason"));
  uint32_t player = (uint32_t)mt_map_int(message, "player", 0);
  if (player)
    mt_lobby_expel(server, player, code, reason);
  else
    mt_lobby_expel_address(server, address, reason);
}

static void open_room(mt_server *server, const char *room, const msgpack_object *message) {
  const msgpack_object *fields = mt_map_get(message, "fields");
  mt_opening opening = {.facts.password = mt_password_read(mt_map_get(message, "password")),
                        .setter = MT_SET_BY_PLAYER};
  mt_refusal refusal;
  if (mt_keeper_find(server, room))
    return;
  if (mt_opening_read(server, fields, &opening, &refusal)) {
    memcpy(opening.facts.id, room, sizeof opening.facts.id);
    if (mt_opening_start(server, &opening, &refusal))
      return;
  }
  mt_log_write(&server->log, MT_WARN, "cluster", "can't open room %s for another node: %s", room,
               refusal.error.text);
  mt_node_unlist(server, room);
}

static void on_message(void *context, const char *from, mt_bytes packed) {
  mt_server *server = context;
  mt_unpacker unpacker = {0};
  const msgpack_object *message = mt_unpack(&unpacker, packed, NULL);
  mt_bytes what = mt_map_bytes(message, "say");
  char room[MT_ROOM_ID_SIZE] = "";
  mt_text_copy(room, sizeof room, mt_map_bytes(message, "room"));
  if (mt_bytes_is(what, "open") || mt_bytes_is(what, "open locked"))
    open_room(server, room, message);
  else if (mt_bytes_is(what, "take"))
    mt_handover_take(server, room, from);
  else if (mt_bytes_is(what, "taken"))
    mt_handover_answered(server, true);
  else if (mt_bytes_is(what, "take back"))
    mt_handover_take(server, room, "");
  else if (mt_bytes_is(what, "evict"))
    evict(server, room, (uint32_t)mt_map_int(message, "player", 0));
  else if (mt_bytes_is(what, "expel"))
    expel(server, message);
  else if (mt_bytes_is(what, "settings"))
    mt_release_refresh_settings(server);
  else if (mt_bytes_is(what, "released"))
    mt_cluster_beat(server->node->cluster);
  mt_unpacker_free(&unpacker);
}

/* Joining and leaving */

static void on_owned(void *server, const char *room, uint64_t fence) {
  mt_handover_own(server, room, fence, "");
}

/* Changes of settings may have been missed meanwhile, in either direction. */
static void on_history_recovered(void *server) {
  mt_release_announce_settings(server);
  mt_release_refresh_settings(server);
}

static bool check_options(const mt_server_options *options, mt_error *error) {
  const char *host = public_host(options);
  if (mt_config_is_everywhere(host))
    return mt_fail(error,
                   "other nodes can't send players to %s; give the address that players "
                   "reach this node by, with --public-host",
                   host);
  return true;
}

static void free_node(uv_handle_t *timer) {
  mt_node *node = timer->data;
  mt_array_free(&node->listers);
  free(node);
}

bool mt_node_join(mt_server *server, mt_error *error) {
  if (!server->options->redis)
    return true;
  if (!check_options(server->options, error))
    return false;
  mt_buffer *address = mt_server_scratch(server);
  mt_pack_map_at(address, 0, pack_address(server, address));
  mt_node *node = address->failed ? NULL : calloc(1, sizeof *node);
  if (!node)
    return mt_fail_memory(error);
  mt_cluster_options options = {.redis = server->options->redis,
                                .address = mt_buffer_bytes(address),
                                .lease_ms = (uint32_t)server->options->lease_ms,
                                .handlers = {server, advertise, on_owned, rejoined,
                                             mt_routing_announce_peers, mt_release_install,
                                             on_message}};
  node->cluster = mt_cluster_join(&server->loop, &options, error);
  if (!node->cluster) {
    free(node);
    return false;
  }
  node->server = server;
  server->node = node;
  server->history.recovered = on_history_recovered;
  server->history.context = server;
  mt_release_refresh_settings(server); /* it heard of no changes while it started */
  uv_timer_init(&server->loop, &node->timer);
  node->timer.data = node;
  uv_timer_start(&node->timer, review, REVIEW_MS, REVIEW_MS);
  mt_cluster_beat(node->cluster);
  return true;
}

void mt_node_leave(mt_server *server) {
  mt_node *node = server->node;
  if (!node)
    return;
  mt_cluster_leave(node->cluster);
  mt_handover_end_drain(server, "the server has stopped");
  server->node = NULL;
  uv_close((uv_handle_t *)&node->timer, free_node);
}
