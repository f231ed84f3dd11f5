/* A limit on the CPU time that a thread spends in a VM. Beginning and ending make no system call,
 * and a script within its budget runs with no hook.
 *
 * Once a budget is spent, all Lua under it stops with MT_OUTCOME_OVERRUN, whatever pcall it is in,
 * until the budget ends or is renewed. Budgets nest, across VMs too. Time counts against all that
 * are open, but only the innermost stops anything. If a thread can't get a timer, its budgets are
 * spent from the start, with a message that says so. Under a sanitizer, time counts more slowly. */
#ifndef MT_MODES_BUDGET_H
#define MT_MODES_BUDGET_H

#include "vm/vm.h"

/* Lives on the caller's stack, and must end before that frame does: never raise past one. */
typedef struct mt_budget {
  struct mt_budget *outer;
  mt_vm *vm;
  uint32_t began, allowed; /* milliseconds of this thread's CPU time */
} mt_budget;

void mt_budget_begin(mt_budget *budget, mt_vm *vm, uint32_t milliseconds);
void mt_budget_end(mt_budget *budget);

/* A thread's timer runs from its first budget on, and its signal can cut a poll or a sleep short.
 * This stops it until the next budget, for a thread that goes back to someone else's code. */
void mt_budget_stop_timer(void);

/* Starts the innermost budget again from now, so that Lua may run after an overrun. */
void mt_budget_renew(mt_budget *budget, uint32_t milliseconds);

/* Takes back time that it has counted, which was an inner budget's to pay for. */
void mt_budget_refund(mt_budget *budget, uint32_t milliseconds);

/* From now on, so many milliseconds of this thread's count as one against its budgets. That is for
 * scripts that run slower than they would on a server. Returns what it was before: at first, 1. */
uint32_t mt_budget_stretch(uint32_t factor);

#define MT_BUDGET_AT_REST UINT32_MAX

/* Milliseconds since it began or was renewed, in steps of a few. As cheap as reading a variable. */
uint32_t mt_budget_spent(const mt_budget *budget);

#endif
