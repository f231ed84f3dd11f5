#include "server/cluster/routing.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/cluster/listing.h"
#include "server/lobby/journey.h"
#include "server/lobby/requests.h"
#include "server/lobby/search.h"
#include "server/lobby/seat.h"

enum { ASK_AGAIN_HERE_MS = 15, ASK_AGAIN_MS = 100 };

typedef enum purpose { RESUME, JOIN, PLACE } purpose;

/* One request on its way. While its room is between owners, it asks again and again. */
typedef struct lookup {
  mt_retry retry;
  mt_node *node;
  uint64_t session;
  purpose purpose;
  int64_t give_up_at;
  mt_match_options options; /* the room that is sought, or that would be made */
  mt_buffer whole;          /* the request's message */
  mt_unpacker unpacker;
  mt_request request;
} lookup;

void mt_routing_pack_peers(void *context, mt_buffer *out) {
  mt_node *node = context;
  size_t start = out->size, count = 0;
  mt_reader peers = mt_reader_of(mt_cluster_peers(node->cluster));
  for (; mt_reader_more(&peers); count++)
    mt_pack_raw(out, mt_read_sized(&peers));
  mt_pack_array_at(out, start, count);
}

void mt_routing_announce_peers(void *context) {
  mt_node *node = context;
  mt_buffer *out = mt_context_scratch(node->context);
  mt_message_begin(out, "mt.peers", 1);
  mt_pack_text(out, "peers");
  mt_routing_pack_peers(node, out);
  for (size_t i = 0; i < node->lobby->players.capacity; i++) {
    if (node->lobby->players.slots[i].key)
      mt_session_send(node->lobby->players.slots[i].pointer, out);
  }
}

static void free_lookup(lookup *it) {
  mt_buffer_free(&it->whole);
  mt_unpacker_free(&it->unpacker);
  free(it);
}

/* NULL, with the lookup freed, if the session has ended. */
static mt_session *session_of(lookup *it) {
  mt_session *session = mt_session_find(it->node->lobby, it->session);
  if (session && !session->closing && !it->node->context->ending)
    return session;
  free_lookup(it);
  return NULL;
}

static void finish(lookup *it, mt_session *session) {
  free_lookup(it);
  mt_session_proceed(session);
}

/* Someone who only said hello hasn't asked for a room, and simply stays in the lobby. */
static void refuse(lookup *it, mt_session *session, const char *code, const char *message) {
  if (it->purpose != RESUME)
    mt_session_refuse(session, code, it->request.name, "%s", message);
  finish(it, session);
}

static void wait_or_refuse(lookup *it, mt_session *session, int64_t wait_ms) {
  if (mt_clock_now() >= it->give_up_at) {
    refuse(it, session, "unavailable", "the room is moving between servers; try again shortly");
    return;
  }
  it->retry.not_before = mt_clock_now() + wait_ms * MT_MILLISECOND;
  mt_retry_later(it->node->context, &it->retry);
}

/* If not, the next try finds the seat that has been restored, or a room that has space. */
static bool can_enter(const lookup *it, const mt_session *session, const mt_match *match) {
  if (it->purpose == RESUME)
    return !mt_lobby_seat_find(it->node->lobby, session->player);
  return it->purpose == JOIN ||
         (!match->closing && mt_seating_vacancies(it->node->lobby, match) > 0);
}

/* The room is here: the lobby takes it from there. */
static void enter(lookup *it, mt_session *session, mt_match *match) {
  mt_session_proceed(session);
  if (it->purpose == JOIN)
    mt_lobby_handle(session, &it->request);
  else if (it->purpose == PLACE)
    mt_lobby_enter(session, &it->request, match);
  else
    mt_journey_greet_again(session);
  free_lookup(it);
}

/* The request runs again once the room has let go. */
static void leave_first(lookup *it, mt_session *session, mt_lobby_seat *seat) {
  mt_session_defer(session, &it->request);
  mt_lobby_seat_leave(seat, "left");
  free_lookup(it);
}

static void redirect(lookup *it, mt_session *session, const mt_cluster_owner *room) {
  mt_lobby_seat *seat = mt_lobby_seat_find(it->node->lobby, session->player);
  if (seat && it->purpose != RESUME) {
    leave_first(it, session, seat); /* or the other node would send the player straight back */
    return;
  }
  mt_buffer *out = mt_context_scratch(it->node->context);
  mt_node_pack_redirect(room, out);
  mt_session_send(session, out);
  mt_session_end_search(session);
  finish(it, session);
}

/* Asks a node to open the room that the lookup would make. Only the password's hash goes through
 * Redis, under a name that a node of 1.0, which would leave the room unlocked, ignores. */
