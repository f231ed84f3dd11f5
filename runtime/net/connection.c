/* What is the same for every transport: a connection's life, its limits, and the bad link. */
#include "base/prefetch.h"
#include "net/transport.h"

enum {
  DIAL_MS = 8000,
  GOODBYE_MS = 3000,
  LONGEST_ROUND_MS = 400, /* between two sweeps of a connection, in a process that is running */
  MOST_REFUSALS = 256,    /* being delivered at once; past that, a newcomer is dropped unanswered */
  LARGE_SHARE = 8,        /* a message is large past this fraction of backlog_bytes */
  LARGE_MESSAGES = 4,     /* a schema and a map for a join, and again for a reload */
};

/* What messages pass through when a bad link is asked for. */
struct mt_bad_link {
  mt_link in, out;
};

static bool add_bad_link(mt_net *net, mt_connection *connection) {
  mt_link_options link = net->options.link;
  if (link.delay == 0 && link.jitter == 0 && link.loss == 0 && link.duplicates == 0)
    return true;
  connection->bad_link = malloc(sizeof *connection->bad_link);
  if (!connection->bad_link)
    return false;
  link.seed = mt_random_next(&net->seeds);
  connection->bad_link->in = mt_link_of(link);
  link.seed = mt_random_next(&net->seeds);
  connection->bad_link->out = mt_link_of(link);
  return true;
}

bool mt_connection_add(mt_net *net, mt_connection *connection, const mt_transport_calls *calls,
                       const mt_origin *origin) {
  if (!mt_array_reserve(&net->connections, net->connections.count + 1) ||
      !add_bad_link(net, connection))
    return false;
  connection->net = net;
  connection->calls = calls;
  connection->origin = *origin;
  connection->heard = true;
  connection->deadline = mt_clock_now() + DIAL_MS * MT_MILLISECOND;
  connection->index = net->connections.count++;
  net->connections.items[connection->index] = connection;
  net->counters.connections[calls->transport]++;
  mt_net_start_sweeping(net);
  return true;
}

static void refuse(mt_connection *connection, mt_connection_limit limit) {
  mt_net *net = connection->net;
  net->counters.refused++;
  if (net->connections.count - net->admitted > MOST_REFUSALS) {
    mt_net_abort(connection);
    return;
  }
  if (net->options.handlers.refused)
    net->options.handlers.refused(net->options.context, connection, limit);
  mt_net_close(connection);
}

void mt_connection_accept(mt_connection *connection) {
  mt_net *net = connection->net;
  connection->state = MT_CONNECTION_OPEN;
  if (net->admitted >= net->limits.connections) {
    refuse(connection, MT_SERVER_FULL);
    return;
  }
  if (mt_net_limits_origin(net, &connection->origin)) {
    mt_slot *neighbours = mt_table_put(&net->addresses, connection->origin.key);
    if (!neighbours) {
      mt_connection_end(connection, MT_HANGUP_MEMORY);
      return;
    }
    if (neighbours->number >= net->limits.connections_per_address) {
      refuse(connection, MT_ADDRESS_FULL);
      return;
    }
    neighbours->number++;
  }
  net->admitted++;
  connection->admitted = connection->owned = true;
  net->options.handlers.open(net->options.context, connection);
}

void mt_connection_answered(mt_connection *connection) {
  if (connection->state != MT_CONNECTION_DIALLING)
    return;
  connection->state = MT_CONNECTION_OPEN;
  connection->net->options.handlers.open(connection->net->options.context, connection);
}

static void drop_for_backlog(mt_connection *connection) {
  connection->net->counters.backlog_drops++;
  mt_connection_end(connection, MT_HANGUP_BACKLOG);
}

static size_t most_waiting(const mt_connection *connection) {
  return connection->net->limits.backlog_bytes + connection->extra_bytes;
}

static size_t large_size(const mt_connection *connection) {
  return connection->net->limits.backlog_bytes / LARGE_SHARE + 1;
}

