#include "support/scene.h"

static const char KINDS[] = "{'name': 'drone', 'mover': 'fly', 'speed': 9},"
                            "{'name': 'hound', 'mover': 'seek', 'speed': 4, 'gravity': 9},"
                            "{'name': 'puppet', 'mover': 'client', 'speed': 3},"
                            "{'name': 'runner', 'mover': 'walk', 'speed': 10},"
                            "{'name': 'shell', 'mover': 'ballistic', 'gravity': 5, 'lifetime': 2}";
static const int32_t SAME[] = {0, 1, 2, 3, 4};

static void give_map(mt_scene *scene) {
  mt_world_set_map(scene->world, mt_scene_random_map(&(mt_random){5}, 20, true));
}

static void meddle(mt_world *world, mt_entity *entity, mt_entity *other, mt_random *random) {
  mt_vec point = mt_scene_random_point(random, 5);
  entity->steering = (mt_steering){point, mt_vec_along(entity->position, point, 0.2), true};
  switch (mt_random_below(random, 80)) {
  case 0:
    mt_world_remove(world, entity);
    break;
  case 1:
    mt_world_place(world, entity, mt_vec_add(entity->position, point));
    break;
  case 2:
    mt_world_set_parent(world, entity, point.x > 0 ? other : NULL);
    break;
  case 3:
    mt_world_set_velocity(world, entity, point);
    break;
  case 4:
    mt_world_set_radius(world, entity, &point.x);
    mt_world_set_speed(world, entity, &point.y);
    break;
  case 5:
    entity->target = other->id;
    entity->yaw = point.z;
    break;
  default:
    break;
  }
}

/* One busy tick. All that the world reports goes into the log. */
static void play(mt_scene *scene, mt_random *random, mt_buffer *log) {
  for (uint32_t kind = 0; kind < MT_COUNT(SAME); kind++)
    mt_world_spawn(scene->world, kind, mt_scene_random_point(random, 10), NULL);
  size_t count;
  mt_entity *all = mt_world_entities(scene->world, &count);
  for (size_t i = 0; i < count; i++)
    meddle(scene->world, &all[i], &all[mt_random_below(random, count)], random);
  const mt_touches *touches = mt_world_touch(scene->world);
  mt_buffer_append(log, touches->began.items, touches->began.count * sizeof(mt_pair));
  mt_buffer_append(log, touches->ended.items, touches->ended.count * sizeof(mt_pair));
  for (int i = 0; i < 10; i++) {
    mt_hit hit;
    mt_raycast cast = {.from = mt_scene_random_point(random, 10), .range = 30, .rewind = true};
    cast.direction = mt_scene_random_point(random, 1);
    cast.view_tick = (double)scene->tick - i / 3.0;
    mt_buffer_f64(log, mt_world_raycast(scene->world, &cast, &hit) ? hit.distance : -1);
  }
  const mt_moves *moves = mt_scene_step(scene);
  mt_buffer_append(log, moves->hits.items, moves->hits.count * sizeof(mt_projectile_hit));
}

static void transfer(const mt_scene *from, mt_scene *to, const int32_t *kinds) {
  mt_buffer saved = {0}, history = {0};
  mt_error error;
  mt_world_save(from->world, &saved);
  mt_world_save_history(from->world, &history);
  assert_ok(mt_world_load(to->world, mt_buffer_bytes(&saved), kinds, MT_COUNT(SAME), &error),
            error);
  assert_ok(mt_world_load_history(to->world, mt_buffer_bytes(&history), &error), error);
  to->tick = from->tick;
  mt_buffer_free(&saved);
  mt_buffer_free(&history);
}

static mt_buffer log_of_a_match(bool reloading) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  mt_random random = {6};
  mt_buffer log = {0};
  give_map(&scene);
  for (int tick = 0; tick < 200; tick++) {
    if (reloading) {
      mt_scene fresh = mt_scene_open(KINDS, NULL);
      give_map(&fresh);
      transfer(&scene, &fresh, SAME);
      mt_scene_close(&scene);
      scene = fresh;
    }
    play(&scene, &random, &log);
  }
  mt_world_save(scene.world, &log);
  mt_world_save_history(scene.world, &log);
  mt_scene_close(&scene);
  return log;
}

