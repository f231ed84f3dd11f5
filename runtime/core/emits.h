/* Each event that your avatar's mover emits is reported once, though it may come up many times:
 * when a step is first taken, each time that it is taken again, and when the server confirms it.
 *
 * A correction can move an event by a few inputs, so one counts as known if an event of its name
 * was reported nearby, and nothing else accounts for that report. */
#ifndef MT_CORE_EMITS_H
#define MT_CORE_EMITS_H

#include "base/array.h"
#include "base/buffer.h"

/* A step, as the server names it: an input, and how many steps have had that input before. */
typedef struct mt_step_id {
  uint32_t input, age;
} mt_step_id;

typedef struct mt_reported {
  uint64_t event; /* the hash of its name */
  mt_step_id step;
  double expires; /* room time */
  bool foreseen;  /* the steps as last taken account for it */
  bool confirmed;
} mt_reported;

/* All zeroes is a fresh one. An `emit` below is a MessagePack `[event, [arguments]]`. */
typedef struct mt_emits {
  MT_ARRAY(mt_reported) reported;
  mt_step_id shown; /* by the last snapshot */
  double time;      /* of that */
  mt_buffer news;   /* emits to report, as sized bytes, for the owner to take */
} mt_emits;

/* A step of the prediction has emitted this. */
void mt_emits_foresee(mt_emits *emits, mt_step_id step, mt_bytes emit);

/* The server's mover has. */
void mt_emits_confirm(mt_emits *emits, mt_step_id step, mt_bytes emit);

/* After a snapshot, and before what the later steps now emit is foreseen. Where it `corrected` the
 * prediction, what was expected of the earlier steps may be yet to come. */
void mt_emits_rewind(mt_emits *emits, mt_step_id shown, double time, bool corrected);

void mt_emits_free(mt_emits *emits);

#endif
