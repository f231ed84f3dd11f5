#include "server/api/test_run.h"

#include "base/array.h"

#include <unistd.h>

enum { MOST_OUTPUT = 1 << 20 };

static void on_closed(uv_handle_t *handle) {
  mt_test_run *run = handle->data;
  run->open_handles--;
}

static void on_exited(uv_process_t *process, int64_t status, int signal) {
  mt_test_run *run = process->data;
  run->passed = status == 0 && signal == 0;
  uv_close((uv_handle_t *)process, on_closed);
}

static void offer_chunk(uv_handle_t *handle, size_t wanted, uv_buf_t *buffer) {
  (void)wanted;
  mt_test_run *run = handle->data;
  *buffer = uv_buf_init(run->chunk, sizeof run->chunk);
}

static void on_output(uv_stream_t *pipe, ssize_t size, const uv_buf_t *buffer) {
  mt_test_run *run = pipe->data;
  if (size < 0)
    uv_close((uv_handle_t *)pipe, on_closed);
  else if (run->output.size < MOST_OUTPUT)
    mt_buffer_append(&run->output, buffer->base, (size_t)size);
}

bool mt_test_run_start(mt_test_run *run, uv_loop_t *loop, const char *const *command,
                       mt_error *error) {
  uv_file ends[2];
  int status = uv_pipe(ends, UV_NONBLOCK_PIPE, 0);
  if (status != 0)
    return mt_fail(error, "can't start the tests: %s", uv_strerror(status));
  mt_buffer_clear(&run->output);
  run->passed = false;
  run->open_handles = 2;
  run->process.data = run->pipe.data = run;
  uv_pipe_init(loop, &run->pipe, false);
  uv_pipe_open(&run->pipe, ends[0]);
  uv_read_start((uv_stream_t *)&run->pipe, offer_chunk, on_output);

  uv_stdio_container_t output = {.flags = UV_INHERIT_FD, .data.fd = ends[1]};
  uv_stdio_container_t streams[] = {{.flags = UV_IGNORE}, output, output};
  status = uv_spawn(loop, &run->process,
                    &(uv_process_options_t){.exit_cb = on_exited,
                                            .file = command[0],
                                            .args = (char **)command,
                                            .stdio_count = MT_COUNT(streams),
                                            .stdio = streams});
  close(ends[1]);
  if (status != 0)
    uv_close((uv_handle_t *)&run->process, on_closed);
  return status == 0 || mt_fail(error, "can't start the tests: %s", uv_strerror(status));
}

void mt_test_run_stop(mt_test_run *run) {
  if (run->open_handles > 0 && !uv_is_closing((uv_handle_t *)&run->process))
    uv_process_kill(&run->process, SIGKILL);
}
