#include "net/enet_port.h"

#include <enet/time.h>
#include <errno.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/prefetch.h"
#include "net/enet_fast_path.h"

enum {
  SOCKET_BUFFER_BYTES = 4 << 20, /* the usual 208 KiB holds only some 270 small datagrams */
  MOST_READS = 256,              /* batches in one go, so that a flood can't keep a tick waiting */
  SPARE_SLOTS = 64,              /* that a host keeps for further peers of the routes that it has */
  MOST_HOSTS = 40,               /* room for a socket's share of players, and as many connects */
};

/* Routes */

static uint64_t key_of(const mt_path *path) {
  return mt_hash(mt_bytes_of(path, sizeof *path)) | 1;
}

static mt_dtls_outlet outlet_to(const mt_enet_port *port, const mt_path *path) {
  return (mt_dtls_outlet){port->net->datagrams, port->sender, *path};
}

static mt_enet_host *add_host(mt_enet_port *port, size_t slots) {
  if (!mt_array_reserve(&port->hosts, port->hosts.count + 1))
    return NULL;
  size_t mtu = MT_DATAGRAM_BYTES - (port->dtls ? MT_DTLS_OVERHEAD : 0);
  mt_enet_host *host = mt_enet_host_create(port->net, slots, mtu, port->on_event);
  if (!host)
    return NULL;
  host->port = port;
  host->sender = port->sender;
  return port->hosts.items[port->hosts.count++] = host;
}

/* The host has fewer routes than taken slots, so an alias is free. */
static mt_enet_route *add_route(mt_enet_host *host, const mt_path *path) {
  mt_enet_route *route = malloc(sizeof *route);
  mt_slot *slot = route ? mt_table_put(&host->port->routes, key_of(path)) : NULL;
  if (!slot) {
    free(route);
    return NULL;
  }
  *route = (mt_enet_route){.path = *path, .host = host, .opened = mt_enet_time()};
  while (host->routes[route->alias])
    route->alias++;
  host->taken++;
  slot->pointer = route;
  return host->routes[route->alias] = route;
}

static void remove_route(mt_enet_route *route) {
  mt_table_remove(&route->host->port->routes, key_of(&route->path));
  route->host->routes[route->alias] = NULL;
  mt_dtls_close(route->dtls);
  free(route);
}

/* Half-open connects. They raise no event, and ENet would keep their slots for 31 s. */

/* The count for the path's sender, or NULL if none is kept. */
static mt_slot *half_open_from(mt_enet_port *port, const mt_path *path) {
  mt_origin origin = mt_address_origin(&path->remote);
  return mt_net_limits_origin(port->net, &origin) ? mt_table_put(&port->half_open, origin.key)
                                                  : NULL;
}

static void count_half_open(mt_enet_port *port, const mt_path *path) {
  mt_slot *count = half_open_from(port, path);
  if (count)
    count->number++;
}

static bool may_knock(mt_enet_port *port, const mt_path *path) {
  mt_net_start_sweeping(port->net);
  mt_slot *count = half_open_from(port, path);
  if (count && count->number >= port->net->limits.connections_per_address) {
    port->net->counters.half_open_drops++;
    return false;
  }
  if (count)
    count->number++;
  return true;
}

void mt_enet_port_admit(mt_enet_port *port, const ENetPeer *peer, mt_enet_route *route) {
  route->slot = peer->incomingPeerID;
  route->host->half_open_since[route->slot] = 0;
  mt_slot *count = half_open_from(port, &route->path);
  if (count && count->number > 0)
    count->number--;
}

/* False if it has had its time, and is gone. */
static bool keep_half_open(mt_enet_host *host, ENetPeer *peer, enet_uint32 now, uint32_t limit_ms) {
  enet_uint32 *since = &host->half_open_since[peer->incomingPeerID];
  if (*since == 0)
    *since = now;
  if (ENET_TIME_DIFFERENCE(now, *since) < limit_ms)
    return true;
  *since = 0;
  host->net->counters.half_open_drops++;
  enet_peer_reset(peer);
  return false;
}

