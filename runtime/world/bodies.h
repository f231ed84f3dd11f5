/* What the files that move bodies share: who meets whom, and what is noted when they do. */
#ifndef MT_WORLD_BODIES_H
#define MT_WORLD_BODIES_H

#include "world/convex.h"
#include "world/internal.h"

/* bodies.c */

/* The mover that runs: none for an entity that is gone, or rides on a parent. */
static inline mt_mover mt_body_mover(const mt_world *world, const mt_entity *entity) {
  bool rests = entity->gone || (entity->parent && mt_world_find(world, entity->parent));
  return rests ? MT_MOVER_NONE : mt_world_kind(world, entity)->mover;
}

/* 0 for one that others don't push. */
double mt_body_mass(const mt_world *world, const mt_entity *entity);

/* Whether they meet, and neither carries the other. */
bool mt_bodies_collide(const mt_world *world, const mt_entity *a, const mt_entity *b);

static inline mt_convex mt_body_convex(const mt_world *world, const mt_entity *body,
                                       const mt_entity *mover) {
  return mt_convex_of_body(mt_world_collider(world, body), body->position,
                           mt_world_collider(world, mover));
}

/* Whether nothing may move it along z. */
bool mt_body_is_level(const mt_world *world, const mt_entity *entity);

/* With what it was pushed. */
static inline mt_vec mt_body_velocity(const mt_entity *entity) {
  return mt_vec_add(entity->velocity, entity->pushed);
}

/* Trades momentum between two with a mass, if they are closing. The normal points to `a`. */
void mt_bodies_bounce(const mt_world *world, mt_entity *a, mt_entity *b, mt_vec normal);

/* For mt_world_touch, which sees only where the movers ended. */
void mt_body_note_bend(mt_world *world, mt_entity *entity, mt_vec point);
void mt_bodies_note_bump(mt_world *world, const mt_entity *a, const mt_entity *b);

/* carry.c */

/* Moves it in one straight line. A blocker takes along those on top of it and in its way. */
void mt_body_move_to(mt_world *world, mt_entity *entity, mt_vec position);

/* Where the step takes it, as far as walls and blockers allow, but for `pusher`, which may be NULL.
 */
mt_vec mt_body_nudged(mt_world *world, mt_entity *entity, mt_vec step, const mt_entity *pusher);

/* physics.c */

void mt_move_physics(mt_motion *motion, const mt_move_parameters *parameters);

/* masses.c */

/* Pushes apart those with a mass that overlap. False if the tick's effort ran out. */
bool mt_masses_separate(mt_world *world);

#endif
