/* The part of prediction that only an avatar with a Lua mover needs: the mover's code, the avatar's
 * fields, and the events that it emits. */
#ifndef MT_CORE_SCRIPTED_H
#define MT_CORE_SCRIPTED_H

#include "core/emits.h"
#include "movers/movers.h"
#include "wire/mirror.h"

/* One of the client's ticks. */
typedef struct mt_step {
  mt_input input;
  uint32_t age; /* how many steps before this one had the same input, where inputs are held */
  double made;  /* by the client's clock */
  /* Packed input fields, its own and those of the step before. Only a prediction's list of steps
   * has them, and only where some mover is Lua. */
  mt_value fields, earlier_fields;
} mt_step;

/* All zeroes has no movers. */
typedef struct mt_scripted {
  const mt_schema *schema; /* borrowed */
  mt_movers *movers;       /* NULL if the room has none, or they don't load */
  mt_mover_subject avatar; /* with no `kind` while there is none; it owns its fields */
  mt_vec earlier_angles;   /* before the last step */
  bool overran;            /* since the last snapshot; no step is tried until the next */
  size_t taken;            /* steps, since the last call to foresee */
  size_t replay_debt;      /* steps taken again that the snapshots since have yet to pay for */
  mt_emits emits;

  mt_value *input_fields;
  mt_unpacker unpacker;
  mt_buffer emitted, scratch;
  mt_buffer foreseen; /* a batch of what steps have emitted; an id holds the step's */
} mt_scripted;

/* Takes a room's new schema, before the old one is freed, and its movers' sources, which may be
 * NULL. The avatar goes on under the new code. False, and nothing is predicted, if that fails. */
bool mt_scripted_adopt(mt_scripted *scripted, const mt_schema *schema,
                       const msgpack_object *sources, mt_error *error);
void mt_scripted_free(mt_scripted *scripted);

typedef enum mt_scripted_start {
  MT_SCRIPTED_STARTED,
  /* Nothing has changed: the snapshot is from the other side of a reload, or comes too soon after a
   * long replay. */
  MT_SCRIPTED_PASSED_OVER,
  MT_SCRIPTED_UNKNOWN, /* the avatar can't be predicted */
} mt_scripted_start;

/* Goes back to the avatar as a snapshot has it. `exact` is at the end of that snapshot's objects.
 */
mt_scripted_start mt_scripted_restart(mt_scripted *scripted, const mt_mirror_entity *avatar,
                                      mt_bit_reader exact, mt_motion *motion);

/* After an error the avatar stays as it was, as it does on the server, which reports it. */
void mt_scripted_step(mt_scripted *scripted, mt_motion *motion,
                      const mt_move_parameters *parameters, const mt_step *step);

/* Hands `emits` what the steps since the last call have emitted. */
void mt_scripted_foresee(mt_scripted *scripted);

#endif
