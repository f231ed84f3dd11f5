#include "support/scene.h"

static const char KINDS[] =
    "{'name': 'bullet', 'mover': 'ballistic', 'radius': 0.1, 'speed': 1000, 'lifetime': 0.3},"
    "{'name': 'hound', 'mover': 'seek', 'speed': 4},"
    "{'name': 'post', 'fields': [{'name': 'text', 'type': 'string'}]},"
    "{'name': 'runner', 'mover': 'walk', 'speed': 10},"
    "{'name': 'shell', 'mover': 'ballistic', 'gravity': 10}";

static int open_scene(void **state) {
  mt_scene *scene = *state = malloc(sizeof *scene);
  if (scene)
    *scene = mt_scene_open(KINDS, NULL);
  return !scene;
}

static int close_scene(void **state) {
  mt_scene_close(*state);
  free(*state);
  return 0;
}

static void run(mt_scene *scene, uint32_t runner, mt_vec move, int ticks) {
  for (int i = 0; i < ticks; i++) {
    mt_scene_get(scene, runner)->steering.move = move;
    mt_scene_step(scene);
  }
}

TEST(ids_rise_and_are_found_however_many_come_and_go) {
  mt_scene *scene = *state;
  uint32_t first = mt_scene_spawn(scene, "post", mt_vec_all(0));
  for (uint32_t id = 2; id < 1000; id++) {
    assert_int_equal(mt_scene_spawn(scene, "post", mt_vec_all(0)), id);
    mt_entity *entity = mt_scene_get(scene, id);
    assert_true(mt_value_set_packed(&entity->fields[0], mt_bytes_of_text("\xa1x")));
    mt_scene_get(scene, first)->target = id;
    mt_world_remove(scene->world, entity);
    mt_world_remove(scene->world, entity);
    assert_null(mt_world_find(scene->world, id));
    assert_int_equal(mt_world_population(scene->world), 1);
    if (id % 3 == 0)
      mt_scene_step(scene);
  }
  size_t slots;
  assert_int_equal(mt_world_entities(scene->world, &slots)->target, 0);
  assert_int_equal(slots, 1);
}

TEST(entities_and_contacts_stop_at_their_limits) {
  mt_limits limits = mt_limits_defaults();
  limits.entities = limits.contacts = 4;
  mt_scene scene = mt_scene_open(KINDS, &limits);
  mt_error error;
  for (int i = 0; i < 4; i++)
    mt_scene_spawn(&scene, "post", mt_vec_all(0));
  assert_null(mt_world_spawn(scene.world, 0, mt_vec_all(0), &error));
  assert_contains(error.text, "already has 4 entities");
  const mt_touches *touches = mt_world_touch(scene.world);
  assert_true(touches->capped);
  assert_int_equal(touches->began.count, 4);
  assert_true(touches->began.items[3].a == 2 && touches->began.items[3].b == 3);
  for (mt_entity *last = mt_scene_get(&scene, 4); last;
       last = mt_world_spawn(scene.world, 0, mt_vec_all(0), &error))
    mt_world_remove(scene.world, last);
  assert_contains(error.text, "came and went in one tick");
  mt_scene_close(&scene);
}

TEST(a_fast_projectile_strikes_the_first_thing_but_not_its_own_side) {
  mt_scene *scene = *state;
  mt_world_set_map(scene->world, mt_scene_map("{'walls': [{'min': [60, -9], 'max': [60, 9]}]}"));
  mt_entity *shooter = mt_scene_get(scene, mt_scene_spawn(scene, "runner", mt_vec_all(0)));
  shooter->owner = 7;
  shooter->is_avatar = true;
  uint32_t post = mt_scene_spawn(scene, "post", mt_vec_of(50, 0, 0));
  for (int i = 0; i < 2; i++) {
    mt_entity *bullet = mt_scene_get(scene, mt_scene_spawn(scene, "bullet", mt_vec_all(0)));
    bullet->owner = 7;
    bullet->yaw = i * 0.05;
  }
  const mt_moves *moves = mt_scene_step(scene);
  assert_int_equal(moves->hits.count, 2);
  assert_int_equal(moves->hits.items[0].target, post);
  assert_at(moves->hits.items[0].point, 49.4, 0, 0);
  assert_int_equal(moves->hits.items[1].target, 0);
  assert_at(moves->hits.items[1].point, 60, 60 * tan(0.05), 0);
}

TEST(a_lifetime_ends_on_its_tick) {
  mt_scene *scene = *state;
  for (int round = 0; round < 50; round++) {
    mt_scene_spawn(scene, "bullet", mt_vec_all(0));
    for (int tick = 1; tick <= 3; tick++)
      assert_int_equal(mt_scene_step(scene)->expired.count, tick == 3);
  }
}

