/* Moving among walls and blockers: what the movers are made of. Private to world/. */
#ifndef MT_WORLD_SLIDE_H
#define MT_WORLD_SLIDE_H

#include "world/bodies.h"

/* Within this of the ground counts as standing on it. Clients start from rounded positions. */
#define MT_FOOTING 0.02

/* What a mover is against the map. */
static inline mt_collider mt_slide_collider(const mt_move_parameters *parameters) {
  return (mt_collider){mt_vec_subtract(parameters->half, mt_vec_all(parameters->radius)),
                       parameters->radius};
}

/* Where the centre may be. Bounds that are too narrow for the mover hold it in their middle. */
static inline mt_box mt_slide_room(const mt_map *map, mt_vec half) {
  mt_box room = mt_box_grown(map->bounds, mt_vec_scale(half, -1));
  for (int axis = 0; axis < 3; axis++)
    if (room.min.at[axis] > room.max.at[axis])
      room.min.at[axis] = room.max.at[axis] =
          (map->bounds.min.at[axis] + map->bounds.max.at[axis]) / 2;
  return room;
}

/* The least z of the centre; endlessly low with no ground. */
static inline double mt_slide_ground(const mt_move_parameters *parameters, mt_vec at) {
  if (!mt_map_has_ground(parameters->map))
    return -INFINITY;
  return mt_map_height(parameters->map, at.x, at.y) + parameters->half.z;
}

/* stop.c */

/* A lower one settles a tie. Below MT_STOP_WALL it is the axis of a box's face, plus 3 for an edge
 * met exactly, and the mover goes exactly to `face` on that axis. */
enum { MT_STOP_NONE = -1, MT_STOP_WALL = 6, MT_STOP_BLOCKER, MT_STOP_MASS };

typedef struct mt_stop {
  double fraction; /* of the step */
  int rank;
  double face;
  mt_vec normal;
  mt_entity *body; /* or NULL for the map */
} mt_stop;

/* The first thing in the way. No result depends on the order of the walls or of the grid. */
mt_stop mt_stop_find(const mt_move_parameters *parameters, mt_vec from, mt_vec step);

/* Where the step ends. It notes the contact for `touch`. */
mt_vec mt_stop_reach(const mt_move_parameters *parameters, const mt_stop *stop, mt_vec from,
                     mt_vec step);

/* slide.c */

typedef enum mt_gait {
  MT_GAIT_FREE,
  MT_GAIT_LEVEL,   /* nothing turns it along z */
  MT_GAIT_UPRIGHT, /* it stands and walks on slopes, and can't climb steep ones */
} mt_gait;

/* Moves by `step` along what it meets, which also stops the velocity. `contacts` may be NULL. */
void mt_slide(mt_motion *motion, const mt_move_parameters *parameters, mt_vec step, mt_gait gait,
              mt_contacts *contacts);

/* push_out.c */

/* A near place that is inside the bounds and in no wall, and in no blocker if walls leave room for
 * that; `at` itself if it is such a place. With `level`, z stays as it is. */
mt_vec mt_push_out(const mt_move_parameters *parameters, mt_vec at, bool level);

#endif
