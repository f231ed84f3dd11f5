#include "world/navigation/chart.h"

enum {
  /* Past either of these, cells grow, and narrow gaps may be missed. */
  MOST_CELLS = 1100000,
  MOST_FILED = 4000000,
  MARGIN_CELLS = 2, /* around the obstacles, for going round the outermost */
  SEARCH_RINGS = 16,
};

static int32_t column_of(const mt_chart *chart, double x) {
  return (int32_t)mt_clamp((x - chart->origin.x) * chart->per_unit, 0, chart->columns - 1);
}

static int32_t row_of(const mt_chart *chart, double y) {
  return (int32_t)mt_clamp((y - chart->origin.y) * chart->per_unit, 0, chart->rows - 1);
}

/* The nearest, for a point outside the grid. */
static mt_cell cell_of(const mt_chart *chart, mt_spot point) {
  return (mt_cell){column_of(chart, point.x), row_of(chart, point.y)};
}

static bool is_on_grid(const mt_chart *chart, mt_cell cell) {
  return cell.column >= 0 && cell.column < chart->columns && cell.row >= 0 &&
         cell.row < chart->rows;
}

static mt_spot within_bounds(const mt_chart *chart, mt_spot point) {
  return (mt_spot){mt_clamp(point.x, chart->low.x, chart->high.x),
                   mt_clamp(point.y, chart->low.y, chart->high.y)};
}

static size_t cell_count(const mt_chart *chart) {
  return (size_t)chart->columns * (size_t)chart->rows;
}

/* Making one */

/* Sets the grid for cells of `chart->size`, and returns how many entries the obstacles would take
 * in it; infinity if it has too many cells. */
static double lay_grid(mt_chart *chart) {
  mt_spot min = {INFINITY, INFINITY}, max = {-INFINITY, -INFINITY};
  MT_EACH (obstacle, &chart->obstacles) {
    min = (mt_spot){mt_min(min.x, obstacle->min.x), mt_min(min.y, obstacle->min.y)};
    max = (mt_spot){mt_max(max.x, obstacle->max.x), mt_max(max.y, obstacle->max.y)};
  }
  mt_spot diagonal = {chart->size, chart->size};
  min = within_bounds(chart, mt_spot_along(min, diagonal, -MARGIN_CELLS));
  max = within_bounds(chart, mt_spot_along(max, diagonal, MARGIN_CELLS));
  chart->origin = mt_spot_along(min, diagonal, -0.5);
  chart->per_unit = 1 / chart->size;
  double columns = floor((max.x - chart->origin.x) * chart->per_unit) + 1;
  double rows = floor((max.y - chart->origin.y) * chart->per_unit) + 1;
  if (columns * rows > MOST_CELLS)
    return INFINITY;
  chart->columns = (int32_t)columns;
  chart->rows = (int32_t)rows;
  double filed = 0;
  MT_EACH (obstacle, &chart->obstacles) {
    mt_cell first = cell_of(chart, obstacle->min), last = cell_of(chart, obstacle->max);
    filed += (last.column - first.column + 1.0) * (last.row - first.row + 1.0);
  }
  return filed;
}

/* A counting sort: one pass counts each cell's obstacles, and the other fills from the ends. */
static void file_obstacles(mt_chart *chart, bool counting) {
  for (uint32_t index = 0; index < chart->obstacles.count; index++) {
    const mt_obstacle *obstacle = &chart->obstacles.items[index];
    mt_cell first = cell_of(chart, obstacle->min), last = cell_of(chart, obstacle->max);
    for (mt_cell cell = first; cell.row <= last.row; cell.row++) {
      for (cell.column = first.column; cell.column <= last.column; cell.column++) {
        uint32_t *start = &chart->first_filed[mt_chart_index(chart, cell)];
        if (counting)
          ++*start;
        else
          chart->filed[--*start] = index;
      }
    }
  }
}

mt_chart *mt_chart_create(mt_obstacles *obstacles, mt_spot half, const mt_box *bounds) {
  mt_chart *chart = calloc(1, sizeof *chart);
  if (!chart) {
    mt_array_free(obstacles);
    return NULL;
  }
  chart->obstacles = *obstacles;
  chart->low = mt_spot_along(mt_spot_of(bounds->min), half, 1);
  chart->high = mt_spot_along(mt_spot_of(bounds->max), half, -1);
  chart->size = 2 * mt_min(half.x, half.y);
  double filed;
  while ((filed = lay_grid(chart)) > MOST_FILED + 4.0 * (double)obstacles->count)
    chart->size *= 1.25;

  size_t count = cell_count(chart);
  chart->filed = calloc((size_t)filed + 1, sizeof *chart->filed);
  chart->first_filed = calloc(count + 1, sizeof *chart->first_filed);
  chart->spots = calloc(count + 1, sizeof *chart->spots);
  chart->cells = calloc(count + 1, sizeof *chart->cells);
  if (!chart->filed || !chart->first_filed || !chart->spots || !chart->cells) {
    mt_chart_free(chart);
    return NULL;
  }
  file_obstacles(chart, true);
  for (size_t i = 1; i <= count; i++)
    chart->first_filed[i] += chart->first_filed[i - 1];
  file_obstacles(chart, false);
  return chart;
}

