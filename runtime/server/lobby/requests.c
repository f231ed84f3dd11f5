#include "server/lobby/requests.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/lobby/admission.h"
#include "server/lobby/boards.h"
#include "server/lobby/hello.h"
#include "server/lobby/resume.h"
#include "server/lobby/search.h"
#include "server/lobby/unlock.h"
#include "server/matches/opening.h"

void mt_lobby_pack_room(const mt_lobby *lobby, const mt_match *match, mt_buffer *out) {
  const mt_match_options *options = &match->options;
  mt_pack_map(out, 10 + (options->tags.size > 0));
  mt_pack_key_text(out, "room", options->id);
  mt_pack_key_text(out, "mode", options->mode);
  mt_pack_key_text(out, "name", options->name);
  mt_pack_key_int(out, "players", (int64_t)mt_seating_count(lobby, match));
  mt_pack_key_int(out, "bots", match->status.bots);
  mt_pack_key_int(out, "max_players", match->max_players);
  mt_pack_key_bool(out, "locked", options->password.set);
  mt_pack_key_bool(out, "custom", options->custom);
  mt_pack_key_bool(out, "joinable", match->opening || match->status.joinable);
  if (options->tags.size > 0)
    mt_pack_key_raw(out, "tags", mt_tags_bytes(&options->tags));
  mt_pack_text(out, "mods");
  mt_mods_pack(&options->mods, out);
}

void mt_lobby_pack_rooms(const mt_lobby *lobby, const mt_tags *wanted, mt_bytes others,
                         size_t other_count, mt_buffer *out) {
  mt_message_begin(out, "rooms", MT_CATALOG_FIELDS + 1);
  mt_catalog_pack(lobby->catalog, out);
  mt_pack_text(out, "rooms");
  size_t start = out->size, count = 0;
  MT_EACH (match, &lobby->matches->list) {
    if (!(*match)->closing && !mt_match_is_hidden(*match) &&
        mt_tags_match(&(*match)->options.tags, wanted)) {
      mt_lobby_pack_room(lobby, *match, out);
      count++;
    }
  }
  mt_buffer_append(out, others.data, others.size);
  mt_pack_array_at(out, start, count + other_count);
}

/* False once it has refused the request. */
static bool read_tags(mt_session *session, const mt_request *request, mt_tags *tags) {
  mt_error error;
  bool valid = mt_tags_read(mt_map_get(request->fields, "tags"), tags, &error);
  if (!valid)
    mt_session_refuse(session, "bad_packet", request->name, "%s", error.text);
  return valid;
}

static void list_rooms(mt_session *session, const mt_request *request) {
  mt_lobby *lobby = session->lobby;
  mt_tags wanted;
  if (!read_tags(session, request, &wanted))
    return;
  /* The answer is far larger than the question, so it has a limit of its own. */
  uint32_t allowed = lobby->context->limits->lists_per_second;
  if (!mt_rate_take(&session->lists, allowed, MT_SECOND, mt_clock_now())) {
    mt_session_refuse(session, "rate_limited", request->name,
                      "the rooms may be listed %u times a second (lists_per_second)", allowed);
    return;
  }
  if (lobby->directory) {
    lobby->directory->list(lobby->directory_context, session, &wanted);
    return;
  }
  mt_buffer *out = mt_context_scratch(lobby->context);
  mt_lobby_pack_rooms(lobby, &wanted, (mt_bytes){0}, 0, out);
  mt_session_send(session, out);
}

static bool refuse_join(mt_session *session, const mt_request *request) {
  mt_session_refuse(session, "rate_limited", request->name,
                    "more than %u joins in a minute (joins_per_minute)",
                    session->lobby->context->limits->joins_per_minute);
  return false;
}

static bool spend_join(mt_session *session, const mt_request *request) {
  uint32_t allowed = session->lobby->context->limits->joins_per_minute;
  return mt_rates_take(&session->lobby->rates.joins, session->player, allowed, mt_clock_now()) ||
         refuse_join(session, request);
}

