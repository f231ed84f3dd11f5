/* An ENet host with its slots guarded. enet.c makes connections of its peers. */
#ifndef MT_NET_ENET_HOST_H
#define MT_NET_ENET_HOST_H

#include <enet/enet.h>

#include "net/transport.h"

enum { MT_ENET_RELIABLE, MT_ENET_UNRELIABLE, MT_ENET_CHANNELS };
enum { MT_ENET_SLOTS = ENET_PROTOCOL_MAXIMUM_PEER_ID };

typedef struct mt_enet_host mt_enet_host;
struct mt_enet_host {
  mt_part part; /* for one that listens */
  mt_net *net;
  ENetHost *enet;
  int sender; /* the socket that it sends on: one for all of a port, so that they share a batch */
  uv_poll_t poll;
  mt_buffer fast_path; /* a batch of messages that took the fast path, by slot */
  mt_buffer rescued;   /* likewise, those that came just ahead of a disconnect */
  void (*on_event)(mt_enet_host *host, const ENetEvent *event);
  bool unflushed;
  bool serviced;              /* for traffic, since the last sweep */
  size_t prepared;            /* slots that have ever been in use */
  enet_uint32 *connect_times; /* by slot: when its connect came. NULL unless the host listens */
};

/* Its peers' `data` points to one of these. */
typedef struct mt_enet_link {
  mt_connection connection;
  mt_enet_host *host;
  ENetPeer *peer;              /* NULL once ENet has let go of it */
  const ENetChannel *channels; /* the peer's, only to prefetch them along with it */
  bool overrun; /* it began a packet that is too large even to receive and throw away */
} mt_enet_link;

/* With one slot, for dialling. */
mt_enet_host *mt_enet_host_create(mt_net *net, void (*on_event)(mt_enet_host *, const ENetEvent *),
                                  mt_error *error);
void mt_enet_host_destroy(mt_enet_host *host);

/* Gives it every slot, and makes it a part of the net, which destroys it. It is bound already. */
bool mt_enet_host_listen(mt_enet_host *host);

/* Receives, resends, pings, and calls `on_event`. */
void mt_enet_host_service(mt_enet_host *host);
void mt_enet_host_flush(mt_enet_host *host);

bool mt_enet_peer_is_overdue(const ENetPeer *peer, enet_uint32 now);
mt_origin mt_enet_origin(ENetAddress address);

#endif
