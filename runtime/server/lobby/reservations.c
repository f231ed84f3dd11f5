#include "server/lobby/reservations.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/checkpoints/checkpointer.h"
#include "server/lobby/journey.h"
#include "server/lobby/seat.h"
#include "server/matches/opening.h"

enum { PATIENCE_SECONDS = 5, LOOK_AGAIN_MS = 50 };

typedef struct reserving {
  mt_retry retry;
  mt_lobby *lobby;
  mt_reservation_done *done; /* NULL once it has been called */
  void *context;
  uint64_t tag;
  int64_t give_up_at;
  char room[MT_ROOM_ID_SIZE];
  mt_buffer packed;
  mt_unpacker unpacker;
  const msgpack_object *order, *request, *players;
  mt_buffer travellers; /* the first `listed` of the players, each with their profile */
  size_t listed;
} reserving;

static mt_match *match_of(const reserving *it) {
  return mt_match_find(it->lobby->matches, mt_bytes_of_text(it->room));
}

static void answer(reserving *it, mt_reservation_status status, const char *reason) {
  const mt_match *match = match_of(it);
  mt_reservation_done *done = it->done;
  it->done = NULL;
  mt_table_remove(&it->lobby->reservations, it->tag);
  if (done)
    done(it->context, &(mt_reservation_result){status, match ? match->options.mode : "", reason});
}

static void finish(reserving *it, mt_reservation_status status, const char *reason) {
  answer(it, status, reason);
  mt_buffer_free(&it->packed);
  mt_buffer_free(&it->travellers);
  mt_unpacker_free(&it->unpacker);
  free(it);
}

void mt_reservations_settle(mt_lobby *lobby, uint64_t tag, mt_bytes refusal) {
  reserving *it = mt_table_pointer(&lobby->reservations, tag);
  mt_match *match = it ? match_of(it) : NULL;
  if (!match)
    return;
  if (refusal.size == 0) {
    for (size_t i = 0; i < mt_list_count(it->players); i++)
      mt_journey_expect(lobby, match, (uint32_t)mt_map_int(mt_list_at(it->players, i), "id", 0));
    answer(it, MT_RESERVED, "");
    return;
  }
  mt_error reason;
  mt_text_copy(reason.text, sizeof reason.text, refusal);
  if (mt_map_bool(it->order, "open", false) && mt_seating_count(lobby, match) == 0 &&
      match->status.reserved == 0)
    mt_match_close(match, "empty");
  answer(it, MT_RESERVATION_REFUSED, reason.text);
}

static void await_room(mt_retry *retry) {
  reserving *it = (reserving *)retry;
  mt_context *context = it->lobby->context;
  if (!it->done || context->ending || !match_of(it) || mt_clock_now() >= it->give_up_at) {
    finish(it, MT_RESERVATION_UNANSWERED, "the room does not answer");
    return;
  }
  retry->not_before = mt_clock_now() + LOOK_AGAIN_MS * MT_MILLISECOND;
  mt_retry_later(context, retry);
}

static void pack_member(const msgpack_object *map, const char *key, mt_buffer *out) {
  mt_pack_text(out, key);
  if (mt_map_get(map, key))
    mt_pack_object(out, mt_map_get(map, key));
  else
    mt_pack_nil(out);
}

static void ask_room(reserving *it, mt_match *match) {
  bool by_mode = mt_map_bool(it->order, "by_mode", false);
  mt_buffer *party = mt_context_scratch(it->lobby->context);
  mt_pack_map(party, 6);
  pack_member(it->order, "from_room", party);
  pack_member(it->order, "from_mode", party);
  pack_member(it->request, "data", party);
  pack_member(by_mode ? it->request : NULL, "tags", party);
  mt_pack_key_bool(party, "by_mode", by_mode);
  mt_pack_text(party, "players");
  mt_pack_array(party, it->listed);
  mt_buffer_append(party, it->travellers.data, it->travellers.size);
  mt_slot *slot = mt_table_put(&it->lobby->reservations, it->tag);
  if (!slot || party->failed || it->travellers.failed ||
      !mt_match_post(match, MT_EVENT_RESERVE, it->tag, mt_buffer_bytes(party))) {
    finish(it, MT_RESERVATION_REFUSED, "the server is out of memory");
    return;
  }
  slot->pointer = it;
  match->urgent = true;
  await_room(&it->retry);
}

static void list_traveller(reserving *it, mt_bytes profile) {
  const msgpack_object *player = mt_list_at(it->players, it->listed++);
  mt_pack_map(&it->travellers, 3);
  pack_member(player, "id", &it->travellers);
  pack_member(player, "name", &it->travellers);
  mt_pack_text(&it->travellers, "profile");
  mt_pack_binary(&it->travellers, profile);
}

