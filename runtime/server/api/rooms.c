/* The API's requests that list, open, close and steer rooms. */
#include "base/clock.h"
#include "server/api/call.h"
#include "server/lobby/kicks.h"
#include "server/lobby/seat.h"
#include "server/matches/edit_report.h"
#include "server/matches/opening.h"
#include "wire/json.h"

enum { MOST_STEPS = 1000 };

json_t *mt_api_room(const mt_api *api, const mt_match *match) {
  const mt_match_options *options = &match->options;
  const mt_room_status *status = &match->status;
  json_t *mods = json_array();
  for (size_t i = 0; i < options->mods.count; i++)
    json_array_append_new(mods, mt_json_text(options->mods.names[i]));
  json_t *room = json_pack("{ss so so so ss? so sb sb}", "room", options->id, "mode",
                           mt_json_text(options->mode), "name", mt_json_text(options->name), "mods",
                           mods, "version", match->bundle ? mt_bundle_version(match->bundle) : NULL,
                           "stale", mt_json_text(match->stale), "locked", options->password.set,
                           "paused", match->paused);
  json_object_set_new(room, "custom", json_boolean(options->custom));
  json_object_set_new(room, "private", json_boolean(options->is_private));
  const mt_mode *mode = mt_catalog_find(api->catalog, mt_bytes_of_text(options->mode));
  json_object_set_new(room, "refused",
                      mt_json_text(mode ? mt_api_refusal(api, mode, &options->mods) : NULL));
  json_object_set_new(room, "files_differ", json_boolean(mode && mt_mode_files_differ(mode)));
  const struct {
    const char *name;
    double value;
  } numbers[] = {
      {"tick", (double)status->tick},
      {"time", status->time},
      {"tick_rate", match->tick_rate},
      {"players", status->people},
      {"connected", status->connected},
      {"bots", status->bots},
      {"max_players", match->max_players},
      {"entities", (double)status->entities},
      {"memory", (double)status->memory},
      {"tick_ms", mt_meter_sample(&match->meter, 0).tick_ms},
      {"skipped", (double)match->meter.skipped},
      {"errors", (double)match->faults},
  };
  for (size_t i = 0; i < MT_COUNT(numbers); i++)
    json_object_set_new(room, numbers[i].name, mt_json_number(numbers[i].value));
  json_t *set_aside = json_array();
  mt_edit_notes_add_pending(set_aside, match->edits, status->time);
  json_object_set_new(room, "set_aside", set_aside);
  return room;
}

static void list_rooms(mt_api_call *call) {
  json_t *rooms = json_array();
  MT_EACH (match, &call->api->matches->list)
    json_array_append_new(rooms, mt_api_room(call->api, *match));
  mt_api_reply(call, json_pack("{so}", "rooms", rooms));
}

/* Answering once what was posted has happened */

typedef struct wait {
  mt_room_job room_job;
  mt_api_call *call;
  bool closing;
} wait;

static void on_waited(mt_room_job *room_job, mt_match *match) {
  wait *it = (wait *)room_job;
  if (it->closing)
    mt_api_reply(it->call, json_object());
  else if (match)
    mt_api_reply(it->call, mt_api_room(it->call->api, match));
  else
    mt_api_fail(it->call, "no_such_room", "the room has closed");
  free(it);
}

static void reply_after(mt_api_call *call, mt_match *match, uint32_t ticks) {
  wait *it = malloc(sizeof *it);
  if (!it) {
    mt_api_reply(call, NULL);
    return;
  }
  *it = (wait){{.done = on_waited, .ticks = ticks}, call, match->closing};
  mt_match_add_job(match, &it->room_job);
}

static void post_and_reply(mt_api_call *call, mt_match *match, mt_event_kind kind, uint64_t id,
                           const char *text) {
  if (mt_match_post(match, kind, id, mt_bytes_of_text(text)))
    reply_after(call, match, 1);
  else
    mt_api_reply(call, NULL);
}

/* Opening and closing */

static void on_opened(void *context, mt_match *match, const mt_refusal *refusal) {
  if (match)
    reply_after(context, match, 1);
  else
    mt_api_fail(context, refusal->code, "%s", refusal->error.text);
}

static void start_opening(mt_api_call *call, mt_password password) {
  if (call->api->node->drain.on) {
    mt_api_fail(call, "unavailable",
                "this node is draining; open the room on another, or call the drain off");
    return;
  }
  json_int_t bots = json_integer_value(json_object_get(call->body, "bots"));
  mt_opening opening = {.options = {.password = password, .keep_bots = (uint32_t)bots},
                        .setter = MT_SET_BY_OPERATOR,
                        .done = on_opened,
                        .context = call};
  mt_refusal refusal = {.code = "bad_request"};
  mt_buffer packed = {0};
  mt_json_pack(call->body, &packed);
  const msgpack_object *fields =
      mt_unpack(&call->api->context->unpacker, mt_buffer_bytes(&packed), &refusal.error);
  if (!fields || !mt_opening_read(call->api->matches, fields, &opening, &refusal) ||
      !mt_opening_start(call->api->matches, &opening, &refusal))
    mt_api_fail(call, refusal.code, "%s", refusal.error.text);
  mt_buffer_free(&packed);
}

