#include "server/match/match.h"
#include "server/match/edit_report.h"

#include "base/clock.h"
#include "room/view.h"
#include "server/lobby/booking.h"
#include "server/match/outbox.h"
#include "server/match/tape.h"
#include "server/persistence/keeper.h"
#include "server/server.h"

#include <sodium.h>
#include <stdio.h>

enum { ID_LENGTH = 8 };
enum { STALL_MS = 1000 }; /* several times the usual gap between calls of mt_match_expire */

mt_match *mt_match_find(const mt_server *server, mt_bytes id) {
  MT_EACH (match, &server->matches) {
    if (mt_bytes_is(id, (*match)->facts.id))
      return *match;
  }
  return NULL;
}

const char *mt_match_source(const mt_match *match, char out[MT_SOURCE_SIZE]) {
  snprintf(out, MT_SOURCE_SIZE, "%s/%s", match->facts.mode, match->facts.id);
  return out;
}

/* People read ids out and type them, so there are no look-alikes, and no vowels to make words. */
void mt_match_make_up_id(const mt_server *server, char id[MT_ROOM_ID_SIZE]) {
  static const char alphabet[] = "23456789bcdfghjkmnpqrstvwxz";
  do {
    for (size_t i = 0; i < ID_LENGTH; i++)
      id[i] = alphabet[randombytes_uniform(sizeof alphabet - 1)];
    id[ID_LENGTH] = '\0';
  } while (mt_match_find(server, mt_bytes_of_text(id)));
}

mt_match *mt_match_create(mt_server *server, const mt_match_facts *facts) {
  mt_match *match = calloc(1, sizeof *match);
  if (!match || !mt_array_reserve(&server->matches, server->matches.count + 1)) {
    free(match);
    return NULL;
  }
  match->server = server;
  match->facts = *facts;
  match->opening = true;
  match->empty_since = match->reviewed = mt_clock_now();
  if (!match->facts.id[0])
    mt_match_make_up_id(server, match->facts.id);
  match->keeper = mt_keeper_create(match);
  if (!match->keeper) {
    free(match);
    return NULL;
  }
  server->matches.items[server->matches.count++] = match;
  return match;
}

/* Notes what the I/O thread wants to know while the stage is away. */
static bool take_stock(mt_match *match) {
  const mt_schema *schema = mt_room_schema(match->stage.room);
  match->status = match->trip.status;
  match->tick_rate = schema->tick_rate;
  match->max_players = schema->max_players;
  mt_room_faults(match->stage.room, &match->faults);
  return mt_scheduler_place(match, schema->tick_rate);
}

static bool restore_seats(mt_match *match, const mt_room *room) {
  for (size_t i = 0; i < mt_room_player_count(room); i++) {
    const mt_player *player = mt_room_player_at(room, i);
    if (player->is_bot)
      continue;
    bool restored;
    if (mt_booking_find(match->server, player->id)) /* they have since joined another room */
      restored = mt_keeper_dismiss(match->keeper, player->id);
    else
      restored = mt_booking_restore(match, player->id) &&
                 (!player->connected ||
                  mt_match_post(match, MT_EVENT_DISCONNECT, player->id, (mt_bytes){0}));
    if (!restored)
      return false;
  }
  return true;
}

bool mt_match_start(mt_match *match, mt_room *room, mt_error *error) {
  mt_server *server = match->server;
  mt_room_options options = mt_room_options_of(room);
  match->bundle = mt_bundle_retain(options.bundle);
  mt_buffer_clear(&match->settings);
  mt_buffer_append(&match->settings, options.settings.data, options.settings.size);
  match->edits = mt_edit_notes_copy(room);
  if (!mt_stage_open(&match->stage, room, server->options->record != NULL, error))
    return false;
  match->stage.custom = match->facts.custom;
  match->trip.status = mt_room_status_of(room);
  if (match->settings.failed || !restore_seats(match, room) || !take_stock(match) ||
      (match->facts.keep_bots > 0 &&
       !mt_match_post(match, MT_EVENT_KEEP_BOTS, match->facts.keep_bots, (mt_bytes){0})))
    return mt_fail_memory(error);
  if (match->stage.whole)
    match->tape = mt_tape_for_match(match);
  match->opening = false;
  server->metrics.rooms_opened++;
  mt_match_dispatch(match);
  return true;
}

