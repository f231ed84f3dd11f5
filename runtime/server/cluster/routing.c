#include "server/cluster/routing.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/cluster/node.h"
#include "server/lobby/lobby.h"
#include "server/lobby/search.h"
#include "server/persistence/admission.h"
#include "server/server.h"

enum { ASK_AGAIN_HERE_MS = 15, ASK_AGAIN_MS = 100, PATIENCE_BEYOND_LEASES_MS = 5000 };

typedef enum purpose { RESUME, JOIN, PLACE } purpose;

/* One request on its way. While its room is between owners, it asks again and again. */
typedef struct journey {
  mt_retry retry;
  mt_server *server;
  uint64_t session;
  purpose purpose;
  int64_t give_up_at;
  mt_match_facts facts; /* the room that is sought, or that would be made */
  mt_buffer whole;      /* the request's message */
  mt_unpacker unpacker;
  mt_request request;
} journey;

void mt_routing_pack_redirect(const mt_holding *room, mt_buffer *out) {
  mt_unpacker unpacker = {0};
  const msgpack_object *address = mt_unpack(&unpacker, room->data, NULL);
  bool known = address && address->type == MSGPACK_OBJECT_MAP;
  out->failed |= !known;
  mt_message_begin(out, "redirect", known ? address->via.map.size + 1 : 0);
  for (size_t i = 0; known && i < address->via.map.size; i++) {
    mt_pack_object(out, &address->via.map.ptr[i].key);
    mt_pack_object(out, &address->via.map.ptr[i].val);
  }
  mt_pack_key_text(out, "room", room->room);
  mt_unpacker_free(&unpacker);
}

void mt_routing_pack_peers(const mt_server *server, mt_buffer *out) {
  size_t start = out->size, count = 0;
  mt_reader peers = mt_reader_of(mt_cluster_peers(server->node->cluster));
  for (; mt_reader_more(&peers); count++)
    mt_pack_raw(out, mt_read_sized(&peers));
  mt_pack_array_at(out, start, count);
}

void mt_routing_announce_peers(void *context) {
  mt_server *server = context;
  mt_buffer *out = mt_server_scratch(server);
  mt_message_begin(out, "mt.peers", 1);
  mt_pack_text(out, "peers");
  mt_routing_pack_peers(server, out);
  for (size_t i = 0; i < server->players.capacity; i++) {
    if (server->players.slots[i].key)
      mt_session_send(server->players.slots[i].pointer, out);
  }
}

static void free_journey(journey *trip) {
  mt_buffer_free(&trip->whole);
  mt_unpacker_free(&trip->unpacker);
  free(trip);
}

/* NULL, with the journey freed, if the session has ended. */
static mt_session *session_of(journey *trip) {
  mt_session *session = mt_session_find(trip->server, trip->session);
  if (session && !session->closing && !trip->server->ending)
    return session;
  free_journey(trip);
  return NULL;
}

static void arrive(journey *trip, mt_session *session) {
  free_journey(trip);
  mt_session_proceed(session);
}

/* Someone who only said hello hasn't asked for a room, and simply stays in the lobby. */
static void refuse(journey *trip, mt_session *session, const char *code, const char *message) {
  if (trip->purpose != RESUME)
    mt_session_refuse(session, code, trip->request.name, "%s", message);
  arrive(trip, session);
}

static void wait_or_refuse(journey *trip, mt_session *session, int64_t wait_ms) {
  if (mt_clock_now() >= trip->give_up_at) {
    refuse(trip, session, "unavailable", "the room is moving between servers; try again shortly");
    return;
  }
  trip->retry.not_before = mt_clock_now() + wait_ms * MT_MILLISECOND;
  mt_persistence_retry(trip->server, &trip->retry);
}

/* If not, the next try finds the seat that has been restored, or a room that has space. */
static bool can_enter(const journey *trip, const mt_session *session, const mt_match *match) {
  if (trip->purpose == RESUME)
    return !mt_booking_find(trip->server, session->player);
  return trip->purpose == JOIN || (!match->closing && mt_match_free_seats(match) > 0);
}

/* The room is here: the lobby takes it from there. */
static void enter(journey *trip, mt_session *session, mt_match *match) {
  mt_session_proceed(session);
  if (trip->purpose == JOIN)
    mt_lobby_handle(session, &trip->request);
  else if (trip->purpose == PLACE)
    mt_lobby_enter(session, &trip->request, match);
  free_journey(trip);
}

/* The request runs again once the room has let go. */
static void leave_first(journey *trip, mt_session *session, mt_booking *seat) {
  mt_session_defer(session, &trip->request);
  mt_booking_leave(seat, "left");
  free_journey(trip);
}

