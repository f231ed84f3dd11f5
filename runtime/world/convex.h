/* What a mover can run into, grown by the mover's own shape, which leaves a point to move.
 *
 * Everything is built on one question: how far is a point from the surface, and which way is out?
 * A convex shape lies wholly behind the plane that the answer gives. So a point can always be moved
 * up to that plane and asked again, which finds a face at once and a round side in a few turns. */
#ifndef MT_WORLD_CONVEX_H
#define MT_WORLD_CONVEX_H

#include "world/map.h"

/* How far rounding may have carried a point past a surface that it still only touches. */
#define MT_SLACK 1e-6

typedef struct mt_convex {
  const mt_wall *wall;  /* or NULL for a body */
  mt_collider collider; /* the mover's, plus the body's */
  mt_vec center;        /* of the body */
  double inset;         /* how far the surface is moved inward */
  bool level;           /* the way out of a wall is never along z */
} mt_convex;

/* Against a wall, a round mover has a flat top and bottom. */
static inline mt_convex mt_convex_of_wall(const mt_wall *wall, mt_collider mover) {
  return (mt_convex){.wall = wall, .collider = mover};
}

static inline mt_convex mt_convex_of_body(mt_collider body, mt_vec at, mt_collider mover) {
  return (mt_convex){.collider = {mt_vec_add(body.core, mover.core), body.radius + mover.radius},
                     .center = at};
}

typedef struct mt_clearance {
  double distance; /* below 0 inside */
  mt_vec normal;
} mt_clearance;

mt_clearance mt_convex_gap(const mt_convex *convex, mt_vec point);

/* How much of the step a point takes before it meets the surface. One that only grazes meets
 * nothing, so a seam between two walls catches nothing. One that starts inside may leave, but goes
 * no deeper. */
bool mt_convex_sweep(const mt_convex *convex, mt_vec from, mt_vec step, double *fraction,
                     mt_vec *normal);

#endif
