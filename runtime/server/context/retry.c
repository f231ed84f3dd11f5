#include "server/context/retry.h"

#include "base/clock.h"

enum { RETRY_MS = 20 };

static void run_retries(uv_timer_t *timer) {
  mt_context *context = timer->data;
  mt_retry *next = context->retries;
  context->retries = NULL;
  int64_t now = mt_clock_now();
  while (next) {
    mt_retry *retry = next;
    next = retry->next;
    if (now >= retry->not_before || context->ending)
      retry->again(retry);
    else
      mt_retry_later(context, retry);
  }
}

void mt_retries_open(mt_context *context) {
  uv_timer_init(&context->loop, &context->retry_timer);
  context->retry_timer.data = context;
}

void mt_retry_later(mt_context *context, mt_retry *retry) {
  retry->next = context->retries;
  context->retries = retry;
  if (!uv_is_active((uv_handle_t *)&context->retry_timer))
    uv_timer_start(&context->retry_timer, run_retries, RETRY_MS, 0);
}

void mt_retries_hurry(mt_context *context) {
  if (context->retries)
    uv_timer_start(&context->retry_timer, run_retries, 0, 0);
}

void mt_retries_close(mt_context *context) {
  run_retries(&context->retry_timer);
}
