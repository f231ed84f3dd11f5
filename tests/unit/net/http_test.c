/* HTTP, from a plain socket. */
#include <signal.h>

#include "site.h"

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
      cmocka_unit_test(bad_tls_files_are_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