void mt_net_expect_large(mt_connection *connection, size_t size) {
  if (size > large_size(connection) && size * LARGE_MESSAGES > connection->extra_bytes)
    connection->extra_bytes = size * LARGE_MESSAGES;
}

/* One more backlog_ms for each large message's worth of what waits. */
static int64_t extra_time(const mt_connection *connection) {
  if (connection->state != MT_CONNECTION_OPEN)
    return 0;
  uint64_t waiting = connection->queued - connection->timed_from;
  uint64_t large = waiting < connection->extra_bytes ? waiting : connection->extra_bytes;
  return (int64_t)(large / large_size(connection)) * connection->net->limits.backlog_ms *
         MT_MILLISECOND;
}

static void delay(mt_connection *connection, mt_link *link, mt_delivery delivery,
                  mt_bytes message) {
  if (link->bytes + link->in_flight.count * sizeof(mt_delayed_message) > most_waiting(connection))
    drop_for_backlog(connection);
  else if (!mt_link_send(link, mt_clock_now(), delivery, message))
    mt_connection_end(connection, MT_HANGUP_MEMORY);
  else
    mt_net_expect_delayed(connection->net, mt_link_next_due(link));
}

static void pass_to_owner(mt_connection *connection, mt_bytes message) {
  mt_net *net = connection->net;
  net->counters.messages_in++;
  net->counters.bytes_in += message.size;
  net->options.handlers.message(net->options.context, connection, message);
}

void mt_connection_receive(mt_connection *connection, mt_delivery delivery, mt_bytes message) {
  if (connection->state != MT_CONNECTION_OPEN)
    return;
  if (message.size > connection->net->limits.message_bytes)
    mt_connection_refuse_oversized(connection);
  else if (connection->bad_link)
    delay(connection, &connection->bad_link->in, delivery, message);
  else
    pass_to_owner(connection, message);
}

void mt_connection_refuse_oversized(mt_connection *connection) {
  mt_net *net = connection->net;
  if (connection->state == MT_CONNECTION_OPEN && net->options.handlers.oversized)
    net->options.handlers.oversized(net->options.context, connection);
}

void mt_connection_flush_later(mt_connection *connection) {
  if (connection->unflushed)
    return;
  connection->unflushed = true;
  connection->next_unflushed = connection->net->unflushed;
  connection->net->unflushed = connection;
}

void mt_connection_flush_with_others(mt_connection *connection) {
  if (!connection->net->held) {
    mt_connection_flush_later(connection);
  } else if (!connection->unhurried) {
    connection->unhurried = true;
    connection->next_unhurried = connection->net->unhurried;
    connection->net->unhurried = connection;
  }
}

bool mt_connection_has_room_for(const mt_connection *connection, mt_bytes message) {
  return mt_connection_backlog(connection) + message.size <= most_waiting(connection);
}

static void pass_to_transport(mt_connection *connection, mt_delivery delivery, mt_bytes message) {
  mt_net *net = connection->net;
  /* What waits only for a flush isn't the reader's fault. */
  if (!mt_connection_has_room_for(connection, message))
    connection->calls->flush(connection);
  if (connection->state != MT_CONNECTION_OPEN)
    return;
  if (mt_connection_has_room_for(connection, message)) {
    net->counters.messages_out++;
    net->counters.bytes_out += message.size;
    mt_connection_flush_later(connection);
    connection->calls->send(connection, delivery, message);
  } else if (delivery == MT_RELIABLE) {
    drop_for_backlog(connection);
  } else {
    net->counters.messages_shed++;
  }
}

void mt_net_send(mt_connection *connection, mt_delivery delivery, mt_bytes message) {
  if (connection->state != MT_CONNECTION_OPEN)
    return;
  if (connection->bad_link)
    delay(connection, &connection->bad_link->out, delivery, message);
  else
    pass_to_transport(connection, delivery, message);
}

void mt_net_prefetch(mt_connection *const *connections, size_t count) {
  for (size_t i = 0; i < count; i++)
    mt_prefetch(connections[i], sizeof(mt_connection) + MT_CACHE_LINE);
  for (size_t i = 0; i < count; i++)
    connections[i]->calls->prefetch(connections[i]);
}

