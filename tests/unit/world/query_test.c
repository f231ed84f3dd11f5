/* Every query against a look at every entity, in worlds that keep changing. */
#include "support/scene.h"
#include "world/convex.h"

static const char KINDS[] = "{'name': 'ball'},"
                            "{'name': 'crate', 'shape': 'box', 'size': [1, 6, 0.25]},"
                            "{'name': 'ghost', 'body': 'none'},"
                            "{'name': 'pill', 'shape': 'capsule', 'height': 3},"
                            "{'name': 'zone', 'body': 'trigger', 'radius': 3}";
enum { KIND_COUNT = 5, WORLDS = 24, ROUNDS = 4, QUERIES = 40 };

typedef struct trial {
  mt_scene scene;
  mt_random random;
  mt_vec middle;
  double extent;
  bool flat;
  bool kinds[KIND_COUNT];
  uint32_t ignore[3];
  mt_pairs contacts;
  size_t results; /* so that a test can tell that it met something */
} trial;

static bool one_in(trial *t, uint64_t odds) {
  return mt_random_below(&t->random, odds) == 0;
}

static mt_vec some_point(trial *t) {
  mt_vec point = mt_scene_random_point(&t->random, one_in(t, 200) ? 2e9 : t->extent);
  if (one_in(t, 3)) /* zero is a border between cells of any size, and whole numbers make ties */
    point = mt_vec_of(round(point.x / 4) * 4, one_in(t, 2) ? 0 : round(point.y), round(point.z));
  point.z *= !t->flat;
  return mt_vec_bounded(mt_vec_add(t->middle, point));
}

static double some_size(trial *t) {
  static const double ODD[] = {0, 1e-9, 1e-3, 300, 1e6};
  return one_in(t, 60) ? ODD[mt_random_below(&t->random, MT_COUNT(ODD))]
                       : mt_random_between(&t->random, 0, t->extent / 20);
}

static mt_entity *some_entity(trial *t) {
  size_t count;
  mt_entity *entities = mt_world_entities(t->scene.world, &count);
  return &entities[mt_random_below(&t->random, count)];
}

static mt_filter some_filter(trial *t) {
  for (size_t i = 0; i < KIND_COUNT; i++)
    t->kinds[i] = !one_in(t, 3);
  for (size_t i = 0; i < MT_COUNT(t->ignore); i++)
    t->ignore[i] = some_entity(t)->id;
  return (mt_filter){one_in(t, 2) ? t->kinds : NULL, t->ignore, mt_random_below(&t->random, 4)};
}

static void churn(trial *t, int spawns) {
  mt_world *world = t->scene.world;
  for (int i = 0; i < spawns; i++) {
    uint32_t kind = (uint32_t)mt_random_below(&t->random, KIND_COUNT);
    mt_entity *entity = mt_world_spawn(world, kind, some_point(t), NULL);
    double radius = some_size(t);
    mt_world_set_radius(world, entity, one_in(t, 4) ? NULL : &radius);
  }
  for (int i = 0; i < 100; i++) {
    mt_entity *entity = some_entity(t);
    mt_vec nudge = mt_scene_random_point(&t->random, 2 * entity->radius);
    if (one_in(t, 10))
      mt_world_remove(world, entity);
    else
      mt_world_place(world, entity,
                     one_in(t, 5) ? some_point(t) : mt_vec_add(entity->position, nudge));
  }
}

static void in_many_worlds(void (*check)(trial *), int checks) {
  static const double EXTENTS[] = {0.05, 30, 200, 5000};
  size_t results = 0;
  for (uint64_t seed = 0; seed < WORLDS; seed++) {
    trial t = {mt_scene_open(KINDS, NULL), {seed}, .extent = EXTENTS[seed % 4], .flat = seed % 3};
    if (seed % 5 == 0)
      t.middle = mt_vec_of(-9e8, 7e8, 0);
    if (seed % 8 == 1)
      mt_world_set_map(t.scene.world, mt_scene_random_map(&t.random, 30, false));
    for (int round = 0; round < ROUNDS; round++) {
      churn(&t, round == 0 ? 500 : 30);
      for (int i = 0; i < checks; i++)
        check(&t);
      mt_scene_step(&t.scene);
    }
    results += t.results;
    mt_array_free(&t.contacts);
    mt_scene_close(&t.scene);
  }
  assert_true(results > (size_t)WORLDS * ROUNDS * checks);
}

