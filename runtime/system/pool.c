#include "system/pool.h"

#include <stdlib.h>
#include <uv.h>

/* Lua recurses on the C stack, and musl would give a thread only 128 KiB of it. */
enum { STACK_BYTES = 8 << 20 };

typedef struct queue {
  mt_task *first, *last;
} queue;

struct mt_pool {
  mt_pool_options options;
  queue held; /* this and `pending` are the owner's alone */
  size_t pending;

  uv_mutex_t lock;
  uv_cond_t more;
  queue waiting, finished;
  bool batched, closing;

  int thread_count;
  uv_thread_t threads[];
};

static void join_queues(queue *front, queue back) {
  if (!back.first)
    return;
  *(front->first ? &front->last->next : &front->first) = back.first;
  front->last = back.last;
}

static void work(void *argument) {
  mt_pool *pool = argument;
  uv_mutex_lock(&pool->lock);
  while (pool->waiting.first || !pool->closing) {
    queue taken = pool->waiting;
    if (!taken.first) {
      uv_cond_wait(&pool->more, &pool->lock);
      continue;
    }
    if (!pool->batched)
      taken.last = taken.first;
    pool->waiting.first = taken.last->next;
    taken.last->next = NULL;
    uv_mutex_unlock(&pool->lock);
    for (mt_task *task = taken.first; task; task = task->next)
      task->run(task);
    uv_mutex_lock(&pool->lock);
    join_queues(&pool->finished, taken);
    if (pool->options.eager || !pool->waiting.first) {
      uv_mutex_unlock(&pool->lock);
      pool->options.wake(pool->options.context);
      uv_mutex_lock(&pool->lock);
    }
  }
  uv_mutex_unlock(&pool->lock);
}

mt_pool *mt_pool_create(const mt_pool_options *options) {
  mt_pool *pool = calloc(1, sizeof *pool + (size_t)options->threads * sizeof(uv_thread_t));
  if (!pool)
    return NULL;
  pool->options = *options;
  if (uv_mutex_init(&pool->lock) != 0) {
    free(pool);
    return NULL;
  }
  if (uv_cond_init(&pool->more) != 0) {
    uv_mutex_destroy(&pool->lock);
    free(pool);
    return NULL;
  }
  const uv_thread_options_t stack = {.flags = UV_THREAD_HAS_STACK_SIZE, .stack_size = STACK_BYTES};
  for (; pool->thread_count < options->threads; pool->thread_count++) {
    if (uv_thread_create_ex(&pool->threads[pool->thread_count], &stack, work, pool) != 0) {
      mt_pool_destroy(pool);
      return NULL;
    }
  }
  return pool;
}

void mt_pool_run_in_batches(mt_pool *pool) {
  pool->batched = true;
}

void mt_pool_stop(mt_pool *pool) {
  uv_mutex_lock(&pool->lock);
  pool->closing = true;
  uv_mutex_unlock(&pool->lock);
  uv_cond_broadcast(&pool->more);
  while (pool->thread_count > 0)
    uv_thread_join(&pool->threads[--pool->thread_count]);
  mt_pool_collect(pool);
}

void mt_pool_destroy(mt_pool *pool) {
  if (!pool)
    return;
  mt_pool_stop(pool);
  uv_cond_destroy(&pool->more);
  uv_mutex_destroy(&pool->lock);
  free(pool);
}

void mt_pool_add(mt_pool *pool, mt_task *task) {
  task->next = NULL;
  join_queues(&pool->held, (queue){task, task});
  pool->pending++;
}

void mt_pool_release(mt_pool *pool) {
  queue batch = pool->held;
  if (!batch.first)
    return;
  pool->held = (queue){0};
  uv_mutex_lock(&pool->lock);
  join_queues(&pool->waiting, batch);
  uv_mutex_unlock(&pool->lock);
  if (batch.first == batch.last)
    uv_cond_signal(&pool->more);
  else
    uv_cond_broadcast(&pool->more);
}

void mt_pool_collect(mt_pool *pool) {
  if (pool->pending == 0)
    return;
  uv_mutex_lock(&pool->lock);
  mt_task *task = pool->finished.first;
  pool->finished = (queue){0};
  uv_mutex_unlock(&pool->lock);
  while (task) {
    mt_task *next = task->next;
    pool->pending--;
    task->done(task);
    task = next;
  }
}

size_t mt_pool_pending(const mt_pool *pool) {
  return pool->pending;
}

typedef struct indexed_task {
  mt_task task;
  mt_pool_step *run;
  void *context;
  size_t index;
  bool has_run;
} indexed_task;

static void run_indexed(mt_task *task) {
  const indexed_task *self = (indexed_task *)task;
  self->run(self->context, self->index);
}

static void mark_indexed(mt_task *task) {
  ((indexed_task *)task)->has_run = true;
}

static void post(void *semaphore) {
  uv_sem_post(semaphore);
}

void mt_pool_for_each(size_t count, mt_pool_step *run, mt_pool_step *done, void *context) {
  size_t cores = uv_available_parallelism();
  uv_sem_t ready;
  uv_sem_init(&ready, 0);
  mt_pool_options options = {.threads = (int)(count < cores ? count : cores),
                             .eager = true,
                             .wake = post,
                             .context = &ready};
  indexed_task *tasks = options.threads > 1 ? calloc(count, sizeof *tasks) : NULL;
  mt_pool *pool = tasks ? mt_pool_create(&options) : NULL; /* with none, this thread does all */
  if (pool) {
    for (size_t i = 0; i < count; i++) {
      tasks[i] = (indexed_task){{.run = run_indexed, .done = mark_indexed}, run, context, i, false};
      mt_pool_add(pool, &tasks[i].task);
    }
    mt_pool_release(pool);
  }
  for (size_t i = 0; i < count; i++) {
    if (!pool)
      run(context, i);
    while (pool && !tasks[i].has_run) {
      uv_sem_wait(&ready);
      mt_pool_collect(pool);
    }
    done(context, i);
  }
  mt_pool_destroy(pool);
  free(tasks);
  uv_sem_destroy(&ready);
}
