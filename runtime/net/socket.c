#include "net/socket.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "system/platform.h"

socklen_t mt_address_size(const mt_address *address) {
  return address->any.sa_family == AF_INET ? sizeof address->v4 : sizeof address->v6;
}

bool mt_address_is_any(const mt_address *address) {
  return address->any.sa_family == AF_INET ? address->v4.sin_addr.s_addr == INADDR_ANY
                                           : IN6_IS_ADDR_UNSPECIFIED(&address->v6.sin6_addr);
}

/* Connecting a UDP socket looks for a route, and sends nothing. */
static bool is_reachable_v4(const struct addrinfo *found) {
  int fd = found->ai_family == AF_INET ? socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0) : -1;
  bool reachable = fd >= 0 && connect(fd, found->ai_addr, found->ai_addrlen) == 0;
  if (fd >= 0)
    close(fd);
  return reachable;
}

bool mt_address_resolve(const char *host, uint16_t port, mt_address *address, mt_error *error) {
  struct addrinfo *found;
  int status = getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
  if (status != 0)
    return mt_fail(error, "can't find the host \"%s\": %s", host, gai_strerror(status));
  const struct addrinfo *chosen = found;
  for (const struct addrinfo *other = found->ai_next; other; other = other->ai_next)
    if (chosen->ai_family != AF_INET && is_reachable_v4(other))
      chosen = other;
  memset(address, 0, sizeof *address);
  memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
  freeaddrinfo(found);
  if (address->any.sa_family == AF_INET)
    address->v4.sin_port = htons(port);
  else
    address->v6.sin6_port = htons(port);
  return true;
}

mt_origin mt_address_origin(const mt_address *address) {
  mt_origin origin = {0};
  const struct in6_addr *v6 = &address->v6.sin6_addr;
  if (address->any.sa_family == AF_INET6 && !IN6_IS_ADDR_V4MAPPED(v6)) {
    inet_ntop(AF_INET6, v6, origin.text, sizeof origin.text);
    origin.key = mt_hash(mt_bytes_of(v6, 8)) | UINT64_C(1) << 63;
    origin.loopback = IN6_IS_ADDR_LOOPBACK(v6);
    return origin;
  }
  struct in_addr v4 = address->v4.sin_addr;
  if (address->any.sa_family == AF_INET6)
    memcpy(&v4, v6->s6_addr + 12, sizeof v4);
  inet_ntop(AF_INET, &v4, origin.text, sizeof origin.text);
  origin.key = UINT64_C(1) << 32 | v4.s_addr;
  origin.loopback = ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET;
  return origin;
}

void mt_address_network(const char *text, char network[INET6_ADDRSTRLEN]) {
  struct in6_addr v6;
  mt_text_copy(network, INET6_ADDRSTRLEN, mt_bytes_of_text(text));
  if (inet_pton(AF_INET6, text, &v6) != 1 || IN6_IS_ADDR_LOOPBACK(&v6))
    return;
  memset(v6.s6_addr + 8, 0, 8);
  inet_ntop(AF_INET6, &v6, network, INET6_ADDRSTRLEN);
}

bool mt_socket_set(int fd, int level, int option, int value) {
  return setsockopt(fd, level, option, &value, sizeof value) == 0;
}

bool mt_socket_refuse_bind(const char *protocol, const char *host, uint16_t port, mt_error *error) {
  if (errno == EADDRINUSE)
    return mt_fail(error, "%s port %u on %s is in use; stop what has it, or choose another port",
                   protocol, port, host);
  if (errno == EADDRNOTAVAIL)
    return mt_fail(error, "%s isn't an address of this machine; 0.0.0.0 stands for all that are",
                   host);
  return mt_fail(error, "can't listen on %s port %u of %s: %s", protocol, port, host,
                 strerror(errno));
}

int mt_socket_listen(const char *host, uint16_t *port, mt_error *error) {
  mt_address address;
  if (!mt_address_resolve(host, *port, &address, error))
    return -1;
  bool v6 = address.any.sa_family == AF_INET6;
  socklen_t size = mt_address_size(&address);
  int fd = mt_platform_tcp_open(address.any.sa_family);
  if (fd >= 0 && mt_socket_set(fd, SOL_SOCKET, SO_REUSEADDR, 1) &&
      (!v6 || mt_socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0)) &&
      bind(fd, &address.any, size) == 0 && listen(fd, SOMAXCONN) == 0 &&
      getsockname(fd, &address.any, &size) == 0) {
    *port = ntohs(v6 ? address.v6.sin6_port : address.v4.sin_port);
    return fd;
  }
  mt_socket_refuse_bind("TCP", host, *port, error);
  if (fd >= 0)
    close(fd);
  return -1;
}

int mt_socket_connect(const mt_address *address, mt_error *error) {
  int fd = mt_platform_tcp_open(address->any.sa_family);
  if (fd >= 0 &&
      (connect(fd, &address->any, mt_address_size(address)) == 0 || errno == EINPROGRESS))
    return fd;
  int cause = errno;
  mt_error_set(error, "can't connect to %s: %s", mt_address_origin(address).text, strerror(cause));
  if (fd >= 0)
    close(fd);
  return -1;
}

bool mt_socket_is_connected(int fd) {
  mt_address peer;
  return getpeername(fd, &peer.any, &(socklen_t){sizeof peer}) == 0;
}

void mt_socket_tune(int fd, uint32_t backlog_ms) {
  mt_socket_set(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  /* Left alone, the kernel takes megabytes for a slow reader, where no newer snapshot can replace
   * them and no limit can count them. */
  mt_platform_tcp_limit_unsent(fd, 32 << 10);
  /* It gives up later than backlog_ms, which can name the cause. */
  mt_platform_tcp_keep_alive(fd, 15, 5, (int)(backlog_ms + 10000));
}
