/* A match is a room as the server hosts it: its facts, its seats, its place in the schedule, and
 * the stage that holds the room itself.
 *
 * All of it belongs to the I/O thread, except `stage`, which only turns and visits may touch. A
 * match may close at any time, so whatever waits keeps its id, not a pointer. */
#ifndef MT_SERVER_MATCH_MATCH_H
#define MT_SERVER_MATCH_MATCH_H

#include "moontick.h"
#include "server/cluster/handover.h"
#include "server/match/facts.h"
#include "server/match/stage.h"
#include "server/metrics.h"
#include "system/pool.h"

typedef struct mt_match mt_match;
typedef struct mt_phase mt_phase;
typedef struct mt_booking mt_booking;

/* Something to do with a room between two of its ticks. The first member of a larger struct. */
typedef struct mt_visit {
  void (*run)(struct mt_visit *visit, mt_stage *stage); /* on a worker; may be NULL */
  /* On the I/O thread, exactly once, after the turn's outbox has been delivered. `match` is NULL
   * if it has closed, and then `run` may not have run. */
  void (*done)(struct mt_visit *visit, mt_match *match);
  uint32_t ticks; /* to wait for first; a paused room steps for them */
  struct mt_visit *next;
} mt_visit;

struct mt_match {
  mt_task turn;
  mt_server *server;
  mt_match_facts facts;

  /* The room as its last turn left it. */
  mt_bundle *bundle;  /* NULL while it opens */
  mt_buffer settings; /* a packed map of overrides */
  mt_room_status status;
  double tick_rate;
  uint32_t max_players;
  size_t faults;

  MT_ARRAY(mt_booking *) seats;
  int64_t empty_since;
  int64_t reviewed; /* when mt_match_expire last ran */
  mt_buffer inbox;  /* for the next tick */
  mt_visit *visits;

  mt_phase *phase;
  int64_t deadline; /* of the first tick that it owes */
  uint32_t owed;
  bool opening, closing;
  bool urgent; /* the inbox holds something for which even a paused room steps */
  bool away;   /* a worker has the stage */
  bool paused; /* by the operator */
  bool held;   /* as if paused, until the store catches up; see persistence/keeper.c */
  bool frozen; /* no tick for any reason, while it is handed over; visits still run */
  bool gone;   /* discarded while away; freed when it comes back */

  bool upgrading;          /* a successor is on its way; see reload/upgrade.h */
  char *stale;             /* why it is behind its mode's live version, or NULL */
  struct json_t *edits;    /* its room's notes; see edit_report.h */
  struct mt_tape *tape;    /* of --record, or NULL */
  uint64_t recorded_fault; /* the bundle under which an error was last recorded */
  uint64_t evals;          /* numbers the console's lines */
  mt_meter meter;
  struct mt_keeper *keeper; /* NULL once it is gone */
  mt_tenancy tenancy;

  /* What goes to the worker and comes back. */
  struct {
    bool step;
    mt_visit *visits;
    int64_t deadline, started, stepped, finished;
    mt_room_status status;
  } trip;
  mt_stage stage;
};

/* NULL if there is none. */
mt_match *mt_match_find(const mt_server *server, mt_bytes id);

/* "mode/id", the source of its log lines. Returns `out`. */
enum { MT_SOURCE_SIZE = MT_NAME_SIZE + MT_ROOM_ID_SIZE };
const char *mt_match_source(const mt_match *match, char out[MT_SOURCE_SIZE]);

void mt_match_make_up_id(const mt_server *server, char id[MT_ROOM_ID_SIZE]);

/* Lists a match that is `opening`: it takes seats and events, but has no room yet. An empty id is
 * made up. NULL when out of memory. */
mt_match *mt_match_create(mt_server *server, const mt_match_facts *facts);

/* Gives it its room and starts it. People who are in that room already get held seats. It takes the
 * room even on failure, and the caller then discards the match. */
bool mt_match_start(mt_match *match, mt_room *room, mt_error *error);

/* Queues an event or an mt_inbox_kind for the next tick. False when out of memory. */
bool mt_match_post(mt_match *match, uint8_t kind, uint64_t id, mt_bytes data);

void mt_match_visit(mt_match *match, mt_visit *visit);
void mt_match_freeze(mt_match *match, bool frozen);

/* Paused or held: it steps only for a visit, or for something urgent. */
bool mt_match_is_still(const mt_match *match);

/* The ordinary end: everyone leaves and `stop` fires, in the next tick. */
void mt_match_close(mt_match *match, const char *reason);

/* Ends it with no handler run and nothing saved. Everyone seated is sent `farewell`, a whole
 * message, if it has any bytes. */
void mt_match_discard(mt_match *match, mt_bytes farewell);

/* Seats that nobody has or is about to take. */
uint32_t mt_match_free_seats(const mt_match *match);

/* Ends seats that were held too long, and closes the match if it has been empty too long. Time in
 * which it stood still, or nobody could have come, counts for neither. */
void mt_match_expire(mt_match *match, int64_t now);

/* Sends the stage to a worker, if it is here and has a tick owed or a visit waiting. */
void mt_match_dispatch(mt_match *match);

/* Destroys a room off the I/O thread, since that runs Lua's collector. NULL is fine. */
void mt_match_retire_room(mt_server *server, mt_room *room);

#endif
