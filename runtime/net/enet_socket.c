#include "net/enet_socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/batch.h"
#include "base/clock.h"

#define SUPPLIED_TO_ENET __attribute__((weak, visibility("default")))

enum {
  FIRST_ALIAS = 0x7f000100, /* 127.0.1.0: on the bridge, aliases are real addresses */
  BRIDGE_BUFFER_BYTES = 4 << 20,
  CLOCK_STEP_MS = 20,
};

/* ENet's functions take no context, so this is how they find one. It is set only within a call. */
static _Thread_local mt_enet_socket *current;

static enet_uint32 steady_ms(void) {
  return (enet_uint32)(mt_clock_now() / MT_MILLISECOND);
}

enet_uint32 mt_enet_time(void) {
  /* The process has one ENet clock, so it has one distance from the steady clock. 0 is unset. */
  static _Atomic enet_uint32 lead;
  enet_uint32 time = enet_time_get(), distance = time - steady_ms(), kept = atomic_load(&lead);
  if (kept == 0 && atomic_compare_exchange_strong(&lead, &kept, distance | 1))
    return time;
  if (distance - kept + CLOCK_STEP_MS > 2 * CLOCK_STEP_MS) {
    time = steady_ms() + kept;
    enet_time_set(time);
  }
  return time;
}

ENetAddress mt_enet_socket_address(const mt_enet_socket *socket, unsigned alias) {
  return (ENetAddress){htonl(FIRST_ALIAS + alias), socket->port};
}

unsigned mt_enet_socket_alias(const mt_enet_socket *socket, ENetAddress address) {
  uint32_t alias = ntohl(address.host) - FIRST_ALIAS;
  return alias < MT_ENET_ALIASES && address.port == socket->port ? alias : MT_ENET_ALIASES;
}

static mt_address address_of(uint32_t host, uint16_t port) {
  return (mt_address){.v4 = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {host}}};
}

/* What ENet calls. Its buffers are laid out as iovecs. */

SUPPLIED_TO_ENET int enet_socket_send(ENetSocket socket, const ENetAddress *address,
                                      const ENetBuffer *buffers, size_t bufferCount) {
  const struct iovec *parts = (const struct iovec *)buffers;
  if (current) {
    current->output(current, mt_enet_socket_alias(current, *address), parts, bufferCount);
    return 0; /* ENet only adds this to a total */
  }
  ssize_t size =
      address
          ? mt_datagram_send(socket, &(mt_path){.remote = address_of(address->host, address->port)},
                             parts, bufferCount)
          : writev(socket, parts, (int)bufferCount);
  return size < 0 && errno == EAGAIN ? 0 : (int)size;
}

static int receive_plainly(int socket, ENetAddress *address, struct iovec *parts, size_t count) {
  mt_path path;
  ssize_t size = mt_datagram_receive(socket, &path, parts, count);
  if (size < 0)
    return errno == EAGAIN ? 0 : -1;
  if (address)
    *address = (ENetAddress){path.remote.v4.sin_addr.s_addr, ntohs(path.remote.v4.sin_port)};
  return (int)size;
}

SUPPLIED_TO_ENET int enet_socket_receive(ENetSocket socket, ENetAddress *address,
                                         ENetBuffer *buffers, size_t bufferCount) {
  mt_enet_socket *self = current;
  if (!self)
    return receive_plainly(socket, address, (struct iovec *)buffers, bufferCount);
  self->reached = true;
  if (!mt_enet_socket_has_unread(self))
    return 0;
  mt_reader unread =
      mt_reader_of(mt_bytes_of(self->inbox.data + self->taken, self->inbox.size - self->taken));
  mt_item datagram;
  mt_batch_next(&unread, &datagram);
  self->taken = self->inbox.size - unread.rest.size;
  *address = mt_enet_socket_address(self, (unsigned)datagram.id);
  _Static_assert((int)MT_DATAGRAM_BYTES_IN <= ENET_PROTOCOL_MAXIMUM_MTU, "it fits ENet's buffer");
  memcpy(buffers->data, datagram.data.data, datagram.data.size);
  return (int)datagram.data.size;
}