static const mt_kind *kind_of(const trial *t, const mt_entity *entity) {
  return &t->scene.schema->kinds.items[entity->kind];
}

static mt_collider collider_of(const trial *t, const mt_entity *entity) {
  return mt_collider_of(kind_of(t, entity), entity->radius);
}

static bool admits(const mt_filter *filter, const mt_entity *entity) {
  bool ignored = false;
  for (size_t i = 0; i < filter->ignore_count; i++)
    ignored |= filter->ignore[i] == entity->id;
  return !entity->gone && !ignored && (!filter->kinds || filter->kinds[entity->kind]);
}

/* Entities are offered in id order, so an insertion that keeps ties in order ranks them by id. */
static void rank(mt_neighbors *list, uint32_t id, double distance) {
  assert_true(mt_array_reserve(list, list->count + 1));
  size_t at = list->count++;
  for (; at > 0 && list->items[at - 1].distance > distance; at--)
    list->items[at] = list->items[at - 1];
  list->items[at] = (mt_neighbor){id, distance};
}

static void check_region(trial *t) {
  bool box = one_in(t, 2);
  mt_vec center = some_point(t);
  mt_collider collider = {.radius = box ? 0 : 4 * some_size(t)};
  for (int axis = 0; box && axis < 3; axis++)
    collider.core.at[axis] = 4 * some_size(t);
  mt_filter filter = some_filter(t);
  mt_neighbors found = {0}, expected = {0};
  assert_true(
      box ? mt_world_query_box(t->scene.world, center, collider.core, &filter, &found)
          : mt_world_query_sphere(t->scene.world, center, collider.radius, &filter, &found));
  size_t count;
  const mt_entity *all = mt_world_entities(t->scene.world, &count);
  for (const mt_entity *entity = all; entity < all + count; entity++)
    if (admits(&filter, entity) &&
        mt_collider_overlaps(collider, center, collider_of(t, entity), entity->position))
      rank(&expected, entity->id, mt_vec_distance(center, entity->position));
  assert_int_equal(found.count, expected.count);
  for (size_t i = 0; i < expected.count; i++)
    assert_int_equal(found.items[i].entity, expected.items[i].entity);
  t->results += found.count;
  mt_array_free(&found);
  mt_array_free(&expected);
}

static void check_range(trial *t) {
  mt_vec center = some_point(t);
  double range = one_in(t, 20) ? INFINITY : 6 * some_size(t);
  mt_ids found = {0};
  assert_true(mt_world_in_range(t->scene.world, center, range, &found));
  size_t count, matched = 0;
  const mt_entity *all = mt_world_entities(t->scene.world, &count);
  for (size_t index = 0; index < count; index++)
    if (!all[index].gone && mt_vec_distance(all[index].position, center) <= range)
      assert_true(matched < found.count && found.items[matched++] == index);
  assert_int_equal(matched, found.count);
  t->results += found.count;
  mt_array_free(&found);
}

/* Its largest part is 1, so the world makes the same unit vector of it as the test does. */
static mt_vec some_direction(trial *t) {
  mt_vec direction = mt_scene_random_point(&t->random, 1);
  if (one_in(t, 3))
    direction = mt_vec_of(round(direction.x), round(direction.y), 0);
  direction.z *= !t->flat;
  direction.at[mt_random_below(&t->random, t->flat ? 2 : 3)] = one_in(t, 2) ? 1 : -1;
  return direction;
}

