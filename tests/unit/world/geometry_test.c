/* Rays against shapes and maps, held to a march in small steps. */
#include "support/scene.h"

/* Negative inside. */
static double distance_to_form(mt_collider collider, mt_vec point) {
  mt_vec outside;
  double deepest = -INFINITY;
  for (int axis = 0; axis < 3; axis++) {
    double past = fabs(point.at[axis]) - collider.core.at[axis];
    outside.at[axis] = fmax(past, 0);
    deepest = fmax(deepest, past);
  }
  return mt_vec_length(outside) + fmin(deepest, 0) - collider.radius;
}

TEST(a_ray_meets_each_shape_at_its_first_surface) {
  const mt_collider forms[] = {
      {.radius = 1}, {mt_vec_of(0, 0, 1), 0.7}, {mt_vec_of(1, 0.5, 1.5), 0}};
  mt_random random = {1};
  int inside = 0, outside = 0;
  for (int i = 0; i < 9000; i++) {
    mt_collider collider = forms[i % 3];
    mt_ray ray = {.from = mt_scene_random_point(&random, 2.5), .range = 3};
    ray.direction = i % 7 ? mt_vec_unit(mt_scene_random_point(&random, 1)) : mt_vec_of(0, 0, -1);
    mt_impact impact;
    bool met = mt_ray_collider(&ray, collider, mt_vec_all(0), &impact);
    for (int step = 0; step < 100 * (met ? impact.distance : ray.range); step++)
      assert_true(distance_to_form(collider, mt_vec_along(ray.from, ray.direction, step / 100.0)) >
                  0);
    if (met && impact.distance == 0) {
      assert_true(distance_to_form(collider, ray.from) <= 0);
      inside++;
    } else if (met) {
      mt_vec point = mt_vec_along(ray.from, ray.direction, impact.distance);
      assert_near(distance_to_form(collider, mt_vec_along(point, impact.normal, 0.25)), 0.25, 1e-9);
      outside++;
    }
  }
  assert_true(inside > 100 && outside > 500);
}

TEST(a_tiny_ball_is_hit_from_far_away) {
  mt_ray ray = {mt_vec_of(-1e8, 0.0009, 0), mt_vec_of(1, 0, 0), 1e9};
  mt_impact impact;
  assert_true(mt_ray_collider(&ray, (mt_collider){.radius = 0.001}, mt_vec_all(0), &impact));
  ray.from.y = 0.0011;
  assert_false(mt_ray_collider(&ray, (mt_collider){.radius = 0.001}, mt_vec_all(0), &impact));
}

TEST(shapes_overlap_by_their_true_outlines) {
  mt_collider ball = {.radius = 1}, pill = {mt_vec_of(0, 0, 2), 0.5}, box = {mt_vec_all(1), 0};
  mt_vec origin = mt_vec_all(0);
  assert_true(mt_collider_overlaps(ball, origin, box, mt_vec_of(1.7, 1.7, 0)));
  assert_false(mt_collider_overlaps(ball, origin, box, mt_vec_of(1.8, 1.8, 0)));
  assert_true(mt_collider_overlaps(pill, origin, ball, mt_vec_of(1.5, 0, 2)));
  assert_false(mt_collider_overlaps(pill, origin, ball, mt_vec_of(1.5, 0, 2.1)));
  assert_true(mt_collider_overlaps(pill, origin, pill, mt_vec_of(0, 0, 5)));
  assert_false(mt_collider_overlaps(box, origin, box, mt_vec_of(0, 2.001, 0)));
}

/* Whether a point is more than `depth` into a wall, the ground or the outside. */
static bool is_buried(const mt_map *map, mt_vec point, double depth) {
  mt_box spot = {point, point}, bounds = mt_box_grown(map->bounds, mt_vec_all(depth));
  for (size_t i = 0; i < map->wall_count; i++) {
    mt_box wall = mt_box_grown(map->walls[i].box, mt_vec_all(-depth));
    if (mt_box_overlaps(&wall, &spot))
      return true;
  }
  return !mt_box_overlaps(&bounds, &spot) || point.z < mt_map_height(map, point.x, point.y) - depth;
}

