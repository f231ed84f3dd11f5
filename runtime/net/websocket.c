#include "net/websocket.h"

#include "net/stream.h"
#include "net/websocket_framer.h"

enum { NORMAL_CLOSURE = 1000, PROTOCOL_ERROR = 1002 };

typedef struct websocket {
  mt_stream stream;
  mt_websocket_framer framer;
  bool said_goodbye;
  void (*close)(void *owner); /* NULL once the socket is revoked */
  void *owner;
} websocket;

static void append_header(mt_buffer *out, size_t size) {
  mt_websocket_append_header(out, MT_WEBSOCKET_FINAL | MT_WEBSOCKET_BINARY, size);
}

static void queue_control(mt_stream *stream, uint8_t opcode, mt_bytes payload) {
  mt_websocket_append_header(&stream->out, MT_WEBSOCKET_FINAL | opcode, payload.size);
  mt_buffer_append(&stream->out, payload.data, payload.size);
  mt_stream_queued(stream);
}

static void queue_goodbye(websocket *self, mt_bytes payload) {
  if (self->stream.connection.state != MT_CONNECTION_CLOSING || self->said_goodbye)
    return;
  self->said_goodbye = true;
  mt_buffer_free(&self->stream.latest); /* nothing may follow */
  queue_control(&self->stream, MT_WEBSOCKET_CLOSE, payload);
}

static mt_framing next_frame(mt_stream *stream, mt_reader *input, mt_bytes *frame) {
  mt_connection *connection = &stream->connection;
  mt_net *net = connection->net;
  mt_framing next = mt_websocket_framer_next(&((websocket *)stream)->framer, input,
                                             net->limits.message_bytes, &net->frame, frame);
  /* Pongs mustn't pile up for a client that reads none. */
  if (next == MT_FRAMING_PING && mt_connection_has_room_for(connection, *frame)) {
    queue_control(stream, MT_WEBSOCKET_PONG, *frame);
  } else if (next == MT_FRAMING_CLOSE) {
    mt_connection_close(connection, MT_HANGUP_REMOTE);
    queue_goodbye((websocket *)stream, *frame); /* a browser reports the code that comes back */
  } else if (next == MT_FRAMING_BROKEN) {
    mt_connection_close(connection, MT_HANGUP_PROTOCOL);
  }
  return next;
}

static void flush(mt_connection *connection) {
  uint16_t code = htons(connection->hangup == MT_HANGUP_PROTOCOL ? PROTOCOL_ERROR : NORMAL_CLOSURE);
  queue_goodbye((websocket *)connection, mt_bytes_of(&code, sizeof code));
  mt_stream_flush(connection);
}

/* Every WebSocket client answers a ping by itself. */
static bool probe(mt_connection *connection) {
  if (!connection->probed)
    queue_control((mt_stream *)connection, MT_WEBSOCKET_PING, mt_bytes_of("", 1));
  connection->probed = true;
  return false;
}

static void release(mt_connection *connection) {
  websocket *self = (websocket *)connection;
  if (self->close) {
    mt_stream_remove(&self->stream);
    self->close(self->owner);
  }
  mt_buffer_free(&self->framer.partial);
  free(self);
}

static const mt_stream_calls calls = {
    {
        .transport = MT_TRANSPORT_WEBSOCKET,
        .send = mt_stream_send,
        .prefetch = mt_stream_prefetch,
        .flush = flush,
        .probe = probe,
        .round_trip_ms = mt_stream_round_trip_ms,
        .release = release,
    },
    .append_header = append_header,
    .next_frame = next_frame,
};

mt_connection *mt_websocket_open(mt_net *net, const mt_upgrade *upgrade) {
  websocket *self = malloc(sizeof *self);
  if (self)
    *self = (websocket){.stream = {.fd = upgrade->fd, .tls = upgrade->tls},
                        .close = upgrade->close,
                        .owner = upgrade->owner};
  if (!self || !mt_stream_add(net, &self->stream, &calls, &upgrade->origin)) {
    free(self);
    return NULL;
  }
  mt_connection_accept(&self->stream.connection);
  mt_stream_receive(&self->stream, upgrade->early);
  return &self->stream.connection;
}

void mt_websocket_revoke(mt_connection *connection) {
  websocket *self = (websocket *)connection;
  mt_stream_remove(&self->stream);
  self->close = NULL;
  mt_connection_end(connection, MT_HANGUP_REMOTE);
}
