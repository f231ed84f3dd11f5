/* A flow field: for each cell within some reach of a source, the way back to it, and how far that
 * is. It is a pure function of the chart, the source and the reach. */
#ifndef MT_WORLD_NAVIGATION_FLOW_H
#define MT_WORLD_NAVIGATION_FLOW_H

#include "world/navigation/chart.h"

/* Whole costs let the search keep its cells in a few buckets, with no heap and no ties to break. */
enum { MT_FLOW_STRAIGHT = 5, MT_FLOW_DIAGONAL = 7 };

typedef struct mt_flow_cell {
  unsigned cost : 24;
  unsigned reached : 1, way : 3;
  unsigned sight : 4; /* for mt_flow_aim; 0 until it is first asked */
} mt_flow_cell;

typedef struct mt_flow {
  mt_cell source;
  mt_cell first; /* of the rectangle that it has cells for */
  int32_t columns, rows;
  bool complete; /* a longer reach would find no more */
  mt_flow_cell cells[];
} mt_flow;

/* Free it with free(). `reach` is in cells, along the way. With a `target`, the search heads for
 * that and stops there, which is A*. NULL when out of memory. */
mt_flow *mt_flow_create(mt_chart *chart, mt_cell source, int32_t reach, const mt_cell *target);

static inline size_t mt_flow_cell_count(const mt_flow *flow) {
  return (size_t)flow->columns * (size_t)flow->rows;
}

/* NULL if the cell wasn't reached. */
static inline mt_flow_cell *mt_flow_at(mt_flow *flow, mt_cell cell) {
  int32_t column = cell.column - flow->first.column, row = cell.row - flow->first.row;
  if (column < 0 || column >= flow->columns || row < 0 || row >= flow->rows)
    return NULL;
  mt_flow_cell *found = &flow->cells[row * flow->columns + column];
  return found->reached ? found : NULL;
}

/* So many cells nearer to the source, or the source itself. */
mt_cell mt_flow_follow(mt_flow *flow, mt_cell cell, unsigned steps);

/* Of the cells that cost at most so much, the one that is nearest to `wish` as the crow flies. */
mt_cell mt_flow_nearest(mt_flow *flow, mt_cell wish, unsigned most_cost);

/* For a body at `point`, which was located in `cell`: a cell well along its way, for whose spot it
 * can head straight. */
mt_cell mt_flow_aim(mt_flow *flow, const mt_chart *chart, mt_spot point, mt_cell cell);

#endif
