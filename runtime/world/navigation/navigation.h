/* Finding the way round walls and standing blockers, for `navigate` and `room:path`.
 *
 * A route is a pure function of the map, the blockers, the body and where it is going. What is kept
 * between ticks (atlas.h) is only a cache. Routes are flat: a wall counts if it reaches into the
 * heights that the body now takes up, and on a map with uneven ground every wall counts. */
#ifndef MT_WORLD_NAVIGATION_NAVIGATION_H
#define MT_WORLD_NAVIGATION_NAVIGATION_H

#include "world/world.h"

/* Before the movers: sets `steering.move` of each navigator to the step that it should take.
 * Returns how many go straight for their goals because the tick's effort was spent. */
size_t mt_navigation_steer(mt_world *world, double dt);

/* Whether that step is known to come near no part of the map. Its mover then needn't search the
 * walls, which would cost more than finding the route did. */
bool mt_navigation_is_in_the_open(const mt_world *world, const mt_entity *entity);

/* When the map changes, and at the end. */
void mt_navigation_forget(mt_world *world);

typedef struct mt_path_request {
  mt_vec from, to;
  double radius;
  bool nearest; /* if there is no way, go as near as there is one */
} mt_path_request;

typedef struct mt_path {
  const mt_vec *points; /* the turns after `from`, and then the end; good until the next request */
  size_t count;         /* 0 if there is no way */
} mt_path;

/* An end where the body doesn't fit stands for the nearest place where it does. False when out of
 * memory. */
bool mt_navigation_path(mt_world *world, const mt_path_request *request, mt_path *path);

#endif
