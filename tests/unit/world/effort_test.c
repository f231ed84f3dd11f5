/* A heap costs a bounded effort, whose end doesn't depend on the world's history. */
#include "support/heaps.h"

enum { COUNT = 1500 };

static const char SHOTS[] = "{'name': 'it', 'mover': 'ballistic', 'speed': 20000}";
static const char SLOW_SHOTS[] = "{'name': 'it', 'mover': 'ballistic', 'speed': 30}";
static const char SEEKERS[] = "{'name': 'it', 'mover': 'seek', 'speed': 20000}";

TEST(the_newest_projectiles_of_a_heap_expire) {
  const mt_heap heaps[] = {{.kinds = SLOW_SHOTS},
                           {.kinds = SLOW_SHOTS, .extent = 300, .radius = 1e6},
                           {.kinds = SHOTS, .extent = 300, .radius = 1e-3, .ground = 2000}};
  for (size_t i = 0; i < MT_COUNT(heaps); i++) {
    mt_scene scene = mt_heap_open(&heaps[i], COUNT);
    const mt_moves *moves = mt_scene_step(&scene);
    assert_in_range(moves->stalled, COUNT / 2, COUNT - 50);
    assert_int_equal(moves->expired.count, moves->stalled);
    assert_int_equal(moves->expired.items[0], COUNT - moves->stalled + 1);
    assert_int_equal(mt_scene_step(&scene)->stalled, 0);
    mt_scene_close(&scene);
  }
}

TEST(movers_among_heaped_walls_rest_but_for_avatars) {
  mt_scene scene = mt_heap_open(&(mt_heap){.kinds = SEEKERS, .walls = 1000}, COUNT);
  mt_scene_get(&scene, COUNT)->is_avatar = true;
  assert_in_range(mt_scene_step(&scene)->stalled, COUNT / 2, COUNT - 50);
  assert_int_equal(mt_world_population(scene.world), COUNT);
  assert_at(mt_scene_get(&scene, 1)->position, 999.5, 0, 0);
  assert_at(mt_scene_get(&scene, COUNT - 1)->position, 0, 0, 0);
  assert_at(mt_scene_get(&scene, COUNT)->position, 999.5, 0, 0);
  mt_scene_close(&scene);
}

TEST(the_search_for_contacts_ends_even_if_it_finds_none) {
  const mt_heap specks = {.kinds = "{'name': 'it'}", .extent = 1e-5, .radius = 1e-12};
  mt_scene scene = mt_heap_open(&specks, COUNT);
  const mt_touches *touches = mt_world_touch(scene.world);
  assert_true(touches->capped && touches->began.count == 0);
  mt_scene_close(&scene);
}

TEST(a_full_room_that_is_spread_out_loses_nothing) {
  mt_scene scene = mt_heap_open(&(mt_heap){.kinds = SLOW_SHOTS, .extent = 150}, 20000);
  assert_int_equal(mt_scene_step(&scene)->stalled, 0);
  assert_false(mt_world_touch(scene.world)->capped);
  mt_scene_close(&scene);
}

TEST(a_saved_copy_runs_out_at_the_same_projectile) {
  /* The original's grid is sized for a crowd that has since gone. */
  mt_scene scene = mt_heap_open(&(mt_heap){.kinds = SLOW_SHOTS, .extent = 5000}, 9000);
  mt_scene_step(&scene);
  for (uint32_t id = 1; id <= 9000; id++) {
    mt_entity *entity = mt_scene_get(&scene, id);
    if (id > COUNT)
      mt_world_remove(scene.world, entity);
    else
      mt_world_teleport(scene.world, entity, mt_vec_scale(entity->position, 3e-4));
  }
  mt_world_end_tick(scene.world, ++scene.tick);

  mt_scene copy = mt_scene_open(SLOW_SHOTS, NULL);
  mt_buffer saved = {0};
  mt_world_save(scene.world, &saved);
  assert_true(mt_world_load(copy.world, mt_buffer_bytes(&saved), (int32_t[]){0}, 1, NULL));
  size_t stalled = mt_scene_step(&scene)->stalled;
  assert_true(stalled > 0);
  assert_int_equal(mt_scene_step(&copy)->stalled, stalled);
  mt_buffer_free(&saved);
  mt_scene_close(&copy);
  mt_scene_close(&scene);
}

TEST(a_long_list_of_ignored_entities_works_like_a_short_one) {
  mt_scene scene = mt_heap_open(&(mt_heap){.kinds = "{'name': 'it'}"}, 100);
  uint32_t ignore[100];
  for (uint32_t i = 0; i < MT_COUNT(ignore); i++)
    ignore[i] = 100 - i == 42 ? 777 : 100 - i;
  mt_raycast cast = {.from.x = -5, .direction.x = 1, .range = 9};
  cast.filter = (mt_filter){NULL, ignore, MT_COUNT(ignore)};
  mt_hit hit;
  mt_neighbors found = {0};
  assert_true(mt_world_raycast(scene.world, &cast, &hit) && hit.entity == 42);
  assert_true(mt_world_query_sphere(scene.world, cast.from, 9, &cast.filter, &found));
  assert_true(found.count == 1 && found.items[0].entity == 42);
  mt_array_free(&found);
  mt_scene_close(&scene);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_newest_projectiles_of_a_heap_expire),
      cmocka_unit_test(movers_among_heaped_walls_rest_but_for_avatars),
      cmocka_unit_test(the_search_for_contacts_ends_even_if_it_finds_none),
      cmocka_unit_test(a_full_room_that_is_spread_out_loses_nothing),
      cmocka_unit_test(a_saved_copy_runs_out_at_the_same_projectile),
      cmocka_unit_test(a_long_list_of_ignored_entities_works_like_a_short_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
