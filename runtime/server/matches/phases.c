#include "server/matches/phases.h"

#include "base/clock.h"
#include "server/matches/matches.h"

enum {
  ROOMS_PER_PHASE = 16, /* before another phase is worth its wake-ups */
  MAX_PHASES = 16,      /* of one rate */
  MAX_PHASE_RATE = 250, /* phases of one rate in a second */
};

static int64_t deadline_of(const mt_scheduler *scheduler, const mt_phase *phase, int64_t tick) {
  return scheduler->origin + (int64_t)(((double)tick + phase->offset) * 1e9 / phase->rate);
}

int64_t mt_phase_advance(const mt_scheduler *scheduler, mt_phase *phase, int64_t now) {
  int64_t from = phase->tick;
  phase->tick = (int64_t)((double)(now - scheduler->origin) / 1e9 * phase->rate - phase->offset);
  while (deadline_of(scheduler, phase, phase->tick) <= now)
    phase->tick++;
  phase->deadline = deadline_of(scheduler, phase, phase->tick);
  return phase->tick - from;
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
  mt_phase_advance(scheduler, phase, mt_clock_now());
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

bool mt_phases_place(mt_match *match, double rate) {
  if (match->phase && match->phase->rate == rate)
    return true;
  mt_phase *phase = choose_phase(&match->matches->scheduler, rate);
  if (!phase || !mt_array_push(&phase->matches, match))
    return false;
  mt_phases_remove(match);
  match->phase = phase;
  return true;
}

void mt_phases_remove(mt_match *match) {
  mt_scheduler *scheduler = &match->matches->scheduler;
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
