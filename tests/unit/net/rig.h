/* A listening net and a dialling one on loopback, each noting what its handlers hear. */
#ifndef MT_TESTS_NET_RIG_H
#define MT_TESTS_NET_RIG_H

#include <arpa/inet.h>
#include <unistd.h>

#include "base/clock.h"
#include "net/net.h"
#include "support/test.h"

typedef struct rig_end {
  mt_net *net;
  mt_connection *connection; /* the newest, until it closes */
  size_t opened, closed, oversized, messages;
  mt_hangup hangup;
  mt_buffer last;
  bool echo;
  bool frozen; /* the rig doesn't read for it */
} rig_end;

typedef struct rig {
  rig_end server, client;
  uint16_t ports[3]; /* by mt_transport */
} rig;

static inline void rig_on_open(void *context, mt_connection *connection) {
  rig_end *end = context;
  end->connection = connection;
  end->opened++;
}

static inline void rig_on_message(void *context, mt_connection *connection, mt_bytes message) {
  rig_end *end = context;
  end->messages++;
  mt_buffer_clear(&end->last);
  mt_buffer_append(&end->last, message.data, message.size);
  if (end->echo)
    mt_net_send(connection, MT_RELIABLE, message);
}

static inline void rig_on_oversized(void *context, mt_connection *connection) {
  ((rig_end *)context)->oversized++;
  mt_net_send(connection, MT_RELIABLE, mt_bytes_of_text("too large"));
}

static inline void rig_on_refused(void *context, mt_connection *connection,
                                  mt_connection_limit limit) {
  (void)context;
  const char *why = limit == MT_SERVER_FULL ? "server full" : "address full";
  mt_net_send(connection, MT_RELIABLE, mt_bytes_of_text(why));
}

static inline void rig_on_close(void *context, mt_connection *connection, mt_hangup hangup) {
  rig_end *end = context;
  if (end->connection == connection)
    end->connection = NULL;
  end->closed++;
  end->hangup = hangup;
}

static inline void rig_start_end(rig_end *end, mt_net_options options) {
  options.handlers = (mt_net_handlers){rig_on_open, rig_on_message, rig_on_oversized,
                                       rig_on_refused, rig_on_close};
  options.context = end;
  mt_error error;
  end->net = mt_net_create(&options, &error);
  assert_ok(end->net, error);
}

/* `options` are the server's. */
static inline void rig_start(rig *self, mt_net_options options) {
  *self = (rig){0};
  mt_limits roomy = mt_limits_defaults();
  roomy.message_bytes = roomy.backlog_bytes = 16 << 20;
  rig_start_end(&self->client, (mt_net_options){.limits = &roomy});
  rig_start_end(&self->server, options);
  mt_error error;
  mt_net *net = self->server.net;
  assert_ok(mt_net_listen_enet(net, "127.0.0.1", &self->ports[MT_TRANSPORT_ENET], &error), error);
  assert_ok(mt_net_listen_tcp(net, "127.0.0.1", &self->ports[MT_TRANSPORT_TCP], &error), error);
}

static inline void rig_stop(rig *self) {
  mt_net_destroy(self->client.net);
  mt_net_destroy(self->server.net);
  assert_int_equal(self->server.closed, self->server.opened);
  mt_buffer_free(&self->client.last);
  mt_buffer_free(&self->server.last);
}

static inline void rig_pump(rig *self) {
  if (!self->client.frozen)
    mt_net_read(self->client.net);
  if (!self->server.frozen)
    mt_net_wait(self->server.net, 1);
}

#define rig_until(self, condition)                                                       \
  for (int64_t deadline = mt_clock_now() + 30 * MT_SECOND; !(condition); rig_pump(self)) \
    if (mt_clock_now() > deadline)                                                       \
  fail_msg("never came true: %s", #condition)

static inline void rig_dial(rig *self, mt_transport transport) {
  mt_error error;
  assert_ok(mt_net_dial(self->client.net, transport, "localhost", self->ports[transport], &error),
            error);
}

static inline void rig_connect(rig *self, mt_transport transport) {
  size_t at_server = self->server.opened, at_client = self->client.opened;
  rig_dial(self, transport);
  rig_until(self, self->server.opened > at_server && self->client.opened > at_client);
}

static inline bool rig_heard(const rig_end *end, const char *text) {
  return mt_bytes_is(mt_buffer_bytes(&end->last), text);
}

static inline mt_net_counters rig_counters(const rig *self) {
  return mt_net_counters_of(self->server.net);
}

/* A plain socket of `type`, connected to a port of the rig. */
static inline int rig_socket(int type, uint16_t port) {
  struct sockaddr_in address = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
  int fd = socket(AF_INET, type, 0);
  assert_int_equal(connect(fd, (struct sockaddr *)&address, sizeof address), 0);
  return fd;
}

/* Seeded bytes, which the caller frees. */
static inline mt_buffer rig_noise(size_t size) {
  mt_buffer noise = {0};
  mt_random random = {size};
  while (noise.size < size)
    mt_buffer_u64(&noise, mt_random_next(&random));
  noise.size = size;
  return noise;
}

#endif
