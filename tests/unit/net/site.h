/* A rig that serves HTTP, and a socket to it that controls every byte. */
#ifndef MT_TESTS_NET_SITE_H
#define MT_TESTS_NET_SITE_H

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <openssl/ssl.h>

#include "net/http.h"
#include "net/socket.h"
#include "net/tls.h"
#include "rig.h"

typedef struct site {
  rig rig;
  uint16_t port;
  mt_http_request *deferred;
  int fd;
  SSL_CTX *secure; /* or NULL */
  SSL *tls;
  mt_buffer heard;
  bool ended;
} site;

static inline void handle(void *context, mt_http_request *request) {
  site *self = context;
  if (strcmp(request->path, "/later") == 0) {
    self->deferred = request;
    return;
  }
  const char *name = mt_http_query(request, "name");
  mt_buffer text = strcmp(request->path, "/large") == 0 ? rig_noise(3 << 20) : (mt_buffer){0};
  mt_buffer_printf(&text, "%s %s name=%s auth=%s body=%.*s.", request->method, request->path,
                   name ? name : "none", request->authorization, MT_BYTES_ARGS(request->body));
  const char *const headers[] = {"X-Name", name ? name : "", NULL};
  mt_http_respond(request, &(mt_http_response){200, "text/plain", headers, mt_buffer_bytes(&text)});
  mt_buffer_free(&text);
}

/* `pem` is a file with a certificate and its key, or NULL for no TLS. */
static inline void start_with(site *self, mt_net_options options, const char *pem) {
  *self = (site){.fd = -1, .secure = pem ? SSL_CTX_new(TLS_client_method()) : NULL};
  rig_start(&self->rig, options);
  mt_error error;
  mt_http_options http = {
      .host = "127.0.0.1", .certificate = pem, .key = pem, .handle = handle, .context = self};
  assert_ok(mt_http_listen(self->rig.server.net, &http, &self->port, &error), error);
}

static inline void start(site *self, mt_net_options options) {
  start_with(self, options, NULL);
}

static inline void stop(site *self) {
  SSL_free(self->tls);
  SSL_CTX_free(self->secure);
  rig_stop(&self->rig);
  close(self->fd);
  mt_buffer_free(&self->heard);
}

static inline ssize_t send_some(site *self, mt_bytes bytes) {
  return self->tls ? mt_tls_write(self->tls, bytes)
                   : send(self->fd, bytes.data, bytes.size, MSG_DONTWAIT);
}

static inline void say(site *self, mt_bytes bytes) {
  for (mt_reader rest = mt_reader_of(bytes); mt_reader_more(&rest); rig_pump(&self->rig)) {
    ssize_t size = send_some(self, rest.rest);
    assert_true(size > 0 || errno == EAGAIN);
    mt_read_bytes(&rest, size > 0 ? (size_t)size : 0);
  }
}

static inline void begin(site *self, const char *request) {
  close(self->fd);
  self->fd = rig_socket(SOCK_STREAM, self->port);
  if (self->secure) {
    SSL_free(self->tls);
    self->tls = SSL_new(self->secure);
    fcntl(self->fd, F_SETFL, O_NONBLOCK);
    mt_socket_set(self->fd, IPPROTO_TCP, TCP_NODELAY, 1);
    SSL_set_fd(self->tls, self->fd);
    rig_until(&self->rig, SSL_connect(self->tls) == 1);
  }
  self->ended = false;
  mt_buffer_clear(&self->heard);
  say(self, mt_bytes_of_text(request));
}

static inline site *hear(site *self) {
  uint8_t bytes[65536];
  ssize_t size;
  while ((size = self->tls ? mt_tls_read(self->tls, bytes, sizeof bytes)
                           : recv(self->fd, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
    mt_buffer_append(&self->heard, bytes, (size_t)size);
  self->ended |= size == 0 || errno != EAGAIN;
  return self;
}

static inline const char *finish(site *self) {
  rig_until(&self->rig, hear(self)->ended);
  return mt_buffer_text(&self->heard);
}

static inline const char *ask(site *self, const char *request) {
  begin(self, request);
  return finish(self);
}

static inline bool heard_last(site *self, const char *text) {
  const mt_buffer *heard = &hear(self)->heard;
  size_t size = strlen(text);
  return heard->size >= size && memcmp(heard->data + heard->size - size, text, size) == 0;
}

#endif
