#include "server/persistence/restore.h"

#include "base/clock.h"
#include "base/text.h"
#include "server/cluster/handover.h"
#include "server/cluster/node.h"
#include "server/match/opening.h"
#include "server/persistence/boards.h"
#include "server/persistence/set_aside.h"
#include "server/server.h"

enum { AT_ONCE = 4 }; /* each holds a whole checkpoint in memory */
enum { MOST_TRIES = 3, TRY_AGAIN_MS = 100 };

typedef struct mt_restoration {
  mt_task task;
  mt_server *server;
  char id[MT_ROOM_ID_SIZE]; /* "" for the listing of all rooms */
  char from[MT_NODE_ID_SIZE];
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

static void start_more(mt_server *server);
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
  mt_array_remove_item(&job->server->persistence.restorations, job);
  clear(job);
  free(job);
}

static void finish(mt_restoration *job) {
  mt_server *server = job->server;
  bool restored = job->room != NULL;
  drop(job);
  start_more(server);
  if (server->persistence.starting && !mt_restore_under_way(server)) {
    server->persistence.starting = false;
    mt_opening_keep_residents(server);
  }
  if (server->node && restored && !mt_restore_under_way(server))
    mt_cluster_beat(server->node->cluster); /* a dead node may have more */
  mt_persistence_hurry(server);
}

static void set_aside(const mt_restoration *job, const char *why) {
  mt_server *server = job->server;
  if (job->from[0]) {
    mt_log_write(&server->log, MT_ERROR, "cluster", "room %s won't load here, and goes back: %s",
                 job->id, why);
    mt_handover_return(server, job->id, job->from);
    return;
  }
  mt_log_write(&server->log, MT_ERROR, "store", "room %s can't be restored, and is set aside: %s",
               job->id, why);
  if (!mt_set_aside(server, job->id, why))
    mt_log_write(&server->log, MT_ERROR, "store", "can't set room %s aside: out of memory",
                 job->id);
  mt_node_unlist(server, job->id);
}

static void try_again(mt_retry *retry);

/* Ends a try that failed although the checkpoint is sound, as far as anyone knows. A node is given
 * the room again. A server that is alone must settle it before it lets anyone in: restored at some
 * later start, the room would put back profiles that have moved on. */
static void postpone(mt_restoration *job, const char *why) {
  mt_server *server = job->server;
  bool settles = !server->node && !server->stopping;
  if (++job->failures == MOST_TRIES && settles && job->id[0]) {
    set_aside(job, why);
    settles = false;
  } else if (job->failures == 1) {
    mt_log_write(&server->log, MT_ERROR, "store", "can't restore %s%s yet: %s",
                 job->id[0] ? "room " : "the rooms", job->id, why);
  }
  clear(job);
  if (!settles) {
    finish(job);
    return;
  }
  job->retry = (mt_retry){try_again, mt_clock_now() + TRY_AGAIN_MS * MT_MILLISECOND, NULL};
  mt_persistence_retry(server, &job->retry);
}

static void try_again(mt_retry *retry) {
  mt_restoration *job = (mt_restoration *)((char *)retry - offsetof(mt_restoration, retry));
  if (job->server->stopping)
    finish(job);
  else if (!read_store(job))
    postpone(job, "out of memory");
}

