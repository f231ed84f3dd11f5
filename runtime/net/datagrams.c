#include "net/datagrams.h"

#include <errno.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "system/platform.h"

enum { BATCH = MT_DATAGRAMS_AT_ONCE };

/* Room for the one control message that we use, which names the local address. */
typedef struct control {
  alignas(struct cmsghdr) uint8_t bytes[CMSG_SPACE(sizeof(struct in6_pktinfo))];
} control;

typedef struct lane {
  mt_datagram_header headers[BATCH];
  struct iovec spans[BATCH];
  control controls[BATCH];
  mt_datagram datagrams[BATCH];
} lane;

struct mt_datagrams {
  unsigned out_count;
  size_t out_size; /* packed end to end, so that small ones touch few pages */
  int out_socket;
  lane in, out;
  uint8_t in_bytes[BATCH][MT_DATAGRAM_BYTES_IN], out_bytes[BATCH * MT_DATAGRAM_BYTES];
};

int mt_datagram_socket(int family) {
  int fd = socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd >= 0 && family == AF_INET6)
    mt_socket_set(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  return fd;
}

bool mt_datagram_bind(int socket, mt_address *address, bool first) {
  bool v6 = address->any.sa_family == AF_INET6;
  socklen_t size = mt_address_size(address);
  return (!mt_address_is_any(address) || mt_socket_set(socket, v6 ? IPPROTO_IPV6 : IPPROTO_IP,
                                                       v6 ? IPV6_RECVPKTINFO : IP_PKTINFO, 1)) &&
         (first || mt_socket_set(socket, SOL_SOCKET, SO_REUSEPORT, 1)) &&
         bind(socket, &address->any, size) == 0 && getsockname(socket, &address->any, &size) == 0 &&
         mt_socket_set(socket, SOL_SOCKET, SO_REUSEPORT, 1);
}

static void attach(struct msghdr *header, control *room, int level, int type, mt_bytes value) {
  *room = (control){0};
  header->msg_control = room;
  header->msg_controllen = CMSG_SPACE(value.size);
  struct cmsghdr message = {
      .cmsg_len = CMSG_LEN(value.size), .cmsg_level = level, .cmsg_type = type};
  memcpy(room->bytes, &message, sizeof message);
  memcpy(room->bytes + CMSG_LEN(0), value.data, value.size);
}

static struct msghdr header_to(const mt_path *path, control *room, const struct iovec *parts,
                               size_t count) {
  struct msghdr header = {.msg_name = (void *)&path->remote,
                          .msg_namelen = mt_address_size(&path->remote),
                          .msg_iov = (struct iovec *)parts,
                          .msg_iovlen = count};
  if (IN6_IS_ADDR_UNSPECIFIED(&path->local.v6))
    return header;
  if (path->remote.any.sa_family == AF_INET) {
    struct in_pktinfo source = {.ipi_spec_dst = path->local.v4};
    attach(&header, room, IPPROTO_IP, IP_PKTINFO, mt_bytes_of(&source, sizeof source));
  } else {
    struct in6_pktinfo source = {.ipi6_addr = path->local.v6};
    attach(&header, room, IPPROTO_IPV6, IPV6_PKTINFO, mt_bytes_of(&source, sizeof source));
  }
  return header;
}

static struct msghdr header_from(mt_path *path, control *room, struct iovec *parts, size_t count) {
  memset(path, 0, sizeof *path);
  return (struct msghdr){.msg_name = &path->remote,
                         .msg_namelen = sizeof path->remote,
                         .msg_iov = parts,
                         .msg_iovlen = count,
                         .msg_control = room,
                         .msg_controllen = sizeof *room};
}

static void read_local_address(struct msghdr *header, mt_path *path) {
  const struct cmsghdr *message = CMSG_FIRSTHDR(header);
  if (message && message->cmsg_level == IPPROTO_IP && message->cmsg_type == IP_PKTINFO)
    memcpy(&path->local.v4, CMSG_DATA(message) + offsetof(struct in_pktinfo, ipi_spec_dst),
           sizeof path->local.v4);
  else if (message && message->cmsg_level == IPPROTO_IPV6 && message->cmsg_type == IPV6_PKTINFO)
    memcpy(&path->local.v6, CMSG_DATA(message) + offsetof(struct in6_pktinfo, ipi6_addr),
           sizeof path->local.v6);
}