/* Drops the connects and handshakes that are older than `limit_ms`, and the routes that lead to no
 * peer, and counts what is left. The host has no unread datagrams. */
static void review(mt_enet_host *host, uint32_t limit_ms) {
  enet_uint32 now = mt_enet_time();
  bool has_peer[MT_ENET_ALIASES] = {0};
  host->taken = 0;
  for (size_t slot = 0; slot < MT_ENET_SLOTS; slot++) {
    ENetPeer *peer = &host->socket.enet->peers[slot];
    bool half_open = peer->state == ENET_PEER_STATE_ACKNOWLEDGING_CONNECT;
    if (!half_open)
      host->half_open_since[slot] = 0;
    if (peer->state == ENET_PEER_STATE_DISCONNECTED ||
        (half_open && !keep_half_open(host, peer, now, limit_ms)))
      continue;
    host->taken++;
    unsigned alias = mt_enet_socket_alias(&host->socket, peer->address);
    if (!host->routes[alias])
      continue;
    has_peer[alias] = true;
    if (half_open)
      count_half_open(host->port, &host->routes[alias]->path);
  }
  for (size_t alias = 0; alias < MT_ENET_ALIASES; alias++) {
    mt_enet_route *route = host->routes[alias];
    if (!route || has_peer[alias])
      continue;
    if (route->knocked || ENET_TIME_DIFFERENCE(now, route->opened) >= limit_ms) {
      host->net->counters.half_open_drops += !route->knocked;
      remove_route(route);
      continue;
    }
    host->taken++;
    count_half_open(host->port, &route->path);
    mt_dtls_tend(route->dtls); /* a plain route is made by its knock */
  }
}

static bool has_room(const mt_enet_host *host) {
  return host->taken < MT_ENET_SLOTS - SPARE_SLOTS;
}

/* When every host is full, each in turn gives up its half-open connects, so a flood of those can't
 * keep a player out. */
static mt_enet_host *host_with_room(mt_enet_port *port) {
  MT_EACH (host, &port->hosts) {
    if (has_room(*host))
      return *host;
  }
  if (port->hosts.count < MOST_HOSTS)
    return add_host(port, MT_ENET_SLOTS);
  for (size_t tries = 0; tries < MOST_HOSTS; tries++) {
    mt_enet_host *host = port->hosts.items[port->next_to_clear++ % MOST_HOSTS];
    mt_enet_host_service(host);
    review(host, 0);
    if (has_room(host))
      return host;
  }
  return NULL;
}

static mt_enet_route *accept_route(mt_enet_port *port, const mt_path *path) {
  mt_enet_host *host = may_knock(port, path) ? host_with_room(port) : NULL;
  return host ? add_route(host, path) : NULL;
}

/* Reading */

typedef struct enet_datagram {
  uint8_t *start;
  size_t size;
  unsigned slot, flags;
  mt_bytes sent_time, commands;
} enet_datagram;

static bool read_header(mt_net *net, uint8_t *data, size_t size, enet_datagram *datagram) {
  unsigned word = size >= 2 ? (unsigned)data[0] << 8 | data[1] : 0;
  size_t header = word & ENET_PROTOCOL_HEADER_FLAG_SENT_TIME ? 4 : 2;
  if (size < header) {
    net->counters.bad_datagrams++;
    return false;
  }
  *datagram = (enet_datagram){
      .start = data,
      .size = size,
      .slot = word & ENET_PROTOCOL_MAXIMUM_PEER_ID,
      .flags = word & (ENET_PROTOCOL_HEADER_SESSION_MASK | ENET_PROTOCOL_HEADER_FLAG_COMPRESSED),
      .sent_time = mt_bytes_of(data + 2, header - 2),
      .commands = mt_bytes_of(data + header, size - header)};
  return true;
}

static bool is_connect(const enet_datagram *datagram) {
  return datagram->slot == ENET_PROTOCOL_MAXIMUM_PEER_ID &&
         datagram->commands.size >= sizeof(ENetProtocolConnect) &&
         (datagram->commands.data[0] & ENET_PROTOCOL_COMMAND_MASK) == ENET_PROTOCOL_COMMAND_CONNECT;
}

