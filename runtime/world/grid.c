#include "world/grid.h"

/* More than any rounding within MT_WORLD_LIMIT, so that no search misses a box that it touches. */
#define SLACK 1e-4

#define SMALLEST_CELL 0x1p-8

/* Cell coordinates wrap at this many bits. No walk is that long, so none meets a cell twice. */
enum { CELL_BITS = 19, FEWEST_BUCKETS = 16, SAMPLES = 64, BATCH = 32 };

static int64_t cell_of(const mt_grid_level *level, double coordinate) {
  double cells = coordinate / level->size;
  int64_t whole = (int64_t)cells;
  return whole - (cells < (double)whole);
}

static uint64_t cell_key(int level, int64_t x, int64_t y, int64_t z) {
  const uint64_t mask = (1u << CELL_BITS) - 1;
  return (uint64_t)level << 3 * CELL_BITS | ((uint64_t)z & mask) << 2 * CELL_BITS |
         ((uint64_t)y & mask) << CELL_BITS | ((uint64_t)x & mask);
}

/* Only the row is hashed, so that neighbours along x share a cache line. */
static uint32_t *bucket_of(const mt_grid *grid, uint64_t cell) {
  uint64_t row = (cell >> CELL_BITS) * 0x9e3779b97f4a7c15u;
  return &grid->buckets[((row >> 44 ^ row >> 24) + cell) & (grid->bucket_count - 1)];
}

/* The cell for a box, whose level is widened to cover it. */
static uint64_t admit(mt_grid *grid, const mt_box *box) {
  mt_vec center = mt_box_center(*box), half = mt_vec_subtract(box->max, center);
  double largest = mt_max(half.x, mt_max(half.y, half.z)), size = grid->size;
  int index = 0;
  for (; size < largest && index < MT_GRID_LEVELS - 1; index++)
    size *= 4;
  mt_grid_level *level = &grid->levels[index];
  if (!(grid->used >> index & 1))
    *level = (mt_grid_level){size, {center, center}, half};
  grid->used |= 1u << index;
  level->centers = mt_box_with(level->centers, center);
  level->reach = mt_vec_max(level->reach, half);
  return cell_key(index, cell_of(level, center.x), cell_of(level, center.y),
                  cell_of(level, center.z));
}

static void attach(mt_grid *grid, uint32_t number, uint64_t cell) {
  mt_grid_item *item = &grid->boxes.items[number];
  uint32_t *head = bucket_of(grid, cell);
  item->cell = cell;
  item->previous = 0;
  item->next = *head;
  if (*head)
    grid->boxes.items[*head - 1].previous = number + 1;
  *head = number + 1;
}

static void detach(mt_grid *grid, const mt_grid_item *item) {
  if (item->next)
    grid->boxes.items[item->next - 1].previous = item->previous;
  if (item->previous)
    grid->boxes.items[item->previous - 1].next = item->next;
  else
    *bucket_of(grid, item->cell) = item->next;
}

void mt_grid_refile(mt_grid *grid) {
  if (!grid->buckets)
    return;
  memset(grid->buckets, 0, grid->bucket_count * sizeof *grid->buckets);
  grid->used = 0;
  for (uint32_t number = 0; number < grid->boxes.count; number++)
    attach(grid, number, admit(grid, &grid->boxes.items[number].box));
}

static int compare_doubles(const void *a, const void *b) {
  double left = *(const double *)a, right = *(const double *)b;
  return (left > right) - (left < right);
}

/* Twice the width of the middle half of a sample, which a few far-flung boxes don't sway. */
static double spread_on(const mt_grid *grid, int axis) {
  double sample[SAMPLES];
  size_t count = grid->boxes.count < SAMPLES ? grid->boxes.count : SAMPLES;
  for (size_t i = 0; i < count; i++) {
    /* A prime stride, so that boxes laid out in rows aren't all sampled from one column. */
    size_t number = i * 1000003 % grid->boxes.count;
    sample[i] = mt_box_center(grid->boxes.items[number].box).at[axis];
  }
  qsort(sample, count, sizeof *sample, compare_doubles);
  return 2 * (sample[count * 3 / 4] - sample[count / 4]);
}

static double cells_in(mt_vec extent, double size) {
  return mt_max(extent.x / size, 1) * mt_max(extent.y / size, 1) * mt_max(extent.z / size, 1);
}

void mt_grid_tune(mt_grid *grid) {
  if (grid->boxes.count == 0)
    return;
  mt_vec spread = mt_vec_of(spread_on(grid, 0), spread_on(grid, 1), spread_on(grid, 2));
  grid->size = SMALLEST_CELL;
  while (cells_in(spread, grid->size) > (double)grid->boxes.count)
    grid->size *= 1.25;
  while (grid->bucket_count > FEWEST_BUCKETS && grid->bucket_count >= 4 * grid->boxes.count)
    grid->bucket_count /= 2;
  mt_grid_refile(grid);
}

