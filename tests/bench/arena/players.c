/* The arena's players, the same for every server: each sends an input a tick at a moment of its
 * own, runs, turns, and fires twice a second. main.py runs it, and reads its trace:
 *
 *   start TIME              all have joined and warmed up; the measured time begins
 *   sent PLAYER TIME ANGLE FIRED
 *   saw PLAYER TIME ANGLE FIGHTERS HITS     (or `raw`, for colyseus/decode.js)
 *   end TIME UPDATES BYTES  totals of all players since `start`
 *
 * Only one player in 16 writes `sent` and `saw`. It never sleeps on its sockets, because on
 * loopback the server would be charged for waking it, which no remote client costs. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "player.h"

enum {
  TICK = MT_SECOND / TICK_RATE,
  NAP = 500 * MT_MICROSECOND,
  JOINING_AT_ONCE = 128,
  FIRE_EVERY = TICK_RATE / 2,
  WITNESS_EVERY = 16,
  PAUSE_TICKS = 6,
};

typedef struct crowd {
  const protocol *protocol;
  line_kind kind;
  uint16_t port;
  const char *mode;
  bool skim;
  player *players;
  int64_t *next_ticks; /* apart from the players, so that looking through them is quick */
  size_t count, dialled;
  int epoll;
} crowd;

void give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  exit(1);
}

/* Moments are spread evenly over the tick, the witnesses' too, whenever each joined. Drawn at
 * random, the few witnesses' would move the median lag by a tenth. */
static int64_t first_moment(size_t number) {
  const double golden_ratio = 1.618033988749895;
  size_t room = number / WITNESS_EVERY, seat = number % WITNESS_EVERY;
  double ticks = (double)room * golden_ratio + (double)seat / WITNESS_EVERY;
  return mt_clock_now() / TICK * TICK + (int64_t)(ticks * TICK) % TICK;
}

static void dial_next(crowd *all) {
  size_t number = all->dialled++;
  player *self = &all->players[number];
  *self = (player){
      .line = {.on_open = all->protocol->on_open, .on_message = all->protocol->on_message},
      .number = number,
      .mode = all->mode,
      .witness = number % WITNESS_EVERY == WITNESS_EVERY / 2,
      .random = {number},
      .path = "/ws",
  };
  self->skims = all->skim && !self->witness;
  self->angle = (uint16_t)mt_random_next(&self->random);
  all->next_ticks[number] = first_moment(number);
  /* Colyseus's seats are booked over HTTP, and their addresses come on standard input. */
  if (strcmp(all->protocol->name, "colyseus") == 0 && scanf("%127s", self->path) != 1)
    give_up("too few seats");
  struct epoll_event event = {EPOLLIN, {.ptr = self}};
  if (!line_dial(&self->line, all->kind, all->port, self->path) ||
      epoll_ctl(all->epoll, EPOLL_CTL_ADD, self->line.fd, &event) != 0)
    give_up("player %zu couldn't connect", number);
}

static void play(const crowd *all, player *self) {
  /* The protocol asks a client to ease off while its inputs pile up. */
  if (self->mirror.inputs_queued > 1 && self->seq >= self->eased_at + TICK_RATE) {
    self->eased_at = self->seq;
    return;
  }
  if (self->seq++ % TICK_RATE == 0) {
    int turn = 100 + (int)mt_random_below(&self->random, 900); /* 16 to 165 degrees a second */
    self->turn = mt_random_below(&self->random, 2) ? turn : -turn;
  }
  self->angle = (uint16_t)(self->angle + self->turn);
  bool fire = (self->seq + self->number) % FIRE_EVERY == 0;
  if (self->witness)
    printf("sent %zu %" PRId64 " %u %d\n", self->number, mt_clock_now(), self->angle, fire);
  all->protocol->send_input(self, fire);
}

