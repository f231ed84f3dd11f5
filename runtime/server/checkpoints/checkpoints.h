/* The checkpoints layer makes matches outlive the server. It owns a checkpointer for each match
 * (checkpointer.h), the rooms that are being restored (restore.h), the set of unsaved
 * players, and what serves rooms' requests (requests.h, topics.h, fetches.h). */
#ifndef MT_SERVER_CHECKPOINTS_CHECKPOINTS_H
#define MT_SERVER_CHECKPOINTS_CHECKPOINTS_H

#include "server/checkpoints/fetches.h"
#include "server/checkpoints/topics.h"
#include "server/context/retry.h"
#include "server/matches/matches.h"

struct mt_checkpointer;
struct mt_open_request;

typedef struct mt_checkpoints_handlers {
  void *context;
  /* The store has committed: the player's leaving of the room; a suspended match; a room's end. */
  void (*player_saved)(void *context, uint32_t player, const char *room);
  void (*suspended)(void *context);
  void (*ended)(void *context, const char *room); /* or it has nothing there to restore */
  /* It has committed a checkpoint that holds a travel, which may now happen. After a
   * restore the same one comes again. A room that has closed has no match. */
  void (*released)(void *context, const struct mt_checkpointer *from,
                   const struct mt_open_request *request);
  void (*reserved)(void *context, uint64_t tag); /* it has the seats of that MT_EFFECT_RESERVED */
  /* The store refused a commit, since the room has had another owner. */
  void (*fenced)(void *context, mt_match *match);
  /* `from` is as for mt_restore_room. A room that is `not_restored` should go back there. */
  void (*restored)(void *context, mt_match *match, const char *from);
  void (*not_restored)(void *context, const char *room, const char *from);
  void (*restores_done)(void *context, bool last_loaded);
  void (*stopped)(void *context); /* see mt_checkpoints_stop */
} mt_checkpoints_handlers;

typedef struct mt_checkpoints {
  mt_context *context;
  mt_catalog *catalog;
  mt_matches *matches;
  mt_checkpoints_handlers handlers;

  MT_ARRAY(struct mt_checkpointer *) checkpointers;
  mt_table by_match;        /* those of them whose match is still here */
  MT_ARRAY(uint8_t) groups; /* how many checkpointers each has */
  mt_table unsaved;         /* players whose leaving of a room the store doesn't have yet */
  mt_table senders;         /* see pending.h */
  MT_ARRAY(struct mt_restoration *) restorations;
  size_t setting_aside; /* rooms; see set_aside.h */
  mt_topics topics;
  mt_fetches fetches;

  bool starting; /* a server that is alone is restoring its rooms, and answers nobody yet */
  mt_retry stop;
  int64_t stop_by;
} mt_checkpoints;

bool mt_checkpoints_open(mt_checkpoints *checkpoints, mt_error *error);

/* Saves and freezes the matches. `stopped` follows even if it has to give up on some. The loop and
 * the pools must run until then. */
void mt_checkpoints_stop(mt_checkpoints *checkpoints);

/* After the store has been closed. */
void mt_checkpoints_close(mt_checkpoints *checkpoints);

/* Whether the store lacks the player's leaving of a room. */
bool mt_checkpoints_is_unsaved(const mt_checkpoints *checkpoints, uint32_t player);

#endif
