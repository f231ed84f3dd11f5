#include "system/pool.h"

#include "support/test.h"
#include "system/work_queue.h"

enum { COUNT = 500 };

typedef struct squares {
  size_t values[COUNT], reported;
  uv_thread_t caller;
} squares;

static void square(void *context, size_t index) {
  ((squares *)context)->values[index] = index * index + 1;
}

static void report(void *context, size_t index) {
  squares *all = context;
  uv_thread_t self = uv_thread_self();
  assert_true(uv_thread_equal(&self, &all->caller));
  assert_int_equal(index, all->reported++);
  assert_int_equal(all->values[index], index * index + 1);
}

static void for_each_reports_in_order_on_the_calling_thread(void **state) {
  (void)state;
  const size_t counts[] = {0, 1, COUNT};
  for (size_t i = 0; i < 3; i++) {
    squares all = {.caller = uv_thread_self()};
    mt_pool_for_each(counts[i], square, report, &all);
    assert_int_equal(all.reported, counts[i]);
  }
}

typedef struct progress {
  uv_sem_t started, resume;
  int finished;
} progress;

typedef struct write_item {
  mt_work_item item;
  progress *shared;
  int number;
  bool ended_batch, had_sigpipe_blocked;
} write_item;

/* The first one waits, so that the others pile up behind it. */
static void run_write(mt_work_item *item, bool ends_batch) {
  write_item *self = (write_item *)item;
  sigset_t mask;
  pthread_sigmask(SIG_BLOCK, NULL, &mask);
  self->had_sigpipe_blocked = sigismember(&mask, SIGPIPE);
  self->ended_batch = ends_batch;
  if (self->number == 0) {
    uv_sem_post(&self->shared->started);
    uv_sem_wait(&self->shared->resume);
  }
}

static void finish_write(mt_work_item *item) {
  const write_item *self = (write_item *)item;
  assert_int_equal(self->number, self->shared->finished++);
}

static void a_work_queue_runs_what_piled_up_as_one_batch_before_it_stops(void **state) {
  (void)state;
  uv_loop_t loop;
  uv_loop_init(&loop);
  progress shared = {0};
  uv_sem_init(&shared.started, 0);
  uv_sem_init(&shared.resume, 0);
  mt_work_queue *queue = mt_work_queue_start(&loop, NULL);
  write_item writes[4];
  for (int i = 0; i < 4; i++) {
    writes[i] = (write_item){{.run = run_write, .finish = finish_write}, &shared, .number = i};
    assert_true(mt_work_queue_add(queue, &writes[i].item));
    if (i == 0)
      uv_sem_wait(&shared.started);
  }
  uv_sem_post(&shared.resume);
  mt_work_queue_stop(queue);
  assert_int_equal(shared.finished, 4);
  for (int i = 0; i < 4; i++) {
    assert_int_equal(writes[i].ended_batch, i == 0 || i == 3);
    assert_true(writes[i].had_sigpipe_blocked);
  }
  assert_false(mt_work_queue_add(queue, &writes[0].item));
  uv_run(&loop, UV_RUN_DEFAULT);
  assert_int_equal(uv_loop_close(&loop), 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(for_each_reports_in_order_on_the_calling_thread),
      cmocka_unit_test(a_work_queue_runs_what_piled_up_as_one_batch_before_it_stops),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
