#include "server/matches/match.h"

#include "base/clock.h"
#include "room/view.h"
#include "server/matches/edit_report.h"
#include "server/matches/matches.h"
#include "server/matches/recording_file.h"

#include <sodium.h>
#include <stdio.h>

enum { ID_LENGTH = 8 };

mt_match *mt_match_find(const mt_matches *matches, mt_bytes id) {
  MT_EACH (match, &matches->list) {
    if (mt_bytes_is(id, (*match)->options.id))
      return *match;
  }
  return NULL;
}

const char *mt_match_source(const mt_match *match, char out[MT_SOURCE_SIZE]) {
  snprintf(out, MT_SOURCE_SIZE, "%s/%s", match->options.mode, match->options.id);
  return out;
}

/* People read ids out and type them, so there are no look-alikes, and no vowels to make words. */
void mt_match_make_up_id(const mt_matches *matches, char id[MT_ROOM_ID_SIZE]) {
  static const char alphabet[] = "23456789bcdfghjkmnpqrstvwxz";
  do {
    for (size_t i = 0; i < ID_LENGTH; i++)
      id[i] = alphabet[randombytes_uniform(sizeof alphabet - 1)];
    id[ID_LENGTH] = '\0';
  } while (mt_match_find(matches, mt_bytes_of_text(id)));
}

mt_match *mt_match_create(mt_matches *matches, const mt_match_options *options) {
  mt_match *match = calloc(1, sizeof *match);
  if (!match || !mt_array_reserve(&matches->list, matches->list.count + 1)) {
    free(match);
    return NULL;
  }
  match->context = matches->context;
  match->matches = matches;
  match->options = *options;
  match->opening = true;
  if (!match->options.id[0])
    mt_match_make_up_id(matches, match->options.id);
  if (!matches->handlers.created(matches->handlers.context, match)) {
    free(match);
    return NULL;
  }
  matches->list.items[matches->list.count++] = match;
  return match;
}

/* Notes what the I/O thread wants to know while the runner is on a worker. */
static bool copy_status(mt_match *match) {
  const mt_schema *schema = mt_room_schema(match->runner.room);
  match->status = match->turn.status;
  match->tick_rate = schema->tick_rate;
  match->max_players = schema->max_players;
  mt_room_faults(match->runner.room, &match->faults);
  return mt_phases_place(match, schema->tick_rate);
}

bool mt_match_start(mt_match *match, mt_room *room, mt_error *error) {
  mt_matches *matches = match->matches;
  mt_room_options options = mt_room_options_of(room);
  match->bundle = mt_bundle_retain(options.bundle);
  mt_buffer_clear(&match->settings);
  mt_buffer_append(&match->settings, options.settings.data, options.settings.size);
  match->edits = mt_edit_notes_copy(room);
  if (!mt_runner_open(&match->runner, room, matches->context->options->record != NULL, error))
    return false;
  match->runner.custom = match->options.custom;
  match->turn.status = mt_room_status_of(room);
  /* A restored room knows how many it keeps, which the operator may have made fewer. */
  bool needs_bots =
      match->options.keep_bots > 0 && (match->turn.status.tick == 0 || match->options.bot_room);
  if (match->settings.failed ||
      !matches->handlers.starting(matches->handlers.context, match, room) || !copy_status(match) ||
      (needs_bots &&
       !mt_match_post(match, MT_EVENT_KEEP_BOTS, match->options.keep_bots, (mt_bytes){0})))
    return mt_fail_memory(error);
  if (match->runner.whole)
    match->recording = mt_recording_file_for_match(match);
  match->opening = false;
  matches->context->metrics.rooms_opened++;
  mt_match_dispatch(match);
  return true;
}

bool mt_match_post(mt_match *match, uint8_t kind, uint64_t id, mt_bytes data) {
  match->urgent |= kind == MT_EVENT_JOIN || kind == MT_EVENT_LEAVE || kind == MT_EVENT_RECONNECT ||
                   kind == MT_EVENT_CLOSE;
  return mt_batch_add(&match->inbox, kind, id, data);
}

void mt_match_add_job(mt_match *match, mt_room_job *job) {
  if (match->gone) {
    job->done(job, NULL);
    return;
  }
  mt_room_job **end = &match->room_jobs;
  while (*end)
    end = &(*end)->next;
  job->next = NULL;
  *end = job;
  mt_match_dispatch(match);
}

void mt_match_freeze(mt_match *match, bool frozen) {
  match->frozen = frozen;
  match->owed = 0;
}

bool mt_match_is_still(const mt_match *match) {
  return match->paused || match->held;
}

void mt_match_close(mt_match *match, const char *reason) {
  if (!match->closing)
    match->closing = mt_match_post(match, MT_EVENT_CLOSE, 0, mt_bytes_of_text(reason));
}

/* The end of a match, as a job: closing a room runs Lua's collector. */

static void destroy_runner(mt_task *task) {
  mt_match *match = (mt_match *)task;
  mt_buffer_clear(&match->inbox);
  if (match->runner.whole)
    mt_recorder_take(match->runner.whole, match->runner.room, true, &match->inbox);
  mt_runner_close(&match->runner);
}

static void free_match(mt_task *task) {
  mt_match *match = (mt_match *)task;
  if (match->recording) {
    mt_recording_file_write(match->recording, mt_buffer_bytes(&match->inbox));
    mt_recording_file_close(match->recording);
  }
  mt_bundle_release(match->bundle);
  mt_buffer_free(&match->settings);
  mt_buffer_free(&match->inbox);
  free(match->stale);
  json_decref(match->edits);
  free(match);
}

