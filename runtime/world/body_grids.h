/* Grids of only the blockers, and of those with the bodies that have a mass. Every step of a mover
 * searches them. The world's own grid would give many more candidates, since it has every entity,
 * with all the places to which a ray might rewind it. */
#ifndef MT_WORLD_BODY_GRIDS_H
#define MT_WORLD_BODY_GRIDS_H

#include "world/grid.h"
#include "world/world.h"

typedef enum mt_body_grid_name { MT_BLOCKERS, MT_BODIES, MT_BODY_GRIDS } mt_body_grid_name;

/* All zeroes is an empty one. */
typedef struct mt_body_grid {
  MT_ARRAY(uint32_t) entities; /* their indexes in the world */
  mt_grid grid;                /* numbered like those */
} mt_body_grid;

void mt_body_grids_free(mt_world *world);
size_t mt_body_grids_memory(const mt_world *world);

/* Of the entity that is about to become the world's last. False when out of memory. If it then
 * doesn't become that, renumber. */
bool mt_body_grids_add(mt_world *world, mt_entity *entity);
void mt_body_grids_move(mt_world *world, const mt_entity *entity);

/* After entities have gone, or changed places. */
void mt_body_grids_renumber(mt_world *world);

/* As mt_grid_search, but it visits the entities' indexes. */
void mt_body_grids_search(const mt_world *world, mt_body_grid_name name, mt_box region,
                          mt_grid_visitor *visit, void *context);

#endif
