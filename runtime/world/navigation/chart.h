/* Where a body of one size can be: a grid over the obstacles, with cells as wide as the body.
 *
 * A cell is not free or blocked as a whole. It has one spot where the body fits, if there is any,
 * and is linked to the neighbours whose spots can be reached in a straight line. The spot is an
 * obstacle's corner where the cell has one, so routes are taut, and find gaps that are off the grid
 * and have no room to spare. Spots and links are worked out when first asked for. */
#ifndef MT_WORLD_NAVIGATION_CHART_H
#define MT_WORLD_NAVIGATION_CHART_H

#include "base/array.h"
#include "world/navigation/obstacle.h"

typedef MT_ARRAY(mt_obstacle) mt_obstacles;

typedef struct mt_cell {
  int32_t column, row;
} mt_cell;

/* The ways to a cell's neighbours, the four straight ones first. `way ^ 1` is the way back. */
enum { MT_WAYS = 8 };

static inline mt_cell mt_cell_toward(mt_cell cell, unsigned way) {
  static const mt_cell steps[MT_WAYS] = {{1, 0}, {-1, 0},  {0, 1},  {0, -1},
                                         {1, 1}, {-1, -1}, {1, -1}, {-1, 1}};
  return (mt_cell){cell.column + steps[way].column, cell.row + steps[way].row};
}

typedef struct mt_chart {
  mt_obstacles obstacles;
  mt_spot low, high; /* where the map's bounds let the body be */
  mt_spot origin;
  double size, per_unit; /* of a cell, and cells to a unit */
  int32_t columns, rows;
  uint32_t *filed;       /* indexes of obstacles, cell by cell and row by row */
  uint32_t *first_filed; /* for each cell and one more, where its share of those starts */
  mt_spot *spots;
  struct mt_chart_cell {
    bool surveyed, has_spot, linked;
    uint8_t links;
  } * cells;
} mt_chart;

/* Takes the obstacles, of which there must be some. NULL when out of memory. */
mt_chart *mt_chart_create(mt_obstacles *obstacles, mt_spot half, const mt_box *bounds);
void mt_chart_free(mt_chart *chart);
size_t mt_chart_memory(const mt_chart *chart);

static inline uint32_t mt_chart_index(const mt_chart *chart, mt_cell cell) {
  return (uint32_t)(cell.row * chart->columns + cell.column);
}

/* Of a cell that was located, or reached by a link. */
static inline mt_spot mt_chart_spot(const mt_chart *chart, mt_cell cell) {
  return chart->spots[mt_chart_index(chart, cell)];
}

void mt_chart_link(mt_chart *chart, mt_cell cell);

/* A bit for each way that leads on from such a cell. */
static inline unsigned mt_chart_links(mt_chart *chart, mt_cell cell) {
  const struct mt_chart_cell *known = &chart->cells[mt_chart_index(chart, cell)];
  if (!known->linked)
    mt_chart_link(chart, cell);
  return known->links;
}

/* Whether the body stays well clear of all obstacles and the bounds, anywhere between two corners.
 */
bool mt_chart_is_open(const mt_chart *chart, mt_spot a, mt_spot b);

bool mt_chart_fits(const mt_chart *chart, mt_spot point);
bool mt_chart_is_clear(const mt_chart *chart, mt_spot from, mt_spot to);

/* Moves the point to the nearest place where the body fits, and gives a cell whose spot it can go
 * straight to. False if it is so deep in walls that there is none nearby. */
bool mt_chart_locate(mt_chart *chart, mt_spot *point, mt_cell *cell);

#endif
