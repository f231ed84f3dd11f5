/* A world of the few entities that bear on a prediction: your avatar, what can block or push it,
 * and the `predict` kinds. Each snapshot fills it afresh, and the server's own code runs it. */
#ifndef MT_CORE_LOCAL_WORLD_H
#define MT_CORE_LOCAL_WORLD_H

#include "wire/mirror.h"
#include "world/world.h"

/* One that is drawn in your avatar's time, or is pushed in every step. */
typedef struct mt_local_body {
  uint32_t id, teleports;
  bool is_drawn;
  mt_motion motion;
  mt_vec previous; /* before the last step */
  mt_vec error;    /* what is still to be drawn away */
  mt_vec steady_push;
  bool push_is_late;
} mt_local_body;

typedef MT_ARRAY(mt_local_body) mt_local_bodies;

/* All zeroes is one that isn't in use. */
typedef struct mt_local_world {
  mt_world *world; /* NULL where the avatar meets nothing but the map */
  uint32_t avatar;
  double time;
  mt_local_bodies bodies;   /* in id order */
  mt_local_bodies expected; /* as they were before the last snapshot */
} mt_local_world;

/* Call it before the schema goes. */
void mt_local_world_free(mt_local_world *local);

/* Goes back to the snapshot. Out of memory, it is left out of use. */
void mt_local_world_restart(mt_local_world *local, const mt_mirror *mirror,
                            const mt_mirror_entity *avatar);

/* One tick for all, in which `step` moves the avatar. Its motion is the caller's. */
void mt_local_world_step(mt_local_world *local, const mt_move_parameters *parameters,
                         mt_motion *avatar, mt_lua_mover *step, void *context);

/* Once the steps have been taken again: what the snapshot changed is to be drawn away. */
void mt_local_world_compare(mt_local_world *local);

/* Leaves `share` of each error. */
void mt_local_world_fade(mt_local_world *local, double share);

/* Where to draw it, `phase` of the way from one step to the next. False if it isn't predicted. */
bool mt_local_world_drawn(const mt_local_world *local, uint32_t id, double phase, mt_motion *drawn);

#endif
