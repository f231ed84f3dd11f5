/* A phase is a group of matches of one rate that tick together; see scheduler.h. */
#ifndef MT_SERVER_MATCHES_PHASES_H
#define MT_SERVER_MATCHES_PHASES_H

#include "server/matches/match.h"

struct mt_phase {
  double rate;
  double offset; /* into the period, from 0 to 1 */
  int64_t deadline;
  int64_t tick; /* that the deadline is of, counted from the origin */
  MT_ARRAY(mt_match *) matches;
};

typedef struct mt_scheduler {
  MT_ARRAY(mt_phase *) phases;
  int64_t origin;
  int timer; /* libuv's own timers are only good to a millisecond */
  uv_poll_t poll;
  int64_t armed_for;
  bool holding; /* the net is read only at phases */
} mt_scheduler;

/* Gives the match a phase of that rate. False when out of memory; it then keeps what it had. */
bool mt_phases_place(mt_match *match, double rate);
void mt_phases_remove(mt_match *match);

/* Moves on to the first deadline after `now`, and counts the ones that it passed. */
int64_t mt_phase_advance(const mt_scheduler *scheduler, mt_phase *phase, int64_t now);

#endif
