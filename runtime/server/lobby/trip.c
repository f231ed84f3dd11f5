#include "server/lobby/trip.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/checkpoints/checkpointer.h"
#include "server/lobby/reservations.h"
#include "server/lobby/seat.h"

enum { ROOMS_TRIED = 8, ASK_AGAIN_MS = 100 }; /* before a new one is opened */

typedef struct trip {
  mt_retry retry;
  mt_lobby *lobby;
  uint64_t id;
  int64_t give_up_at;
  mt_buffer packed;
  mt_unpacker unpacker;
  const msgpack_object *request;
  char mode[MT_NAME_SIZE], room[MT_ROOM_ID_SIZE]; /* the room that is being asked */
  char new_room[MT_ROOM_ID_SIZE];
  bool by_id; /* the request's `room` is tried first, and then its `mode` */
  mt_tags tags;
  char passed[1 + ROOMS_TRIED]
             [MT_ROOM_ID_SIZE]; /* the room that they leave, and each that refused */
  size_t passed_count;
} trip;

static const mt_match *origin_of(const trip *it) {
  return mt_match_find(it->lobby->matches, mt_bytes_of_text(it->passed[0]));
}

static void free_trip(trip *it) {
  mt_buffer_free(&it->packed);
  mt_unpacker_free(&it->unpacker);
  free(it);
}

static void refuse(mt_lobby *lobby, const char *room, uint64_t id, mt_bytes reason) {
  mt_buffer answer = {0};
  mt_pack_array(&answer, 2);
  mt_pack_nil(&answer);
  mt_pack_string(&answer, reason);
  if (!answer.failed)
    mt_checkpoints_answer(lobby->checkpoints, room, id, mt_buffer_bytes(&answer));
  mt_buffer_free(&answer);
}

static void fail(trip *it, const char *reason) {
  refuse(it->lobby, it->passed[0], it->id, mt_bytes_of_text(reason));
  free_trip(it);
}

static void go_on(trip *it, int64_t wait_ms) {
  if (it->lobby->context->ending) {
    free_trip(it);
    return;
  }
  it->retry.not_before = mt_clock_now() + wait_ms * MT_MILLISECOND;
  mt_retry_later(it->lobby->context, &it->retry);
  if (wait_ms == 0)
    mt_retries_hurry(it->lobby->context);
}

static void try_later(trip *it, const char *reason) {
  if (mt_clock_now() < it->give_up_at)
    go_on(it, ASK_AGAIN_MS);
  else
    fail(it, reason);
}

static void succeed(trip *it, const char *mode) {
  mt_buffer answer = {0};
  mt_pack_array(&answer, 1);
  mt_pack_map(&answer, 2);
  mt_pack_key_text(&answer, "room", it->room);
  mt_pack_key_text(&answer, "mode", mode);
  if (answer.failed) {
    try_later(it, "the server is out of memory");
  } else {
    mt_checkpoints_answer(it->lobby->checkpoints, it->passed[0], it->id, mt_buffer_bytes(&answer));
    free_trip(it);
  }
  mt_buffer_free(&answer);
}

static bool is_opening(const trip *it) {
  return !it->by_id && strcmp(it->room, it->new_room) == 0;
}

static void try_another(trip *it, const char *reason) {
  if (!it->mode[0] || is_opening(it)) {
    fail(it, reason);
    return;
  }
  it->by_id = false;
  memcpy(it->passed[it->passed_count++], it->room, sizeof it->room);
  go_on(it, 0);
}

static void on_reserved(void *context, const mt_reservation_result *result) {
  trip *it = context;
  if (result->status == MT_RESERVED)
    succeed(it, result->mode);
  else if (result->status == MT_RESERVATION_UNANSWERED && (it->by_id || is_opening(it)))
    try_later(it, result->reason);
  else
    try_another(it, result->reason);
}

/* `node` is NULL for this one. */
static void reserve(trip *it, const char *node) {
  mt_lobby *lobby = it->lobby;
  const mt_match *origin = origin_of(it);
  if (!origin) {
    free_trip(it);
    return;
  }
  mt_buffer order = {0};
  mt_pack_map(&order, 7);
  mt_pack_key_text(&order, "room", it->room);
  mt_pack_key_bool(&order, "open", is_opening(it));
  mt_pack_key_bool(&order, "by_mode", !it->by_id && !is_opening(it));
  mt_pack_key_text(&order, "from_room", origin->options.id);
  mt_pack_key_text(&order, "from_mode", origin->options.mode);
  mt_pack_key_bool(&order, "custom", origin->options.custom);
  mt_pack_key_raw(&order, "request", mt_buffer_bytes(&it->packed));
  if (!node && !order.failed)
    mt_reservations_make(lobby, mt_buffer_bytes(&order), on_reserved, it);
  else if (order.failed || !lobby->directory->reserve(lobby->directory_context, node,
                                                      mt_buffer_bytes(&order), on_reserved, it))
    try_later(it, "the server is too busy");
  mt_buffer_free(&order);
}

