#include "server/matches/scheduler.h"

#include "base/clock.h"
#include "server/matches/matches.h"
#include "system/platform.h"

#include <errno.h>
#include <unistd.h>

enum {
  CATCH_UP = 3,          /* missed ticks that a room makes up; the rest are skipped */
  HOLD_CONNECTIONS = 32, /* with fewer, reading as traffic arrives costs too little to matter */
  HOLD_RATE = 20,        /* slower phases would keep the lobby and HTTP waiting */
};

/* Workers report when they run out of rooms. If one is slow, the I/O thread looks in this often, so
 * that the rooms that were done before it don't wait. */
#define LOOK_IN (3 * MT_MILLISECOND)

static void run_phase(mt_matches *matches, mt_phase *phase, int64_t now) {
  int64_t deadline = phase->deadline;
  int64_t ticks = mt_phase_advance(&matches->scheduler, phase, now);
  MT_EACH (each, &phase->matches) {
    mt_match *match = *each;
    if (match->frozen || (mt_match_is_still(match) && !match->urgent))
      continue;
    if (match->owed == 0)
      match->deadline = deadline;
    int64_t owed = match->owed + ticks, skipped = owed > 1 + CATCH_UP ? owed - 1 - CATCH_UP : 0;
    match->owed = (uint32_t)(owed - skipped);
    match->meter.skipped += (uint64_t)skipped;
    matches->context->metrics.meter.skipped += (uint64_t)skipped;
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
  mt_matches *matches = poll->data;
  mt_scheduler *scheduler = &matches->scheduler;
  scheduler->armed_for = 0; /* setting the timer again is what makes it unreadable */
  mt_pool_collect(matches->context->workers);
  if (next_deadline(scheduler) > mt_clock_now())
    return;
  if (scheduler->holding)
    mt_net_read(matches->context->net);
  int64_t now = mt_clock_now();
  MT_EACH (phase, &scheduler->phases) {
    if ((*phase)->deadline <= now)
      run_phase(matches, *phase, now);
  }
}

void mt_scheduler_arm(mt_matches *matches, size_t connections) {
  mt_scheduler *scheduler = &matches->scheduler;
  bool hold = false;
  MT_EACH (phase, &scheduler->phases)
    hold |= (*phase)->rate >= HOLD_RATE && connections >= HOLD_CONNECTIONS;
  if (hold != scheduler->holding)
    mt_net_hold(matches->context->net, hold);
  scheduler->holding = hold;

  int64_t next = next_deadline(scheduler);
  if (mt_pool_pending(matches->context->workers) > 1) {
    int64_t look_in = mt_clock_now() + LOOK_IN;
    if (scheduler->armed_for != 0 && scheduler->armed_for < look_in)
      look_in = scheduler->armed_for;
    next = look_in < next ? look_in : next;
  }
  if (next == scheduler->armed_for)
    return;
  mt_platform_timer_set(scheduler->timer, next);
  scheduler->armed_for = next;
}

bool mt_scheduler_open(mt_matches *matches, mt_error *error) {
  mt_scheduler *scheduler = &matches->scheduler;
  scheduler->origin = mt_clock_now();
  scheduler->timer = mt_platform_timer_open();
  int status = scheduler->timer < 0
                   ? uv_translate_sys_error(errno)
                   : uv_poll_init(&matches->context->loop, &scheduler->poll, scheduler->timer);
  if (status != 0)
    return mt_fail(error, "can't make a timer: %s", uv_strerror(status));
  scheduler->poll.data = matches;
  uv_poll_start(&scheduler->poll, UV_READABLE, on_timer);
  return true;
}

void mt_scheduler_close(mt_scheduler *scheduler) {
  if (scheduler->origin != 0 && scheduler->timer >= 0)
    close(scheduler->timer);
  mt_array_free(&scheduler->phases);
}
