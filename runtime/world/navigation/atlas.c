#include "world/navigation/atlas.h"

#include "world/internal.h"

enum {
  KEPT_BYTES = 16 << 20,     /* past this, what the last pass didn't use is dropped */
  EFFORT_PER_PASS = 8000000, /* in cells */
  EFFORT_PER_PAGE = 20000,   /* besides its cells */
  SIZE_STEPS = 32,
};

#define SMALLEST_HALF 0.01

static const int32_t reaches[MT_ATLAS_LEVELS] = {16, 64, 256, INT32_MAX};

/* Forgetting */

static size_t memory_of(const mt_atlas_flow *kept) {
  return sizeof *kept + mt_flow_cell_count(kept->flow) * sizeof(mt_flow_cell);
}

static void drop_flows(mt_atlas *atlas, mt_atlas_page *page, uint64_t used_before) {
  for (size_t i = 0; i < page->flows.capacity;) {
    mt_slot *slot = &page->flows.slots[i];
    mt_atlas_flow *kept = slot->key ? slot->pointer : NULL;
    if (!kept || kept->used >= used_before) {
      i++;
      continue;
    }
    atlas->memory -= memory_of(kept);
    free(kept->flow);
    free(kept);
    mt_table_remove(&page->flows, slot->key); /* which may move another into the slot */
  }
}

static void drop_unused(mt_atlas *atlas, uint64_t used_before) {
  for (size_t i = atlas->pages.count; i-- > 0;) {
    mt_atlas_page *page = atlas->pages.items[i];
    drop_flows(atlas, page, used_before);
    if (page->used >= used_before)
      continue;
    atlas->memory -= page->chart ? mt_chart_memory(page->chart) : 0;
    mt_chart_free(page->chart);
    mt_table_free(&page->flows);
    free(page);
    mt_array_remove(&atlas->pages, i);
  }
}

static void make_room(mt_atlas *atlas) {
  if (atlas->memory > KEPT_BYTES)
    drop_unused(atlas, atlas->pass > 1 ? atlas->pass - 1 : 1);
}

void mt_atlas_clear(mt_atlas *atlas) {
  drop_unused(atlas, UINT64_MAX);
  mt_array_free(&atlas->pages);
  mt_array_free(&atlas->blockers);
  mt_array_free(&atlas->tops);
  mt_array_free(&atlas->bottoms);
  atlas->surveyed = false;
}

/* What is in the way */

static bool stands(const mt_world *world, const mt_entity *entity, mt_standing *standing) {
  const mt_kind *kind = mt_world_kind(world, entity);
  if (!kind->blocks || kind->navigate || entity->gone || entity->is_avatar ||
      !mt_vec_equal(entity->velocity, mt_vec_all(0)))
    return false;
  mt_vec half = mt_collider_half(mt_world_collider(world, entity));
  *standing = (mt_standing){mt_box_around(entity->position, half), kind};
  return true;
}

static bool has_same_blockers(const mt_atlas *atlas, const mt_world *world) {
  size_t count = 0;
  mt_standing now;
  MT_EACH (entity, &world->entities) {
    if (!stands(world, entity, &now))
      continue;
    if (count == atlas->blockers.count)
      return false;
    const mt_standing *known = &atlas->blockers.items[count++];
    if (known->kind != now.kind || !mt_vec_equal(known->box.min, now.box.min) ||
        !mt_vec_equal(known->box.max, now.box.max))
      return false;
  }
  return count == atlas->blockers.count;
}

