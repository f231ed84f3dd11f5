#include "server/match/scheduler.h"

#include "base/clock.h"
#include "server/server.h"

#include <errno.h>
#include <sys/timerfd.h>
#include <unistd.h>

enum {
  CATCH_UP = 3,         /* missed ticks that a room makes up; the rest are skipped */
  ROOMS_PER_PHASE = 16, /* before another phase is worth its wake-ups */
  MAX_PHASES = 16,      /* of one rate */
  MAX_PHASE_RATE = 250, /* phases of one rate in a second */
  HOLD_SESSIONS = 32,   /* with fewer, reading as traffic arrives costs too little to matter */
  HOLD_RATE = 20,       /* slower phases would keep the lobby and HTTP waiting */
};

/* Workers report when they run out of rooms. If one is slow, the I/O thread looks in this often, so
 * that the rooms that were done before it don't wait. */
#define LOOK_IN (3 * MT_MILLISECOND)

struct mt_phase {
  double rate;
  double offset; /* into the period, from 0 to 1 */
  int64_t deadline;
  int64_t tick; /* that the deadline is of, counted from the origin */
  MT_ARRAY(mt_match *) matches;
};

static int64_t deadline_of(const mt_scheduler *scheduler, const mt_phase *phase, int64_t tick) {
  return scheduler->origin + (int64_t)(((double)tick + phase->offset) * 1e9 / phase->rate);
}

/* Moves on to the first deadline after `now`, and counts the ones that it passed. */
static int64_t advance(const mt_scheduler *scheduler, mt_phase *phase, int64_t now) {
  int64_t from = phase->tick;
  phase->tick = (int64_t)((double)(now - scheduler->origin) / 1e9 * phase->rate - phase->offset);
  while (deadline_of(scheduler, phase, phase->tick) <= now)
    phase->tick++;
  phase->deadline = deadline_of(scheduler, phase, phase->tick);
  return phase->tick - from;
}

static void run_phase(mt_server *server, mt_phase *phase, int64_t now) {
  int64_t deadline = phase->deadline;
  int64_t ticks = advance(&server->scheduler, phase, now);
  MT_EACH (each, &phase->matches) {
    mt_match *match = *each;
    if (match->frozen || (mt_match_is_still(match) && !match->urgent))
      continue;
    if (match->owed == 0)
      match->deadline = deadline;
    int64_t owed = match->owed + ticks, skipped = owed > 1 + CATCH_UP ? owed - 1 - CATCH_UP : 0;
    match->owed = (uint32_t)(owed - skipped);
    match->meter.skipped += (uint64_t)skipped;
    server->metrics.meter.skipped += (uint64_t)skipped;
    mt_match_dispatch(match);
  }
}

static int64_t next_deadline(const mt_scheduler *scheduler) {
  int64_t next = INT64_MAX;
  MT_EACH (phase, &scheduler->phases) {
    if ((*phase)->deadline < next)
      next = (*phase)->deadline;
  }
  return next;
}

static void on_timer(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_server *server = poll->data;
  mt_scheduler *scheduler = &server->scheduler;
  scheduler->armed_for = 0; /* setting the timer again is what makes it unreadable */
  mt_pool_collect(server->workers);
  if (next_deadline(scheduler) > mt_clock_now())
    return;
  if (scheduler->holding)
    mt_net_read(server->net);
  int64_t now = mt_clock_now();
  MT_EACH (phase, &scheduler->phases) {
    if ((*phase)->deadline <= now)
      run_phase(server, *phase, now);
  }
}

