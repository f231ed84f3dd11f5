#include "world/mover.h"

/* A `client` mover may run this many seconds ahead, and this much faster than its speed: its clock
 * is not the server's, and its reports are rounded. */
#define BURST_SECONDS 0.5
#define SPEED_TOLERANCE 1.05

/* Within this of the ground counts as standing on it. Clients start from rounded positions. */
#define FOOTING 0.02

static mt_vec capped(mt_vec move, double most) {
  double length = mt_vec_length(move);
  return length > most ? mt_vec_scale(move, most / length) : move;
}

static double ground_under(const mt_move_parameters *parameters, mt_vec at) {
  if (!mt_map_has_ground(parameters->map))
    return -INFINITY;
  return mt_map_height(parameters->map, at.x, at.y) + parameters->half.z;
}

static void advance(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity) {
  unsigned blocked;
  motion->position = mt_map_slide(parameters->map, parameters->half, motion->position,
                                  mt_vec_scale(velocity, parameters->dt), &blocked);
  for (int axis = 0; axis < 3; axis++)
    motion->velocity.at[axis] = blocked >> axis & 1 ? 0 : mt_bounded(velocity.at[axis]);
}

static void land(mt_motion *motion, double ground) {
  motion->position.z = ground;
  motion->velocity.z = 0;
}

static void walk_at(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity) {
  bool falls = parameters->gravity != 0;
  mt_vec from = mt_map_push_out(parameters->map, parameters->half, motion->position, !falls);
  bool standing = motion->velocity.z <= 0 && from.z <= ground_under(parameters, from) + FOOTING;
  velocity.z = falls ? motion->velocity.z - parameters->gravity * parameters->dt : 0;
  motion->position = from;
  advance(motion, parameters, velocity);
  if (!mt_map_has_ground(parameters->map))
    return;
  /* It keeps its feet down a slope of 45 degrees, where it would otherwise skip. */
  double ground = ground_under(parameters, motion->position);
  double reach =
      standing ? mt_vec_length(mt_vec_of(velocity.x, velocity.y, 0)) * parameters->dt : 0;
  if (!falls || motion->position.z <= ground + reach)
    land(motion, ground);
}

static void fly_at(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity) {
  motion->position = mt_map_push_out(parameters->map, parameters->half, motion->position, false);
  advance(motion, parameters, velocity);
  double ground = ground_under(parameters, motion->position);
  if (motion->position.z < ground)
    land(motion, ground);
}

void mt_move_walk(mt_motion *motion, const mt_move_parameters *parameters, mt_vec move) {
  walk_at(motion, parameters,
          mt_vec_scale(capped(mt_vec_of(move.x, move.y, 0), 1), parameters->speed));
}

void mt_move_fly(mt_motion *motion, const mt_move_parameters *parameters, mt_vec move, double yaw,
                 double pitch, double roll) {
  move = mt_vec_scale(capped(move, 1), parameters->speed);
  double left = move.y * mt_cos(roll) - move.z * mt_sin(roll);
  double lift = move.y * mt_sin(roll) + move.z * mt_cos(roll);
  double ahead = move.x * mt_cos(pitch) - lift * mt_sin(pitch);
  fly_at(motion, parameters,
         mt_vec_of(ahead * mt_cos(yaw) - left * mt_sin(yaw),
                   ahead * mt_sin(yaw) + left * mt_cos(yaw),
                   move.x * mt_sin(pitch) + lift * mt_cos(pitch)));
}

void mt_move_seek(mt_motion *motion, const mt_move_parameters *parameters, mt_vec goal) {
  mt_vec arriving = mt_vec_scale(mt_vec_subtract(goal, motion->position), 1 / parameters->dt);
  if (parameters->gravity != 0)
    walk_at(motion, parameters, capped(mt_vec_of(arriving.x, arriving.y, 0), parameters->speed));
  else
    fly_at(motion, parameters, capped(arriving, parameters->speed));
}

bool mt_move_client(mt_motion *motion, const mt_move_parameters *parameters, const mt_vec *report,
                    mt_vec move, double *debt) {
  bool walks = !report || parameters->gravity != 0 || mt_map_has_ground(parameters->map);
  mt_vec step = report ? mt_vec_subtract(*report, motion->position)
                       : mt_vec_scale(capped(mt_vec_of(move.x, move.y, 0), 1),
                                      parameters->speed * parameters->dt);
  if (walks)
    step.z = 0;
  double earned = parameters->speed * SPEED_TOLERANCE * parameters->dt;
  bool allowed = *debt + mt_vec_length(step) - earned <= parameters->speed * BURST_SECONDS;
  if (!allowed)
    step = mt_vec_all(0);
  /* The upper limit forgives what was run up at a speed that a script has since lowered. */
  *debt =
      mt_min(mt_max(*debt + mt_vec_length(step) - earned, 0), parameters->speed * BURST_SECONDS);
  (walks ? walk_at : fly_at)(motion, parameters, mt_vec_scale(step, 1 / parameters->dt));
  return allowed;
}
