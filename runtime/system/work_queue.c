#include "system/work_queue.h"

#include <stdlib.h>

#include "system/platform.h"

enum { MOST_WAITING = 65536, MOST_WAITING_BYTES = 256 << 20 };

struct mt_work_queue {
  mt_pool *pool;
  uv_async_t wake;
  size_t waiting_bytes;
  bool stopping;
};

static sigset_t write_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGPIPE);
  sigaddset(&signals, SIGXFSZ);
  return signals;
}

sigset_t mt_write_signals_block(void) {
  sigset_t signals = write_signals(), before;
  pthread_sigmask(SIG_BLOCK, &signals, &before);
  return before;
}

void mt_write_signals_restore(const sigset_t *before) {
  sigset_t signals = write_signals();
  while (mt_platform_take_signal(&signals, 0))
    continue;
  pthread_sigmask(SIG_SETMASK, before, NULL);
}

static void run_item(mt_task *task) {
  mt_work_item *item = (mt_work_item *)task;
  item->run(item, !task->next);
}

static void finish_item(mt_task *task) {
  mt_work_item *item = (mt_work_item *)task;
  item->queue->waiting_bytes -= item->bytes;
  item->finish(item);
}

static void wake_loop(void *wake) {
  uv_async_send(wake);
}

static void on_wake(uv_async_t *wake) {
  const mt_work_queue *queue = wake->data;
  mt_pool_collect(queue->pool);
}

static void on_closed(uv_handle_t *wake) {
  mt_work_queue *queue = wake->data;
  mt_pool_destroy(queue->pool);
  free(queue);
}

mt_work_queue *mt_work_queue_start(uv_loop_t *loop, mt_error *error) {
  mt_work_queue *queue = calloc(1, sizeof *queue);
  if (!queue || uv_async_init(loop, &queue->wake, on_wake) != 0) {
    free(queue);
    mt_error_set(error, "out of memory");
    return NULL;
  }
  queue->wake.data = queue;
  sigset_t signals = mt_write_signals_block(); /* the thread inherits the mask */
  queue->pool = mt_pool_create(
      &(mt_pool_options){.threads = 1, .eager = true, .wake = wake_loop, .context = &queue->wake});
  mt_write_signals_restore(&signals);
  if (queue->pool) {
    mt_pool_run_in_batches(queue->pool);
    return queue;
  }
  mt_error_set(error, "can't start a thread: out of memory, or too many threads");
  uv_close((uv_handle_t *)&queue->wake, on_closed);
  return NULL;
}

bool mt_work_queue_add(mt_work_queue *queue, mt_work_item *item) {
  if (queue->stopping || mt_pool_pending(queue->pool) >= MOST_WAITING ||
      queue->waiting_bytes >= MOST_WAITING_BYTES)
    return false;
  queue->waiting_bytes += item->bytes;
  item->task = (mt_task){.run = run_item, .done = finish_item};
  item->queue = queue;
  mt_pool_add(queue->pool, &item->task);
  mt_pool_release(queue->pool);
  return true;
}

void mt_work_queue_stop(mt_work_queue *queue) {
  if (!queue)
    return;
  queue->stopping = true;
  mt_pool_stop(queue->pool);
  uv_close((uv_handle_t *)&queue->wake, on_closed);
}