TEST(a_shell_keeps_one_anchor_and_lands_where_the_formula_says) {
  mt_scene *scene = *state;
  scene->dt = 0.7;
  mt_world_set_map(
      scene->world,
      mt_scene_map("{'heights': {'cell': 1, 'columns': 1, 'rows': 1, 'values': [0]}}"));
  uint32_t shell = mt_scene_spawn(scene, "shell", mt_vec_all(0));
  mt_world_set_velocity(scene->world, mt_scene_get(scene, shell), mt_vec_of(5, 0, 20));
  const mt_moves *moves;
  while ((moves = mt_scene_step(scene))->hits.count == 0) {
    double t = mt_scene_time(scene);
    assert_at(mt_scene_get(scene, shell)->position, 5 * t, 0, 20 * t - 5 * t * t);
    assert_near(mt_scene_get(scene, shell)->anchor.time, 0, 0);
  }
  assert_near(moves->hits.items[0].point.x, 20, 0.01);
}

TEST(an_anchor_changes_only_with_the_motion) {
  mt_scene *scene = *state;
  uint32_t runner = mt_scene_spawn(scene, "runner", mt_vec_all(0));
  run(scene, runner, mt_vec_of(0.6, 0.7, 0), 1000);
  assert_near(mt_scene_get(scene, runner)->anchor.time, 0.1, 0);
  run(scene, runner, mt_vec_all(0), 5);
  assert_near(mt_scene_get(scene, runner)->anchor.time, 100.1, 1e-9);
  assert_at(mt_scene_get(scene, runner)->anchor.velocity, 0, 0, 0);
}

TEST(a_seeker_faces_and_reaches_its_target) {
  mt_scene *scene = *state;
  uint32_t hound = mt_scene_spawn(scene, "hound", mt_vec_all(0));
  uint32_t post = mt_scene_spawn(scene, "post", mt_vec_of(0, 3, 0));
  mt_scene_get(scene, hound)->target = post;
  run(scene, hound, mt_vec_all(0), 10);
  assert_at(mt_scene_get(scene, hound)->position, 0, 3, 0);
  assert_near(mt_scene_get(scene, hound)->yaw, M_PI / 2, 1e-9);
}

TEST(children_follow_in_one_tick_and_never_form_a_cycle) {
  mt_scene *scene = *state;
  mt_scene_spawn(scene, "post", mt_vec_of(0, 2, 0));
  mt_scene_spawn(scene, "runner", mt_vec_of(0, 1, 0));
  uint32_t root = mt_scene_spawn(scene, "runner", mt_vec_all(0));
  assert_true(mt_world_set_parent(scene->world, mt_scene_get(scene, 1), mt_scene_get(scene, 2)));
  assert_true(mt_world_set_parent(scene->world, mt_scene_get(scene, 2), mt_scene_get(scene, 3)));
  assert_false(mt_world_set_parent(scene->world, mt_scene_get(scene, 3), mt_scene_get(scene, 1)));
  run(scene, root, mt_vec_of(1, 0, 0), 1);
  assert_at(mt_scene_get(scene, 1)->position, 1, 2, 0);
  mt_world_teleport(scene->world, mt_scene_get(scene, root), mt_vec_of(2, 0, 0));
  mt_scene_step(scene);
  assert_int_equal(mt_scene_get(scene, 1)->teleports, 1);
  mt_world_remove(scene->world, mt_scene_get(scene, root));
  mt_scene_step(scene);
  assert_at(mt_scene_get(scene, 1)->position, 2, 2, 0);
  assert_int_equal(mt_scene_get(scene, 2)->parent, 0);
}

TEST(a_new_map_pushes_movers_out_of_its_walls) {
  mt_scene *scene = *state;
  uint32_t runner = mt_scene_spawn(scene, "runner", mt_vec_of(0.5, 0, 0));
  uint32_t stray = mt_scene_spawn(scene, "runner", mt_vec_of(99, 0, 0));
  uint32_t post = mt_scene_spawn(scene, "post", mt_vec_all(0));
  mt_world_set_map(
      scene->world,
      mt_scene_map("{'bounds': {'min': [-9, -9], 'max': [9, 9]}, 'walls': ["
                   "{'min': [-1, -9], 'max': [1, 9]}, {'min': [1, -9], 'max': [5, 9]}]}"));
  mt_world_push_out(scene->world);
  assert_at(mt_scene_get(scene, runner)->position, -1.5, 0, 0);
  assert_at(mt_scene_get(scene, stray)->position, 8.5, 0, 0);
  assert_at(mt_scene_get(scene, post)->position, 0, 0, 0);
}

static double x_at(const mt_scene *scene, uint32_t id, double view_tick) {
  return mt_scene_position_at(scene->world, mt_scene_get(scene, id), view_tick).x;
}

