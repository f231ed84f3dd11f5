/* ENet's peers as connections, for both ends. Channel 0 is reliable and channel 1 is not. */
#include <errno.h>

#include "base/prefetch.h"
#include "net/enet_fast_path.h"
#include "net/enet_port.h"

enum {
  /* A port number has a socket for each this many, since each has its own buffer in the kernel. */
  CONNECTIONS_PER_SOCKET = 3600,
  PING_MS = 1000, /* at least; at ENet's 500, pings and their answers are one datagram in eight */
  PING_SPREAD_MS = 2000,
  PING_STEP_MS = 37,
};

static bool is_dialled(const mt_enet_link *link) {
  return !link->host->port->listens;
}

/* ENet's queue has no bound and no measure, but it frees a packet when that is acknowledged. */
static void on_packet_freed(ENetPacket *packet) {
  ((mt_connection *)packet->userData)->delivered += packet->dataLength;
}

static void send_message(mt_connection *connection, mt_delivery delivery, mt_bytes message) {
  mt_enet_link *link = (mt_enet_link *)connection;
  ENetPeer *peer = link->peer;
  if (peer->state != ENET_PEER_STATE_CONNECTED)
    return; /* it has said goodbye, and the event is on its way */
  bool reliable = delivery == MT_RELIABLE;
  if (!reliable && mt_enet_fast_path_send(link, message))
    return;
  /* Without this flag, an unreliable packet that needs two datagrams turns reliable. */
  enet_uint32 flags = reliable ? ENET_PACKET_FLAG_RELIABLE : ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
  ENetPacket *packet =
      enet_packet_create(message.size > 0 ? message.data : NULL, message.size, flags);
  if (!packet) {
    mt_connection_end(connection, MT_HANGUP_MEMORY);
    return;
  }
  if (reliable) {
    packet->userData = connection;
    packet->freeCallback = on_packet_freed;
    connection->queued += message.size;
  }
  /* The one limit on packets binds both ways, and ours is meant for those that come in. */
  size_t limit = peer->host->maximumPacketSize;
  peer->host->maximumPacketSize = SIZE_MAX;
  bool second = !reliable && peer->channelCount > MT_ENET_UNRELIABLE;
  int status = enet_peer_send(peer, second ? MT_ENET_UNRELIABLE : MT_ENET_RELIABLE, packet);
  peer->host->maximumPacketSize = limit;
  link->host->unflushed = true;
  if (status != 0) {
    enet_packet_destroy(packet);
    mt_connection_end(connection, MT_HANGUP_MEMORY);
  }
}

static void prefetch(const mt_connection *connection) {
  const mt_enet_link *link = (const mt_enet_link *)connection;
  if (!link->peer)
    return;
  mt_enet_fast_path_prefetch(link->peer);
  mt_prefetch(link->route, sizeof *link->route);
  mt_prefetch(link->channels, MT_ENET_CHANNELS * sizeof *link->channels);
}

static void flush(mt_connection *connection) {
  mt_enet_link *link = (mt_enet_link *)connection;
  mt_enet_fast_path_flush(link);
  if (connection->state == MT_CONNECTION_CLOSING &&
      link->peer->state == ENET_PEER_STATE_CONNECTED) {
    enet_peer_disconnect_later(link->peer, 0);
    link->host->unflushed = true;
  }
  mt_enet_host_flush(link->host);
}

static size_t bytes_in(ENetList *commands) {
  size_t bytes = 0;
  for (ENetListIterator at = enet_list_begin(commands); at != enet_list_end(commands);
       at = enet_list_next(at)) {
    const ENetPacket *packet = ((ENetIncomingCommand *)at)->packet;
    bytes += packet ? packet->dataLength : 0;
  }
  return bytes;
}