static void take_turn(crowd *all, size_t number, int64_t now) {
  player *self = &all->players[number];
  if (self->line.broken)
    give_up("player %zu lost its connection", number);
  bool playing = self->ready && self->mode;
  int64_t period = playing || !self->ready ? TICK : MT_SECOND / 2;
  all->next_ticks[number] += ((now - all->next_ticks[number]) / period + 1) * period;
  if (playing)
    play(all, self);
  else if (all->kind == LINE_ENET)
    line_read(&self->line); /* for its resends and pings */
}

static void pump(crowd *all) {
  nanosleep(&(struct timespec){.tv_nsec = all->mode ? NAP : 10 * NAP}, NULL);
  struct epoll_event events[512];
  int count = epoll_wait(all->epoll, events, MT_COUNT(events), 0);
  for (int i = 0; i < count; i++)
    line_read(events[i].data.ptr);
  int64_t now = mt_clock_now();
  for (size_t number = 0; number < all->dialled; number++)
    if (now >= all->next_ticks[number])
      take_turn(all, number, now);
}

static void pump_for(crowd *all, double seconds) {
  int64_t end = mt_clock_now() + (int64_t)(seconds * MT_SECOND);
  while (mt_clock_now() < end)
    pump(all);
}

static void join_all(crowd *all) {
  int64_t deadline = mt_clock_now() + 60 * MT_SECOND;
  for (size_t ready = 0; ready < all->count; pump(all)) {
    while (ready < all->dialled && all->players[ready].ready)
      ready++;
    while (all->dialled < all->count && all->dialled < ready + JOINING_AT_ONCE)
      dial_next(all);
    if (mt_clock_now() > deadline)
      give_up("only %zu of %zu players got in", ready, all->count);
  }
}

/* Dialling holds this program up, and an input that is late once leaves all that follow a tick
 * behind in their queue. A pause empties the queues, so that the lag is the server's own. */
static void pause_inputs(crowd *all) {
  for (size_t number = 0; number < all->count; number++)
    all->next_ticks[number] += (int64_t)PAUSE_TICKS * TICK;
}

typedef struct totals {
  uint64_t updates, bytes;
} totals;

static totals totals_of(const crowd *all) {
  totals sum = {0};
  for (const player *self = all->players; self < all->players + all->count; self++) {
    sum.updates += self->updates;
    sum.bytes += self->line.bytes_in;
  }
  return sum;
}

int main(int argc, char **argv) {
  if (argc != 9 || !protocol_named(argv[1]))
    give_up("usage: %s moontick|colyseus|bare enet|websocket|tcp PORT MODE|- PLAYERS "
            "WARM-UP SECONDS decode|skim",
            argv[0]);
  static crowd all;
  all = (crowd){
      .protocol = protocol_named(argv[1]),
      .kind = strcmp(argv[2], "enet") == 0  ? LINE_ENET
              : strcmp(argv[2], "tcp") == 0 ? LINE_TCP
                                            : LINE_WEBSOCKET,
      .port = (uint16_t)strtoul(argv[3], NULL, 10),
      .mode = strcmp(argv[4], "-") == 0 ? NULL : argv[4],
      .count = strtoul(argv[5], NULL, 10),
      .skim = strcmp(argv[8], "skim") == 0,
      .epoll = epoll_create1(0),
  };
  all.players = calloc(all.count, sizeof *all.players);
  all.next_ticks = calloc(all.count, sizeof *all.next_ticks);
  if (!all.players || !all.next_ticks)
    give_up("out of memory");

  join_all(&all);
  pause_inputs(&all);
  pump_for(&all, strtod(argv[6], NULL));
  totals before = totals_of(&all);
  printf("start %" PRId64 "\n", mt_clock_now());
  fflush(stdout);
  pump_for(&all, strtod(argv[7], NULL));
  totals after = totals_of(&all);
  printf("end %" PRId64 " %" PRIu64 " %" PRIu64 "\n", mt_clock_now(),
         after.updates - before.updates, after.bytes - before.bytes);
  fflush(stdout);
  pump_for(&all, 0.3); /* so that the server is measured before it sees everyone leave */
  return 0;
}