static bool load_room(mt_restoration *job, mt_error *error) {
  const mt_limits *limits = job->server->limits;
  const mt_checkpoint *checkpoint = &job->checkpoint;
  if (!mt_checkpoint_read(mt_buffer_bytes(&job->data), &job->checkpoint, error))
    return false;
  if (checkpoint->failure.size > 0)
    return mt_fail(error, "it could not be saved: %.*s", MT_BYTES_ARGS(checkpoint->failure));
  if (checkpoint->weak_password && !mt_password_strengthen(&job->checkpoint.facts.password))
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
static void review_residence(const mt_server *server, mt_match_facts *facts) {
  if (!facts->resident)
    return;
  facts->resident = server->options->bots > 0;
  MT_EACH (match, &server->matches) {
    if ((*match)->facts.resident && strcmp((*match)->facts.mode, facts->mode) == 0)
      facts->resident = false;
  }
  facts->keep_bots = facts->resident ? (uint32_t)server->options->bots : 0;
}

/* Takes the room. On failure, `job->error` says why. */
static bool open_match(mt_restoration *job) {
  mt_server *server = job->server;
  mt_match_facts *facts = &job->checkpoint.facts;
  review_residence(server, facts);
  mt_match *match = mt_match_create(server, facts);
  if (!match) {
    mt_match_retire_room(server, job->room);
    return mt_fail_memory(job->error);
  }
  mt_keeper *keeper = match->keeper;
  keeper->fence = job->fence;
  keeper->serial = job->serial;
  mt_buffer_append(&keeper->questions, job->checkpoint.questions.data,
                   job->checkpoint.questions.size);
  mt_buffer_append(&keeper->pending.incoming, job->checkpoint.scores.data,
                   job->checkpoint.scores.size);
  match->paused = job->checkpoint.paused;
  const mt_mode *mode = mt_catalog_find(&server->catalog, mt_bytes_of_text(facts->mode));
  mt_bytes mode_wide = mode ? mt_buffer_bytes(&mode->settings) : (mt_bytes){0};
  bool has_settings =
      mt_checkpoint_own_settings(&job->checkpoint, mode_wide, &match->stage.own_settings);
  if (!mt_match_start(match, job->room, job->error) ||
      !(has_settings || mt_fail_memory(job->error))) {
    mt_match_discard(match, (mt_bytes){0});
    return false;
  }
  mt_log_write(&server->log, MT_INFO, "store", "room %s of %s is restored, with %zu seats held",
               facts->id, facts->mode, match->seats.count);
  if (server->node)
    mt_handover_arrived(match, job->from);
  mt_boards_answer(keeper);
  mt_reload_match(match);
  return true;
}

static void on_loaded(mt_task *task) {
  mt_restoration *job = (mt_restoration *)task;
  if (job->server->ending) {
    mt_match_retire_room(job->server, job->room);
  } else if (!job->room) {
    set_aside(job, job->error->text);
  } else if (!open_match(job)) {
    postpone(job, job->error->text);
    return;
  }
  finish(job);
}

/* Rooms of one version share its compiled code. */
static mt_bundle *find_bundle(const mt_server *server, const char *key) {
  MT_EACH (match, &server->matches) {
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
  job->bundle = find_bundle(job->server, room->bundle);
  job->error = malloc(sizeof *job->error);
  mt_buffer_append(&job->data, room->data.data, room->data.size);
  if (!job->bundle && result->count > 1)
    mt_buffer_append(&job->sources, result->rows[1].data.data, result->rows[1].data.size);
  if (!job->error || job->data.failed || job->sources.failed) {
    postpone(job, "out of memory");
    return;
  }
  job->task = (mt_task){.run = run_load, .done = on_loaded};
  mt_pool_add(job->server->jobs, &job->task);
}

static void on_read(void *context, const mt_store_result *result) {
  mt_restoration *job = context;
  if (result->status != MT_STORE_OK) {
    postpone(job, result->error);
  } else if (result->count == 0 || result->rows[0].reason[0]) {
    mt_node_unlist(job->server, job->id); /* it has ended, or never got as far as a checkpoint */
    finish(job);
  } else if (job->server->ending) {
    finish(job);
  } else {
    start_loading(job, result);
  }
}

static void start_more(mt_server *server) {
  mt_persistence *persistence = &server->persistence;
  for (size_t i = 0; i < persistence->restorations.count && i < AT_ONCE;) {
    mt_restoration *job = persistence->restorations.items[i];
    if (!job->started && server->stopping) {
      drop(job);
      continue;
    }
    if (!job->started && !read_store(job)) {
      job->retry = (mt_retry){.again = try_again};
      mt_persistence_retry(server, &job->retry);
    }
    job->started = true;
    i++;
  }
}

static mt_restoration *add_job(mt_server *server) {
  mt_restoration *job = calloc(1, sizeof *job);
  if (!job || !mt_array_push(&server->persistence.restorations, job)) {
    free(job);
    return NULL;
  }
  job->server = server;
  return job;
}

bool mt_restore_room(mt_server *server, const char *room, uint64_t fence, const char *from) {
  mt_restoration *job = NULL;
  MT_EACH (each, &server->persistence.restorations) {
    if (strcmp((*each)->id, room) == 0)
      job = *each;
  }
  if (!job) {
    if (mt_keeper_find(server, room))
      return true;
    if (!(job = add_job(server)))
      return false;
    mt_text_copy(job->id, sizeof job->id, mt_bytes_of_text(room));
    job->fence = fence;
  }
  if (from[0])
    mt_text_copy(job->from, sizeof job->from, mt_bytes_of_text(from));
  start_more(server);
  return true;
}

/* Commits each room as ended, and lists them again: the start goes on only when none is left. */
static void drop_rooms(mt_restoration *listing, const mt_store_result *result) {
  mt_server *server = listing->server;
  if (result->count >= listing->rooms_to_drop && listing->rooms_to_drop > 0) {
    listing->rooms_to_drop = SIZE_MAX;
    postpone(listing, "the store won't drop them, as --fresh asks");
    return;
  }
  if (listing->rooms_to_drop == 0)
    mt_log_write(&server->log, MT_INFO, "store", "--fresh drops %zu saved rooms", result->count);
  listing->rooms_to_drop = result->count;
  for (const mt_row *room = result->rows; room < result->rows + result->count; room++) {
    mt_buffer *rows = mt_server_scratch(server);
    mt_row_write(rows, &(mt_row){.kind = MT_ROW_ROOM,
                                 .room = room->room,
                                 .mode = room->mode,
                                 .fence = room->fence,
                                 .serial = room->serial + 1});
    if (rows->failed || !mt_store_commit(server->store, mt_buffer_bytes(rows), NULL, NULL))
      break;
  }
  listing->retry = (mt_retry){.again = try_again};
  mt_persistence_retry(server, &listing->retry);
}

static void on_listed(void *context, const mt_store_result *result) {
  mt_restoration *listing = context;
  mt_server *server = listing->server;
  if (result->status != MT_STORE_OK) {
    postpone(listing, result->error);
    return;
  }
  if (server->options->fresh && result->count > 0) {
    drop_rooms(listing, result);
    return;
  }
  size_t aside = 0;
  for (size_t i = 0; i < result->count; i++) {
    if (result->rows[i].reason[0]) {
      aside++;
    } else if (!mt_restore_room(server, result->rows[i].room, 0, "")) {
      postpone(listing, "out of memory");
      return;
    }
  }
  if (aside > 0)
    mt_log_write(&server->log, MT_WARN, "store",
                 "%zu rooms were set aside earlier; GET /api/set-aside lists them", aside);
  finish(listing);
}

static bool read_store(mt_restoration *job) {
  mt_store *store = job->server->store;
  return job->id[0] ? mt_store_room(store, job->id, on_read, job)
                    : mt_store_rooms(store, on_listed, job);
}

bool mt_restore_all(mt_server *server, mt_error *error) {
  mt_restoration *listing = add_job(server);
  if (!listing)
    return mt_fail_memory(error);
  listing->started = read_store(listing);
  server->persistence.starting = listing->started;
  if (listing->started)
    return true;
  drop(listing);
  return mt_fail_memory(error);
}

bool mt_restore_under_way(const mt_server *server) {
  return server->persistence.restorations.count > 0;
}

bool mt_restore_is_stuck(const mt_server *server) {
  MT_EACH (job, &server->persistence.restorations) {
    if (!(*job)->id[0] && (*job)->failures >= MOST_TRIES)
      return true;
  }
  return false;
}
