/* HTTP and WebSocket, from a plain socket that controls every byte. */
#include "net/http.h"

#include <errno.h>
#include <signal.h>

#include "rig.h"

typedef struct site {
  rig rig;
  uint16_t port;
  mt_http_request *deferred;
  int fd;
  mt_buffer heard;
  bool ended;
} site;

static void handle(void *context, mt_http_request *request) {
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

static void start(site *self, mt_net_options options) {
  *self = (site){.fd = -1};
  rig_start(&self->rig, options);
  mt_error error;
  mt_http_options http = {.host = "127.0.0.1", .handle = handle, .context = self};
  assert_ok(mt_http_listen(self->rig.server.net, &http, &self->port, &error), error);
}

static void stop(site *self) {
  rig_stop(&self->rig);
  close(self->fd);
  mt_buffer_free(&self->heard);
}

static void say(site *self, mt_bytes bytes) {
  for (mt_reader rest = mt_reader_of(bytes); mt_reader_more(&rest); rig_pump(&self->rig)) {
    ssize_t size = send(self->fd, rest.rest.data, rest.rest.size, MSG_DONTWAIT);
    assert_true(size > 0 || errno == EAGAIN);
    mt_read_bytes(&rest, size > 0 ? (size_t)size : 0);
  }
}

static void begin(site *self, const char *request) {
  close(self->fd);
  self->fd = rig_socket(SOCK_STREAM, self->port);
  self->ended = false;
  mt_buffer_clear(&self->heard);
  say(self, mt_bytes_of_text(request));
}

static site *hear(site *self) {
  uint8_t bytes[65536];
  ssize_t size;
  while ((size = recv(self->fd, bytes, sizeof bytes, MSG_DONTWAIT)) > 0)
    mt_buffer_append(&self->heard, bytes, (size_t)size);
  self->ended |= size == 0 || errno != EAGAIN;
  return self;
}

static const char *finish(site *self) {
  rig_until(&self->rig, hear(self)->ended);
  return mt_buffer_text(&self->heard);
}

static const char *ask(site *self, const char *request) {
  begin(self, request);
  return finish(self);
}

static bool heard_last(site *self, const char *text) {
  const mt_buffer *heard = &hear(self)->heard;
  size_t size = strlen(text);
  return heard->size >= size && memcmp(heard->data + heard->size - size, text, size) == 0;
}

TEST(requests_reach_the_handler_whole) {
  site s;
  start(&s, (mt_net_options){0});
  assert_contains(ask(&s, "GET /a%20b?names=x&name=Zo%C3%AB+K HTTP/1.1\r\n"
                          "Authorization: Bearer t\r\n\r\n"),
                  "\r\n\r\nGET /a b name=Zoë K auth=Bearer t body=.");
  assert_contains(ask(&s, "POST /reload HTTP/1.1\r\n\r\n"), "POST /reload");
  assert_contains(ask(&s, "POST /reload HTTP/1.1\r\nContent-Length: 0\r\n\r\n"), "POST /reload");
  assert_contains(ask(&s, "PUT /x HTTP/1.1\r\nContent-Length: 0\r\n\r\n"), "PUT /x");
  assert_contains(ask(&s, "DELETE /x HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}"), "body={}.");
  assert_contains(ask(&s, "POST /x HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}GET /y HTTP/1.1\r\n\r\n"),
                  "body={}.");
  assert_contains(ask(&s, "GET /x HTTP/1.1\r\n\r\nGET /y HTTP/1.1\r\n\r\n"), "GET /x");
  assert_contains(ask(&s, "POST /x HTTP/1.1\r\n\r\nstray"), "POST /x");
  assert_null(strstr(ask(&s, "HEAD /x HTTP/1.1\r\n\r\n"), "GET /x"));
  assert_contains(mt_buffer_text(&s.heard), "200 OK");
  assert_null(strstr(ask(&s, "HEAD /?name=a%0D%0AEvil:+1 HTTP/1.1\r\n\r\n"), "\nEvil"));

  begin(&s, "");
  for (const char *at = "PATCH /x HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello"; *at; at++)
    say(&s, mt_bytes_of(at, 1));
  assert_contains(finish(&s), "PATCH /x name=none auth= body=hello.");

  ask(&s, "GET /large HTTP/1.1\r\n\r\n");
  assert_true(s.heard.size > 3 << 20 && heard_last(&s, "body=."));
  stop(&s);
}

TEST(an_answer_may_come_later_or_too_late) {
  site s;
  start(&s, (mt_net_options){0});
  const mt_http_response done = {.status = 202, .body = mt_bytes_of_text("done")};
  begin(&s, "POST /later HTTP/1.1\r\nContent-Length: 2\r\n\r\n{}");
  rig_until(&s.rig, s.deferred);
  mt_http_respond(s.deferred, &done);
  assert_contains(finish(&s), "\r\n\r\ndone");

  s.deferred = NULL;
  begin(&s, "GET /later HTTP/1.1\r\n\r\n");
  rig_until(&s.rig, s.deferred);
  assert_contains(ask(&s, "GET /other HTTP/1.1\r\n\r\n"), "200 OK");
  mt_http_respond(s.deferred, &done);

  s.deferred = NULL;
  begin(&s, "GET /later HTTP/1.1\r\n\r\n");
  rig_until(&s.rig, s.deferred);
  stop(&s);
  assert_string_equal(s.deferred->path, "/later");
  mt_http_respond(s.deferred, &done);
}

TEST(requests_are_limited_in_size_and_time) {
  mt_limits limits = mt_limits_defaults();
  limits.http_request_ms = 500;
  site s;
  start(&s, (mt_net_options){.limits = &limits});
  begin(&s, "POST /x HTTP/1.1\r\nContent-Length: 65537\r\n\r\n");
  mt_buffer noise = rig_noise(65537);
  say(&s, mt_buffer_bytes(&noise));
  mt_buffer_free(&noise);
  assert_contains(finish(&s), "http_request_bytes");
  assert_contains(ask(&s, "POST /x HTTP/1.1\r\nContent-Length: -1\r\n\r\n"), "400");
  assert_contains(ask(&s, "POST /x HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"), "411");
  assert_contains(ask(&s, "POST /x HTTP/1.1\r\nContent-Length: 9\r\n\r\nslow"), "http_request_ms");
  assert_string_equal(ask(&s, "GET /never-finished"), "");
  ask(&s, "\x16\x03\x01 not HTTP\r\n\r\n");
  assert_int_equal(rig_counters(&s.rig).http_requests, 0);
  stop(&s);
}

TEST(one_address_gets_only_so_many_sockets) {
  mt_limits limits = mt_limits_defaults();
  limits.connections_per_address = 1;
  site s;
  start(&s, (mt_net_options){.limits = &limits, .limit_loopback = true});
  int idle = rig_socket(SOCK_STREAM, s.port);
  assert_string_equal(ask(&s, ""), "");
  assert_int_equal(rig_counters(&s.rig).refused, 1);
  close(idle);
  stop(&s);
}

#define UPGRADE(path)                                                                 \
  "GET " path " HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" \
  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"

static void upgrade(site *self) {
  begin(self, UPGRADE("/ws"));
  rig_until(&self->rig, heard_last(self, "\r\n\r\n") && self->rig.server.connection);
  mt_buffer_clear(&self->heard);
}

enum { CONTINUATION = 0, BINARY = 2, PING = 9, FINAL = 0x80 };

static void add_frame(mt_buffer *out, uint8_t kind, mt_bytes payload) {
  static const uint8_t mask[] = {1, 2, 3, 4};
  mt_buffer_u8(out, kind);
  mt_buffer_u8(out, 0x80 | (payload.size < 126 ? payload.size : 126));
  if (payload.size >= 126)
    mt_buffer_append(out, &(uint16_t){htons((uint16_t)payload.size)}, 2);
  mt_buffer_append(out, mask, 4);
  for (size_t i = 0; i < payload.size; i++)
    mt_buffer_u8(out, payload.data[i] ^ mask[i % 4]);
}

TEST(websocket_frames_may_be_split_or_joined_anywhere) {
  site s;
  start(&s, (mt_net_options){0});
  assert_contains(ask(&s, UPGRADE("/chat")), "/ws");
  upgrade(&s);
  s.rig.server.echo = true;
  mt_buffer frames = {0};
  add_frame(&frames, BINARY, mt_bytes_of_text("he"));
  add_frame(&frames, FINAL | CONTINUATION, mt_bytes_of_text("llo"));
  add_frame(&frames, FINAL | BINARY, mt_bytes_of_text("world"));
  for (size_t cut = 0; cut < frames.size; cut++) {
    mt_buffer_clear(&s.heard);
    say(&s, mt_bytes_of(frames.data, cut));
    say(&s, mt_bytes_of(frames.data + cut, frames.size - cut));
    rig_until(&s.rig, heard_last(&s, "world"));
    assert_string_equal(mt_buffer_text(&s.heard), "\x82\x05hello\x82\x05world");
  }

  mt_buffer noise = rig_noise(20000);
  mt_buffer_clear(&frames);
  add_frame(&frames, FINAL | BINARY, mt_buffer_bytes(&noise));
  add_frame(&frames, BINARY, mt_bytes_of(noise.data, 10000));
  add_frame(&frames, FINAL | PING, mt_bytes_of_text("?"));
  add_frame(&frames, FINAL | CONTINUATION, mt_bytes_of(noise.data, 10000));
  add_frame(&frames, FINAL | BINARY, mt_bytes_of(noise.data, 16 << 10));
  say(&s, mt_buffer_bytes(&frames));
  rig_until(&s.rig, s.rig.server.last.size == 16 << 10);
  assert_memory_equal(s.rig.server.last.data, noise.data, 16 << 10);
  assert_int_equal(s.rig.server.oversized, 2);
  mt_buffer_free(&noise);
  mt_buffer_free(&frames);
  stop(&s);
}

TEST(a_slow_websocket_gets_the_newest_snapshot_and_a_goodbye) {
  site s;
  start(&s, (mt_net_options){0});
  upgrade(&s);
  mt_connection *connection = s.rig.server.connection;
  mt_buffer noise = rig_noise(1 << 20);
  mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  for (int i = 0; i < 100; i++) {
    mt_net_flush(s.rig.server.net);
    mt_net_send(connection, MT_LATEST, mt_bytes_of_text(i < 99 ? "old" : "newest"));
  }
  rig_until(&s.rig, heard_last(&s, "newest"));
  assert_int_equal(s.heard.size, 10 + noise.size + 2 + strlen("newest"));
  assert_memory_equal(s.heard.data, "\x82\x7f\0\0\0\0\0\x10\0\0", 10);
  assert_memory_equal(s.heard.data + 10, noise.data, noise.size);
  rig_until(&s.rig, mt_connection_backlog(connection) == 0);

  mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  mt_net_send(connection, MT_RELIABLE, mt_bytes_of_text("bye"));
  mt_net_close(connection);
  rig_until(&s.rig, heard_last(&s, "bye\x88\x02\x03\xe8"));
  mt_buffer_free(&noise);
  stop(&s);
}

TEST(a_websocket_that_stalls_or_leaves_is_closed) {
  site s;
  start(&s, (mt_net_options){0});
  upgrade(&s);
  mt_buffer noise = rig_noise(64 << 10);
  for (int i = 0; i < 100; i++)
    mt_net_send(s.rig.server.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  mt_buffer_free(&noise);
  rig_until(&s.rig, s.rig.server.closed == 1);
  assert_int_equal(s.rig.server.hangup, MT_HANGUP_BACKLOG);
  finish(&s);

  upgrade(&s);
  shutdown(s.fd, SHUT_RDWR);
  rig_until(&s.rig, s.rig.server.closed == 2);
  assert_int_equal(s.rig.server.hangup, MT_HANGUP_REMOTE);
  stop(&s);
}

TEST(a_websocket_stays_while_it_answers_pings) {
  enum { PONG = 10 };
  mt_limits limits = mt_limits_defaults();
  limits.idle_ms = 600;
  site s;
  start(&s, (mt_net_options){.limits = &limits});
  upgrade(&s);
  mt_buffer pong = {0};
  add_frame(&pong, FINAL | PONG, mt_bytes_of("", 1));
  for (size_t pings = 1; pings <= 6; pings++) {
    rig_until(&s.rig, hear(&s)->heard.size == 3 * pings);
    say(&s, mt_buffer_bytes(&pong));
  }
  assert_int_equal(s.rig.server.closed, 0);
  rig_until(&s.rig, s.rig.server.closed == 1);
  assert_int_equal(s.rig.server.hangup, MT_HANGUP_IDLE);
  mt_buffer_free(&pong);
  stop(&s);
}

TEST(what_came_before_a_reset_is_read) {
  mt_buffer frames = {0}, noise = rig_noise(3000);
  for (int i = 0; i < 5; i++)
    add_frame(&frames, FINAL | BINARY, mt_buffer_bytes(&noise));
  add_frame(&frames, BINARY, mt_bytes_of_text("last "));
  add_frame(&frames, FINAL | PING, (mt_bytes){0});
  add_frame(&frames, FINAL | CONTINUATION, mt_bytes_of_text("words"));
  for (int writes_first = 0; writes_first < 2; writes_first++) {
    site s;
    start(&s, (mt_net_options){0});
    s.rig.server.echo = true;
    upgrade(&s);
    assert_int_equal(send(s.fd, frames.data, frames.size, 0), frames.size);
    setsockopt(s.fd, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close(s.fd);
    s.fd = -1;
    if (writes_first) {
      mt_net_send(s.rig.server.connection, MT_LATEST, mt_bytes_of_text("snapshot"));
      mt_net_flush(s.rig.server.net);
    }
    rig_until(&s.rig, s.rig.server.closed == 1);
    assert_int_equal(s.rig.server.messages, 6);
    assert_true(rig_heard(&s.rig.server, "last words"));
    stop(&s);
  }
  mt_buffer_free(&frames);
  mt_buffer_free(&noise);
}

TEST(bad_tls_files_are_named) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  uint16_t port = 0;
  mt_error error;
  mt_http_options options = {.host = "127.0.0.1", .certificate = "missing.pem"};
  assert_false(mt_http_listen(r.server.net, &options, &port, &error));
  assert_contains(error.text, "both a certificate and its key");
  options.key = MT_SOURCE_DIR "/LICENSE";
  assert_false(mt_http_listen(r.server.net, &options, &port, &error));
  assert_contains(error.text, "missing.pem");
  options.certificate = options.key;
  assert_false(mt_http_listen(r.server.net, &options, &port, &error));
  assert_contains(error.text, "PEM");
  rig_stop(&r);
}

int main(void) {
  signal(SIGPIPE, SIG_IGN);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(requests_reach_the_handler_whole),
      cmocka_unit_test(an_answer_may_come_later_or_too_late),
      cmocka_unit_test(requests_are_limited_in_size_and_time),
      cmocka_unit_test(one_address_gets_only_so_many_sockets),
      cmocka_unit_test(websocket_frames_may_be_split_or_joined_anywhere),
      cmocka_unit_test(a_slow_websocket_gets_the_newest_snapshot_and_a_goodbye),
      cmocka_unit_test(a_websocket_that_stalls_or_leaves_is_closed),
      cmocka_unit_test(a_websocket_stays_while_it_answers_pings),
      cmocka_unit_test(what_came_before_a_reset_is_read),
      cmocka_unit_test(bad_tls_files_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