static void send_delayed(mt_connection *connection, int64_t now) {
  mt_delayed_message delayed;
  while (connection->state == MT_CONNECTION_OPEN &&
         mt_link_take(&connection->bad_link->out, now, &delayed))
    pass_to_transport(connection, delayed.delivery, delayed.message);
}

int64_t mt_connection_deliver_delayed(mt_connection *connection, int64_t now) {
  struct mt_bad_link *bad_link = connection->bad_link;
  mt_delayed_message delayed;
  while (connection->state == MT_CONNECTION_OPEN && mt_link_take(&bad_link->in, now, &delayed))
    pass_to_owner(connection, delayed.message);
  send_delayed(connection, now);
  if (connection->state != MT_CONNECTION_OPEN)
    return INT64_MAX;
  int64_t in = mt_link_next_due(&bad_link->in), out = mt_link_next_due(&bad_link->out);
  return in < out ? in : out;
}

static void finish_later(mt_connection *connection) {
  if (connection->unfinished)
    return;
  connection->unfinished = true;
  connection->next_unfinished = connection->net->unfinished;
  connection->net->unfinished = connection;
  mt_net_wake(connection->net);
}

void mt_connection_end(mt_connection *connection, mt_hangup hangup) {
  if (connection->state == MT_CONNECTION_DIALLING && hangup == MT_HANGUP_REMOTE)
    hangup = MT_HANGUP_UNREACHABLE;
  if (connection->state <= MT_CONNECTION_OPEN)
    connection->hangup = hangup;
  connection->state = MT_CONNECTION_ENDED;
  finish_later(connection);
}

void mt_connection_close(mt_connection *connection, mt_hangup hangup) {
  if (connection->state == MT_CONNECTION_DIALLING)
    mt_connection_end(connection, hangup);
  if (connection->bad_link)
    send_delayed(connection, INT64_MAX);
  if (connection->state != MT_CONNECTION_OPEN)
    return;
  connection->state = MT_CONNECTION_CLOSING;
  connection->hangup = hangup;
  connection->deadline = mt_clock_now() + GOODBYE_MS * MT_MILLISECOND;
  mt_connection_flush_later(connection);
  finish_later(connection);
}

void mt_net_close(mt_connection *connection) {
  mt_connection_close(connection, MT_HANGUP_LOCAL);
}

void mt_net_abort(mt_connection *connection) {
  mt_connection_end(connection, MT_HANGUP_LOCAL);
}

void mt_net_expect_acknowledgements(mt_connection *connection) {
  connection->acknowledges = true;
}

static bool has_been_idle(mt_connection *connection, int64_t now) {
  /* If this process stood still, that isn't the peer's silence. */
  int64_t elapsed = now - connection->swept, most = LONGEST_ROUND_MS * MT_MILLISECOND;
  connection->swept = now;
  connection->silence += elapsed < most ? elapsed : most;
  if (connection->heard) {
    connection->heard = connection->probed = false;
    connection->silence = connection->owed = 0;
  }
  int64_t limit = connection->net->limits.idle_ms * MT_MILLISECOND;
  if (connection->silence >= limit / MT_PROBES_PER_IDLE && connection->calls->probe &&
      connection->calls->probe(connection))
    connection->silence = 0;
  /* A probe waits its turn behind a large message. */
  return connection->silence > limit + extra_time(connection);
}

void mt_connection_sweep(mt_connection *connection, int64_t now) {
  if (connection->state == MT_CONNECTION_ENDED)
    return;
  if (connection->calls->sweep)
    connection->calls->sweep(connection);
  if (connection->state == MT_CONNECTION_OPEN && has_been_idle(connection, now)) {
    mt_connection_end(connection, MT_HANGUP_IDLE);
  } else if (connection->state == MT_CONNECTION_OPEN &&
             connection->delivered >= connection->timed) {
    /* Timing one lot of bytes at a time costs nothing per message, and blames nobody early. */
    connection->timed = connection->queued;
    connection->timed_from = connection->delivered;
    connection->deadline = now + connection->net->limits.backlog_ms * MT_MILLISECOND;
  } else if (now > connection->deadline + extra_time(connection)) {
    if (connection->state == MT_CONNECTION_OPEN)
      drop_for_backlog(connection);
    else
      mt_connection_end(connection, MT_HANGUP_REMOTE);
  }
}

