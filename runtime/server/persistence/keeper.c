#include "server/persistence/keeper.h"

#include "base/clock.h"
#include "modes/bundle.h"
#include "server/cluster/handover.h"
#include "server/cluster/node.h"
#include "server/persistence/boards.h"
#include "server/server.h"

#include <math.h>

enum {
  SHORTEST_REST_MS = 100,
  REST_PER_SAVE = 50, /* hurried checkpoints take at most one part in this many of a core */
  RETRY_MS = 500,
  ROOMS_PER_SHIFT = 4, /* most of a small write's cost is its sync, which these can share */
  HURRY_AT_BYTES = 256 << 10,
  HOLD_AT_BYTES = 4 << 20,
};

static void plan(mt_keeper *keeper);

/* A little under the limit, so that the write too is done within it. */
static int64_t interval(const mt_keeper *keeper) {
  return keeper->server->limits->checkpoint_ms * MT_MILLISECOND / 20 * 19 + 1;
}

/* Steps of the golden ratio spread any number of shifts evenly over the interval. */
static int64_t next_due(const mt_keeper *keeper, int64_t now) {
  int64_t every = interval(keeper);
  int64_t phase = (int64_t)(fmod((double)keeper->shift * 0.6180339887, 1) * (double)every);
  return now + every - (now + phase) % every;
}

static void complain(const mt_keeper *keeper, const char *what, const char *why) {
  mt_log_write(&keeper->server->log, MT_ERROR, "store", "room %s of %s %s: %s", keeper->room,
               keeper->mode, what, why);
}

mt_keeper *mt_keeper_find(const mt_server *server, const char *room) {
  MT_EACH (keeper, &server->persistence.keepers) {
    if (strcmp((*keeper)->room, room) == 0)
      return *keeper;
  }
  return NULL;
}

/* Lets the first `count` leavers join other rooms. */
static void settle(mt_keeper *keeper, size_t count) {
  mt_server *server = keeper->server;
  for (; count > 0; count--) {
    uint32_t player = keeper->leavers.items[0];
    mt_array_remove(&keeper->leavers, 0);
    mt_table_remove(&server->persistence.unsettled, player);
    mt_node_unseat(server, player, keeper->room);
  }
  mt_persistence_hurry(server);
}

/* Holds the match still while too many of its scores wait for the store, so that none is dropped.
 */
static void review_backlog(mt_keeper *keeper) {
  bool behind = mt_pending_backlog(&keeper->pending) > HOLD_AT_BYTES;
  if (!keeper->match || keeper->match->held == behind)
    return;
  keeper->match->held = behind;
  mt_log_write(&keeper->server->log, behind ? MT_WARN : MT_INFO, "store", "room %s of %s %s",
               keeper->room, keeper->mode,
               behind ? "stands still until the store has taken its scores" : "plays on");
}

/* On a worker */

static void write_state(mt_keeper *keeper, mt_room *room, mt_buffer *scratch) {
  mt_room_options options = mt_room_options_of(room);
  mt_checkpoint *checkpoint = &keeper->draft.checkpoint;
  mt_error error;
  checkpoint->settings = options.settings;
  checkpoint->questions = mt_buffer_bytes(&keeper->draft.questions);
  if (mt_room_checkpoint(room, scratch, &error)) {
    checkpoint->state = mt_buffer_bytes(scratch);
  } else {
    keeper->draft.failure = strdup(error.text);
    keeper->draft.data.failed = !keeper->draft.failure;
    checkpoint->failure = mt_bytes_of_text(keeper->draft.failure);
  }
  mt_checkpoint_write(checkpoint, &keeper->draft.data);

  mt_buffer_clear(scratch);
  mt_bundle_save(options.bundle, scratch);
  keeper->draft.bundle = mt_checkpoint_bundle_key(options.bundle);
  keeper->draft.rows.failed |= scratch->failed;
  mt_row_write(&keeper->draft.rows, &(mt_row){.kind = MT_ROW_BUNDLE,
                                              .bundle = keeper->draft.bundle.text,
                                              .data = mt_buffer_bytes(scratch)});
}

static void save(mt_visit *visit, mt_stage *stage) {
  mt_keeper *keeper = (mt_keeper *)visit;
  const mt_server_options *options = keeper->server->options;
  int64_t started = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_buffer scratch = {0};
  keeper->draft.checkpoint.own_settings = mt_buffer_bytes(&stage->own_settings);
  if (options->data || options->redis) /* from a store in memory, no room is ever restored */
    write_state(keeper, stage->room, &scratch);
  mt_buffer_free(&scratch);
  if (!keeper->custom)
    mt_stage_report_profiles(stage);
  keeper->draft.took = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - started;
  /* Marks which of the room's effects this state has seen. */
  mt_batch_add(&stage->outbox, MT_OUTBOX_SAVED, 0, (mt_bytes){0});
}

