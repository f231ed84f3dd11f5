#include "core/prediction.h"

#include "wire/compact_input.h"

/* Two snapshots' rounding can differ by this much with nothing wrong. */
#define ROUNDING (2.0 / MT_STEPS_PER_UNIT)

/* A second's worth at the highest tick rate. Further ahead than that, prediction is a guess. */
enum { MOST_STEPS = 256 };

static void forget_steps(mt_prediction *prediction, size_t count) {
  mt_step *steps = prediction->steps.items;
  for (size_t i = 0; i < count; i++) {
    mt_value_clear(&steps[i].fields);
    mt_value_clear(&steps[i].earlier_fields);
  }
  prediction->steps.count -= count;
  if (count > 0)
    memmove(steps, steps + count, prediction->steps.count * sizeof *steps);
}

void mt_prediction_reset(mt_prediction *prediction) {
  forget_steps(prediction, prediction->steps.count);
  mt_scripted_free(&prediction->scripted);
  mt_local_world_free(&prediction->local);
  prediction->avatar = prediction->trusted_seq = 0;
}

/* How a `client` mover takes a step: by its controls, to `report`, or as it once reported. */
typedef enum guide { BY_CONTROLS, BY_REPORT, AS_REPORTED } guide;

typedef struct avatar_move {
  mt_prediction *prediction;
  const mt_step *step;
  guide by;
} avatar_move;

static void move_avatar(void *context, mt_entity *avatar, mt_motion *motion,
                        const mt_move_parameters *parameters) {
  const avatar_move *now = context;
  mt_prediction *prediction = now->prediction;
  const mt_input *input = &now->step->input;
  mt_vec move = mt_vec_from(input->move);
  bool is_pushed = avatar && !mt_vec_equal(avatar->pushed, mt_vec_all(0));
  if (now->by == AS_REPORTED)
    motion->position = mt_vec_from(input->position);
  else if (now->by == BY_REPORT && !is_pushed)
    mt_move_client(motion, parameters, &prediction->report, mt_vec_all(0), &prediction->debt);
  else if (prediction->mover == MT_MOVER_LUA)
    mt_scripted_step(&prediction->scripted, motion, parameters, now->step);
  else if (prediction->mover == MT_MOVER_FLY)
    mt_move_fly(motion, parameters, move, input->yaw, input->pitch, input->roll);
  else
    mt_move_walk(motion, parameters, move);
}

static void take(mt_prediction *prediction, const mt_step *step, guide by) {
  avatar_move now = {prediction, step, by};
  prediction->previous = prediction->motion.position;
  if (prediction->local.world)
    mt_local_world_step(&prediction->local, &prediction->parameters, &prediction->motion,
                        move_avatar, &now);
  else
    move_avatar(&now, NULL, &prediction->motion, &prediction->parameters);
}

void mt_prediction_report(mt_prediction *prediction, mt_input *input) {
  if (!prediction->avatar || prediction->mover != MT_MOVER_CLIENT)
    return;
  take(prediction, &(mt_step){.input = *input}, prediction->has_report ? BY_REPORT : BY_CONTROLS);
  input->given |= MT_INPUT_POSITION;
  memcpy(input->position, prediction->motion.position.at, sizeof input->position);
  mt_compact_input_round(input);
}

bool mt_prediction_advance(mt_prediction *prediction, mt_step step, mt_bytes fields,
                           mt_bytes earlier_fields) {
  if (prediction->steps.count == MOST_STEPS)
    forget_steps(prediction, 1);
  if (!mt_array_push(&prediction->steps, step))
    return false;
  mt_step *kept = &prediction->steps.items[prediction->steps.count - 1];
  if (prediction->scripted.movers &&
      ((fields.size > 0 && !mt_value_set_packed(&kept->fields, fields)) ||
       (earlier_fields.size > 0 && !mt_value_set_packed(&kept->earlier_fields, earlier_fields))))
    return false;
  if (prediction->avatar && prediction->mover != MT_MOVER_CLIENT)
    take(prediction, kept, BY_CONTROLS);
  mt_scripted_foresee(&prediction->scripted);
  return true;
}

static bool drop_shown(mt_prediction *prediction, const mt_mirror *mirror, mt_step *last) {
  size_t shown = 0;
  MT_EACH (step, &prediction->steps) {
    if (step->input.seq > mirror->input ||
        (step->input.seq == mirror->input && step->age > mirror->input_age))
      break;
    *last = (mt_step){step->input, step->age, .made = step->made};
    shown++;
  }
  forget_steps(prediction, shown);
  return shown > 0;
}

static const mt_mirror_entity *steered_avatar(const mt_mirror *mirror) {
  const mt_mirror_player *me = mt_mirror_player_of(mirror, mirror->options.player);
  const mt_mirror_entity *avatar = me ? mt_mirror_entity_of(mirror, me->avatar) : NULL;
  if (!avatar || avatar->parent)
    return NULL;
  mt_mover mover = avatar->kind->mover;
  bool steered = mover == MT_MOVER_WALK || mover == MT_MOVER_FLY || mover == MT_MOVER_CLIENT ||
                 mover == MT_MOVER_LUA;
  return steered ? avatar : NULL;
}