/* The bridge */

/* Our end needs every address, to stand for every alias, so it is tied to the loopback device. */
static bool open_bridge(mt_enet_socket *self) {
  int inner = self->enet->socket;
  mt_address outer = address_of(INADDR_ANY, 0);
  self->inner = address_of(htonl(INADDR_LOOPBACK), 0);
  self->bridge = mt_datagram_socket(AF_INET);
  if (self->bridge < 0)
    return false;
  setsockopt(self->bridge, SOL_SOCKET, SO_BINDTODEVICE, "lo", sizeof "lo");
  mt_socket_set(self->bridge, SOL_SOCKET, SO_RCVBUF, BRIDGE_BUFFER_BYTES);
  fcntl(inner, F_SETFD, FD_CLOEXEC);
  if (!mt_datagram_bind(self->bridge, &outer, true) || !mt_datagram_bind(inner, &self->inner, true))
    return false;
  self->port = ntohs(outer.v4.sin_port);
  return true;
}

static void empty_bridge(mt_enet_socket *self) {
  uint8_t bytes[MT_DATAGRAM_BYTES];
  struct iovec room = {bytes, sizeof bytes};
  mt_path path;
  for (ssize_t size; (size = mt_datagram_receive(self->bridge, &path, &room, 1)) >= 0;) {
    if (path.remote.v4.sin_port != self->inner.v4.sin_port ||
        path.remote.v4.sin_addr.s_addr != self->inner.v4.sin_addr.s_addr)
      continue;
    unsigned alias = mt_enet_socket_alias(self, (ENetAddress){path.local.v4.s_addr, self->port});
    self->output(self, alias, &(struct iovec){bytes, (size_t)size}, 1);
  }
}

/* For the host's owner */

void mt_enet_socket_put(mt_enet_socket *socket, unsigned alias, mt_bytes datagram) {
  if (socket->reached) {
    mt_batch_add(&socket->inbox, 0, alias, datagram); /* or it is lost, as UDP may be */
    return;
  }
  mt_path path = {.remote = socket->inner};
  path.local.v4.s_addr = mt_enet_socket_address(socket, alias).host;
  mt_datagram_send(socket->bridge, &path, &(struct iovec){(void *)datagram.data, datagram.size}, 1);
}

void mt_enet_socket_enter(mt_enet_socket *socket) {
  mt_enet_time();
  current = socket;
}

void mt_enet_socket_leave(mt_enet_socket *socket) {
  current = NULL;
  if (socket->bridge >= 0)
    empty_bridge(socket);
  if (!mt_enet_socket_has_unread(socket)) {
    mt_buffer_clear(&socket->inbox);
    socket->taken = 0;
  }
}

bool mt_enet_socket_open(mt_enet_socket *socket, size_t slots, size_t channels,
                         mt_enet_output *output) {
  *socket = (mt_enet_socket){
      .enet = enet_host_create(NULL, slots, channels, 0, 0), .output = output, .bridge = -1};
  if (!socket->enet)
    return false;
  /* An empty service shows whose functions ENet calls. */
  mt_enet_socket_enter(socket);
  enet_host_service(socket->enet, NULL, 0);
  mt_enet_socket_leave(socket);
  if (socket->reached) {
    enet_socket_destroy(socket->enet->socket);
    socket->enet->socket = ENET_SOCKET_NULL;
  } else if (!open_bridge(socket)) {
    int cause = errno;
    mt_enet_socket_close(socket);
    errno = cause;
    return false;
  }
  return true;
}

void mt_enet_socket_close(mt_enet_socket *socket) {
  enet_host_destroy(socket->enet);
  mt_buffer_free(&socket->inbox);
  if (socket->bridge >= 0)
    close(socket->bridge);
}