/* Writing */

static void clear_draft(mt_keeper *keeper) {
  mt_buffer_free(&keeper->draft.questions);
  mt_buffer_free(&keeper->draft.data);
  mt_buffer_free(&keeper->draft.rows);
  free(keeper->draft.failure);
  keeper->draft.failure = NULL;
}

static void try_again_later(mt_keeper *keeper) {
  keeper->wanted = true;
  keeper->rested_at = mt_clock_now() + RETRY_MS * MT_MILLISECOND;
}

static void on_written(void *context, const mt_store_result *result) {
  mt_keeper *keeper = context;
  keeper->writing = false;
  if (result->status == MT_STORE_FAILED) {
    try_again_later(keeper); /* the store logs why */
  } else if (result->status == MT_STORE_FENCED) {
    keeper->ended = false;
    if (keeper->match)
      mt_handover_lost(keeper->match);
  } else {
    mt_pending_forget_sealed(&keeper->pending);
    review_backlog(keeper);
    settle(keeper, keeper->leavers_written);
    keeper->parked = keeper->parking && !keeper->wanted;
    if (keeper->parked && keeper->server->node)
      mt_handover_review(keeper->server); /* at once, since its players are waiting */
    if (keeper->ended && !keeper->wanted) {
      keeper->ended = false;
      mt_node_unlist(keeper->server, keeper->room);
    }
  }
  plan(keeper);
}

static void send_commit(mt_keeper *keeper);

static void give_up_commit(mt_keeper *keeper) {
  keeper->writing = false;
  mt_buffer_free(&keeper->outgoing);
  try_again_later(keeper);
}

static void on_stored_profile(void *context, const mt_store_result *result) {
  mt_keeper *keeper = context;
  mt_bytes stored = result->count > 0 ? result->rows[0].data : (mt_bytes){0};
  if (result->status == MT_STORE_OK &&
      mt_pending_complete(mt_pending_partial(&keeper->pending), stored))
    send_commit(keeper);
  else
    give_up_commit(keeper);
  plan(keeper);
}

/* A partial profile is first completed from the stored one, so that a NaN erases nothing. */
static void send_commit(mt_keeper *keeper) {
  mt_store *store = keeper->server->store;
  mt_buffer *rows = &keeper->outgoing;
  const mt_pending_profile *partial = mt_pending_partial(&keeper->pending);
  if (partial) {
    if (!mt_store_profile(store, partial->player, keeper->mode, on_stored_profile, keeper))
      give_up_commit(keeper);
    return;
  }
  mt_pending_write(&keeper->pending, keeper->mode, rows);
  if (rows->failed || !mt_store_commit(store, mt_buffer_bytes(rows), on_written, keeper)) {
    give_up_commit(keeper);
    return;
  }
  mt_buffer_free(rows);
  keeper->scores_sent = keeper->scores_sealed;
  mt_boards_answer(keeper);
}

/* With no data, it ends the room in the store. */
static void commit(mt_keeper *keeper, mt_bytes data, mt_bytes more_rows) {
  mt_row_write(&keeper->outgoing,
               &(mt_row){.kind = MT_ROW_ROOM,
                         .room = keeper->room,
                         .mode = keeper->mode,
                         .fence = keeper->fence,
                         .serial = ++keeper->serial,
                         .bundle = data.size > 0 ? keeper->draft.bundle.text : "",
                         .data = data});
  mt_buffer_append(&keeper->outgoing, more_rows.data, more_rows.size);
  keeper->leavers_written = keeper->leavers.count;
  keeper->wanted = false;
  keeper->writing = true;
  send_commit(keeper);
}

static bool seal(mt_keeper *keeper) {
  if (!mt_pending_seal(&keeper->pending, keeper->mode, &keeper->serial))
    return false;
  keeper->scores_sealed = keeper->scores_taken;
  if (keeper->pending.overflowed)
    mt_keeper_overflow(keeper, "scores of players whose profiles are past profile_bytes");
  MT_EACH (player, &keeper->leavers) {
    size_t dropped = mt_pending_drop_scores(&keeper->pending, *player);
    if (dropped > 0)
      mt_log_write(&keeper->server->log, MT_ERROR, "store",
                   "player %u left room %s of %s with a profile that can't be stored, so their "
                   "last %zu scores aren't either",
                   *player, keeper->room, keeper->mode, dropped);
  }
  return true;
}

