/* Prediction: where your avatar will be once the server has run the steps that it hasn't yet.
 *
 * Each of the client's ticks is one step, taken at once with the server's own mover code. A
 * snapshot says where the avatar really was after some step, and the later ones are taken again
 * from there. Whatever that changes is drawn away over a few frames. */
#ifndef MT_CORE_PREDICTION_H
#define MT_CORE_PREDICTION_H

#include "core/local_world.h"
#include "core/scripted.h"

/* All zeroes has no avatar. */
typedef struct mt_prediction {
  MT_ARRAY(mt_step) steps; /* those that no snapshot has shown yet, oldest first */
  uint32_t avatar;         /* 0 if there is none that can be predicted */
  uint32_t teleports;
  mt_mover mover;
  mt_move_parameters parameters;
  mt_motion motion;     /* after the last step */
  mt_vec previous;      /* and before it */
  mt_vec error;         /* what is still to be drawn away */
  uint32_t trusted_seq; /* a `client` mover's reports before this one are known to be wrong */
  bool has_report;      /* a `client` mover goes to `report`, and not by its controls */
  mt_vec report;
  double debt; /* as the server counts it */
  uint64_t corrections;
  mt_scripted scripted;
  mt_local_world local;
} mt_prediction;

/* Forgets the avatar and the steps, as when input numbers start again. */
void mt_prediction_reset(mt_prediction *prediction);

/* For a `client` mover: takes one step, and writes the position to report into the input. */
void mt_prediction_report(mt_prediction *prediction, mt_input *input);

/* Takes the step with any other mover, and remembers it, to take it again. The bytes are its packed
 * input fields, and those of the step before. False when out of memory. */
bool mt_prediction_advance(mt_prediction *prediction, mt_step step, mt_bytes fields,
                           mt_bytes earlier_fields);

/* After each snapshot, whose bytes are `body`. True if it showed a step for the first time, which
 * is then `*shown`. */
bool mt_prediction_reconcile(mt_prediction *prediction, const mt_mirror *mirror, mt_bytes body,
                             mt_step *shown);

/* The avatar with its fields, if a Lua mover is predicting it; else NULL. */
static inline const mt_mover_subject *mt_prediction_scripted(const mt_prediction *prediction) {
  const mt_mover_subject *avatar = &prediction->scripted.avatar;
  return avatar->kind && avatar->id == prediction->avatar ? avatar : NULL;
}

/* Leaves `share` of the error. */
void mt_prediction_fade(mt_prediction *prediction, double share);

/* Where to draw it, `phase` of the way from one step to the next. */
mt_vec mt_prediction_drawn(const mt_prediction *prediction, double phase);

/* Likewise its yaw, pitch and roll, where a Lua mover turns it. */
mt_vec mt_prediction_angles(const mt_prediction *prediction, double phase);

#endif