/* Reads a datagram's first command that is no acknowledgement, and returns its kind. */
static unsigned first_command(mt_reader commands, ENetProtocol *command) {
  while (mt_reader_more(&commands)) {
    unsigned kind = commands.rest.data[0] & ENET_PROTOCOL_COMMAND_MASK;
    if (kind == ENET_PROTOCOL_COMMAND_NONE || kind >= ENET_PROTOCOL_COMMAND_COUNT)
      break;
    mt_bytes bytes = mt_read_bytes(&commands, enet_protocol_command_size((enet_uint8)kind));
    if (!bytes.data)
      break;
    memcpy(command, bytes.data, bytes.size);
    if (kind != ENET_PROTOCOL_COMMAND_ACKNOWLEDGE)
      return kind;
  }
  return ENET_PROTOCOL_COMMAND_NONE;
}

static void take_connect(mt_enet_route *route, const enet_datagram *datagram) {
  mt_enet_host *host = route->host;
  /* The first was counted with its route. */
  if (!host->port->listens || (route->knocked && !may_knock(host->port, &route->path)))
    return;
  host->taken += route->knocked;
  route->knocked = true;
  /* Before 1.3.18, ENet takes the client's MTU whatever its own. Both ends then keep to this one.
   */
  uint8_t *field = datagram->start + (datagram->size - datagram->commands.size) +
                   offsetof(ENetProtocolConnect, mtu);
  uint32_t mtu;
  memcpy(&mtu, field, sizeof mtu);
  if (ntohl(mtu) > host->socket.enet->mtu)
    mtu = htonl(host->socket.enet->mtu);
  memcpy(field, &mtu, sizeof mtu);
  mt_enet_host_put(route, mt_bytes_of(datagram->start, datagram->size));
}

/* The connection that the datagram is for, by ENet's own test; or NULL. */
static mt_enet_link *addressee(const mt_enet_route *route, const enet_datagram *datagram) {
  const ENetHost *enet = route->host->socket.enet;
  if (datagram->slot >= enet->peerCount)
    return NULL;
  const ENetPeer *peer = &enet->peers[datagram->slot];
  mt_enet_link *link = peer->data;
  unsigned session = (unsigned)peer->incomingSessionID << ENET_PROTOCOL_HEADER_SESSION_SHIFT;
  return link && link->route == route && datagram->flags == session ? link : NULL;
}

static void take(mt_enet_route *route, const enet_datagram *datagram) {
  if (datagram->slot == ENET_PROTOCOL_MAXIMUM_PEER_ID) {
    if (is_connect(datagram))
      take_connect(route, datagram);
    return;
  }
  mt_enet_host *host = route->host;
  mt_enet_link *link = addressee(route, datagram);
  if (link) {
    link->connection.heard = true;
    if (route->awaits != host->services &&
        mt_enet_fast_path_receive(link, datagram->sent_time, datagram->commands))
      return;
  }
  /* A disconnect or a full fragment shares its datagram with nothing but acknowledgements. */
  ENetProtocol command;
  unsigned kind = first_command(mt_reader_of(datagram->commands), &command);
  /* ENet answers a packet over its limit with silence, and the sender would wait for ever. */
  if (link && kind == ENET_PROTOCOL_COMMAND_SEND_FRAGMENT &&
      ntohl(command.sendFragment.totalLength) > host->socket.enet->maximumPacketSize)
    link->overrun = true;
  /* At a disconnect ENet throws away the packets that it has not yet handed out. */
  if (kind == ENET_PROTOCOL_COMMAND_DISCONNECT && route->awaits == host->services)
    mt_enet_host_service(host);
  mt_enet_host_put(route, mt_bytes_of(datagram->start, datagram->size));
}

static void take_plain(mt_enet_port *port, mt_enet_route *route, const mt_datagram *arrived) {
  enet_datagram datagram;
  if (!read_header(port->net, arrived->data, arrived->size, &datagram))
    return;
  if (!route && port->listens && is_connect(&datagram))
    route = accept_route(port, &arrived->path);
  if (route)
    take(route, &datagram);
}

