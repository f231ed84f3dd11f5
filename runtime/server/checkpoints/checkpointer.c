#include "server/checkpoints/checkpointer.h"

#include "base/clock.h"
#include "modes/assets.h"
#include "modes/bundle.h"
#include "room/ticket.h"

#include <math.h>

enum {
  SHORTEST_REST_MS = 100,
  REST_PER_SAVE = 50, /* hurried checkpoints take at most one part in this many of a core */
  REST_PER_PRESSING_SAVE = 10,
  RETRY_MS = 500,
  ROOMS_PER_GROUP = 4, /* most of a small write's cost is its sync, which these can share */
  HURRY_AT_BYTES = 256 << 10,
  HOLD_AT_BYTES = 4 << 20,
};

static void plan(mt_checkpointer *it);
static void send_readings(mt_checkpointer *it);
static void serve_requests(mt_checkpointer *it);

/* A little under the limit, so that the write too is done within it. */
static int64_t interval(const mt_checkpointer *it) {
  return it->checkpoints->context->limits->checkpoint_ms * MT_MILLISECOND / 20 * 19 + 1;
}

/* Steps of the golden ratio spread any number of groups evenly over the interval. */
static int64_t next_due(const mt_checkpointer *it, int64_t now) {
  int64_t every = interval(it);
  int64_t phase = (int64_t)(fmod((double)it->group * 0.6180339887, 1) * (double)every);
  return now + every - (now + phase) % every;
}

static void complain(const mt_checkpointer *it, const char *what, const char *why) {
  mt_log_write(&it->checkpoints->context->log, MT_ERROR, "store", "room %s of %s %s: %s", it->room,
               it->mode, what, why);
}

