/* Sliding: a step goes as far as the first thing in its way, and the rest of it along that. */
#include "world/slide.h"

/* Less than this share of a step into a surface is rounding. */
#define PARALLEL 1e-9

static mt_vec along_surface(mt_vec motion, mt_vec normal) {
  return mt_vec_along(motion, normal, -mt_vec_dot(motion, normal));
}

static bool heads_into(mt_vec motion, mt_vec normal) {
  return mt_vec_dot(motion, normal) < -PARALLEL * mt_vec_length(motion);
}

static mt_vec along_crease(mt_vec motion, mt_vec a, mt_vec b) {
  mt_vec line = mt_vec_of(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x);
  line = mt_vec_length(line) > PARALLEL ? mt_vec_unit(line) : mt_vec_all(0);
  return mt_vec_scale(line, mt_vec_dot(motion, line));
}

static mt_vec without_axis(mt_vec a, int axis) {
  a.at[axis] = 0;
  return a;
}

/* The normal that the mover goes by: a slope that it can't take is a sheer wall to it. */
static mt_vec felt_normal(mt_vec normal, mt_vec step, mt_gait gait, int up) {
  bool steep = gait == MT_GAIT_UPRIGHT && normal.at[up] > 0 && normal.at[up] < MT_FLOOR;
  mt_vec sheer = mt_vec_unit(without_axis(normal, steep ? up : 2));
  return (steep || gait == MT_GAIT_LEVEL) && heads_into(step, sheer) ? sheer : normal;
}

void mt_slide(mt_motion *motion, const mt_move_parameters *parameters, mt_vec step, mt_gait gait,
              mt_contacts *contacts) {
  int up = mt_up_axis(parameters->up);
  mt_vec last = {0};
  bool climbing = false;
  for (int stops = 0; stops < MT_MOST_CONTACTS && !mt_vec_equal(step, mt_vec_all(0)); stops++) {
    mt_stop stop = mt_stop_find(parameters, motion->position, step);
    if (stop.rank == MT_STOP_NONE) {
      motion->position = mt_vec_bounded(mt_vec_add(motion->position, step));
      return;
    }
    motion->position = mt_stop_reach(parameters, &stop, motion->position, step);
    if (stop.rank == MT_STOP_MASS)
      return;
    bool is_floor = stop.normal.at[up] >= MT_FLOOR;
    if (contacts) {
      contacts->normals[contacts->count++] = stop.normal;
      contacts->grounded |= is_floor;
    }
    /* A climb was the slope's doing, and ends with it. */
    step = mt_vec_scale(climbing ? without_axis(step, up) : step, 1 - stop.fraction);
    climbing = is_floor && gait == MT_GAIT_UPRIGHT;
    mt_vec normal = felt_normal(stop.normal, step, gait, up);
    if (stop.rank < MT_STOP_WALL) {
      step.at[stop.rank % 3] = motion->velocity.at[stop.rank % 3] = 0;
    } else if (climbing) {
      step.at[up] = -mt_vec_dot(without_axis(step, up), normal) / normal.at[up];
      motion->velocity.at[up] = 0;
    } else {
      step = along_surface(step, normal);
      if (heads_into(motion->velocity, normal))
        motion->velocity = along_surface(motion->velocity, normal);
    }
    if (stops > 0 && !climbing && heads_into(step, last)) {
      step = along_crease(step, last, normal);
      motion->velocity = along_crease(motion->velocity, last, normal);
    }
    last = normal;
  }
}
