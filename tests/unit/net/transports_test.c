/* What must hold on both of the transports that can be dialled. WebSocket is in
 * websocket_test.c. */
#include <uv.h>

#include "net/socket.h"
#include "rig.h"

#define TRANSPORT (*(const mt_transport *)*state)

TEST(messages_of_every_size_come_back_whole) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  r.server.echo = true;
  rig_connect(&r, TRANSPORT);
  assert_int_equal(mt_connection_transport(r.server.connection), TRANSPORT);
  assert_string_equal(mt_connection_address(r.server.connection), "127.0.0.1");
  static const size_t sizes[] = {0, 1, 1188, 1189, 5000, 16 << 10};
  for (size_t i = 0; i < MT_COUNT(sizes); i++) {
    mt_buffer noise = rig_noise(sizes[i]);
    mt_net_send(r.client.connection, i % 2 ? MT_RELIABLE : MT_UNRELIABLE, mt_buffer_bytes(&noise));
    rig_until(&r, r.client.messages == i + 1);
    assert_true(mt_bytes_equal(mt_buffer_bytes(&r.client.last), mt_buffer_bytes(&noise)));
    mt_buffer_free(&noise);
  }
  rig_until(&r, mt_connection_backlog(r.server.connection) == 0);
  rig_stop(&r);
}

TEST(the_limit_on_size_binds_only_what_comes_in) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, TRANSPORT);
  mt_buffer noise = rig_noise(1 << 20);
  mt_net_send(r.client.connection, MT_RELIABLE, mt_bytes_of(noise.data, (16 << 10) + 1));
  mt_net_send(r.client.connection, MT_RELIABLE, mt_bytes_of_text("still here"));
  rig_until(&r, rig_heard(&r.server, "still here") && rig_heard(&r.client, "too large"));
  assert_int_equal(r.server.messages, 1);

  mt_net_send(r.server.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  rig_until(&r, mt_bytes_equal(mt_buffer_bytes(&r.client.last), mt_buffer_bytes(&noise)));
  mt_net_send(r.client.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  rig_until(&r, rig_heard(&r.client, "too large"));
  mt_buffer_free(&noise);
  rig_stop(&r);
}

TEST(closing_delivers_what_was_queued) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, TRANSPORT);
  mt_buffer noise = rig_noise(500 << 10);
  mt_net_send(r.server.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  mt_net_send(r.server.connection, MT_RELIABLE, mt_bytes_of_text("replaced"));
  mt_net_close(r.server.connection);
  assert_int_equal(r.server.closed, 0);
  rig_until(&r, r.client.closed == 1 && rig_counters(&r).connections[TRANSPORT] == 0);
  assert_true(rig_heard(&r.client, "replaced"));
  assert_int_equal(r.server.hangup, MT_HANGUP_LOCAL);
  assert_int_equal(r.client.hangup, MT_HANGUP_REMOTE);
  mt_buffer_free(&noise);
  rig_stop(&r);
}

