/* A match is a room as the server hosts it: its options, its place in the schedule, and the runner
 * that holds the room itself.
 *
 * All of it belongs to the I/O thread, except `runner`, which only turns and room jobs may touch. A
 * match may close at any time, so whatever waits keeps its id, not a pointer. */
#ifndef MT_SERVER_MATCHES_MATCH_H
#define MT_SERVER_MATCHES_MATCH_H

#include "base/table.h"
#include "server/context/context.h"
#include "server/matches/options.h"
#include "server/matches/runner.h"

typedef struct mt_match mt_match;
typedef struct mt_phase mt_phase;
typedef struct mt_matches mt_matches;

/* Something to do with a room between two of its ticks. The first member of a larger struct. */
typedef struct mt_room_job {
  void (*run)(struct mt_room_job *job, mt_runner *runner); /* on a worker; may be NULL */
  /* On the I/O thread, exactly once, after the turn's outbox has been delivered. `match` is NULL if
   * it has closed, and then `run` may not have run. */
  void (*done)(struct mt_room_job *job, mt_match *match);
  uint32_t ticks; /* to wait for first; a paused room steps for them */
  struct mt_room_job *next;
} mt_room_job;

struct mt_match {
  mt_task task;
  mt_context *context;
  mt_matches *matches;
  mt_match_options options;

  /* The room as its last turn left it. */
  mt_bundle *bundle;  /* NULL while it opens */
  mt_buffer settings; /* a packed map of overrides */
  mt_room_status status;
  double tick_rate;
  uint32_t max_players;
  size_t faults;

  mt_buffer inbox; /* for the next tick */
  mt_room_job *room_jobs;

  mt_phase *phase;
  int64_t deadline; /* of the first tick that it owes */
  uint32_t owed;
  bool opening, closing;
  bool urgent;    /* the inbox holds something for which even a paused room steps */
  bool on_worker; /* a worker has the runner */
  bool paused;    /* by the operator */
  bool held;      /* as if paused, until the store catches up */
  bool frozen;    /* no tick for any reason, while it is handed over; room jobs still run */
  bool gone;      /* discarded while on a worker; freed when it comes back */

  char *stale;                         /* why it is behind its mode's live version, or NULL */
  struct json_t *edits;                /* its room's notes; see edit_report.h */
  double edits_reviewed;               /* room time; see keep_aside_while_refused */
  struct mt_recording_file *recording; /* of --record, or NULL */
  uint64_t evals;                      /* numbers the console's lines */
  mt_meter meter;

  /* The runner's time on a worker: what goes there, and what comes back. */
  struct {
    bool step;
    mt_room_job *room_jobs;
    int64_t deadline, started, stepped, finished;
    mt_room_status status;
  } turn;
  mt_runner runner;
};

/* NULL if there is none. */
mt_match *mt_match_find(const mt_matches *matches, mt_bytes id);

/* "mode/id", the source of its log lines. Returns `out`. */
enum { MT_SOURCE_SIZE = MT_NAME_SIZE + MT_ROOM_ID_SIZE };
const char *mt_match_source(const mt_match *match, char out[MT_SOURCE_SIZE]);

void mt_match_make_up_id(const mt_matches *matches, char id[MT_ROOM_ID_SIZE]);

/* Lists a match that is `opening`: it takes seats and events, but has no room yet. An empty id is
 * made up. NULL when out of memory. */
mt_match *mt_match_create(mt_matches *matches, const mt_match_options *options);

/* Gives it its room and starts it. It takes the room even on failure, and the caller then discards
 * the match. */
bool mt_match_start(mt_match *match, mt_room *room, mt_error *error);

/* Queues an event or an mt_inbox_kind for the next tick. False when out of memory. */
bool mt_match_post(mt_match *match, uint8_t kind, uint64_t id, mt_bytes data);

void mt_match_add_job(mt_match *match, mt_room_job *job);
void mt_match_freeze(mt_match *match, bool frozen);

/* Paused or held: it steps only for a room job, or for something urgent. */
bool mt_match_is_still(const mt_match *match);

/* The ordinary end: everyone leaves and `stop` fires, in the next tick. */
void mt_match_close(mt_match *match, const char *reason);

/* Ends it with no handler run and nothing saved. `last_message` is for its players: a whole
 * message, or no bytes. */
void mt_match_discard(mt_match *match, mt_bytes last_message);

/* Sends the runner to a worker, if it is here and has a tick owed or a room job waiting. */
void mt_match_dispatch(mt_match *match);

/* Destroys a room off the I/O thread, since that runs Lua's collector. NULL is fine. */
void mt_destroy_room_later(mt_context *context, mt_room *room);

/* For the layers above, which keep what they have about a match in a table until it is closed. */
static inline bool mt_match_table_put(mt_table *table, const mt_match *match, void *value) {
  mt_slot *slot = mt_table_put(table, (uintptr_t)match);
  if (slot)
    slot->pointer = value;
  return slot != NULL;
}

static inline void *mt_match_table_get(const mt_table *table, const mt_match *match) {
  return mt_table_pointer(table, (uintptr_t)match);
}

static inline void mt_match_table_remove(mt_table *table, const mt_match *match) {
  mt_table_remove(table, (uintptr_t)match);
}

#endif
