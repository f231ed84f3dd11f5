/* Takes a socket over from libwebsockets once that has upgraded it, and opens it as a WebSocket.
 * The library stops watching the socket, but still owns it and its TLS session. */
#ifndef MT_NET_HANDOVER_H
#define MT_NET_HANDOVER_H

#include "net/transport.h"

struct lws;

/* What the library must keep for each socket: its protocol's per_session_data_size. */
enum { MT_HANDOVER_SESSION_BYTES = sizeof(mt_connection *) };

typedef struct mt_handovers {
  mt_net *net;
  MT_ARRAY(struct mt_handover) waiting;
  uv_prepare_t before_poll;
} mt_handovers;

void mt_handovers_open(mt_handovers *self, mt_net *net);

/* The net's loop must run once more before `self` is freed. */
void mt_handovers_close(mt_handovers *self);

/* For the library's events: a WebSocket is established, has received, has closed. The first is
 * false when out of memory. */
bool mt_handover_begin(mt_handovers *self, struct lws *wsi, const mt_origin *origin);
void mt_handover_receive(mt_handovers *self, struct lws *wsi, mt_bytes fragment);
void mt_handover_cancel(mt_handovers *self, struct lws *wsi);

#endif