static void stall_reader(mt_transport transport, mt_limits limits, size_t messages) {
  rig r;
  rig_start(&r, (mt_net_options){.limits = &limits});
  rig_connect(&r, transport);
  r.client.frozen = true;
  mt_buffer noise = rig_noise(64 << 10);
  for (size_t i = 0; i < messages; i++) {
    mt_net_send(r.server.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
    assert_true(mt_connection_backlog(r.server.connection) <= limits.backlog_bytes + 16);
  }
  rig_until(&r, r.server.closed == 1);
  assert_int_equal(r.server.hangup, MT_HANGUP_BACKLOG);
  mt_buffer_free(&noise);
  rig_stop(&r);
}

TEST(a_reader_too_many_bytes_behind_is_dropped) {
  mt_limits limits = mt_limits_defaults();
  limits.backlog_ms = 600000;
  stall_reader(TRANSPORT, limits, 100);
}

TEST(a_reader_too_long_behind_is_dropped) {
  mt_limits limits = mt_limits_defaults();
  limits.backlog_ms = 100;
  stall_reader(TRANSPORT, limits, 24);
}

static void overfill(mt_transport transport, mt_net_options options, const char *refusal) {
  rig r;
  rig_start(&r, options);
  rig_connect(&r, transport);
  rig_connect(&r, transport);
  rig_dial(&r, transport);
  rig_until(&r, r.client.closed == 1);
  assert_true(rig_heard(&r.client, refusal));
  assert_int_equal(r.server.opened, 2);
  mt_net_abort(r.server.connection);
  rig_until(&r, r.client.closed == 2);
  rig_connect(&r, transport);
  rig_stop(&r);
}

TEST(a_crowd_is_told_which_limit_it_met) {
  mt_limits limits = mt_limits_defaults();
  limits.connections_per_address = 2;
  overfill(TRANSPORT, (mt_net_options){.limits = &limits, .limit_loopback = true}, "address full");
  limits.connections_per_address = 1;
  limits.connections = 2;
  overfill(TRANSPORT, (mt_net_options){.limits = &limits}, "server full");
}

TEST(a_bad_link_delays_and_loses_but_keeps_reliable_messages) {
  rig r;
  rig_start(&r, (mt_net_options){.link = {.delay = 20 * MT_MILLISECOND, .loss = 0.5, .seed = 1}});
  rig_connect(&r, TRANSPORT);
  r.server.echo = true;
  int64_t start = mt_clock_now();
  mt_net_send(r.client.connection, MT_RELIABLE, mt_bytes_of_text("ping"));
  rig_until(&r, r.client.messages == 1);
  assert_true(mt_clock_now() - start >= 40 * MT_MILLISECOND);
  for (int i = 0; i < 200; i++)
    mt_net_send(r.server.connection, MT_UNRELIABLE, mt_bytes_of_text("maybe"));
  mt_net_send(r.server.connection, MT_RELIABLE, mt_bytes_of_text("surely"));
  mt_net_close(r.server.connection);
  rig_until(&r, r.client.closed == 1);
  /* ENet's channels overtake each other, so "surely" needn't be the last. */
  size_t maybes = r.client.messages - 2;
  assert_int_equal(mt_net_counters_of(r.client.net).bytes_in,
                   strlen("ping") + maybes * strlen("maybe") + strlen("surely"));
  assert_in_range(r.client.messages, 70, 130);
  rig_stop(&r);
}

TEST(a_held_net_leaves_its_loop_asleep) {
  uv_loop_t loop;
  uv_loop_init(&loop);
  rig r;
  rig_start(&r, (mt_net_options){.loop = &loop});
  r.server.frozen = true;
  rig_dial(&r, TRANSPORT);
  rig_until(&r, (uv_run(&loop, UV_RUN_NOWAIT), r.server.opened && r.client.opened));

  mt_net_hold(r.server.net, true);
  mt_net_send(r.client.connection, MT_RELIABLE, mt_bytes_of_text("input"));
  mt_net_flush(r.client.net);
  assert_int_equal(uv_run(&loop, UV_RUN_NOWAIT), 0);
  assert_int_equal(r.server.messages, 0);
  rig_until(&r, (mt_net_read(r.server.net), r.server.messages == 1));

  mt_net_hold(r.server.net, false);
  mt_net_close(r.client.connection);
  /* With nobody connected it comes to rest: no timer is left to wake for. */
  rig_until(&r, (uv_run(&loop, UV_RUN_NOWAIT), r.server.closed && uv_backend_timeout(&loop) < 0));
  rig_stop(&r);
  uv_run(&loop, UV_RUN_DEFAULT);
  assert_int_equal(uv_loop_close(&loop), 0);
}

TEST(a_port_in_use_is_named) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  mt_error error;
  assert_false(mt_net_listen_enet(r.client.net, "127.0.0.1", &r.ports[MT_TRANSPORT_ENET], &error));
  assert_contains(error.text, "UDP port");
  assert_contains(error.text, "is in use");
  assert_false(mt_net_listen_tcp(r.client.net, "127.0.0.1", &r.ports[MT_TRANSPORT_TCP], &error));
  assert_contains(error.text, "is in use");
  rig_stop(&r);
}

TEST(a_dial_that_tcp_refuses_is_unreachable) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  mt_net_destroy(r.server.net);
  rig_start_end(&r.server, (mt_net_options){0});
  rig_dial(&r, MT_TRANSPORT_TCP);
  rig_until(&r, r.client.closed == 1);
  assert_int_equal(r.client.hangup, MT_HANGUP_UNREACHABLE);
  assert_int_equal(r.client.opened, 0);
  rig_stop(&r);
}

