/* The ground of a map: its height, and where rays meet it. */
#ifndef MT_WORLD_GROUND_H
#define MT_WORLD_GROUND_H

#include "world/map.h"

double mt_ground_height(const mt_heights *heights, double x, double y);
mt_vec mt_ground_normal(const mt_heights *heights, mt_vec point);

/* Exact: it walks the cells under the ray, and in each the clearance is a parabola. */
bool mt_ground_raycast(const mt_heights *heights, const mt_ray *ray, mt_impact *impact,
                       uint64_t *meter);

#endif
