#include "support/scene.h"
#include "world/polygon.h"
#include "world/slide.h"

enum { MOST = 40 };

typedef struct star {
  mt_corner points[MOST];
  size_t count;
  mt_map *map;
} star;

/* Spiky, and so far from convex. Every other one runs clockwise. */
static star random_star(mt_random *random) {
  star made = {.count = 5 + mt_random_below(random, MOST - 5)};
  double way = mt_random_below(random, 2) ? 1 : -1;
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'bounds': {'min': [-14, -14], 'max': [14, 14]}, 'walls': [{'min': [8, "
                          "-2], 'max': [11, 2]}], 'polygons': [{'points': [");
  for (size_t i = 0; i < made.count; i++) {
    double angle = way * 2 * M_PI * (double)i / (double)made.count;
    double reach = mt_random_between(random, 1, 10);
    made.points[i] = (mt_corner){reach * cos(angle), reach * sin(angle)};
    mt_buffer_printf(&json, "%s[%.17g, %.17g]", i ? "," : "", made.points[i].x, made.points[i].y);
  }
  mt_buffer_printf(&json, "]}]}");
  made.map = mt_scene_map(mt_buffer_text(&json));
  mt_buffer_free(&json);
  return made;
}

/* By the outline as given, which knows nothing of pieces. */
static bool is_inside(const star *shape, mt_vec at) {
  bool inside = false;
  for (size_t i = 0; i < shape->count; i++) {
    mt_corner a = shape->points[i], b = shape->points[(i + 1) % shape->count];
    inside ^= (a.y > at.y) != (b.y > at.y) && at.x < a.x + (b.x - a.x) * (at.y - a.y) / (b.y - a.y);
  }
  return inside || (at.x > 8 && at.x < 11 && fabs(at.y) < 2);
}

static mt_vec random_flat(mt_random *random, double extent) {
  mt_vec point = mt_scene_random_point(random, extent);
  return mt_vec_of(point.x, point.y, 0);
}

TEST(rays_meet_a_polygon_exactly_at_its_outline) {
  mt_random random = {1};
  for (int stars = 0; stars < 100; stars++) {
    star shape = random_star(&random);
    for (int rays = 0; rays < 100; rays++) {
      mt_ray ray = {random_flat(&random, 13), mt_vec_unit(random_flat(&random, 1)), 100};
      mt_impact impact;
      assert_true(mt_map_raycast(shape.map, &ray, &impact));
      assert_int_equal(impact.distance == 0, is_inside(&shape, ray.from));
      for (int i = 0; i < 20 && impact.distance > 0; i++)
        assert_false(is_inside(
            &shape, mt_vec_along(ray.from, ray.direction, impact.distance * (i + 0.999) / 20)));
      mt_vec past = mt_vec_along(ray.from, ray.direction, impact.distance + 1e-7);
      assert_true(is_inside(&shape, past) || fabs(past.x) > 14 || fabs(past.y) > 14);
    }
    mt_map_free(shape.map);
  }
}

static void assert_clear_of(const star *shape, const mt_entity *body, bool round) {
  for (int i = 0; i < 16; i++) {
    mt_vec way = mt_vec_facing(i * M_PI / 8, 0);
    double reach = (body->radius - 1e-5) / (round ? 1 : mt_max(fabs(way.x), fabs(way.y)));
    assert_false(is_inside(shape, mt_vec_along(body->position, way, reach)));
  }
  assert_true(fabs(body->position.x) <= 14 && fabs(body->position.y) <= 14);
  assert_true(body->position.z == 0);
}

TEST(no_body_ends_inside_a_wall) {
  mt_random random = {2};
  for (int stars = 0; stars < 30; stars++) {
    mt_scene scene = mt_scene_open("{'name': 'ball', 'physics': true, 'mass': 1, 'bounce': 1},"
                                   "{'name': 'man', 'mover': 'walk', 'speed': 40, 'mass': 5},"
                                   "{'name': 'ram', 'blocks': true, 'shape': 'box', 'radius': 2}",
                                   NULL);
    star shape = random_star(&random);
    mt_world_set_map(scene.world, shape.map);
    uint32_t ram = mt_scene_spawn(&scene, "ram", mt_vec_of(0, 12, 0));
    for (int i = 0; i < 16; i++)
      mt_scene_spawn(&scene, i % 2 ? "ball" : "man", random_flat(&random, 13));
    for (int tick = 0; tick < 40; tick++) {
      mt_world_place(scene.world, mt_scene_get(&scene, ram),
                     mt_vec_scale(mt_vec_facing(tick * 0.2, 0), 11));
      for (uint32_t id = ram + 1; id <= ram + 16; id++) {
        mt_scene_get(&scene, id)->steering.move = random_flat(&random, 1);
        if (mt_random_below(&random, 8) == 0)
          mt_world_push(scene.world, mt_scene_get(&scene, id), random_flat(&random, id * id));
      }
      mt_scene_step(&scene);
      for (uint32_t id = ram + 1; id <= ram + 16; id++)
        assert_clear_of(&shape, mt_scene_get(&scene, id), id % 2);
    }
    mt_scene_close(&scene);
  }
}

static bool add_area(void *context, const mt_corner *corners, size_t count) {
  for (size_t i = 0; i < count; i++) {
    mt_corner a = corners[i], b = corners[(i + 1) % count], c = corners[(i + 2) % count];
    assert_true((b.x - a.x) * (c.y - a.y) >= (b.y - a.y) * (c.x - a.x));
    *(double *)context += (a.x * b.y - b.x * a.y) / 2;
  }
  return true;
}

TEST(a_comb_with_points_in_line_is_cut_into_convex_pieces_of_its_area) {
  static mt_corner points[MT_POLYGON_MOST_POINTS];
  size_t count = 0;
  for (int tooth = 0; tooth < 190; tooth++) {
    const mt_corner corners[] = {{0, 1}, {0, 3}, {0, 5}, {1, 5}, {1, 1}};
    for (size_t i = 0; i < MT_COUNT(corners); i++)
      points[count++] = (mt_corner){corners[i].x + 2 * tooth, corners[i].y};
  }
  points[count++] = (mt_corner){379, 0};
  points[count++] = (mt_corner){0, 0};
  points[count++] = points[0];
  double area = 0;
  assert_true(mt_polygon_cut(points, count, add_area, &area, NULL));
  assert_near(area, 379 + 190 * 4, 1e-9);
}

TEST(bad_polygons_are_refused) {
  static const char *const cases[][2] = {
      {"'points': [[0, 0], [2, 2], [2, 0], [0, 2]]", "polygon 1: it crosses itself"},
      {"'name': 'bow', 'points': [[0, 0], [4, 0], [4, 4], [2, 0], [0, 4]]", "\"bow\": it crosses"},
      {"'points': [[0, 0], [1, 1], [2, 2]]", "on one line"},
      {"'points': [[0, 0], [0, 0], [0, 0]]", "on one line"},
      {"'points': [[0, 0], [1, 1]]", "from 3 to 1000"},
      {"'points': [[0, 0], [1, 1], [1]]", "point 3"},
      {"'points': [[0, 0], [1, 1], [1, 0]], 'bottom': 2, 'top': 1", "below its top"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_buffer json = {0}, packed = {0};
    mt_buffer_printf(&json, "{'polygons': [{%s}]}", cases[i][0]);
    mt_scene_pack(mt_buffer_text(&json), &packed);
    mt_error error;
    assert_null(mt_map_parse(mt_buffer_bytes(&packed), &error));
    assert_non_null(strstr(error.text, cases[i][1]));
    mt_buffer_free(&json);
    mt_buffer_free(&packed);
  }
}

/* A floor, a ramp of 45 degrees up to a box, a cliff behind the start, and a ledge overhead. */
static const char SIDE_ON[] =
    "{'walls': [{'min': [-20, -1], 'max': [20, 0]}, {'min': [6, 0], 'max': [10, 3]},"
    "           {'min': [-2, 2], 'max': [1, 2], 'one_way': true}],"
    " 'polygons': [{'points': [[3, 0], [6, 0], [6, 3]]}, {'points': [[-4, 0], [-6, 6], [-6, 0]]}]}";

static mt_move_parameters side_on(mt_map *map) {
  map->up = MT_UP_Y;
  return (mt_move_parameters){map, mt_vec_all(0.5), 4, 30, 1.0 / 30, .up = MT_UP_Y};
}

static void walk(mt_motion *motion, const mt_move_parameters *parameters, double way, int ticks) {
  while (ticks-- > 0) {
    mt_move_walk(motion, parameters, mt_vec_of(way, 1, 0));
    assert_true(mt_move_is_grounded(motion, parameters));
  }
}

TEST(a_walker_takes_a_ramp_at_full_speed_and_stands_still_on_it) {
  mt_map *map = mt_scene_map(SIDE_ON);
  mt_move_parameters parameters = side_on(map);
  mt_motion motion = {.position = mt_vec_of(0, 0.5, 0)};
  walk(&motion, &parameters, 1, 30);
  assert_near(mt_vec_distance(motion.position, mt_vec_of(4, 2, 0)), 0, 1e-6);
  walk(&motion, &parameters, 0, 300);
  assert_near(mt_vec_distance(motion.position, mt_vec_of(4, 2, 0)), 0, 1e-6);
  walk(&motion, &parameters, 1, 30);
  assert_near(mt_vec_distance(motion.position, mt_vec_of(8, 3.5, 0)), 0, 1e-6);
  walk(&motion, &parameters, -1, 120);
  assert_near(mt_vec_distance(motion.position, mt_vec_of(-3.5, 0.5, 0)), 0, 1e-5);
  mt_map_free(map);
}

TEST(a_one_way_wall_holds_only_from_above) {
  mt_map *map = mt_scene_map(SIDE_ON);
  mt_move_parameters parameters = side_on(map);
  mt_motion motion = {mt_vec_of(0, 0.5, 0), mt_vec_of(0, 14, 0)};
  for (int tick = 0; tick < 60; tick++)
    mt_move_walk(&motion, &parameters, mt_vec_all(0));
  assert_at(motion.position, 0, 2.5, 0);
  motion.position.y -= 0.01;
  for (int tick = 0; tick < 60; tick++)
    mt_move_walk(&motion, &parameters, mt_vec_all(0));
  assert_at(motion.position, 0, 0.5, 0);

  mt_impact impact;
  assert_false(mt_map_raycast(map, &(mt_ray){mt_vec_of(0, 1, 0), mt_vec_of(0, 1, 0), 9}, &impact));
  assert_true(mt_map_raycast(map, &(mt_ray){mt_vec_of(0, 5, 0), mt_vec_of(0, -1, 0), 9}, &impact));
  assert_near(impact.distance, 3, 0);
  assert_true(mt_map_sees(map, mt_vec_of(0, 5, 0), mt_vec_of(0, 1, 0)));
  assert_false(mt_map_sees(map, mt_vec_of(2, 1, 0), mt_vec_of(5.5, 1, 0)));
  mt_map_free(map);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(rays_meet_a_polygon_exactly_at_its_outline),
      cmocka_unit_test(no_body_ends_inside_a_wall),
      cmocka_unit_test(a_comb_with_points_in_line_is_cut_into_convex_pieces_of_its_area),
      cmocka_unit_test(bad_polygons_are_refused),
      cmocka_unit_test(a_walker_takes_a_ramp_at_full_speed_and_stands_still_on_it),
      cmocka_unit_test(a_one_way_wall_holds_only_from_above),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
