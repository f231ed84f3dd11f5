/* A WebSocket as a connection. http.c upgrades the socket and passes on libwebsockets' events. */
#ifndef MT_NET_WEBSOCKET_H
#define MT_NET_WEBSOCKET_H

#include "net/transport.h"

typedef struct mt_websocket mt_websocket;
struct lws;

/* Sets `*handle`, and clears it again when the connection is freed. False when out of memory. */
bool mt_websocket_open(mt_net *net, struct lws *wsi, const mt_origin *origin,
                       mt_websocket **handle);

void mt_websocket_receive(mt_websocket *self, mt_bytes fragment);
void mt_websocket_pong(mt_websocket *self);

/* False when it is time to close. */
bool mt_websocket_writable(mt_websocket *self);

/* The socket is gone, and so is the handle. */
void mt_websocket_closed(mt_websocket *self);

#endif
