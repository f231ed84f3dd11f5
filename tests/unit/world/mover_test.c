#include "support/scene.h"
#include "wire/json.h"
#include "world/slide.h"

static const char WALL[] = "{'bounds': {'min': [-20, -20], 'max': [20, 20]}, 'walls': ["
                           "{'min': [2, -10], 'max': [2.01, 0]}, {'min': [2, 0], 'max': [3, 10]}]}";
static const char RAMP[] = "{'heights': {'cell': 10, 'columns': 2, 'rows': 1, 'values': [5, 0]}}";

static mt_move_parameters stride_on(const mt_map *map) {
  return (mt_move_parameters){.map = map, .half = mt_vec_all(0.5), .speed = 10, .dt = 0.1};
}

TEST(walking_is_capped_at_the_speed_and_stays_level) {
  mt_move_parameters parameters = stride_on(NULL);
  mt_motion motion = {0};
  mt_move_walk(&motion, &parameters, mt_vec_of(30, 40, 99));
  assert_at(motion.position, 0.6, 0.8, 0);
  mt_move_walk(&motion, &parameters, mt_vec_of(-0.5, 0, 0));
  assert_at(motion.position, 0.1, 0.8, 0);
  assert_at(motion.velocity, -5, 0, 0);
}

TEST(a_walker_slides_along_walls_past_their_seam_and_into_the_corner) {
  mt_map *map = mt_scene_map(WALL);
  mt_move_parameters parameters = stride_on(map);
  mt_motion motion = {.position = mt_vec_of(1.5, -1.5, 0)};
  for (int i = 0; i < 8; i++)
    mt_move_walk(&motion, &parameters, mt_vec_of(0.5, 0.5, 0));
  assert_at(motion.position, 1.5, 2.5, 0);
  assert_at(motion.velocity, 0, 5, 0);
  parameters.speed = 1e6;
  mt_move_walk(&motion, &parameters, mt_vec_of(-1, -1, 0));
  assert_at(motion.position, -19.5, -19.5, 0);
  mt_map_free(map);
}

static bool is_clear(const mt_map *map, mt_vec at) {
  mt_box body = mt_box_around(at, mt_vec_all(0.5 - 1e-6));
  for (size_t i = 0; i < map->wall_count; i++)
    if (mt_box_overlaps(&map->walls[i].box, &body))
      return false;
  return fabs(at.x) <= map->bounds.max.x - 0.5 && fabs(at.y) <= map->bounds.max.y - 0.5;
}

TEST(no_mover_ends_in_a_wall_or_outruns_its_speed) {
  mt_random random = {3};
  int blocked = 0;
  for (int maps = 0; maps < 60; maps++) {
    mt_map *map = mt_scene_random_map(&random, 25, false);
    mt_move_parameters parameters = stride_on(map);
    parameters.speed = maps % 3 ? 10 : 200;
    mt_vec start = mt_scene_random_point(&random, 25);
    mt_motion motion = {.position = mt_push_out(&parameters, start, maps % 2)};
    for (int i = 0; i < 500; i++) {
      assert_true(is_clear(map, motion.position));
      mt_vec from = motion.position, move = mt_scene_random_point(&random, 1);
      if (maps % 2)
        mt_move_walk(&motion, &parameters, mt_vec_of(round(move.x) / 2, round(move.y) / 2, 0));
      else
        mt_move_fly(&motion, &parameters, move, i, i * 0.3, 0);
      assert_true(mt_vec_distance(from, motion.position) <=
                  parameters.speed * parameters.dt + 1e-6);
      blocked += !mt_map_sees(map, from, mt_vec_along(from, move, 2));
    }
    mt_map_free(map);
  }
  assert_true(blocked > 500);
}

