/* A pool of threads that run tasks for one owner: in a server, the I/O thread.
 *
 * A task belongs to the pool from mt_pool_add until its `done` runs, back on the owner's thread.
 * That hand-over is all the locking that the server has. Tasks go out and come back in batches, so
 * that a hundred of them wake each thread about once. */
#ifndef MT_SYSTEM_POOL_H
#define MT_SYSTEM_POOL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mt_pool mt_pool;

/* The first member of a larger struct, which its functions cast it back to. */
typedef struct mt_task {
  void (*run)(struct mt_task *task);  /* on a thread of the pool */
  void (*done)(struct mt_task *task); /* on the owner's thread; may free the task or add it again */
  struct mt_task *next;
} mt_task;

typedef struct mt_pool_options {
  int threads;
  bool eager; /* wake the owner after each task, not only when a thread runs out of them */
  void (*wake)(void *context); /* called on a pool's thread when there is something to collect */
  void *context;
} mt_pool_options;

mt_pool *mt_pool_create(const mt_pool_options *options);

/* Before any task is added. A thread then takes all that waits, and hands none back until all have
 * run. While a task runs, its `next` is NULL if it is the last of its batch. */
void mt_pool_run_in_batches(mt_pool *pool);

/* Blocks until all that were released have run, ends the threads, and collects. */
void mt_pool_stop(mt_pool *pool);

/* Nothing may be pending. NULL is fine. */
void mt_pool_destroy(mt_pool *pool);

/* Tasks start in the order added, once mt_pool_release lets them go. */
void mt_pool_add(mt_pool *pool, mt_task *task);
void mt_pool_release(mt_pool *pool);

/* Calls `done` for each task that has run. */
void mt_pool_collect(mt_pool *pool);

/* How many were added and have not been collected. */
size_t mt_pool_pending(const mt_pool *pool);

typedef void mt_pool_step(void *context, size_t index);

/* Calls `run` for each index below `count`, spread over all cores. `done` follows for each, on the
 * calling thread and in order, so it may print. */
void mt_pool_for_each(size_t count, mt_pool_step *run, mt_pool_step *done, void *context);

#endif