void mt_chart_free(mt_chart *chart) {
  if (!chart)
    return;
  mt_array_free(&chart->obstacles);
  free(chart->filed);
  free(chart->first_filed);
  free(chart->spots);
  free(chart->cells);
  free(chart);
}

size_t mt_chart_memory(const mt_chart *chart) {
  size_t count = cell_count(chart);
  return sizeof *chart + chart->obstacles.capacity * sizeof(mt_obstacle) +
         chart->first_filed[count] * sizeof(uint32_t) +
         count * (sizeof(uint32_t) + sizeof *chart->spots + sizeof *chart->cells);
}

/* Lines */

/* Whether an obstacle in a run of cells, from index `first` to `last`, blocks the line. */
static inline bool run_blocks(const mt_chart *chart, uint32_t first, uint32_t last, mt_spot from,
                              mt_spot to) {
  for (uint32_t i = chart->first_filed[first]; i < chart->first_filed[last + 1]; i++)
    if (mt_obstacle_blocks(&chart->obstacles.items[chart->filed[i]], from, to))
      return true;
  return false;
}

bool mt_chart_is_clear(const mt_chart *chart, mt_spot from, mt_spot to) {
  mt_cell at = cell_of(chart, from), end = cell_of(chart, to);
  int32_t up = end.row > at.row ? 1 : -1;
  double slope = at.row == end.row ? 0 : (to.x - from.x) / (to.y - from.y);
  double edge = chart->origin.y + (at.row + (up > 0)) * chart->size;
  double x = from.x + (edge - from.y) * slope; /* where the line leaves the row */
  for (;; at.row += up) {
    int32_t leaves = at.row == end.row ? end.column : column_of(chart, x);
    uint32_t a = mt_chart_index(chart, at), b = mt_chart_index(chart, (mt_cell){leaves, at.row});
    if (run_blocks(chart, a < b ? a : b, a < b ? b : a, from, to))
      return false;
    if (at.row == end.row)
      return true;
    at.column = leaves;
    x += up * slope * chart->size;
  }
}

bool mt_chart_is_open(const mt_chart *chart, mt_spot a, mt_spot b) {
  double margin = 10 * MT_OBSTACLE_SLACK;
  mt_spot min = {mt_min(a.x, b.x) - margin, mt_min(a.y, b.y) - margin};
  mt_spot max = {mt_max(a.x, b.x) + margin, mt_max(a.y, b.y) + margin};
  bool open = min.x > chart->low.x && min.y > chart->low.y && max.x < chart->high.x &&
              max.y < chart->high.y;
  mt_cell first = cell_of(chart, min), last = cell_of(chart, max);
  for (int32_t row = first.row; open && row <= last.row; row++) {
    const uint32_t *starts = &chart->first_filed[mt_chart_index(chart, (mt_cell){0, row})];
    for (uint32_t i = starts[first.column]; i < starts[last.column + 1]; i++) {
      const mt_obstacle *near = &chart->obstacles.items[chart->filed[i]];
      open &= (max.x < near->min.x) | (min.x > near->max.x) | (max.y < near->min.y) |
              (min.y > near->max.y);
    }
  }
  return open;
}

/* Spots */

bool mt_chart_fits(const mt_chart *chart, mt_spot point) {
  uint32_t index = mt_chart_index(chart, cell_of(chart, point));
  return point.x >= chart->low.x && point.x <= chart->high.x && point.y >= chart->low.y &&
         point.y <= chart->high.y && !run_blocks(chart, index, index, point, point);
}

static bool fits_in(const mt_chart *chart, uint32_t index, mt_spot point) {
  return mt_chart_index(chart, cell_of(chart, point)) == index && mt_chart_fits(chart, point);
}

static bool find_corner(const mt_chart *chart, uint32_t index, mt_spot *corner) {
  for (uint32_t i = chart->first_filed[index]; i < chart->first_filed[index + 1]; i++) {
    const mt_obstacle *obstacle = &chart->obstacles.items[chart->filed[i]];
    for (uint32_t k = 0; k < mt_obstacle_corner_count(obstacle); k++) {
      *corner = mt_obstacle_corner(obstacle, k);
      if (fits_in(chart, index, *corner))
        return true;
    }
  }
  return false;
}

