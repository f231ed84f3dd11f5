/* A UDP socket and the ENet hosts behind it. Every datagram passes through here first: it is
 * matched to a route, taken out of DTLS, and held to the limits on connects. */
#ifndef MT_NET_ENET_PORT_H
#define MT_NET_ENET_PORT_H

#include "net/enet_host.h"

typedef struct mt_enet_port mt_enet_port;

struct mt_enet_port {
  mt_part part; /* for one that listens */
  mt_net *net;
  mt_enet_handler *on_event;
  int socket, sender;
  uv_poll_t poll;
  bool listens;
  mt_dtls *dtls;      /* or NULL */
  mt_table routes;    /* by the hash of their paths */
  mt_table half_open; /* origin key -> connects and handshakes that are not finished */
  MT_ARRAY(mt_enet_host *) hosts;
  size_t next_to_clear; /* of the hosts, when all are full */
};

/* NULL with errno set. */
mt_enet_port *mt_enet_port_open(mt_net *net, int family, mt_dtls *dtls, mt_enet_handler *on_event);
void mt_enet_port_close(mt_enet_port *port);

/* Takes connects from now on, as a part of the net, which closes it. It is bound already. */
void mt_enet_port_listen(mt_enet_port *port);

/* Gives the port its one peer, which connects when its host is next flushed, or once DTLS has
 * checked `name`. NULL with errno set. */
mt_enet_route *mt_enet_port_dial(mt_enet_port *port, const mt_address *address, const char *name);

/* Tells a port that listens that this peer's connect is finished. */
void mt_enet_port_admit(mt_enet_port *port, const ENetPeer *peer, mt_enet_route *route);

#endif
