/* UDP sockets, read and written many datagrams to a system call. */
#ifndef MT_NET_DATAGRAMS_H
#define MT_NET_DATAGRAMS_H

#include <sys/uio.h>

#include "net/socket.h"

enum {
  MT_DATAGRAM_BYTES = 1200, /* the most that we send: it fits any tunnel that carries IPv6 */
  MT_DATAGRAM_BYTES_IN = 4096,
};

/* The two ends of a datagram. Unused bytes are zero, so paths can be hashed and compared. */
typedef struct mt_path {
  mt_address remote;
  /* Which of our addresses it came to, on a socket that has them all; else zero. A client takes
   * answers only from the address that it dialled. */
  union {
    struct in6_addr v6;
    struct in_addr v4;
  } local;
} mt_path;

typedef struct mt_datagram {
  mt_path path;
  uint8_t *data;
  size_t size; /* 0 for one that was too large to read */
} mt_datagram;

/* A socket that doesn't block, or -1. One of IPv6 takes IPv4 too. */
int mt_datagram_socket(int family);

/* Sets the address's port to the one that was bound. The first socket of a port binds alone, so
 * that a port in use is an error even if another Moontick has it, and then lets others join. */
bool mt_datagram_bind(int socket, mt_address *address, bool first);

/* One at a time. They return what sendmsg and recvmsg do, and 0 for one that was too large. */
ssize_t mt_datagram_send(int socket, const mt_path *path, const struct iovec *parts, size_t count);
ssize_t mt_datagram_receive(int socket, mt_path *path, struct iovec *parts, size_t count);

/* A batch each way. Free it with free. */
typedef struct mt_datagrams mt_datagrams;
mt_datagrams *mt_datagrams_create(void);

/* Gathers one, joined from its parts. A full batch, or a change of socket, sends those before. */
void mt_datagrams_add(mt_datagrams *batch, int socket, const mt_path *path,
                      const struct iovec *parts, size_t count);
void mt_datagrams_send(mt_datagrams *batch);

/* Reads up to MT_DATAGRAMS_AT_ONCE, which are good until the next read, and returns how many. */
enum { MT_DATAGRAMS_AT_ONCE = 64 };
size_t mt_datagrams_read(mt_datagrams *batch, int socket, mt_datagram **datagrams);

#endif
