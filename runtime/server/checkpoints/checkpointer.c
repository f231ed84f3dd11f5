#include "server/checkpoints/checkpointer.h"

#include "base/clock.h"
#include "room/ticket.h"

enum {
  ROOMS_PER_GROUP = 4, /* most of a small write's cost is its sync, which these can share */
  HOLD_AT_BYTES = 4 << 20,
};

static void plan(mt_checkpointer *it);
static void send_readings(mt_checkpointer *it);

void mt_checkpointer_complain(const mt_checkpointer *it, const char *what, const char *why) {
  mt_log_write(&it->checkpoints->context->log, MT_ERROR, "store", "room %s of %s %s: %s", it->room,
               it->mode, what, why);
}

/* Logs, the first time, that something had to be dropped. */
static void report_overflow(mt_checkpointer *it, const char *what) {
  if (!it->overflowed)
    mt_checkpointer_complain(it, "drops what is too much for the store to keep up with", what);
  it->overflowed = true;
}

/* Frees it if it has no match and nothing left to do. */
static void free_if_done(mt_checkpointer *it) {
  if (!it->match && !it->ended && !it->saving && !it->writing && it->requests.reading.count == 0)
    mt_checkpointer_destroy(it);
}

mt_checkpointer *mt_checkpointer_of(const mt_checkpoints *checkpoints, const mt_match *match) {
  return mt_match_table_get(&checkpoints->by_match, match);
}

mt_checkpointer *mt_checkpointer_find(const mt_checkpoints *checkpoints, const char *room) {
  MT_EACH (it, &checkpoints->checkpointers) {
    if (strcmp((*it)->room, room) == 0)
      return *it;
  }
  return NULL;
}

/* Lets the first `count` leavers join other rooms. */
static void mark_saved(mt_checkpointer *it, size_t count) {
  mt_checkpoints *checkpoints = it->checkpoints;
  for (; count > 0; count--) {
    uint32_t player = it->leavers.items[0];
    mt_array_remove(&it->leavers, 0);
    mt_table_remove(&checkpoints->unsaved, player);
    checkpoints->handlers.player_saved(checkpoints->handlers.context, player, it->room);
  }
  mt_retries_hurry(checkpoints->context);
}

/* A ticket goes in the same transaction as the leaving that makes it, or the join that uses it. */
static void write_tickets(mt_checkpointer *it) {
  mt_reader travel = mt_reader_of(mt_buffer_bytes(&it->travel));
  for (mt_item item; mt_batch_next(&travel, &item);) {
    if (item.kind == MT_EFFECT_TICKET)
      mt_row_write(&it->outgoing, &(mt_row){.kind = MT_ROW_PROFILE,
                                            .player = (uint32_t)item.id,
                                            .mode = MT_TICKET_PROFILE,
                                            .data = item.data});
  }
  it->travel_written = it->travel.size;
}

static void confirm_reservations(mt_checkpointer *it) {
  const mt_checkpoints_handlers *handlers = &it->checkpoints->handlers;
  if (it->travel_written == 0)
    return;
  mt_reader travel = mt_reader_of(mt_bytes_of(it->travel.data, it->travel_written));
  for (mt_item item; mt_batch_next(&travel, &item);) {
    if (item.kind == MT_EFFECT_RESERVED)
      handlers->reserved(handlers->context, item.id);
  }
  it->travel.size -= it->travel_written;
  memmove(it->travel.data, it->travel.data + it->travel_written, it->travel.size);
}

void mt_checkpointer_review_backlog(mt_checkpointer *it) {
  bool behind = mt_pending_backlog(&it->pending) > HOLD_AT_BYTES;
  if (!it->match || it->match->held == behind)
    return;
  it->match->held = behind;
  mt_log_write(&it->checkpoints->context->log, behind ? MT_WARN : MT_INFO, "store",
               "room %s of %s %s", it->room, it->mode,
               behind ? "stands still until the store has taken its scores" : "plays on");
}