bool mt_match_post(mt_match *match, uint8_t kind, uint64_t id, mt_bytes data) {
  match->urgent |= kind == MT_EVENT_JOIN || kind == MT_EVENT_LEAVE || kind == MT_EVENT_RECONNECT ||
                   kind == MT_EVENT_CLOSE;
  return mt_batch_add(&match->inbox, kind, id, data);
}

void mt_match_visit(mt_match *match, mt_visit *visit) {
  if (match->gone) {
    visit->done(visit, NULL);
    return;
  }
  mt_visit **end = &match->visits;
  while (*end)
    end = &(*end)->next;
  visit->next = NULL;
  *end = visit;
  mt_match_dispatch(match);
}

void mt_match_freeze(mt_match *match, bool frozen) {
  match->frozen = frozen;
  match->owed = 0;
}

bool mt_match_is_still(const mt_match *match) {
  return match->paused || match->held;
}

uint32_t mt_match_free_seats(const mt_match *match) {
  uint32_t free_seats = match->opening ? match->max_players : match->status.free_seats;
  MT_EACH (seat, &match->seats) {
    if (free_seats > 0 && (*seat)->state < MT_BOOKING_TAKEN)
      free_seats--;
  }
  return free_seats;
}

void mt_match_close(mt_match *match, const char *reason) {
  if (!match->closing)
    match->closing = mt_match_post(match, MT_EVENT_CLOSE, 0, mt_bytes_of_text(reason));
}

/* A server that is alone lets players in even when its disk fails, but a node needs Redis. */
static bool keeps_players_out(const mt_server *server) {
  return server->persistence.starting || (server->node && mt_store_problem(server->store));
}

/* A hold that began within `by` gets its full length from now, and no more. */
static void postpone_expiry(mt_match *match, int64_t now, int64_t by) {
  int64_t latest = now + match->server->limits->seat_hold_ms * MT_MILLISECOND;
  match->empty_since += by;
  MT_EACH (seat, &match->seats) {
    int64_t until = (*seat)->held_until + by;
    (*seat)->held_until = until < latest ? until : latest;
  }
}

void mt_match_expire(mt_match *match, int64_t now) {
  int64_t elapsed = now - match->reviewed;
  match->reviewed = now;
  if (match->frozen || mt_match_is_still(match) || keeps_players_out(match->server) ||
      elapsed > STALL_MS * MT_MILLISECOND) {
    postpone_expiry(match, now, elapsed);
    return;
  }
  MT_EACH (each, &match->seats) {
    mt_booking *seat = *each;
    if (!seat->session && seat->state == MT_BOOKING_TAKEN && now >= seat->held_until)
      mt_booking_leave(seat, "timeout");
  }
  if (match->seats.count > 0 || match->facts.keep_bots > 0 || match->opening)
    match->empty_since = now;
  else if (now - match->empty_since >= match->server->limits->empty_room_ms * MT_MILLISECOND)
    mt_match_close(match, "empty");
}

/* The end of a match, as a job: closing a room runs Lua's collector. */

static void strike_stage(mt_task *task) {
  mt_match *match = (mt_match *)task;
  mt_buffer_clear(&match->inbox);
  if (match->stage.whole)
    mt_recorder_take(match->stage.whole, match->stage.room, true, &match->inbox);
  mt_stage_close(&match->stage);
}

static void free_match(mt_task *task) {
  mt_match *match = (mt_match *)task;
  if (match->tape) {
    mt_tape_write(match->tape, mt_buffer_bytes(&match->inbox));
    mt_tape_close(match->tape);
  }
  mt_bundle_release(match->bundle);
  mt_buffer_free(&match->settings);
  mt_buffer_free(&match->inbox);
  mt_array_free(&match->seats);
  free(match->stale);
  json_decref(match->edits);
  free(match);
}

static void finish_visits(mt_visit **visits, mt_match *match) {
  while (*visits) {
    mt_visit *visit = *visits;
    *visits = visit->next;
    visit->done(visit, match);
  }
}

static void strike(mt_match *match) {
  match->turn = (mt_task){.run = strike_stage, .done = free_match};
  mt_pool_add(match->server->jobs, &match->turn);
}

