/* Takes sockets from a TCP port. */
#ifndef MT_NET_LISTENER_H
#define MT_NET_LISTENER_H

#include "net/transport.h"

/* Takes over the descriptor. */
typedef void mt_arrival(void *context, int fd, const mt_origin *origin);

/* Listens until the net is destroyed. */
bool mt_listen(mt_net *net, const char *host, uint16_t *port, mt_arrival *arrival, void *context,
               mt_error *error);

#endif
