#include "server/checkpoints/restore.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/checkpoints/checkpointer.h"
#include "server/checkpoints/set_aside.h"
#include "server/matches/opening.h"

enum { AT_ONCE = 4 }; /* each holds a whole checkpoint in memory */
enum { MOST_TRIES = 3, TRY_AGAIN_MS = 100 };

typedef struct mt_restoration {
  mt_task task;
  mt_checkpoints *checkpoints;
  char id[MT_ROOM_ID_SIZE]; /* "" for the listing of all rooms */
  char from[MT_RESTORE_FROM_SIZE];
  uint64_t fence, serial;
  bool started;
  mt_retry retry;
  int failures;         /* that may pass, such as a read error */
  size_t rooms_to_drop; /* as of the last listing, under `fresh` */

  mt_buffer data, sources;
  mt_bundle *bundle;
  mt_checkpoint checkpoint;
  mt_room *room;
  mt_error *error; /* apart, since thousands of these may be waiting */
} mt_restoration;

static void start_more(mt_checkpoints *checkpoints);
static bool read_store(mt_restoration *job);

static void clear(mt_restoration *job) {
  mt_bundle_release(job->bundle);
  mt_buffer_free(&job->data);
  mt_buffer_free(&job->sources);
  free(job->error);
  job->bundle = NULL;
  job->error = NULL;
  job->room = NULL;
}

static void drop(mt_restoration *job) {
  mt_array_remove_item(&job->checkpoints->restorations, job);
  clear(job);
  free(job);
}

static void finish(mt_restoration *job) {
  mt_checkpoints *checkpoints = job->checkpoints;
  bool restored = job->room != NULL;
  drop(job);
  start_more(checkpoints);
  if (!mt_restore_under_way(checkpoints)) {
    checkpoints->starting = false;
    checkpoints->handlers.restores_done(checkpoints->handlers.context, restored);
  }
  mt_retries_hurry(checkpoints->context);
}

static void set_aside(const mt_restoration *job, const char *why) {
  mt_checkpoints *checkpoints = job->checkpoints;
  if (job->from[0]) {
    mt_log_write(&checkpoints->context->log, MT_ERROR, "cluster",
                 "room %s won't load here, and goes back: %s", job->id, why);
    checkpoints->handlers.not_restored(checkpoints->handlers.context, job->id, job->from);
    return;
  }
  mt_log_write(&checkpoints->context->log, MT_ERROR, "store",
               "room %s can't be restored, and is set aside: %s", job->id, why);
  if (!mt_set_aside(checkpoints, job->id, why))
    mt_log_write(&checkpoints->context->log, MT_ERROR, "store",
                 "can't set room %s aside: out of memory", job->id);
  checkpoints->handlers.ended(checkpoints->handlers.context, job->id);
}

static void try_again(mt_retry *retry);

/* Ends a try that failed although the checkpoint is sound, as far as anyone knows. A node is given
 * the room again. A server that is alone must settle it before it lets anyone in: restored at some
 * later start, the room would put back profiles that have moved on. */
static void postpone(mt_restoration *job, const char *why) {
  mt_checkpoints *checkpoints = job->checkpoints;
  bool settles = !checkpoints->context->options->redis && !checkpoints->context->stopping;
  if (++job->failures == MOST_TRIES && settles && job->id[0]) {
    set_aside(job, why);
    settles = false;
  } else if (job->failures == 1) {
    mt_log_write(&checkpoints->context->log, MT_ERROR, "store", "can't restore %s%s yet: %s",
                 job->id[0] ? "room " : "the rooms", job->id, why);
  }
  clear(job);
  if (!settles) {
    finish(job);
    return;
  }
  job->retry = (mt_retry){try_again, mt_clock_now() + TRY_AGAIN_MS * MT_MILLISECOND, NULL};
  mt_retry_later(checkpoints->context, &job->retry);
}

static void try_again(mt_retry *retry) {
  mt_restoration *job = (mt_restoration *)((char *)retry - offsetof(mt_restoration, retry));
  if (job->checkpoints->context->stopping)
    finish(job);
  else if (!read_store(job))
    postpone(job, "out of memory");
}

static bool load_room(mt_restoration *job, mt_error *error) {
  const mt_limits *limits = job->checkpoints->context->limits;
  const mt_checkpoint *checkpoint = &job->checkpoint;
  if (!mt_checkpoint_read(mt_buffer_bytes(&job->data), &job->checkpoint, error))
    return false;
  if (checkpoint->failure.size > 0)
    return mt_fail(error, "it could not be saved: %.*s", MT_BYTES_ARGS(checkpoint->failure));
  if (checkpoint->weak_password && !mt_password_strengthen(&job->checkpoint.options.password))
    return mt_fail_memory(error);
  if (!job->bundle &&
      !(job->bundle = mt_bundle_load(mt_buffer_bytes(&job->sources), limits, error)))
    return false;
  mt_room_options options = {
      .id = job->id, .bundle = job->bundle, .settings = checkpoint->settings, .limits = limits};
  job->room = mt_room_create(&options, error);
  mt_buffer effects = {0};
  bool loaded =
      job->room && mt_room_load(job->room, checkpoint->state, MT_LOAD_RESTORE, &effects, error);
  mt_buffer_free(&effects);
  mt_reader requests = mt_reader_of(checkpoint->board_requests);
  for (mt_item request; loaded && mt_batch_next(&requests, &request);)
    loaded = mt_room_adopt_board_request(job->room, request.data) || mt_fail_memory(error);
  return loaded;
}

