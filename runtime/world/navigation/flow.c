#include "world/navigation/flow.h"

enum {
  BUCKETS = 16, /* more than an estimate can grow by in one step */
  LOOK_AHEAD = 8,
  SEES_SOURCE = 15,
};

static const unsigned step_costs[MT_WAYS] = {MT_FLOW_STRAIGHT, MT_FLOW_STRAIGHT, MT_FLOW_STRAIGHT,
                                             MT_FLOW_STRAIGHT, MT_FLOW_DIAGONAL, MT_FLOW_DIAGONAL,
                                             MT_FLOW_DIAGONAL, MT_FLOW_DIAGONAL};

typedef MT_ARRAY(mt_cell) bucket;

typedef struct search {
  mt_chart *chart;
  mt_flow *flow;
  const mt_cell *target;
  int64_t most_cost;
  int32_t offsets[MT_WAYS]; /* from a cell's slot to its neighbours' */
  bucket buckets[BUCKETS];  /* the cells to go on from, by their estimates */
  size_t waiting;
  bool failed;
} search;

static bool is_same(mt_cell a, mt_cell b) {
  return a.column == b.column && a.row == b.row;
}

static mt_flow_cell *slot_of(mt_flow *flow, mt_cell cell) {
  int32_t column = cell.column - flow->first.column, row = cell.row - flow->first.row;
  return &flow->cells[row * flow->columns + column];
}

static unsigned estimate_of(const search *job, mt_cell cell, unsigned cost) {
  if (!job->target)
    return cost;
  int across = abs(cell.column - job->target->column), up = abs(cell.row - job->target->row);
  int slanting = across < up ? across : up;
  return cost +
         (unsigned)(MT_FLOW_DIAGONAL * slanting + MT_FLOW_STRAIGHT * (across + up - 2 * slanting));
}

static void reach_cell(search *job, mt_flow_cell *slot, mt_cell cell, unsigned cost, unsigned way) {
  *slot = (mt_flow_cell){.cost = cost, .reached = true, .way = way ^ 1};
  bucket *later = &job->buckets[estimate_of(job, cell, cost) % BUCKETS];
  job->failed |= !mt_array_push(later, cell);
  job->waiting++;
}

static void go_on_from(search *job, mt_flow_cell *slot, mt_cell cell) {
  unsigned links = mt_chart_links(job->chart, cell), cost = slot->cost;
  if (cost + MT_FLOW_DIAGONAL > job->most_cost) {
    job->flow->complete = false;
    return;
  }
  /* Most neighbours are no better off, and which ones is hard to guess. So it asks with no branch.
   */
  unsigned gains = 0;
  for (unsigned left = links; left; left &= left - 1) {
    unsigned way = (unsigned)__builtin_ctz(left);
    mt_flow_cell next = slot[job->offsets[way]];
    gains |= (unsigned)(!next.reached | (next.cost > cost + step_costs[way])) << way;
  }
  for (; gains; gains &= gains - 1) {
    unsigned way = (unsigned)__builtin_ctz(gains);
    reach_cell(job, slot + job->offsets[way], mt_cell_toward(cell, way), cost + step_costs[way],
               way);
  }
}

static void run(search *job) {
  mt_flow *flow = job->flow;
  for (unsigned way = 0; way < MT_WAYS; way++) {
    mt_cell step = mt_cell_toward((mt_cell){0, 0}, way);
    job->offsets[way] = step.row * flow->columns + step.column;
  }
  reach_cell(job, slot_of(flow, flow->source), flow->source, 0, 0);
  for (unsigned estimate = estimate_of(job, flow->source, 0); job->waiting && !job->failed;
       estimate++) {
    for (bucket *due = &job->buckets[estimate % BUCKETS]; due->count > 0; job->waiting--) {
      mt_cell cell = due->items[--due->count];
      mt_flow_cell *slot = slot_of(flow, cell);
      if (job->target && is_same(cell, *job->target))
        return;
      if (estimate_of(job, cell, slot->cost) == estimate) /* else it has since got cheaper */
        go_on_from(job, slot, cell);
    }
  }
}

