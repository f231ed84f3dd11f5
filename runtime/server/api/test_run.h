/* A run of `moontick test` for the console. It is a process of its own, so that nothing that a test
 * does can hold up the rooms. All zeroes is one that has never run. */
#ifndef MT_SERVER_API_TEST_RUN_H
#define MT_SERVER_API_TEST_RUN_H

#include "base/error.h"

#include <uv.h>

typedef struct mt_test_run {
  uv_process_t process;
  uv_pipe_t pipe;
  int open_handles; /* it is running until both have closed */
  bool passed;
  mt_buffer output;
  char chunk[4096];
} mt_test_run;

/* Forgets the last run, which must have ended. `command` is the program, its arguments and NULL. */
bool mt_test_run_start(mt_test_run *run, uv_loop_t *loop, const char *const *command,
                       mt_error *error);

/* Ends the process, if there is one. The handles close as the loop runs on. */
void mt_test_run_stop(mt_test_run *run);

#endif
