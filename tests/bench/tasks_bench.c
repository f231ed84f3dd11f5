/* Tasks against timers, in CPU time: a tick while 10,000 sleep, and one wake-up. */
#include "base/clock.h"
#include "support/play.h"

#include <math.h>
#include <stdio.h>

enum { COUNT = 10000, ROUNDS = 3 };

static const char source[] =
    "game.mode { tick_rate = 30 } "
    "game.on('my.beat', function(seconds, n) room:after(seconds, 'my.beat', seconds, n + 1) end) "
    "game.task('beat', function(seconds) local n = 0 while true do wait(seconds) n = n + 1 end "
    "end)";

static mt_play open_with(const char *start, const char *seconds) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.tick_cpu_ms = 10000;
  mt_play_open(&play, source);
  char code[160];
  snprintf(code, sizeof code, "local seconds = %s for _ = 1, %d do %s end", seconds, COUNT, start);
  mt_play_lua(&play, code);
  return play;
}

static double time_ticks(mt_play *play, int ticks) {
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_play_step(play, ticks);
  return (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / ticks;
}

/* Whole seconds of ticks, so that each side pays for the room's audit of its state. */
static bool compare(const char *what, const char *seconds, double share, double most) {
  mt_play timers = open_with("room:after(seconds, 'my.beat', seconds, 0)", seconds);
  mt_play tasks = open_with("room:run('beat', seconds)", seconds);
  double timer = INFINITY, task = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    timer = fmin(timer, time_ticks(&timers, 30));
    task = fmin(task, time_ticks(&tasks, 30));
  }
  printf("%-28s timers %9.0f ns, tasks %9.0f ns: %.2f times\n", what, timer / share, task / share,
         task / timer);
  assert_string_equal(mt_play_faults(&tasks), "");
  mt_play_close(&timers);
  mt_play_close(&tasks);
  return task <= most * timer;
}

int main(void) {
  bool asleep = compare("a tick while 10,000 sleep", "1000", 1, 1.05);
  bool waking = compare("one wake-up", "0", COUNT, 2);
  return !(asleep && waking);
}