/* Moves a point where the body doesn't fit to the nearest edge where it does. */
static bool push_out(const mt_chart *chart, mt_spot *point, bool stay_in_cell) {
  mt_spot from = *point;
  uint32_t index = mt_chart_index(chart, cell_of(chart, from));
  double shortest = INFINITY;
  for (uint32_t i = chart->first_filed[index]; i < chart->first_filed[index + 1]; i++) {
    const mt_obstacle *obstacle = &chart->obstacles.items[chart->filed[i]];
    for (uint32_t edge = 0; edge < mt_obstacle_edge_count(obstacle); edge++) {
      mt_spot out = mt_obstacle_onto_edge(obstacle, edge, from);
      double distance = mt_spot_distance(from, out);
      if (distance < shortest &&
          (stay_in_cell ? fits_in(chart, index, out) : mt_chart_fits(chart, out))) {
        shortest = distance;
        *point = out;
      }
    }
  }
  return shortest < INFINITY;
}

static bool has_spot(mt_chart *chart, mt_cell cell) {
  uint32_t index = mt_chart_index(chart, cell);
  struct mt_chart_cell *known = &chart->cells[index];
  if (known->surveyed)
    return known->has_spot;
  mt_spot *spot = &chart->spots[index];
  known->surveyed = true;
  known->has_spot = find_corner(chart, index, spot);
  if (!known->has_spot) {
    mt_spot middle = {cell.column + 0.5, cell.row + 0.5};
    *spot = within_bounds(chart, mt_spot_along(chart->origin, middle, chart->size));
    known->has_spot = mt_chart_fits(chart, *spot) || push_out(chart, spot, true);
  }
  return known->has_spot;
}

static bool is_empty(const mt_chart *chart, uint32_t index) {
  return chart->first_filed[index] == chart->first_filed[index + 1];
}

static bool is_linked(const mt_chart *chart, uint32_t index, uint32_t other, unsigned way) {
  if (chart->cells[other].linked)
    return chart->cells[other].links >> (way ^ 1) & 1;
  if (is_empty(chart, index) && is_empty(chart, other))
    return true;
  /* Always from the same end, so that rounding can't make the answer depend on who asked first. */
  return mt_chart_is_clear(chart, chart->spots[index < other ? index : other],
                           chart->spots[index < other ? other : index]);
}

void mt_chart_link(mt_chart *chart, mt_cell cell) {
  uint32_t index = mt_chart_index(chart, cell);
  struct mt_chart_cell *known = &chart->cells[index];
  for (unsigned way = 0; way < MT_WAYS; way++) {
    mt_cell next = mt_cell_toward(cell, way);
    if (is_on_grid(chart, next) && has_spot(chart, next) &&
        is_linked(chart, index, mt_chart_index(chart, next), way))
      known->links |= (uint8_t)(1u << way);
  }
  known->linked = true;
}

/* The cell with the nearest spot among those `ring` cells from the point's own. */
static bool find_in_ring(mt_chart *chart, mt_spot point, int32_t ring, bool must_see,
                         mt_cell *found) {
  mt_cell own = cell_of(chart, point);
  double shortest = INFINITY;
  for (int32_t up = -ring; up <= ring; up++) {
    for (int32_t side = -ring; side <= ring; side += abs(up) == ring ? 1 : 2 * ring) {
      mt_cell cell = {own.column + side, own.row + up};
      if (!is_on_grid(chart, cell) || !has_spot(chart, cell))
        continue;
      mt_spot spot = mt_chart_spot(chart, cell);
      double distance = mt_spot_distance(point, spot);
      if (distance < shortest && (!must_see || mt_chart_is_clear(chart, point, spot))) {
        shortest = distance;
        *found = cell;
      }
    }
  }
  return shortest < INFINITY;
}

bool mt_chart_locate(mt_chart *chart, mt_spot *point, mt_cell *cell) {
  *point = within_bounds(chart, *point);
  *cell = cell_of(chart, *point);
  if (is_empty(chart, mt_chart_index(chart, *cell)))
    return has_spot(chart, *cell);
  if (mt_chart_fits(chart, *point) || push_out(chart, point, false))
    return find_in_ring(chart, *point, 0, true, cell) ||
           find_in_ring(chart, *point, 1, true, cell) || find_in_ring(chart, *point, 2, true, cell);
  for (int32_t ring = 0; ring <= SEARCH_RINGS; ring++) {
    if (find_in_ring(chart, *point, ring, false, cell)) {
      *point = mt_chart_spot(chart, *cell);
      return true;
    }
  }
  return false;
}
