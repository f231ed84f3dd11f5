/* What a short ray or a small query costs among 20,000 entities, against 1,000 at the same density.
 * Each figure is the best of several rounds, in CPU time. */
#include "base/clock.h"
#include "support/scene.h"

#include <stdio.h>

enum { FEW = 1000, MANY = 20000, QUERIES = 50000, ROUNDS = 7 };

#define SPACING 5.0 /* between neighbours, on average */
#define WORST_RATIO 2.0

typedef struct crowd {
  mt_scene scene;
  double extent;
  bool flat;
} crowd;

static mt_vec point_in(const crowd *c, mt_random *random) {
  mt_vec point = mt_scene_random_point(random, c->extent);
  point.z *= !c->flat;
  return point;
}

static crowd crowd_of(int count, bool flat) {
  crowd c = {mt_scene_open("{'name': 'ball'}", NULL),
             SPACING / 2 * (flat ? sqrt(count) : cbrt(count)), flat};
  mt_random random = {1};
  for (int i = 0; i < count; i++)
    mt_scene_spawn(&c.scene, "ball", point_in(&c, &random));
  mt_scene_step(&c.scene);
  return c;
}

static double nanoseconds_each(const crowd *c, bool rays) {
  mt_random random = {2};
  mt_neighbors found = {0};
  mt_hit hit;
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < QUERIES; i++) {
    mt_raycast cast = {.from = point_in(c, &random), .range = 10};
    cast.direction = point_in(c, &random);
    if (rays)
      mt_world_raycast(c->scene.world, &cast, &hit);
    else
      mt_world_query_sphere(c->scene.world, cast.from, 4, NULL, &found);
  }
  mt_array_free(&found);
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / QUERIES;
}

static bool compare(bool flat, bool rays) {
  crowd few = crowd_of(FEW, flat), many = crowd_of(MANY, flat);
  double among_few = INFINITY, among_many = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    among_few = mt_min(among_few, nanoseconds_each(&few, rays));
    among_many = mt_min(among_many, nanoseconds_each(&many, rays));
  }
  printf("%-20s %s  %5.0f ns among %d, %5.0f ns among %d: %.2f times\n",
         rays ? "ray of length 10" : "sphere of radius 4", flat ? "2D" : "3D", among_few, FEW,
         among_many, MANY, among_many / among_few);
  mt_scene_close(&few.scene);
  mt_scene_close(&many.scene);
  return among_many <= WORST_RATIO * among_few;
}

int main(void) {
  int missed = 0;
  for (int i = 0; i < 4; i++)
    missed += !compare(i < 2, i % 2 == 0);
  return missed > 0;
}
