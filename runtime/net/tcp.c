/* Length-framed TCP, for both ends. */
#include <errno.h>
#include <unistd.h>

#include "net/framer.h"
#include "net/stream.h"

typedef struct tcp {
  mt_stream stream;
  uv_poll_t poll;
  mt_framer framer;
  size_t written; /* of stream.out */
} tcp;

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch(tcp *self, int events) {
  uv_poll_start(&self->poll, events, on_ready);
  mt_net_wake(self->stream.connection.net);
}

static void append_header(mt_buffer *out, size_t size) {
  uint32_t header = htonl((uint32_t)size);
  mt_buffer_append(out, &header, sizeof header);
}

static void keep_rest(tcp *self) {
  mt_buffer *out = &self->stream.out;
  if (self->written > out->size / 2) {
    out->size -= self->written;
    memmove(out->data, out->data + self->written, out->size);
    self->written = 0;
  }
  if (!self->stream.congested)
    watch(self, UV_READABLE | UV_WRITABLE);
  self->stream.congested = true;
}

static void write_queue(tcp *self) {
  mt_stream *stream = &self->stream;
  size_t size = stream->out.size - self->written;
  ssize_t taken = 0;
  if (size > 0)
    taken = send(stream->fd, stream->out.data + self->written, size, MSG_NOSIGNAL);
  if (taken < 0 && errno != EAGAIN && errno != EINTR) {
    /* The socket is reported as broken next, and what it still holds is read then. */
    stream->congested = true;
    return;
  }
  if (taken > 0) {
    stream->connection.heard |= stream->congested; /* it has made room */
    self->written += (size_t)taken;
    stream->connection.delivered += (size_t)taken;
  }
  if (self->written < stream->out.size) {
    keep_rest(self);
    return;
  }
  if (stream->congested)
    watch(self, UV_READABLE);
  self->written = 0;
  mt_stream_drained(stream);
  /* Closing outright with input unread sends a reset, which can destroy the last message. */
  if (stream->connection.state == MT_CONNECTION_CLOSING && stream->out.size == 0)
    shutdown(stream->fd, SHUT_WR);
}

static void flush(mt_connection *connection) {
  tcp *self = (tcp *)connection;
  if (!self->stream.congested)
    write_queue(self);
}

/* The framing has no ping. A client that only listens is alive as long as it keeps reading. */
static bool probe(mt_connection *connection) {
  enum { FEW_SNAPSHOTS = 8 }; /* which a client may acknowledge together */
  return connection->owed <= FEW_SNAPSHOTS && !((tcp *)connection)->stream.congested;
}

/* False when there was nothing to read. */
static bool read_frames(tcp *self) {
  mt_connection *connection = &self->stream.connection;
  mt_net *net = connection->net;
  ssize_t size = recv(self->stream.fd, net->scratch, sizeof net->scratch, 0);
  if (size <= 0) {
    if (size == 0 || (errno != EAGAIN && errno != EINTR))
      mt_connection_end(connection, MT_HANGUP_REMOTE);
    return false;
  }
  connection->heard = true;
  if (size == sizeof net->scratch)
    mt_net_wake(net);
  mt_reader input = mt_reader_of(mt_bytes_of(net->scratch, (size_t)size));
  while (connection->state == MT_CONNECTION_OPEN) {
    mt_bytes frame;
    switch (mt_framer_next(&self->framer, &input, net->limits.message_bytes, &frame)) {
    case MT_FRAMING_NEEDS_MORE:
      return true;
    case MT_FRAMING_FRAME:
      mt_connection_receive(connection, MT_RELIABLE, frame);
      break;
    case MT_FRAMING_OVERSIZED:
      mt_connection_refuse_oversized(connection);
      break;
    case MT_FRAMING_NO_MEMORY:
      mt_connection_end(connection, MT_HANGUP_MEMORY);
      break;
    }
  }
  return true;
}

static void on_ready(uv_poll_t *poll, int status, int events) {
  tcp *self = poll->data;
  mt_connection *connection = &self->stream.connection;
  if (status < 0) {
    /* What came before the reset often says why it came. */
    while (connection->state == MT_CONNECTION_OPEN && read_frames(self)) {
    }
    mt_connection_end(connection, MT_HANGUP_REMOTE);
  } else if (connection->state == MT_CONNECTION_DIALLING) {
    watch(self, UV_READABLE);
    mt_connection_answered(connection);
  } else if (connection->state != MT_CONNECTION_ENDED) {
    if (events & UV_READABLE)
      read_frames(self);
    if (events & UV_WRITABLE && connection->state != MT_CONNECTION_ENDED)
      write_queue(self);
  }
}

static void on_closed(uv_handle_t *handle) {
  free(handle->data);
}

static void release(mt_connection *connection) {
  tcp *self = (tcp *)connection;
  uv_close((uv_handle_t *)&self->poll, on_closed);
  close(self->stream.fd);
  mt_stream_free(&self->stream);
  mt_buffer_free(&self->framer.partial);
}

static const mt_transport_calls calls = {
    .transport = MT_TRANSPORT_TCP,
    .send = mt_stream_send,
    .prefetch = mt_stream_prefetch,
    .flush = flush,
    .probe = probe,
    .round_trip_ms = mt_stream_round_trip_ms,
    .release = release,
};

/* Takes over the descriptor, even when it fails. */
static mt_connection *adopt(mt_net *net, int fd, const mt_origin *origin, int events) {
  tcp *self = calloc(1, sizeof *self);
  if (!self || uv_poll_init(&net->loop, &self->poll, fd) != 0) {
    free(self);
    close(fd);
    return NULL;
  }
  self->poll.data = self;
  self->stream.fd = fd;
  self->stream.append_header = append_header;
  if (!mt_connection_add(net, &self->stream.connection, &calls, origin)) {
    release(&self->stream.connection);
    return NULL;
  }
  watch(self, events);
  return &self->stream.connection;
}

static void on_arrival(void *net, int fd, const mt_origin *origin) {
  mt_connection *connection = adopt(net, fd, origin, UV_READABLE);
  if (connection)
    mt_connection_accept(connection);
}

bool mt_net_listen_tcp(mt_net *net, const char *host, uint16_t *port, mt_error *error) {
  return mt_stream_listen(net, host, port, on_arrival, net, error);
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
  mt_connection *connection = adopt(net, fd, &origin, UV_WRITABLE);
  if (!connection)
    mt_error_set(error, "out of memory");
  return connection;
}
