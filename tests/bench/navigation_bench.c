/* What a tick costs with 1,000 monsters that navigate among 500 walls, against 1,000 that `seek` in
 * the open. They hunt four heroes who keep running. A monster that catches one starts again from
 * somewhere else, so all are on the move. The figures are CPU time, with every search counted.
 * The same hunt is played several times, and each tick counts with its best time. */
#include "base/clock.h"
#include "support/scene.h"

#include <stdio.h>

enum { MONSTERS = 1000, WALLS = 500, HEROES = 4, TICK_RATE = 30, SECONDS = 60, ROUNDS = 3 };
enum { TICKS = SECONDS * TICK_RATE };

#define EXTENT 75.0
#define WORST_RATIO 5.0
#define BUDGET_US (1e6 / TICK_RATE / 3)

typedef struct hunt {
  mt_scene scene;
  mt_random random;
  size_t catches, stalled;
} hunt;

static mt_vec anywhere(hunt *game) {
  mt_vec point = mt_scene_random_point(&game->random, EXTENT);
  return mt_vec_of(point.x, point.y, 0);
}

static mt_map *scatter_walls(hunt *game) {
  mt_buffer json = {0};
  mt_buffer_printf(&json, "{'bounds': {'min': [%g, %g], 'max': [%g, %g]}, 'walls': [", -EXTENT,
                   -EXTENT, EXTENT, EXTENT);
  for (int i = 0; i < WALLS; i++) {
    mt_vec at = anywhere(game);
    double length = mt_random_between(&game->random, 2, 7);
    mt_buffer_printf(&json, "{'min': [%g, %g], 'max': [%g, %g]}%s", at.x, at.y,
                     at.x + (i % 2 ? length : 1), at.y + (i % 2 ? 1 : length),
                     i + 1 < WALLS ? "," : "]}");
  }
  mt_map *map = mt_scene_map(mt_buffer_text(&json));
  mt_buffer_free(&json);
  return map;
}

static hunt open_hunt(bool navigates) {
  char kinds[256];
  const char *flag = navigates ? "true" : "false";
  snprintf(kinds, sizeof kinds,
           "{'name': 'hero', 'mover': 'seek', 'speed': 6, 'navigate': %s},"
           "{'name': 'monster', 'mover': 'seek', 'speed': 5, 'navigate': %s}",
           flag, flag);
  hunt game = {.scene = mt_scene_open(kinds, NULL), .random = {1}};
  game.scene.dt = 1.0 / TICK_RATE;
  if (navigates)
    mt_world_set_map(game.scene.world, scatter_walls(&game));
  for (uint32_t i = 0; i < HEROES + MONSTERS; i++) {
    uint32_t id = mt_scene_spawn(&game.scene, i < HEROES ? "hero" : "monster", anywhere(&game));
    mt_scene_get(&game.scene, id)->target = i < HEROES ? 0 : 1 + i % HEROES;
  }
  return game;
}

static void direct(hunt *game) {
  for (uint32_t id = 1; id <= HEROES + MONSTERS; id++) {
    mt_entity *entity = mt_scene_get(&game->scene, id);
    if (id <= HEROES && mt_vec_length(entity->velocity) < 1) {
      entity->goal = anywhere(game);
      entity->has_goal = true;
    } else if (id > HEROES &&
               mt_vec_distance(entity->position,
                               mt_scene_get(&game->scene, entity->target)->position) < 1.5) {
      mt_world_teleport(game->scene.world, entity, anywhere(game));
      game->catches++;
    }
  }
}

static void play_a_second(hunt *game, double *best_us) {
  for (int tick = 0; tick < TICK_RATE; tick++) {
    direct(game);
    int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    game->stalled += mt_scene_step(&game->scene)->stalled;
    double us = (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / MT_MICROSECOND;
    best_us[tick] = best_us[tick] > 0 ? mt_min(best_us[tick], us) : us;
  }
}

typedef struct figures {
  double mean_us, worst_us;
} figures;

/* The first tick charts the map, as the one after a reload does, so it is shown apart. */
static figures report(const char *what, const double best_us[TICKS], size_t catches) {
  figures found = {0};
  for (int tick = 0; tick < TICKS; tick++) {
    found.mean_us += best_us[tick] / TICKS;
    found.worst_us = tick > 0 ? mt_max(found.worst_us, best_us[tick]) : 0;
  }
  printf("%-26s %6.1f us a tick, %6.0f in the first, %6.0f in the worst other; %zu catches\n", what,
         found.mean_us, best_us[0], found.worst_us, catches);
  return found;
}

int main(void) {
  static double open_us[TICKS], walled_us[TICKS];
  hunt open, walled;
  for (int round = 0; round < ROUNDS; round++) {
    open = open_hunt(false);
    walled = open_hunt(true);
    for (int tick = 0; tick < TICKS; tick += TICK_RATE) {
      play_a_second(&open, open_us + tick);
      play_a_second(&walled, walled_us + tick);
    }
    mt_scene_close(&open.scene);
    mt_scene_close(&walled.scene);
  }
  figures seeking = report("seek, in the open", open_us, open.catches);
  figures navigating = report("navigate, among 500 walls", walled_us, walled.catches);
  printf("%.2f times\n", navigating.mean_us / seeking.mean_us);
  return navigating.mean_us > WORST_RATIO * seeking.mean_us || navigating.worst_us > BUDGET_US ||
         walled.stalled > 0;
}
