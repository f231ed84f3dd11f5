#include "server/checkpoints/checkpointer.h"

#include "base/clock.h"
#include "modes/bundle.h"
#include "server/checkpoints/board_requests.h"

#include <math.h>

enum {
  SHORTEST_REST_MS = 100,
  REST_PER_SAVE = 50, /* hurried checkpoints take at most one part in this many of a core */
  RETRY_MS = 500,
  ROOMS_PER_GROUP = 4, /* most of a small write's cost is its sync, which these can share */
  HURRY_AT_BYTES = 256 << 10,
  HOLD_AT_BYTES = 4 << 20,
  MOST_REQUEST_BYTES = 64 << 10,
};

static void plan(mt_checkpointer *checkpointer);

/* A little under the limit, so that the write too is done within it. */
static int64_t interval(const mt_checkpointer *checkpointer) {
  return checkpointer->checkpoints->context->limits->checkpoint_ms * MT_MILLISECOND / 20 * 19 + 1;
}

/* Steps of the golden ratio spread any number of groups evenly over the interval. */
static int64_t next_due(const mt_checkpointer *checkpointer, int64_t now) {
  int64_t every = interval(checkpointer);
  int64_t phase = (int64_t)(fmod((double)checkpointer->group * 0.6180339887, 1) * (double)every);
  return now + every - (now + phase) % every;
}

static void complain(const mt_checkpointer *checkpointer, const char *what, const char *why) {
  mt_log_write(&checkpointer->checkpoints->context->log, MT_ERROR, "store", "room %s of %s %s: %s",
               checkpointer->room, checkpointer->mode, what, why);
}

/* Logs, the first time, that something had to be dropped. */
static void report_overflow(mt_checkpointer *checkpointer, const char *what) {
  if (!checkpointer->overflowed)
    complain(checkpointer, "drops what is too much for the store to keep up with", what);
  checkpointer->overflowed = true;
}

/* Frees it if it has no match and nothing left to do. */
static void free_if_done(mt_checkpointer *checkpointer) {
  if (!checkpointer->match && !checkpointer->ended && !checkpointer->saving &&
      !checkpointer->writing && !checkpointer->asking)
    mt_checkpointer_destroy(checkpointer);
}

mt_checkpointer *mt_checkpointer_of(const mt_checkpoints *checkpoints, const mt_match *match) {
  return mt_match_table_get(&checkpoints->by_match, match);
}

mt_checkpointer *mt_checkpointer_find(const mt_checkpoints *checkpoints, const char *room) {
  MT_EACH (checkpointer, &checkpoints->checkpointers) {
    if (strcmp((*checkpointer)->room, room) == 0)
      return *checkpointer;
  }
  return NULL;
}

/* Lets the first `count` leavers join other rooms. */
static void mark_saved(mt_checkpointer *checkpointer, size_t count) {
  mt_checkpoints *checkpoints = checkpointer->checkpoints;
  for (; count > 0; count--) {
    uint32_t player = checkpointer->leavers.items[0];
    mt_array_remove(&checkpointer->leavers, 0);
    mt_table_remove(&checkpoints->unsaved, player);
    checkpoints->handlers.player_saved(checkpoints->handlers.context, player, checkpointer->room);
  }
  mt_retries_hurry(checkpoints->context);
}

/* Holds the match still while too many of its scores wait for the store, so that none is dropped.
 */
static void review_backlog(mt_checkpointer *checkpointer) {
  bool behind = mt_pending_backlog(&checkpointer->pending) > HOLD_AT_BYTES;
  if (!checkpointer->match || checkpointer->match->held == behind)
    return;
  checkpointer->match->held = behind;
  mt_log_write(&checkpointer->checkpoints->context->log, behind ? MT_WARN : MT_INFO, "store",
               "room %s of %s %s", checkpointer->room, checkpointer->mode,
               behind ? "stands still until the store has taken its scores" : "plays on");
}

/* On a worker */

