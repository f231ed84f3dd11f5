/* libwebsockets would have each frame wait for a writable callback, which costs three epoll_ctl
 * calls and doubles its price. So frames are made here, and a flush writes all of them as plain
 * bytes, through the library for the sake of TLS. It keeps what the kernel doesn't take, and only
 * then is a callback waited for. */
#include "net/websocket.h"

#include <errno.h>
#include <libwebsockets.h>
#include <openssl/err.h>

#include "net/stream.h"

struct mt_websocket {
  mt_stream stream;
  struct lws *wsi; /* NULL once the socket is gone */
  mt_websocket **handle;
  mt_buffer partial;
  mt_buffer remains; /* frames that were still unread at a reset */
  bool skipping;     /* the rest of an oversized message */
  bool mid_frame;    /* the library has read only a part of a frame */
  bool said_goodbye;
};

static void append_header(mt_buffer *out, size_t size) {
  enum { FINAL_BINARY = 0x82, LENGTH_16 = 126, LENGTH_64 = 127 };
  int length_bytes = size < LENGTH_16 ? 0 : size <= UINT16_MAX ? 2 : 8;
  mt_buffer_u8(out, FINAL_BINARY);
  mt_buffer_u8(out, length_bytes == 0 ? (uint8_t)size : length_bytes == 2 ? LENGTH_16 : LENGTH_64);
  while (length_bytes-- > 0)
    mt_buffer_u8(out, (uint8_t)((uint64_t)size >> (8 * length_bytes)));
}

/* On a libuv loop the library drops the socket before its own close frame is out. */
static void queue_goodbye(mt_websocket *self) {
  static const uint8_t normal_closure[] = {0x88, 2, 1000 >> 8, 1000 & 0xff};
  mt_stream *stream = &self->stream;
  mt_buffer_free(&stream->latest);
  mt_buffer_append(&stream->out, normal_closure, sizeof normal_closure);
  stream->connection.queued += sizeof normal_closure;
  self->said_goodbye = true;
}

/* At a reset the library closes without reading what came before it, which the kernel still has. */
static void save_remains(mt_websocket *self) {
  mt_address peer; /* a socket that was reset has none */
  if (self->stream.connection.state != MT_CONNECTION_OPEN || self->mid_frame ||
      getpeername(self->stream.fd, &peer.any, &(socklen_t){sizeof peer}) == 0 || errno != ENOTCONN)
    return;
  SSL *tls = lws_get_ssl(self->wsi);
  uint8_t bytes[16 << 10];
  for (ssize_t size; (size = tls ? SSL_read(tls, bytes, sizeof bytes)
                                 : recv(self->stream.fd, bytes, sizeof bytes, 0)) > 0;)
    mt_buffer_append(&self->remains, bytes, (size_t)size);
  ERR_clear_error();
}

static void flush(mt_connection *connection) {
  mt_websocket *self = (mt_websocket *)connection;
  mt_stream *stream = &self->stream;
  if (stream->congested)
    return;
  if (connection->state == MT_CONNECTION_CLOSING && !self->said_goodbye)
    queue_goodbye(self);
  /* While the library holds part of a pong, nothing may be added behind it. */
  if (stream->out.size > 0 && !lws_partial_buffered(self->wsi)) {
    if (lws_write(self->wsi, stream->out.data, stream->out.size, LWS_WRITE_HTTP) < 0) {
      /* The library finds the socket dead next, and that ends the connection. */
      save_remains(self);
      stream->congested = true;
      shutdown(stream->fd, SHUT_RDWR);
      return;
    }
    if (lws_partial_buffered(self->wsi))
      mt_buffer_clear(&stream->out);
    else
      mt_stream_drained(stream);
  }
  stream->congested = lws_partial_buffered(self->wsi);
  if (stream->congested) {
    lws_callback_on_writable(self->wsi);
    mt_net_wake(connection->net);
  } else if (self->said_goodbye) {
    shutdown(stream->fd, SHUT_WR);
  }
}

/* Every WebSocket client answers a ping by itself. */
static bool probe(mt_connection *connection) {
  static const uint8_t ping[] = {0x89, 1, 0}; /* the library reports no pong that is empty */
  mt_stream *stream = (mt_stream *)connection;
  if (connection->probed)
    return false;
  connection->probed = true;
  mt_buffer_append(&stream->out, ping, sizeof ping);
  connection->queued += sizeof ping;
  mt_connection_flush_later(connection);
  if (stream->out.failed)
    mt_connection_end(connection, MT_HANGUP_MEMORY);
  return false;
}

void mt_websocket_pong(mt_websocket *self) {
  self->stream.connection.heard = true;
}

