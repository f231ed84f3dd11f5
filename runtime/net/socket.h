/* Addresses, and sockets set up the way that a game needs them. */
#ifndef MT_NET_SOCKET_H
#define MT_NET_SOCKET_H

#include <netinet/in.h>

#include "base/error.h"

typedef union mt_address {
  struct sockaddr any;
  struct sockaddr_in v4;
  struct sockaddr_in6 v6;
} mt_address;

/* Where a connection comes from. */
typedef struct mt_origin {
  char text[INET6_ADDRSTRLEN];
  uint64_t key; /* never 0. One for a whole IPv6 /64, since one customer has all of it */
  bool loopback;
  bool indirect;     /* by a proxy, or from a page that may not be this machine's */
  bool foreign_page; /* from a page that this server didn't serve */
} mt_origin;

socklen_t mt_address_size(const mt_address *address);
bool mt_address_is_any(const mt_address *address); /* 0.0.0.0 or :: */

/* Of a name with both kinds of address, takes the IPv4 one if this machine has a route to it, since
 * that is the one that more servers listen on. */
bool mt_address_resolve(const char *host, uint16_t port, mt_address *address, mt_error *error);
mt_origin mt_address_origin(const mt_address *address);

/* What a ban on an origin's `text` covers: an IPv4 address, or the first of an IPv6 one's /64. */
void mt_address_network(const char *text, char network[INET6_ADDRSTRLEN]);

/* Each gives a descriptor that doesn't block, or -1. */
int mt_socket_listen(const char *host, uint16_t *port, mt_error *error);
int mt_socket_connect(const mt_address *address, mt_error *error);

/* Explains the errno of a failed bind. Always false. */
bool mt_socket_refuse_bind(const char *protocol, const char *host, uint16_t port, mt_error *error);

bool mt_socket_is_connected(int fd);
bool mt_socket_set(int fd, int level, int option, int value);

/* Makes a TCP socket send at once, keep little in the kernel, and notice a peer that is gone. */
void mt_socket_tune(int fd, uint32_t backlog_ms);

#endif