TEST(flying_is_relative_to_facing) {
  mt_move_parameters parameters = stride_on(NULL);
  mt_motion motion = {0};
  mt_move_fly(&motion, &parameters, mt_vec_of(1, 0, 0), M_PI / 2, M_PI / 6, 1);
  assert_at(motion.position, 0, sqrt(0.75), 0.5);
  mt_move_fly(&motion, &parameters, mt_vec_of(0, 1, 0), M_PI / 2, 0, 0);
  assert_at(motion.velocity, -10, 0, 0);
  mt_move_fly(&motion, &parameters, mt_vec_of(0, 1, 0), 0, 0, M_PI / 2);
  assert_at(motion.velocity, 0, 0, 10);
}

TEST(a_walker_falls_lands_keeps_to_a_slope_and_jumps) {
  mt_map *map = mt_scene_map(RAMP);
  mt_move_parameters parameters = stride_on(map);
  parameters.gravity = 10;
  mt_motion motion = {.position = mt_vec_of(0, 0, 7)};
  mt_move_walk(&motion, &parameters, mt_vec_all(0));
  assert_at(motion.position, 0, 0, 6.9);
  for (int i = 0; i < 10; i++)
    mt_move_walk(&motion, &parameters, mt_vec_all(0));
  assert_at(motion.position, 0, 0, 5.5);
  mt_move_walk(&motion, &parameters, mt_vec_of(1, 0, 0));
  assert_at(motion.position, 1, 0, 5);
  motion.velocity.z = 3;
  mt_move_walk(&motion, &parameters, mt_vec_all(0));
  assert_at(motion.position, 1, 0, 5.2);
  parameters.gravity = 0;
  mt_move_walk(&motion, &parameters, mt_vec_of(1, 0, 0));
  assert_at(motion.position, 2, 0, 4.5);
  mt_map_free(map);
}

TEST(a_seeker_stops_at_its_goal) {
  mt_move_parameters parameters = stride_on(NULL);
  mt_motion motion = {0};
  mt_move_seek(&motion, &parameters, mt_vec_of(0, 0.9, 1.2));
  assert_at(motion.position, 0, 0.6, 0.8);
  for (int i = 0; i < 3; i++)
    mt_move_seek(&motion, &parameters, mt_vec_of(0, 0.9, 1.2));
  assert_at(motion.position, 0, 0.9, 1.2);
}

TEST(an_honest_client_is_never_refused_through_jitter) {
  mt_move_parameters parameters = stride_on(NULL);
  mt_motion motion = {0};
  mt_random random = {4};
  double debt = 0;
  mt_vec report = {0};
  for (int tick = 1, stalled = 0; tick < 5000; tick++) {
    if (stalled == 0)
      report.x = tick * 1.01;
    /* The line stalls for 300 ms in each ten seconds, and its clock is 1% fast. */
    stalled = stalled ? stalled - 1 : tick % 100 ? 0 : 1 + (int)mt_random_below(&random, 3);
    assert_true(mt_move_client(&motion, &parameters, &report, mt_vec_all(0), &debt));
    assert_near(motion.position.x, report.x, 1e-9);
  }
}

TEST(a_cheating_client_gains_half_a_second_at_most) {
  mt_map *map = mt_scene_map(WALL);
  mt_move_parameters parameters = stride_on(NULL);
  mt_motion motion = {0};
  double debt = 0;
  mt_vec report = mt_vec_of(50, 0, 0);
  assert_false(mt_move_client(&motion, &parameters, &report, mt_vec_all(0), &debt));
  assert_at(motion.position, 0, 0, 0);
  for (int tick = 0; tick < 100; tick++) {
    report.x = motion.position.x + 2;
    mt_move_client(&motion, &parameters, tick % 3 ? &report : NULL, mt_vec_of(1, 0, 0), &debt);
  }
  assert_true(motion.position.x <= 100 * 1.05 + 5);

  parameters.map = map;
  motion = (mt_motion){.position = mt_vec_of(1, -5, 0)};
  report = mt_vec_of(3, -5, 0);
  mt_move_client(&motion, &parameters, &report, mt_vec_all(0), &(double){0});
  assert_at(motion.position, 1.5, -5, 0);
  mt_map_free(map);

  parameters.map = map = mt_scene_map(RAMP);
  report = mt_vec_of(2, -5, 400);
  assert_true(mt_move_client(&motion, &parameters, &report, mt_vec_all(0), &(double){0}));
  assert_at(motion.position, 2, -5, 4.5);
  mt_map_free(map);
}