bool mt_grid_add(mt_grid *grid, mt_box box) {
  size_t count = grid->boxes.count + 1;
  if (!mt_array_reserve(&grid->boxes, count))
    return false;
  bool crowded = 2 * count > grid->bucket_count;
  if (crowded) {
    size_t bucket_count = grid->bucket_count ? 2 * grid->bucket_count : FEWEST_BUCKETS;
    uint32_t *buckets = realloc(grid->buckets, bucket_count * sizeof *buckets);
    if (!buckets)
      return false;
    grid->buckets = buckets;
    grid->bucket_count = bucket_count;
  }
  grid->boxes.items[grid->boxes.count++].box = box;
  if (crowded)
    mt_grid_tune(grid);
  else
    attach(grid, (uint32_t)count - 1, admit(grid, &box));
  return true;
}

void mt_grid_move(mt_grid *grid, uint32_t number, mt_box box) {
  mt_grid_item *item = &grid->boxes.items[number];
  uint64_t cell = admit(grid, &box);
  item->box = box;
  if (cell != item->cell) {
    detach(grid, item);
    attach(grid, number, cell);
  }
}

void mt_grid_free(mt_grid *grid) {
  mt_array_free(&grid->boxes);
  free(grid->buckets);
  *grid = (mt_grid){0};
}

size_t mt_grid_memory(const mt_grid *grid) {
  return grid->boxes.capacity * sizeof(mt_grid_item) + grid->bucket_count * sizeof(uint32_t);
}

typedef struct search {
  const mt_grid *grid;
  mt_box region;     /* around the ray, if there is one */
  const mt_ray *ray; /* or NULL */
  mt_vec margin;
  mt_grid_visitor *visit;
  void *context;
} search;

/* Returns the effort, beyond that of a look. */
static inline unsigned consider(const search *s, uint32_t number) {
  const mt_box *box = &s->grid->boxes.items[number].box;
  if (!mt_box_overlaps(box, &s->region))
    return 0;
  if (s->ray) {
    mt_box grown = mt_box_grown(*box, s->margin);
    double enter = 0, leave = s->ray->range;
    if (!mt_ray_clip(s->ray, &grown, &enter, &leave))
      return MT_EFFORT_CLIP;
  }
  s->visit(s->context, number);
  return MT_EFFORT_TEST;
}

/* Looks at every box, if that is cheaper than looking into so many cells. */
static bool scanned_instead(const search *s, double cells) {
  size_t count = s->grid->boxes.count;
  if (2 * cells < (double)count && cells < 1 << CELL_BITS)
    return false;
  uint64_t effort = 0;
  for (uint32_t number = 0; number < count; number++)
    effort += MT_EFFORT_LOOK + consider(s, number);
  mt_effort_spend(s->grid->meter, effort);
  return true;
}

/* A block of cells on one level. Both ends belong to it. */
typedef struct block {
  int64_t low[3], high[3];
} block;

/* The cells in which a box that overlaps the region can have its centre. Returns their number. */
static double block_for(const mt_grid_level *level, mt_box region, block *cells) {
  region = mt_box_grown(region, level->reach);
  if (!mt_box_overlaps(&region, &level->centers))
    return 0;
  double count = 1;
  for (int axis = 0; axis < 3; axis++) {
    cells->low[axis] = cell_of(level, mt_max(region.min.at[axis], level->centers.min.at[axis]));
    cells->high[axis] = cell_of(level, mt_min(region.max.at[axis], level->centers.max.at[axis]));
    count *= (double)(cells->high[axis] - cells->low[axis] + 1);
  }
  return count;
}

typedef struct opened {
  uint64_t cell;
  uint32_t link;
} opened;

static void search_cells(const search *s, const opened *cells, size_t count) {
  const mt_grid_item *items = s->grid->boxes.items;
  uint64_t effort = 0;
  for (size_t i = 0; i < count; i++)
    for (uint32_t link = cells[i].link; link; link = items[link - 1].next)
      effort +=
          MT_EFFORT_LOOK + (items[link - 1].cell == cells[i].cell ? consider(s, link - 1) : 0);
  mt_effort_spend(s->grid->meter, effort);
}

/* In a large world, most of a search is waiting for memory. So cells are opened a batch at a time,
 * with no branch on what they hold, and their boxes are all on the way before one is needed. */
