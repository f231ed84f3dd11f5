/* A keeper writes one match to the store.
 *
 * Nothing that a room gives out is written by itself. Scores, and the profiles of those who left,
 * wait for the next checkpoint and go in its transaction, so the store always agrees with the match
 * as it was at one tick. Until then, someone who left is `unsettled`, and can join no room. A
 * keeper outlives its match for as long as the last commit takes. */
#ifndef MT_SERVER_PERSISTENCE_KEEPER_H
#define MT_SERVER_PERSISTENCE_KEEPER_H

#include "server/persistence/checkpoint.h"
#include "server/persistence/pending.h"

#include <uv.h>

typedef struct mt_keeper {
  mt_visit visit;
  mt_server *server;
  mt_match *match; /* NULL once it is gone */
  char room[MT_ROOM_ID_SIZE], mode[MT_NAME_SIZE];
  uint64_t fence, serial; /* see store/row.h */

  uv_timer_t timer;
  size_t shift;         /* the few rooms whose regular checkpoints fall together */
  int64_t due;          /* the next regular checkpoint */
  int64_t rested_at;    /* none before this, however much one is wanted */
  bool wanted;          /* someone is waiting for the next one */
  bool saving, writing; /* a visit, or a commit, is under way */
  bool ended;           /* the room has closed, so the next commit is the last */
  bool custom;          /* its profiles are copies, and its scores don't count */
  bool parking, parked;
  bool failing, overflowed; /* each is logged once */

  /* What waits for a checkpoint, and how much of it the commit under way holds. */
  mt_pending pending;
  MT_ARRAY(uint32_t) leavers;
  size_t leavers_written;
  mt_buffer outgoing; /* the room's own rows, while partial profiles are completed */
  uint64_t scores_taken, scores_sealed, scores_sent; /* ever */

  MT_ARRAY(uint32_t) dismissed; /* unsettled already, though the room has yet to let them go */

  mt_buffer questions; /* a batch of MT_EFFECT_READ_BOARD; see boards.h */
  bool asking;

  /* The worker's, while `saving`. */
  struct {
    mt_checkpoint checkpoint;
    mt_buffer questions, data, rows;
    mt_bundle_key bundle;
    char *failure;
    int64_t took;
  } draft;
} mt_keeper;

/* For a new match. NULL when out of memory. */
mt_keeper *mt_keeper_create(mt_match *match);

/* The match is being discarded. Unless its room has closed, what still waits is given up. */
void mt_keeper_let_go(mt_keeper *keeper);

/* Frees it if it has no match and nothing left to do. */
void mt_keeper_retire(mt_keeper *keeper);
void mt_keeper_destroy(mt_keeper *keeper);

/* NULL if there is none. */
mt_keeper *mt_keeper_find(const mt_server *server, const char *room);

/* Gets the items of the match's outbox that aren't messages, in order. */
void mt_keeper_take(mt_keeper *keeper, const mt_item *item);

/* Has someone who is in a restored room, but booked in another, leave in its first tick. False when
 * out of memory. */
bool mt_keeper_dismiss(mt_keeper *keeper, uint32_t player);

/* Logs, the first time, that something had to be dropped. */
void mt_keeper_overflow(mt_keeper *keeper, const char *what);

/* Asks for a checkpoint ahead of its time. */
void mt_keeper_hurry(mt_keeper *keeper);

/* After one more tick, freezes the match and saves it; `parked` is set once the store has it. */
void mt_keeper_park(mt_keeper *keeper);
void mt_keeper_unpark(mt_keeper *keeper);

#endif