/* A guest can be a new player with each connection, so an address has an allowance too. */
static uint32_t rooms_per_address(const mt_session *session) {
  return mt_connection_is_exempt(session->connection)
             ? UINT32_MAX
             : session->lobby->context->limits->address_rooms_per_minute;
}

const char *mt_lobby_why_no_room(const mt_session *session) {
  const mt_lobby *lobby = session->lobby;
  int64_t now = mt_clock_now();
  if (!mt_rates_allow(&lobby->rates.rooms, session->player,
                      lobby->context->limits->rooms_per_minute, now))
    return "too many new rooms in a minute (rooms_per_minute)";
  if (!mt_rates_allow(&lobby->rates.address_rooms, mt_connection_address_key(session->connection),
                      rooms_per_address(session), now))
    return "too many new rooms from your address in a minute (address_rooms_per_minute)";
  return NULL;
}

static void count_room(mt_session *session) {
  mt_lobby *lobby = session->lobby;
  int64_t now = mt_clock_now();
  mt_rates_take(&lobby->rates.rooms, session->player, lobby->context->limits->rooms_per_minute,
                now);
  mt_rates_take(&lobby->rates.address_rooms, mt_connection_address_key(session->connection),
                rooms_per_address(session), now);
}

/* The last steps of a request that has passed its checks. A player who has a seat gives it up only
 * now, and the request runs again once the room has let go. */
static bool get_ready(mt_session *session, const mt_request *request) {
  mt_lobby *lobby = session->lobby;
  if (lobby->directory && !lobby->directory->is_reachable(lobby->directory_context)) {
    mt_session_refuse(session, "unavailable", request->name, MT_DIRECTORY_UNAVAILABLE);
    return false;
  }
  mt_lobby_seat *seat = mt_lobby_seat_find(lobby, session->player);
  if (!seat)
    return mt_search_is_retry(session) || spend_join(session, request);
  if (!mt_rates_allow(&lobby->rates.joins, session->player,
                      lobby->context->limits->joins_per_minute, mt_clock_now()))
    return refuse_join(session, request);
  mt_session_defer(session, request);
  mt_lobby_seat_leave(seat, "left");
  return false;
}

bool mt_lobby_open_room(mt_session *session, const mt_request *request, const char *id) {
  mt_opening opening = {.options.password = session->password, .setter = MT_SET_BY_PLAYER};
  mt_refusal refusal;
  mt_text_copy(opening.options.id, sizeof opening.options.id, mt_bytes_of_text(id));
  mt_match *match = mt_opening_read(session->lobby->matches, request->fields, &opening, &refusal)
                        ? mt_opening_start(session->lobby->matches, &opening, &refusal)
                        : NULL;
  if (session->search)
    session->search->opened = true;
  if (match)
    mt_admission_start(session, match, mt_map_get(request->fields, "data"));
  else
    mt_session_refuse(session, refusal.code, request->name, "%s", refusal.error.text);
  return match != NULL;
}

static void open_and_join(mt_session *session, const mt_request *request) {
  mt_lobby *lobby = session->lobby;
  mt_opening opening = {.options.password = session->password, .setter = MT_SET_BY_PLAYER};
  mt_refusal refusal;
  if (!mt_opening_read(lobby->matches, request->fields, &opening, &refusal)) {
    mt_session_refuse(session, refusal.code, request->name, "%s", refusal.error.text);
    return;
  }
  bool cluster_places =
      lobby->directory && (mt_bytes_is(request->name, "join_room") ||
                           !lobby->directory->is_accepting(lobby->directory_context));
  const char *why_not = cluster_places ? NULL : mt_lobby_why_no_room(session);
  if (why_not) {
    if (mt_search_is_retry(session))
      mt_search_give_up(session);
    else if (spend_join(session, request))
      mt_session_refuse(session, "rate_limited", request->name, "%s", why_not);
    return;
  }
  if (!get_ready(session, request))
    return;
  if (cluster_places)
    lobby->directory->place(lobby->directory_context, session, request, &opening.options);
  else if (mt_lobby_open_room(session, request, ""))
    count_room(session);
}