TEST(a_slow_tcp_reader_gets_only_the_newest_snapshot) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, MT_TRANSPORT_TCP);
  mt_buffer noise = rig_noise(1 << 20);
  mt_net_send(r.server.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  mt_net_flush(r.server.net);
  for (int i = 0; i < 100; i++) {
    mt_net_send(r.server.connection, MT_LATEST, mt_bytes_of_text(i < 99 ? "old" : "newest"));
    mt_net_send(r.server.connection, MT_UNRELIABLE, mt_bytes_of_text("spark"));
    mt_net_flush(r.server.net);
  }
  rig_until(&r, rig_heard(&r.client, "newest"));
  assert_int_equal(r.client.messages, 2);
  assert_int_equal(rig_counters(&r).messages_shed, 199);
  mt_buffer_free(&noise);
  rig_stop(&r);
}

TEST(a_quiet_client_stays_and_a_stalled_one_goes) {
  mt_limits limits = mt_limits_defaults();
  limits.idle_ms = 600;
  rig r;
  rig_start(&r, (mt_net_options){.limits = &limits});
  rig_connect(&r, TRANSPORT);
  int64_t start = mt_clock_now();
  rig_until(&r, mt_clock_now() > start + 1500 * MT_MILLISECOND);
  assert_int_equal(r.server.closed, 0);
  mt_net_expect_acknowledgements(r.server.connection);
  for (int i = 0; i < 20; i++)
    mt_net_send(r.server.connection, MT_LATEST, mt_bytes_of_text("snapshot"));
  r.client.frozen = true;
  start = mt_clock_now();
  rig_until(&r, r.server.closed == 1);
  assert_int_equal(r.server.hangup, MT_HANGUP_IDLE);
  assert_in_range((mt_clock_now() - start) / MT_MILLISECOND, 300, 4000);
  rig_stop(&r);
}

TEST(tcp_serves_ipv6) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  uint16_t port = 0;
  mt_error error;
  if (!mt_net_listen_tcp(r.server.net, "::1", &port, &error)) {
    rig_stop(&r);
    skip(); /* this machine has no IPv6 loopback */
  }
  assert_ok(mt_net_dial(r.client.net, MT_TRANSPORT_TCP, "::1", port, &error), error);
  rig_until(&r, r.server.opened == 1);
  assert_string_equal(mt_connection_address(r.server.connection), "::1");
  assert_true(mt_connection_is_exempt(r.server.connection));
  rig_stop(&r);
}

static mt_origin origin_of(const char *text) {
  mt_address address;
  assert_true(mt_address_resolve(text, 0, &address, NULL));
  return mt_address_origin(&address);
}

TEST(one_customer_is_one_address) {
  assert_true(origin_of("2001:db8::1").key == origin_of("2001:db8::2").key);
  assert_true(origin_of("2001:db8::1").key != origin_of("2001:db8:0:1::1").key);
  assert_true(origin_of("::ffff:192.0.2.7").key == origin_of("192.0.2.7").key);
  assert_string_equal(origin_of("::ffff:192.0.2.7").text, "192.0.2.7");
  assert_false(origin_of("192.0.2.7").loopback);
}

#define ON_BOTH(test)                            \
  {#test " on enet", test, NULL, NULL, &enet}, { \
#test " on tcp", test, NULL, NULL, &tcp      \
  }

int main(void) {
  mt_transport enet = MT_TRANSPORT_ENET, tcp = MT_TRANSPORT_TCP;
  const struct CMUnitTest tests[] = {
      ON_BOTH(messages_of_every_size_come_back_whole),
      ON_BOTH(the_limit_on_size_binds_only_what_comes_in),
      ON_BOTH(closing_delivers_what_was_queued),
      ON_BOTH(a_reader_too_many_bytes_behind_is_dropped),
      ON_BOTH(a_reader_too_long_behind_is_dropped),
      ON_BOTH(a_crowd_is_told_which_limit_it_met),
      ON_BOTH(a_bad_link_delays_and_loses_but_keeps_reliable_messages),
      ON_BOTH(a_held_net_leaves_its_loop_asleep),
      ON_BOTH(a_quiet_client_stays_and_a_stalled_one_goes),
      cmocka_unit_test(a_port_in_use_is_named),
      cmocka_unit_test(a_dial_that_tcp_refuses_is_unreachable),
      cmocka_unit_test(a_slow_tcp_reader_gets_only_the_newest_snapshot),
      cmocka_unit_test(tcp_serves_ipv6),
      cmocka_unit_test(one_customer_is_one_address),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