static void run_load(mt_task *task) {
  mt_restoration *job = (mt_restoration *)task;
  if (!load_room(job, job->error) && job->room) {
    mt_room_destroy(job->room);
    job->room = NULL;
  }
}

/* The room of --bots stays so only where one is wanted. Otherwise it ends when its people go. */
static void review_bot_room(const mt_checkpoints *checkpoints, mt_match_options *options) {
  if (!options->bot_room)
    return;
  options->bot_room = checkpoints->context->options->bots > 0 &&
                      !mt_opening_has_bot_room(checkpoints->matches, options->mode);
  options->keep_bots = options->bot_room ? (uint32_t)checkpoints->context->options->bots : 0;
}

/* Takes the room. On failure, `job->error` says why. */
static bool open_match(mt_restoration *job) {
  mt_checkpoints *checkpoints = job->checkpoints;
  mt_match_options *options = &job->checkpoint.options;
  review_bot_room(checkpoints, options);
  mt_match *match = mt_match_create(checkpoints->matches, options);
  if (!match) {
    mt_destroy_room_later(checkpoints->context, job->room);
    return mt_fail_memory(job->error);
  }
  mt_checkpointer *checkpointer = mt_checkpointer_of(checkpoints, match);
  checkpointer->fence = job->fence;
  checkpointer->serial = job->serial;
  mt_buffer_append(&checkpointer->pending.incoming, job->checkpoint.scores.data,
                   job->checkpoint.scores.size);
  match->paused = job->checkpoint.paused;
  const mt_mode *mode = mt_catalog_find(checkpoints->catalog, mt_bytes_of_text(options->mode));
  mt_bytes mode_wide = mode ? mt_buffer_bytes(&mode->settings) : (mt_bytes){0};
  bool is_whole =
      mt_checkpoint_own_settings(&job->checkpoint, mode_wide, &match->runner.own_settings) &&
      mt_checkpointer_restore_requests(checkpointer, job->room);
  if (!mt_match_start(match, job->room, job->error) || !(is_whole || mt_fail_memory(job->error))) {
    mt_match_discard(match, (mt_bytes){0});
    return false;
  }
  mt_log_write(&checkpoints->context->log, MT_INFO, "store",
               "room %s of %s is restored, with %zu seats held", options->id, options->mode,
               match->status.people - checkpointer->dismissed.count);
  checkpoints->handlers.restored(checkpoints->handlers.context, match, job->from);
  return true;
}

static void on_loaded(mt_task *task) {
  mt_restoration *job = (mt_restoration *)task;
  if (job->checkpoints->context->ending) {
    mt_destroy_room_later(job->checkpoints->context, job->room);
  } else if (!job->room) {
    set_aside(job, job->error->text);
  } else if (!open_match(job)) {
    postpone(job, job->error->text);
    return;
  }
  finish(job);
}

/* Rooms of one version share its compiled code. */
static mt_bundle *find_bundle(const mt_checkpoints *checkpoints, const char *key) {
  MT_EACH (match, &checkpoints->matches->list) {
    mt_bundle *bundle = (*match)->bundle;
    if (bundle && strcmp(mt_checkpoint_bundle_key(bundle).text, key) == 0)
      return mt_bundle_retain(bundle);
  }
  return NULL;
}

static void start_loading(mt_restoration *job, const mt_store_result *result) {
  const mt_row *room = &result->rows[0];
  job->fence = job->fence ? job->fence : room->fence;
  job->serial = room->serial;
  job->bundle = find_bundle(job->checkpoints, room->bundle);
  job->error = malloc(sizeof *job->error);
  mt_buffer_append(&job->data, room->data.data, room->data.size);
  if (!job->bundle && result->count > 1)
    mt_buffer_append(&job->sources, result->rows[1].data.data, result->rows[1].data.size);
  if (!job->error || job->data.failed || job->sources.failed) {
    postpone(job, "out of memory");
    return;
  }
  job->task = (mt_task){.run = run_load, .done = on_loaded};
  mt_pool_add(job->checkpoints->context->jobs, &job->task);
}

static void on_read(void *context, const mt_store_result *result) {
  mt_restoration *job = context;
  if (result->status != MT_STORE_OK) {
    postpone(job, result->error);
  } else if (result->count == 0 || result->rows[0].reason[0]) {
    /* It has ended, or never got as far as a checkpoint. */
    job->checkpoints->handlers.ended(job->checkpoints->handlers.context, job->id);
    finish(job);
  } else if (job->checkpoints->context->ending) {
    finish(job);
  } else {
    start_loading(job, result);
  }
}