TEST(rewind_interpolates_within_the_limit_whatever_is_claimed) {
  mt_scene *scene = *state;
  uint32_t runner = mt_scene_spawn(scene, "runner", mt_vec_all(0));
  run(scene, runner, mt_vec_of(1, 0, 0), 20);
  assert_near(x_at(scene, runner, 18.25), 18.25, 1e-9);
  assert_near(x_at(scene, runner, 3), 17.5, 1e-9);
  assert_near(x_at(scene, runner, -1e300), 17.5, 1e-9);
  assert_near(x_at(scene, runner, 1e300), 20, 1e-9);
  assert_near(x_at(scene, runner, NAN), 20, 1e-9);

  mt_hit hit;
  mt_raycast cast = {mt_vec_of(18, -5, 0), mt_vec_of(0, 1, 0), 10, .view_tick = 18};
  assert_false(mt_world_raycast(scene->world, &cast, &hit));
  cast.rewind = true;
  assert_true(mt_world_raycast(scene->world, &cast, &hit));
  assert_at(hit.point, 18, -0.5, 0);

  scene->dt = 0.05;
  run(scene, runner, mt_vec_of(1, 0, 0), 2);
  assert_near(x_at(scene, runner, 21), 20.5, 1e-9);
  assert_near(x_at(scene, runner, 19.5), 19.5, 1e-9);
  assert_near(x_at(scene, runner, 0), 18.5, 1e-9);

  run(scene, runner, mt_vec_all(0), 2);
  run(scene, runner, mt_vec_of(1, 0, 0), 1);
  assert_near(x_at(scene, runner, 23.5), 21, 1e-9);
  run(scene, runner, mt_vec_all(0), 6);
  assert_null(mt_scene_get(scene, runner)->trail);
}

/* Shorter ticks need more samples, and the trail may have gone round by any amount before. */
TEST(a_trail_keeps_its_order_when_it_grows) {
  mt_scene *scene = *state;
  for (int long_ticks = 5; long_ticks < 15; long_ticks++) {
    uint32_t runner = mt_scene_spawn(scene, "runner", mt_vec_all(0));
    scene->dt = 0.1;
    run(scene, runner, mt_vec_of(1, 0, 0), long_ticks);
    double start = mt_scene_get(scene, runner)->position.x, first_tick = (double)scene->tick;
    scene->dt = 0.01;
    for (int ticks = 1; ticks <= 40; ticks++) {
      run(scene, runner, mt_vec_of(1, 0, 0), 1);
      assert_near(x_at(scene, runner, 0), start + 0.1 * ticks - 2.5, 1e-9);
      for (int tick = ticks > 25 ? ticks - 25 : 0; tick < ticks; tick++)
        assert_near(x_at(scene, runner, first_tick + tick + 0.5), start + 0.1 * (tick + 0.5), 1e-9);
    }
    mt_world_remove(scene->world, mt_scene_get(scene, runner));
  }
}

TEST(rewind_never_crosses_a_jump) {
  mt_scene *scene = *state;
  uint32_t id = mt_scene_spawn(scene, "runner", mt_vec_all(0));
  run(scene, id, mt_vec_of(1, 0, 0), 10);
  mt_entity *runner = mt_scene_get(scene, id);
  mt_world_place(scene->world, runner, mt_vec_of(11, 0, 0));
  assert_int_equal(runner->teleports, 0);
  /* One axis at a time, as a script writes them. */
  mt_world_place(scene->world, runner, mt_vec_of(11, 80, 0));
  mt_world_place(scene->world, runner, mt_vec_of(12, 80, 0));
  assert_int_equal(runner->teleports, 1);
  assert_at(mt_scene_position_at(scene->world, runner, 9), 12, 80, 0);
  run(scene, id, mt_vec_all(0), 1);
  run(scene, id, mt_vec_of(1, 0, 0), 1);
  assert_at(mt_scene_position_at(scene->world, runner, 9.5), 12, 80, 0);
  assert_at(mt_scene_position_at(scene->world, runner, 11.5), 12.5, 80, 0);
}

#define scene_test(name) cmocka_unit_test_setup_teardown(name, open_scene, close_scene)

int main(void) {
  const struct CMUnitTest tests[] = {
      scene_test(ids_rise_and_are_found_however_many_come_and_go),
      cmocka_unit_test(entities_and_contacts_stop_at_their_limits),
      scene_test(a_fast_projectile_strikes_the_first_thing_but_not_its_own_side),
      scene_test(a_lifetime_ends_on_its_tick),
      scene_test(a_shell_keeps_one_anchor_and_lands_where_the_formula_says),
      scene_test(an_anchor_changes_only_with_the_motion),
      scene_test(a_seeker_faces_and_reaches_its_target),
      scene_test(children_follow_in_one_tick_and_never_form_a_cycle),
      scene_test(a_new_map_pushes_movers_out_of_its_walls),
      scene_test(rewind_interpolates_within_the_limit_whatever_is_claimed),
      scene_test(a_trail_keeps_its_order_when_it_grows),
      scene_test(rewind_never_crosses_a_jump),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
