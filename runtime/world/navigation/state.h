/* What navigation keeps in a world, for its own files. */
#ifndef MT_WORLD_NAVIGATION_STATE_H
#define MT_WORLD_NAVIGATION_STATE_H

#include "world/internal.h"
#include "world/navigation/atlas.h"
#include "world/navigation/crowd.h"
#include "world/navigation/navigation.h"

typedef struct mt_navigation {
  mt_atlas atlas;
  mt_crowd crowd;
  MT_ARRAY(mt_vec)
  open_at; /* by entity index: where its step was found to be in the open, or NaN */
  MT_ARRAY(mt_vec) path;
} mt_navigation;

/* The world's, made if need be, and up to date with its blockers. NULL when out of memory. */
mt_navigation *mt_navigation_of(mt_world *world);

#endif