typedef struct locking {
  mt_hashing hashing;
  mt_api_call *call;
} locking;

static void on_hashed(mt_hashing *hashing, bool hashed) {
  mt_api_call *call = ((locking *)hashing)->call;
  if (hashed)
    start_opening(call, hashing->password);
  else
    mt_api_fail(call, "unavailable", "the password can't be hashed just now; try again shortly");
  free(hashing);
}

static void hash_password(mt_api_call *call, const char *password) {
  locking *pending = malloc(sizeof *pending);
  if (!pending) {
    mt_api_reply(call, NULL);
    return;
  }
  *pending = (locking){{.done = on_hashed}, call};
  mt_store_salt(call->api->context->store, pending->hashing.password.salt);
  mt_buffer_append(&pending->hashing.text, password, strlen(password));
  if (!mt_hasher_add(&call->api->matches->hasher, &pending->hashing))
    on_hashed(&pending->hashing, false);
}

static void open_room(mt_api_call *call) {
  const char *text, *password = "";
  json_t *mods = NULL, *settings;
  json_int_t bots = 0;
  if (!mt_api_read(call, "{ss s?s s?s s?o s?o s?I}", "mode", &text, "name", &text, "password",
                   &password, "mods", &mods, "settings", &settings, "bots", &bots))
    return;
  if (bots < 0 || bots > INT32_MAX || (mods && !json_is_array(mods)))
    mt_api_fail(call, "bad_request", "bots must be 0 or more, and mods a list of names");
  else if (*password)
    hash_password(call, password);
  else
    start_opening(call, (mt_password){0});
}

static void close_room(mt_api_call *call) {
  const char *reason = "closed";
  mt_match *match = mt_api_match(call);
  if (!match || !mt_api_read(call, "{s?s}", "reason", &reason))
    return;
  mt_match_close(match, reason);
  reply_after(call, match, 1);
}

/* Steering */

static void set_paused(mt_api_call *call, bool paused, uint32_t ticks) {
  mt_match *match = mt_api_match(call);
  if (!match)
    return;
  match->paused = paused;
  match->owed = 0;
  reply_after(call, match, ticks);
}

static void pause_room(mt_api_call *call) {
  set_paused(call, true, 0);
}

static void resume_room(mt_api_call *call) {
  set_paused(call, false, 0);
}

static void step_room(mt_api_call *call) {
  json_int_t ticks = 1;
  if (!mt_api_read(call, "{s?I}", "ticks", &ticks))
    return;
  if (ticks < 1 || ticks > MOST_STEPS)
    mt_api_fail(call, "bad_request", "ticks must be from 1 to %d", MOST_STEPS);
  else
    set_paused(call, true, (uint32_t)ticks);
}

static void add_bot(mt_api_call *call) {
  const char *name = NULL;
  mt_match *match = mt_api_match(call);
  if (!match || !mt_api_read(call, "{s?s}", "name", &name))
    return;
  if (match->status.people + match->status.bots >= match->max_players)
    mt_api_fail(call, "refused", "the room has its %u players", match->max_players);
  else
    post_and_reply(call, match, MT_EVENT_ADD_BOT, 0, name);
}

static void kick(mt_api_call *call) {
  const char *reason = "kicked";
  json_int_t player;
  mt_match *match = mt_api_match(call);
  if (!match || !mt_api_read(call, "{sI s?s}", "player", &player, "reason", &reason))
    return;
  bool in_range = player > 0 && player <= UINT32_MAX;
  mt_lobby_seat *seat = in_range ? mt_lobby_seat_find(call->api->lobby, (uint32_t)player) : NULL;
  if (seat && seat->match == match) {
    if (!seat->session)
      mt_kicks_remember(&call->api->lobby->rates.kicks, seat->player, mt_clock_now());
    mt_lobby_seat_leave(seat, reason);
    reply_after(call, match, 1);
  } else if (in_range && player >= MT_FIRST_BOT_ID) {
    post_and_reply(call, match, MT_EVENT_LEAVE, (uint64_t)player, reason);
  } else {
    mt_api_fail(call, "no_such_player", "player %lld is not in this room", player);
  }
}

const mt_route mt_api_room_routes[] = {
    {"GET", "/api/rooms", list_rooms},
    {"POST", "/api/rooms", open_room},
    {"DELETE", "/api/rooms/*", close_room},
    {"POST", "/api/rooms/*/pause", pause_room},
    {"POST", "/api/rooms/*/resume", resume_room},
    {"POST", "/api/rooms/*/step", step_room},
    {"POST", "/api/rooms/*/bots", add_bot},
    {"POST", "/api/rooms/*/kick", kick},
    {0},
};
