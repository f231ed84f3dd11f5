/* When rooms tick.
 *
 * A server's time goes mostly to wake-ups and system calls, so rooms of one rate tick together, in
 * a few phases spread over the period. For each phase the I/O thread wakes once, reads the sockets,
 * and hands the rooms to the workers; it wakes once more to send what they made. Input is read just
 * before the tick that uses it, so the batching adds no lag.
 *
 * Deadlines are counted from one origin, so they never drift. With no rooms, nothing is armed. */
#ifndef MT_SERVER_MATCH_SCHEDULER_H
#define MT_SERVER_MATCH_SCHEDULER_H

#include "server/match/match.h"

#include <uv.h>

typedef struct mt_scheduler {
  MT_ARRAY(mt_phase *) phases;
  int64_t origin;
  int timer; /* libuv's own timers are only good to a millisecond */
  uv_poll_t poll;
  int64_t armed_for;
  bool holding; /* the net is read only at phases */
} mt_scheduler;

bool mt_scheduler_open(mt_server *server, mt_error *error);

/* After the loop's handles have been closed. */
void mt_scheduler_close(mt_scheduler *scheduler);

/* Gives the match a phase of that rate. False when out of memory; it then keeps what it had. */
bool mt_scheduler_place(mt_match *match, double rate);
void mt_scheduler_remove(mt_match *match);

/* Before the loop sleeps: sets the timer for what comes next. */
void mt_scheduler_arm(mt_server *server);

#endif
