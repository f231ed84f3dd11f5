/* Length-framed TCP, for both ends. */
#include <unistd.h>

#include "net/listener.h"
#include "net/stream.h"

typedef struct tcp {
  mt_stream stream;
  mt_framer framer;
} tcp;

static void append_header(mt_buffer *out, size_t size) {
  uint32_t header = htonl((uint32_t)size);
  mt_buffer_append(out, &header, sizeof header);
}

static mt_framing next_frame(mt_stream *stream, mt_reader *input, mt_bytes *frame) {
  mt_net *net = stream->connection.net;
  return mt_framer_next(&((tcp *)stream)->framer, input, net->limits.message_bytes, &net->frame,
                        frame);
}

/* The framing has no ping. A client that only listens is alive as long as it keeps reading. */
static bool probe(mt_connection *connection) {
  enum { FEW_SNAPSHOTS = 8 }; /* which a client may acknowledge together */
  return connection->owed <= FEW_SNAPSHOTS && !((tcp *)connection)->stream.congested;
}

static void release(mt_connection *connection) {
  tcp *self = (tcp *)connection;
  mt_stream_remove(&self->stream);
  close(self->stream.fd);
  mt_buffer_free(&self->framer.partial);
  free(self);
}

static const mt_stream_calls calls = {
    {
        .transport = MT_TRANSPORT_TCP,
        .send = mt_stream_send,
        .prefetch = mt_stream_prefetch,
        .flush = mt_stream_flush,
        .probe = probe,
        .round_trip_ms = mt_stream_round_trip_ms,
        .release = release,
    },
    .append_header = append_header,
    .next_frame = next_frame,
};

/* Takes over the descriptor, even when it fails. */
static mt_connection *adopt(mt_net *net, int fd, const mt_origin *origin) {
  tcp *self = malloc(sizeof *self);
  if (self)
    *self = (tcp){.stream.fd = fd};
  if (self && mt_stream_add(net, &self->stream, &calls, origin))
    return &self->stream.connection;
  free(self);
  close(fd);
  return NULL;
}

static void on_arrival(void *net, int fd, const mt_origin *origin) {
  mt_connection *connection = adopt(net, fd, origin);
  if (connection)
    mt_connection_accept(connection);
}

bool mt_net_listen_tcp(mt_net *net, const char *host, uint16_t *port, mt_error *error) {
  return mt_listen(net, host, port, on_arrival, net, error);
}

mt_connection *mt_tcp_dial(mt_net *net, const char *host, uint16_t port, mt_error *error) {
  mt_address address;
  if (!mt_address_resolve(host, port, &address, error))
    return NULL;
  int fd = mt_socket_connect(&address, error);
  if (fd < 0)
    return NULL;
  mt_socket_tune(fd, net->limits.backlog_ms);
  mt_origin origin = mt_address_origin(&address);
  mt_connection *connection = adopt(net, fd, &origin);
  if (!connection)
    mt_error_set(error, "out of memory");
  return connection;
}
