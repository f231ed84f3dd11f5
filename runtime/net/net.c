/* The net's loop: reading, flushing and sweeping. */
#include <poll.h>

#include "net/datagrams.h"
#include "net/transport.h"

enum {
  MANY_CONNECTIONS = 64, /* from which a sweep checks only a share of them */
  MOST_PASSES = 4,       /* of the loop in one read, so that a flood can't keep a tick waiting */
};

static void on_sweep(uv_timer_t *timer) {
  mt_net *net = timer->data;
  int64_t now = mt_clock_now();
  /* A server's connections have only long time limits, so each sweep takes a share of them. By
   * index: a handler may dial, which moves the array. */
  size_t shares = net->admitted >= MANY_CONNECTIONS ? MT_SWEEPS_PER_ROUND : 1;
  for (size_t i = ++net->sweeps % shares; i < net->connections.count; i += shares)
    mt_connection_sweep(net->connections.items[i], now);
  bool busy = false;
  for (mt_part *part = net->parts; part; part = part->next)
    busy |= part->sweep && part->sweep(part, now);
  if (!busy && net->connections.count == 0)
    uv_timer_stop(timer);
}

static void on_delayed_due(uv_timer_t *timer) {
  mt_net *net = timer->data;
  int64_t now = mt_clock_now();
  for (size_t i = 0; i < net->connections.count; i++)
    mt_net_expect_delayed(net, mt_connection_deliver_delayed(net->connections.items[i], now));
}

static void hurry(mt_net *net) {
  for (; net->unhurried; net->unhurried = net->unhurried->next_unhurried) {
    net->unhurried->unhurried = false;
    mt_connection_flush_later(net->unhurried);
  }
}

void mt_net_flush(mt_net *net) {
  /* No list may keep a connection that is about to be freed. */
  if (net->unfinished || (net->unflushed && !net->reading))
    hurry(net);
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

static void finish_all(mt_net *net) {
  for (mt_net_flush(net); net->unfinished; mt_net_flush(net)) {
    mt_connection *connection = net->unfinished;
    net->unfinished = connection->next_unfinished;
    connection->unfinished = false;
    mt_connection_finish(connection);
  }
}

void mt_net_read(mt_net *net) {
  net->reading = true;
  hurry(net);
  for (mt_part *part = net->parts; part; part = part->next) {
    if (part->before_read)
      part->before_read(part);
  }
  int passes = 0;
  do {
    net->must_run = false;
    uv_run(&net->loop, UV_RUN_NOWAIT);
    finish_all(net);
  } while (++passes < MOST_PASSES && net->must_run);
  net->reading = false;
  mt_net_set_alarm(net);
}

void mt_net_wait(mt_net *net, int timeout_ms) {
  mt_net_flush(net);
  uv_update_time(&net->loop);
  int own = mt_net_sleep_ms(net);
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
  uv_timer_init(&net->loop, &net->delays);
  net->sweep.data = net->delays.data = net;
  net->on_readable = mt_net_read;
  net->on_sweep = on_sweep;
  net->on_delayed = on_delayed_due;
  if (options->loop) {
    uv_timer_init(options->loop, &net->outer_timer);
    net->outer_poll.data = net->outer_timer.data = net;
    net->outer_handles = 2;
    mt_net_set_alarm(net);
  }
  return net;
}

static void on_outer_closed(uv_handle_t *handle) {
  mt_net *net = handle->data;
  if (--net->outer_handles == 0)
    free(net);
}

static void stop_polling(uv_handle_t *handle, void *context) {
  (void)context;
  if (handle->type == UV_POLL && !uv_is_closing(handle))
    uv_poll_stop((uv_poll_t *)handle);
}

void mt_net_destroy(mt_net *net) {
  if (!net)
    return;
  mt_net_hold(net, true);
  MT_EACH (connection, &net->connections)
    mt_net_close(*connection);
  finish_all(net);
  while (net->connections.count > 0) {
    mt_net_abort(net->connections.items[net->connections.count - 1]);
    finish_all(net);
  }
  uv_close((uv_handle_t *)&net->sweep, NULL);
  uv_close((uv_handle_t *)&net->delays, NULL);
  uv_walk(&net->loop, stop_polling, NULL); /* a part may run the loop, and nobody may arrive then */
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
  mt_buffer_free(&net->frame);
  if (!net->options.loop) {
    free(net);
    return;
  }
  uv_close((uv_handle_t *)&net->outer_poll, on_outer_closed);
  uv_close((uv_handle_t *)&net->outer_timer, on_outer_closed);
}

static mt_connection *own(mt_net *net, mt_connection *dialled) {
  if (dialled)
    dialled->owned = true;
  mt_net_wake(net);
  return dialled;
}

mt_connection *mt_net_dial_dtls(mt_net *net, const char *host, uint16_t port,
                                struct mt_dtls *client, mt_error *error) {
  return own(net, mt_enet_dial(net, host, port, client, error));
}

mt_connection *mt_net_dial(mt_net *net, mt_transport transport, const char *host, uint16_t port,
                           mt_error *error) {
  mt_connection *connection = NULL;
  if (transport == MT_TRANSPORT_ENET)
    connection = mt_enet_dial(net, host, port, NULL, error);
  else if (transport == MT_TRANSPORT_TCP)
    connection = mt_tcp_dial(net, host, port, error);
  else
    mt_error_set(error, "this client connects over enet or tcp, not %s",
                 mt_transport_name(transport));
  return own(net, connection);
}

mt_net_counters mt_net_counters_of(const mt_net *net) {
  return net->counters;
}
