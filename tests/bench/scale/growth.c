/* Plays a mode of growth/ as a server would, with a recorder and no sockets.
 *
 *   bench.scale.growth MODE SIZE PLAYERS SECONDS
 *
 * It prints the CPU seconds of those ticks, and the work that the mode counted in them as
 * `room.state.done`. */
#include <stdio.h>

#include "base/clock.h"
#include "modes/bundle.h"
#include "support/play.h"
#include "wire/pack.h"

enum { TICK_RATE = 30, WARM_UP_SECONDS = 2 };

static void open_mode(mt_play *play, const char *mode, long size) {
  const char *folder = MT_SOURCE_DIR "/tests/bench/scale/growth";
  mt_script_set_options scan = {&folder, 1, .scripts = MT_SOURCE_DIR "/scripts"};
  mt_script_set *set = mt_script_set_scan(&scan, &play->error);
  assert_ok(set, play->error);
  mt_bundle *bundle = mt_bundle_create(set, mode, NULL, 0, &play->error);
  assert_ok(bundle, play->error);
  mt_buffer settings = {0};
  mt_pack_map(&settings, 1);
  mt_pack_key_int(&settings, "size", size);
  play->limits = mt_limits_defaults();
  play->limits.tick_cpu_ms = 10000; /* a slow tick must show as its time */
  play->limits.timers *= 2;
  mt_room_options options = {"bench", bundle, mt_buffer_bytes(&settings), 1, &play->limits};
  play->room = mt_room_create(&options, &play->error);
  assert_ok(play->room, play->error);
  play->recorder = mt_recorder_create(MT_RECORD_RECENT, play->room);
  mt_buffer_free(&settings);
  mt_bundle_release(bundle);
  mt_script_set_release(set);
}

static double play_for(mt_play *play, long seconds) {
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (long tick = 0; tick < seconds * TICK_RATE; tick++) {
    mt_play_step(play, 1);
    mt_buffer_clear(&play->effects);
  }
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / MT_SECOND;
}

int main(int count, char **arguments) {
  if (count != 5) {
    fputs("usage: bench.scale.growth MODE SIZE PLAYERS SECONDS\n", stderr);
    return 2;
  }
  mt_play play = {0};
  open_mode(&play, arguments[1], strtol(arguments[2], NULL, 10));
  for (long player = strtol(arguments[3], NULL, 10); player > 0; player--)
    mt_play_json(&play, MT_EVENT_JOIN, (uint64_t)player, "{'name': 'player'}");
  play_for(&play, WARM_UP_SECONDS);
  mt_play_lua(&play, "room.state.done = 0");
  double seconds = play_for(&play, strtol(arguments[4], NULL, 10));
  assert_string_equal(mt_play_faults(&play), "");
  mt_play_lua(&play, "print(room.state.done)");
  printf("%f%s", seconds, strrchr(mt_play_take(&play, MT_EFFECT_LOG), ' '));
  mt_play_close(&play);
  return 0;
}
