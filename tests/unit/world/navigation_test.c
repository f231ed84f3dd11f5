/* Navigation on random maps, against a slow search that can't miss a gap. */
#include "support/scene.h"
#include "world/navigation/navigation.h"

enum { SIDE = 40, WALLS = 45, MAPS = 25 };

static const char KINDS[] = "{'name': 'it', 'mover': 'seek', 'speed': 5, 'navigate': true}";

/* Walls lie on whole numbers. So a body that is 1 wide can get somewhere exactly if a flood over
 * the unit squares does, and many gaps fit it with no play. */
typedef struct maze {
  bool walled[SIDE][SIDE], reached[SIDE][SIDE];
  mt_scene scene;
} maze;

static void open_maze(maze *m, mt_random *random) {
  *m = (maze){.scene = mt_scene_open(KINDS, NULL)};
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'bounds': {'min': [0, 0], 'max': [%d, %d]}, 'walls': [", SIDE, SIDE);
  for (int i = 0; i < WALLS; i++) {
    int x = (int)mt_random_below(random, SIDE), y = (int)mt_random_below(random, SIDE);
    int length = 2 + (int)mt_random_below(random, 12);
    int right = x + (i % 2 ? length : 1), top = y + (i % 2 ? 1 : length);
    mt_buffer_printf(&json, "{'min': [%d, %d], 'max': [%d, %d]}%s", x, y, right, top,
                     i + 1 < WALLS ? "," : "]");
    for (int column = x; column < right && column < SIDE; column++)
      for (int row = y; row < top && row < SIDE; row++)
        m->walled[column][row] = true;
  }
  /* With a polygon anywhere, movers slide by other arithmetic. */
  mt_buffer_printf(&json, mt_random_below(random, 2)
                              ? "}"
                              : ", 'polygons': [{'points': [[-9, 0], [-8, 0], [-8, 1]]}]}");
  mt_world_set_map(m->scene.world, mt_scene_map(mt_buffer_text(&json)));
  mt_buffer_free(&json);
}

static void flood(maze *m, int x, int y) {
  if (x < 0 || y < 0 || x >= SIDE || y >= SIDE || m->walled[x][y] || m->reached[x][y])
    return;
  m->reached[x][y] = true;
  for (int way = 0; way < 4; way++)
    flood(m, x + (way == 0) - (way == 1), y + (way == 2) - (way == 3));
}

static mt_vec free_square(const maze *m, mt_random *random) {
  for (;;) {
    int x = (int)mt_random_below(random, SIDE), y = (int)mt_random_below(random, SIDE);
    if (!m->walled[x][y])
      return mt_vec_of(x + 0.5, y + 0.5, 0);
  }
}

static void send(mt_scene *scene, uint32_t id, mt_vec goal) {
  mt_scene_get(scene, id)->goal = goal;
  mt_scene_get(scene, id)->has_goal = true;
}

/* Checks that a body can walk the path, and returns its length. */
static double walk_path(const mt_world *world, const mt_path_request *request, mt_path path) {
  double length = 0;
  mt_vec at = request->from;
  for (size_t i = 0; i < path.count; at = path.points[i++]) {
    mt_move_parameters parameters = {.map = mt_world_map(world),
                                     .half = mt_vec_all(request->radius - 1e-4),
                                     .speed = MT_WORLD_LIMIT,
                                     .dt = 1};
    for (int piece = 1; piece <= 8; piece++) { /* sliding might hide a wall in one long step */
      mt_motion motion = {.position = mt_vec_between(at, path.points[i], (piece - 1) / 8.0)};
      mt_vec wanted = mt_vec_between(at, path.points[i], piece / 8.0);
      mt_move_seek(&motion, &parameters, wanted);
      assert_near(mt_vec_distance(motion.position, wanted), 0, 1e-9);
    }
    length += mt_vec_distance(at, path.points[i]);
  }
  assert_near(mt_vec_distance(at, request->to), 0, 1e-9);
  return length;
}

static void follow(mt_scene *scene, const mt_path_request *request, double length) {
  uint32_t id = mt_scene_spawn(scene, "it", request->from);
  mt_world_set_radius(scene->world, mt_scene_get(scene, id), &request->radius);
  send(scene, id, request->to);
  for (int ticks = (int)((1.3 * length + 12) / (5 * scene->dt)); ticks > 0; ticks--)
    mt_scene_step(scene);
  assert_near(mt_vec_distance(mt_scene_get(scene, id)->position, request->to), 0, 1e-6);
  mt_world_remove(scene->world, mt_scene_get(scene, id));
}

TEST(there_is_a_path_exactly_if_there_is_a_way_and_a_navigator_takes_it) {
  const double radii[] = {0.5, 0.43, 0.3};
  mt_random random = {1};
  int walled_off = 0;
  for (int i = 0; i < MAPS; i++) {
    maze m;
    open_maze(&m, &random);
    mt_path_request request = {.from = free_square(&m, &random), .radius = radii[i % 3]};
    flood(&m, (int)request.from.x, (int)request.from.y);
    for (int k = 0; k < 12; k++) {
      request.to = free_square(&m, &random);
      mt_path path;
      assert_true(mt_navigation_path(m.scene.world, &request, &path));
      assert_int_equal(path.count > 0, m.reached[(int)request.to.x][(int)request.to.y]);
      walled_off += path.count == 0;
      if (path.count > 0)
        follow(&m.scene, &request, walk_path(m.scene.world, &request, path));
    }
    mt_scene_close(&m.scene);
  }
  assert_in_range(walled_off, 1, MAPS * 6);
}

static mt_map *scatter_triangles(mt_random *random) {
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'walls': [], 'polygons': [");
  for (int left = 50; left > 0; left--) {
    mt_vec a = mt_scene_random_point(random, 25), b = mt_scene_random_point(random, 6);
    mt_buffer_printf(&json, "{'points': [[%g, %g], [%g, %g], [%g, %g]]}%s", a.x, a.y, a.x + b.x,
                     a.y + b.y, a.x - b.y / 3, a.y + b.x / 3, left > 1 ? "," : "]}");
  }
  mt_map *map = mt_scene_map(mt_buffer_text(&json));
  mt_buffer_free(&json);
  return map;
}

TEST(the_same_holds_across_a_field_of_polygons) {
  mt_random random = {2};
  for (int i = 0; i < MAPS; i++) {
    mt_scene scene = mt_scene_open(KINDS, NULL);
    mt_world_set_map(scene.world, scatter_triangles(&random));
    mt_path_request request = {mt_vec_of(-40, i - 12, 0), mt_vec_of(35, 12 - i, 0), 0.5, false};
    mt_path path;
    assert_true(mt_navigation_path(scene.world, &request, &path) && path.count > 0);
    double length = walk_path(scene.world, &request, path);
    assert_true(length < 1.2 * mt_vec_distance(request.from, request.to));
    follow(&scene, &request, length);
    mt_scene_close(&scene);
  }
}

enum { COUNT = 40, TICKS = 500 };

/* Those that a chain of neighbours joins to the goal. None may stand in another. */
static size_t count_gathered(const mt_scene *scene, mt_vec goal) {
  mt_vec chain[COUNT + 1] = {goal};
  bool joined[COUNT + 1] = {false};
  size_t count = 1;
  for (size_t link = 0; link < count; link++) {
    for (uint32_t id = 1; id <= COUNT; id++) {
      mt_vec at = mt_scene_get(scene, id)->position;
      double distance = mt_vec_distance(at, chain[link]);
      if (joined[id] || distance > 1.6)
        continue;
      assert_near(distance, link ? 1.2 : 0, link ? 0.4 : 1.6);
      joined[id] = true;
      chain[count++] = at;
    }
  }
  return count - 1;
}

TEST(a_crowd_gets_through_and_comes_to_rest_apart_whatever_is_cached) {
  for (uint64_t seed = 1; seed <= 4; seed++) {
    maze twins[2];
    mt_vec goal;
    for (int i = 0; i < 2; i++) {
      mt_random random = {seed};
      open_maze(&twins[i], &random);
      goal = free_square(&twins[i], &random);
      flood(&twins[i], (int)goal.x, (int)goal.y);
      for (int count = 0; count < COUNT;) {
        mt_vec at = free_square(&twins[i], &random);
        if (twins[i].reached[(int)at.x][(int)at.y] && ++count)
          send(&twins[i].scene, mt_scene_spawn(&twins[i].scene, "it", at), goal);
      }
    }
    for (int tick = 0; tick < TICKS; tick++) {
      if (tick % 5 == 0)
        mt_navigation_forget(twins[1].scene.world);
      mt_scene_step(&twins[0].scene);
      mt_scene_step(&twins[1].scene);
    }
    for (uint32_t id = 1; id <= COUNT; id++) {
      const mt_entity *one = mt_scene_get(&twins[0].scene, id);
      assert_true(mt_vec_equal(one->position, mt_scene_get(&twins[1].scene, id)->position));
      assert_near(mt_vec_length(one->velocity), 0, 1e-6);
    }
    assert_int_equal(count_gathered(&twins[0].scene, goal), COUNT);
    mt_scene_close(&twins[0].scene);
    mt_scene_close(&twins[1].scene);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(there_is_a_path_exactly_if_there_is_a_way_and_a_navigator_takes_it),
      cmocka_unit_test(the_same_holds_across_a_field_of_polygons),
      cmocka_unit_test(a_crowd_gets_through_and_comes_to_rest_apart_whatever_is_cached),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
