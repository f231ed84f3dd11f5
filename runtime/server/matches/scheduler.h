/* When rooms tick.
 *
 * A server's time goes mostly to wake-ups and system calls, so rooms of one rate tick together, in
 * a few phases spread over the period. For each phase the I/O thread wakes once, reads the sockets,
 * and hands the rooms to the workers; it wakes once more to send what they made. Input is read just
 * before the tick that uses it, so the batching adds no lag.
 *
 * Deadlines are counted from one origin, so they never drift. With no rooms, nothing is armed. */
#ifndef MT_SERVER_MATCHES_SCHEDULER_H
#define MT_SERVER_MATCHES_SCHEDULER_H

#include "server/matches/phases.h"

bool mt_scheduler_open(mt_matches *matches, mt_error *error);

/* After the loop's handles have been closed. */
void mt_scheduler_close(mt_scheduler *scheduler);

/* Before the loop sleeps: sets the timer for what comes next. */
void mt_scheduler_arm(mt_matches *matches, size_t connections);

#endif
