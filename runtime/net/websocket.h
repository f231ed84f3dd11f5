/* A WebSocket as a connection, from the moment that http.c has upgraded its socket.
 *
 * libwebsockets has no part in its frames. It parses a byte at a time and keeps a sorted timer for
 * each socket, which made a player cost a tenth more. */
#ifndef MT_NET_WEBSOCKET_H
#define MT_NET_WEBSOCKET_H

#include "net/tls.h"
#include "net/transport.h"

/* A socket that is lent until `close` is called. */
typedef struct mt_upgrade {
  int fd;
  mt_tls *tls; /* or NULL */
  mt_origin origin;
  mt_bytes early; /* frames that have been read from it already */
  void (*close)(void *owner);
  void *owner;
} mt_upgrade;

/* After NULL (out of memory), `close` is not called. */
mt_connection *mt_websocket_open(mt_net *net, const mt_upgrade *upgrade);

/* Ends it because the lender is closing the socket. `close` is not called. */
void mt_websocket_revoke(mt_connection *connection);

#endif
