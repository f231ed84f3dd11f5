#include "net/listener.h"

#include <errno.h>
#include <unistd.h>

#include "system/platform.h"

enum { MOST_ACCEPTS = 256 }; /* in one pass, so that a storm can't keep a tick waiting */

typedef struct listener {
  mt_part part;
  mt_net *net;
  int fd;
  uv_poll_t poll;
  mt_arrival *arrival;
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

static bool sweep(mt_part *part, int64_t now) {
  (void)now;
  listener *self = (listener *)part;
  if (!uv_is_active((uv_handle_t *)&self->poll)) {
    uv_poll_start(&self->poll, UV_READABLE, on_acceptable);
    mt_net_wake(self->net);
  }
  return false;
}

static void on_closed(uv_handle_t *handle) {
  free(handle->data);
}

static void destroy(mt_part *part) {
  listener *self = (listener *)part;
  uv_close((uv_handle_t *)&self->poll, on_closed);
  close(self->fd);
}

bool mt_listen(mt_net *net, const char *host, uint16_t *port, mt_arrival *arrival, void *context,
               mt_error *error) {
  int fd = mt_socket_listen(host, port, error);
  if (fd < 0)
    return false;
  listener *self = malloc(sizeof *self);
  if (self)
    *self = (listener){{.sweep = sweep, .destroy = destroy}, net, fd, {0}, arrival, context};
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