static const mt_buffer *pack_open(const lookup *it) {
  static const char *const carried[] = {"mode", "name", "settings", "mods", "tags"};
  const mt_password *password = &it->options.password;
  mt_buffer *message = mt_node_begin_message(it->node, password->set ? "open locked" : "open", 3);
  mt_pack_key_text(message, "room", it->options.id);
  mt_pack_text(message, "password");
  mt_password_pack(password, message);
  mt_pack_text(message, "fields");
  mt_pack_map(message, MT_COUNT(carried));
  for (size_t i = 0; i < MT_COUNT(carried); i++) {
    const msgpack_object *value = mt_map_get(it->request.fields, carried[i]);
    mt_pack_text(message, carried[i]);
    if (value)
      mt_pack_object(message, value);
    else
      mt_pack_nil(message);
  }
  return message;
}

/* A client that has asked for one room takes only a redirect for another, even to this node. */
static void redirect_here(lookup *it, mt_session *session, const mt_cluster_owner *room,
                          bool is_new) {
  const mt_buffer *message = pack_open(it);
  if (is_new && (message->failed ||
                 !mt_cluster_send(it->node->cluster, room->node, mt_buffer_bytes(message))))
    mt_node_unlist(it->node, it->options.id);
  redirect(it, session, room);
}

static void on_found(void *context, const mt_cluster_answer *answer) {
  lookup *it = context;
  mt_session *session = session_of(it);
  if (!session)
    return;
  if (answer->error) {
    refuse(it, session, "unavailable", MT_DIRECTORY_UNAVAILABLE);
    return;
  }
  if (answer->count == 0 && it->purpose == RESUME) {
    free_lookup(it);
    mt_journey_greet_again(session);
    return;
  }
  if (answer->count == 0 && mt_search_is_retry(session)) {
    mt_search_give_up(session);
    finish(it, session);
    return;
  }
  if (answer->count == 0) {
    const char *why_not = it->purpose == PLACE ? mt_lobby_why_no_room(session) : NULL;
    if (why_not)
      refuse(it, session, "rate_limited", why_not);
    else if (it->purpose == PLACE)
      refuse(it, session, "overloaded", "no server can open a room now; try again shortly");
    else
      refuse(it, session, "no_such_room", "there is no such room");
    return;
  }
  const mt_cluster_owner *room = answer->items;
  bool here = mt_node_is_self(it->node, room->node);
  bool is_new = it->purpose == PLACE && strcmp(room->room, it->options.id) == 0;
  mt_match *match = here ? mt_match_find(it->node->matches, mt_bytes_of_text(room->room)) : NULL;
  if (is_new)
    mt_lobby_count_new_room(session, &it->request);

  mt_lobby_seat *seat = mt_lobby_seat_find(it->node->lobby, session->player);
  if (here && seat && it->purpose == PLACE) { /* its room has moved here since the request */
    if (is_new)
      mt_node_unlist(it->node, it->options.id);
    leave_first(it, session, seat);
  } else if (here && mt_search_is_retry(session) && !session->search->by_mode) {
    redirect_here(it, session, room, is_new);
  } else if (here && is_new) {
    mt_session_proceed(session);
    if (!mt_lobby_open_room(session, &it->request, it->options.id))
      mt_node_unlist(it->node, it->options.id);
    free_lookup(it);
  } else if (match && can_enter(it, session, match)) {
    enter(it, session, match);
  } else if (here || room->silent) {
    wait_or_refuse(it, session, here ? ASK_AGAIN_HERE_MS : ASK_AGAIN_MS);
  } else {
    redirect(it, session, room);
  }
}

static bool ask_for_place(lookup *it, mt_session *session) {
  mt_node *node = it->node;
  bool creating = mt_bytes_is(it->request.name, "create_room");
  mt_pool_name pool = mt_listing_pool_of(&it->options);
  const mt_mode *mode = mt_catalog_find(node->catalog, mt_bytes_of_text(it->options.mode));
  mt_listing listing = {.room = mt_lobby_why_no_room(session) ? "" : it->options.id,
                        .pool = creating ? "" : pool.text,
                        .tags = mt_tags_bytes(&it->options.tags),
                        .capacity = mt_bundle_schema(mt_mode_live(mode)->bundle)->max_players};
  const mt_search *search = session->search;
  mt_placement placing = {.player = session->player,
                          .refused_by = search ? search->refused_by[0] : "",
                          .was_seated = search && search->reserved,
                          .most_rooms = MT_SEARCH_ROOMS};
  const mt_buffer *message = pack_open(it);
  return !message->failed && mt_cluster_place(node->cluster, &placing, &listing,
                                              mt_buffer_bytes(message), on_found, it);
}

