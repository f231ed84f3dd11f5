#include "support/scene.h"

static const char KINDS[] =
    "{'name': 'ball', 'physics': true, 'mass': 1, 'bounce': 1},"
    "{'name': 'boulder', 'physics': true, 'mass': 9, 'bounce': 0.4, 'radius': 1},"
    "{'name': 'crate', 'physics': true, 'mass': 3, 'bounce': 0, 'shape': 'box'},"
    "{'name': 'drop', 'physics': true, 'gravity': 10, 'bounce': 1},"
    "{'name': 'pebble', 'physics': true, 'gravity': 10, 'bounce': 0.6, 'drag': 0.5},"
    "{'name': 'man', 'mover': 'walk', 'speed': 5, 'mass': 1},"
    "{'name': 'giant', 'mover': 'walk', 'speed': 5, 'mass': 3},"
    "{'name': 'monster', 'mover': 'seek', 'speed': 1.3, 'mass': 1},"
    "{'name': 'door', 'blocks': true, 'shape': 'box', 'size': [0.01, 100, 100]}";

static const char *const BODIES[] = {"ball", "boulder", "crate"};

typedef struct totals {
  mt_vec momentum;
  double energy;
} totals;

static totals total(const mt_scene *scene) {
  totals sum = {0};
  size_t count;
  for (const mt_entity *body = mt_world_entities(scene->world, &count); count-- > 0; body++) {
    double mass = scene->schema->kinds.items[body->kind].mass;
    sum.momentum = mt_vec_along(sum.momentum, body->velocity, mass);
    sum.energy += (mass ? mass : 1) * (mt_vec_dot(body->velocity, body->velocity) / 2 +
                                       body->gravity * body->position.z);
  }
  return sum;
}

static mt_entity *launch(mt_scene *scene, const char *kind, mt_vec position, mt_vec velocity) {
  mt_entity *body = mt_scene_get(scene, mt_scene_spawn(scene, kind, position));
  mt_world_push(scene->world, body, velocity);
  return body;
}

static void run(mt_scene *scene, int ticks) {
  while (ticks-- > 0)
    assert_int_equal(mt_scene_step(scene)->stalled, 0);
}

TEST(collisions_keep_momentum_and_never_add_energy) {
  mt_random random = {3};
  for (int round = 0; round < 40; round++) {
    mt_scene scene = mt_scene_open(KINDS, NULL);
    for (int i = 0; i < 20; i++) {
      mt_vec at = mt_scene_random_point(&random, 6);
      at.z *= round % 2;
      launch(&scene, BODIES[i % 3], at,
             mt_vec_scale(at, -mt_random_between(&random, 0, round + 1)));
    }
    totals first = total(&scene), last = first;
    for (int tick = 0; tick < 30; tick++) {
      run(&scene, 1);
      totals now = total(&scene);
      assert_near(mt_vec_distance(now.momentum, first.momentum), 0, 1e-8);
      assert_true(now.energy <= last.energy * (1 + 1e-12));
      last = now;
    }
    assert_true(last.energy < first.energy * 0.99);
    mt_scene_close(&scene);
  }
}

TEST(no_bounce_under_gravity_adds_energy) {
  mt_random random = {4};
  for (int round = 0; round < 40; round++) {
    mt_scene scene = mt_scene_open(KINDS, NULL);
    mt_world_set_map(scene.world, mt_scene_random_map(&random, 20, round % 2));
    launch(&scene, "drop", mt_vec_of(30, 30, 20), mt_scene_random_point(&random, 30));
    for (int tick = 0; tick < 200; tick++) {
      double before = total(&scene).energy;
      run(&scene, 1);
      assert_true(total(&scene).energy <= before + 1e-4);
    }
    mt_scene_close(&scene);
  }
}

TEST(equal_balls_trade_their_velocities_at_any_speed) {
  for (int power = 1; power < 7; power++) {
    mt_scene scene = mt_scene_open(KINDS, NULL);
    launch(&scene, "ball", mt_vec_of(-3, 0, 0), mt_vec_of(pow(10, power), 0, 0));
    launch(&scene, "ball", mt_vec_all(0), mt_vec_all(0));
    run(&scene, 5);
    assert_near(mt_scene_get(&scene, 1)->position.x, -1, 1e-6);
    assert_at(mt_scene_get(&scene, 2)->velocity, pow(10, power), 0, 0);
    mt_scene_close(&scene);
  }
}

