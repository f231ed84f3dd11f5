/* When the net next runs: its own timers, and what wakes it from its owner's loop. */
#include "net/transport.h"

enum { SWEEP_MS = 40 }; /* a resend may be two sweeps late, and a time limit a whole round */

int mt_net_sleep_ms(mt_net *net) {
  if (net->must_run || net->unflushed || net->unfinished)
    return 0;
  return uv_loop_alive(&net->loop) ? uv_backend_timeout(&net->loop) : -1;
}

static void on_outer_timer(uv_timer_t *timer) {
  mt_net *net = timer->data;
  net->on_readable(net);
}

static void on_outer_poll(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_net *net = poll->data;
  net->on_readable(net);
}

void mt_net_set_alarm(mt_net *net) {
  if (!net->options.loop || net->held || net->reading)
    return;
  /* Among thousands there is always traffic, and each read walks all of ENet's slots. Reading by
   * the clock bounds that, for a wait of a millisecond for each thousand. */
  size_t thousands = net->connections.count / 1000;
  if (thousands > 0) {
    uv_poll_stop(&net->outer_poll);
    if (!uv_is_active((uv_handle_t *)&net->outer_timer))
      uv_timer_start(&net->outer_timer, on_outer_timer, thousands < SWEEP_MS ? thousands : SWEEP_MS,
                     0);
    return;
  }
  if (!uv_is_active((uv_handle_t *)&net->outer_poll))
    uv_poll_start(&net->outer_poll, UV_READABLE, on_outer_poll);
  int timeout = mt_net_sleep_ms(net);
  /* A timer that restarts itself with 0 would keep libuv from ever polling. */
  if (timeout >= 0)
    uv_timer_start(&net->outer_timer, on_outer_timer, timeout > 0 ? (uint64_t)timeout : 1, 0);
  else
    uv_timer_stop(&net->outer_timer);
}

void mt_net_wake(mt_net *net) {
  if (net->must_run)
    return;
  net->must_run = true;
  mt_net_set_alarm(net);
}

void mt_net_hold(mt_net *net, bool held) {
  if (!net->options.loop || net->held == held)
    return;
  net->held = held;
  if (held) {
    uv_poll_stop(&net->outer_poll);
    uv_timer_stop(&net->outer_timer);
  } else {
    net->must_run = true; /* a part may have stopped watching its socket */
    mt_net_set_alarm(net);
  }
}

void mt_net_poll_unless_held(mt_net *net, uv_poll_t *poll, uv_poll_cb on_readable) {
  bool watched = uv_is_active((uv_handle_t *)poll);
  if (net->held && watched)
    uv_poll_stop(poll);
  else if (!net->held && !watched)
    uv_poll_start(poll, UV_READABLE, on_readable);
  if (net->held)
    on_readable(poll, 0, UV_READABLE);
}

void mt_net_start_sweeping(mt_net *net) {
  if (uv_is_active((uv_handle_t *)&net->sweep))
    return;
  uv_timer_start(&net->sweep, net->on_sweep, SWEEP_MS, SWEEP_MS);
  mt_net_wake(net);
}

void mt_net_expect_delayed(mt_net *net, int64_t due) {
  if (due == INT64_MAX)
    return;
  uv_update_time(&net->loop);
  int64_t wait = due - mt_clock_now();
  uint64_t wait_ms = wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 1;
  if (uv_is_active((uv_handle_t *)&net->delays) && uv_timer_get_due_in(&net->delays) <= wait_ms)
    return;
  uv_timer_start(&net->delays, net->on_delayed, wait_ms, 0);
  mt_net_set_alarm(net);
}

void mt_net_add_part(mt_net *net, mt_part *part) {
  part->next = net->parts;
  net->parts = part;
  mt_net_wake(net);
}
