/* The net's loop: reading, flushing, sweeping, and waking when its owner's loop should. */
#include <poll.h>

#include "net/datagrams.h"
#include "net/transport.h"

enum {
  SWEEP_MS = 40,         /* a resend may be two sweeps late, and a time limit a whole round */
  MANY_CONNECTIONS = 64, /* from which a sweep tends only a share of them */
  MOST_PASSES = 4,       /* of the loop in one read, so that a flood can't keep a tick waiting */
};

/* How long the net may sleep if no traffic comes; -1 for ever. */
static int sleep_ms(mt_net *net) {
  if (net->stirred || net->unflushed || net->unsettled)
    return 0;
  return uv_loop_alive(&net->loop) ? uv_backend_timeout(&net->loop) : -1;
}

static void on_outer_timer(uv_timer_t *timer) {
  mt_net_read(timer->data);
}

static void on_outer_poll(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_net_read(poll->data);
}

static void set_alarm(mt_net *net) {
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
  int timeout = sleep_ms(net);
  /* A timer that restarts itself with 0 would keep libuv from ever polling. */
  if (timeout >= 0)
    uv_timer_start(&net->outer_timer, on_outer_timer, timeout > 0 ? (uint64_t)timeout : 1, 0);
  else
    uv_timer_stop(&net->outer_timer);
}

void mt_net_stir(mt_net *net) {
  if (net->stirred)
    return;
  net->stirred = true;
  set_alarm(net);
}

void mt_net_hold(mt_net *net, bool held) {
  if (!net->options.loop || net->held == held)
    return;
  net->held = held;
  if (held) {
    uv_poll_stop(&net->outer_poll);
    uv_timer_stop(&net->outer_timer);
  } else {
    net->stirred = true; /* a part may have stopped watching its socket */
    set_alarm(net);
  }
}

static void on_sweep(uv_timer_t *timer) {
  mt_net *net = timer->data;
  int64_t now = mt_clock_now();
  /* A server's connections have only long time limits, so each sweep takes a share of them. By
   * index: a handler may dial, which moves the array. */
  size_t shares = net->admitted >= MANY_CONNECTIONS ? MT_SWEEPS_PER_ROUND : 1;
  for (size_t i = ++net->sweeps % shares; i < net->connections.count; i += shares)
    mt_connection_tend(net->connections.items[i], now);
  bool busy = false;
  for (mt_part *part = net->parts; part; part = part->next)
    busy |= part->tend(part, now);
  if (!busy && net->connections.count == 0)
    uv_timer_stop(timer);
}