static void create_room(mt_session *session, const mt_request *request) {
  if (mt_unlock(session, request, NULL))
    open_and_join(session, request);
}

/* Past the limit even the right password is refused, or guessing could simply go on. */
static bool may_guess(mt_session *session, const mt_request *request) {
  mt_lobby *lobby = session->lobby;
  uint32_t allowed = lobby->context->limits->password_guesses_per_minute;
  if (mt_rates_allow(&lobby->rates.guesses, mt_connection_address_key(session->connection), allowed,
                     mt_clock_now()))
    return true;
  mt_session_refuse(session, "rate_limited", request->name,
                    "more than %u wrong passwords in a minute (password_guesses_per_minute)",
                    allowed);
  return false;
}

static void count_guess(mt_session *session) {
  mt_lobby *lobby = session->lobby;
  mt_rates_take(&lobby->rates.guesses, mt_connection_address_key(session->connection),
                lobby->context->limits->password_guesses_per_minute, mt_clock_now());
}

void mt_lobby_count_new_room(mt_session *session, const mt_request *request) {
  count_room(session);
  if (mt_bytes_is(request->name, "join_room") && !mt_search_is_retry(session) &&
      mt_map_bytes(request->fields, "password").size > 0)
    count_guess(session);
}

static bool may_enter(mt_session *session, const mt_request *request, const mt_match *match) {
  mt_bytes password = mt_map_bytes(request->fields, "password");
  bool locked = match->options.password.set;
  if (locked &&
      ((password.size > 0 && !may_guess(session, request)) || !mt_unlock(session, request, match)))
    return false;
  if (locked && !mt_password_equal(&match->options.password, &session->password)) {
    if (password.size > 0)
      count_guess(session);
    mt_session_refuse(session, "bad_password", request->name,
                      password.size > 0 ? "wrong password" : "this room needs a password");
  } else if (mt_seating_vacancies(session->lobby, match) == 0) {
    mt_error full;
    mt_error_set(&full, "the room has its %u players", match->max_players);
    mt_search_turn_away(session, match, "room_full", full.text);
  } else {
    return true;
  }
  return false;
}

void mt_lobby_enter(mt_session *session, const mt_request *request, mt_match *match) {
  if (may_enter(session, request, match))
    mt_admission_start(session, match, mt_map_get(request->fields, "data"));
}

static void join_by_id(mt_session *session, const mt_request *request, mt_bytes id) {
  mt_lobby *lobby = session->lobby;
  mt_match *match = mt_match_find(lobby->matches, id);
  if (!match && lobby->directory && id.size < MT_ROOM_ID_SIZE && !memchr(id.data, 0, id.size)) {
    lobby->directory->join(lobby->directory_context, session, request);
    return;
  }
  if (match && match->closing) {
    mt_search_turn_away(session, match, "no_such_room", "the room has just closed");
    return;
  }
  if (!match) {
    mt_session_refuse(session, "no_such_room", request->name, "there is no room \"%.*s\"",
                      MT_BYTES_ARGS(id));
    return;
  }
  /* A client that follows a redirect can't know whether its hello has already resumed this seat. */
  if (session->seat && session->seat->match == match) {
    if (spend_join(session, request))
      mt_lobby_seat_resume(session->seat, session);
    return;
  }
  if (mt_match_is_hidden(match) && !session->is_operator)
    mt_session_refuse(session, "refused", request->name,
                      "this room is private: only the game sends players there");
  else if (may_enter(session, request, match) && get_ready(session, request))
    mt_admission_start(session, match, mt_map_get(request->fields, "data"));
}

