/* The geometry of spheres, upright capsules and boxes. All three are one thing: a box, called the
 * core, with a skin of some radius around it. A sphere's core is a point, a capsule's is an upright
 * line, along z or y, and a box has no skin. An entity's position is the centre of its shape. */
#ifndef MT_WORLD_SHAPE_H
#define MT_WORLD_SHAPE_H

#include "wire/schema.h"
#include "world/vec.h"

typedef struct mt_collider {
  mt_vec core; /* half its size on each axis */
  double radius;
} mt_collider;

/* A capsule's `height` includes its caps. */
mt_collider mt_collider_of(const mt_kind *kind, double radius);

/* Half the size of the box around it. */
static inline mt_vec mt_collider_half(mt_collider collider) {
  return mt_vec_add(collider.core, mt_vec_all(collider.radius));
}

/* Shapes that only touch count too. */
bool mt_collider_overlaps(mt_collider a, mt_vec a_at, mt_collider b, mt_vec b_at);

typedef struct mt_ray {
  mt_vec from, direction; /* the direction has length 1 */
  double range;
} mt_ray;

/* Where a ray first meets something. One that starts inside meets it at distance 0, and the normal
 * then points back along the ray. One that starts on the surface and leaves meets nothing. */
typedef struct mt_impact {
  double distance;
  mt_vec normal;
} mt_impact;

/* A box with a skin is taken to have square edges. */
bool mt_ray_collider(const mt_ray *ray, mt_collider collider, mt_vec at, mt_impact *impact);
bool mt_ray_box(const mt_ray *ray, const mt_box *box, mt_impact *impact);

/* Narrows the stretch of the ray from `*enter` to `*leave` to the part inside the box. False when
 * nothing is left. */
bool mt_ray_clip(const mt_ray *ray, const mt_box *box, double *enter, double *leave);

#endif
