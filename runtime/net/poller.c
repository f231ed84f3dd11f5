#include "net/poller.h"

#include <unistd.h>

struct mt_poller {
  mt_part part;
  mt_net *net;
  mt_poller_handler *handler;
  int watch;
  size_t sockets;
  uv_poll_t poll;
};

static void on_news(uv_poll_t *poll, int status, int events) {
  (void)status, (void)events;
  mt_poller *self = poll->data;
  mt_socket_news news[MT_SOCKET_NEWS_AT_ONCE];
  /* About one turn for each socket, so that a flood can't keep a tick waiting. */
  size_t count = MT_COUNT(news);
  for (size_t told = 0; count == MT_COUNT(news) && told < self->sockets; told += count) {
    count = mt_platform_watch_take(self->watch, news);
    self->handler(news, count);
  }
}

static void before_read(mt_part *part) {
  mt_poller *self = (mt_poller *)part;
  mt_net_poll_unless_held(self->net, &self->poll, on_news);
}

static void on_closed(uv_handle_t *handle) {
  free(handle->data);
}

static void destroy(mt_part *part) {
  mt_poller *self = (mt_poller *)part;
  uv_close((uv_handle_t *)&self->poll, on_closed);
  close(self->watch);
}

mt_poller *mt_poller_create(mt_net *net, mt_poller_handler *handler) {
  int watch = mt_platform_watch_open();
  if (watch < 0)
    return NULL;
  mt_poller *self = malloc(sizeof *self);
  if (self)
    *self =
        (mt_poller){{.destroy = destroy, .before_read = before_read}, net, handler, watch, 0, {0}};
  if (!self || uv_poll_init(&net->loop, &self->poll, watch) != 0) {
    free(self);
    close(watch);
    return NULL;
  }
  self->poll.data = self;
  uv_poll_start(&self->poll, UV_READABLE, on_news);
  mt_net_add_part(net, &self->part);
  return self;
}

bool mt_poller_add(mt_poller *poller, int fd, void *owner) {
  bool added = mt_platform_watch_add(poller->watch, fd, owner);
  poller->sockets += added;
  mt_net_wake(poller->net); /* it may have news already */
  return added;
}

void mt_poller_remove(mt_poller *poller, int fd) {
  mt_platform_watch_remove(poller->watch, fd);
  poller->sockets--;
}

void mt_poller_repeat(mt_poller *poller, int fd, void *owner) {
  mt_platform_watch_repeat(poller->watch, fd, owner);
  mt_net_wake(poller->net);
}