static mt_vec vec_of(const json_t *list) {
  mt_vec vec = {0};
  for (size_t axis = 0; axis < json_array_size(list) && axis < 3; axis++)
    vec.at[axis] = json_number_value(json_array_get(list, axis));
  return vec;
}

static double number_of(const json_t *object, const char *key) {
  return json_number_value(json_object_get(object, key));
}

static void take_step(const char *mover, mt_motion *motion, const mt_move_parameters *parameters,
                      const json_t *step, double *debt) {
  mt_vec move = vec_of(json_object_get(step, "move"));
  mt_vec point = vec_of(json_object_get(step, "point"));
  if (strcmp(mover, "walk") == 0)
    mt_move_walk(motion, parameters, move);
  else if (strcmp(mover, "fly") == 0)
    mt_move_fly(motion, parameters, move, number_of(step, "yaw"), number_of(step, "pitch"),
                number_of(step, "roll"));
  else if (strcmp(mover, "seek") == 0)
    mt_move_seek(motion, parameters, point);
  else
    mt_move_client(motion, parameters, json_object_get(step, "point") ? &point : NULL, move, debt);
}

static void run_vector(const json_t *maps, const json_t *vector) {
  mt_buffer packed = {0};
  mt_json_pack(json_object_get(maps, json_string_value(json_object_get(vector, "map"))), &packed);
  mt_map *map = mt_map_parse(mt_buffer_bytes(&packed), NULL);
  assert_non_null(map);
  mt_move_parameters parameters = {map, vec_of(json_object_get(vector, "half")),
                                   number_of(vector, "speed"), number_of(vector, "gravity"),
                                   .dt = number_of(vector, "dt")};
  mt_motion motion = {vec_of(json_object_get(vector, "position")),
                      vec_of(json_object_get(vector, "velocity"))};
  double debt = 0;
  const json_t *steps = json_object_get(vector, "steps");
  for (size_t i = 0; i < json_array_size(steps); i++) {
    const json_t *step = json_array_get(steps, i);
    for (int tick = 0; tick < number_of(step, "ticks"); tick++)
      take_step(json_string_value(json_object_get(vector, "mover")), &motion, &parameters, step,
                &debt);
    assert_near(mt_vec_distance(motion.position, vec_of(json_object_get(step, "position"))), 0,
                1e-6);
    assert_near(mt_vec_distance(motion.velocity, vec_of(json_object_get(step, "velocity"))), 0,
                1e-6);
  }
  mt_map_free(map);
  mt_buffer_free(&packed);
}

TEST(the_golden_vectors_hold) {
  json_t *golden = json_load_file(MT_SOURCE_DIR "/proto/movers.json", 0, NULL);
  const json_t *vectors = json_object_get(golden, "vectors");
  assert_true(json_array_size(vectors) >= 10);
  for (size_t i = 0; i < json_array_size(vectors); i++)
    run_vector(json_object_get(golden, "maps"), json_array_get(vectors, i));
  json_decref(golden);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(walking_is_capped_at_the_speed_and_stays_level),
      cmocka_unit_test(a_walker_slides_along_walls_past_their_seam_and_into_the_corner),
      cmocka_unit_test(no_mover_ends_in_a_wall_or_outruns_its_speed),
      cmocka_unit_test(flying_is_relative_to_facing),
      cmocka_unit_test(a_walker_falls_lands_keeps_to_a_slope_and_jumps),
      cmocka_unit_test(a_seeker_stops_at_its_goal),
      cmocka_unit_test(an_honest_client_is_never_refused_through_jitter),
      cmocka_unit_test(a_cheating_client_gains_half_a_second_at_most),
      cmocka_unit_test(the_golden_vectors_hold),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
