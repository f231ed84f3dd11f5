/* What a tick of each bundled game costs with every seat taken by a bot: scripts, movers and
 * visibility, but no snapshots. Island must stay under 2 ms, even in its most crowded second. */
#include <stdio.h>

#include "base/clock.h"
#include "modes/bundle.h"
#include "room/room.h"

static const struct game {
  const char *mode;
  int seconds;
  double budget_us; /* 0 for none */
} games[] = {{"movement", 60, 0}, {"space", 600, 0}, {"blindspot", 300, 0},
             {"kings", 300, 0},   {"climb", 300, 0}, {"island", 300, 2000}};

static double microseconds_a_tick(mt_room *room, int ticks, mt_buffer *effects) {
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (int i = 0; i < ticks; i++) {
    mt_buffer_clear(effects);
    mt_room_step(room, (mt_bytes){0}, effects);
  }
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / MT_MICROSECOND / ticks;
}

static bool play(mt_room *room, const struct game *game) {
  const mt_schema *schema = mt_room_schema(room);
  mt_buffer events = {0}, effects = {0};
  mt_batch_add(&events, MT_EVENT_KEEP_BOTS, schema->max_players, (mt_bytes){0});
  mt_room_step(room, mt_buffer_bytes(&events), &effects);

  double mean = 0, worst = 0;
  for (int second = 0; second < game->seconds; second++) {
    double cost = microseconds_a_tick(room, (int)schema->tick_rate, &effects);
    mean += cost / game->seconds;
    worst = cost > worst ? cost : worst;
  }
  mt_buffer_free(&events);
  mt_buffer_free(&effects);

  size_t fault_count;
  const mt_fault *faults = mt_room_faults(room, &fault_count);
  uint32_t bots = mt_room_status_of(room).bots;
  printf("%-10s %3u bots, %3d s of play: %6.1f us a tick, %6.1f in the worst second\n", game->mode,
         bots, game->seconds, mean, worst);
  if (fault_count > 0)
    puts(faults[0].message);
  return fault_count == 0 && bots == schema->max_players &&
         (game->budget_us == 0 || worst < game->budget_us);
}

static bool measure(const mt_script_set *library, const struct game *game) {
  mt_error error;
  mt_limits limits = mt_limits_defaults();
  mt_room_options options = {.id = "bench", .seed = 1, .limits = &limits};
  options.bundle = mt_bundle_create(library, game->mode, NULL, 0, &error);
  mt_room *room = options.bundle ? mt_room_create(&options, &error) : NULL;
  mt_bundle_release(options.bundle);
  if (!room) {
    puts(error.text);
    return false;
  }
  bool met = play(room, game);
  mt_room_destroy(room);
  return met;
}

int main(void) {
  mt_error error;
  mt_script_set *library =
      mt_script_set_scan(&(mt_script_set_options){.scripts = MT_SOURCE_DIR "/scripts"}, &error);
  if (!library) {
    puts(error.text);
    return 1;
  }
  int missed = 0;
  for (size_t i = 0; i < sizeof games / sizeof *games; i++)
    missed += !measure(library, &games[i]);
  mt_script_set_release(library);
  return missed > 0;
}