/* A `client` mover is right until the server puts it somewhere other than it reported. Height is
 * left out, since the server may overrule that without having refused anything. */
static bool was_overruled(const mt_prediction *prediction, const mt_mirror_entity *avatar,
                          const mt_step *shown) {
  if (!mt_vec_equal(mt_vec_from(avatar->motion + MT_MOTION_PUSHED), mt_vec_all(0)))
    return true;
  if (!shown || shown->input.seq < prediction->trusted_seq)
    return false;
  const double *reported = shown->input.position;
  double x = reported[0] - avatar->position[0], y = reported[1] - avatar->position[1];
  return sqrt(x * x + y * y) > ROUNDING;
}

static void replay(mt_prediction *prediction, mt_motion start) {
  prediction->motion = start;
  prediction->previous = prediction->motion.position;
  MT_EACH (step, &prediction->steps) {
    take(prediction, step, BY_CONTROLS);
    prediction->trusted_seq = step->input.seq + 1;
  }
  mt_local_world_compare(&prediction->local);
}

/* A `client` mover stays as it is, and the bodies around it catch up. */
static void replay_others(mt_prediction *prediction, mt_motion start) {
  mt_motion motion = prediction->motion;
  mt_vec previous = prediction->previous;
  prediction->motion = start;
  MT_EACH (step, &prediction->steps)
    take(prediction, step, AS_REPORTED);
  mt_local_world_compare(&prediction->local);
  prediction->motion = motion;
  prediction->previous = previous;
}

/* Where the snapshot has the avatar. False if the prediction can't start from there. */
static bool find_start(mt_prediction *prediction, const mt_mirror_entity *avatar,
                       mt_bit_reader exact, mt_motion *start) {
  *start = (mt_motion){mt_vec_from(avatar->position), mt_vec_from(avatar->velocity)};
  if (avatar->kind->mover != MT_MOVER_LUA)
    return true;
  mt_scripted_start found = mt_scripted_restart(&prediction->scripted, avatar, exact, start);
  if (found == MT_SCRIPTED_UNKNOWN)
    prediction->avatar = 0;
  return found == MT_SCRIPTED_STARTED;
}

/* Takes the steps again from the snapshot, and draws away what that changes. */
static void follow(mt_prediction *prediction, const mt_mirror *mirror, mt_bytes body,
                   const mt_step *shown) {
  const mt_mirror_entity *avatar = steered_avatar(mirror);
  if (!avatar)
    prediction->avatar = 0;
  mt_motion start;
  if (!avatar || avatar->tick != mirror->tick ||
      !find_start(prediction, avatar, (mt_bit_reader){body, .at = mirror->bits_read}, &start))
    return;

  bool jumped = avatar->id != prediction->avatar || avatar->teleports != prediction->teleports;
  prediction->avatar = avatar->id;
  prediction->teleports = avatar->teleports;
  prediction->mover = avatar->kind->mover;
  mt_local_world_restart(&prediction->local, mirror, avatar);
  prediction->parameters.half = mt_collider_half(mt_collider_of(avatar->kind, avatar->radius));
  prediction->parameters.speed = avatar->speed;
  prediction->parameters.gravity = avatar->gravity;
  prediction->parameters.up = avatar->kind->up;
  prediction->parameters.dt = 1 / mirror->options.schema->tick_rate;
  if (prediction->mover == MT_MOVER_CLIENT && !jumped &&
      !was_overruled(prediction, avatar, shown)) {
    replay_others(prediction, start);
    return;
  }

  mt_vec expected = prediction->motion.position;
  replay(prediction, start);
  mt_vec change = mt_vec_subtract(expected, prediction->motion.position);
  prediction->error = jumped ? mt_vec_all(0) : mt_vec_add(prediction->error, change);
  prediction->corrections += !jumped && mt_vec_length(change) > ROUNDING;
  mt_emits_rewind(&prediction->scripted.emits, (mt_step_id){mirror->input, mirror->input_age},
                  mirror->time, mt_vec_length(change) > 0 || mirror->input_age > 0);
  mt_scripted_foresee(&prediction->scripted);
}

bool mt_prediction_reconcile(mt_prediction *prediction, const mt_mirror *mirror, mt_bytes body,
                             mt_step *shown) {
  bool any_shown = drop_shown(prediction, mirror, shown);
  follow(prediction, mirror, body, any_shown ? shown : NULL);
  return any_shown;
}

void mt_prediction_fade(mt_prediction *prediction, double share) {
  prediction->error = mt_vec_scale(prediction->error, share);
  mt_local_world_fade(&prediction->local, share);
}

mt_vec mt_prediction_angles(const mt_prediction *prediction, double phase) {
  mt_vec angles = prediction->scripted.avatar.angles;
  for (int i = 0; i < 3; i++)
    angles.at[i] -=
        remainder(angles.at[i] - prediction->scripted.earlier_angles.at[i], 2 * M_PI) * (1 - phase);
  return angles;
}

mt_vec mt_prediction_drawn(const mt_prediction *prediction, double phase) {
  return mt_vec_add(mt_vec_between(prediction->previous, prediction->motion.position, phase),
                    prediction->error);
}