static void write_state(mt_checkpointer *checkpointer, mt_room *room, mt_buffer *scratch) {
  mt_room_options options = mt_room_options_of(room);
  mt_checkpoint *checkpoint = &checkpointer->draft.checkpoint;
  mt_error error;
  checkpoint->settings = options.settings;
  checkpoint->board_requests = mt_buffer_bytes(&checkpointer->draft.board_requests);
  if (mt_room_checkpoint(room, scratch, &error)) {
    checkpoint->state = mt_buffer_bytes(scratch);
  } else {
    checkpointer->draft.failure = strdup(error.text);
    checkpointer->draft.data.failed = !checkpointer->draft.failure;
    checkpoint->failure = mt_bytes_of_text(checkpointer->draft.failure);
  }
  mt_checkpoint_write(checkpoint, &checkpointer->draft.data);

  mt_buffer_clear(scratch);
  mt_bundle_save(options.bundle, scratch);
  checkpointer->draft.bundle = mt_checkpoint_bundle_key(options.bundle);
  checkpointer->draft.rows.failed |= scratch->failed;
  mt_row_write(&checkpointer->draft.rows, &(mt_row){.kind = MT_ROW_BUNDLE,
                                                    .bundle = checkpointer->draft.bundle.text,
                                                    .data = mt_buffer_bytes(scratch)});
}

static void save(mt_room_job *room_job, mt_runner *runner) {
  mt_checkpointer *checkpointer = (mt_checkpointer *)room_job;
  const mt_server_options *options = checkpointer->checkpoints->context->options;
  int64_t started = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_buffer scratch = {0};
  checkpointer->draft.checkpoint.own_settings = mt_buffer_bytes(&runner->own_settings);
  if (options->data || options->redis) /* from a store in memory, no room is ever restored */
    write_state(checkpointer, runner->room, &scratch);
  mt_buffer_free(&scratch);
  if (!checkpointer->custom)
    mt_runner_report_profiles(runner);
  checkpointer->draft.took = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
  /* Marks which of the room's effects this state has seen. */
  mt_batch_add(&runner->outbox, MT_OUTBOX_SAVED, 0, (mt_bytes){0});
}

/* Writing */

static void clear_draft(mt_checkpointer *checkpointer) {
  mt_buffer_free(&checkpointer->draft.board_requests);
  mt_buffer_free(&checkpointer->draft.data);
  mt_buffer_free(&checkpointer->draft.rows);
  free(checkpointer->draft.failure);
  checkpointer->draft.failure = NULL;
}

static void try_again_later(mt_checkpointer *checkpointer) {
  checkpointer->wanted = true;
  checkpointer->rested_at = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
}

static void on_written(void *context, const mt_store_result *result) {
  mt_checkpointer *checkpointer = context;
  const mt_checkpoints_handlers *handlers = &checkpointer->checkpoints->handlers;
  checkpointer->writing = false;
  if (result->status == MT_STORE_FAILED) {
    try_again_later(checkpointer); /* the store logs why */
  } else if (result->status == MT_STORE_FENCED) {
    checkpointer->ended = false;
    if (checkpointer->match)
      handlers->fenced(handlers->context, checkpointer->match);
  } else {
    mt_pending_forget_sealed(&checkpointer->pending);
    review_backlog(checkpointer);
    mark_saved(checkpointer, checkpointer->leavers_written);
    checkpointer->suspended = checkpointer->suspending && !checkpointer->wanted;
    if (checkpointer->suspended)
      handlers->suspended(handlers->context);
    if (checkpointer->ended && !checkpointer->wanted) {
      checkpointer->ended = false;
      handlers->ended(handlers->context, checkpointer->room);
    }
  }
  plan(checkpointer);
}

static void send_commit(mt_checkpointer *checkpointer);

static void give_up_commit(mt_checkpointer *checkpointer) {
  checkpointer->writing = false;
  mt_buffer_free(&checkpointer->outgoing);
  try_again_later(checkpointer);
}

static void on_stored_profile(void *context, const mt_store_result *result) {
  mt_checkpointer *checkpointer = context;
  mt_bytes stored = result->count > 0 ? result->rows[0].data : (mt_bytes){0};
  if (result->status == MT_STORE_OK &&
      mt_pending_complete(mt_pending_partial(&checkpointer->pending), stored))
    send_commit(checkpointer);
  else
    give_up_commit(checkpointer);
  plan(checkpointer);
}

/* A partial profile is first completed from the stored one, so that a NaN erases nothing. */
static void send_commit(mt_checkpointer *checkpointer) {
  mt_store *store = checkpointer->checkpoints->context->store;
  mt_buffer *rows = &checkpointer->outgoing;
  const mt_pending_profile *partial = mt_pending_partial(&checkpointer->pending);
  if (partial) {
    if (!mt_store_profile(store, partial->player, checkpointer->mode, on_stored_profile,
                          checkpointer))
      give_up_commit(checkpointer);
    return;
  }
  mt_pending_write(&checkpointer->pending, checkpointer->mode, rows);
  if (rows->failed || !mt_store_commit(store, mt_buffer_bytes(rows), on_written, checkpointer)) {
    give_up_commit(checkpointer);
    return;
  }
  mt_buffer_free(rows);
  checkpointer->scores_sent = checkpointer->scores_sealed;
  mt_checkpointer_read_boards(checkpointer);
}

