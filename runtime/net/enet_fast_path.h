/* A fast path round ENet's queues for nearly all of a game's traffic: one small unreliable message
 * alone in its datagram. ENet spends three allocations and a walk of every slot on each, which is
 * a third of its price. These keep ENet's sequence numbers, and put the same bytes on the wire.
 *
 * Both are false for anything out of the ordinary, which then goes through ENet. */
#ifndef MT_NET_ENET_FAST_PATH_H
#define MT_NET_ENET_FAST_PATH_H

#include "net/enet_host.h"

/* Adds it to the net's outgoing datagrams. */
bool mt_enet_fast_path_send(const mt_enet_link *link, mt_bytes message);

/* `commands` is what follows the header of a datagram that has come from the peer. The message is
 * added to `batch` under the peer's slot, to be handled before ENet's next event. */
bool mt_enet_fast_path_receive(ENetPeer *peer, mt_bytes commands, mt_buffer *batch);

/* See base/prefetch.h: what a send will touch, and what the datagrams that were just read will. */
void mt_enet_fast_path_prefetch_link(const mt_connection *connection);
void mt_enet_fast_path_prefetch_senders(const mt_enet_host *host);

#endif