/* On a worker. */
static void save(mt_room_job *room_job, mt_runner *runner) {
  mt_checkpointer *it = (mt_checkpointer *)room_job;
  const mt_server_options *options = it->checkpoints->context->options;
  int64_t started = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  it->draft.checkpoint.own_settings = mt_buffer_bytes(&runner->own_settings);
  if (options->data || options->redis) /* from a store in memory, no room is ever restored */
    mt_checkpoint_draft_write(&it->draft, runner->room, it->stored_bundle);
  it->draft.oldest_request = mt_room_oldest_request(runner->room);
  if (!it->custom)
    mt_runner_report_profiles(runner);
  it->draft.took = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
  /* Marks which of the room's effects this state has seen. */
  mt_batch_add(&runner->outbox, MT_OUTBOX_SAVED, 0, (mt_bytes){0});
}

/* Writing */

static void release(void *context, const mt_open_request *request) {
  const mt_checkpointer *it = context;
  const mt_checkpoints_handlers *handlers = &it->checkpoints->handlers;
  if (request->kind == MT_REQUEST_PUBLISH)
    mt_topics_poll(&it->checkpoints->topics);
  else if (request->kind == MT_REQUEST_FETCH)
    mt_fetches_start(&it->checkpoints->fetches, it->room, request->id,
                     mt_buffer_bytes(&request->body));
  else if (request->kind == MT_REQUEST_TRAVEL)
    handlers->released(handlers->context, it, request);
}

void mt_checkpoints_answer(const mt_checkpoints *checkpoints, const char *room, uint64_t id,
                           mt_bytes results) {
  mt_match *match = mt_match_find(checkpoints->matches, mt_bytes_of_text(room));
  if (match)
    mt_match_post(match, MT_EVENT_ANSWER, id, results);
}

static void note_not_committed(mt_checkpointer *it) {
  mt_pending_doubt(&it->pending);
  mt_request_list_not_committed(&it->requests);
  mt_checkpoint_schedule_retry(&it->schedule);
}

static void on_written(void *context, const mt_store_result *result) {
  mt_checkpointer *it = context;
  const mt_checkpoints_handlers *handlers = &it->checkpoints->handlers;
  it->writing = false;
  it->stored_bundle = result->status == MT_STORE_OK ? it->draft.bundle : (mt_bundle_key){0};
  it->commit_failed = result->status == MT_STORE_FAILED;
  if (it->commit_failed) {
    note_not_committed(it); /* the store logs why */
  } else if (result->status == MT_STORE_FENCED) {
    mt_pending_doubt(&it->pending);
    it->ended = false;
    if (it->match)
      handlers->fenced(handlers->context, it->match);
  } else {
    /* Redis may lose data, and other nodes write to it, so it is sent every profile each time. */
    mt_pending_committed(&it->pending, !it->checkpoints->context->options->redis);
    /* A store that can lose data gives these, so that they go back in along with the profiles. */
    mt_buffer_clear(&it->totals);
    for (size_t i = 0; i < result->count; i++) {
      if (result->rows[i].kind == MT_ROW_SCORE)
        mt_row_write(&it->totals, &result->rows[i]);
    }
    mt_request_list_committed(&it->requests, result, release, it);
    if (it->match && !it->suspending)
      mt_checkpointer_serve_requests(it);
    mt_checkpointer_review_backlog(it);
    confirm_reservations(it);
    mark_saved(it, it->leavers_written);
    it->suspended = it->suspending && !it->schedule.wanted;
    if (it->suspended)
      handlers->suspended(handlers->context);
    if (it->ended && !it->schedule.wanted) {
      it->ended = false;
      handlers->ended(handlers->context, it->room);
    }
  }
  plan(it);
}

static void send_commit(mt_checkpointer *it);

static void give_up_commit(mt_checkpointer *it) {
  it->writing = false;
  mt_buffer_free(&it->outgoing);
  note_not_committed(it);
}

