/* The spatial hash: a set of boxes, numbered from 0, that can be searched by region and by ray.
 *
 * Each box is filed once, under the cell that holds its centre, on the first of several levels
 * whose cells are large enough for it. A search widens itself by the largest box of each level.
 * Moving a box is therefore a relink at most, and allocates nothing. The cell size follows the
 * density of the boxes, so a world in pixels works as well as one in metres.
 *
 * A search visits each box once, in an order that depends on history, and may visit boxes that it
 * narrowly misses: callers make the exact test and sort. Where walking cells would cost more than
 * looking at every box, it does that instead. */
#ifndef MT_WORLD_GRID_H
#define MT_WORLD_GRID_H

#include "base/array.h"
#include "world/effort.h"
#include "world/shape.h"

enum { MT_GRID_LEVELS = 22 };

typedef struct mt_grid_item {
  mt_box box;
  uint64_t cell;           /* its level and coordinates, packed */
  uint32_t next, previous; /* in its bucket; 1 more than an item's number, or 0 */
} mt_grid_item;

/* The extents only grow until the next rebuild, which costs time but never a result. */
typedef struct mt_grid_level {
  double size;    /* of a cell */
  mt_box centers; /* around all of its boxes' centres */
  mt_vec reach;   /* half of its largest box, on each axis */
} mt_grid_level;

/* All zeroes is an empty one. */
typedef struct mt_grid {
  MT_ARRAY(mt_grid_item) boxes;
  uint32_t *buckets;
  size_t bucket_count; /* a power of two */
  double size;         /* of the smallest cells */
  uint32_t used;       /* a bit for each level that has had a box */
  uint64_t *meter;     /* counts the effort of searches; or NULL */
  mt_grid_level levels[MT_GRID_LEVELS];
} mt_grid;

void mt_grid_free(mt_grid *grid);
size_t mt_grid_memory(const mt_grid *grid);

/* The box gets the next number. False when out of memory. */
bool mt_grid_add(mt_grid *grid, mt_box box);
void mt_grid_move(mt_grid *grid, uint32_t number, mt_box box);

/* Files every box anew, after the caller has rearranged `boxes`. */
void mt_grid_refile(mt_grid *grid);

/* The same, with a cell size that suits the boxes as they lie now. That leaves no trace of history:
 * two grids of the same boxes then search in the same order, with the same effort. */
void mt_grid_tune(mt_grid *grid);

typedef void mt_grid_visitor(void *context, uint32_t number);

void mt_grid_search(const mt_grid *grid, mt_box region, mt_grid_visitor *visit, void *context);

/* Visits the boxes within `margin` of the ray. The visitor may shorten the ray meanwhile. */
void mt_grid_walk(const mt_grid *grid, const mt_ray *ray, double margin, mt_grid_visitor *visit,
                  void *context);

#endif
