/* Fails each of a server's allocations in turn while a client connects and is answered. The client
 * gets its answer or is dropped, and the next one is served. The sanitized build finds any leak. */
#include <errno.h>

#include "net/http.h"
#include "rig.h"

static struct {
  bool watching;
  long countdown; /* to the one that fails */
} heap;

static bool refuses(void) {
  return heap.watching && heap.countdown-- == 0;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
  return refuses() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
  return refuses() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
  return refuses() ? NULL : __real_realloc(block, size);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void serve(rig *r) {
  heap.watching = true;
  mt_net_read(r->server.net);
  heap.watching = false;
}

typedef bool attempt(rig *r, mt_transport transport);

static bool echo_by_dialling(rig *r, mt_transport transport) {
  size_t opened = r->client.opened, closed = r->client.closed, messages = r->client.messages;
  rig_dial(r, transport);
  rig_until(r, (serve(r), r->client.opened > opened || r->client.closed > closed));
  if (r->client.closed == closed)
    mt_net_send(r->client.connection, MT_RELIABLE, mt_bytes_of_text("hello"));
  rig_until(r, (serve(r), r->client.messages > messages || r->client.closed > closed));
  return r->client.messages > messages;
}

/* Whether `word` came back before the socket closed. */
static bool converse(rig *r, mt_bytes request, const char *word) {
  int fd = rig_socket(SOCK_STREAM, r->ports[MT_TRANSPORT_WEBSOCKET]);
  assert_int_equal(send(fd, request.data, request.size, 0), request.size);
  char heard[1024];
  ssize_t size;
  bool found = false, ended = false;
  for (int64_t deadline = mt_clock_now() + 30 * MT_SECOND; !found && !ended; serve(r)) {
    assert_true(mt_clock_now() < deadline);
    size = recv(fd, heard, sizeof heard, MSG_DONTWAIT);
    found = size > 0 && memmem(heard, (size_t)size, word, strlen(word));
    ended = size == 0 || (size < 0 && errno != EAGAIN);
  }
  close(fd);
  return found;
}

static bool echo_by_websocket(rig *r, mt_transport transport) {
  (void)transport;
  static const char request[] = "GET /ws HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\n"
                                "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                                "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
                                "\x02\x82\0\0\0\0he\x80\x83\0\0\0\0llo";
  return converse(r, mt_bytes_of(request, sizeof request - 1), "hello");
}

static bool echo_by_http(rig *r, mt_transport transport) {
  (void)transport;
  return converse(r, mt_bytes_of_text("POST /?a=b HTTP/1.1\r\nContent-Length: 5\r\n\r\nhello"),
                  "hello");
}

static void echo_body(void *context, mt_http_request *request) {
  (void)context;
  mt_http_respond(request, &(mt_http_response){.status = 200, .body = request->body});
}

static void fail_each(attempt *echo, mt_transport transport) {
  long allocation = 0;
  for (bool failed = true; failed; allocation++) {
    rig r;
    rig_start(&r, (mt_net_options){.limit_loopback = true, .link.delay = 1});
    mt_http_options http = {.host = "127.0.0.1", .handle = echo_body};
    assert_true(mt_http_listen(r.server.net, &http, &r.ports[MT_TRANSPORT_WEBSOCKET], NULL));
    r.server.echo = r.server.frozen = true;
    heap.countdown = allocation;
    bool answered = echo(&r, transport);
    failed = heap.countdown < 0;
    heap.countdown = -1;
    assert_true(answered || failed);
    assert_true(echo(&r, transport));
    rig_stop(&r);
  }
  assert_true(allocation > 4);
}

TEST(on_enet) {
  fail_each(echo_by_dialling, MT_TRANSPORT_ENET);
}

TEST(on_tcp) {
  fail_each(echo_by_dialling, MT_TRANSPORT_TCP);
}

TEST(on_websocket) {
  fail_each(echo_by_websocket, MT_TRANSPORT_WEBSOCKET);
}

TEST(on_http) {
  fail_each(echo_by_http, MT_TRANSPORT_WEBSOCKET);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(on_enet),
      cmocka_unit_test(on_tcp),
      cmocka_unit_test(on_websocket),
      cmocka_unit_test(on_http),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