/* Logs, the first time, that something had to be dropped. */
static void report_overflow(mt_checkpointer *it, const char *what) {
  if (!it->overflowed)
    complain(it, "drops what is too much for the store to keep up with", what);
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

/* Holds the match still while too many of its scores wait for the store, so that none is
 * dropped. */
static void review_backlog(mt_checkpointer *it) {
  bool behind = mt_pending_backlog(&it->pending) > HOLD_AT_BYTES;
  if (!it->match || it->match->held == behind)
    return;
  it->match->held = behind;
  mt_log_write(&it->checkpoints->context->log, behind ? MT_WARN : MT_INFO, "store",
               "room %s of %s %s", it->room, it->mode,
               behind ? "stands still until the store has taken its scores" : "plays on");
}

/* On a worker */

static void write_state(mt_checkpointer *it, mt_room *room, mt_buffer *scratch) {
  mt_room_options options = mt_room_options_of(room);
  mt_checkpoint *checkpoint = &it->draft.checkpoint;
  mt_error error;
  checkpoint->settings = options.settings;
  if (mt_room_checkpoint(room, scratch, &error)) {
    checkpoint->state = mt_buffer_bytes(scratch);
  } else {
    it->draft.failure = strdup(error.text);
    it->draft.data.failed = !it->draft.failure;
    checkpoint->failure = mt_bytes_of_text(it->draft.failure);
  }
  mt_checkpoint_write(checkpoint, &it->draft.data);

  /* A store that has lost the bundle fails a commit without it, and the next one has it again. To
   * spare it that delay, only a bundle that is costly to copy is left out. */
  enum { COSTLY_BYTES = 256 << 10 };
  it->draft.bundle = mt_checkpoint_bundle_key(options.bundle);
  if (strcmp(it->draft.bundle.text, it->stored_bundle.text) == 0 &&
      mt_bundle_asset_bytes(options.bundle) > COSTLY_BYTES)
    return;
  mt_buffer_clear(scratch);
  mt_bundle_save(options.bundle, scratch);
  it->draft.rows.failed |= scratch->failed;
  mt_row_write(&it->draft.rows, &(mt_row){.kind = MT_ROW_BUNDLE,
                                          .bundle = it->draft.bundle.text,
                                          .data = mt_buffer_bytes(scratch)});
}

static void save(mt_room_job *room_job, mt_runner *runner) {
  mt_checkpointer *it = (mt_checkpointer *)room_job;
  const mt_server_options *options = it->checkpoints->context->options;
  int64_t started = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_buffer scratch = {0};
  it->draft.checkpoint.own_settings = mt_buffer_bytes(&runner->own_settings);
  if (options->data || options->redis) /* from a store in memory, no room is ever restored */
    write_state(it, runner->room, &scratch);
  mt_buffer_free(&scratch);
  it->draft.oldest_request = mt_room_oldest_request(runner->room);
  if (!it->custom)
    mt_runner_report_profiles(runner);
  it->draft.took = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
  /* Marks which of the room's effects this state has seen. */
  mt_batch_add(&runner->outbox, MT_OUTBOX_SAVED, 0, (mt_bytes){0});
}

/* Writing */

static void clear_draft(mt_checkpointer *it) {
  mt_buffer_free(&it->draft.data);
  mt_buffer_free(&it->draft.rows);
  free(it->draft.failure);
  it->draft.failure = NULL;
}

static void try_again_later(mt_checkpointer *it) {
  it->wanted = true;
  it->rested_at = it->pressed_at = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
}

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
  mt_pending_doubt(&it->pending, 0);
  mt_request_list_not_committed(&it->requests);
  try_again_later(it);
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
    mt_pending_doubt(&it->pending, 0);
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
      serve_requests(it);
    review_backlog(it);
    confirm_reservations(it);
    mark_saved(it, it->leavers_written);
    it->suspended = it->suspending && !it->wanted;
    if (it->suspended)
      handlers->suspended(handlers->context);
    if (it->ended && !it->wanted) {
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

/* A leaver's profile always goes, which tells the store that a checkpoint had an erased player. It
 * then replaces whatever another room has sent for them. */
static void send_profiles(mt_checkpointer *it) {
  for (size_t i = 0; i < it->leavers_written; i++) {
    MT_EACH (each, &it->checkpoints->checkpointers)
      mt_pending_doubt(&(*each)->pending, it->leavers.items[i]);
  }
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
  it->wanted = it->pressing = false;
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

/* They are rare, and known only now, so the checkpoint is written again to hold them. */
static bool add_unpaired_scores(mt_checkpointer *it) {
  mt_buffer *data = &it->draft.data;
  if (data->failed || data->size == 0 || it->pending.incoming.size == 0)
    return !data->failed;
  mt_checkpoint checkpoint;
  mt_buffer again = {0};
  if (!mt_checkpoint_read(mt_buffer_bytes(data), &checkpoint, NULL))
    return false;
  checkpoint.scores = mt_buffer_bytes(&it->pending.incoming);
  mt_checkpoint_write(&checkpoint, &again);
  mt_buffer_free(data);
  *data = again;
  return !data->failed;
}

static void commit_draft(mt_checkpointer *it) {
  const char *failure = it->draft.failure;
  int64_t rest = it->draft.took * REST_PER_SAVE, least = SHORTEST_REST_MS * MT_MILLISECOND;
  rest = rest < least ? least : rest;
  it->rested_at = mt_clock_now() + (rest < MT_SECOND ? rest : MT_SECOND);
  it->pressed_at = mt_clock_now() + it->draft.took * REST_PER_PRESSING_SAVE;
  if (failure && !it->failing)
    complain(it, "can't be saved", failure);
  it->failing = failure != NULL;

  if (!seal(it) || !add_unpaired_scores(it) || it->draft.rows.failed) {
    try_again_later(it);
  } else if (failure && it->pending.scores.size == 0 && it->leavers.count == 0 &&
             it->travel.size == 0 && !mt_request_list_needs_checkpoint(&it->requests, UINT64_MAX)) {
    /* The last good checkpoint stands, until it would take back what has left the room since. */
    it->wanted = it->pressing = false;
    it->suspended = it->suspending;
    review_backlog(it);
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
  clear_draft(it);
  plan(it);
}

static void start_checkpoint(uv_timer_t *timer) {
  mt_checkpointer *it = timer->data;
  mt_match *match = it->match;
  int64_t now = mt_clock_now();
  if (it->due - now < 5 * MT_MILLISECOND) /* a timer may fire a little early */
    it->due = next_due(it, now > it->due ? now : it->due);
  if (!match) {
    if (seal(it))
      commit(it, (mt_bytes){0}, (mt_bytes){0});
    else
      try_again_later(it);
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
    int64_t at = it->wanted || it->rested_at > it->due ? it->rested_at : it->due;
    at = it->pressing && it->pressed_at < at ? it->pressed_at : at;
    int64_t wait = at - mt_clock_now();
    uv_timer_start(&it->timer, start_checkpoint,
                   wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 0, 0);
  }
}

/* Asks for a checkpoint ahead of its time. */
static void hurry(mt_checkpointer *it) {
  it->wanted = true;
  plan(it);
}

void mt_checkpointer_suspend(mt_checkpointer *it) {
  if (it->suspending)
    return;
  it->suspending = true;
  it->rested_at = 0;
  hurry(it);
}

void mt_checkpointer_resume(mt_checkpointer *it) {
  it->suspending = it->suspended = false;
  mt_match_freeze(it->match, false);
  serve_requests(it);
  plan(it);
}

/* What the room gives out */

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

static void serve_requests(mt_checkpointer *it) {
  send_readings(it);
  if (!it->pressing && mt_request_list_needs_checkpoint(&it->requests, it->scores_sent)) {
    it->pressing = true;
    hurry(it);
  }
}

bool mt_checkpointer_restore_requests(mt_checkpointer *it, const mt_room *room) {
  if (!mt_request_list_restore(&it->requests, room))
    return false;
  serve_requests(it);
  return true;
}

static void add_request(mt_checkpointer *it, const mt_item *item) {
  mt_request_list_take(&it->requests, item, it->scores_taken);
  serve_requests(it);
}

static void add_pending(mt_checkpointer *it, const mt_item *item) {
  if (!mt_batch_add(&it->pending.incoming, item->kind, item->id, item->data))
    complain(it, "lost a profile", "out of memory");
}

static void add_score(mt_checkpointer *it, const mt_item *item) {
  if (!mt_pending_add_score(&it->pending, item))
    complain(it, "lost a score", "out of memory");
  it->scores_taken++;
  review_backlog(it);
  if (mt_pending_backlog(&it->pending) > HURRY_AT_BYTES)
    hurry(it);
}

bool mt_checkpointer_dismiss(mt_checkpointer *it, uint32_t player) {
  return mt_array_push(&it->dismissed, player) && mt_table_put(&it->checkpoints->unsaved, player) &&
         mt_match_post(it->match, MT_EVENT_LEAVE, player, mt_bytes_of_text("timeout"));
}

static void add_leaver(mt_checkpointer *it, uint32_t player) {
  for (size_t i = it->dismissed.count; i-- > 0;)
    if (it->dismissed.items[i] == player)
      mt_array_remove(&it->dismissed, i);
  if (mt_array_push(&it->leavers, player))
    mt_table_put(&it->checkpoints->unsaved, player);
  hurry(it);
}

/* Travellers wait for each of these but a ticket's use, which only must not linger. */
static void add_travel(mt_checkpointer *it, const mt_item *item) {
  if (!mt_batch_add(&it->travel, item->kind, item->id, item->data))
    complain(it, "lost a ticket", "out of memory");
  it->pressing |= item->kind == MT_EFFECT_RESERVED || item->data.size > 0;
  hurry(it);
}

void mt_checkpointer_take(mt_checkpointer *it, const mt_item *item) {
  if (!it)
    return;
  bool is_person = item->id > 0 && item->id < MT_FIRST_BOT_ID;
  bool is_stored = is_person && !it->custom;
  if ((item->kind == MT_EFFECT_PROFILE || item->kind == MT_EFFECT_PARTIAL_PROFILE) && is_stored)
    add_pending(it, item);
  else if (item->kind == MT_EFFECT_LEFT && is_person)
    add_leaver(it, (uint32_t)item->id);
  else if (item->kind == MT_EFFECT_SUBMIT && is_stored)
    add_score(it, item);
  else if (item->kind == MT_EFFECT_REQUEST || item->kind == MT_EFFECT_OVERDUE)
    add_request(it, item);
  else if (item->kind == MT_EFFECT_TICKET || item->kind == MT_EFFECT_RESERVED)
    add_travel(it, item);
  else if (item->kind == MT_EFFECT_LISTEN && it->match)
    mt_topics_listen(&it->checkpoints->topics, it->match, item);
  else if (item->kind == MT_EFFECT_CLOSED)
    it->ended = it->wanted = true;
  else if (item->kind == MT_OUTBOX_SAVED)
    commit_draft(it);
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
                          .group = group,
                          .custom = match->options.custom};
  checkpoints->groups.items[group]++;
  memcpy(it->room, match->options.id, sizeof it->room);
  memcpy(it->mode, match->options.mode, sizeof it->mode);
  memcpy(it->realm, match->options.realm, sizeof it->realm);
  it->requests = (mt_request_list){checkpoints->context, match, it->room, .space = it->realm};
  it->due = next_due(it, mt_clock_now());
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
  clear_draft(it);
  mt_pending_free(&it->pending);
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
  mt_array_remove_item(&checkpoints->checkpointers, it);
  checkpoints->groups.items[it->group]--;
  uv_close((uv_handle_t *)&it->timer, free_checkpointer);
}
