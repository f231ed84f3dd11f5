#include "core/prediction.h"

#include "wire/compact_input.h"

/* Two snapshots' rounding can differ by this much with nothing wrong. */
#define ROUNDING (2.0 / MT_STEPS_PER_UNIT)

/* A second's worth at the highest tick rate. Further ahead than that, prediction is a guess. */
enum { MOST_STEPS = 256 };

void mt_prediction_reset(mt_prediction *prediction) {
  prediction->steps.count = 0;
  prediction->avatar = prediction->trusted_seq = 0;
}

static void take(mt_prediction *prediction, const mt_input *input) {
  mt_vec move = mt_vec_from(input->move);
  prediction->previous = prediction->motion.position;
  if (prediction->mover == MT_MOVER_FLY)
    mt_move_fly(&prediction->motion, &prediction->parameters, move, input->yaw, input->pitch,
                input->roll);
  else
    mt_move_walk(&prediction->motion, &prediction->parameters, move);
}

void mt_prediction_move(mt_prediction *prediction, mt_input *input) {
  if (!prediction->avatar)
    return;
  if (prediction->mover == MT_MOVER_CLIENT && prediction->has_report) {
    prediction->previous = prediction->motion.position;
    mt_move_client(&prediction->motion, &prediction->parameters, &prediction->report, mt_vec_all(0),
                   &prediction->debt);
  } else {
    take(prediction, input);
  }
  if (prediction->mover == MT_MOVER_CLIENT) {
    input->given |= MT_INPUT_POSITION;
    memcpy(input->position, prediction->motion.position.at, sizeof input->position);
    mt_compact_input_round(input);
  }
}

bool mt_prediction_keep(mt_prediction *prediction, mt_step step) {
  if (prediction->steps.count == MOST_STEPS)
    mt_array_remove(&prediction->steps, 0);
  return mt_array_push(&prediction->steps, step);
}

static bool drop_shown(mt_prediction *prediction, const mt_mirror *mirror, mt_step *last) {
  size_t shown = 0;
  MT_EACH (step, &prediction->steps) {
    if (step->input.seq > mirror->input ||
        (step->input.seq == mirror->input && step->age > mirror->input_age))
      break;
    *last = *step;
    shown++;
  }
  if (shown == 0)
    return false;
  prediction->steps.count -= shown;
  memmove(prediction->steps.items, prediction->steps.items + shown,
          prediction->steps.count * sizeof(mt_step));
  return true;
}

static const mt_mirror_entity *steered_avatar(const mt_mirror *mirror) {
  const mt_mirror_player *me = mt_mirror_player_of(mirror, mirror->options.player);
  const mt_mirror_entity *avatar = me ? mt_mirror_entity_of(mirror, me->avatar) : NULL;
  if (!avatar || avatar->parent)
    return NULL;
  mt_mover mover = avatar->kind->mover;
  return mover == MT_MOVER_WALK || mover == MT_MOVER_FLY || mover == MT_MOVER_CLIENT ? avatar
                                                                                     : NULL;
}

/* A `client` mover is right until the server puts it somewhere other than it reported. Height is
 * left out, since the server may overrule that without having refused anything. */
static bool was_overruled(const mt_prediction *prediction, const mt_mirror_entity *avatar,
                          const mt_step *shown) {
  if (!shown || shown->input.seq < prediction->trusted_seq)
    return false;
  const double *reported = shown->input.position;
  return hypot(reported[0] - avatar->position[0], reported[1] - avatar->position[1]) > ROUNDING;
}

static void replay(mt_prediction *prediction, const mt_mirror_entity *avatar) {
  prediction->motion = (mt_motion){mt_vec_from(avatar->position), mt_vec_from(avatar->velocity)};
  prediction->previous = prediction->motion.position;
  MT_EACH (step, &prediction->steps) {
    take(prediction, &step->input);
    prediction->trusted_seq = step->input.seq + 1;
  }
}

bool mt_prediction_reconcile(mt_prediction *prediction, const mt_mirror *mirror, mt_step *shown) {
  bool any_shown = drop_shown(prediction, mirror, shown);
  const mt_mirror_entity *avatar = steered_avatar(mirror);
  if (!avatar)
    prediction->avatar = 0;
  if (!avatar || avatar->tick != mirror->tick)
    return any_shown;

  bool jumped = avatar->id != prediction->avatar || avatar->teleports != prediction->teleports;
  prediction->avatar = avatar->id;
  prediction->teleports = avatar->teleports;
  prediction->mover = avatar->kind->mover;
  prediction->parameters.half = mt_collider_half(mt_collider_of(avatar->kind, avatar->radius));
  prediction->parameters.speed = avatar->speed;
  prediction->parameters.gravity = avatar->kind->gravity;
  prediction->parameters.dt = 1 / mirror->options.schema->tick_rate;
  if (prediction->mover == MT_MOVER_CLIENT && !jumped &&
      !was_overruled(prediction, avatar, any_shown ? shown : NULL))
    return any_shown;

  mt_vec expected = prediction->motion.position;
  replay(prediction, avatar);
  mt_vec change = mt_vec_subtract(expected, prediction->motion.position);
  prediction->error = jumped ? mt_vec_all(0) : mt_vec_add(prediction->error, change);
  prediction->corrections += !jumped && mt_vec_length(change) > ROUNDING;
  return any_shown;
}

void mt_prediction_fade(mt_prediction *prediction, double share) {
  prediction->error = mt_vec_scale(prediction->error, share);
}

mt_vec mt_prediction_drawn(const mt_prediction *prediction, double phase) {
  return mt_vec_add(mt_vec_between(prediction->previous, prediction->motion.position, phase),
                    prediction->error);
}