/* With no data, it ends the room in the store. */
static void commit(mt_checkpointer *checkpointer, mt_bytes data, mt_bytes more_rows) {
  mt_row_write(&checkpointer->outgoing,
               &(mt_row){.kind = MT_ROW_ROOM,
                         .room = checkpointer->room,
                         .mode = checkpointer->mode,
                         .fence = checkpointer->fence,
                         .serial = ++checkpointer->serial,
                         .bundle = data.size > 0 ? checkpointer->draft.bundle.text : "",
                         .data = data});
  mt_buffer_append(&checkpointer->outgoing, more_rows.data, more_rows.size);
  checkpointer->leavers_written = checkpointer->leavers.count;
  checkpointer->wanted = false;
  checkpointer->writing = true;
  send_commit(checkpointer);
}

static bool seal(mt_checkpointer *checkpointer) {
  if (!mt_pending_seal(&checkpointer->pending, checkpointer->mode, &checkpointer->serial))
    return false;
  checkpointer->scores_sealed = checkpointer->scores_taken;
  if (checkpointer->pending.overflowed)
    report_overflow(checkpointer, "scores of players whose profiles are past profile_bytes");
  MT_EACH (player, &checkpointer->leavers) {
    size_t dropped = mt_pending_drop_scores(&checkpointer->pending, *player);
    if (dropped > 0)
      mt_log_write(&checkpointer->checkpoints->context->log, MT_ERROR, "store",
                   "player %u left room %s of %s with a profile that can't be stored, so their "
                   "last %zu scores aren't either",
                   *player, checkpointer->room, checkpointer->mode, dropped);
  }
  return true;
}

/* They are rare, and known only now, so the checkpoint is written again to hold them. */
static bool add_unpaired_scores(mt_checkpointer *checkpointer) {
  mt_buffer *data = &checkpointer->draft.data;
  if (data->failed || data->size == 0 || checkpointer->pending.incoming.size == 0)
    return !data->failed;
  mt_checkpoint checkpoint;
  mt_buffer again = {0};
  if (!mt_checkpoint_read(mt_buffer_bytes(data), &checkpoint, NULL))
    return false;
  checkpoint.scores = mt_buffer_bytes(&checkpointer->pending.incoming);
  mt_checkpoint_write(&checkpoint, &again);
  mt_buffer_free(data);
  *data = again;
  return !data->failed;
}

static void commit_draft(mt_checkpointer *checkpointer) {
  const char *failure = checkpointer->draft.failure;
  int64_t rest = checkpointer->draft.took * REST_PER_SAVE,
          least = SHORTEST_REST_MS * MT_MILLISECOND;
  rest = rest < least ? least : rest;
  checkpointer->rested_at = mt_clock_now() + (rest < MT_SECOND ? rest : MT_SECOND);
  if (failure && !checkpointer->failing)
    complain(checkpointer, "can't be saved", failure);
  checkpointer->failing = failure != NULL;

  if (!seal(checkpointer) || !add_unpaired_scores(checkpointer) ||
      checkpointer->draft.rows.failed) {
    try_again_later(checkpointer);
  } else if (failure && checkpointer->pending.scores.size == 0 &&
             checkpointer->leavers.count == 0) {
    /* The last good checkpoint stands, until it would take back what has left the room since. */
    checkpointer->wanted = false;
    checkpointer->suspended = checkpointer->suspending;
    review_backlog(checkpointer);
  } else {
    if (checkpointer->suspending)
      mt_match_freeze(checkpointer->match, true);
    commit(checkpointer, mt_buffer_bytes(&checkpointer->draft.data),
           mt_buffer_bytes(&checkpointer->draft.rows));
  }
}

static void on_job_done(mt_room_job *room_job, mt_match *match) {
  (void)match;
  mt_checkpointer *checkpointer = (mt_checkpointer *)room_job;
  checkpointer->saving = false;
  clear_draft(checkpointer);
  plan(checkpointer);
}

