/* When a room's next checkpoint is: at its regular time, or sooner for someone who waits, after a
 * rest that keeps a room which is slow to save from doing little else. */
#ifndef MT_SERVER_CHECKPOINTS_SCHEDULE_H
#define MT_SERVER_CHECKPOINTS_SCHEDULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "moontick_limits.h"

typedef struct mt_checkpoint_schedule {
  const mt_limits *limits;
  size_t group;       /* the few rooms whose regular checkpoints fall together */
  int64_t due;        /* the next regular checkpoint */
  int64_t rested_at;  /* none before this, however much one is wanted */
  int64_t pressed_at; /* or before this, which is sooner, while it is `pressing` */
  bool wanted;        /* someone is waiting for the next one */
  bool pressing;      /* a script is */
} mt_checkpoint_schedule;

/* A checkpoint begins. If the regular one was due, the next is now set. */
void mt_checkpoint_schedule_advance(mt_checkpoint_schedule *schedule);

/* After a save that took so much CPU time. */
void mt_checkpoint_schedule_rest(mt_checkpoint_schedule *schedule, int64_t took);

/* After a failure. */
void mt_checkpoint_schedule_retry(mt_checkpoint_schedule *schedule);

uint64_t mt_checkpoint_schedule_wait_ms(const mt_checkpoint_schedule *schedule);

#endif
