/* The server's movers, for hosts that step things of their own. */
#include "moontick_core.h"

#include "world/mover.h"

mt_core_map *mt_core_map_create(const void *description, size_t size) {
  return mt_map_parse(mt_bytes_of(description, size), NULL);
}

void mt_core_map_destroy(mt_core_map *map) {
  mt_map_free(map);
}

void mt_core_move(mt_core_mover mover, const mt_core_map *map, mt_core_step *step) {
  mt_motion motion = {.position = mt_vec_from(step->position),
                      .velocity = mt_vec_from(step->velocity)};
  mt_move_parameters parameters = {.map = map,
                                   .half = mt_vec_from(step->half),
                                   .speed = step->speed,
                                   .gravity = step->gravity,
                                   .dt = step->dt};
  mt_vec move = mt_vec_from(step->move), point = mt_vec_from(step->point);
  switch (mover) {
  case MT_CORE_WALK:
    mt_move_walk(&motion, &parameters, move);
    break;
  case MT_CORE_FLY:
    mt_move_fly(&motion, &parameters, move, step->yaw, step->pitch, step->roll);
    break;
  case MT_CORE_SEEK:
    mt_move_seek(&motion, &parameters, point);
    break;
  case MT_CORE_CLIENT:
    mt_move_client(&motion, &parameters, isnan(point.x) ? NULL : &point, move, &step->debt);
    break;
  }
  memcpy(step->position, motion.position.at, sizeof step->position);
  memcpy(step->velocity, motion.velocity.at, sizeof step->velocity);
}