static void redirect(journey *trip, mt_session *session, const mt_holding *room) {
  mt_booking *seat = mt_booking_find(trip->server, session->player);
  if (seat && trip->purpose != RESUME) {
    leave_first(trip, session, seat); /* or the other node would send the player straight back */
    return;
  }
  mt_buffer *out = mt_server_scratch(trip->server);
  mt_routing_pack_redirect(room, out);
  mt_session_send(session, out);
  mt_search_end(session);
  arrive(trip, session);
}

/* Asks a node to open the room that the journey would make. Only the password's hash goes through
 * Redis, under a name that a node of 1.0, which would leave the room unlocked, ignores. */
static const mt_buffer *pack_open(const journey *trip) {
  static const char *const carried[] = {"mode", "name", "settings", "mods"};
  const mt_password *password = &trip->facts.password;
  mt_buffer *message =
      mt_node_begin_message(trip->server, password->set ? "open locked" : "open", 3);
  mt_pack_key_text(message, "room", trip->facts.id);
  mt_pack_text(message, "password");
  mt_password_pack(password, message);
  mt_pack_text(message, "fields");
  mt_pack_map(message, MT_COUNT(carried));
  for (size_t i = 0; i < MT_COUNT(carried); i++) {
    const msgpack_object *value = mt_map_get(trip->request.fields, carried[i]);
    mt_pack_text(message, carried[i]);
    if (value)
      mt_pack_object(message, value);
    else
      mt_pack_nil(message);
  }
  return message;
}

/* A client that has asked for one room takes only a redirect for another, even to this node. */
static void redirect_here(journey *trip, mt_session *session, const mt_holding *room, bool is_new) {
  const mt_buffer *message = pack_open(trip);
  if (is_new && (message->failed || !mt_cluster_send(trip->server->node->cluster, room->node,
                                                     mt_buffer_bytes(message))))
    mt_node_unlist(trip->server, trip->facts.id);
  redirect(trip, session, room);
}

static void on_found(void *context, const mt_cluster_answer *answer) {
  journey *trip = context;
  mt_session *session = session_of(trip);
  if (!session)
    return;
  if (answer->error) {
    refuse(trip, session, "unavailable", MT_NODE_UNAVAILABLE);
    return;
  }
  if (answer->count == 0 && mt_search_is_retry(session)) {
    mt_search_give_up(session);
    arrive(trip, session);
    return;
  }
  if (answer->count == 0) {
    const char *why_not = trip->purpose == PLACE ? mt_lobby_why_no_room(session) : NULL;
    if (why_not)
      refuse(trip, session, "rate_limited", why_not);
    else if (trip->purpose == PLACE)
      refuse(trip, session, "overloaded", "no server can open a room now; try again shortly");
    else
      refuse(trip, session, "no_such_room", "there is no such room");
    return;
  }
  const mt_holding *room = answer->items;
  bool here = mt_node_is_self(trip->server, room->node);
  bool is_new = trip->purpose == PLACE && strcmp(room->room, trip->facts.id) == 0;
  mt_match *match = here ? mt_match_find(trip->server, mt_bytes_of_text(room->room)) : NULL;
  if (is_new)
    mt_lobby_count_new_room(session, &trip->request);

  mt_booking *seat = mt_booking_find(trip->server, session->player);
  if (here && seat && trip->purpose == PLACE) { /* its room has moved here since the request */
    if (is_new)
      mt_node_unlist(trip->server, trip->facts.id);
    leave_first(trip, session, seat);
  } else if (here && mt_search_is_retry(session) && !session->search->by_mode) {
    redirect_here(trip, session, room, is_new);
  } else if (here && is_new) {
    mt_session_proceed(session);
    if (!mt_lobby_open(session, &trip->request, trip->facts.id))
      mt_node_unlist(trip->server, trip->facts.id);
    free_journey(trip);
  } else if (match && can_enter(trip, session, match)) {
    enter(trip, session, match);
  } else if (here || room->silent) {
    wait_or_refuse(trip, session, here ? ASK_AGAIN_HERE_MS : ASK_AGAIN_MS);
  } else {
    redirect(trip, session, room);
  }
}

static bool ask_for_place(journey *trip, mt_session *session) {
  mt_server *server = trip->server;
  bool creating = mt_bytes_is(trip->request.name, "create_room");
  mt_pool_name pool = mt_node_pool_of(&trip->facts);
  const mt_mode *mode = mt_catalog_find(&server->catalog, mt_bytes_of_text(trip->facts.mode));
  mt_listing listing = {.room = mt_lobby_why_no_room(session) ? "" : trip->facts.id,
                        .pool = creating ? "" : pool.text,
                        .capacity = mt_bundle_schema(mt_mode_live(mode)->bundle)->max_players};
  const mt_search *search = session->search;
  mt_placing placing = {.player = session->player,
                        .refused_by = search ? search->refused_by[0] : "",
                        .was_seated = search && search->reserved,
                        .most_rooms = MT_SEARCH_ROOMS};
  const mt_buffer *message = pack_open(trip);
  return !message->failed && mt_cluster_place(server->node->cluster, &placing, &listing,
                                              mt_buffer_bytes(message), on_found, trip);
}

