/* WebSocket, with and without TLS. A test's state is the file of its certificate, if it has one. */
#include <signal.h>

#include "site.h"

#define PEM "websocket_test.pem"

#define UPGRADE(path)                                                                 \
  "GET " path " HTTP/1.1\r\nHost: x\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n" \
  "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n"

static void upgrade(site *self) {
  begin(self, UPGRADE("/ws"));
  rig_until(&self->rig, heard_last(self, "\r\n\r\n") && self->rig.server.connection);
  mt_buffer_clear(&self->heard);
}

enum { CONTINUATION = 0, BINARY = 2, CLOSE = 8, PING = 9, PONG = 10, FINAL = 0x80 };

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
  start_with(&s, (mt_net_options){0}, *state);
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
  start_with(&s, (mt_net_options){0}, *state);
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
  start_with(&s, (mt_net_options){0}, *state);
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
  mt_limits limits = mt_limits_defaults();
  limits.idle_ms = 600;
  site s;
  start_with(&s, (mt_net_options){.limits = &limits}, *state);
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
    start_with(&s, (mt_net_options){0}, *state);
    s.rig.server.echo = true;
    upgrade(&s);
    assert_int_equal(send_some(&s, mt_buffer_bytes(&frames)), frames.size);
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

TEST(a_ping_and_a_close_get_their_payloads_back) {
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  upgrade(&s);
  mt_buffer frames = {0};
  add_frame(&frames, FINAL | PING, mt_bytes_of_text("anyone?"));
  add_frame(&frames, FINAL | BINARY, (mt_bytes){0});
  add_frame(&frames, FINAL | CLOSE, mt_bytes_of_text("\x0f\xa1moved"));
  add_frame(&frames, FINAL | BINARY, mt_bytes_of_text("too late"));
  say(&s, mt_buffer_bytes(&frames));
  assert_string_equal(finish(&s), "\x8a\007anyone?\x88\x07\x0f\xa1moved");
  assert_int_equal(s.rig.server.messages, 1);
  assert_int_equal(s.rig.server.closed, 1);
  assert_int_equal(s.rig.server.hangup, MT_HANGUP_REMOTE);
  mt_buffer_free(&frames);
  stop(&s);
}

TEST(a_client_that_has_stopped_writing_still_gets_its_answers) {
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  s.rig.server.echo = true;
  upgrade(&s);
  mt_buffer frames = {0};
  add_frame(&frames, FINAL | BINARY, mt_bytes_of_text("hello"));
  add_frame(&frames, FINAL | CLOSE, mt_bytes_of_text("\x03\xe8"));
  assert_int_equal(send_some(&s, mt_buffer_bytes(&frames)), frames.size);
  shutdown(s.fd, SHUT_WR);
  assert_string_equal(finish(&s), "\x82\x05hello\x88\x02\x03\xe8");
  mt_buffer_free(&frames);
  stop(&s);
}

TEST(a_close_that_comes_as_congestion_ends_is_answered) {
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  upgrade(&s);
  mt_connection *connection = s.rig.server.connection;
  mt_buffer frames = {0}, noise = rig_noise(1000);
  while (mt_connection_backlog(connection) == 0) {
    mt_net_send(connection, MT_RELIABLE, mt_buffer_bytes(&noise));
    mt_net_flush(s.rig.server.net);
  }
  hear(&s);
  add_frame(&frames, FINAL | CLOSE, mt_bytes_of_text("\x03\xe8"));
  say(&s, mt_buffer_bytes(&frames));
  finish(&s);
  assert_true(heard_last(&s, "\x88\x02\x03\xe8"));
  mt_buffer_free(&frames);
  mt_buffer_free(&noise);
  stop(&s);
}

TEST(the_library_may_close_a_socket_for_frames_that_came_with_the_request) {
  static const char *const endings[] = {"\x88\x80mask", "\x83\x80mask", "\x80\x80mask"};
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  for (size_t i = 0; i < MT_COUNT(endings); i++) {
    char request[256];
    snprintf(request, sizeof request, UPGRADE("/ws") "%s", endings[i]);
    ask(&s, request);
    mt_net_read(s.rig.server.net);
    assert_int_equal(s.rig.server.closed, s.rig.server.opened);
  }
  upgrade(&s);
  mt_net_send(s.rig.server.connection, MT_RELIABLE, mt_bytes_of_text("next"));
  rig_until(&s.rig, heard_last(&s, "next"));
  stop(&s);
}

TEST(small_tls_records_wait_their_turn) {
  enum { RECORDS = 600 };
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  upgrade(&s);
  for (int i = 0; i < RECORDS; i++)
    assert_true(send_some(&s, mt_bytes_of_text("\x82\x80mask")) > 0);
  mt_net_read(s.rig.server.net);
  assert_in_range(s.rig.server.messages, 1, RECORDS / 2);
  rig_until(&s.rig, s.rig.server.messages == RECORDS);
  stop(&s);
}

