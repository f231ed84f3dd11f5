/* What replication costs: the CPU time of taking inputs and writing delta snapshots, and their
 * size. Players run and turn at random, repeat their last three inputs, and acknowledge a tick
 * late. */
#include "base/clock.h"
#include "median.h"
#include "support/gallery.h"

#include <stdio.h>

static const char mode[] =
    "game.mode { tick_rate = 30, max_players = 1000 }\n"
    "local half = %g\n"
    "game.map('field', { bounds = { min = { x = -half, y = -half }, max = { x = half, y = half } } "
    "})\n"
    "game.entity('runner', { mover = 'walk', speed = 8, visible = %s, fields = { health = 'u8' } "
    "})\n"
    "game.player_fields { score = 'u16' }\n"
    "local function anywhere() return (math.random() * 2 - 1) * half end\n"
    "game.on('join', function(player)\n"
    "  player.avatar = room:spawn('runner', { x = anywhere(), y = anywhere() })\n"
    "end)\n"
    "game.on('input', function(player)\n"
    "  local luck = math.random(300)\n"
    "  if luck <= 4 then player.avatar.health = math.random(100) end\n"
    "  if luck == 1 then player.score = player.score + 1 end\n"
    "end)";

enum { REPEATS = 3, WARM_UP_TICKS = 45, ROUNDS = 5 };

typedef struct client {
  mt_viewer *viewer;
  mt_mirror mirror;
  mt_sent_input inputs[REPEATS];
  double turn;
  mt_buffer up, down;
} client;

typedef struct cost {
  double microseconds, bytes; /* for one player in one tick */
} cost;

static void steer(client *player, mt_random *random) {
  memmove(player->inputs, player->inputs + 1, (REPEATS - 1) * sizeof *player->inputs);
  mt_input *input = &player->inputs[REPEATS - 1].input;
  if (mt_random_below(random, 15) == 0)
    player->turn = mt_random_between(random, -4, 4) / 30;
  input->seq++;
  input->given = MT_INPUT_YAW;
  input->yaw += player->turn;
  input->move[0] = cos(input->yaw);
  input->move[1] = sin(input->yaw);
  size_t count = input->seq < REPEATS ? input->seq : REPEATS;
  mt_buffer_clear(&player->up);
  mt_compact_input_pack(1, player->mirror.ack, player->inputs + REPEATS - count, count,
                        &player->up);

  mt_message message;
  if (mt_message_open(mt_buffer_bytes(&player->down), 2, &message, NULL))
    mt_mirror_skim(&player->mirror, message.body);
}

/* Returns the nanoseconds that were spent outside the room's step. */
static int64_t tick(mt_gallery *gallery, client *players, size_t count) {
  int64_t start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  for (size_t i = 0; i < count; i++) {
    mt_message message;
    mt_message_open(mt_buffer_bytes(&players[i].up), 2, &message, NULL);
    mt_sync_input(gallery->sync, players[i].viewer, gallery->room, &message, &gallery->events,
                  NULL);
  }
  int64_t spent = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
  mt_room_step(gallery->room, mt_buffer_bytes(&gallery->events), &gallery->effects);
  mt_buffer_clear(&gallery->events);
  mt_buffer_clear(&gallery->effects);

  start = mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
  mt_sync_begin(gallery->sync, gallery->room);
  for (size_t i = 0; i < count; i++) {
    mt_viewer_look_ahead(i + 1 < count ? players[i + 1].viewer : NULL,
                         i + 2 < count ? players[i + 2].viewer : NULL);
    mt_buffer_clear(&players[i].down);
    mt_sync_snapshot(gallery->sync, players[i].viewer, &players[i].down);
  }
  return spent + mt_clock_read(CLOCK_THREAD_CPUTIME_ID) - start;
}

/* Each player has 100 square units, so the density is the same at any count. */
static cost measure(uint32_t count, const char *visible, unsigned ticks) {
  char init[2048];
  snprintf(init, sizeof init, mode, sqrt(count * 100.0) / 2, visible);
  mt_gallery gallery;
  mt_gallery_open(&gallery, init);
  client *players = calloc(count, sizeof *players);
  assert_non_null(players);
  for (uint32_t i = 0; i < count; i++) {
    mt_gallery_add_join(&gallery.events, i + 1);
    players[i].viewer = mt_viewer_create(i + 1, MT_SNAPSHOTS_DELTA, 1);
    mt_mirror_start(&players[i].mirror,
                    &(mt_mirror_options){mt_room_schema(gallery.room), i + 1, .epoch = 1});
  }
  cost total = {0};
  for (unsigned at = 0; at < WARM_UP_TICKS + ticks; at++) {
    if (at == WARM_UP_TICKS)
      total = (cost){0};
    for (size_t i = 0; i < count; i++)
      steer(&players[i], &gallery.random);
    total.microseconds += (double)tick(&gallery, players, count) / MT_MICROSECOND / count / ticks;
    for (size_t i = 0; i < count; i++)
      total.bytes += (double)players[i].down.size / count / ticks;
  }
  for (size_t i = 0; i < count; i++) {
    mt_viewer_destroy(players[i].viewer);
    mt_mirror_free(&players[i].mirror);
    mt_buffer_free(&players[i].up);
    mt_buffer_free(&players[i].down);
  }
  free(players);
  mt_gallery_close(&gallery);
  printf("%4u players, visible = %-14s  %5.2f us and %5.1f bytes a player a tick\n", count, visible,
         total.microseconds, total.bytes);
  return total;
}

int main(void) {
  cost arena = measure(16, "'all'", 3000);
  double growths[ROUNDS]; /* each within a round, since a machine's speed drifts */
  for (size_t round = 0; round < ROUNDS; round++) {
    cost hundred = measure(100, "{ range = 20 }", 600);
    cost thousand = measure(1000, "{ range = 20 }", 60);
    growths[round] = thousand.microseconds / hundred.microseconds;
  }
  double growth = median_of(growths, ROUNDS);
  printf("a player among 1,000 costs %.2f times as much as among 100 (target: 1.5 at most)\n",
         growth);
  return arena.bytes > 95 || growth > 1.5;
}