static void on_stored_profile(void *context, const mt_store_result *result) {
  mt_checkpointer *it = context;
  mt_bytes stored = result->count > 0 ? result->rows[0].data : (mt_bytes){0};
  if (result->status == MT_STORE_OK &&
      mt_pending_complete(mt_pending_partial(&it->pending), stored))
    send_commit(it);
  else
    give_up_commit(it);
  plan(it);
}

/* A leaver's profile always goes, which tells the store that a checkpoint had an erased player. */
static void send_profiles(mt_checkpointer *it) {
  for (size_t i = 0; i < it->leavers_written; i++)
    mt_table_remove(&it->checkpoints->senders, it->leavers.items[i]);
  mt_pending_send(&it->pending, it->realm, &it->outgoing);
}

/* A partial profile is first completed from the stored one, so that a NaN erases nothing. */
static void send_commit(mt_checkpointer *it) {
  mt_store *store = it->checkpoints->context->store;
  mt_buffer *rows = &it->outgoing;
  const mt_pending_profile *partial = mt_pending_partial(&it->pending);
  if (partial) {
    if (!mt_store_profile(store, partial->player, it->realm, on_stored_profile, it))
      give_up_commit(it);
    return;
  }
  if (!it->totals.failed)
    mt_buffer_append(rows, it->totals.data, it->totals.size);
  send_profiles(it);
  if (rows->failed || !mt_store_commit(store, mt_buffer_bytes(rows), on_written, it)) {
    give_up_commit(it);
    return;
  }
  mt_buffer_free(rows);
  it->scores_sent = it->scores_sealed;
  send_readings(it);
}

static void keep_fetches(mt_checkpointer *it) {
  const mt_fetches *fetches = &it->checkpoints->fetches;
  mt_fetches_keep_started(fetches, it->room, &it->outgoing);
  MT_EACH (request, &it->requests.open) {
    if (request->kind == MT_REQUEST_FETCH)
      mt_fetches_keep(fetches, it->room, request->id, mt_buffer_bytes(&request->body),
                      &it->outgoing);
  }
}

/* With no data, it ends the room in the store. */
static void commit(mt_checkpointer *it, mt_bytes data, mt_bytes more_rows) {
  mt_row_write(&it->outgoing, &(mt_row){.kind = MT_ROW_ROOM,
                                        .room = it->room,
                                        .mode = it->mode,
                                        .fence = it->fence,
                                        .serial = ++it->serial,
                                        .bundle = data.size > 0 ? it->draft.bundle.text : "",
                                        .data = data});
  mt_buffer_append(&it->outgoing, more_rows.data, more_rows.size);
  /* A store with a problem may still take commits, which the one without the writes finds out. */
  bool in_trouble = mt_store_problem(it->checkpoints->context->store) && !it->was_doubtful;
  it->was_doubtful = it->match && !it->suspending && (it->commit_failed || in_trouble);
  mt_request_list_seal(&it->requests, it->draft.oldest_request, it->was_doubtful, &it->outgoing);
  write_tickets(it);
  if (!it->match)
    keep_fetches(it);
  it->leavers_written = it->leavers.count;
  it->schedule.wanted = it->schedule.pressing = false;
  it->writing = true;
  send_commit(it);
}

static bool seal(mt_checkpointer *it) {
  if (!mt_pending_seal(&it->pending, it->mode, &it->serial))
    return false;
  it->scores_sealed = it->scores_taken;
  if (it->pending.overflowed)
    report_overflow(it, "scores of players whose profiles are past profile_bytes");
  MT_EACH (player, &it->leavers) {
    size_t dropped = mt_pending_drop_scores(&it->pending, *player);
    if (dropped > 0)
      mt_log_write(&it->checkpoints->context->log, MT_ERROR, "store",
                   "player %u left room %s of %s with a profile that can't be stored, so their "
                   "last %zu scores aren't either",
                   *player, it->room, it->mode, dropped);
  }
  return true;
}