TEST(a_frame_that_breaks_the_rules_ends_the_connection_with_code_1002) {
  static const char *const broken[] = {
      "\x82\x01x",                /* unmasked */
      "\xc2\x80mask",             /* compressed, which wasn't agreed */
      "\x83\x80mask",             /* of no known kind */
      "\x80\x80mask",             /* the end of a message that never began */
      "\x02\x80mask\x82\x80mask", /* a message within another */
      "\x09\x80mask",             /* part of a ping */
      "\x89\xfe\x01\x01mask",     /* a long ping */
      "\x88\x81maskx",            /* half of a close code */
      "\x88\x82\1\1\1\1\x02\xec", /* the code 1005, which is never sent */
      "\x82\xff\x80sevenbymask",  /* a length with its top bit set */
  };
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  for (size_t i = 0; i < MT_COUNT(broken); i++) {
    upgrade(&s);
    say(&s, mt_bytes_of_text(broken[i]));
    assert_string_equal(finish(&s), "\x88\x02\x03\xea");
    assert_int_equal(s.rig.server.closed, i + 1);
    assert_int_equal(s.rig.server.hangup, MT_HANGUP_PROTOCOL);
  }
  assert_int_equal(s.rig.server.messages, 0);
  stop(&s);
}

TEST(frames_that_come_with_the_request_are_read_first) {
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  s.rig.server.echo = true;
  mt_buffer bytes = {0}, noise = rig_noise(150);
  mt_buffer_printf(&bytes, UPGRADE("/ws"));
  add_frame(&bytes, FINAL | BINARY, mt_buffer_bytes(&noise));
  add_frame(&bytes, BINARY, mt_bytes_of_text("ear"));
  begin(&s, "");
  say(&s, mt_buffer_bytes(&bytes));
  rig_until(&s.rig, s.rig.server.messages == 1);
  assert_true(mt_bytes_equal(mt_buffer_bytes(&s.rig.server.last), mt_buffer_bytes(&noise)));
  mt_buffer_clear(&bytes);
  add_frame(&bytes, FINAL | CONTINUATION, mt_bytes_of_text("ly"));
  say(&s, mt_buffer_bytes(&bytes));
  rig_until(&s.rig, heard_last(&s, "early"));
  mt_buffer_free(&bytes);
  mt_buffer_free(&noise);
  stop(&s);
}

TEST(a_burst_larger_than_one_read_arrives_whole_with_nothing_after_it) {
  enum { MESSAGES = 40 };
  site s;
  start_with(&s, (mt_net_options){0}, *state);
  upgrade(&s);
  mt_buffer frames = {0}, noise = rig_noise(5000);
  for (int i = 0; i < MESSAGES; i++)
    add_frame(&frames, FINAL | BINARY, mt_buffer_bytes(&noise));
  say(&s, mt_buffer_bytes(&frames));
  rig_until(&s.rig, s.rig.server.messages == MESSAGES);
  assert_true(mt_bytes_equal(mt_buffer_bytes(&s.rig.server.last), mt_buffer_bytes(&noise)));
  mt_buffer_free(&frames);
  mt_buffer_free(&noise);
  stop(&s);
}

TEST(pongs_do_not_pile_up_for_a_client_that_reads_none) {
  mt_limits limits = mt_limits_defaults();
  limits.backlog_bytes = 64 << 10;
  limits.backlog_ms = 600000;
  site s;
  start_with(&s, (mt_net_options){.limits = &limits}, *state);
  upgrade(&s);
  mt_buffer frames = {0}, noise = rig_noise(125);
  while (frames.size < 1 << 20)
    add_frame(&frames, FINAL | PING, mt_buffer_bytes(&noise));
  add_frame(&frames, FINAL | BINARY, mt_bytes_of_text("done"));
  say(&s, mt_buffer_bytes(&frames));
  rig_until(&s.rig, rig_heard(&s.rig.server, "done"));
  assert_in_range(mt_connection_backlog(s.rig.server.connection), 1, limits.backlog_bytes + 2);
  mt_buffer_free(&frames);
  mt_buffer_free(&noise);
  stop(&s);
}

static int certify(void **state) {
  (void)state;
  /* NOLINTNEXTLINE(cert-env33-c) */
  return system("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes "
                "-subj /CN=test -keyout " PEM " -out " PEM " 2>/dev/null");
}

#define ON_BOTH(test)                        \
  cmocka_unit_test(test), {                  \
#test " with TLS", test, NULL, NULL, PEM \
  }

int main(void) {
  signal(SIGPIPE, SIG_IGN);
  const struct CMUnitTest tests[] = {
      ON_BOTH(websocket_frames_may_be_split_or_joined_anywhere),
      ON_BOTH(a_slow_websocket_gets_the_newest_snapshot_and_a_goodbye),
      ON_BOTH(a_websocket_that_stalls_or_leaves_is_closed),
      ON_BOTH(a_websocket_stays_while_it_answers_pings),
      ON_BOTH(what_came_before_a_reset_is_read),
      ON_BOTH(a_ping_and_a_close_get_their_payloads_back),
      ON_BOTH(a_client_that_has_stopped_writing_still_gets_its_answers),
      ON_BOTH(a_close_that_comes_as_congestion_ends_is_answered),
      ON_BOTH(the_library_may_close_a_socket_for_frames_that_came_with_the_request),
      {"small_tls_records_wait_their_turn", small_tls_records_wait_their_turn, NULL, NULL, PEM},
      ON_BOTH(a_frame_that_breaks_the_rules_ends_the_connection_with_code_1002),
      ON_BOTH(frames_that_come_with_the_request_are_read_first),
      ON_BOTH(a_burst_larger_than_one_read_arrives_whole_with_nothing_after_it),
      ON_BOTH(pongs_do_not_pile_up_for_a_client_that_reads_none),
  };
  return cmocka_run_group_tests(tests, certify, NULL);
}