static void on_located(void *context, const mt_location *location) {
  trip *it = context;
  mt_error reason;
  if (location->place == MT_PLACE_UNKNOWN || it->lobby->context->stopping) {
    try_later(it, "the room can't be reached just now");
  } else if (location->place != MT_PLACE_NOWHERE) {
    mt_text_copy(it->room, sizeof it->room, mt_bytes_of_text(location->room));
    reserve(it, location->place == MT_PLACE_HERE ? NULL : location->node);
  } else if (it->by_id) {
    mt_error_set(&reason, "there is no room \"%.*s\"",
                 MT_BYTES_ARGS(mt_map_bytes(it->request, "room")));
    try_another(it, reason.text);
  } else {
    fail(it, "no server can open a room now");
  }
}

static bool has_passed(const trip *it, const mt_match *match) {
  for (size_t i = 0; i < it->passed_count; i++) {
    if (strcmp(it->passed[i], match->options.id) == 0)
      return true;
  }
  return false;
}

/* The fullest that could take them all, or NULL. */
static const mt_match *best_room(const trip *it, const mt_party_search *search) {
  const mt_match *best = NULL;
  MT_EACH (each, &it->lobby->matches->list) {
    const mt_match *match = *each;
    if (strcmp(match->options.mode, it->mode) == 0 && mt_match_is_pooled(match) &&
        !match->options.password.set && !has_passed(it, match) &&
        mt_tags_match(&match->options.tags, &it->tags) &&
        mt_seating_vacancies(it->lobby, match) >= search->seats &&
        (!best || mt_seating_vacancies(it->lobby, match) < mt_seating_vacancies(it->lobby, best)))
      best = match;
  }
  return best;
}

static void place(trip *it) {
  mt_lobby *lobby = it->lobby;
  bool wants_new = mt_map_bool(it->request, "private", false) ||
                   mt_map_get(it->request, "settings") ||
                   mt_list_count(mt_map_get(it->request, "mods")) > 0;
  const mt_version *live =
      mt_mode_offered(mt_catalog_find(lobby->catalog, mt_bytes_of_text(it->mode)));
  mt_match_make_up_id(lobby->matches, it->new_room);
  mt_party_search search = {.mode = wants_new || it->passed_count > ROOMS_TRIED ? "" : it->mode,
                            .tags = &it->tags,
                            .seats = (uint32_t)mt_list_count(mt_map_get(it->request, "players")),
                            .passed = it->passed[0],
                            .passed_count = it->passed_count,
                            .new_room = it->new_room,
                            .capacity = live ? mt_bundle_schema(live->bundle)->max_players : 0};
  if (!lobby->directory) {
    const mt_match *best = search.mode[0] ? best_room(it, &search) : NULL;
    on_located(it, &(mt_location){MT_PLACE_HERE, .room = best ? best->options.id : it->new_room});
  } else if (!lobby->directory->place_party(lobby->directory_context, &search, on_located, it)) {
    try_later(it, "the server is too busy");
  }
}

static void advance(mt_retry *retry) {
  trip *it = (trip *)retry;
  if (it->lobby->context->stopping || !origin_of(it)) /* whoever restores the room asks again */
    free_trip(it);
  else if (it->lobby->checkpoints->starting)
    go_on(it, ASK_AGAIN_MS);
  else if (!it->by_id)
    place(it);
  else if (mt_map_bytes(it->request, "room").size >= MT_ROOM_ID_SIZE)
    on_located(it, &(mt_location){.place = MT_PLACE_NOWHERE});
  else
    mt_lobby_locate(it->lobby, it->room, on_located, it);
}

void mt_trip_start(mt_lobby *lobby, const mt_match *from, uint64_t id, mt_bytes request) {
  trip *it = malloc(sizeof *it);
  if (!it) {
    refuse(lobby, from->options.id, id, mt_bytes_of_text("the server is out of memory"));
    return;
  }
  *it = (trip){.retry.again = advance,
               .lobby = lobby,
               .id = id,
               .give_up_at = mt_lobby_patience_ends(lobby),
               .passed_count = 1};
  memcpy(it->passed[0], from->options.id, MT_ROOM_ID_SIZE);
  mt_buffer_append(&it->packed, request.data, request.size);
  mt_error problem;
  it->request = mt_unpack(&it->unpacker, mt_buffer_bytes(&it->packed), &problem);
  if (!it->request || !mt_tags_read(mt_map_get(it->request, "tags"), &it->tags, &problem)) {
    fail(it, problem.text);
    return;
  }
  mt_text_copy(it->mode, sizeof it->mode, mt_map_bytes(it->request, "mode"));
  mt_text_copy(it->room, sizeof it->room, mt_map_bytes(it->request, "room"));
  it->by_id = it->room[0] && strcmp(it->room, from->options.id) != 0;
  advance(&it->retry);
}
