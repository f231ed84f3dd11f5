/* A connection on a TCP socket, with or without TLS. Its transport supplies the framing.
 *
 * A stream loses nothing, so "unreliable" has to mean something else on it: once the kernel stops
 * taking bytes, such messages are shed, and only the newest snapshot waits for the way to clear. */
#ifndef MT_NET_STREAM_H
#define MT_NET_STREAM_H

#include "net/framer.h"
#include "net/tls.h"
#include "net/transport.h"

typedef struct mt_stream mt_stream;

typedef struct mt_stream_calls {
  mt_transport_calls transport;
  void (*append_header)(mt_buffer *out, size_t message_size);
  /* As mt_framer_next. It deals with the results that only its own framing has. */
  mt_framing (*next_frame)(mt_stream *stream, mt_reader *input, mt_bytes *frame);
} mt_stream_calls;

/* It starts a transport's larger struct. */
struct mt_stream {
  mt_connection connection;
  int fd;
  bool congested;
  mt_tls *tls;      /* or NULL */
  mt_buffer out;    /* whole frames, all written in one call */
  size_t written;   /* of `out` */
  mt_buffer latest; /* a frame that waits for the congestion to end */
};

/* As mt_connection_add, for one that has its `fd` and `tls`. */
bool mt_stream_add(mt_net *net, mt_stream *stream, const mt_stream_calls *calls,
                   const mt_origin *origin);

/* For its transport's `release`. It leaves the socket open. */
void mt_stream_remove(mt_stream *stream);

/* Takes bytes as if they had been read from the socket. */
void mt_stream_receive(mt_stream *stream, mt_bytes bytes);

/* Call after appending a frame of the transport's own to `out`. */
void mt_stream_queued(mt_stream *stream);

/* For mt_transport_calls. */
void mt_stream_send(mt_connection *connection, mt_delivery delivery, mt_bytes message);
void mt_stream_prefetch(const mt_connection *connection);
void mt_stream_flush(mt_connection *connection);
uint32_t mt_stream_round_trip_ms(const mt_connection *connection);

#endif
