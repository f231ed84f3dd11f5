#include "store/errands.h"

#include <pthread.h>
#include <stdlib.h>

enum { MOST_WAITING = 65536, MOST_WAITING_BYTES = 256 << 20 };

typedef struct queue {
  mt_errand *first, *last;
} queue;

struct mt_errands {
  uv_async_t wake;
  pthread_t thread;
  size_t waiting, waiting_bytes; /* the loop's own */

  pthread_mutex_t lock; /* guards the rest */
  pthread_cond_t changed;
  queue to_run, to_finish;
  bool stopping;
};

static void append(queue *to, queue more) {
  *(to->last ? &to->last->next : &to->first) = more.first;
  to->last = more.last;
}

static queue take(queue *from) {
  queue all = *from;
  *from = (queue){0};
  return all;
}

static sigset_t write_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  return signals;
}

sigset_t mt_errands_block_signals(void) {
  sigset_t signals = write_signals(), before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  return before;
}

void mt_errands_restore_signals(const sigset_t *before) {
  sigset_t signals = write_signals();
  while (sigtimedwait(&signals, NULL, &(struct timespec){0}) > 0)
    continue;
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void *run_batches(void *argument) {
  mt_errands *errands = argument;
  mt_errands_block_signals();
  pthread_mutex_lock(&errands->lock);
  while (errands->to_run.first || !errands->stopping) {
    if (!errands->to_run.first) {
      pthread_cond_wait(&errands->changed, &errands->lock);
      continue;
    }
    queue batch = take(&errands->to_run);
    pthread_mutex_unlock(&errands->lock);
    for (mt_errand *errand = batch.first; errand; errand = errand->next)
      errand->run(errand, errand == batch.last);
    pthread_mutex_lock(&errands->lock);
    append(&errands->to_finish, batch);
    uv_async_send(&errands->wake);
  }
  pthread_mutex_unlock(&errands->lock);
  return NULL;
}

static void finish_all(uv_async_t *wake) {
  mt_errands *errands = wake->data;
  pthread_mutex_lock(&errands->lock);
  mt_errand *next = take(&errands->to_finish).first;
  pthread_mutex_unlock(&errands->lock);
  while (next) {
    mt_errand *errand = next;
    next = errand->next;
    errands->waiting--;
    errands->waiting_bytes -= errand->bytes;
    errand->finish(errand);
  }
}

static void destroy(uv_handle_t *wake) {
  mt_errands *errands = wake->data;
  pthread_cond_destroy(&errands->changed);
  pthread_mutex_destroy(&errands->lock);
  free(errands);
}

mt_errands *mt_errands_start(uv_loop_t *loop, mt_error *error) {
  mt_errands *errands = calloc(1, sizeof *errands);
  if (!errands || uv_async_init(loop, &errands->wake, finish_all) != 0) {
    free(errands);
    mt_error_set(error, "out of memory");
    return NULL;
  }
  errands->wake.data = errands;
  pthread_mutex_init(&errands->lock, NULL);
  pthread_cond_init(&errands->changed, NULL);
  int cause = pthread_create(&errands->thread, NULL, run_batches, errands);
  if (cause == 0)
    return errands;
  mt_error_set(error, "can't start a thread: %s", strerror(cause));
  uv_close((uv_handle_t *)&errands->wake, destroy);
  return NULL;
}

bool mt_errands_add(mt_errands *errands, mt_errand *errand) {
  if (errands->stopping || errands->waiting >= MOST_WAITING ||
      errands->waiting_bytes >= MOST_WAITING_BYTES)
    return false;
  errands->waiting++;
  errands->waiting_bytes += errand->bytes;
  errand->next = NULL;
  pthread_mutex_lock(&errands->lock);
  append(&errands->to_run, (queue){errand, errand});
  pthread_cond_signal(&errands->changed);
  pthread_mutex_unlock(&errands->lock);
  return true;
}

void mt_errands_stop(mt_errands *errands) {
  if (!errands)
    return;
  pthread_mutex_lock(&errands->lock);
  errands->stopping = true;
  pthread_cond_signal(&errands->changed);
  pthread_mutex_unlock(&errands->lock);
  pthread_join(errands->thread, NULL);
  finish_all(&errands->wake);
  uv_close((uv_handle_t *)&errands->wake, destroy);
}
