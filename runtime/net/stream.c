#include "net/stream.h"

#include <errno.h>
#include <unistd.h>

#include "base/prefetch.h"
#include "system/platform.h"

enum {
  KEPT_BYTES = 16 << 10, /* a queue that grew past this gives its memory back once it is empty */
  MOST_ACCEPTS = 256,    /* in one pass, so that a storm can't keep a tick waiting */
};

static void check_queue(mt_stream *stream, size_t size_before) {
  stream->connection.queued += stream->out.size - size_before;
  if (stream->out.failed || stream->latest.failed)
    mt_connection_end(&stream->connection, MT_HANGUP_MEMORY);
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
  size_t size_before = stream->out.size;
  stream->append_header(queue, message.size);
  mt_buffer_append(queue, message.data, message.size);
  check_queue(stream, size_before);
}

void mt_stream_prefetch(const mt_connection *connection) {
  mt_prefetch(((const mt_stream *)connection)->out.data, MT_CACHE_LINE);
}

void mt_stream_drained(mt_stream *stream) {
  stream->connection.delivered = stream->connection.queued;
  stream->congested = false;
  if (stream->out.capacity > KEPT_BYTES && stream->out.size < stream->out.capacity / 4)
    mt_buffer_free(&stream->out);
  mt_buffer_clear(&stream->out);
  if (stream->latest.size == 0)
    return;
  mt_buffer_append(&stream->out, stream->latest.data, stream->latest.size);
  mt_buffer_free(&stream->latest);
  check_queue(stream, 0);
  mt_connection_flush_later(&stream->connection);
}

uint32_t mt_stream_round_trip_ms(const mt_connection *connection) {
  return mt_platform_tcp_round_trip_ms(((const mt_stream *)connection)->fd);
}

void mt_stream_free(mt_stream *stream) {
  mt_buffer_free(&stream->out);
  mt_buffer_free(&stream->latest);
}

typedef struct listener {
  mt_part part;
  mt_net *net;
  int fd;
  uv_poll_t poll;
  mt_stream_arrival *arrival;
  void *context;
} listener;

static void on_acceptable(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  listener *self = poll->data;
  for (int i = 0; i < MOST_ACCEPTS; i++) {
    mt_address address = {0};
    int fd = mt_platform_tcp_accept(self->fd, &address.any, sizeof address);
    if (fd < 0) {
      /* Out of descriptors, the socket stays readable: rest until the next sweep, or spin. */
      if (errno != EAGAIN && errno != ECONNABORTED) {
        uv_poll_stop(poll);
        mt_net_start_sweeping(self->net);
      }
      return;
    }
    mt_socket_tune(fd, self->net->limits.backlog_ms);
    mt_origin origin = mt_address_origin(&address);
    self->arrival(self->context, fd, &origin);
    mt_net_wake(self->net);
  }
}

static bool sweep_listener(mt_part *part, int64_t now) {
  (void)now;
  listener *self = (listener *)part;
  if (!uv_is_active((uv_handle_t *)&self->poll)) {
    uv_poll_start(&self->poll, UV_READABLE, on_acceptable);
    mt_net_wake(self->net);
  }
  return false;
}

static void on_listener_closed(uv_handle_t *handle) {
  free(handle->data);
}

static void destroy_listener(mt_part *part) {
  listener *self = (listener *)part;
  uv_close((uv_handle_t *)&self->poll, on_listener_closed);
  close(self->fd);
}

bool mt_stream_listen(mt_net *net, const char *host, uint16_t *port, mt_stream_arrival *arrival,
                      void *context, mt_error *error) {
  int fd = mt_socket_listen(host, port, error);
  if (fd < 0)
    return false;
  listener *self = malloc(sizeof *self);
  if (self)
    *self = (listener){
        {.sweep = sweep_listener, .destroy = destroy_listener}, net, fd, {0}, arrival, context};
  if (!self || uv_poll_init(&net->loop, &self->poll, fd) != 0) {
    free(self);
    close(fd);
    return mt_fail_memory(error);
  }
  self->poll.data = self;
  uv_poll_start(&self->poll, UV_READABLE, on_acceptable);
  mt_net_add_part(net, &self->part);
  return true;
}
