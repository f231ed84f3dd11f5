#include "cli/tools/parallel.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <uv.h>

enum { MAX_THREADS = 256 };

typedef struct pool {
  mt_parallel_job *work, *finish;
  void *context;
  size_t count;
  pthread_mutex_t lock; /* over the rest */
  size_t started, finished;
  bool *done;
} pool;

static void *take_jobs(void *argument) {
  pool *jobs = argument;
  pthread_mutex_lock(&jobs->lock);
  while (jobs->started < jobs->count) {
    size_t index = jobs->started++;
    pthread_mutex_unlock(&jobs->lock);
    jobs->work(jobs->context, index);
    pthread_mutex_lock(&jobs->lock);
    jobs->done[index] = true;
    while (jobs->finished < jobs->count && jobs->done[jobs->finished])
      jobs->finish(jobs->context, jobs->finished++);
  }
  pthread_mutex_unlock(&jobs->lock);
  return NULL;
}

void mt_parallel_run(size_t count, mt_parallel_job *work, mt_parallel_job *finish, void *context) {
  pool jobs = {work, finish, context, count, PTHREAD_MUTEX_INITIALIZER, 0, 0, calloc(count + 1, 1)};
  if (!jobs.done) {
    for (size_t i = 0; i < count; i++) {
      work(context, i);
      finish(context, i);
    }
    return;
  }
  pthread_t threads[MAX_THREADS];
  size_t others = 0, cores = uv_available_parallelism();
  while (others + 1 < cores && others + 1 < count && others < MAX_THREADS &&
         pthread_create(&threads[others], NULL, take_jobs, &jobs) == 0)
    others++;
  take_jobs(&jobs);
  while (others > 0)
    pthread_join(threads[--others], NULL);
  free(jobs.done);
}
