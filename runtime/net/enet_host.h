/* An ENet host, and the routes by which its peers are reached. */
#ifndef MT_NET_ENET_HOST_H
#define MT_NET_ENET_HOST_H

#include "net/dtls.h"
#include "net/enet_socket.h"
#include "net/transport.h"

enum { MT_ENET_RELIABLE, MT_ENET_UNRELIABLE, MT_ENET_CHANNELS };

/* Each service walks all of a host's slots, so hosts are small, and a port has as many as it needs.
 */
enum { MT_ENET_SLOTS = MT_ENET_ALIASES };

typedef struct mt_enet_host mt_enet_host;
typedef void mt_enet_handler(mt_enet_host *host, const ENetEvent *event);

/* The way to one socket elsewhere, which may have several peers. */
typedef struct mt_enet_route {
  mt_path path;
  unsigned alias;
  unsigned slot; /* of the peer that it last admitted, which is worth prefetching */
  mt_enet_host *host;
  mt_dtls_session *dtls; /* or NULL */
  unsigned awaits;       /* the host's service that will read its latest datagram */
  bool knocked;          /* it has sent a connect */
  enet_uint32 opened;
} mt_enet_route;

struct mt_enet_host {
  mt_enet_socket socket;
  mt_net *net;
  mt_enet_handler *on_event;
  struct mt_enet_port *port;
  int sender;        /* one socket for all hosts of a port number, so that they share a batch */
  unsigned services; /* the number of the next */
  unsigned unread;   /* datagrams that wait for it */
  bool unflushed;
  bool serviced; /* since the last sweep */
  size_t taken;  /* slots in use or promised, as of the port's last review and since */
  mt_enet_route *routes[MT_ENET_ALIASES + 1]; /* by alias; the last is always NULL */
  enet_uint32 half_open_since[MT_ENET_SLOTS]; /* by slot, or 0 */
};

/* Its peers' `data` points to one of these. */
typedef struct mt_enet_link {
  mt_connection connection;
  mt_enet_host *host;
  ENetPeer *peer;                 /* NULL once ENet has let go of it */
  mt_enet_route *route;           /* good while `peer` is */
  const ENetChannel *channels;    /* the peer's, to prefetch without waiting for it */
  ENetProtocolAcknowledge answer; /* to its last ping */
  bool owes_answer;
  bool overrun; /* it began a packet that is too large even to receive and throw away */
} mt_enet_link;

/* NULL with errno set. `mtu` bounds ENet's datagrams, in both directions. */
mt_enet_host *mt_enet_host_create(mt_net *net, size_t slots, size_t mtu, mt_enet_handler *on_event);
void mt_enet_host_destroy(mt_enet_host *host); /* after its routes */

/* Keeps a datagram for the next service. */
void mt_enet_host_put(mt_enet_route *from, mt_bytes datagram);

/* Reads what was kept, resends, pings, and calls `on_event`. */
void mt_enet_host_service(mt_enet_host *host);
void mt_enet_host_flush(mt_enet_host *host);

/* Whether a peer is due a resend or a ping. */
bool mt_enet_host_is_overdue(const mt_enet_host *host);

/* NULL only for a stranger that has found ENet's end of a bridge. */
mt_enet_route *mt_enet_route_of(const mt_enet_host *host, const ENetPeer *peer);
void mt_enet_route_send(const mt_enet_route *route, const struct iovec *parts, size_t count);

#endif
