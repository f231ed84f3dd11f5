/* lib.queue with 1,000 players who all queue at once: its worst tick in CPU time, against the
 * room's budget. */
#include "base/clock.h"
#include "support/play.h"

#include <math.h>
#include <stdio.h>

enum { PLAYERS = 1000, MOST_TICKS = 30 * 30 };

static const char source[] =
    "local party, queue = require 'lib.party', require 'lib.queue' "
    "game.mode { tick_rate = 30, max_players = 1000 } "
    "queue.define('ranked', { teams = %d, size = %d, widen = 100 }) "
    "game.on('join', function(player) "
    "  player.profile.rating = require('lib.rating').new(math.random(1000, 2000)) "
    "  local host = room:player(player.id - 1) "
    "  if host and (%s) then party.add(host, player) end "
    "end) "
    "game.on('my.queue', function() "
    "  for _, player in ipairs(room:players()) do queue.join(player, 'ranked') end "
    "end) "
    "game.on('queue.matched', function(teams) "
    "  room.state.matched = (room.state.matched or 0) + #teams * #teams[1] "
    "end) require 'lib.rating'";

/* Plays until `expected` players are matched, or with 0, for as long as it may. */
static bool measure(const char *what, int teams, int size, const char *joins_party, int expected) {
  char code[sizeof source + 64], enough[64];
  snprintf(code, sizeof code, source, teams, size, joins_party);
  snprintf(enough, sizeof enough, "assert(room.state.matched >= %d)", expected);
  mt_play play = {0};
  mt_play_open(&play, code);
  for (uint32_t id = 1; id <= PLAYERS; id++)
    mt_play_join(&play, id);
  mt_play_lua(&play, "game.emit('my.queue')");

  double worst = 0;
  int ticks = 0;
  for (; ticks < MOST_TICKS && mt_play_try(&play, enough); ticks++) {
    int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
    mt_play_step(&play, 1);
    worst = fmax(worst, (double)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start) / MT_MILLISECOND);
  }
  printf("%-34s %3d ticks, the worst %5.1f ms: %2.0f%% of the budget\n", what, ticks, worst,
         100 * worst / play.limits.tick_cpu_ms);
  assert_string_equal(mt_play_faults(&play), "");
  bool good = worst < play.limits.tick_cpu_ms && (expected == 0 || ticks < MOST_TICKS);
  mt_play_close(&play);
  return good;
}

int main(void) {
  bool good = measure("1 against 1", 2, 1, "false", PLAYERS);
  good &= measure("5 against 5", 2, 5, "false", PLAYERS);
  good &= measure("5 against 5, with parties", 2, 5, "math.random() < 0.3", PLAYERS - 20);
  good &= measure("25 teams of 4, with parties", 25, 4, "math.random() < 0.3", PLAYERS - 100);
  good &= measure("pairs that fit no team of 3", 2, 3, "player.id % 2 == 0", 0);
  return !good;
}