static void start_more(mt_checkpoints *checkpoints) {
  for (size_t i = 0; i < checkpoints->restorations.count && i < AT_ONCE;) {
    mt_restoration *job = checkpoints->restorations.items[i];
    if (!job->started && checkpoints->context->stopping) {
      drop(job);
      continue;
    }
    if (!job->started && !read_store(job)) {
      job->retry = (mt_retry){.again = try_again};
      mt_retry_later(checkpoints->context, &job->retry);
    }
    job->started = true;
    i++;
  }
}

static mt_restoration *add_job(mt_checkpoints *checkpoints) {
  mt_restoration *job = calloc(1, sizeof *job);
  if (!job || !mt_array_push(&checkpoints->restorations, job)) {
    free(job);
    return NULL;
  }
  job->checkpoints = checkpoints;
  return job;
}

bool mt_restore_room(mt_checkpoints *checkpoints, const char *room, uint64_t fence,
                     const char *from) {
  mt_restoration *job = NULL;
  MT_EACH (each, &checkpoints->restorations) {
    if (strcmp((*each)->id, room) == 0)
      job = *each;
  }
  if (!job) {
    if (mt_checkpointer_find(checkpoints, room))
      return true;
    if (!(job = add_job(checkpoints)))
      return false;
    mt_text_copy(job->id, sizeof job->id, mt_bytes_of_text(room));
    job->fence = fence;
  }
  if (from[0])
    mt_text_copy(job->from, sizeof job->from, mt_bytes_of_text(from));
  start_more(checkpoints);
  return true;
}

/* Commits each room as ended, and lists them again: the start goes on only when none is left. */
static void drop_rooms(mt_restoration *listing, const mt_store_result *result) {
  mt_checkpoints *checkpoints = listing->checkpoints;
  if (result->count >= listing->rooms_to_drop && listing->rooms_to_drop > 0) {
    listing->rooms_to_drop = SIZE_MAX;
    postpone(listing, "the store won't drop them, as --fresh asks");
    return;
  }
  if (listing->rooms_to_drop == 0)
    mt_log_write(&checkpoints->context->log, MT_INFO, "store", "--fresh drops %zu saved rooms",
                 result->count);
  listing->rooms_to_drop = result->count;
  for (size_t i = 0; i < result->count; i++) {
    const mt_row *room = &result->rows[i];
    mt_buffer *rows = mt_context_scratch(checkpoints->context);
    mt_row_write(rows, &(mt_row){.kind = MT_ROW_ROOM,
                                 .room = room->room,
                                 .mode = room->mode,
                                 .fence = room->fence,
                                 .serial = room->serial + 1});
    if (rows->failed ||
        !mt_store_commit(checkpoints->context->store, mt_buffer_bytes(rows), NULL, NULL))
      break;
  }
  listing->retry = (mt_retry){.again = try_again};
  mt_retry_later(checkpoints->context, &listing->retry);
}

static void on_listed(void *context, const mt_store_result *result) {
  mt_restoration *listing = context;
  mt_checkpoints *checkpoints = listing->checkpoints;
  if (result->status != MT_STORE_OK) {
    postpone(listing, result->error);
    return;
  }
  if (checkpoints->context->options->fresh && result->count > 0) {
    drop_rooms(listing, result);
    return;
  }
  size_t aside = 0;
  for (size_t i = 0; i < result->count; i++) {
    if (result->rows[i].reason[0]) {
      aside++;
    } else if (!mt_restore_room(checkpoints, result->rows[i].room, 0, "")) {
      postpone(listing, "out of memory");
      return;
    }
  }
  if (aside > 0)
    mt_log_write(&checkpoints->context->log, MT_WARN, "store",
                 "%zu rooms were set aside earlier; GET /api/set-aside lists them", aside);
  finish(listing);
}

static bool read_store(mt_restoration *job) {
  mt_store *store = job->checkpoints->context->store;
  return job->id[0] ? mt_store_room(store, job->id, on_read, job)
                    : mt_store_rooms(store, on_listed, job);
}

bool mt_restore_all(mt_checkpoints *checkpoints, mt_error *error) {
  mt_restoration *listing = add_job(checkpoints);
  if (!listing)
    return mt_fail_memory(error);
  listing->started = read_store(listing);
  checkpoints->starting = listing->started;
  if (listing->started)
    return true;
  drop(listing);
  return mt_fail_memory(error);
}

bool mt_restore_under_way(const mt_checkpoints *checkpoints) {
  return checkpoints->restorations.count > 0;
}

bool mt_restore_is_stuck(const mt_checkpoints *checkpoints) {
  MT_EACH (job, &checkpoints->restorations) {
    if (!(*job)->id[0] && (*job)->failures >= MOST_TRIES)
      return true;
  }
  return false;
}
