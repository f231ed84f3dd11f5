/* The CPU time of the world's worst tick with 20,000 entities: spread out, and then in each of the
 * ways that make everything a neighbour of everything. No script's CPU limit covers this work. */
#include "base/clock.h"
#include "support/heaps.h"

#include <stdio.h>

enum { COUNT = 20000, TICKS = 3, WORST_MS = 250 };

#define SHOTS(speed) "{'name': 'it', 'mover': 'ballistic', 'speed': " #speed "}"
#define SEEKERS(speed) "{'name': 'it', 'mover': 'seek', 'speed': " #speed "}"
#define THINGS "{'name': 'it'}"

static const mt_heap HEAPS[] = {
    {"projectiles, spread out", SHOTS(30), .extent = 300},
    {"projectiles, dense", SHOTS(30), .extent = 80},
    {"seekers, spread out", SEEKERS(8), .extent = 300},
    {"projectiles on one spot", SHOTS(30), .extent = 0},
    {"huge projectiles", SHOTS(30), .extent = 300, .radius = 1e6},
    {"fast projectiles in arcs",
     "{'name': 'it', 'mover': 'ballistic', 'speed': 6000, 'gravity': 9000}", .extent = 300},
    {"solids on one spot", THINGS, .extent = 0},
    {"huge solids", THINGS, .extent = 300, .radius = 1e6},
    {"specks in a line", THINGS, .extent = 300, .radius = 1e-9, .diagonal = true},
    {"specks that nearly touch", THINGS, .extent = 1e-5, .radius = 1e-12},
    {"a chain of parents", SEEKERS(8), .extent = 300, .chained = true},
    {"projectiles into 5,000 walls", SHOTS(20000), .extent = 5, .radius = 1e-3, .walls = 5000},
    {"seekers into 5,000 walls", SEEKERS(20000), .extent = 5, .radius = 1e-3, .walls = 5000},
    {"projectiles skimming the ground", SHOTS(50000), .extent = 300, .ground = 20000},
};

static bool measure(const mt_heap *heap) {
  mt_scene scene = mt_heap_open(heap, COUNT);
  double worst = 0;
  bool capped = false;
  for (int tick = 0; tick < TICKS; tick++) {
    int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    const mt_moves *moves = mt_scene_step(&scene);
    capped |= moves->stalled > 0;
    capped |= mt_world_touch(scene.world)->capped;
    int64_t spent = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
    worst = mt_max(worst, (double)spent / MT_MILLISECOND);
  }
  printf("%-32s %7.1f ms%s\n", heap->name, worst, capped ? ", cut short" : "");
  fflush(stdout);
  mt_scene_close(&scene);
  return worst <= WORST_MS;
}

int main(void) {
  int missed = 0;
  for (size_t i = 0; i < MT_COUNT(HEAPS); i++)
    missed += !measure(&HEAPS[i]);
  return missed > 0;
}