/* ENet forgets to subtract packets that it gives up on, and goes deaf once the count is full. */
static void recount_waiting_data(ENetPeer *peer) {
  peer->totalWaitingData = bytes_in(&peer->dispatchedCommands);
  for (ENetChannel *channel = peer->channels; channel < peer->channels + peer->channelCount;
       channel++)
    peer->totalWaitingData += bytes_in(&channel->incomingReliableCommands) +
                              bytes_in(&channel->incomingUnreliableCommands);
}

/* False until DTLS, if there is any, has let the connect through. */
static bool tend_dial(mt_enet_link *link) {
  mt_dtls_session *session = link->route->dtls;
  if (!session)
    return true;
  mt_dtls_tend(session);
  mt_dtls_state state = mt_dtls_state_of(session);
  if (state > MT_DTLS_OPEN)
    mt_connection_end(&link->connection,
                      state == MT_DTLS_UNTRUSTED ? MT_HANGUP_UNTRUSTED : MT_HANGUP_REMOTE);
  return state == MT_DTLS_OPEN;
}

static void sweep(mt_connection *connection) {
  mt_enet_link *link = (mt_enet_link *)connection;
  ENetPeer *peer = link->peer;
  if (peer->totalWaitingData > peer->host->maximumWaitingData / 2)
    recount_waiting_data(peer);
  bool stuck = peer->totalWaitingData >= peer->host->maximumWaitingData;
  if ((link->overrun || stuck) && connection->state == MT_CONNECTION_OPEN) {
    mt_connection_refuse_oversized(connection);
    mt_connection_close(connection, MT_HANGUP_PROTOCOL);
  }
  if (is_dialled(link) && tend_dial(link) && mt_enet_host_is_overdue(link->host))
    mt_enet_host_service(link->host);
}

static uint32_t round_trip_ms(const mt_connection *connection) {
  return ((const mt_enet_link *)connection)->peer->roundTripTime;
}

static void drop_peer(mt_enet_host *host, ENetPeer *peer) {
  peer->data = NULL;
  mt_enet_socket_enter(&host->socket);
  enet_peer_disconnect_now(peer, 0);
  mt_enet_socket_leave(&host->socket);
}

static void release(mt_connection *connection) {
  mt_enet_link *link = (mt_enet_link *)connection;
  if (link->peer)
    drop_peer(link->host, link->peer);
  if (is_dialled(link))
    mt_enet_port_close(link->host->port);
  free(link);
}

static const mt_transport_calls calls = {
    .transport = MT_TRANSPORT_ENET,
    .send = send_message,
    .prefetch = prefetch,
    .flush = flush,
    .sweep = sweep,
    .round_trip_ms = round_trip_ms,
    .release = release,
};

static mt_connection *adopt(mt_enet_host *host, ENetPeer *peer) {
  mt_enet_route *route = mt_enet_route_of(host, peer);
  mt_enet_link *link = route ? calloc(1, sizeof *link) : NULL;
  mt_origin origin = route ? mt_address_origin(&route->path.remote) : (mt_origin){0};
  if (!link || !mt_connection_add(host->net, &link->connection, &calls, &origin)) {
    free(link);
    drop_peer(host, peer);
    return NULL;
  }
  link->host = host;
  link->peer = peer;
  link->route = route;
  link->channels = peer->channels;
  peer->data = link;
  return &link->connection;
}

static void on_connect(mt_enet_host *host, ENetPeer *peer) {
  /* The throttle silently drops most unreliable packets whenever the round trip rises. A
   * deceleration of 0 switches it off, at both ends. */
  enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                               ENET_PEER_PACKET_THROTTLE_SCALE, 0);
  enet_peer_timeout(peer, 0, UINT32_MAX, UINT32_MAX); /* idle_ms is the one limit */
  /* Clients that came together, as after a restart, would ping together and make a tick late. */
  uint32_t ping_ms = PING_MS + host->net->admitted * PING_STEP_MS % PING_SPREAD_MS;
  uint32_t longest_ms = host->net->limits.idle_ms / MT_PROBES_PER_IDLE + 1;
  enet_peer_ping_interval(peer, ping_ms < longest_ms ? ping_ms : longest_ms);
  host->unflushed = true;
  bool dialled = peer->data != NULL;
  mt_connection *connection = dialled ? peer->data : adopt(host, peer);
  if (!connection)
    return;
  mt_connection_flush_later(connection);
  if (dialled) {
    mt_connection_answered(connection);
    return;
  }
  mt_enet_port_admit(host->port, peer, ((mt_enet_link *)connection)->route);
  mt_connection_accept(connection);
}

