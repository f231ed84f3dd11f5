/* ENet's peers as connections, for both ends. Channel 0 is reliable and channel 1 is not. */
#include "net/datagrams.h"
#include "net/enet_fast_path.h"

enum {
  /* The kernel deals clients to a port's hosts by hash, so each needs slack below its 4,095. */
  CONNECTIONS_PER_HOST = 3600,
  PING_MS = 1000, /* at least; at ENet's 500, pings and their answers are one datagram in eight */
  PING_SPREAD_MS = 2000,
  SILENCE_MS = 10000, /* the longest that a peer may leave us unanswered */
};

static bool is_dialled(const mt_enet_link *link) {
  return !link->host->connect_times;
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

static void flush(mt_connection *connection) {
  mt_enet_link *link = (mt_enet_link *)connection;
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
  if (is_dialled(link) && mt_enet_peer_is_overdue(peer, enet_time_get()))
    mt_enet_host_service(link->host);
}

static uint32_t round_trip_ms(const mt_connection *connection) {
  return ((const mt_enet_link *)connection)->peer->roundTripTime;
}

static void drop_peer(mt_enet_host *host, ENetPeer *peer) {
  peer->data = NULL;
  mt_datagrams_begin(host->net->datagrams, host->sender);
  enet_peer_disconnect_now(peer, 0);
  mt_datagrams_end();
}

static void release(mt_connection *connection) {
  mt_enet_link *link = (mt_enet_link *)connection;
  if (link->peer)
    drop_peer(link->host, link->peer);
  if (is_dialled(link))
    mt_enet_host_destroy(link->host);
  free(link);
}

static const mt_transport_calls calls = {
    .transport = MT_TRANSPORT_ENET,
    .send = send_message,
    .flush = flush,
    .sweep = sweep,
    .prefetch = mt_enet_fast_path_prefetch_link,
    .round_trip_ms = round_trip_ms,
    .release = release,
};

static mt_connection *adopt(mt_enet_host *host, ENetPeer *peer) {
  mt_enet_link *link = calloc(1, sizeof *link);
  mt_origin origin = mt_enet_origin(peer->address);
  if (!link || !mt_connection_add(host->net, &link->connection, &calls, &origin)) {
    free(link);
    drop_peer(host, peer);
    return NULL;
  }
  link->host = host;
  link->peer = peer;
  link->channels = peer->channels;
  peer->data = link;
  return &link->connection;
}

static void on_connect(mt_enet_host *host, ENetPeer *peer) {
  /* The throttle silently drops most unreliable packets whenever the round trip rises. A
   * deceleration of 0 switches it off, at both ends. */
  enet_peer_throttle_configure(peer, ENET_PEER_PACKET_THROTTLE_INTERVAL,
                               ENET_PEER_PACKET_THROTTLE_SCALE, 0);
  enet_peer_timeout(peer, 0, 0, SILENCE_MS);
  /* Clients that came together, as after a restart, would ping together and make a tick late. */
  unsigned slots = peer->incomingPeerID + peer->outgoingPeerID;
  enet_peer_ping_interval(peer, PING_MS + slots % PING_SPREAD_MS);
  host->unflushed = true;
  bool dialled = peer->data != NULL;
  mt_connection *connection = dialled ? peer->data : adopt(host, peer);
  if (!connection)
    return;
  mt_connection_flush_later(connection);
  if (dialled)
    mt_connection_answered(connection);
  else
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

static bool resolve(const char *host, uint16_t port, ENetAddress *out, mt_error *error) {
  mt_address address;
  if (!mt_address_resolve(host, port, &address, error))
    return false;
  *out = (ENetAddress){.port = port};
  if (address.any.sa_family == AF_INET)
    out->host = address.v4.sin_addr.s_addr;
  else if (IN6_IS_ADDR_LOOPBACK(&address.v6.sin6_addr))
    out->host = htonl(INADDR_LOOPBACK);
  else if (!IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr))
    return mt_fail(error, "ENet is IPv4 only, and \"%s\" has no IPv4 address", host);
  return true;
}

/* The first socket binds alone, so that a port in use is an error even if another Moontick has it.
 * Only then does it let the rest join. */
static bool bind_shared(int fd, ENetAddress *address, bool first) {
  return (first || mt_socket_set(fd, SOL_SOCKET, SO_REUSEPORT, 1)) &&
         enet_socket_bind(fd, address) == 0 && enet_socket_get_address(fd, address) == 0 &&
         mt_socket_set(fd, SOL_SOCKET, SO_REUSEPORT, 1);
}

bool mt_net_listen_enet(mt_net *net, const char *name, uint16_t *port, mt_error *error) {
  ENetAddress address;
  if (!resolve(name, *port, &address, error))
    return false;
  int sender = -1;
  /* All at once: one more later would deal the connected clients out afresh. */
  for (size_t held = 0; held == 0 || held < net->limits.connections; held += CONNECTIONS_PER_HOST) {
    mt_enet_host *host = mt_enet_host_create(net, on_event, error);
    if (!host)
      return false;
    bool bound = bind_shared(host->enet->socket, &address, held == 0) ||
                 mt_socket_refuse_bind("UDP", name, address.port, error);
    if (!bound || !(mt_enet_host_listen(host) || mt_fail_memory(error))) {
      mt_enet_host_destroy(host);
      return false;
    }
    host->sender = sender = held == 0 ? host->sender : sender;
  }
  *port = address.port;
  return true;
}

mt_connection *mt_enet_dial(mt_net *net, const char *name, uint16_t port, mt_error *error) {
  ENetAddress address;
  if (!resolve(name, port, &address, error))
    return NULL;
  if (address.host == ENET_HOST_ANY)
    address.host = htonl(INADDR_LOOPBACK); /* as TCP takes it; the answer will come from there */
  mt_enet_host *host = mt_enet_host_create(net, on_event, error);
  if (!host)
    return NULL;
  ENetPeer *peer = enet_host_connect(host->enet, &address, MT_ENET_CHANNELS, 0);
  mt_connection *connection = peer ? adopt(host, peer) : NULL;
  if (!connection) {
    mt_enet_host_destroy(host);
    mt_error_set(error, "out of memory");
    return NULL;
  }
  host->unflushed = true;
  mt_connection_flush_later(connection);
  return connection;
}
