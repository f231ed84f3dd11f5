/* Whether the room runs. Snapshots stop when it is paused or the line is down, and then a guess at
 * what comes next only gets worse: inputs stop, and the view goes back to the last snapshot.
 *
 * A room that has stood still is trusted for as long as it has run since. So one that is stepped a
 * tick at a time is shown as it is, and one that resumes is soon predicted again. */
#ifndef MT_CORE_STILLNESS_H
#define MT_CORE_STILLNESS_H

#include <stdbool.h>

/* All zeroes is a room that runs. */
typedef struct mt_stillness {
  double silence; /* seconds since a snapshot, without the client's own stalls */
  double doubt;   /* seconds of room time that must pass before it is fully trusted again */
  bool silent;    /* for too long to make inputs */
  double share;   /* how much of what is drawn is the last snapshot as it was sent, from 0 to 1 */
} mt_stillness;

/* A snapshot has come, this much later in room time than the one before. */
void mt_stillness_observe(mt_stillness *stillness, double seconds);

/* `unheard` is the time since the last snapshot, and `usual` how long that may be in any case. */
void mt_stillness_advance(mt_stillness *stillness, double elapsed, double unheard, double usual);

#endif
