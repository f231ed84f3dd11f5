/* A count hook would slow every script by half. Instead each thread has a timer on its own CPU
 * clock, whose signal adds up the time and arms the hook only once a budget is spent. It has to be
 * a signal to that very thread: setting a hook from another one races. */
#include "vm/budget.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/clock.h"
#include "vm/machine.h"

/* ThreadSanitizer holds a signal back until the next call into libc, which a Lua loop never makes.
 */
#if defined(__SANITIZE_THREAD__)
#define SIGNALS_ARRIVE 0
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define SIGNALS_ARRIVE 0
#endif
#endif
#ifndef SIGNALS_ARRIVE
#define SIGNALS_ARRIVE 1
#endif

#ifndef sigev_notify_thread_id
#define sigev_notify_thread_id _sigev_un._tid /* glibc before 2.41 lacks the name */
#endif

enum { PERIOD_MS = 5 };

typedef struct watchdog {
  enum { UNSET, TIMED, POLLED } mode;
  timer_t timer;
  volatile uint32_t now; /* milliseconds of CPU; it wraps, so only differences count */
  mt_budget *volatile innermost;
} watchdog;

/* A signal's handler and a thread's destructor belong to the process, so these can't hang off a
 * server. The last three are written once. */
static _Thread_local watchdog this_thread;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t timer_owner;
static bool installed;

static void enforce(const watchdog *dog) {
  const mt_budget *budget = dog->innermost;
  if (!budget || dog->now - budget->began <= budget->allowed)
    return;
  mt_machine *machine = (mt_machine *)budget->vm;
  machine->allowed_ms = budget->allowed;
  machine->overdue = 1;
  mt_machine_set_hook(machine);
}

static void on_signal(int number, siginfo_t *info, void *context) {
  (void)number, (void)context;
  if (info->si_code != SI_TIMER)
    return;
  watchdog *dog = info->si_value.sival_ptr;
  /* The clock leaps when a virtual machine is held up, which is no fault of the script's. So a
   * signal counts for two periods at most: the coarsest tick that a kernel has. */
  dog->now += info->si_overrun > 0 ? 2 * PERIOD_MS : PERIOD_MS;
  enforce(dog);
}

static void on_thread_exit(void *pointer) {
  watchdog *dog = pointer;
  if (dog->mode == TIMED)
    timer_delete(dog->timer);
  dog->mode = UNSET;
}

static void on_fork(void) {
  this_thread.mode = UNSET; /* a child inherits no timers */
}

static void install(void) {
  struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
  installed = SIGNALS_ARRIVE && pthread_key_create(&timer_owner, on_thread_exit) == 0 &&
              pthread_atfork(NULL, NULL, on_fork) == 0 && sigaction(SIGVTALRM, &action, NULL) == 0;
}

static bool start_timer(watchdog *dog) {
  struct sigevent event = {
      .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM, .sigev_value.sival_ptr = dog};
  event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
  pthread_once(&once, install);
  if (!installed || pthread_setspecific(timer_owner, dog) != 0 ||
      timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &dog->timer) != 0)
    return false;
  sigset_t ours;
  sigemptyset(&ours);
  sigaddset(&ours, SIGVTALRM);
  pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
  struct timespec period = {.tv_nsec = PERIOD_MS * MT_MILLISECOND};
  return timer_settime(dog->timer, 0, &(struct itimerspec){period, period}, NULL) == 0;
}

static uint32_t now(watchdog *dog) {
  if (dog->mode == POLLED)
    dog->now = (uint32_t)(mt_clock_read(CLOCK_THREAD_CPUTIME_ID) / MT_MILLISECOND);
  return dog->now;
}

void mt_budget_poll(void) {
  now(&this_thread);
  enforce(&this_thread);
}

static void lift_stop(mt_machine *machine) {
  machine->overdue = 0;
  machine->stop = MT_OUTCOME_OK;
  mt_machine_set_hook(machine);
}

void mt_budget_begin(mt_budget *budget, mt_vm *vm, uint32_t milliseconds) {
  watchdog *dog = &this_thread;
  if (dog->mode == UNSET)
    dog->mode = start_timer(dog) ? TIMED : POLLED;
  *budget = (mt_budget){dog->innermost, vm, now(dog), milliseconds};
  atomic_signal_fence(memory_order_seq_cst);
  dog->innermost = budget;
  ((mt_machine *)vm)->polled = dog->mode == POLLED;
  lift_stop((mt_machine *)vm);
}

void mt_budget_end(mt_budget *budget) {
  this_thread.innermost = budget->outer;
  lift_stop((mt_machine *)budget->vm);
  enforce(&this_thread);
}

void mt_budget_renew(mt_budget *budget, uint32_t milliseconds) {
  budget->began = now(&this_thread);
  budget->allowed = milliseconds;
  atomic_signal_fence(memory_order_seq_cst);
  lift_stop((mt_machine *)budget->vm);
}

void mt_budget_refund(mt_budget *budget, uint32_t milliseconds) {
  budget->began += milliseconds;
  atomic_signal_fence(memory_order_seq_cst);
}

uint32_t mt_budget_spent(const mt_budget *budget) {
  return this_thread.now - budget->began;
}