void mt_net_start_sweeping(mt_net *net) {
  if (uv_is_active((uv_handle_t *)&net->sweep))
    return;
  uv_timer_start(&net->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
  mt_net_stir(net);
}

static void on_parcels_due(uv_timer_t *timer) {
  mt_net *net = timer->data;
  int64_t now = mt_clock_now();
  for (size_t i = 0; i < net->connections.count; i++)
    mt_net_expect_parcel(net, mt_connection_pass_parcels(net->connections.items[i], now));
}

void mt_net_expect_parcel(mt_net *net, int64_t due) {
  if (due == INT64_MAX)
    return;
  uv_update_time(&net->loop);
  int64_t wait = due - mt_clock_now();
  uint64_t wait_ms = wait > 0 ? (uint64_t)(wait / MT_MILLISECOND) + 1 : 1;
  if (uv_is_active((uv_handle_t *)&net->detours) && uv_timer_get_due_in(&net->detours) <= wait_ms)
    return;
  uv_timer_start(&net->detours, on_parcels_due, wait_ms, 0);
  set_alarm(net);
}

void mt_net_add_part(mt_net *net, mt_part *part) {
  part->next = net->parts;
  net->parts = part;
  mt_net_stir(net);
}

void mt_net_flush(mt_net *net) {
  while (net->unflushed) {
    mt_connection *connection = net->unflushed;
    net->unflushed = connection->next_unflushed;
    connection->unflushed = false;
    if (connection->state != MT_CONNECTION_ENDED)
      connection->calls->flush(connection);
  }
  if (net->datagrams)
    mt_datagrams_send(net->datagrams);
}

static void settle(mt_net *net) {
  for (mt_net_flush(net); net->unsettled; mt_net_flush(net)) {
    mt_connection *connection = net->unsettled;
    net->unsettled = connection->next_unsettled;
    connection->unsettled = false;
    mt_connection_settle(connection);
  }
}

void mt_net_read(mt_net *net) {
  net->reading = true;
  for (mt_part *part = net->parts; part; part = part->next) {
    if (part->before_read)
      part->before_read(part);
  }
  int passes = 0;
  do {
    net->stirred = false;
    uv_run(&net->loop, UV_RUN_NOWAIT);
    settle(net);
  } while (++passes < MOST_PASSES && net->stirred);
  net->reading = false;
  set_alarm(net);
}

void mt_net_wait(mt_net *net, int timeout_ms) {
  mt_net_flush(net);
  uv_update_time(&net->loop);
  int own = sleep_ms(net);
  if (own >= 0 && (own < timeout_ms || timeout_ms < 0))
    timeout_ms = own;
  if (timeout_ms != 0)
    poll(&(struct pollfd){.fd = uv_backend_fd(&net->loop), .events = POLLIN}, 1, timeout_ms);
  mt_net_read(net);
}

mt_net *mt_net_create(const mt_net_options *options, mt_error *error) {
  mt_net *net = calloc(1, sizeof *net);
  int status = net ? uv_loop_init(&net->loop) : UV_ENOMEM;
  if (status == 0 && options->loop) {
    status = uv_poll_init(options->loop, &net->outer_poll, uv_backend_fd(&net->loop));
    if (status != 0)
      uv_loop_close(&net->loop);
  }
  if (status != 0) {
    mt_error_set(error, "can't start the network: %s", uv_strerror(status));
    free(net);
    return NULL;
  }
  net->options = *options;
  net->limits = options->limits ? *options->limits : mt_limits_defaults();
  net->seeds = (mt_random){options->link.seed};
  uv_timer_init(&net->loop, &net->sweep);
  uv_timer_init(&net->loop, &net->detours);
  net->sweep.data = net->detours.data = net;
  if (options->loop) {
    uv_timer_init(options->loop, &net->outer_timer);
    net->outer_poll.data = net->outer_timer.data = net;
    net->outer_handles = 2;
    uv_poll_start(&net->outer_poll, UV_READABLE, on_outer_poll);
  }
  return net;
}

static void on_outer_closed(uv_handle_t *handle) {
  mt_net *net = handle->data;
  if (--net->outer_handles == 0)
    free(net);
}

void mt_net_destroy(mt_net *net) {
  if (!net)
    return;
  mt_net_hold(net, true);
  MT_EACH (connection, &net->connections)
    mt_net_close(*connection);
  settle(net);
  while (net->connections.count > 0) {
    mt_net_abort(net->connections.items[net->connections.count - 1]);
    settle(net);
  }
  uv_close((uv_handle_t *)&net->sweep, NULL);
  uv_close((uv_handle_t *)&net->detours, NULL);
  while (net->parts) {
    mt_part *part = net->parts;
    net->parts = part->next;
    part->destroy(part);
  }
  uv_run(&net->loop, UV_RUN_DEFAULT);
  uv_loop_close(&net->loop);

  mt_array_free(&net->connections);
  mt_table_free(&net->addresses);
  free(net->datagrams);
  if (!net->options.loop) {
    free(net);
    return;
  }
  uv_close((uv_handle_t *)&net->outer_poll, on_outer_closed);
  uv_close((uv_handle_t *)&net->outer_timer, on_outer_closed);
}

mt_connection *mt_net_dial(mt_net *net, mt_transport transport, const char *host, uint16_t port,
                           mt_error *error) {
  mt_connection *connection = NULL;
  if (transport == MT_TRANSPORT_ENET)
    connection = mt_enet_dial(net, host, port, error);
  else if (transport == MT_TRANSPORT_TCP)
    connection = mt_tcp_dial(net, host, port, error);
  else
    mt_error_set(error, "this client connects over enet or tcp, not %s",
                 mt_transport_name(transport));
  if (connection)
    connection->owned = true;
  mt_net_stir(net);
  return connection;
}

mt_net_counters mt_net_counters_of(const mt_net *net) {
  return net->counters;
}
