/* What the CPU budget costs a script that stays within it, and how soon it stops one that doesn't.
 * All times are this thread's CPU time. */
#include <stdio.h>

#include "base/clock.h"
#include "modes/budget.h"
#include "support/abuses.h"
#include "support/script.h"

enum { ROUNDS = 15, TICKS = 2000, STOP_WITHIN_MS = 250 };

static int64_t cpu_time(void) {
  return mt_clock_read(CLOCK_THREAD_CPUTIME_ID);
}

static void open_handler(mt_test_script *script, const char *body) {
  char init[512];
  snprintf(init, sizeof init, "game.on('start', function() %s end)", body);
  mt_test_script_of(script, init);
}

static int64_t time_ticks(const mt_test_script *script, bool budgeted) {
  int64_t start = cpu_time();
  for (int tick = 0; tick < TICKS; tick++) {
    mt_budget budget;
    if (budgeted)
      mt_budget_begin(&budget, script->vm, 50);
    lua_rawgeti(script->vm->L, LUA_REGISTRYINDEX, script->program->handlers.items[0].function);
    mt_vm_call(script->vm, 0, 0, NULL);
    if (budgeted)
      mt_budget_end(&budget);
  }
  return cpu_time() - start;
}

static bool measure_cost(void) {
  mt_test_script script;
  open_handler(&script, "local sum = 0 for i = 1, 2000 do sum = sum + i % 7 end");
  int64_t best[2] = {INT64_MAX, INT64_MAX};
  for (int round = 0; round < 2 * ROUNDS; round++) {
    int64_t spent = time_ticks(&script, round % 2);
    best[round % 2] = spent < best[round % 2] ? spent : best[round % 2];
  }
  mt_test_script_close(&script);
  double ratio = (double)best[1] / (double)best[0];
  printf("a tick of %.1f us takes %.3f times as long under a budget\n",
         (double)best[0] / TICKS / MT_MICROSECOND, ratio);
  return ratio < 1.05;
}

static bool measure_stops(const char *kind, const char *const *abuses) {
  int64_t worst = 0;
  const char *slowest = "";
  bool all_stopped = true;
  for (; *abuses; abuses++) {
    mt_test_script script;
    open_handler(&script, *abuses);
    int64_t start = cpu_time();
    if (mt_test_script_start(&script) == MT_OUTCOME_OK) {
      printf("this ran to its end: %s\n", *abuses);
      all_stopped = false;
    }
    int64_t spent = cpu_time() - start;
    slowest = spent > worst ? *abuses : slowest;
    worst = spent > worst ? spent : worst;
    mt_test_script_close(&script);
  }
  printf("%s stop within %.0f ms; the slowest is: %s\n", kind, (double)worst / MT_MILLISECOND,
         slowest);
  return all_stopped && worst < STOP_WITHIN_MS * MT_MILLISECOND;
}

int main(void) {
  bool met = measure_cost();
  met &= measure_stops("time hogs", mt_test_time_hogs);
  met &= measure_stops("memory hogs", mt_test_memory_hogs);
  met &= measure_stops("recursions", mt_test_recursions);
  return !met;
}
