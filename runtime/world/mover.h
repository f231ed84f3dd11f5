/* Movers, as pure functions of one tick. The server moves entities with them and clients predict
 * with them; proto/movers.json pins their results.
 *
 * Against walls and bounds, a mover is the box around its shape, and against blockers the shape
 * itself. Its lowest point rests on the ground. Each step first pushes it out of what it is in. */
#ifndef MT_WORLD_MOVER_H
#define MT_WORLD_MOVER_H

#include "world/map.h"

/* What a step changes. */
typedef struct mt_motion {
  mt_vec position, velocity;
} mt_motion;

/* What it goes by. */
typedef struct mt_move_parameters {
  const mt_map *map;
  mt_vec half; /* mt_collider_half */
  double speed, gravity, dt;
  mt_up up;
  double radius; /* by which its box is rounded against the map: a `physics` body's own, else 0 */
  /* Both NULL for one that meets the map alone. */
  struct mt_world *world;
  struct mt_entity *entity;
  /* Another moves it: it meets no masses, nor the `pusher`, if there is one. */
  bool nudged;
  const struct mt_entity *pusher;
} mt_move_parameters;

enum { MT_MOST_CONTACTS = 8 };

/* What a step met, in order. */
typedef struct mt_contacts {
  size_t count;
  mt_vec normals[MT_MOST_CONTACTS];
  bool grounded; /* one of them is a floor */
} mt_contacts;

/* Goes by its velocity, less what it runs into. It holds to slopes and to the ground as a walker
 * does, but gravity is the caller's. */
void mt_move_slide(mt_motion *motion, const mt_move_parameters *parameters, mt_contacts *contacts);

/* Whether it stands on something, and isn't on its way up. */
bool mt_move_is_grounded(const mt_motion *motion, const mt_move_parameters *parameters);

/* `move` is in world axes, and only its x and y count. With gravity a walker falls, and jumps when
 * given an upward velocity; without, it keeps to the ground, or to its z where there is none. Where
 * it falls along y, only x counts. */
void mt_move_walk(mt_motion *motion, const mt_move_parameters *parameters, mt_vec move);

/* `move` is forward, left and up, as the flyer sees them. Positive roll lifts its left side. */
void mt_move_fly(mt_motion *motion, const mt_move_parameters *parameters, mt_vec move, double yaw,
                 double pitch, double roll);

/* Straight for the goal, and never past it. With gravity it walks; without, it flies. */
void mt_move_seek(mt_motion *motion, const mt_move_parameters *parameters, mt_vec goal);

/* Goes to the position that the owner reports, or as near as walls allow. With gravity or ground,
 * height follows a walker's rules whatever is reported. With no report (NULL) it walks by `move`,
 * which is how bots drive it.
 *
 * `*debt` is how far it has lately run ahead of `speed`, and starts at 0. Reports that were held up
 * may arrive together, so the debt may reach half a second's travel. A report that would take it
 * past that is refused: the mover stays, and the result is false. */
bool mt_move_client(mt_motion *motion, const mt_move_parameters *parameters, const mt_vec *report,
                    mt_vec move, double *debt);

/* A motion that anyone can carry on: a straight line, or an arc under gravity. */
typedef struct mt_anchor {
  mt_vec position, velocity;
  double gravity; /* the entity's for a `ballistic` mover, else 0 */
  double time;    /* room time, at which it had that position and velocity */
  mt_up up;
} mt_anchor;

static inline mt_motion mt_anchor_at(const mt_anchor *anchor, double time) {
  double age = time - anchor->time;
  mt_motion motion = {mt_vec_along(anchor->position, anchor->velocity, age), anchor->velocity};
  motion.position.at[mt_up_axis(anchor->up)] -= 0.5 * anchor->gravity * age * age;
  motion.velocity.at[mt_up_axis(anchor->up)] -= anchor->gravity * age;
  return motion;
}

#endif