static void on_event(mt_enet_host *host, const ENetEvent *event) {
  mt_enet_link *link = event->peer->data;
  if (event->type == ENET_EVENT_TYPE_CONNECT) {
    on_connect(host, event->peer);
  } else if (event->type == ENET_EVENT_TYPE_RECEIVE) {
    ENetPacket *packet = event->packet;
    if (link)
      mt_connection_receive(&link->connection,
                            packet->flags & ENET_PACKET_FLAG_RELIABLE ? MT_RELIABLE : MT_UNRELIABLE,
                            mt_bytes_of(packet->data, packet->dataLength));
    enet_packet_destroy(packet);
  } else if (link) {
    event->peer->data = NULL;
    link->peer = NULL;
    mt_connection_end(&link->connection, MT_HANGUP_REMOTE);
  }
}

static mt_enet_port *open_port(mt_net *net, const mt_address *address, mt_dtls *dtls,
                               mt_error *error) {
  mt_enet_port *port = mt_enet_port_open(net, address->any.sa_family, dtls, on_event);
  if (!port)
    mt_error_set(error, "can't open a UDP socket: %s", strerror(errno));
  return port;
}

static bool listen_on(mt_net *net, const char *name, uint16_t *number, mt_dtls *dtls,
                      mt_error *error) {
  mt_address address;
  if (!mt_address_resolve(name, *number, &address, error))
    return false;
  int sender = -1;
  /* All at once: the kernel deals clients to them by hash, and would deal afresh for a later one.
   */
  for (size_t held = 0; held == 0 || held < net->limits.connections;
       held += CONNECTIONS_PER_SOCKET) {
    mt_enet_port *port = open_port(net, &address, dtls, error);
    if (!port)
      return false;
    if (!mt_datagram_bind(port->socket, &address, held == 0)) {
      mt_socket_refuse_bind("UDP", name, *number, error);
      mt_enet_port_close(port);
      return false;
    }
    port->sender = sender = held == 0 ? port->socket : sender;
    mt_enet_port_listen(port);
  }
  *number = ntohs(address.any.sa_family == AF_INET ? address.v4.sin_port : address.v6.sin6_port);
  return true;
}

bool mt_net_listen_enet(mt_net *net, const char *host, uint16_t *port, mt_error *error) {
  return listen_on(net, host, port, NULL, error);
}

bool mt_net_listen_dtls(mt_net *net, const char *host, uint16_t *port, mt_dtls *server,
                        mt_error *error) {
  return listen_on(net, host, port, server, error);
}

mt_connection *mt_enet_dial(mt_net *net, const char *name, uint16_t number, mt_dtls *dtls,
                            mt_error *error) {
  mt_address address;
  if (!mt_address_resolve(name, number, &address, error))
    return NULL;
  /* As TCP takes it; the answer will come from there. */
  if (mt_address_is_any(&address) && address.any.sa_family == AF_INET)
    address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  else if (mt_address_is_any(&address))
    address.v6.sin6_addr = in6addr_loopback;
  mt_enet_port *port = open_port(net, &address, dtls, error);
  if (!port)
    return NULL;
  mt_enet_route *route = mt_enet_port_dial(port, &address, name);
  mt_connection *connection = route ? adopt(route->host, route->host->socket.enet->peers) : NULL;
  if (!connection) {
    mt_error_set(error, "can't start ENet: %s", strerror(errno));
    mt_enet_port_close(port);
    return NULL;
  }
  mt_connection_flush_later(connection);
  return connection;
}