TEST(a_ray_meets_a_map_at_its_first_surface) {
  mt_random random = {2};
  int hits = 0;
  for (int maps = 0; maps < 12; maps++) {
    mt_map *map = mt_scene_random_map(&random, 40, true);
    for (int i = 0; i < 150; i++) {
      mt_ray ray = {.from = mt_scene_random_point(&random, 50), .range = 90};
      ray.from.z /= 3;
      ray.direction = mt_vec_unit(mt_scene_random_point(&random, 1));
      mt_impact impact;
      bool met = mt_map_raycast(map, &ray, &impact);
      double end = met ? impact.distance : ray.range;
      for (int step = 0; step < 8 * end; step++)
        assert_false(is_buried(map, mt_vec_along(ray.from, ray.direction, step / 8.0), 1e-6));
      if (!met || end == 0)
        continue;
      mt_vec point = mt_vec_along(ray.from, ray.direction, end);
      assert_true(is_buried(map, point, -1e-6));
      assert_true(mt_vec_dot(impact.normal, ray.direction) < 0);
      assert_true(mt_map_sees(map, ray.from, point));
      hits++;
    }
    mt_map_free(map);
  }
  assert_true(hits > 500);
}

TEST(ground_is_bilinear_and_level_past_its_edge) {
  mt_map *map = mt_scene_map("{'heights': {'origin': [-2, 0], 'cell': 2, 'columns': 3, 'rows': 2,"
                             "'values': [0, 4, 0, 0, 8, 2]}}");
  assert_near(mt_map_height(map, 0, 0), 4, 0);
  assert_near(mt_map_height(map, 1, 1), 3.5, 0);
  assert_near(mt_map_height(map, 1e300, 50), 2, 0);
  assert_false(mt_map_sees(map, mt_vec_of(-5, 0, 3), mt_vec_of(5, 0, 3)));
  assert_true(mt_map_sees(map, mt_vec_of(-5, 0, 4.1), mt_vec_of(5, 0, 4.1)));
  assert_true(mt_map_sees(map, mt_vec_of(-9, 0, 0), mt_vec_of(-3, 9, 0)));
  mt_map_free(map);
}

TEST(a_bad_map_is_refused_with_its_reason) {
  static const char *const CASES[][2] = {
      {"7", "a map is a table"},
      {"{'walls': 3}", "walls must be a list"},
      {"{'walls': [{'min': [0, 0], 'max': [1, 1]}, {'min': [0, 5], 'max': [1, 1]}]}",
       "wall 2: min.y is 5, which is more than max.y, 1"},
      {"{'bounds': {'min': [0], 'max': [1, 1]}}", "bounds: min and max must each be a point"},
      {"{'bounds': {'min': [0, 0], 'max': [1e30, 1]}}", "within 1e+09"},
      {"{'heights': {'cell': 0, 'columns': 1, 'rows': 1, 'values': [1]}}", "cell must be"},
      {"{'heights': {'cell': 1, 'columns': 2, 'rows': 2, 'values': [1]}}", "need 4 values"},
      {"{'heights': {'cell': 1, 'columns': 1, 'rows': 1, 'values': ['a']}}", "must be a number"},
  };
  for (size_t i = 0; i < MT_COUNT(CASES); i++) {
    mt_buffer packed = {0};
    mt_error error;
    mt_scene_pack(CASES[i][0], &packed);
    assert_null(mt_map_parse(mt_buffer_bytes(&packed), &error));
    assert_contains(error.text, CASES[i][1]);
    mt_buffer_free(&packed);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_ray_meets_each_shape_at_its_first_surface),
      cmocka_unit_test(a_tiny_ball_is_hit_from_far_away),
      cmocka_unit_test(shapes_overlap_by_their_true_outlines),
      cmocka_unit_test(a_ray_meets_a_map_at_its_first_surface),
      cmocka_unit_test(ground_is_bilinear_and_level_past_its_edge),
      cmocka_unit_test(a_bad_map_is_refused_with_its_reason),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