void mt_scheduler_arm(mt_server *server) {
  mt_scheduler *scheduler = &server->scheduler;
  bool hold = false;
  MT_EACH (phase, &scheduler->phases)
    hold |= (*phase)->rate >= HOLD_RATE && server->sessions.count >= HOLD_SESSIONS;
  if (hold != scheduler->holding)
    mt_net_hold(server->net, hold);
  scheduler->holding = hold;

  int64_t next = next_deadline(scheduler);
  if (mt_pool_pending(server->workers) > 1) {
    int64_t look_in = mt_clock_now() + LOOK_IN;
    if (scheduler->armed_for != 0 && scheduler->armed_for < look_in)
      look_in = scheduler->armed_for;
    next = look_in < next ? look_in : next;
  }
  if (next == scheduler->armed_for)
    return;
  struct itimerspec when = {0};
  if (next != INT64_MAX)
    when.it_value = (struct timespec){next / MT_SECOND, next % MT_SECOND};
  timerfd_settime(scheduler->timer, TFD_TIMER_ABSTIME, &when, NULL);
  scheduler->armed_for = next;
}

/* 0, 1/2, 1/4, 3/4, 1/8...: however many are in use, they are spread evenly. */
static double offset_of(unsigned number) {
  double offset = 0;
  for (unsigned part = 2; number > 0; number >>= 1, part *= 2)
    offset += (number & 1) / (double)part;
  return offset;
}

static mt_phase *find_phase(const mt_scheduler *scheduler, double rate, double offset) {
  MT_EACH (phase, &scheduler->phases) {
    if ((*phase)->rate == rate && (*phase)->offset == offset)
      return *phase;
  }
  return NULL;
}

static mt_phase *add_phase(mt_scheduler *scheduler, double rate, double offset) {
  mt_phase *phase = calloc(1, sizeof *phase);
  if (!phase || !mt_array_reserve(&phase->matches, 1) ||
      !mt_array_push(&scheduler->phases, phase)) {
    if (phase)
      mt_array_free(&phase->matches);
    free(phase);
    return NULL;
  }
  phase->rate = rate;
  phase->offset = offset;
  advance(scheduler, phase, mt_clock_now());
  return phase;
}

/* The first phase with space, or else the emptiest. */
static mt_phase *choose_phase(mt_scheduler *scheduler, double rate) {
  unsigned count = 1;
  while (count < MAX_PHASES && 2 * count * rate <= MAX_PHASE_RATE)
    count *= 2;
  mt_phase *emptiest = NULL;
  for (unsigned i = 0; i < count; i++) {
    mt_phase *phase = find_phase(scheduler, rate, offset_of(i));
    if (!phase)
      return add_phase(scheduler, rate, offset_of(i));
    if (phase->matches.count < ROOMS_PER_PHASE)
      return phase;
    if (!emptiest || phase->matches.count < emptiest->matches.count)
      emptiest = phase;
  }
  return emptiest;
}

bool mt_scheduler_place(mt_match *match, double rate) {
  if (match->phase && match->phase->rate == rate)
    return true;
  mt_phase *phase = choose_phase(&match->server->scheduler, rate);
  if (!phase || !mt_array_push(&phase->matches, match))
    return false;
  mt_scheduler_remove(match);
  match->phase = phase;
  return true;
}

void mt_scheduler_remove(mt_match *match) {
  mt_scheduler *scheduler = &match->server->scheduler;
  mt_phase *phase = match->phase;
  if (!phase)
    return;
  match->phase = NULL;
  mt_array_remove_item(&phase->matches, match);
  if (phase->matches.count > 0)
    return;
  mt_array_remove_item(&scheduler->phases, phase);
  mt_array_free(&phase->matches);
  free(phase);
}

bool mt_scheduler_open(mt_server *server, mt_error *error) {
  mt_scheduler *scheduler = &server->scheduler;
  scheduler->origin = mt_clock_now();
  scheduler->timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
  int status = scheduler->timer < 0
                   ? uv_translate_sys_error(errno)
                   : uv_poll_init(&server->loop, &scheduler->poll, scheduler->timer);
  if (status != 0)
    return mt_fail(error, "can't make a timer: %s", uv_strerror(status));
  scheduler->poll.data = server;
  uv_poll_start(&scheduler->poll, UV_READABLE, on_timer);
  return true;
}

void mt_scheduler_close(mt_scheduler *scheduler) {
  if (scheduler->origin != 0 && scheduler->timer >= 0)
    close(scheduler->timer);
  mt_array_free(&scheduler->phases);
}
