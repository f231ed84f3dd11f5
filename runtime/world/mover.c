#include "world/ground.h"
#include "world/slide.h"

/* A `client` mover may run this many seconds ahead, and this much faster than its speed: its clock
 * is not the server's, and its reports are rounded. */
#define BURST_SECONDS 0.5
#define SPEED_TOLERANCE 1.05

static mt_vec capped(mt_vec move, double most) {
  double length = mt_vec_length(move);
  return length > most ? mt_vec_scale(move, most / length) : move;
}

/* The part of a motion that a walker steers. */
static mt_vec across(const mt_move_parameters *parameters, mt_vec motion) {
  bool falls_along_y = parameters->up == MT_UP_Y && parameters->gravity != 0;
  return mt_vec_of(motion.x, falls_along_y ? 0 : motion.y, 0);
}

static void advance(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity,
                    mt_gait gait, mt_contacts *contacts) {
  motion->velocity = mt_vec_bounded(velocity);
  mt_slide(motion, parameters, mt_vec_scale(velocity, parameters->dt), gait, contacts);
}

static void land(mt_motion *motion, double ground) {
  motion->position.z = ground;
  motion->velocity.z = 0;
}

/* A floor within `reach` below, or a stop of no rank. */
static mt_stop floor_under(const mt_move_parameters *parameters, mt_vec at, double reach) {
  int up = mt_up_axis(parameters->up);
  mt_vec down = {0};
  down.at[up] = -reach;
  mt_stop stop = mt_stop_find(parameters, at, down);
  bool is_floor = stop.normal.at[up] >= MT_FLOOR && stop.rank != MT_STOP_MASS;
  return is_floor ? stop : (mt_stop){.rank = MT_STOP_NONE};
}

static bool is_on_ground(const mt_motion *motion, const mt_move_parameters *parameters) {
  return motion->velocity.z <= 0 &&
         motion->position.z <= mt_slide_ground(parameters, motion->position) + MT_FOOTING;
}

bool mt_move_is_grounded(const mt_motion *motion, const mt_move_parameters *parameters) {
  return is_on_ground(motion, parameters) ||
         (motion->velocity.at[mt_up_axis(parameters->up)] <= 0 &&
          floor_under(parameters, motion->position, MT_FOOTING).rank != MT_STOP_NONE);
}

/* It keeps its feet down a slope of 45 degrees, where it would otherwise skip. True if it ends on
 * the ground. */
static bool advance_upright(mt_motion *motion, const mt_move_parameters *parameters,
                            mt_vec velocity, mt_contacts *contacts) {
  bool has_slopes = parameters->up == MT_UP_Y && parameters->map && parameters->map->has_polygons;
  bool standing =
      has_slopes ? mt_move_is_grounded(motion, parameters) : is_on_ground(motion, parameters);
  advance(motion, parameters, velocity, MT_GAIT_UPRIGHT, contacts);
  velocity.at[mt_up_axis(parameters->up)] = 0;
  double reach = standing ? mt_vec_length(velocity) * parameters->dt : 0;
  if (has_slopes && reach > 0) {
    mt_stop floor = floor_under(parameters, motion->position, reach + MT_FOOTING);
    if (floor.rank != MT_STOP_NONE) {
      motion->position.y -= (reach + MT_FOOTING) * floor.fraction;
      motion->velocity.y = 0;
    }
  }
  double ground = mt_slide_ground(parameters, motion->position);
  if (motion->position.z > ground + reach)
    return false;
  land(motion, ground);
  return true;
}

void mt_move_slide(mt_motion *motion, const mt_move_parameters *parameters, mt_contacts *contacts) {
  *contacts = (mt_contacts){0};
  bool level = parameters->up == MT_UP_Y || motion->velocity.z == 0;
  motion->position = mt_push_out(parameters, motion->position, level);
  if (!advance_upright(motion, parameters, motion->velocity, contacts))
    return;
  contacts->grounded = true;
  if (contacts->count < MT_MOST_CONTACTS)
    contacts->normals[contacts->count++] =
        mt_ground_normal(&parameters->map->heights, motion->position);
}

static void walk_at(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity) {
  int up = mt_up_axis(parameters->up);
  bool falls = parameters->gravity != 0;
  motion->position = mt_push_out(parameters, motion->position, !falls || up != 2);
  velocity.z = 0;
  if (falls) {
    velocity.at[up] = motion->velocity.at[up] - parameters->gravity * parameters->dt;
    advance_upright(motion, parameters, velocity, NULL);
    return;
  }
  advance(motion, parameters, velocity, MT_GAIT_LEVEL, NULL);
  if (mt_map_has_ground(parameters->map))
    land(motion, mt_slide_ground(parameters, motion->position));
}

static void fly_at(mt_motion *motion, const mt_move_parameters *parameters, mt_vec velocity) {
  motion->position = mt_push_out(parameters, motion->position, parameters->up == MT_UP_Y);
  advance(motion, parameters, velocity, MT_GAIT_FREE, NULL);
  double ground = mt_slide_ground(parameters, motion->position);
  if (motion->position.z < ground)
    land(motion, ground);
}

void mt_move_walk(mt_motion *motion, const mt_move_parameters *parameters, mt_vec move) {
  walk_at(motion, parameters, mt_vec_scale(capped(across(parameters, move), 1), parameters->speed));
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
    walk_at(motion, parameters, capped(across(parameters, arriving), parameters->speed));
  else
    fly_at(motion, parameters, capped(arriving, parameters->speed));
}

bool mt_move_client(mt_motion *motion, const mt_move_parameters *parameters, const mt_vec *report,
                    mt_vec move, double *debt) {
  bool walks = !report || parameters->gravity != 0 || mt_map_has_ground(parameters->map);
  mt_vec step = report ? mt_vec_subtract(*report, motion->position)
                       : mt_vec_scale(capped(across(parameters, move), 1),
                                      parameters->speed * parameters->dt);
  if (walks)
    step = across(parameters, step);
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