void mt_checkpointer_commit_draft(mt_checkpointer *it) {
  const char *failure = it->draft.failure;
  mt_checkpoint_schedule_rest(&it->schedule, it->draft.took);
  if (failure && !it->failing)
    mt_checkpointer_complain(it, "can't be saved", failure);
  it->failing = failure != NULL;

  if (!seal(it) ||
      !mt_checkpoint_draft_add_scores(&it->draft, mt_buffer_bytes(&it->pending.incoming)) ||
      it->draft.rows.failed) {
    mt_checkpoint_schedule_retry(&it->schedule);
  } else if (failure && it->pending.scores.size == 0 && it->leavers.count == 0 &&
             it->travel.size == 0 && !mt_request_list_needs_checkpoint(&it->requests, UINT64_MAX)) {
    /* The last good checkpoint stands, until it would take back what has left the room since. */
    it->schedule.wanted = it->schedule.pressing = false;
    it->suspended = it->suspending;
    mt_checkpointer_review_backlog(it);
  } else {
    if (it->suspending)
      mt_match_freeze(it->match, true);
    commit(it, mt_buffer_bytes(&it->draft.data), mt_buffer_bytes(&it->draft.rows));
  }
}

static void on_job_done(mt_room_job *room_job, mt_match *match) {
  (void)match;
  mt_checkpointer *it = (mt_checkpointer *)room_job;
  it->saving = false;
  mt_checkpoint_draft_clear(&it->draft);
  plan(it);
}

static void start_checkpoint(uv_timer_t *timer) {
  mt_checkpointer *it = timer->data;
  mt_match *match = it->match;
  mt_checkpoint_schedule_advance(&it->schedule);
  if (!match) {
    if (seal(it))
      commit(it, (mt_bytes){0}, (mt_bytes){0});
    else
      mt_checkpoint_schedule_retry(&it->schedule);
    plan(it);
    return;
  }
  it->draft.checkpoint = (mt_checkpoint){.options = match->options, .paused = match->paused};
  bool last_tick = it->suspending && !match->paused && !match->frozen;
  it->room_job = (mt_room_job){.run = save, .done = on_job_done, .ticks = last_tick};
  it->saving = true;
  mt_match_add_job(match, &it->room_job);
}

/* Decides what comes next. It may free the checkpointer. */
static void plan(mt_checkpointer *it) {
  uv_timer_stop(&it->timer);
  if (!it->match && !it->ended) {
    free_if_done(it);
  } else if (!it->saving && !it->writing && !it->suspended) {
    uv_timer_start(&it->timer, start_checkpoint, mt_checkpoint_schedule_wait_ms(&it->schedule), 0);
  }
}

void mt_checkpointer_hurry(mt_checkpointer *it) {
  it->schedule.wanted = true;
  plan(it);
}

void mt_checkpointer_suspend(mt_checkpointer *it) {
  if (it->suspending)
    return;
  it->suspending = true;
  it->schedule.rested_at = 0;
  mt_checkpointer_hurry(it);
}

void mt_checkpointer_resume(mt_checkpointer *it) {
  it->suspending = it->suspended = false;
  mt_match_freeze(it->match, false);
  mt_checkpointer_serve_requests(it);
  plan(it);
}

/* Requests */

/* A reading that fails is made again after the next checkpoint. */
static void on_read(void *context, const mt_store_result *result) {
  mt_checkpointer *it = context;
  mt_request_list_take_reading(&it->requests, result);
  if (!it->match)
    free_if_done(it);
  else if (result->status == MT_STORE_OK)
    send_readings(it);
}

static void send_readings(mt_checkpointer *it) {
  mt_request_list_read(&it->requests, it->scores_sent, on_read, it);
}