TEST(a_world_reloaded_every_tick_is_bit_for_bit_the_same) {
  mt_buffer steady = log_of_a_match(false), reloaded = log_of_a_match(true);
  assert_true(steady.size > 100000);
  assert_true(mt_bytes_equal(mt_buffer_bytes(&steady), mt_buffer_bytes(&reloaded)));
  mt_buffer_free(&steady);
  mt_buffer_free(&reloaded);
}

TEST(unassigned_values_follow_the_new_kinds_and_removed_kinds_go) {
  mt_scene old = mt_scene_open(KINDS, NULL);
  uint32_t plain = mt_scene_spawn(&old, "runner", mt_vec_all(0));
  uint32_t quick = mt_scene_spawn(&old, "runner", mt_vec_all(0));
  uint32_t drone = mt_scene_spawn(&old, "drone", mt_vec_all(0));
  mt_world_set_speed(old.world, mt_scene_get(&old, quick), &(double){50});
  mt_scene_get(&old, plain)->target = drone;
  mt_scene_step(&old);

  mt_scene now =
      mt_scene_open("{'name': 'runner', 'mover': 'walk', 'speed': 3, 'radius': 2}", NULL);
  transfer(&old, &now, (const int32_t[]){-1, -1, -1, 0, -1});
  assert_near(mt_scene_get(&now, plain)->speed, 3, 0);
  assert_near(mt_scene_get(&now, quick)->speed, 50, 0);
  assert_near(mt_scene_get(&now, quick)->radius, 2, 0);
  assert_null(mt_world_find(now.world, drone));
  mt_world_set_speed(now.world, mt_scene_get(&now, quick), NULL);
  assert_near(mt_scene_get(&now, quick)->speed, 3, 0);
  assert_int_equal(mt_scene_spawn(&now, "runner", mt_vec_all(0)), drone + 1);
  mt_scene_step(&now);
  assert_int_equal(mt_scene_get(&now, plain)->target, 0);
  mt_scene_close(&old);
  mt_scene_close(&now);
}

TEST(damaged_bytes_are_refused_or_make_a_world_that_runs) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  mt_random random = {7};
  mt_buffer log = {0}, parts[2] = {{0}};
  for (int tick = 0; tick < 4; tick++)
    play(&scene, &random, &log);
  mt_world_save(scene.world, &parts[0]);
  mt_world_save_history(scene.world, &parts[1]);
  int refused = 0, trials = 3000;
  for (int i = 0; i < trials; i++) {
    mt_buffer *part = &parts[i % 2];
    size_t size = part->size, at = mt_random_below(&random, size);
    uint8_t flip = (uint8_t)mt_random_next(&random);
    part->data[at] ^= flip;
    part->size = i % 5 ? size : at;
    mt_scene other = mt_scene_open(KINDS, NULL);
    other.tick = scene.tick;
    mt_error error;
    if (mt_world_load(other.world, mt_buffer_bytes(&parts[0]), SAME, MT_COUNT(SAME), &error) &&
        mt_world_load_history(other.world, mt_buffer_bytes(&parts[1]), &error)) {
      assert_int_equal(part->size, size);
      play(&other, &random, &log);
    } else {
      assert_contains(error.text, "damaged");
      refused++;
    }
    mt_scene_close(&other);
    part->data[at] ^= flip;
    part->size = size;
  }
  assert_in_range(refused, trials / 5, trials - 1);
  mt_buffer_free(&log);
  mt_buffer_free(&parts[0]);
  mt_buffer_free(&parts[1]);
  mt_scene_close(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_world_reloaded_every_tick_is_bit_for_bit_the_same),
      cmocka_unit_test(unassigned_values_follow_the_new_kinds_and_removed_kinds_go),
      cmocka_unit_test(damaged_bytes_are_refused_or_make_a_world_that_runs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