static void take_hello(mt_enet_port *port, const mt_datagram *arrived) {
  mt_dtls_outlet outlet = outlet_to(port, &arrived->path);
  mt_dtls_session *session =
      mt_dtls_accept(port->dtls, &outlet, mt_bytes_of(arrived->data, arrived->size));
  mt_enet_route *route = session ? accept_route(port, &arrived->path) : NULL;
  if (route) {
    route->dtls = session;
    mt_dtls_tend(session);
  } else {
    mt_dtls_close(session);
  }
}

static void take_encrypted(mt_enet_route *route, const mt_datagram *arrived) {
  mt_enet_host *host = route->host;
  bool was_open = mt_dtls_state_of(route->dtls) == MT_DTLS_OPEN;
  mt_bytes records = mt_bytes_of(arrived->data, arrived->size);
  uint8_t plain[MT_DATAGRAM_BYTES_IN];
  enet_datagram datagram;
  for (size_t size; (size = mt_dtls_receive(route->dtls, &records, plain)) > 0;) {
    if (read_header(host->net, plain, size, &datagram))
      take(route, &datagram);
  }
  if (!was_open && !host->port->listens && mt_dtls_state_of(route->dtls) == MT_DTLS_OPEN)
    mt_enet_host_service(host); /* which sends the connect */
}

static void dispatch(mt_enet_port *port, uint64_t key, const mt_datagram *arrived) {
  mt_enet_route *route = mt_table_pointer(&port->routes, key);
  if (route && !mt_bytes_equal(mt_bytes_of(&route->path, sizeof(mt_path)),
                               mt_bytes_of(&arrived->path, sizeof(mt_path))))
    return;
  if (!port->dtls)
    take_plain(port, route, arrived);
  else if (route)
    take_encrypted(route, arrived);
  else if (port->listens)
    take_hello(port, arrived);
}

/* From a datagram to its owner's data are five pointers. A batch follows each of them together. */
static void prefetch_senders(const mt_enet_port *port, const uint64_t *keys, size_t count) {
  const mt_enet_route *routes[MT_DATAGRAMS_AT_ONCE];
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    routes[found] = mt_table_pointer(&port->routes, keys[i]);
    mt_prefetch(routes[found], sizeof(mt_enet_route));
    found += routes[found] != NULL;
  }
  const ENetPeer *peers[MT_DATAGRAMS_AT_ONCE];
  for (size_t i = 0; i < found; i++) {
    peers[i] = &routes[i]->host->socket.enet->peers[routes[i]->slot];
    mt_enet_fast_path_prefetch(peers[i]);
  }
  for (size_t i = 0; i < found; i++) {
    mt_prefetch(peers[i]->channels, MT_ENET_CHANNELS * sizeof(ENetChannel));
    mt_prefetch(peers[i]->data, sizeof(mt_enet_link));
  }
  for (size_t i = 0; i < found; i++) {
    const mt_connection *connection = peers[i]->data;
    mt_prefetch(connection ? connection->data : NULL, MT_CACHE_LINE);
  }
}

static void on_readable(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_enet_port *port = poll->data;
  size_t count = MT_DATAGRAMS_AT_ONCE;
  for (int reads = 0; count == MT_DATAGRAMS_AT_ONCE && reads < MOST_READS; reads++) {
    mt_datagram *datagrams;
    count = mt_datagrams_read(port->net->datagrams, port->socket, &datagrams);
    uint64_t keys[MT_DATAGRAMS_AT_ONCE];
    for (size_t i = 0; i < count; i++) {
      keys[i] = key_of(&datagrams[i].path);
      mt_table_prefetch(&port->routes, keys[i]);
    }
    prefetch_senders(port, keys, count);
    for (size_t i = 0; i < count; i++)
      dispatch(port, keys[i], &datagrams[i]);
  }
  MT_EACH (host, &port->hosts) {
    if ((*host)->unread > 0)
      mt_enet_host_service(*host);
  }
}