static void start_checkpoint(uv_timer_t *timer) {
  mt_checkpointer *checkpointer = timer->data;
  mt_match *match = checkpointer->match;
  int64_t now = mt_clock_now();
  if (checkpointer->due - now < 5 * MT_MILLISECOND) /* a timer may fire a little early */
    checkpointer->due = next_due(checkpointer, now > checkpointer->due ? now : checkpointer->due);
  if (!match) {
    if (seal(checkpointer))
      commit(checkpointer, (mt_bytes){0}, (mt_bytes){0});
    else
      try_again_later(checkpointer);
    plan(checkpointer);
    return;
  }
  checkpointer->draft.checkpoint =
      (mt_checkpoint){.options = match->options, .paused = match->paused};
  mt_buffer_append(&checkpointer->draft.board_requests, checkpointer->board_requests.data,
                   checkpointer->board_requests.size);
  bool last_tick = checkpointer->suspending && !match->paused && !match->frozen;
  checkpointer->room_job = (mt_room_job){.run = save, .done = on_job_done, .ticks = last_tick};
  checkpointer->saving = true;
  mt_match_add_job(match, &checkpointer->room_job);
}

/* Decides what comes next. It may free the checkpointer. */
static void plan(mt_checkpointer *checkpointer) {
  uv_timer_stop(&checkpointer->timer);
  if (!checkpointer->match && !checkpointer->ended) {
    free_if_done(checkpointer);
  } else if (!checkpointer->saving && !checkpointer->writing && !checkpointer->suspended) {
    int64_t at = checkpointer->wanted || checkpointer->rested_at > checkpointer->due
                     ? checkpointer->rested_at
                     : checkpointer->due;
    int64_t wait = at - mt_clock_now();
    uv_timer_start(&checkpointer->timer, start_checkpoint,
                   wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 0, 0);
  }
}

/* Asks for a checkpoint ahead of its time. */
static void hurry(mt_checkpointer *checkpointer) {
  checkpointer->wanted = true;
  plan(checkpointer);
}

void mt_checkpointer_suspend(mt_checkpointer *checkpointer) {
  if (checkpointer->suspending)
    return;
  checkpointer->suspending = true;
  checkpointer->rested_at = 0;
  hurry(checkpointer);
}

void mt_checkpointer_resume(mt_checkpointer *checkpointer) {
  checkpointer->suspending = checkpointer->suspended = false;
  mt_match_freeze(checkpointer->match, false);
  plan(checkpointer);
}

/* What the room gives out */

/* A request that fails stays first, and is asked again after the next checkpoint. */
static void on_answer(void *context, const mt_store_result *result) {
  mt_checkpointer *checkpointer = context;
  checkpointer->asking = false;
  if (!checkpointer->match)
    free_if_done(checkpointer);
  else if (result->status == MT_STORE_OK && !checkpointer->suspending &&
           mt_board_requests_answer(&checkpointer->board_requests, checkpointer->match, result))
    mt_checkpointer_read_boards(checkpointer);
}

void mt_checkpointer_read_boards(mt_checkpointer *checkpointer) {
  if (checkpointer->asking || !checkpointer->match || checkpointer->board_requests.size == 0)
    return;
  if (checkpointer->scores_sent < checkpointer->scores_taken) {
    hurry(checkpointer);
    return;
  }
  checkpointer->asking = mt_board_requests_send(&checkpointer->board_requests, checkpointer->match,
                                                on_answer, checkpointer);
}

static void add_board_request(mt_checkpointer *checkpointer, mt_bytes question) {
  if (checkpointer->board_requests.size < MOST_REQUEST_BYTES &&
      mt_batch_add(&checkpointer->board_requests, MT_EFFECT_READ_BOARD, 0, question))
    mt_checkpointer_read_boards(checkpointer);
  else
    report_overflow(checkpointer, "leaderboard requests");
}

static void add_pending(mt_checkpointer *checkpointer, const mt_item *item) {
  if (!mt_batch_add(&checkpointer->pending.incoming, item->kind, item->id, item->data))
    complain(checkpointer, "lost a profile or a score", "out of memory");
}

static void add_score(mt_checkpointer *checkpointer, const mt_item *item) {
  add_pending(checkpointer, item);
  checkpointer->scores_taken++;
  review_backlog(checkpointer);
  if (mt_pending_backlog(&checkpointer->pending) > HURRY_AT_BYTES)
    hurry(checkpointer);
}

bool mt_checkpointer_dismiss(mt_checkpointer *checkpointer, uint32_t player) {
  return mt_array_push(&checkpointer->dismissed, player) &&
         mt_table_put(&checkpointer->checkpoints->unsaved, player) &&
         mt_match_post(checkpointer->match, MT_EVENT_LEAVE, player, mt_bytes_of_text("timeout"));
}