static void advance(mt_retry *retry) {
  journey *trip = (journey *)retry;
  mt_server *server = trip->server;
  mt_session *session = session_of(trip);
  if (!session)
    return;
  mt_booking *seat = mt_booking_find(server, session->player);
  if (trip->purpose == RESUME && seat && seat->state == MT_BOOKING_TAKEN) {
    free_journey(trip);
    mt_booking_resume(seat, session);
    return;
  }
  if (trip->purpose != RESUME && mt_admission_is_unsettled(server, session->player) &&
      !mt_cluster_problem(server->node->cluster)) {
    wait_or_refuse(trip, session, 0);
    return;
  }
  mt_cluster *cluster = server->node->cluster;
  bool asked =
      trip->purpose == RESUME ? mt_cluster_find_seat(cluster, session->player, on_found, trip)
      : trip->purpose == JOIN ? mt_cluster_find_room(cluster, trip->facts.id, on_found, trip)
                              : ask_for_place(trip, session);
  if (!asked)
    refuse(trip, session, "overloaded", "too many players are arriving; try again shortly");
}

static bool keep_request(journey *trip, const mt_request *request) {
  mt_message message;
  mt_buffer_append(&trip->whole, request->whole.data, request->whole.size);
  mt_bytes whole = mt_buffer_bytes(&trip->whole);
  if (trip->whole.failed || !mt_message_open(whole, MT_UNPACK_MAX_DEPTH, &message, NULL))
    return false;
  trip->request = (mt_request){whole, message.name, mt_unpack(&trip->unpacker, message.body, NULL)};
  return trip->request.fields != NULL;
}

static void set_out(mt_session *session, purpose why, const mt_request *request,
                    const mt_match_facts *facts) {
  mt_server *server = session->server;
  journey *trip = calloc(1, sizeof *trip);
  if (!trip || (request && !keep_request(trip, request))) {
    if (trip)
      free_journey(trip);
    mt_session_end(session, "overloaded", "the server is out of memory");
    return;
  }
  int64_t patience = 2 * (int64_t)server->options->lease_ms + PATIENCE_BEYOND_LEASES_MS;
  trip->retry.again = advance;
  trip->server = server;
  trip->session = session->id;
  trip->purpose = why;
  trip->give_up_at = mt_clock_now() + patience * MT_MILLISECOND;
  trip->facts = *facts;
  if (why == PLACE)
    mt_match_make_up_id(server, trip->facts.id);
  session->waiting = true;
  advance(&trip->retry);
}

void mt_routing_resume(mt_session *session) {
  set_out(session, RESUME, NULL, &(mt_match_facts){0});
}

void mt_routing_join(mt_session *session, const mt_request *request) {
  mt_match_facts facts = {0};
  mt_text_copy(facts.id, sizeof facts.id, mt_map_bytes(request->fields, "room"));
  set_out(session, JOIN, request, &facts);
}

void mt_routing_place(mt_session *session, const mt_request *request, const mt_match_facts *facts) {
  set_out(session, PLACE, request, facts);
}

/* Listing. One answer from Redis serves everyone who asked before it was sent for. */

static void fetch_rooms(mt_node *node);

/* While Redis is away, the list has only this node's rooms. */
static void on_rooms(void *context, const mt_cluster_answer *answer) {
  mt_node *node = context;
  mt_buffer others = {0}, message = {0};
  size_t count = 0;
  MT_EACH (room, answer) {
    if (room->data.size > 0 && !mt_node_is_self(node->server, room->node)) {
      mt_pack_raw(&others, room->data);
      count++;
    }
  }
  mt_lobby_pack_rooms(node->server, mt_buffer_bytes(&others), count, &message);
  message.failed |= others.failed;
  for (; node->listers_served > 0; node->listers_served--) {
    mt_session *session = mt_session_find(node->server, node->listers.items[0]);
    mt_array_remove(&node->listers, 0);
    if (session) {
      mt_session_send(session, &message);
      mt_session_proceed(session);
    }
  }
  mt_buffer_free(&others);
  mt_buffer_free(&message);
  fetch_rooms(node);
}

static void fetch_rooms(mt_node *node) {
  if (node->listers_served > 0 || node->listers.count == 0)
    return;
  node->listers_served = node->listers.count;
  if (!mt_cluster_rooms(node->cluster, on_rooms, node))
    on_rooms(node, &(mt_cluster_answer){0});
}

void mt_routing_list(mt_session *session) {
  mt_node *node = session->server->node;
  if (!mt_array_push(&node->listers, session->id)) {
    mt_session_end(session, "overloaded", "the server is out of memory");
    return;
  }
  session->waiting = true;
  fetch_rooms(node);
}
