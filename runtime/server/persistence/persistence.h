/* How a server's matches outlive it. keeper.h writes them out, restore.h brings them back,
 * admission.h gets a joining player's profile, and boards.h reads leaderboards. */
#ifndef MT_SERVER_PERSISTENCE_PERSISTENCE_H
#define MT_SERVER_PERSISTENCE_PERSISTENCE_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/table.h"
#include "moontick.h"

#include <uv.h>

/* Something that is waiting for a condition. The first member of a larger struct. */
typedef struct mt_retry {
  /* When the server is `ending`, this is its last call, and it must free itself. */
  void (*again)(struct mt_retry *retry);
  int64_t not_before;
  struct mt_retry *next;
} mt_retry;

typedef struct mt_persistence {
  MT_ARRAY(struct mt_keeper *) keepers;
  MT_ARRAY(uint8_t) shifts; /* how many keepers each has */
  mt_table unsettled;       /* players whose leaving of a room the store doesn't have yet */
  MT_ARRAY(struct mt_restoration *) restorations;
  size_t board_readings; /* that clients have asked for, and the store has yet to answer */
  size_t setting_aside;  /* rooms; see set_aside.h */
  uv_timer_t timer;
  mt_retry *retries;

  bool starting; /* a server that is alone is restoring its rooms, and answers nobody yet */
  mt_retry stop;
  int64_t stop_by;
  bool lost; /* the stop could not save everything */
  void (*stopped)(mt_server *server);
} mt_persistence;

void mt_persistence_open(mt_server *server);

/* Hands the matches over, if there are other nodes, and saves and freezes those that are left. It
 * calls back even if it has to give up on some. The loop and the pools must run until then. */
void mt_persistence_stop(mt_server *server, void (*stopped)(mt_server *server));

/* Logs something that the stop could not save, which makes it a failure. */
void mt_persistence_lose(mt_server *server, const char *format, ...) MT_PRINTF(2);

/* After the store has been closed. */
void mt_persistence_close(mt_server *server);

/* Calls it again once `not_before` has passed, within a few hundredths of a second. */
void mt_persistence_retry(mt_server *server, mt_retry *retry);

/* Something that retries may be waiting for has happened. */
void mt_persistence_hurry(mt_server *server);

#endif