/* The plain room with space to try next. With a password, only rooms that it opens will do. */
static mt_match *best_room(const mt_session *session, mt_bytes mode) {
  mt_match *best = NULL;
  MT_EACH (each, &session->lobby->matches->list) {
    mt_match *match = *each;
    const mt_match_options *options = &match->options;
    if (mt_bytes_is(mode, options->mode) && mt_match_is_pooled(match) &&
        !mt_match_is_hidden(match) && mt_tags_match(&options->tags, &session->search->tags) &&
        mt_search_prefers(session, match, best) &&
        mt_seating_vacancies(session->lobby, match) > 0 &&
        mt_password_equal(&options->password, &session->password))
      best = match;
  }
  return best;
}

static void join_by_mode(mt_session *session, const mt_request *request, mt_bytes mode) {
  mt_bytes password = mt_map_bytes(request->fields, "password");
  bool guessing = password.size > 0 && !mt_search_is_retry(session);
  if ((guessing && !may_guess(session, request)) || !mt_unlock(session, request, NULL))
    return;
  if (session->lobby->directory) { /* the cluster looks for a room first */
    open_and_join(session, request);
    return;
  }
  mt_match *match = best_room(session, mode);
  if (!match) {
    bool seated = mt_lobby_seat_find(session->lobby, session->player) != NULL;
    open_and_join(session, request);
    /* A request that waits for the old seat to be given up comes by here again. */
    if (guessing && !(seated && session->waiting))
      count_guess(session);
  } else if (get_ready(session, request)) {
    mt_admission_start(session, match, mt_map_get(request->fields, "data"));
  }
}

static void join_room(mt_session *session, const mt_request *request) {
  mt_bytes id = mt_map_bytes(request->fields, "room"), mode = mt_map_bytes(request->fields, "mode");
  if (mt_session_take_expected_join(session, id) || !read_tags(session, request, &(mt_tags){0}))
    return;
  if (!mt_search_begin(session, request))
    mt_lobby_disconnect(session, "overloaded", "the server is out of memory");
  else if (id.size > 0)
    join_by_id(session, request, id);
  else if (mode.size > 0)
    join_by_mode(session, request, mode);
  else
    mt_session_refuse(session, "bad_packet", request->name, "give a room or a mode to join");
}

static void leave_room(mt_session *session, const mt_request *request) {
  if (session->seat)
    mt_lobby_seat_leave(session->seat, "left");
  else
    mt_session_refuse(session, "not_in_room", request->name, "you are in no room");
}

static void ping(mt_session *session, const mt_request *request) {
  const msgpack_object *time = mt_map_get(request->fields, "time");
  mt_buffer *out = mt_context_scratch(session->lobby->context);
  const mt_match *match = session->seat ? session->seat->match : NULL;
  bool paused = match && mt_match_is_still(match);
  mt_message_begin(out, "mt.pong", (time != NULL) + paused);
  if (paused)
    mt_pack_key_bool(out, "paused", true);
  if (time) {
    mt_pack_text(out, "time");
    mt_pack_object(out, time);
  }
  mt_session_send(session, out);
}

static const struct {
  const char *name;
  void (*handle)(mt_session *session, const mt_request *request);
  bool before_hello;
} handlers[] = {
    {"hello", mt_lobby_hello, true},          {"mt.ping", ping, true},
    {"mt.ack", mt_resume_acknowledge, false}, {"list_rooms", list_rooms, false},
    {"create_room", create_room, false},      {"join_room", join_room, false},
    {"leave_room", leave_room, false},        {"mt.leaderboard", mt_boards_handle, false},
};

void mt_lobby_handle(mt_session *session, const mt_request *request) {
  for (size_t i = 0; i < MT_COUNT(handlers); i++) {
    if (!mt_bytes_is(request->name, handlers[i].name))
      continue;
    if (session->player || handlers[i].before_hello)
      handlers[i].handle(session, request);
    else
      mt_session_refuse(session, "hello_first", request->name, "say hello first");
    return;
  }
  mt_session_refuse(session, "unknown_packet", request->name,
                    "this server doesn't take that packet");
}
