/* A checkpointer writes one match to the store.
 *
 * Nothing that a room gives out is written by itself. Scores, and the profiles of those who left,
 * wait for the next checkpoint and go in its transaction, so the store always agrees with the match
 * as it was at one tick. Until then, someone who left is `unsaved`, and can join no room. A
 * checkpointer outlives its match for as long as the last commit takes. */
#ifndef MT_SERVER_CHECKPOINTS_CHECKPOINTER_H
#define MT_SERVER_CHECKPOINTS_CHECKPOINTER_H

#include "server/checkpoints/checkpoints.h"
#include "server/checkpoints/draft.h"
#include "server/checkpoints/pending.h"
#include "server/checkpoints/requests.h"
#include "server/checkpoints/schedule.h"

typedef struct mt_checkpointer {
  mt_room_job room_job;
  mt_checkpoints *checkpoints;
  mt_match *match; /* NULL once it is gone */
  char room[MT_ROOM_ID_SIZE], mode[MT_NAME_SIZE], realm[MT_NAME_SIZE];
  uint64_t fence, serial;      /* see store/row.h */
  mt_bundle_key stored_bundle; /* that of the last commit, unless it failed */

  uv_timer_t timer;
  mt_checkpoint_schedule schedule;
  bool saving, writing; /* a room job, or a commit, is under way */
  bool ended;           /* the room has closed, so the next commit is the last */
  bool custom;          /* its profiles are copies, and its scores don't count */
  bool suspending, suspended;
  bool failing, overflowed; /* each is logged once */

  /* What waits for a checkpoint, and how much of it the commit under way holds. */
  mt_pending pending;
  MT_ARRAY(uint32_t) leavers;
  size_t leavers_written;
  mt_buffer travel; /* a batch of MT_EFFECT_TICKET and MT_EFFECT_RESERVED */
  size_t travel_written;
  mt_buffer outgoing; /* the room's own rows, while partial profiles are completed */
  mt_buffer totals;   /* rows: its players' places on the boards, as the last commit left them */
  uint64_t scores_taken, scores_sealed, scores_sent; /* ever */

  MT_ARRAY(uint32_t) dismissed; /* unsaved already, though the room has yet to let them go */

  mt_request_list requests;
  bool commit_failed, was_doubtful; /* of the last commit; see mt_request_list_seal */

  mt_checkpoint_draft draft; /* the worker's, while `saving` */
} mt_checkpointer;

/* For a new match. False when out of memory. */
bool mt_checkpointer_create(mt_checkpoints *checkpoints, mt_match *match);

/* The match is being discarded. Unless its room has closed, what still waits is given up. */
void mt_checkpointer_let_go(mt_checkpointer *it);

void mt_checkpointer_destroy(mt_checkpointer *it);

/* NULL if there is none. */
mt_checkpointer *mt_checkpointer_of(const mt_checkpoints *checkpoints, const mt_match *match);
mt_checkpointer *mt_checkpointer_find(const mt_checkpoints *checkpoints, const char *room);

/* Has someone who is in a restored room, but has a seat in another, leave in its first tick. False
 * when out of memory. */
bool mt_checkpointer_dismiss(mt_checkpointer *it, uint32_t player);

/* Takes up the requests of a restored room. False when out of memory. */
bool mt_checkpointer_restore_requests(mt_checkpointer *it, const mt_room *room);

/* Answers a request that was released, with a packed list of results. The room may have gone. */
void mt_checkpoints_answer(const mt_checkpoints *checkpoints, const char *room, uint64_t id,
                           mt_bytes results);

/* After one more tick, freezes the match and saves it; `suspended` is set once the store has it. */
void mt_checkpointer_suspend(mt_checkpointer *it);
void mt_checkpointer_resume(mt_checkpointer *it);

/* For intake.c */

/* Asks for a checkpoint ahead of its time. */
void mt_checkpointer_hurry(mt_checkpointer *it);

/* Sends the requests that need no checkpoint, and hurries one for the rest. */
void mt_checkpointer_serve_requests(mt_checkpointer *it);

/* Holds the match still while too many of its scores wait for the store, so that none is dropped.
 */
void mt_checkpointer_review_backlog(mt_checkpointer *it);

/* Once all that the room gave out before the draft has come in. */
void mt_checkpointer_commit_draft(mt_checkpointer *it);

void mt_checkpointer_complain(const mt_checkpointer *it, const char *what, const char *why);

#endif
