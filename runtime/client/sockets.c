/* Makes clients, and gives them the usual transport: ENet or TCP, on the monotonic clock. */
#include "client/client.h"

#include "base/clock.h"
#include "base/text.h"
#include "net/dtls.h"
#include "net/net.h"

enum { LARGEST_MESSAGE = 16 << 20 };

/* Reading the system's certificates takes tens of milliseconds, so clients share them. */
typedef struct trust {
  char *ca_file; /* empty for the system's */
  mt_dtls *dtls;
} trust;

struct mt_client_network {
  mt_net *net;
  MT_ARRAY(trust) trusts;
};

typedef struct mt_sockets {
  mt_client_network *network;
  mt_dtls *dtls;             /* the network's, or NULL */
  mt_connection *connection; /* its data is the client, until the client hangs up */
} mt_sockets;

double mt_client_now(void) {
  return (double)mt_clock_now() / MT_SECOND;
}

static void on_open(void *context, mt_connection *connection) {
  (void)context;
  mt_client *client = mt_connection_data(connection);
  if (client)
    mt_client_opened(client, mt_client_now());
}

static void on_message(void *context, mt_connection *connection, mt_bytes message) {
  (void)context;
  mt_client *client = mt_connection_data(connection);
  if (client)
    mt_client_received(client, mt_client_now(), message.data, message.size);
}

static void on_close(void *context, mt_connection *connection, mt_hangup hangup) {
  (void)context;
  mt_client *client = mt_connection_data(connection);
  if (client) {
    client->sockets->connection = NULL;
    mt_client_dropped(client, mt_client_now(), mt_hangup_text(hangup));
  }
}

mt_client_network *mt_client_network_create(char *error, size_t error_size) {
  mt_limits limits = mt_limits_defaults();
  limits.message_bytes = LARGEST_MESSAGE;
  limits.connections = UINT32_MAX;
  mt_net_options options = {
      .limits = &limits, .handlers = {.open = on_open, .message = on_message, .close = on_close}};
  mt_error why = {"out of memory"};
  mt_client_network *network = calloc(1, sizeof *network);
  if (network && (network->net = mt_net_create(&options, &why)))
    return network;
  if (error && error_size > 0)
    mt_text_copy(error, error_size, mt_bytes_of_text(why.text));
  free(network);
  return NULL;
}

void mt_client_network_wait(mt_client_network *network, double timeout) {
  mt_net_wait(network->net, (int)ceil(mt_clamp(timeout, 0, 1) * 1000));
}

void mt_client_network_destroy(mt_client_network *network) {
  if (!network)
    return;
  mt_net_destroy(network->net);
  MT_EACH (each, &network->trusts) {
    free(each->ca_file);
    mt_dtls_destroy(each->dtls);
  }
  mt_array_free(&network->trusts);
  free(network);
}

static mt_dtls *trusting(mt_client_network *network, const char *ca_file, mt_error *error) {
  mt_bytes path = mt_bytes_of_text(ca_file);
  MT_EACH (each, &network->trusts) {
    if (mt_bytes_is(path, each->ca_file))
      return each->dtls;
  }
  trust added = {mt_bytes_copy(path), mt_dtls_client(ca_file, error)};
  if (added.dtls &&
      ((added.ca_file && mt_array_push(&network->trusts, added)) || mt_fail_memory(error)))
    return added.dtls;
  free(added.ca_file);
  mt_dtls_destroy(added.dtls);
  return NULL;
}

static bool dial(void *context, const char *host, int port) {
  mt_client *client = context;
  mt_sockets *sockets = client->sockets;
  mt_transport transport = client->options.tcp ? MT_TRANSPORT_TCP : MT_TRANSPORT_ENET;
  mt_error error;
  mt_net *net = sockets->network->net;
  sockets->connection = sockets->dtls
                            ? mt_net_dial_dtls(net, host, (uint16_t)port, sockets->dtls, &error)
                            : mt_net_dial(net, transport, host, (uint16_t)port, &error);
  if (sockets->connection)
    mt_connection_set_data(sockets->connection, client);
  else
    mt_client_dropped(client, client->now, error.text);
  return sockets->connection != NULL;
}

static void send_message(void *context, bool reliable, const void *message, size_t size) {
  const mt_client *client = context;
  mt_net_send(client->sockets->connection, reliable ? MT_RELIABLE : MT_UNRELIABLE,
              mt_bytes_of(message, size));
}

static void hang_up(void *context) {
  mt_client *client = context;
  mt_connection_set_data(client->sockets->connection, NULL);
  mt_net_close(client->sockets->connection);
  client->sockets->connection = NULL;
}

static bool open_sockets(mt_client *client, const char *ca_file, mt_error *error) {
  mt_sockets *sockets = client->sockets = calloc(1, sizeof *sockets);
  if (!sockets)
    return mt_fail_memory(error);
  client->options.transport = (mt_client_transport){dial, send_message, hang_up, client};
  sockets->network = client->options.network
                         ? client->options.network
                         : mt_client_network_create(error->text, sizeof error->text);
  return sockets->network &&
         (!client->options.dtls || (sockets->dtls = trusting(sockets->network, ca_file, error)));
}

mt_client *mt_client_create(const mt_client_options *options, char *error, size_t error_size) {
  mt_client *client = calloc(1, sizeof *client);
  mt_error why;
  if ((client || mt_fail_memory(&why)) && mt_client_init(client, options, &why) &&
      (options->transport.dial || open_sockets(client, options->ca_file, &why)))
    return client;
  if (error && error_size > 0)
    mt_text_copy(error, error_size, mt_bytes_of_text(why.text));
  mt_client_destroy(client);
  return NULL;
}

void mt_client_destroy(mt_client *client) {
  if (!client)
    return;
  mt_client_free(client);
  if (client->sockets && !client->options.network)
    mt_client_network_destroy(client->sockets->network);
  free(client->sockets);
  free(client);
}

void mt_client_poll(mt_client *client, double timeout) {
  if (!client->sockets) {
    mt_client_update(client, mt_client_now());
    return;
  }
  /* It wakes for the next input, and doesn't sleep before a dial. */
  const mt_core *core = client->core;
  if (client->state == MT_CLIENT_PLAYING)
    timeout = mt_min(timeout, core->updated - mt_client_now() +
                                  (1 - core->inputs.phase) / core->schema->tick_rate);
  else if (client->link == MT_LINK_DOWN && client->state != MT_CLIENT_CLOSED)
    timeout = mt_min(timeout, client->dial_at - mt_client_now());
  mt_client_network_wait(client->sockets->network, timeout);
  mt_client_update(client, mt_client_now());
  mt_net_flush(client->sockets->network->net);
}