static void add_leaver(mt_checkpointer *checkpointer, uint32_t player) {
  for (size_t i = checkpointer->dismissed.count; i-- > 0;)
    if (checkpointer->dismissed.items[i] == player)
      mt_array_remove(&checkpointer->dismissed, i);
  if (mt_array_push(&checkpointer->leavers, player))
    mt_table_put(&checkpointer->checkpoints->unsaved, player);
  hurry(checkpointer);
}

void mt_checkpointer_take(mt_checkpointer *checkpointer, const mt_item *item) {
  if (!checkpointer)
    return;
  bool is_person = item->id > 0 && item->id < MT_FIRST_BOT_ID;
  bool is_stored = is_person && !checkpointer->custom;
  if ((item->kind == MT_EFFECT_PROFILE || item->kind == MT_EFFECT_PARTIAL_PROFILE) && is_stored)
    add_pending(checkpointer, item);
  else if (item->kind == MT_EFFECT_LEFT && is_person)
    add_leaver(checkpointer, (uint32_t)item->id);
  else if (item->kind == MT_EFFECT_SUBMIT && is_stored)
    add_score(checkpointer, item);
  else if (item->kind == MT_EFFECT_READ_BOARD)
    add_board_request(checkpointer, item->data);
  else if (item->kind == MT_EFFECT_CLOSED)
    checkpointer->ended = checkpointer->wanted = true;
  else if (item->kind == MT_OUTBOX_SAVED)
    commit_draft(checkpointer);
}

/* Its life */

bool mt_checkpointer_create(mt_checkpoints *checkpoints, mt_match *match) {
  mt_checkpointer *checkpointer = malloc(sizeof *checkpointer);
  size_t group = 0;
  while (group < checkpoints->groups.count && checkpoints->groups.items[group] == ROOMS_PER_GROUP)
    group++;
  if (!checkpointer ||
      (group == checkpoints->groups.count && !mt_array_push(&checkpoints->groups, 0)) ||
      !mt_array_reserve(&checkpoints->checkpointers, checkpoints->checkpointers.count + 1) ||
      !mt_match_table_put(&checkpoints->by_match, match, checkpointer)) {
    free(checkpointer);
    return false;
  }
  checkpoints->checkpointers.items[checkpoints->checkpointers.count++] = checkpointer;
  *checkpointer = (mt_checkpointer){.checkpoints = checkpoints,
                                    .match = match,
                                    .fence = 1,
                                    .group = group,
                                    .custom = match->options.custom};
  checkpoints->groups.items[group]++;
  memcpy(checkpointer->room, match->options.id, sizeof checkpointer->room);
  memcpy(checkpointer->mode, match->options.mode, sizeof checkpointer->mode);
  checkpointer->due = next_due(checkpointer, mt_clock_now());
  uv_timer_init(&checkpoints->context->loop, &checkpointer->timer);
  checkpointer->timer.data = checkpointer;
  plan(checkpointer);
  return true;
}

void mt_checkpointer_let_go(mt_checkpointer *checkpointer) {
  const mt_checkpoints_handlers *handlers = &checkpointer->checkpoints->handlers;
  /* A room with a checkpoint stays listed, so that its node is given it again. */
  if (checkpointer->match->opening && checkpointer->serial == 0)
    handlers->ended(handlers->context, checkpointer->room);
  mt_match_table_remove(&checkpointer->checkpoints->by_match, checkpointer->match);
  checkpointer->match = NULL;
  checkpointer->suspending = checkpointer->suspended = false;
  plan(checkpointer);
}

static void free_checkpointer(uv_handle_t *timer) {
  mt_checkpointer *checkpointer = timer->data;
  clear_draft(checkpointer);
  mt_pending_free(&checkpointer->pending);
  mt_buffer_free(&checkpointer->outgoing);
  mt_buffer_free(&checkpointer->board_requests);
  mt_array_free(&checkpointer->leavers);
  mt_array_free(&checkpointer->dismissed);
  free(checkpointer);
}

void mt_checkpointer_destroy(mt_checkpointer *checkpointer) {
  mt_checkpoints *checkpoints = checkpointer->checkpoints;
  MT_EACH (player, &checkpointer->leavers)
    mt_table_remove(&checkpoints->unsaved, *player);
  MT_EACH (player, &checkpointer->dismissed)
    mt_table_remove(&checkpoints->unsaved, *player);
  mt_array_remove_item(&checkpoints->checkpointers, checkpointer);
  checkpoints->groups.items[checkpointer->group]--;
  uv_close((uv_handle_t *)&checkpointer->timer, free_checkpointer);
}
