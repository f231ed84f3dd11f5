/* A fast path round ENet's queues for nearly all of a game's traffic: one small unreliable message
 * to a datagram, and pings. ENet spends three allocations and a walk of every slot on each. These
 * keep ENet's sequence numbers, and put the same bytes on the wire. docs/performance.md has the
 * saving.
 *
 * Sending and receiving are false for anything out of the ordinary, which then goes through ENet.
 */
#ifndef MT_NET_ENET_FAST_PATH_H
#define MT_NET_ENET_FAST_PATH_H

#include "net/enet_host.h"

bool mt_enet_fast_path_send(mt_enet_link *link, mt_bytes message);

/* Sends the answer to a ping, if no message has taken it along. */
void mt_enet_fast_path_flush(mt_enet_link *link);

/* Takes a datagram from the link's peer, of which ENet has none still to read: the time in its
 * header, if any, and what follows. The message goes to the net's owner at once. */
bool mt_enet_fast_path_receive(mt_enet_link *link, mt_bytes sent_time, mt_bytes commands);

/* Asks for the parts of a peer that those read. */
void mt_enet_fast_path_prefetch(const ENetPeer *peer);

#endif