bool mt_websocket_writable(mt_websocket *self) {
  mt_stream *stream = &self->stream;
  mt_connection *connection = &stream->connection;
  if (connection->state == MT_CONNECTION_ENDED)
    return false;
  stream->congested = false;
  connection->delivered = connection->queued - stream->out.size;
  if (stream->out.size == 0)
    mt_stream_drained(stream);
  flush(connection);
  return true;
}

/* `promised` is what its frame has still to come, and `final` whether that frame ends a message. */
static void take_fragment(mt_websocket *self, mt_bytes fragment, size_t promised, bool final) {
  mt_connection *connection = &self->stream.connection;
  bool last = promised == 0 && final;
  connection->heard = true;
  self->mid_frame = promised > 0;
  size_t limit = connection->net->limits.message_bytes;
  if (!self->skipping &&
      (promised > limit || self->partial.size + fragment.size + promised > limit)) {
    self->skipping = true;
    mt_buffer_free(&self->partial);
    mt_connection_refuse_oversized(connection);
  }
  if (self->skipping) {
    self->skipping = !last;
  } else if (last && self->partial.size == 0) {
    mt_connection_receive(connection, MT_RELIABLE, fragment);
  } else {
    mt_buffer_append(&self->partial, fragment.data, fragment.size);
    if (self->partial.failed)
      mt_connection_end(connection, MT_HANGUP_MEMORY);
    if (last) {
      mt_connection_receive(connection, MT_RELIABLE, mt_buffer_bytes(&self->partial));
      mt_buffer_free(&self->partial);
    }
  }
}

void mt_websocket_receive(mt_websocket *self, mt_bytes fragment) {
  take_fragment(self, fragment, lws_remaining_packet_payload(self->wsi),
                lws_is_final_fragment(self->wsi));
}

/* Takes the frame at the start of `rest`, unmasking it in place. False if there is none, whole. */
static bool take_frame(mt_websocket *self, mt_reader *rest) {
  enum { FINAL = 0x80, CONTROL = 0x08, CLOSE = 0x88, MASKED = 0x80, LENGTH_16 = 126 };
  uint8_t kind = mt_read_u8(rest), length = mt_read_u8(rest);
  uint64_t size = length & ~MASKED;
  int length_bytes = size < LENGTH_16 ? 0 : size == LENGTH_16 ? 2 : 8;
  for (size = length_bytes > 0 ? 0 : size; length_bytes > 0; length_bytes--)
    size = size << 8 | mt_read_u8(rest);
  mt_bytes mask = mt_read_bytes(rest, 4), payload = mt_read_bytes(rest, size);
  if (rest->failed || !(length & MASKED) || kind == CLOSE)
    return false;
  for (size_t i = 0; i < payload.size; i++)
    ((uint8_t *)payload.data)[i] ^= mask.data[i % 4];
  if (!(kind & CONTROL))
    take_fragment(self, payload, 0, kind & FINAL);
  return true;
}

void mt_websocket_closed(mt_websocket *self) {
  save_remains(self);
  self->stream.congested = true; /* no answer may be written */
  mt_reader frames = mt_reader_of(mt_buffer_bytes(&self->remains));
  while (self->stream.connection.state == MT_CONNECTION_OPEN && take_frame(self, &frames)) {
  }
  *self->handle = NULL;
  self->wsi = NULL;
  mt_connection_end(&self->stream.connection, MT_HANGUP_REMOTE);
}

static void release(mt_connection *connection) {
  mt_websocket *self = (mt_websocket *)connection;
  if (self->wsi) {
    /* Asked to close, the library would first wait for a stalled reader. This way it finds the
     * socket dead. */
    shutdown(self->stream.fd, SHUT_RDWR);
    *self->handle = NULL;
  }
  mt_stream_free(&self->stream);
  mt_buffer_free(&self->partial);
  mt_buffer_free(&self->remains);
  free(self);
}

static const mt_transport_calls calls = {
    .transport = MT_TRANSPORT_WEBSOCKET,
    .send = mt_stream_send,
    .prefetch = mt_stream_prefetch,
    .flush = flush,
    .probe = probe,
    .round_trip_ms = mt_stream_round_trip_ms,
    .release = release,
};

bool mt_websocket_open(mt_net *net, struct lws *wsi, const mt_origin *origin,
                       mt_websocket **handle) {
  mt_websocket *self = calloc(1, sizeof *self);
  if (!self || !mt_connection_add(net, &self->stream.connection, &calls, origin)) {
    free(self);
    return false;
  }
  self->stream.fd = lws_get_socket_fd(wsi);
  self->stream.append_header = append_header;
  self->wsi = wsi;
  self->handle = handle;
  *handle = self;
  mt_connection_accept(&self->stream.connection);
  return true;
}