static void search_block(const search *s, int level, const block *cells) {
  opened batch[BATCH];
  size_t count = 0;
  uint64_t effort = 0;
  for (int64_t z = cells->low[2]; z <= cells->high[2]; z++)
    for (int64_t y = cells->low[1]; y <= cells->high[1]; y++)
      for (int64_t x = cells->low[0]; x <= cells->high[0]; x++) {
        uint64_t cell = cell_key(level, x, y, z);
        uint32_t link = *bucket_of(s->grid, cell);
        const mt_grid_item *first = &s->grid->boxes.items[link - (link > 0)];
        __builtin_prefetch(&first->box);
        __builtin_prefetch(&first->next);
        batch[count] = (opened){cell, link};
        count += link > 0;
        effort += MT_EFFORT_LOOK;
        if (count == BATCH) {
          search_cells(s, batch, count);
          count = 0;
        }
      }
  search_cells(s, batch, count);
  mt_effort_spend(s->grid->meter, effort);
}

void mt_grid_search(const mt_grid *grid, mt_box region, mt_grid_visitor *visit, void *context) {
  search s = {grid, mt_box_grown(region, mt_vec_all(SLACK)), .visit = visit, .context = context};
  block blocks[MT_GRID_LEVELS];
  uint32_t levels = 0;
  double cells = 0;
  for (uint32_t rest = grid->used; rest; rest &= rest - 1) {
    int level = __builtin_ctz(rest);
    double count = block_for(&grid->levels[level], s.region, &blocks[level]);
    levels |= (uint32_t)(count > 0) << level;
    cells += count;
  }
  if (!scanned_instead(&s, cells))
    for (; levels; levels &= levels - 1)
      search_block(&s, __builtin_ctz(levels), &blocks[__builtin_ctz(levels)]);
}

static mt_box box_of_stretch(const search *s, double enter, double leave) {
  mt_vec first = mt_vec_along(s->ray->from, s->ray->direction, enter);
  mt_vec last = mt_vec_along(s->ray->from, s->ray->direction, leave);
  return mt_box_grown(mt_box_with((mt_box){first, first}, last), s->margin);
}

/* A ray is walked one slab of cells at a time, across the axis on which it moves fastest. */
static int fastest_axis(mt_vec direction) {
  int axis = fabs(direction.y) > fabs(direction.x);
  return fabs(direction.z) > fabs(direction.at[axis]) ? 2 : axis;
}

/* At most how many cells a walk of the level looks into. */
static double walk_cost(const search *s, const mt_grid_level *level) {
  block all = {0};
  if (block_for(level, s->region, &all) == 0)
    return 0;
  int along = fastest_axis(s->ray->direction);
  mt_vec reach = mt_vec_scale(mt_vec_add(level->reach, s->margin), 2 / level->size);
  double cost = 1;
  for (int axis = 0; axis < 3; axis++) {
    double span = (double)(all.high[axis] - all.low[axis] + 1);
    double slope = fabs(s->ray->direction.at[axis] / s->ray->direction.at[along]);
    cost *= axis == along ? span : mt_min(span, slope * (1 + reach.at[along]) + reach.at[axis] + 2);
  }
  return cost;
}

static void walk_level(const search *s, int index) {
  const mt_grid_level *level = &s->grid->levels[index];
  block all = {0}, cells;
  if (block_for(level, s->region, &all) == 0)
    return;
  int axis = fastest_axis(s->ray->direction);
  double from = s->ray->from.at[axis], pace = s->ray->direction.at[axis];
  double half_slab = (level->size / 2 + level->reach.at[axis] + s->margin.at[axis]) / fabs(pace);
  for (int64_t i = 0; i <= all.high[axis] - all.low[axis]; i++) {
    int64_t slab = pace > 0 ? all.low[axis] + i : all.high[axis] - i;
    double middle = (((double)slab + 0.5) * level->size - from) / pace;
    double enter = mt_max(middle - half_slab, 0), leave = mt_min(middle + half_slab, s->ray->range);
    if (enter > s->ray->range)
      return;
    mt_effort_spend(s->grid->meter, MT_EFFORT_TEST);
    if (block_for(level, box_of_stretch(s, enter, leave), &cells) > 0) {
      cells.low[axis] = cells.high[axis] = slab;
      search_block(s, index, &cells);
    }
  }
}

void mt_grid_walk(const mt_grid *grid, const mt_ray *ray, double margin, mt_grid_visitor *visit,
                  void *context) {
  search s = {grid, .ray = ray, mt_vec_all(margin + SLACK), visit, context};
  s.region = box_of_stretch(&s, 0, ray->range);
  double cells = 0;
  for (uint32_t rest = grid->used; rest; rest &= rest - 1)
    cells += walk_cost(&s, &grid->levels[__builtin_ctz(rest)]);
  if (!scanned_instead(&s, cells))
    for (uint32_t rest = grid->used; rest; rest &= rest - 1)
      walk_level(&s, __builtin_ctz(rest));
}