/* They are rare, and known only now, so the checkpoint is written again to hold them. */
static bool add_unpaired_scores(mt_keeper *keeper) {
  mt_buffer *data = &keeper->draft.data;
  if (data->failed || data->size == 0 || keeper->pending.incoming.size == 0)
    return !data->failed;
  mt_checkpoint checkpoint;
  mt_buffer again = {0};
  if (!mt_checkpoint_read(mt_buffer_bytes(data), &checkpoint, NULL))
    return false;
  checkpoint.scores = mt_buffer_bytes(&keeper->pending.incoming);
  mt_checkpoint_write(&checkpoint, &again);
  mt_buffer_free(data);
  *data = again;
  return !data->failed;
}

static void commit_draft(mt_keeper *keeper) {
  const char *failure = keeper->draft.failure;
  int64_t rest = keeper->draft.took * REST_PER_SAVE, least = SHORTEST_REST_MS * MT_MILLISECOND;
  rest = rest < least ? least : rest;
  keeper->rested_at = mt_clock_now() + (rest < MT_SECOND ? rest : MT_SECOND);
  if (failure && !keeper->failing)
    complain(keeper, "can't be saved", failure);
  keeper->failing = failure != NULL;

  if (!seal(keeper) || !add_unpaired_scores(keeper) || keeper->draft.rows.failed) {
    try_again_later(keeper);
  } else if (failure && keeper->pending.scores.size == 0 && keeper->leavers.count == 0) {
    /* The last good checkpoint stands, until it would take back what has left the room since. */
    keeper->wanted = false;
    keeper->parked = keeper->parking;
    review_backlog(keeper);
  } else {
    if (keeper->parking)
      mt_match_freeze(keeper->match, true);
    commit(keeper, mt_buffer_bytes(&keeper->draft.data), mt_buffer_bytes(&keeper->draft.rows));
  }
}

static void on_visited(mt_visit *visit, mt_match *match) {
  (void)match;
  mt_keeper *keeper = (mt_keeper *)visit;
  keeper->saving = false;
  clear_draft(keeper);
  plan(keeper);
}

static void start_checkpoint(uv_timer_t *timer) {
  mt_keeper *keeper = timer->data;
  mt_match *match = keeper->match;
  int64_t now = mt_clock_now();
  if (keeper->due - now < 5 * MT_MILLISECOND) /* a timer may fire a little early */
    keeper->due = next_due(keeper, now > keeper->due ? now : keeper->due);
  if (!match) {
    if (seal(keeper))
      commit(keeper, (mt_bytes){0}, (mt_bytes){0});
    else
      try_again_later(keeper);
    plan(keeper);
    return;
  }
  keeper->draft.checkpoint = (mt_checkpoint){.facts = match->facts, .paused = match->paused};
  mt_buffer_append(&keeper->draft.questions, keeper->questions.data, keeper->questions.size);
  bool last_tick = keeper->parking && !match->paused && !match->frozen;
  keeper->visit = (mt_visit){.run = save, .done = on_visited, .ticks = last_tick};
  keeper->saving = true;
  mt_match_visit(match, &keeper->visit);
}

/* Decides what comes next. It may free the keeper. */
static void plan(mt_keeper *keeper) {
  uv_timer_stop(&keeper->timer);
  if (!keeper->match && !keeper->ended) {
    mt_keeper_retire(keeper);
  } else if (!keeper->saving && !keeper->writing && !keeper->parked) {
    int64_t at =
        keeper->wanted || keeper->rested_at > keeper->due ? keeper->rested_at : keeper->due;
    int64_t wait = at - mt_clock_now();
    uv_timer_start(&keeper->timer, start_checkpoint,
                   wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 0, 0);
  }
}

void mt_keeper_hurry(mt_keeper *keeper) {
  keeper->wanted = true;
  plan(keeper);
}

void mt_keeper_park(mt_keeper *keeper) {
  if (keeper->parking)
    return;
  keeper->parking = true;
  keeper->rested_at = 0;
  mt_keeper_hurry(keeper);
}

void mt_keeper_unpark(mt_keeper *keeper) {
  keeper->parking = keeper->parked = false;
  mt_match_freeze(keeper->match, false);
  plan(keeper);
}

/* What the room gives out */

static void add_pending(mt_keeper *keeper, const mt_item *item) {
  if (!mt_batch_add(&keeper->pending.incoming, item->kind, item->id, item->data))
    complain(keeper, "lost a profile or a score", "out of memory");
}

void mt_keeper_overflow(mt_keeper *keeper, const char *what) {
  if (!keeper->overflowed)
    complain(keeper, "drops what is too much for the store to keep up with", what);
  keeper->overflowed = true;
}