static void check_ray(trial *t) {
  mt_world *world = t->scene.world;
  mt_raycast cast = {.from = one_in(t, 4) ? some_entity(t)->position : some_point(t)};
  cast.direction = some_direction(t);
  cast.range = one_in(t, 10) ? INFINITY : 20 * some_size(t);
  cast.filter = some_filter(t);
  cast.rewind = one_in(t, 2);
  cast.view_tick = (double)t->scene.tick - mt_random_between(&t->random, -1, 4);

  mt_ray ray = {cast.from, mt_vec_unit(cast.direction), mt_min(cast.range, 4e9)};
  mt_impact wall, impact;
  bool walled = mt_map_raycast(mt_world_map(world), &ray, &wall);
  mt_neighbors expected = {0};
  size_t count;
  const mt_entity *all = mt_world_entities(world, &count);
  for (const mt_entity *entity = all; entity < all + count; entity++) {
    mt_vec at =
        cast.rewind ? mt_scene_position_at(world, entity, cast.view_tick) : entity->position;
    if (admits(&cast.filter, entity) && kind_of(t, entity)->body == MT_BODY_SOLID &&
        mt_ray_collider(&ray, collider_of(t, entity), at, &impact) &&
        (!walled || impact.distance < wall.distance))
      rank(&expected, entity->id, impact.distance);
  }
  if (walled)
    rank(&expected, 0, wall.distance);

  mt_hit nearest;
  mt_hits hits = {0};
  assert_true(mt_world_raycast_all(world, &cast, &hits));
  assert_int_equal(mt_world_raycast(world, &cast, &nearest), expected.count > 0);
  assert_int_equal(hits.count, expected.count);
  for (size_t i = 0; i < expected.count; i++) {
    assert_int_equal(hits.items[i].entity, expected.items[i].entity);
    assert_near(hits.items[i].distance, expected.items[i].distance, 0);
    assert_int_equal(nearest.entity, expected.items[0].entity);
  }
  cast.map_only = true;
  assert_int_equal(mt_world_raycast(world, &cast, &nearest), walled);
  t->results += hits.count;
  mt_array_free(&hits);
  mt_array_free(&expected);
}

static int compare_pairs(const void *a, const void *b) {
  const mt_pair *left = a, *right = b;
  return left->a != right->a ? (int)(left->a - right->a) : (int)(left->b - right->b);
}

/* `listed` must be the living pairs of `these` that `those` lacks. */
static void check_difference(trial *t, const mt_pairs *listed, mt_pairs these, mt_pairs those) {
  size_t matched = 0;
  MT_EACH (pair, &these)
    if (mt_world_find(t->scene.world, pair->a) && mt_world_find(t->scene.world, pair->b) &&
        !(those.count && bsearch(pair, those.items, those.count, sizeof *pair, compare_pairs)))
      assert_true(matched < listed->count && compare_pairs(pair, &listed->items[matched++]) == 0);
  assert_int_equal(matched, listed->count);
  t->results += matched;
}

static bool crosses(const trial *t, const mt_entity *a, const mt_entity *b) {
  mt_pair pair = {.a = a < b ? a->id : b->id, .b = a < b ? b->id : a->id};
  if (mt_vec_equal(a->position, a->settled) ||
      (kind_of(t, a)->body != MT_BODY_TRIGGER && kind_of(t, b)->body != MT_BODY_TRIGGER) ||
      (t->contacts.count &&
       bsearch(&pair, t->contacts.items, t->contacts.count, sizeof pair, compare_pairs)))
    return false;
  mt_convex convex = mt_convex_of_body(collider_of(t, b), mt_vec_all(0), collider_of(t, a));
  convex.inset = -2 * MT_SLACK;
  mt_vec from = mt_vec_subtract(a->settled, b->settled), normal;
  mt_vec step = mt_vec_subtract(mt_vec_subtract(a->position, b->position), from);
  return mt_convex_sweep(&convex, from, step, &(double){0}, &normal);
}

