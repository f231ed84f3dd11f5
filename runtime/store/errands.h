/* A thread that runs blocking work for a loop, in the order given, and reports back in that order.
 * All that has piled up is taken as one batch, so that a store can make it durable with one sync.
 */
#ifndef MT_STORE_ERRANDS_H
#define MT_STORE_ERRANDS_H

#include <signal.h>
#include <uv.h>

#include "base/error.h"

typedef struct mt_errands mt_errands;

/* The first member of a caller's struct. */
typedef struct mt_errand {
  void (*run)(struct mt_errand *errand, bool ends_batch); /* on the thread */
  void (*finish)(struct mt_errand *errand); /* on the loop, once the whole batch has run */
  size_t bytes;                             /* the memory that it holds while it waits */
  struct mt_errand *next;
} mt_errand;

mt_errands *mt_errands_start(uv_loop_t *loop, mt_error *error);

/* False when too much is waiting, and during mt_errands_stop. */
bool mt_errands_add(mt_errands *errands, mt_errand *errand);

/* Blocks until all have run and finished. The loop must run once more to free it. NULL is fine. */
void mt_errands_stop(mt_errands *errands);

/* On the thread, a closed socket and a file size limit are plain errors, not SIGPIPE and SIGXFSZ.
 * These make the same true on another thread, for a while. */
sigset_t mt_errands_block_signals(void);
void mt_errands_restore_signals(const sigset_t *before);

#endif