static void advance(mt_retry *retry) {
  lookup *it = (lookup *)retry;
  mt_node *node = it->node;
  mt_session *session = session_of(it);
  if (!session)
    return;
  mt_lobby_seat *seat = mt_lobby_seat_find(node->lobby, session->player);
  if (it->purpose == RESUME && seat && seat->state == MT_SEAT_TAKEN) {
    free_lookup(it);
    mt_lobby_seat_resume(seat, session);
    return;
  }
  if (it->purpose != RESUME && mt_checkpoints_is_unsaved(node->checkpoints, session->player) &&
      !mt_cluster_problem(node->cluster)) {
    wait_or_refuse(it, session, 0);
    return;
  }
  mt_cluster *cluster = node->cluster;
  bool asked = it->purpose == RESUME ? mt_cluster_find_seat(cluster, session->player, on_found, it)
               : it->purpose == JOIN ? mt_cluster_find_room(cluster, it->options.id, on_found, it)
                                     : ask_for_place(it, session);
  if (!asked)
    refuse(it, session, "overloaded", "too many players are arriving; try again shortly");
}

static bool keep_request(lookup *it, const mt_request *request) {
  mt_message message;
  mt_buffer_append(&it->whole, request->whole.data, request->whole.size);
  mt_bytes whole = mt_buffer_bytes(&it->whole);
  if (it->whole.failed || !mt_message_open(whole, MT_UNPACK_MAX_DEPTH, &message, NULL))
    return false;
  it->request = (mt_request){whole, message.name, mt_unpack(&it->unpacker, message.body, NULL)};
  return it->request.fields != NULL;
}

static void start_lookup(mt_node *node, mt_session *session, purpose why, const mt_request *request,
                         const mt_match_options *options) {
  lookup *it = calloc(1, sizeof *it);
  if (!it || (request && !keep_request(it, request))) {
    if (it)
      free_lookup(it);
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
    return;
  }
  it->retry.again = advance;
  it->node = node;
  it->session = session->id;
  it->purpose = why;
  it->give_up_at = mt_lobby_patience_ends(node->lobby);
  it->options = *options;
  if (why == PLACE)
    mt_match_make_up_id(node->matches, it->options.id);
  session->waiting = true;
  advance(&it->retry);
}

void mt_routing_resume(void *context, mt_session *session) {
  start_lookup(context, session, RESUME, NULL, &(mt_match_options){0});
}

void mt_routing_join(void *context, mt_session *session, const mt_request *request) {
  mt_match_options options = {0};
  mt_text_copy(options.id, sizeof options.id, mt_map_bytes(request->fields, "room"));
  start_lookup(context, session, JOIN, request, &options);
}

void mt_routing_place(void *context, mt_session *session, const mt_request *request,
                      const mt_match_options *options) {
  start_lookup(context, session, PLACE, request, options);
}

/* Listing. One answer from Redis serves everyone who asked before it was sent for. */

static void fetch_rooms(mt_node *node);

static bool has_tags(mt_node *node, mt_bytes entry, const mt_tags *wanted) {
  mt_tags tags;
  return wanted->size == 0 ||
         (mt_tags_read(mt_map_get(mt_unpack(&node->context->unpacker, entry, NULL), "tags"), &tags,
                       NULL) &&
          mt_tags_match(&tags, wanted));
}

static void pack_rooms(mt_node *node, const mt_cluster_answer *answer, const mt_tags *wanted,
                       mt_buffer *out) {
  mt_buffer others = {0};
  size_t count = 0;
  MT_EACH (room, answer) {
    if (room->data.size > 0 && !mt_node_is_self(node, room->node) &&
        has_tags(node, room->data, wanted)) {
      mt_pack_raw(&others, room->data);
      count++;
    }
  }
  mt_buffer_clear(out);
  mt_lobby_pack_rooms(node->lobby, wanted, mt_buffer_bytes(&others), count, out);
  out->failed |= others.failed;
  mt_buffer_free(&others);
}

/* While Redis is away, the list has only this node's rooms. */
static void on_rooms(void *context, const mt_cluster_answer *answer) {
  mt_node *node = context;
  mt_buffer message = {0};
  mt_tags packed_for = {0};
  for (; node->listers_served > 0; node->listers_served--) {
    mt_lister lister = node->listers.items[0];
    mt_session *session = mt_session_find(node->lobby, lister.session);
    mt_array_remove(&node->listers, 0);
    if (!session)
      continue;
    if (message.size == 0 ||
        !mt_bytes_equal(mt_tags_bytes(&packed_for), mt_tags_bytes(&lister.wanted)))
      pack_rooms(node, answer, &lister.wanted, &message);
    packed_for = lister.wanted;
    mt_session_send(session, &message);
    mt_session_proceed(session);
  }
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

void mt_routing_list(void *context, mt_session *session, const mt_tags *wanted) {
  mt_node *node = context;
  if (!mt_array_push(&node->listers, (mt_lister){session->id, *wanted})) {
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
    return;
  }
  session->waiting = true;
  fetch_rooms(node);
}
