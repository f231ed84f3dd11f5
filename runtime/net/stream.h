/* What TCP and WebSocket share: taking sockets from a port, and the queue of outgoing frames.
 *
 * A stream loses nothing, so "unreliable" has to mean something else on it: once the kernel stops
 * taking bytes, such messages are shed, and only the newest snapshot waits for the way to clear. */
#ifndef MT_NET_STREAM_H
#define MT_NET_STREAM_H

#include "net/transport.h"

/* It starts a transport's larger struct. */
typedef struct mt_stream {
  mt_connection connection;
  int fd;
  void (*append_header)(mt_buffer *out, size_t message_size);
  mt_buffer out;    /* whole frames, all written in one call */
  mt_buffer latest; /* a frame that waits for the congestion to end */
  bool congested;
} mt_stream;

/* For mt_transport_calls. */
void mt_stream_send(mt_connection *connection, mt_delivery delivery, mt_bytes message);
void mt_stream_prefetch(const mt_connection *connection);
uint32_t mt_stream_round_trip_ms(const mt_connection *connection);

/* Call when the kernel has taken every byte queued. It may queue the waiting snapshot. */
void mt_stream_drained(mt_stream *stream);

void mt_stream_free(mt_stream *stream);

/* Takes over the descriptor. */
typedef void mt_stream_arrival(void *context, int fd, const mt_origin *origin);

/* Listens until the net is destroyed. */
bool mt_stream_listen(mt_net *net, const char *host, uint16_t *port, mt_stream_arrival *arrival,
                      void *context, mt_error *error);

#endif
