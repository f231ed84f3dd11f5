#include "net/enet_host.h"

#include <enet/time.h>

enum {
  OVERSIZE_BYTES = 256 << 10, /* how far past the limit a packet is still received, and refused */
  MOST_UNREAD = 128,          /* well within what one service reads, and what a bridge holds */
};

mt_enet_route *mt_enet_route_of(const mt_enet_host *host, const ENetPeer *peer) {
  return host->routes[mt_enet_socket_alias(&host->socket, peer->address)];
}

void mt_enet_route_send(const mt_enet_route *route, const struct iovec *parts, size_t count) {
  if (route->dtls)
    mt_dtls_send(route->dtls, parts, count);
  else
    mt_datagrams_add(route->host->net->datagrams, route->host->sender, &route->path, parts, count);
}

static void on_output(mt_enet_socket *socket, unsigned alias, const struct iovec *parts,
                      size_t count) {
  const mt_enet_route *route = ((mt_enet_host *)socket)->routes[alias];
  if (route)
    mt_enet_route_send(route, parts, count);
}

mt_enet_host *mt_enet_host_create(mt_net *net, size_t slots, size_t mtu,
                                  mt_enet_handler *on_event) {
  mt_enet_host *host = calloc(1, sizeof *host);
  if (!host || !mt_enet_socket_open(&host->socket, slots, MT_ENET_CHANNELS, on_output)) {
    free(host);
    return NULL;
  }
  host->net = net;
  host->on_event = on_event;
  host->services = 1;
  ENetHost *enet = host->socket.enet;
  enet->mtu = (enet_uint32)mtu;
  enet_peer_reset(enet->peers); /* the one that would dial takes its MTU only now */
  /* Both are 32 MiB unless lowered, which any peer could make us allocate. */
  enet->maximumPacketSize = (size_t)net->limits.message_bytes + OVERSIZE_BYTES;
  enet->maximumWaitingData = 2 * enet->maximumPacketSize;
  return host;
}

void mt_enet_host_destroy(mt_enet_host *host) {
  mt_enet_socket_close(&host->socket);
  free(host);
}

void mt_enet_host_put(mt_enet_route *from, mt_bytes datagram) {
  mt_enet_host *host = from->host;
  mt_enet_socket_put(&host->socket, from->alias, datagram);
  from->awaits = host->services;
  if (++host->unread >= MOST_UNREAD)
    mt_enet_host_service(host);
}

/* False if it ran to its end. ENet breaks off at each connect and disconnect. */
static bool service_once(mt_enet_host *host) {
  ENetEvent event;
  mt_enet_socket_enter(&host->socket);
  int status = enet_host_service(host->socket.enet, &event, 0);
  mt_enet_socket_leave(&host->socket);
  bool cut_short = status > 0 && event.type != ENET_EVENT_TYPE_RECEIVE;
  /* Unlike another service, checking walks no slots. */
  for (; status > 0; status = enet_host_check_events(host->socket.enet, &event))
    host->on_event(host, &event);
  return cut_short || mt_enet_socket_has_unread(&host->socket);
}

void mt_enet_host_service(mt_enet_host *host) {
  while (service_once(host)) {
  }
  host->services++;
  host->unread = 0;
  host->serviced = true;
}

void mt_enet_host_flush(mt_enet_host *host) {
  if (!host->unflushed)
    return;
  host->unflushed = false;
  mt_enet_socket_enter(&host->socket);
  enet_host_flush(host->socket.enet);
  mt_enet_socket_leave(&host->socket);
}

static bool is_overdue(const ENetPeer *peer, enet_uint32 now) {
  if (peer->state == ENET_PEER_STATE_DISCONNECTED)
    return false;
  if (!enet_list_empty(&peer->sentReliableCommands))
    return ENET_TIME_GREATER_EQUAL(now, peer->nextTimeout);
  return ENET_TIME_DIFFERENCE(now, peer->lastReceiveTime) >= peer->pingInterval;
}

bool mt_enet_host_is_overdue(const mt_enet_host *host) {
  const ENetHost *enet = host->socket.enet;
  enet_uint32 now = mt_enet_time();
  for (size_t slot = 0; slot < enet->peerCount; slot++) {
    if (is_overdue(&enet->peers[slot], now))
      return true;
  }
  return false;
}
