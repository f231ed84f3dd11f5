#include "net/stream.h"

#include <errno.h>

#include "base/prefetch.h"
#include "net/poller.h"

enum { MOST_READS = 64 }; /* in one turn: each is one TLS record, which may hold a single byte */

static const mt_stream_calls *calls_of(const mt_stream *stream) {
  return (const mt_stream_calls *)stream->connection.calls;
}

/* Writing */

void mt_stream_queued(mt_stream *stream) {
  mt_connection *connection = &stream->connection;
  connection->queued = connection->delivered + stream->out.size - stream->written;
  mt_connection_flush_later(connection);
  if (stream->out.failed || stream->latest.failed)
    mt_connection_end(connection, MT_HANGUP_MEMORY);
}

void mt_stream_send(mt_connection *connection, mt_delivery delivery, mt_bytes message) {
  mt_stream *stream = (mt_stream *)connection;
  mt_buffer *queue = &stream->out;
  connection->owed += connection->acknowledges && delivery == MT_LATEST;
  if (stream->congested && delivery != MT_RELIABLE) {
    connection->net->counters.messages_shed += delivery != MT_LATEST || stream->latest.size > 0;
    if (delivery != MT_LATEST)
      return;
    queue = &stream->latest;
    mt_buffer_clear(queue);
  }
  calls_of(stream)->append_header(queue, message.size);
  mt_buffer_append(queue, message.data, message.size);
  mt_stream_queued(stream);
}

void mt_stream_prefetch(const mt_connection *connection) {
  mt_prefetch(((const mt_stream *)connection)->out.data, MT_CACHE_LINE);
}

static void keep_rest(mt_stream *stream) {
  mt_buffer *out = &stream->out;
  stream->congested = true;
  if (stream->written <= out->size / 2)
    return;
  out->size -= stream->written;
  memmove(out->data, out->data + stream->written, out->size);
  stream->written = 0;
}

static void empty_queue(mt_stream *stream) {
  stream->congested = false;
  stream->written = 0;
  mt_buffer_recycle(&stream->out);
  if (stream->latest.size == 0)
    return;
  mt_buffer_append(&stream->out, stream->latest.data, stream->latest.size);
  mt_buffer_free(&stream->latest);
  mt_stream_queued(stream);
}

/* A socket that fails here is reported as ended next, and what it still holds is read then. */
static void write_queue(mt_stream *stream) {
  mt_connection *connection = &stream->connection;
  if (stream->written < stream->out.size) {
    mt_bytes rest =
        mt_bytes_of(stream->out.data + stream->written, stream->out.size - stream->written);
    ssize_t taken = stream->tls ? mt_tls_write(stream->tls, rest)
                                : send(stream->fd, rest.data, rest.size, MSG_NOSIGNAL);
    if (taken > 0) {
      connection->heard |= stream->congested; /* it has made room */
      stream->written += (size_t)taken;
      connection->delivered += (size_t)taken;
    }
  }
  if (stream->written < stream->out.size)
    keep_rest(stream);
  else
    empty_queue(stream);
}

void mt_stream_flush(mt_connection *connection) {
  mt_stream *stream = (mt_stream *)connection;
  if (!stream->congested)
    write_queue(stream);
  /* Closing outright with input unread sends a reset, which can destroy the last message. */
  if (connection->state == MT_CONNECTION_CLOSING && stream->out.size == 0)
    shutdown(stream->fd, SHUT_WR);
}

/* Reading */

void mt_stream_receive(mt_stream *stream, mt_bytes bytes) {
  mt_connection *connection = &stream->connection;
  connection->heard = true;
  for (mt_reader input = mt_reader_of(bytes);
       mt_reader_more(&input) && connection->state == MT_CONNECTION_OPEN;) {
    mt_bytes frame;
    mt_framing next = calls_of(stream)->next_frame(stream, &input, &frame);
    if (next == MT_FRAMING_FRAME)
      mt_connection_receive(connection, MT_RELIABLE, frame);
    else if (next == MT_FRAMING_OVERSIZED)
      mt_connection_refuse_oversized(connection);
    else if (next == MT_FRAMING_NO_MEMORY)
      mt_connection_end(connection, MT_HANGUP_MEMORY);
  }
}

/* A peer that has only stopped writing can still read its answers. */
static void end_input(mt_connection *connection) {
  if (connection->state != MT_CONNECTION_ENDED)
    connection->calls->flush(connection);
  mt_connection_end(connection, MT_HANGUP_REMOTE);
}

/* Reads no more than a turn's worth, so that the other streams get theirs. */
static void read_input(mt_stream *stream, bool ended) {
  mt_net *net = stream->connection.net;
  _Static_assert(sizeof net->scratch >= MT_TLS_RECORD_BYTES, "it holds any record");
  for (size_t total = 0, reads = 0; total < sizeof net->scratch && reads < MOST_READS; reads++) {
    ssize_t size = stream->tls ? mt_tls_read(stream->tls, net->scratch, sizeof net->scratch)
                               : recv(stream->fd, net->scratch, sizeof net->scratch, 0);
    if (size <= 0) {
      if (size == 0 || errno != EAGAIN)
        end_input(&stream->connection);
      return;
    }
    mt_stream_receive(stream, mt_bytes_of(net->scratch, (size_t)size));
    if (!stream->tls && !ended && size < (ssize_t)sizeof net->scratch)
      return; /* that was all */
    total += (size_t)size;
  }
  mt_poller_repeat(net->poller, stream->fd, stream);
}

static void take_news(mt_stream *stream, const mt_socket_news *news) {
  mt_connection *connection = &stream->connection;
  if (connection->state == MT_CONNECTION_DIALLING && mt_socket_is_connected(stream->fd))
    mt_connection_answered(connection);
  /* TLS may have to write in order to read. */
  if (connection->state != MT_CONNECTION_ENDED && (news->readable || news->ended || stream->tls))
    read_input(stream, news->ended);
  if (connection->state != MT_CONNECTION_ENDED && news->writable && stream->congested) {
    write_queue(stream);
    mt_connection_flush_later(connection); /* which says any goodbye */
  }
}

static void on_news(const mt_socket_news *news, size_t count) {
  for (size_t i = 0; i < count; i++)
    mt_prefetch(news[i].owner, sizeof(mt_stream) + MT_CACHE_LINE);
  for (size_t i = 0; i < count; i++)
    mt_prefetch(((const mt_connection *)news[i].owner)->data, MT_CACHE_LINE);
  for (size_t i = 0; i < count; i++)
    take_news(news[i].owner, &news[i]);
}

/* Its life */

bool mt_stream_add(mt_net *net, mt_stream *stream, const mt_stream_calls *calls,
                   const mt_origin *origin) {
  if (!net->poller)
    net->poller = mt_poller_create(net, on_news);
  if (!net->poller || !mt_poller_add(net->poller, stream->fd, stream))
    return false;
  if (mt_connection_add(net, &stream->connection, &calls->transport, origin))
    return true;
  mt_poller_remove(net->poller, stream->fd);
  return false;
}

void mt_stream_remove(mt_stream *stream) {
  mt_poller_remove(stream->connection.net->poller, stream->fd);
  mt_buffer_free(&stream->out);
  mt_buffer_free(&stream->latest);
}

uint32_t mt_stream_round_trip_ms(const mt_connection *connection) {
  return mt_platform_tcp_round_trip_ms(((const mt_stream *)connection)->fd);
}
