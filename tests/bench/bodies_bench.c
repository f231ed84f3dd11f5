/* What a tick costs with ten times the bodies at the same density. Each figure is the median
 * of several rounds, in CPU time, and the ratio is taken within a round. */
#include "base/clock.h"
#include "median.h"
#include "support/scene.h"

#include <stdio.h>

enum { FEW = 500, MANY = 10 * FEW, TICKS = 10, ROUNDS = 9 };

#define SPACING 2.0
#define WORST_RATIO 12.0

static const char KINDS[] = "{'name': 'ball', 'physics': true, 'mass': 1, 'bounce': 1},"
                            "{'name': 'monster', 'mover': 'seek', 'speed': 3, 'mass': 1},"
                            "{'name': 'tower', 'blocks': true}";

/* One in ten is a blocker. Monsters make for places all over, and so meet all the time. */
static mt_scene crowd_of(const char *kind, int count) {
  mt_scene scene = mt_scene_open(KINDS, NULL);
  scene.dt = 1.0 / 30;
  double extent = SPACING / 2 * sqrt(count);
  char json[128];
  snprintf(json, sizeof json, "{'bounds': {'min': [%g, %g], 'max': [%g, %g]}}", -extent, -extent,
           extent, extent);
  mt_world_set_map(scene.world, mt_scene_map(json));
  mt_random random = {1};
  for (int i = 0; i < count; i++) {
    mt_vec at = mt_scene_random_point(&random, extent), way = mt_scene_random_point(&random, 4);
    at.z = way.z = 0;
    mt_entity *body = mt_scene_get(&scene, mt_scene_spawn(&scene, i % 10 ? kind : "tower", at));
    body->has_goal = true;
    body->goal = mt_vec_along(at, way, 100);
    mt_world_set_velocity(scene.world, body, i % 10 ? way : mt_vec_all(0));
  }
  for (int tick = 0; tick < TICKS; tick++)
    mt_scene_step(&scene);
  return scene;
}

static double microseconds_a_tick(mt_scene *scene) {
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (int tick = 0; tick < TICKS; tick++)
    assert_int_equal(mt_scene_step(scene)->stalled, 0);
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / 1000 / TICKS;
}

static bool compare(const char *kind) {
  mt_scene few = crowd_of(kind, FEW), many = crowd_of(kind, MANY);
  double with_few[ROUNDS], with_many[ROUNDS], ratios[ROUNDS];
  for (int round = 0; round < ROUNDS; round++) {
    with_few[round] = microseconds_a_tick(&few);
    with_many[round] = microseconds_a_tick(&many);
    ratios[round] = with_many[round] / with_few[round];
  }
  double ratio = median_of(ratios, ROUNDS);
  printf("%-8s %6.0f us a tick with %d, %6.0f us with %d: %.1f times\n", kind,
         median_of(with_few, ROUNDS), FEW, median_of(with_many, ROUNDS), MANY, ratio);
  mt_scene_close(&few);
  mt_scene_close(&many);
  return ratio <= WORST_RATIO;
}

int main(void) {
  bool balls = compare("ball"), monsters = compare("monster");
  return balls && monsters ? 0 : 1;
}