static int compare_levels(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void sort_levels(mt_levels *levels) {
  if (levels->count > 1)
    qsort(levels->items, levels->count, sizeof(double), compare_levels);
}

static bool note_height(mt_atlas *atlas, const mt_box *box) {
  return (isinf(box->max.z) || mt_array_push(&atlas->tops, box->max.z)) &&
         (isinf(box->min.z) || mt_array_push(&atlas->bottoms, box->min.z));
}

bool mt_atlas_update(mt_atlas *atlas, const mt_world *world) {
  if (atlas->surveyed && has_same_blockers(atlas, world))
    return true;
  mt_atlas_clear(atlas);
  atlas->map = world->map;
  bool good = true;
  mt_standing standing;
  MT_EACH (entity, &world->entities) {
    if (good && stands(world, entity, &standing))
      good = mt_array_push(&atlas->blockers, standing) && note_height(atlas, &standing.box);
  }
  for (size_t i = 0; good && world->map && i < world->map->wall_count; i++)
    good = note_height(atlas, &world->map->walls[i].box);
  sort_levels(&atlas->tops);
  sort_levels(&atlas->bottoms);
  atlas->surveyed = good;
  return good;
}

/* Charts */

/* The heights that a body takes up. On uneven ground it may come to any, so then it is endless. */
typedef struct span {
  double feet, head;
} span;

static span span_of(const mt_atlas *atlas, const mt_traveller *traveller) {
  if (mt_map_has_ground(atlas->map))
    return (span){-INFINITY, INFINITY};
  double half = traveller->half.z - MT_OBSTACLE_SLACK;
  return (span){traveller->z - half, traveller->z + half};
}

/* Up to one of a few sizes in each doubling, so that bodies of nearly one size share a chart. */
static double round_up(double half) {
  int exponent;
  double fraction = frexp(mt_max(half, SMALLEST_HALF), &exponent);
  return ldexp(ceil(fraction * SIZE_STEPS) / SIZE_STEPS, exponent);
}

static struct mt_page_key key_of(const mt_atlas *atlas, const mt_traveller *traveller) {
  struct mt_page_key key = {.half = {round_up(traveller->half.x), round_up(traveller->half.y)}};
  key.layer_bit = traveller->kind ? traveller->kind->layer_bit : 0;
  key.misses = traveller->kind ? traveller->kind->misses : 0;
  span body = span_of(atlas, traveller);
  MT_LOWER_BOUND(key.below, atlas->tops.count, atlas->tops.items[key.below] <= body.feet);
  MT_LOWER_BOUND(key.above, atlas->bottoms.count, atlas->bottoms.items[key.above] < body.head);
  key.above = atlas->bottoms.count - key.above;
  return key;
}

static bool is_same_key(const struct mt_page_key *a, const struct mt_page_key *b) {
  return a->half.x == b->half.x && a->half.y == b->half.y && a->layer_bit == b->layer_bit &&
         a->misses == b->misses && a->below == b->below && a->above == b->above;
}

static bool add_obstacle(mt_obstacles *obstacles, const mt_wall *wall, mt_spot half, span body) {
  bool is_passed = wall->one_way || wall->box.max.z <= body.feet || wall->box.min.z >= body.head;
  return is_passed || mt_array_push(obstacles, mt_obstacle_of(wall, half));
}

static bool draw_chart(const mt_atlas *atlas, mt_atlas_page *page, const mt_traveller *traveller) {
  const mt_kind *kind = traveller->kind;
  const mt_map *map = !kind || mt_kind_meets_map(kind) ? atlas->map : NULL;
  span body = span_of(atlas, traveller);
  mt_obstacles obstacles = {0};
  bool good = true;
  for (size_t i = 0; good && map && i < map->wall_count; i++)
    good = add_obstacle(&obstacles, &map->walls[i], page->key.half, body);
  MT_EACH (blocker, &atlas->blockers) {
    if (good && (!kind || mt_kinds_meet(kind, blocker->kind)))
      good = add_obstacle(&obstacles, &(mt_wall){.box = blocker->box}, page->key.half, body);
  }
  if (!good || obstacles.count == 0) {
    mt_array_free(&obstacles);
    return good;
  }
  mt_box bounds = map ? map->bounds : mt_box_around(mt_vec_all(0), mt_vec_all(INFINITY));
  page->chart = mt_chart_create(&obstacles, page->key.half, &bounds);
  return page->chart != NULL;
}

static mt_atlas_page *find_page(const mt_atlas *atlas, const struct mt_page_key *key) {
  MT_EACH (page, &atlas->pages) {
    if (is_same_key(&(*page)->key, key))
      return *page;
  }
  return NULL;
}

static mt_atlas_page *add_page(mt_atlas *atlas, const mt_traveller *traveller) {
  make_room(atlas);
  mt_atlas_page *page = calloc(1, sizeof *page);
  if (!page)
    return NULL;
  page->key = key_of(atlas, traveller);
  if (!mt_array_reserve(&atlas->pages, atlas->pages.count + 1) ||
      !draw_chart(atlas, page, traveller)) {
    free(page);
    return NULL;
  }
  atlas->memory += page->chart ? mt_chart_memory(page->chart) : 0;
  atlas->pages.items[atlas->pages.count++] = page;
  return page;
}

mt_atlas_page *mt_atlas_page_for(mt_atlas *atlas, const mt_traveller *traveller) {
  struct mt_page_key key = key_of(atlas, traveller);
  mt_atlas_page *page = find_page(atlas, &key);
  return page ? page : add_page(atlas, traveller);
}

/* Passes */

void mt_atlas_begin_pass(mt_atlas *atlas) {
  atlas->pass++;
  atlas->effort = 0;
}

mt_atlas_page *mt_atlas_use_page(mt_atlas *atlas, const mt_traveller *traveller) {
  struct mt_page_key key = key_of(atlas, traveller);
  mt_atlas_page *page = find_page(atlas, &key);
  if (page && page->used == atlas->pass)
    return page;
  if (atlas->effort > EFFORT_PER_PASS || !(page = page ? page : add_page(atlas, traveller)))
    return NULL;
  page->used = atlas->pass;
  atlas->effort += EFFORT_PER_PAGE;
  if (page->chart)
    atlas->effort += (uint64_t)page->chart->columns * (uint64_t)page->chart->rows;
  return page;
}

/* The middle of the source's square on the next level's grid, or as near to it as is near. */
static mt_cell next_source_of(mt_flow *flow, int level) {
  int32_t square = reaches[level] / 2;
  mt_cell middle = {flow->source.column / square * square + square / 2,
                    flow->source.row / square * square + square / 2};
  return mt_flow_nearest(flow, middle, (unsigned)(square * MT_FLOW_STRAIGHT));
}

static mt_atlas_flow *add_flow(mt_atlas *atlas, mt_atlas_page *page, uint64_t key, mt_cell source,
                               int level) {
  make_room(atlas);
  mt_atlas_flow *kept = calloc(1, sizeof *kept);
  mt_flow *flow = kept ? mt_flow_create(page->chart, source, reaches[level], NULL) : NULL;
  mt_slot *slot = flow ? mt_table_put(&page->flows, key) : NULL;
  if (!slot) {
    free(flow);
    free(kept);
    return NULL;
  }
  *kept = (mt_atlas_flow){flow, flow->complete ? source : next_source_of(flow, level), 0};
  atlas->memory += memory_of(kept);
  slot->pointer = kept;
  return kept;
}

mt_atlas_flow *mt_atlas_use_flow(mt_atlas *atlas, mt_atlas_page *page, mt_cell source, int level) {
  uint64_t key = (uint64_t)mt_chart_index(page->chart, source) * MT_ATLAS_LEVELS + level + 1;
  mt_atlas_flow *kept = mt_table_pointer(&page->flows, key);
  if (kept && kept->used == atlas->pass)
    return kept;
  if (atlas->effort > EFFORT_PER_PASS ||
      !(kept = kept ? kept : add_flow(atlas, page, key, source, level)))
    return NULL;
  kept->used = atlas->pass;
  atlas->effort += mt_flow_cell_count(kept->flow);
  return kept;
}