/* The port */

mt_enet_port *mt_enet_port_open(mt_net *net, int family, mt_dtls *dtls, mt_enet_handler *on_event) {
  if (!net->datagrams)
    net->datagrams = mt_datagrams_create();
  mt_enet_port *port = net->datagrams ? malloc(sizeof *port) : NULL;
  int fd = port ? mt_datagram_socket(family) : -1;
  if (fd < 0) {
    free(port);
    return NULL;
  }
  *port =
      (mt_enet_port){.net = net, .on_event = on_event, .socket = fd, .sender = fd, .dtls = dtls};
  int status = uv_poll_init(&net->loop, &port->poll, fd);
  if (status != 0) {
    close(fd);
    free(port);
    errno = -status;
    return NULL;
  }
  port->poll.data = port;
  uv_poll_start(&port->poll, UV_READABLE, on_readable);
  mt_socket_set(fd, SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER_BYTES);
  mt_socket_set(fd, SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER_BYTES);
  int granted = 0;
  getsockopt(fd, SOL_SOCKET, SO_RCVBUF, &granted, &(socklen_t){sizeof granted});
  net->counters.udp_buffer_bytes = (size_t)granted / 2; /* Linux reports double */
  return port;
}

static void on_closed(uv_handle_t *handle) {
  free(handle->data);
}

void mt_enet_port_close(mt_enet_port *port) {
  MT_EACH (host, &port->hosts) {
    for (size_t alias = 0; alias < MT_ENET_ALIASES; alias++) {
      if ((*host)->routes[alias])
        remove_route((*host)->routes[alias]);
    }
    mt_enet_host_destroy(*host);
  }
  mt_datagrams_send(port->net->datagrams); /* while its socket is still open */
  mt_array_free(&port->hosts);
  mt_table_free(&port->routes);
  mt_table_free(&port->half_open);
  uv_close((uv_handle_t *)&port->poll, on_closed);
  close(port->socket);
}

mt_enet_route *mt_enet_port_dial(mt_enet_port *port, const mt_address *address, const char *name) {
  mt_path path = {.remote = *address};
  mt_enet_host *host = add_host(port, 1);
  mt_enet_route *route = host ? add_route(host, &path) : NULL;
  if (!route)
    return NULL;
  mt_dtls_outlet outlet = outlet_to(port, &path);
  if (port->dtls && !(route->dtls = mt_dtls_connect(port->dtls, &outlet, name)))
    return NULL;
  ENetAddress alias = mt_enet_socket_address(&host->socket, route->alias);
  host->unflushed = !port->dtls;
  return enet_host_connect(host->socket.enet, &alias, MT_ENET_CHANNELS, 0) ? route : NULL;
}

static bool sweep(mt_part *part, int64_t now) {
  (void)now;
  mt_enet_port *port = (mt_enet_port *)part;
  bool reviewing = port->net->sweeps % MT_SWEEPS_PER_ROUND == 0;
  if (reviewing)
    mt_table_clear(&port->half_open);
  MT_EACH (each, &port->hosts) {
    mt_enet_host *host = *each;
    if (reviewing && host->taken > 0)
      review(host, port->net->limits.hello_ms);
    /* A service has seen to the resends and pings. */
    if (host->taken > 0 && !host->serviced && mt_enet_host_is_overdue(host))
      mt_enet_host_service(host);
    host->serviced = false;
  }
  return port->routes.count > 0 || port->half_open.count > 0;
}

static void before_read(mt_part *part) {
  mt_enet_port *port = (mt_enet_port *)part;
  mt_net_poll_unless_held(port->net, &port->poll, on_readable);
}

static void destroy(mt_part *part) {
  mt_enet_port_close((mt_enet_port *)part);
}

void mt_enet_port_listen(mt_enet_port *port) {
  port->listens = true;
  port->part = (mt_part){.sweep = sweep, .destroy = destroy, .before_read = before_read};
  mt_net_add_part(port->net, &port->part);
}
