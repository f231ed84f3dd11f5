/* Tells which of a net's streams have news, each piece of news once. libuv asks the kernel again at
 * its next pass whether a socket is still readable, which a game's sockets seldom are. */
#ifndef MT_NET_POLLER_H
#define MT_NET_POLLER_H

#include "net/transport.h"
#include "system/platform.h"

typedef struct mt_poller mt_poller;

/* Gets a batch at a time, so that it can prefetch. */
typedef void mt_poller_handler(const mt_socket_news *news, size_t count);

/* The net destroys it. NULL when out of memory or descriptors. */
mt_poller *mt_poller_create(mt_net *net, mt_poller_handler *handler);

bool mt_poller_add(mt_poller *poller, int fd, void *owner);
void mt_poller_remove(mt_poller *poller, int fd);

/* For a socket that was left with input unread: it is told of again, after the others. */
void mt_poller_repeat(mt_poller *poller, int fd, void *owner);

#endif