static void add_score(mt_keeper *keeper, const mt_item *item) {
  add_pending(keeper, item);
  keeper->scores_taken++;
  review_backlog(keeper);
  if (mt_pending_backlog(&keeper->pending) > HURRY_AT_BYTES)
    mt_keeper_hurry(keeper);
}

bool mt_keeper_dismiss(mt_keeper *keeper, uint32_t player) {
  return mt_array_push(&keeper->dismissed, player) &&
         mt_table_put(&keeper->server->persistence.unsettled, player) &&
         mt_match_post(keeper->match, MT_EVENT_LEAVE, player, mt_bytes_of_text("timeout"));
}

static void add_leaver(mt_keeper *keeper, uint32_t player) {
  for (size_t i = keeper->dismissed.count; i-- > 0;)
    if (keeper->dismissed.items[i] == player)
      mt_array_remove(&keeper->dismissed, i);
  if (mt_array_push(&keeper->leavers, player))
    mt_table_put(&keeper->server->persistence.unsettled, player);
  mt_keeper_hurry(keeper);
}

void mt_keeper_take(mt_keeper *keeper, const mt_item *item) {
  if (!keeper)
    return;
  bool is_person = item->id > 0 && item->id < MT_FIRST_BOT_ID;
  bool is_stored = is_person && !keeper->custom;
  if ((item->kind == MT_EFFECT_PROFILE || item->kind == MT_EFFECT_PARTIAL_PROFILE) && is_stored)
    add_pending(keeper, item);
  else if (item->kind == MT_EFFECT_LEFT && is_person)
    add_leaver(keeper, (uint32_t)item->id);
  else if (item->kind == MT_EFFECT_SUBMIT && is_stored)
    add_score(keeper, item);
  else if (item->kind == MT_EFFECT_READ_BOARD)
    mt_boards_ask(keeper, item->data);
  else if (item->kind == MT_EFFECT_CLOSED)
    keeper->ended = keeper->wanted = true;
  else if (item->kind == MT_OUTBOX_SAVED)
    commit_draft(keeper);
}

/* Its life */

mt_keeper *mt_keeper_create(mt_match *match) {
  mt_server *server = match->server;
  mt_keeper *keeper = malloc(sizeof *keeper);
  mt_persistence *persistence = &server->persistence;
  size_t shift = 0;
  while (shift < persistence->shifts.count && persistence->shifts.items[shift] == ROOMS_PER_SHIFT)
    shift++;
  if (!keeper || (shift == persistence->shifts.count && !mt_array_push(&persistence->shifts, 0)) ||
      !mt_array_push(&persistence->keepers, keeper)) {
    free(keeper);
    return NULL;
  }
  *keeper = (mt_keeper){
      .server = server, .match = match, .fence = 1, .shift = shift, .custom = match->facts.custom};
  persistence->shifts.items[shift]++;
  memcpy(keeper->room, match->facts.id, sizeof keeper->room);
  memcpy(keeper->mode, match->facts.mode, sizeof keeper->mode);
  keeper->due = next_due(keeper, mt_clock_now());
  uv_timer_init(&server->loop, &keeper->timer);
  keeper->timer.data = keeper;
  plan(keeper);
  return keeper;
}

void mt_keeper_let_go(mt_keeper *keeper) {
  /* A room with a checkpoint stays listed, so that its node is given it again. */
  if (keeper->match->opening && keeper->serial == 0)
    mt_node_unlist(keeper->server, keeper->room);
  keeper->match->keeper = NULL;
  keeper->match = NULL;
  keeper->parking = keeper->parked = false;
  plan(keeper);
}

void mt_keeper_retire(mt_keeper *keeper) {
  if (!keeper->match && !keeper->ended && !keeper->saving && !keeper->writing && !keeper->asking)
    mt_keeper_destroy(keeper);
}

static void free_keeper(uv_handle_t *timer) {
  mt_keeper *keeper = timer->data;
  clear_draft(keeper);
  mt_pending_free(&keeper->pending);
  mt_buffer_free(&keeper->outgoing);
  mt_buffer_free(&keeper->questions);
  mt_array_free(&keeper->leavers);
  mt_array_free(&keeper->dismissed);
  free(keeper);
}

void mt_keeper_destroy(mt_keeper *keeper) {
  mt_persistence *persistence = &keeper->server->persistence;
  MT_EACH (player, &keeper->leavers)
    mt_table_remove(&persistence->unsettled, *player);
  MT_EACH (player, &keeper->dismissed)
    mt_table_remove(&persistence->unsettled, *player);
  mt_array_remove_item(&persistence->keepers, keeper);
  persistence->shifts.items[keeper->shift]--;
  uv_close((uv_handle_t *)&keeper->timer, free_keeper);
}
