/* A count hook would slow every script by half. Instead each thread has a timer on its own CPU
 * clock, whose signal adds up the time and interrupts the VM once a budget is spent. It has to be
 * a signal to that very thread: setting a hook from another one races.
 *
 * ThreadSanitizer holds a signal back until the next call into libc, so under it a loop is stopped
 * only if it allocates. */
#include "modes/budget.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/clock.h"
#include "system/platform.h"

enum { PERIOD_MS = 5 };

/* A sanitizer's checks make scripts at least this much slower, which is no fault of theirs. */
#ifdef MT_SANITIZED
enum { SLOWDOWN = 4 };
#else
enum { SLOWDOWN = 1 };
#endif

typedef struct watchdog {
  volatile bool running;
  char problem[160]; /* why it isn't */
  mt_cpu_timer timer;
  volatile uint32_t now; /* milliseconds of CPU; it wraps, so only differences count */
  mt_budget *volatile innermost;
  volatile uint32_t stretch; /* from mt_budget_stretch; 0 is as 1 */
  uint32_t signals;          /* while stretched, since the last one that counted */
} watchdog;

/* A signal's handler and a thread's destructor belong to the process, so these can't hang off a
 * server. The last three are written once. */
static _Thread_local watchdog this_thread;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t timer_owner;
static int install_error;

static void enforce(const watchdog *dog) {
  const mt_budget *budget = dog->innermost;
  if (budget && !dog->running)
    mt_vm_interrupt(budget->vm, 0, dog->problem);
  else if (budget && dog->now - budget->began > budget->allowed)
    mt_vm_interrupt(budget->vm, budget->allowed, NULL);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  if (info->si_code != SI_TIMER)
    return;
  watchdog *dog = info->si_value.sival_ptr;
  if (dog->stretch == MT_BUDGET_AT_REST || ++dog->signals < dog->stretch)
    return;
  dog->signals = 0;
  /* The clock leaps when a virtual machine is held up, which is no fault of the script's. So a
   * signal counts for two periods at most: the coarsest tick that a kernel has. */
  dog->now += info->si_overrun > 0 ? 2 * PERIOD_MS : PERIOD_MS;
  enforce(dog);
}

static void stop(void *pointer) {
  watchdog *dog = pointer;
  if (dog->running)
    mt_platform_cpu_timer_stop(dog->timer);
  dog->running = false;
}

static void on_fork(void) {
  this_thread.running = false; /* a child inherits no timers */
}

static void install(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  install_error = pthread_key_create(&timer_owner, stop);
  if (!install_error)
    install_error = pthread_atfork(NULL, NULL, on_fork);
  if (!install_error && sigaction(SIGVTALRM, &action, NULL) != 0)
    install_error = errno;
}

static void start(watchdog *dog) {
  pthread_once(&once, install);
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, SIGVTALRM);
  pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
  int error = install_error ? install_error : pthread_setspecific(timer_owner, dog);
  if (!error && !mt_platform_cpu_timer_start(&dog->timer, SIGVTALRM, dog,
                                             SLOWDOWN * PERIOD_MS * MT_MILLISECOND))
    error = errno;
  dog->running = !error;
  if (error)
    snprintf(dog->problem, sizeof dog->problem,
             "scripts can't run without a CPU timer (%s); allow timer_create, and raise ulimit -i",
             strerror(error));
}

/* With no timer nothing could stop an endless loop, so then no Lua runs at all. */
static void resume(mt_vm *vm) {
  atomic_signal_fence(memory_order_seq_cst);
  mt_vm_resume(vm);
  if (!this_thread.running)
    enforce(&this_thread);
}

void mt_budget_begin(mt_budget *budget, mt_vm *vm, uint32_t milliseconds) {
  watchdog *dog = &this_thread;
  if (!dog->running)
    start(dog);
  *budget = (mt_budget){dog->innermost, vm, dog->now, milliseconds};
  atomic_signal_fence(memory_order_seq_cst);
  dog->innermost = budget;
  resume(vm);
}

void mt_budget_end(mt_budget *budget) {
  this_thread.innermost = budget->outer;
  mt_vm_resume(budget->vm);
  enforce(&this_thread);
}

void mt_budget_stop_timer(void) {
  if (!this_thread.innermost)
    stop(&this_thread);
}

void mt_budget_renew(mt_budget *budget, uint32_t milliseconds) {
  budget->began = this_thread.now;
  budget->allowed = milliseconds;
  resume(budget->vm);
}

void mt_budget_refund(mt_budget *budget, uint32_t milliseconds) {
  budget->began += milliseconds;
  atomic_signal_fence(memory_order_seq_cst);
}

uint32_t mt_budget_stretch(uint32_t factor) {
  uint32_t before = this_thread.stretch;
  this_thread.stretch = factor;
  return before > 0 ? before : 1;
}

uint32_t mt_budget_spent(const mt_budget *budget) {
  return this_thread.now - budget->began;
}
