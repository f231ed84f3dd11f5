/* A pool of one thread that runs blocking work for a loop, and reports back in the order given. All
 * that has piled up is taken as one batch, so that a store can make it durable with one sync. */
#ifndef MT_SYSTEM_WORK_QUEUE_H
#define MT_SYSTEM_WORK_QUEUE_H

#include <signal.h>
#include <uv.h>

#include "base/error.h"
#include "system/pool.h"

typedef struct mt_work_queue mt_work_queue;

/* The first member of a caller's struct. */
typedef struct mt_work_item {
  mt_task task; /* this and `queue` are the queue's to set */
  mt_work_queue *queue;
  void (*run)(struct mt_work_item *item, bool ends_batch); /* on the thread */
  void (*finish)(struct mt_work_item *item); /* on the loop, once the whole batch has run */
  size_t bytes;                              /* the memory that it holds while it waits */
} mt_work_item;

mt_work_queue *mt_work_queue_start(uv_loop_t *loop, mt_error *error);

/* False when too much is waiting, and during mt_work_queue_stop. */
bool mt_work_queue_add(mt_work_queue *queue, mt_work_item *item);

/* Blocks until all have run and finished. The loop must run once more to free it. NULL is fine. */
void mt_work_queue_stop(mt_work_queue *queue);

/* On the thread, a closed socket and a file size limit are plain errors, not SIGPIPE and SIGXFSZ.
 * These make the same true on another thread, for a while. */
sigset_t mt_write_signals_block(void);
void mt_write_signals_restore(const sigset_t *before);

#endif