mt_flow *mt_flow_create(mt_chart *chart, mt_cell source, int32_t reach, const mt_cell *target) {
  mt_cell first = {source.column > reach ? source.column - reach : 0,
                   source.row > reach ? source.row - reach : 0};
  mt_cell end = {chart->columns - source.column > reach ? source.column + reach + 1
                                                        : chart->columns,
                 chart->rows - source.row > reach ? source.row + reach + 1 : chart->rows};
  mt_flow header = {source, first, end.column - first.column, end.row - first.row, true};
  mt_flow *flow = calloc(1, sizeof *flow + mt_flow_cell_count(&header) * sizeof(mt_flow_cell));
  if (!flow)
    return NULL;
  *flow = header;
  search job = {chart, flow, target, .most_cost = (int64_t)reach * MT_FLOW_STRAIGHT};
  run(&job);
  for (size_t i = 0; i < BUCKETS; i++)
    mt_array_free(&job.buckets[i]);
  if (!job.failed)
    return flow;
  free(flow);
  return NULL;
}

mt_cell mt_flow_follow(mt_flow *flow, mt_cell cell, unsigned steps) {
  for (; steps > 0 && !is_same(cell, flow->source); steps--)
    cell = mt_cell_toward(cell, slot_of(flow, cell)->way);
  return cell;
}

mt_cell mt_flow_nearest(mt_flow *flow, mt_cell wish, unsigned most_cost) {
  const mt_flow_cell *slot = mt_flow_at(flow, wish);
  if (slot && slot->cost <= most_cost)
    return wish;
  mt_cell nearest = flow->source;
  int64_t least = INT64_MAX;
  slot = flow->cells;
  for (int32_t row = flow->first.row; row < flow->first.row + flow->rows; row++) {
    for (int32_t i = 0; i < flow->columns; i++, slot++) {
      int64_t across = flow->first.column + i - wish.column, up = row - wish.row;
      if (slot->reached && slot->cost <= most_cost && across * across + up * up < least) {
        least = across * across + up * up;
        nearest = (mt_cell){flow->first.column + i, row};
      }
    }
  }
  return nearest;
}

/* Whether the first `range` of the line is clear. */
static bool starts_clear(const mt_chart *chart, mt_spot from, mt_spot to, double range) {
  double distance = mt_spot_distance(from, to);
  if (distance > range)
    to = mt_spot_along(from, mt_spot_from_to(from, to), range / distance);
  return mt_chart_is_clear(chart, from, to);
}

/* Tries the source or so many steps, then fewer and fewer. Returns the first that is in sight. */
static unsigned look_ahead(mt_flow *flow, const mt_chart *chart, mt_spot point, mt_cell cell,
                           unsigned sight, double range, mt_cell *aim) {
  for (;; sight = sight == SEES_SOURCE ? LOOK_AHEAD : sight / 2) {
    *aim = sight == SEES_SOURCE ? flow->source : mt_flow_follow(flow, cell, sight);
    if (sight == 0 || starts_clear(chart, point, mt_chart_spot(chart, *aim), range))
      return sight;
  }
}

/* What the cell's own spot sees is remembered. The body is near that spot, so it needs to check
 * only the start of its own line. */
mt_cell mt_flow_aim(mt_flow *flow, const mt_chart *chart, mt_spot point, mt_cell cell) {
  mt_flow_cell *slot = slot_of(flow, cell);
  mt_cell aim;
  if (slot->sight == 0)
    slot->sight =
        look_ahead(flow, chart, mt_chart_spot(chart, cell), cell, SEES_SOURCE, INFINITY, &aim);
  look_ahead(flow, chart, point, cell, slot->sight, 2 * chart->size, &aim);
  return aim;
}