void mt_checkpointer_serve_requests(mt_checkpointer *it) {
  send_readings(it);
  if (!it->schedule.pressing && mt_request_list_needs_checkpoint(&it->requests, it->scores_sent)) {
    it->schedule.pressing = true;
    mt_checkpointer_hurry(it);
  }
}

bool mt_checkpointer_restore_requests(mt_checkpointer *it, const mt_room *room) {
  if (!mt_request_list_restore(&it->requests, room))
    return false;
  mt_checkpointer_serve_requests(it);
  return true;
}

bool mt_checkpointer_dismiss(mt_checkpointer *it, uint32_t player) {
  return mt_array_push(&it->dismissed, player) && mt_table_put(&it->checkpoints->unsaved, player) &&
         mt_match_post(it->match, MT_EVENT_LEAVE, player, mt_bytes_of_text("timeout"));
}

/* Its life */

bool mt_checkpointer_create(mt_checkpoints *checkpoints, mt_match *match) {
  mt_checkpointer *it = malloc(sizeof *it);
  size_t group = 0;
  while (group < checkpoints->groups.count && checkpoints->groups.items[group] == ROOMS_PER_GROUP)
    group++;
  if (!it || (group == checkpoints->groups.count && !mt_array_push(&checkpoints->groups, 0)) ||
      !mt_array_reserve(&checkpoints->checkpointers, checkpoints->checkpointers.count + 1) ||
      !mt_match_table_put(&checkpoints->by_match, match, it)) {
    free(it);
    return false;
  }
  checkpoints->checkpointers.items[checkpoints->checkpointers.count++] = it;
  *it = (mt_checkpointer){.checkpoints = checkpoints,
                          .match = match,
                          .fence = 1,
                          .pending = {.senders = &checkpoints->senders},
                          .schedule = {.limits = checkpoints->context->limits, .group = group},
                          .custom = match->options.custom};
  checkpoints->groups.items[group]++;
  memcpy(it->room, match->options.id, sizeof it->room);
  memcpy(it->mode, match->options.mode, sizeof it->mode);
  memcpy(it->realm, match->options.realm, sizeof it->realm);
  it->requests = (mt_request_list){checkpoints->context, match, it->room, .space = it->realm};
  mt_checkpoint_schedule_advance(&it->schedule);
  uv_timer_init(&checkpoints->context->loop, &it->timer);
  it->timer.data = it;
  plan(it);
  return true;
}

void mt_checkpointer_let_go(mt_checkpointer *it) {
  const mt_checkpoints_handlers *handlers = &it->checkpoints->handlers;
  /* A room with a checkpoint stays listed, so that its node is given it again. */
  if (it->match->opening && it->serial == 0)
    handlers->ended(handlers->context, it->room);
  mt_topics_forget(&it->checkpoints->topics, it->match);
  mt_match_table_remove(&it->checkpoints->by_match, it->match);
  it->match = it->requests.match = NULL;
  it->suspending = it->suspended = false;
  plan(it);
}

static void free_checkpointer(uv_handle_t *timer) {
  mt_checkpointer *it = timer->data;
  mt_checkpoint_draft_clear(&it->draft);
  mt_buffer_free(&it->outgoing);
  mt_buffer_free(&it->totals);
  mt_buffer_free(&it->travel);
  mt_request_list_free(&it->requests);
  mt_array_free(&it->leavers);
  mt_array_free(&it->dismissed);
  free(it);
}

void mt_checkpointer_destroy(mt_checkpointer *it) {
  mt_checkpoints *checkpoints = it->checkpoints;
  MT_EACH (player, &it->leavers)
    mt_table_remove(&checkpoints->unsaved, *player);
  MT_EACH (player, &it->dismissed)
    mt_table_remove(&checkpoints->unsaved, *player);
  mt_pending_free(&it->pending);
  mt_array_remove_item(&checkpoints->checkpointers, it);
  checkpoints->groups.items[it->schedule.group]--;
  uv_close((uv_handle_t *)&it->timer, free_checkpointer);
}
