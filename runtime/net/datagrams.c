#include "net/datagrams.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "system/platform.h"

#define OVERRIDE __attribute__((weak, visibility("default")))

enum { BATCH = MT_DATAGRAMS_AT_ONCE, DATAGRAM_BYTES = ENET_PROTOCOL_MAXIMUM_MTU };

typedef struct lane {
  unsigned count;
  mt_datagram_header headers[BATCH];
  struct iovec spans[BATCH];
  struct sockaddr_in addresses[BATCH];
  uint8_t bytes[BATCH * DATAGRAM_BYTES];
} lane;

struct mt_datagrams {
  bool may_read;
  unsigned taken;   /* of in.count */
  size_t out_bytes; /* packed end to end, so that small ones touch few pages */
  int out_socket, enet_socket;
  lane in, out;
};

/* ENet's functions take no context, so this is how they find one. It is set only within a call. */
static _Thread_local mt_datagrams *current;

static void lay_out(lane *self) {
  for (size_t i = 0; i < BATCH; i++) {
    self->spans[i] = (struct iovec){self->bytes + i * DATAGRAM_BYTES, DATAGRAM_BYTES};
    self->headers[i].msg_hdr = (struct msghdr){.msg_name = &self->addresses[i],
                                               .msg_namelen = sizeof *self->addresses,
                                               .msg_iov = &self->spans[i],
                                               .msg_iovlen = 1};
  }
}

mt_datagrams *mt_datagrams_create(void) {
  mt_datagrams *batch = calloc(1, sizeof *batch);
  if (batch) {
    lay_out(&batch->in);
    lay_out(&batch->out);
  }
  return batch;
}

void mt_datagrams_send(mt_datagrams *batch) {
  lane *out = &batch->out;
  for (unsigned done = 0; done < out->count;) {
    int sent =
        mt_platform_send_datagrams(batch->out_socket, out->headers + done, out->count - done);
    if (sent < 0 && errno == EAGAIN)
      break; /* lost, as UDP may be */
    /* One unreachable address must not cost the others their datagrams. */
    done += sent > 0 ? (unsigned)sent : 1;
  }
  out->count = 0;
  batch->out_bytes = 0;
}

void mt_datagrams_add(mt_datagrams *batch, int socket, const ENetAddress *address,
                      const ENetBuffer *parts, size_t count) {
  lane *out = &batch->out;
  if (out->count == BATCH || socket != batch->out_socket)
    mt_datagrams_send(batch);
  uint8_t *start = out->bytes + batch->out_bytes;
  size_t size = 0;
  for (const ENetBuffer *part = parts; part < parts + count; part++) {
    if (part->dataLength > DATAGRAM_BYTES - size)
      return;
    if (part->dataLength > 0)
      memcpy(start + size, part->data, part->dataLength);
    size += part->dataLength;
  }
  out->spans[out->count] = (struct iovec){start, size};
  out->addresses[out->count++] = (struct sockaddr_in){
      .sin_family = AF_INET, .sin_port = htons(address->port), .sin_addr = {address->host}};
  batch->out_bytes += size;
  batch->out_socket = socket;
}

void mt_datagrams_begin(mt_datagrams *batch, int socket) {
  batch->enet_socket = socket;
  current = batch;
}

void mt_datagrams_end(void) {
  current = NULL;
}

void mt_datagrams_allow_reads(mt_datagrams *batch, bool allowed) {
  batch->may_read = allowed;
}

bool mt_datagrams_waiting(const mt_datagrams *batch) {
  return batch->taken < batch->in.count;
}

size_t mt_datagrams_just_read(const mt_datagrams *batch) {
  return batch->taken == 1 ? batch->in.count : 0;
}

mt_bytes mt_datagrams_at(const mt_datagrams *batch, size_t index) {
  return mt_bytes_of(batch->in.spans[index].iov_base, batch->in.headers[index].msg_len);
}

OVERRIDE int enet_socket_send(ENetSocket socket, const ENetAddress *address,
                              const ENetBuffer *buffers, size_t count) {
  mt_datagrams *batch = current;
  if (!batch) {
    static _Thread_local __typeof__(enet_socket_send) *original;
    if (!original)
      *(void **)&original = dlsym(RTLD_NEXT, "enet_socket_send");
    return original(socket, address, buffers, count);
  }
  mt_datagrams_add(batch, batch->enet_socket, address, buffers, count);
  return 0; /* ENet only adds this to a total */
}

static bool refill(mt_datagrams *batch, int socket) {
  if (!batch->may_read)
    return false;
  int count = mt_platform_receive_datagrams(socket, batch->in.headers, BATCH);
  batch->in.count = count > 0 ? (unsigned)count : 0;
  batch->taken = 0;
  batch->may_read = count == BATCH;
  return count > 0;
}

OVERRIDE int enet_socket_receive(ENetSocket socket, ENetAddress *address, ENetBuffer *buffers,
                                 size_t count) {
  mt_datagrams *batch = current;
  if (!batch) {
    static _Thread_local __typeof__(enet_socket_receive) *original;
    if (!original)
      *(void **)&original = dlsym(RTLD_NEXT, "enet_socket_receive");
    return original(socket, address, buffers, count);
  }
  if (!mt_datagrams_waiting(batch) && !refill(batch, socket))
    return 0;
  unsigned at = batch->taken++;
  size_t size = batch->in.headers[at].msg_len;
  *address = (ENetAddress){batch->in.addresses[at].sin_addr.s_addr,
                           ntohs(batch->in.addresses[at].sin_port)};
  if (size == 0 || size > buffers->dataLength ||
      batch->in.headers[at].msg_hdr.msg_flags & MSG_TRUNC)
    return 1; /* too short for a header, so it is passed over, where 0 or -1 would end the read */
  memcpy(buffers->data, batch->in.spans[at].iov_base, size);
  return (int)size;
}
