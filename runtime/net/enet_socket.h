/* ENet's socket layer. Our hosts never touch the network: we hand them datagrams and take theirs,
 * which is what lets ENet, a library for plain IPv4, run over IPv6 and inside DTLS. A host knows
 * each far end only by an alias, a small number that is ours to give.
 *
 * ENet is ported by supplying its enet_socket_ functions, and enet_socket.c supplies the two that
 * move datagrams. Any other host in the program gets the plain system calls from them. Where ENet
 * is bound to its own two, as under our shared libraries or when it was linked with -Bsymbolic,
 * the same datagrams cross a pair of loopback sockets, the bridge, at two more system calls each.
 */
#ifndef MT_NET_ENET_SOCKET_H
#define MT_NET_ENET_SOCKET_H

#include <enet/enet.h>

#include "net/datagrams.h"

enum { MT_ENET_ALIASES = 256 };

typedef struct mt_enet_socket mt_enet_socket;
typedef void mt_enet_output(mt_enet_socket *socket, unsigned alias, const struct iovec *parts,
                            size_t count);

struct mt_enet_socket {
  ENetHost *enet;
  mt_enet_output *output;
  mt_buffer inbox;  /* a batch of datagrams, by alias */
  size_t taken;     /* bytes of it */
  bool reached;     /* ENet calls our functions */
  int bridge;       /* our end of it, or -1 */
  uint16_t port;    /* of every alias */
  mt_address inner; /* ENet's end of the bridge */
};

/* Makes the host. False, with errno set, leaves nothing to close. */
bool mt_enet_socket_open(mt_enet_socket *socket, size_t slots, size_t channels,
                         mt_enet_output *output);
void mt_enet_socket_close(mt_enet_socket *socket);

/* Keeps a datagram for the host's next service. */
void mt_enet_socket_put(mt_enet_socket *socket, unsigned alias, mt_bytes datagram);

static inline bool mt_enet_socket_has_unread(const mt_enet_socket *socket) {
  return socket->taken < socket->inbox.size;
}

/* Bracket each call into ENet that may send or receive. */
void mt_enet_socket_enter(mt_enet_socket *socket);
void mt_enet_socket_leave(mt_enet_socket *socket);

ENetAddress mt_enet_socket_address(const mt_enet_socket *socket, unsigned alias);

/* MT_ENET_ALIASES for an address that is no alias. */
unsigned mt_enet_socket_alias(const mt_enet_socket *socket, ENetAddress address);

/* ENet's time, which is the wall clock's, set right again if that has stepped. */
enet_uint32 mt_enet_time(void);

#endif
