/* Worlds that a script might build by mistake, in which everything is near everything else. */
#ifndef MT_TESTS_SUPPORT_HEAPS_H
#define MT_TESTS_SUPPORT_HEAPS_H

#include "support/scene.h"

typedef struct mt_heap {
  const char *name, *kinds; /* the one kind is called "it" */
  double extent;            /* they lie within this of the origin, at z = 0 */
  double radius;            /* 0 for the kind's */
  bool diagonal;            /* they lie along x = y */
  bool chained;             /* each is the parent of the one before */
  int walls;                /* heaped at x = 1000 */
  int ground;               /* points in a row of flat ground, just below */
} mt_heap;

/* Each entity heads along +x. */
mt_scene mt_heap_open(const mt_heap *heap, int count);

#endif