void mt_match_discard(mt_match *match, mt_bytes farewell) {
  mt_server *server = match->server;
  if (match->gone)
    return;
  match->gone = true;
  mt_array_remove_item(&server->matches, match);
  mt_scheduler_remove(match);
  while (match->seats.count > 0)
    mt_booking_end(match->seats.items[match->seats.count - 1], farewell);
  mt_keeper_let_go(match->keeper);
  finish_visits(&match->visits, NULL);
  if (!match->away)
    strike(match);
}

typedef struct retirement {
  mt_task task;
  mt_room *room;
} retirement;

static void destroy_room(mt_task *task) {
  mt_room_destroy(((retirement *)task)->room);
}

static void free_task(mt_task *task) {
  free(task);
}

void mt_match_retire_room(mt_server *server, mt_room *room) {
  if (!room)
    return;
  retirement *job = malloc(sizeof *job);
  if (!job) {
    mt_room_destroy(room);
    return;
  }
  *job = (retirement){{.run = destroy_room, .done = free_task}, room};
  mt_pool_add(server->jobs, &job->task);
}

/* Turns */

static void run_turn(mt_task *task) {
  mt_match *match = (mt_match *)task;
  match->trip.started = mt_clock_now();
  if (match->trip.step)
    mt_stage_step(&match->stage);
  match->trip.stepped = match->trip.finished = mt_clock_now();
  for (mt_visit *visit = match->trip.visits; visit; visit = visit->next) {
    if (visit->run)
      visit->run(visit, &match->stage);
    match->trip.finished = mt_clock_now();
  }
  match->trip.status = mt_room_status_of(match->stage.room); /* while the room is in the cache */
}

static void measure_turn(mt_match *match) {
  mt_metrics *metrics = &match->server->metrics;
  metrics->meter.second.busy += match->trip.finished - match->trip.started;
  if (!match->trip.step)
    return;
  int64_t duration = match->trip.stepped - match->trip.started;
  mt_meter_add_tick(&match->meter, duration);
  mt_meter_add_tick(&metrics->meter, duration);
  mt_histogram_add(&metrics->tick_time, duration);
  if (match->trip.deadline != 0)
    mt_histogram_add(&metrics->tick_delay, match->trip.started - match->trip.deadline);
}

/* It counts as away to the end, so that nothing called from here sends it off or frees it. */
static void finish_turn(mt_task *task) {
  mt_match *match = (mt_match *)task;
  measure_turn(match);
  if (!match->gone)
    take_stock(match);
  mt_outbox_deliver(match);
  finish_visits(&match->trip.visits, match->gone ? NULL : match);
  match->away = false;
  if (match->gone)
    strike(match);
  else
    mt_match_dispatch(match);
}

static bool should_step(const mt_match *match) {
  if (match->frozen || !mt_match_is_still(match))
    return !match->frozen && match->owed > 0;
  for (const mt_visit *visit = match->visits; visit; visit = visit->next) {
    if (visit->ticks > 0)
      return true;
  }
  return match->urgent && match->owed > 0;
}

static void load_tick(mt_match *match) {
  mt_buffer empty = match->stage.inbox;
  match->stage.inbox = match->inbox;
  match->inbox = empty;
  match->urgent = false;
  match->trip.deadline = mt_match_is_still(match) ? 0 : match->deadline;
  match->deadline += (int64_t)(1e9 / match->tick_rate);
  match->owed = mt_match_is_still(match) ? 0 : match->owed - 1;
}

static void load_visits(mt_match *match) {
  mt_visit **aboard = &match->trip.visits;
  for (mt_visit **link = &match->visits; *link;) {
    mt_visit *visit = *link;
    if (visit->ticks > 0 && match->trip.step)
      visit->ticks--;
    if (visit->ticks > 0) {
      link = &visit->next;
      continue;
    }
    *link = visit->next;
    visit->next = NULL;
    *aboard = visit;
    aboard = &visit->next;
  }
}

void mt_match_dispatch(mt_match *match) {
  if (match->away || match->opening || match->gone)
    return;
  match->trip.step = should_step(match);
  if (match->trip.step)
    load_tick(match);
  load_visits(match);
  if (!match->trip.step && !match->trip.visits)
    return;
  match->away = true;
  match->turn = (mt_task){.run = run_turn, .done = finish_turn};
  mt_pool_add(match->server->workers, &match->turn);
}