static void release(mt_connection *connection) {
  mt_net *net = connection->net;
  if (connection->admitted) {
    net->admitted--;
    mt_slot *neighbours = mt_table_find(&net->addresses, connection->origin.key);
    if (neighbours && --neighbours->number == 0)
      mt_table_remove(&net->addresses, connection->origin.key);
  }
  mt_connection *last = net->connections.items[--net->connections.count];
  last->index = connection->index;
  net->connections.items[last->index] = last;
  net->counters.connections[connection->calls->transport]--;
  if (connection->bad_link) {
    mt_link_free(&connection->bad_link->in);
    mt_link_free(&connection->bad_link->out);
    free(connection->bad_link);
  }
  connection->calls->release(connection);
  mt_net_wake(net);
}

void mt_connection_finish(mt_connection *connection) {
  mt_net *net = connection->net;
  if (connection->owned) {
    /* A goodbye doesn't overtake the messages that were sent before it. */
    mt_delayed_message delayed;
    while (connection->bad_link && connection->hangup == MT_HANGUP_REMOTE &&
           mt_link_take(&connection->bad_link->in, INT64_MAX, &delayed))
      pass_to_owner(connection, delayed.message);
    connection->owned = false;
    net->options.handlers.close(net->options.context, connection, connection->hangup);
  }
  if (connection->state == MT_CONNECTION_ENDED && !connection->unfinished)
    release(connection);
}

void mt_connection_set_data(mt_connection *connection, void *data) {
  connection->data = data;
}

void *mt_connection_data(const mt_connection *connection) {
  return connection->data;
}

mt_transport mt_connection_transport(const mt_connection *connection) {
  return connection->calls->transport;
}

const mt_origin *mt_connection_origin(const mt_connection *connection) {
  return &connection->origin;
}

const char *mt_connection_address(const mt_connection *connection) {
  return connection->origin.text;
}

uint64_t mt_connection_address_key(const mt_connection *connection) {
  return connection->origin.key;
}

bool mt_connection_is_exempt(const mt_connection *connection) {
  return !mt_net_limits_origin(connection->net, &connection->origin);
}

size_t mt_connection_backlog(const mt_connection *connection) {
  return (size_t)(connection->queued - connection->delivered);
}

uint32_t mt_connection_round_trip_ms(const mt_connection *connection) {
  if (connection->state != MT_CONNECTION_OPEN)
    return 0;
  int64_t imposed = 2 * connection->net->options.link.delay;
  return connection->calls->round_trip_ms(connection) + (uint32_t)(imposed / MT_MILLISECOND);
}

const char *mt_transport_name(mt_transport transport) {
  static const char *const names[] = {
      [MT_TRANSPORT_ENET] = "enet",
      [MT_TRANSPORT_WEBSOCKET] = "websocket",
      [MT_TRANSPORT_TCP] = "tcp",
  };
  return names[transport];
}

const char *mt_hangup_text(mt_hangup hangup) {
  static const char *const texts[] = {
      [MT_HANGUP_LOCAL] = "this end closed it",
      [MT_HANGUP_REMOTE] = "the other end closed it",
      [MT_HANGUP_IDLE] = "the other end fell silent (idle_ms)",
      [MT_HANGUP_UNTRUSTED] = "its certificate is not trusted, has expired, or is for another name",
      [MT_HANGUP_UNREACHABLE] = "nothing answered there",
      [MT_HANGUP_BACKLOG] = "it read too slowly (backlog_bytes, backlog_ms)",
      [MT_HANGUP_PROTOCOL] = "it broke its framing, or sent far more than message_bytes allows",
      [MT_HANGUP_MEMORY] = "out of memory",
  };
  return texts[hangup];
}