TEST(nothing_passes_a_thin_blocker_at_any_speed) {
  static const char *const kinds[] = {"ball", "crate", "man", "monster"};
  for (int i = 0; i < 32; i++) {
    mt_scene scene = mt_scene_open(KINDS, NULL);
    mt_scene_spawn(&scene, "door", mt_vec_all(0));
    launch(&scene, kinds[i % 4], mt_vec_of(-3, 0, 0), mt_vec_of(pow(10, 2 + (i >> 2)), 1, 0));
    for (int tick = 0; tick < 5; tick++) {
      run(&scene, 1);
      assert_true(mt_scene_get(&scene, 2)->position.x < -0.5);
    }
    mt_scene_close(&scene);
  }
}

TEST(a_body_comes_to_rest_and_stays_exactly_there) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  mt_world_set_map(scene.world, mt_scene_map("{'walls': [{'min': [-99, -99, -1], 'max': [99, 99, "
                                             "0]}], 'bounds': {'min': [-5, -5], 'max': [5, 5]}}"));
  const mt_entity *pebble = launch(&scene, "pebble", mt_vec_of(0, 0, 5), mt_vec_of(9, 4, 0));
  run(&scene, 200);
  mt_vec resting = pebble->position;
  assert_near(resting.z, 0.5, 1e-9);
  for (int tick = 0; tick < 100; tick++) {
    run(&scene, 1);
    assert_true(mt_vec_equal(pebble->position, resting));
    assert_true(mt_vec_equal(pebble->velocity, mt_vec_all(0)));
  }
  mt_scene_close(&scene);
}

TEST(the_heavier_of_two_walkers_wins_by_their_masses) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  scene.dt = 0.02;
  mt_scene_spawn(&scene, "giant", mt_vec_of(-0.5, 0, 0));
  mt_scene_spawn(&scene, "man", mt_vec_of(0.5, 0, 0));
  for (int tick = 0; tick < 50; tick++) {
    mt_scene_get(&scene, 1)->steering.move.x = 1;
    mt_scene_get(&scene, 2)->steering.move.x = -1;
    run(&scene, 1);
  }
  assert_at(mt_scene_get(&scene, 1)->position, 2, 0, 0);
  assert_at(mt_scene_get(&scene, 2)->position, 3, 0, 0);
  mt_scene_close(&scene);
}

TEST(seekers_from_one_spot_spread_round_their_goal_and_settle) {
  enum { COUNT = 12 };
  mt_scene scene = mt_scene_open(KINDS, NULL);
  for (int i = 0; i < COUNT; i++)
    mt_scene_get(&scene, mt_scene_spawn(&scene, "monster", mt_vec_of(5, 0, 0)))->has_goal = true;
  run(&scene, 1500);
  size_t count;
  const mt_entity *crowd = mt_world_entities(scene.world, &count);
  mt_vec before[COUNT];
  for (size_t i = 0; i < COUNT; i++)
    before[i] = crowd[i].position;
  run(&scene, 1);
  for (size_t i = 0; i < COUNT; i++) {
    assert_near(mt_vec_distance(crowd[i].position, before[i]), 0, 0.005);
    assert_true(mt_vec_length(crowd[i].position) < 2.5);
    for (size_t j = 0; j < i; j++)
      assert_true(mt_vec_distance(crowd[i].position, crowd[j].position) > 0.85);
  }
  mt_scene_close(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(collisions_keep_momentum_and_never_add_energy),
      cmocka_unit_test(no_bounce_under_gravity_adds_energy),
      cmocka_unit_test(equal_balls_trade_their_velocities_at_any_speed),
      cmocka_unit_test(nothing_passes_a_thin_blocker_at_any_speed),
      cmocka_unit_test(a_body_comes_to_rest_and_stays_exactly_there),
      cmocka_unit_test(the_heavier_of_two_walkers_wins_by_their_masses),
      cmocka_unit_test(seekers_from_one_spot_spread_round_their_goal_and_settle),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