static void check_touches(trial *t) {
  mt_pairs now = {0};
  size_t count;
  const mt_entity *all = mt_world_entities(t->scene.world, &count);
  for (const mt_entity *a = all; a < all + count; a++)
    for (const mt_entity *b = a + 1; b < all + count; b++)
      if (!a->gone && !b->gone && kind_of(t, a)->body != MT_BODY_NONE &&
          kind_of(t, b)->body != MT_BODY_NONE && now.count < mt_limits_defaults().contacts &&
          (mt_collider_overlaps(collider_of(t, a), a->position, collider_of(t, b), b->position) ||
           crosses(t, a, b) || crosses(t, b, a)))
        assert_true(mt_array_push(&now, (mt_pair){.a = a->id, .b = b->id}));
  const mt_touches *touches = mt_world_touch(t->scene.world);
  check_difference(t, &touches->began, now, t->contacts);
  check_difference(t, &touches->ended, t->contacts, now);
  mt_array_free(&t->contacts);
  t->contacts = now;
}

TEST(spheres_and_boxes_match_brute_force) {
  in_many_worlds(check_region, QUERIES);
}

TEST(ranges_match_brute_force) {
  in_many_worlds(check_range, QUERIES);
}

TEST(rays_match_brute_force) {
  in_many_worlds(check_ray, 3 * QUERIES);
}

/* Among so few that have moved, a ray leaves the grid alone. A region's search then uses it. */
TEST(rays_among_a_few_match_brute_force) {
  trial t = {mt_scene_open(KINDS, NULL), {1}, .extent = 4, .flat = true};
  for (int round = 0; round < 25; round++) {
    mt_world_spawn(t.scene.world, (uint32_t)round % KIND_COUNT, some_point(&t), NULL);
    size_t count;
    mt_entity *all = mt_world_entities(t.scene.world, &count);
    for (size_t i = 0; i < count; i++)
      mt_world_place(t.scene.world, &all[i],
                     mt_vec_add(all[i].position, mt_scene_random_point(&t.random, all[i].radius)));
    for (int i = 0; i < QUERIES; i++)
      (round % 5 == 4 && i == QUERIES / 2 ? check_region : check_ray)(&t);
    mt_scene_step(&t.scene);
  }
  assert_true(t.results > 100);
  mt_scene_close(&t.scene);
}

TEST(touches_match_brute_force) {
  in_many_worlds(check_touches, 1);
}

TEST(senseless_queries_find_nothing_and_endless_ones_find_all) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  mt_scene_spawn(&scene, "ball", mt_vec_all(0));
  uint32_t far = mt_scene_spawn(&scene, "ball", mt_vec_of(INFINITY, NAN, 0));
  assert_at(mt_scene_get(&scene, far)->position, MT_WORLD_LIMIT, 0, 0);
  mt_hit hit;
  mt_raycast cast = {.from = mt_vec_of(5, 0, 0), .range = INFINITY};
  assert_false(mt_world_raycast(scene.world, &cast, &hit));
  cast.direction = mt_vec_of(1e-300, 0, 0);
  assert_true(mt_world_raycast(scene.world, &cast, &hit));
  assert_int_equal(hit.entity, far);
  cast.range = NAN;
  assert_false(mt_world_raycast(scene.world, &cast, &hit));
  mt_neighbors found = {0};
  assert_true(mt_world_query_sphere(scene.world, mt_vec_all(0), -1, NULL, &found));
  assert_int_equal(found.count, 0);
  assert_true(mt_world_query_sphere(scene.world, mt_vec_all(0), INFINITY, NULL, &found));
  assert_int_equal(found.count, 2);
  mt_array_free(&found);
  mt_scene_close(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(spheres_and_boxes_match_brute_force),
      cmocka_unit_test(ranges_match_brute_force),
      cmocka_unit_test(rays_match_brute_force),
      cmocka_unit_test(rays_among_a_few_match_brute_force),
      cmocka_unit_test(touches_match_brute_force),
      cmocka_unit_test(senseless_queries_find_nothing_and_endless_ones_find_all),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