static void load_profiles(reserving *it);

static void on_profile(void *context, const mt_store_result *result) {
  reserving *it = context;
  if (result->status != MT_STORE_OK) {
    finish(it, MT_RESERVATION_UNANSWERED, "a profile can't be loaded just now");
    return;
  }
  list_traveller(it, result->count > 0 ? result->rows[0].data : (mt_bytes){0});
  load_profiles(it);
}

/* They are for `admit`. The store has them as of the request, which went out with a checkpoint. */
static void load_profiles(reserving *it) {
  mt_match *match = match_of(it);
  if (!match || match->frozen) {
    finish(it, MT_RESERVATION_UNANSWERED, "the room is moving between servers");
    return;
  }
  while (it->listed < mt_list_count(it->players)) {
    uint32_t id = (uint32_t)mt_map_int(mt_list_at(it->players, it->listed), "id", 0);
    if (id < MT_FIRST_BOT_ID) {
      if (!mt_store_profile(it->lobby->context->store, id, match->options.realm, on_profile, it))
        finish(it, MT_RESERVATION_UNANSWERED, "the store is too busy");
      return;
    }
    list_traveller(it, (mt_bytes){0});
  }
  ask_room(it, match);
}

static void on_opened(void *context, mt_match *match, const mt_refusal *refusal) {
  if (match)
    load_profiles(context);
  else
    finish(context, MT_RESERVATION_REFUSED, refusal->error.text);
}

/* Anything could be won in a custom room, so what it chooses or sends must not come to count. */
static bool is_untrusted(const reserving *it, const char *option) {
  return mt_map_bool(it->order, "custom", false) && mt_map_get(it->request, option);
}

static bool inherit_custom(const reserving *it, mt_match_options *options, mt_refusal *refusal) {
  if (!is_untrusted(it, "data") && !is_untrusted(it, "settings") && !is_untrusted(it, "mods"))
    return true;
  const mt_mode *mode = mt_catalog_find(it->lobby->catalog, mt_bytes_of_text(options->mode));
  mt_custom_rooms policy = mt_bundle_schema(mt_mode_live(mode)->bundle)->custom_rooms;
  options->custom = policy == MT_CUSTOM_ROOMS_UNSAVED;
  return policy != MT_CUSTOM_ROOMS_NONE ||
         mt_refuse(refusal, "refused", "this is a custom room, and %s has none", options->mode);
}

static void open_room(reserving *it) {
  mt_matches *matches = it->lobby->matches;
  mt_opening opening = {.options.is_private = mt_map_bool(it->request, "private", false),
                        .setter = MT_SET_BY_OPERATOR,
                        .done = on_opened,
                        .context = it};
  mt_refusal refusal;
  memcpy(opening.options.id, it->room, sizeof it->room);
  if (!mt_opening_read(matches, it->request, &opening, &refusal) ||
      !inherit_custom(it, &opening.options, &refusal) ||
      !mt_opening_start(matches, &opening, &refusal)) {
    if (it->lobby->directory)
      it->lobby->directory->unlist(it->lobby->directory_context, it->room);
    finish(it, MT_RESERVATION_REFUSED, refusal.error.text);
  }
}

void mt_reservations_make(mt_lobby *lobby, mt_bytes order, mt_reservation_done *done,
                          void *context) {
  reserving *it = malloc(sizeof *it);
  if (!it) {
    done(context,
         &(mt_reservation_result){MT_RESERVATION_REFUSED, "", "the server is out of memory"});
    return;
  }
  *it = (reserving){.retry.again = await_room,
                    .lobby = lobby,
                    .done = done,
                    .context = context,
                    .tag = ++lobby->last_reservation,
                    .give_up_at = mt_clock_now() + PATIENCE_SECONDS * MT_SECOND};
  mt_buffer_append(&it->packed, order.data, order.size);
  it->order = mt_unpack(&it->unpacker, mt_buffer_bytes(&it->packed), NULL);
  it->request = mt_map_get(it->order, "request");
  it->players = mt_map_get(it->request, "players");
  mt_text_copy(it->room, sizeof it->room, mt_map_bytes(it->order, "room"));
  const mt_match *match = match_of(it);
  if (!it->order || lobby->context->stopping)
    finish(it, MT_RESERVATION_UNANSWERED, "the server is stopping, or short of memory");
  else if (mt_map_bool(it->order, "open", false) &&
           !mt_checkpointer_find(lobby->checkpoints, it->room))
    open_room(it);
  else if (match && !match->options.custom && is_untrusted(it, "data"))
    finish(it, MT_RESERVATION_REFUSED, "a custom room can't send data to a room that counts");
  else
    load_profiles(it);
}