ssize_t mt_datagram_send(int socket, const mt_path *path, const struct iovec *parts, size_t count) {
  control room;
  struct msghdr header = header_to(path, &room, parts, count);
  return sendmsg(socket, &header, MSG_NOSIGNAL);
}

ssize_t mt_datagram_receive(int socket, mt_path *path, struct iovec *parts, size_t count) {
  control room;
  struct msghdr header = header_from(path, &room, parts, count);
  ssize_t size = recvmsg(socket, &header, 0);
  if (size < 0)
    return size;
  read_local_address(&header, path);
  return header.msg_flags & MSG_TRUNC ? 0 : size;
}

/* Batches */

static void prepare_to_read(mt_datagrams *batch, size_t count) {
  lane *in = &batch->in;
  for (size_t i = 0; i < count; i++) {
    in->spans[i] = (struct iovec){batch->in_bytes[i], MT_DATAGRAM_BYTES_IN};
    in->headers[i].msg_hdr =
        header_from(&in->datagrams[i].path, &in->controls[i], &in->spans[i], 1);
    in->datagrams[i].data = NULL;
  }
}

mt_datagrams *mt_datagrams_create(void) {
  mt_datagrams *batch = calloc(1, sizeof *batch);
  if (batch)
    prepare_to_read(batch, BATCH);
  return batch;
}

size_t mt_datagrams_read(mt_datagrams *batch, int socket, mt_datagram **datagrams) {
  lane *in = &batch->in;
  size_t used = 0;
  while (used < BATCH && in->datagrams[used].data)
    used++;
  prepare_to_read(batch, used);
  int count = mt_platform_receive_datagrams(socket, in->headers, BATCH);
  for (int i = 0; i < count; i++) {
    mt_datagram *datagram = &in->datagrams[i];
    read_local_address(&in->headers[i].msg_hdr, &datagram->path);
    datagram->data = batch->in_bytes[i];
    datagram->size = in->headers[i].msg_hdr.msg_flags & MSG_TRUNC ? 0 : in->headers[i].msg_len;
  }
  *datagrams = in->datagrams;
  return count > 0 ? (size_t)count : 0;
}

void mt_datagrams_send(mt_datagrams *batch) {
  for (unsigned done = 0; done < batch->out_count;) {
    int sent = mt_platform_send_datagrams(batch->out_socket, batch->out.headers + done,
                                          batch->out_count - done);
    if (sent < 0 && errno == EAGAIN)
      break; /* lost, as UDP may be */
    /* One unreachable address must not cost the others their datagrams. */
    done += sent > 0 ? (unsigned)sent : 1;
  }
  batch->out_count = 0;
  batch->out_size = 0;
}

void mt_datagrams_add(mt_datagrams *batch, int socket, const mt_path *path,
                      const struct iovec *parts, size_t count) {
  if (batch->out_count == BATCH || socket != batch->out_socket)
    mt_datagrams_send(batch);
  uint8_t *start = batch->out_bytes + batch->out_size;
  size_t size = 0;
  for (const struct iovec *part = parts; part < parts + count; part++) {
    if (part->iov_len > MT_DATAGRAM_BYTES - size)
      return;
    if (part->iov_len > 0)
      memcpy(start + size, part->iov_base, part->iov_len);
    size += part->iov_len;
  }
  lane *out = &batch->out;
  unsigned at = batch->out_count++;
  out->datagrams[at].path = *path;
  out->spans[at] = (struct iovec){start, size};
  out->headers[at].msg_hdr =
      header_to(&out->datagrams[at].path, &out->controls[at], &out->spans[at], 1);
  batch->out_size += size;
  batch->out_socket = socket;
}