static void finish_room_jobs(mt_room_job **room_jobs, mt_match *match) {
  while (*room_jobs) {
    mt_room_job *job = *room_jobs;
    *room_jobs = job->next;
    job->done(job, match);
  }
}

static void destroy_later(mt_match *match) {
  match->task = (mt_task){.run = destroy_runner, .done = free_match};
  mt_pool_add(match->context->jobs, &match->task);
}

void mt_match_discard(mt_match *match, mt_bytes last_message) {
  mt_matches *matches = match->matches;
  if (match->gone)
    return;
  match->gone = true;
  mt_array_remove_item(&matches->list, match);
  mt_phases_remove(match);
  matches->handlers.closed(matches->handlers.context, match, last_message);
  finish_room_jobs(&match->room_jobs, NULL);
  if (!match->on_worker)
    destroy_later(match);
}

typedef struct room_destruction {
  mt_task task;
  mt_room *room;
} room_destruction;

static void destroy_room(mt_task *task) {
  mt_room_destroy(((room_destruction *)task)->room);
}

static void free_task(mt_task *task) {
  free(task);
}

void mt_destroy_room_later(mt_context *context, mt_room *room) {
  if (!room)
    return;
  room_destruction *it = malloc(sizeof *it);
  if (!it) {
    mt_room_destroy(room);
    return;
  }
  *it = (room_destruction){{.run = destroy_room, .done = free_task}, room};
  mt_pool_add(context->jobs, &it->task);
}

/* Turns */

static void run_turn(mt_task *task) {
  mt_match *match = (mt_match *)task;
  match->turn.started = mt_clock_now();
  if (match->turn.step)
    mt_runner_step(&match->runner);
  match->turn.stepped = match->turn.finished = mt_clock_now();
  for (mt_room_job *job = match->turn.room_jobs; job; job = job->next) {
    if (job->run)
      job->run(job, &match->runner);
    match->turn.finished = mt_clock_now();
  }
  match->turn.status = mt_room_status_of(match->runner.room); /* while the room is in the cache */
}

static void measure_turn(mt_match *match) {
  mt_metrics *metrics = &match->context->metrics;
  metrics->meter.second.busy += match->turn.finished - match->turn.started;
  if (!match->turn.step)
    return;
  int64_t duration = match->turn.stepped - match->turn.started;
  mt_meter_add_tick(&match->meter, duration);
  mt_meter_add_tick(&metrics->meter, duration);
  mt_histogram_add(&metrics->tick_time, duration);
  if (match->turn.deadline != 0)
    mt_histogram_add(&metrics->tick_delay, match->turn.started - match->turn.deadline);
}

/* The files that would bring back what is set aside may be the ones that are refused, and a typo
 * must cost nothing however long it takes to find. */
static void keep_aside_while_refused(mt_match *match) {
  enum { REVIEW_SECONDS = 10 };
  if (match->status.time - match->edits_reviewed < REVIEW_SECONDS)
    return;
  match->edits_reviewed = match->status.time;
  const mt_mode *mode =
      mt_catalog_find(match->matches->catalog, mt_bytes_of_text(match->options.mode));
  if (mode && mode->error && mt_match_post(match, MT_EVENT_RENEW_ASIDE, 0, (mt_bytes){0}))
    mt_edit_notes_renew(match->edits, match->status.time);
}

/* It counts as on a worker to the end, so that nothing called from here sends it off or frees
 * it. */
static void finish_turn(mt_task *task) {
  mt_match *match = (mt_match *)task;
  measure_turn(match);
  if (!match->gone) {
    copy_status(match);
    keep_aside_while_refused(match);
  }
  const mt_matches_handlers *handlers = &match->matches->handlers;
  handlers->output(handlers->context, match, mt_buffer_bytes(&match->runner.outbox));
  mt_buffer_recycle(&match->runner.outbox);
  finish_room_jobs(&match->turn.room_jobs, match->gone ? NULL : match);
  match->on_worker = false;
  if (match->gone)
    destroy_later(match);
  else
    mt_match_dispatch(match);
}

static bool should_step(const mt_match *match) {
  if (match->frozen || !mt_match_is_still(match))
    return !match->frozen && match->owed > 0;
  for (const mt_room_job *job = match->room_jobs; job; job = job->next) {
    if (job->ticks > 0)
      return true;
  }
  return match->urgent && match->owed > 0;
}

static void load_tick(mt_match *match) {
  mt_buffer empty = match->runner.inbox;
  match->runner.inbox = match->inbox;
  match->inbox = empty;
  match->urgent = false;
  match->turn.deadline = mt_match_is_still(match) ? 0 : match->deadline;
  match->deadline += (int64_t)(1e9 / match->tick_rate);
  match->owed = mt_match_is_still(match) ? 0 : match->owed - 1;
}

static void load_room_jobs(mt_match *match) {
  mt_room_job **end = &match->turn.room_jobs;
  for (mt_room_job **link = &match->room_jobs; *link;) {
    mt_room_job *job = *link;
    if (job->ticks > 0 && match->turn.step)
      job->ticks--;
    if (job->ticks > 0) {
      link = &job->next;
      continue;
    }
    *link = job->next;
    job->next = NULL;
    *end = job;
    end = &job->next;
  }
}

void mt_match_dispatch(mt_match *match) {
  if (match->on_worker || match->opening || match->gone)
    return;
  match->turn.step = should_step(match);
  if (match->turn.step)
    load_tick(match);
  load_room_jobs(match);
  if (!match->turn.step && !match->turn.room_jobs)
    return;
  match->on_worker = true;
  match->task = (mt_task){.run = run_turn, .done = finish_turn};
  mt_pool_add(match->context->workers, &match->task);
}
