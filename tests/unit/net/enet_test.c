/* ENet's traps, met with plain ENet hosts and hand-made datagrams. */
#include <sys/time.h>

#include "net/enet_host.h"
#include "relay.h"

enum { LONG_MS = 600000 }; /* which no test outlasts */

typedef struct plain {
  ENetHost *host;
  size_t connected, received;
  enet_uint32 last_flags;
} plain;

static plain plain_connect_to(ENetAddress address, size_t peers, size_t channels) {
  plain client = {.host = enet_host_create(NULL, peers, channels, 0, 0)};
  assert_non_null(client.host);
  for (size_t i = 0; i < peers; i++)
    assert_non_null(enet_host_connect(client.host, &address, channels, 0));
  return client;
}

static plain plain_connect(const rig *r, size_t peers, size_t channels) {
  return plain_connect_to((ENetAddress){htonl(INADDR_LOOPBACK), r->ports[MT_TRANSPORT_ENET]}, peers,
                          channels);
}

static plain *serve(plain *client) {
  for (ENetEvent event; enet_host_service(client->host, &event, 0) > 0;) {
    client->connected += event.type == ENET_EVENT_TYPE_CONNECT;
    if (event.type == ENET_EVENT_TYPE_RECEIVE) {
      client->received++;
      client->last_flags = event.packet->flags;
      enet_packet_destroy(event.packet);
    }
  }
  return client;
}

static ENetPeer *peer_of(mt_connection *connection) {
  return ((mt_enet_link *)connection)->peer;
}

TEST(the_throttle_is_off_and_large_snapshots_stay_unreliable) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  plain client = plain_connect(&r, 1, 2);
  rig_until(&r, serve(&client)->host->peers->packetThrottleDeceleration == 0);
  assert_int_equal(peer_of(r.server.connection)->packetThrottleDeceleration, 0);
  mt_buffer noise = rig_noise(5000);
  mt_net_send(r.server.connection, MT_LATEST, mt_buffer_bytes(&noise));
  rig_until(&r, serve(&client)->received == 1);
  assert_false(client.last_flags & ENET_PACKET_FLAG_RELIABLE);
  mt_buffer_free(&noise);
  enet_host_destroy(client.host);
  rig_stop(&r);
}

TEST(a_client_with_one_channel_still_gets_snapshots) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  plain client = plain_connect(&r, 1, 1);
  rig_until(&r, serve(&client)->connected && r.server.opened);
  mt_net_send(r.server.connection, MT_LATEST, mt_bytes_of_text("snapshot"));
  rig_until(&r, serve(&client)->received == 1);
  enet_host_destroy(client.host);
  rig_stop(&r);
}

/* ENet's count of unreliable packets has 16 bits, and the short cut shares it. */
TEST(unreliable_messages_keep_flowing_past_the_end_of_their_count) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  plain client = plain_connect(&r, 1, 2);
  rig_until(&r, serve(&client)->connected && r.server.opened);
  peer_of(r.server.connection)->channels[1].outgoingUnreliableSequenceNumber = UINT16_MAX - 20;
  client.host->peers->channels[1].outgoingUnreliableSequenceNumber = UINT16_MAX - 20;
  for (size_t i = 1; i <= 40; i++) {
    mt_net_send(r.server.connection, MT_LATEST, mt_bytes_of_text("snapshot"));
    enet_peer_send(client.host->peers, 1, enet_packet_create(&i, sizeof i, 0));
    rig_until(&r, serve(&client)->received == i && r.server.messages == i);
    assert_memory_equal(r.server.last.data, &i, sizeof i);
  }
  enet_host_destroy(client.host);
  rig_stop(&r);
}

static void send_unreliable(plain *client, const char *text) {
  enet_peer_send(client->host->peers, 1, enet_packet_create(text, strlen(text), 0));
  enet_host_flush(client->host);
}

TEST(the_short_cut_drops_what_enet_would_and_overtakes_nothing) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  plain client = plain_connect(&r, 1, 2);
  rig_until(&r, serve(&client)->connected && r.server.opened);
  ENetPeer *peer = client.host->peers;
  send_unreliable(&client, "first");
  peer->channels[1].outgoingUnreliableSequenceNumber--;
  send_unreliable(&client, "a duplicate");
  peer->outgoingSessionID ^= 1;
  send_unreliable(&client, "of an earlier connection");
  peer->outgoingSessionID ^= 1;
  enet_peer_send(peer, 0, enet_packet_create("fire", 4, ENET_PACKET_FLAG_RELIABLE));
  enet_host_flush(client.host);
  send_unreliable(&client, "last");
  rig_until(&r, r.server.messages >= 3);
  assert_true(r.server.messages == 3 && rig_heard(&r.server, "last"));
  enet_host_destroy(client.host);
  rig_stop(&r);
}

/* Ends all that ENet sends by the clock, so that a stalled test counts the same datagrams. */
static void silence(plain *client, rig *r) {
  ENetPeer *peers[] = {client->host->peers, peer_of(r->server.connection)};
  for (size_t i = 0; i < MT_COUNT(peers); i++) {
    enet_peer_ping_interval(peers[i], LONG_MS);
    peers[i]->host->recalculateBandwidthLimits = 0;
  }
  rig_until(r, serve(client) && enet_list_empty(&peers[0]->sentReliableCommands) &&
                   enet_list_empty(&peers[1]->sentReliableCommands));
  /* What was sent twice is still answered twice. */
  mt_net_read(r->server.net);
  serve(client);
  mt_net_read(r->server.net);
}

/* Returns how many datagrams the client got while its ping was answered. */
static size_t ping_around(plain *client, rig *r, const char *input, const char *snapshot) {
  ENetPeer *peer = client->host->peers;
  size_t before = client->host->totalReceivedPackets, messages = r->server.messages;
  peer->roundTripTime = LONG_MS; /* or a late answer would bring a second ping */
  enet_peer_send(peer, 1, enet_packet_create(input, strlen(input), 0));
  enet_peer_ping(peer);
  enet_host_flush(client->host);
  while (r->server.messages == messages)
    mt_net_read(r->server.net);
  assert_true(rig_heard(&r->server, input));
  if (snapshot) {
    mt_net_send(r->server.connection, MT_LATEST, mt_bytes_of_text(snapshot));
    mt_net_flush(r->server.net);
  } else {
    mt_net_read(r->server.net);
  }
  /* The server does no more, so the answer is on its way by now. */
  r->server.frozen = true;
  rig_until(r, enet_list_empty(&serve(client)->host->peers->sentReliableCommands));
  r->server.frozen = false;
  return client->host->totalReceivedPackets - before;
}

TEST(a_held_net_answers_a_ping_with_the_next_snapshot_or_at_the_next_read) {
  uv_loop_t loop;
  uv_loop_init(&loop);
  rig r;
  rig_start(&r, (mt_net_options){.loop = &loop});
  plain client = plain_connect(&r, 1, 2);
  rig_until(&r, serve(&client)->host->peers->packetThrottleDeceleration == 0);
  silence(&client, &r);
  mt_net_hold(r.server.net, true);
  assert_int_equal(ping_around(&client, &r, "input", "snapshot"), 1);
  assert_int_equal(client.received, 1);
  assert_int_equal(ping_around(&client, &r, "another", NULL), 1);

  enet_peer_ping(client.host->peers);
  enet_peer_disconnect_later(client.host->peers, 0);
  rig_until(&r, serve(&client) && r.server.closed == 1);
  enet_host_destroy(client.host);
  rig_stop(&r);
  uv_run(&loop, UV_RUN_DEFAULT);
  assert_int_equal(uv_loop_close(&loop), 0);
}

/* Sends connects from one socket, and never answers. */
static ENetHost *knock(rig *r, size_t times) {
  plain client = plain_connect(r, times, 2);
  enet_host_flush(client.host);
  mt_net_read(r->server.net);
  return client.host;
}

TEST(half_open_connects_cannot_keep_a_player_out) {
  mt_limits limits = mt_limits_defaults();
  limits.connections = 100; /* so there is one socket */
  limits.hello_ms = LONG_MS;
  rig r;
  rig_start(&r, (mt_net_options){.limits = &limits});
  for (int sent = 0; rig_counters(&r).half_open_drops == 0; sent += 100) {
    assert_true(sent < 12000);
    enet_host_destroy(knock(&r, 100));
  }
  rig_connect(&r, MT_TRANSPORT_ENET);
  rig_stop(&r);
}

TEST(half_open_connects_are_capped_by_address_and_expire) {
  mt_limits limits = mt_limits_defaults();
  limits.hello_ms = 1000;
  rig r;
  rig_start(&r, (mt_net_options){.limits = &limits, .limit_loopback = true});
  ENetHost *knocker = knock(&r, 100);
  assert_int_equal(rig_counters(&r).half_open_drops, 100 - limits.connections_per_address);
  rig_until(&r, rig_counters(&r).half_open_drops == 100);
  enet_host_destroy(knocker);
  rig_stop(&r);
}

TEST(odd_datagrams_are_counted_and_passed_over) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  int fd = rig_socket(SOCK_DGRAM, r.ports[MT_TRANSPORT_ENET]);
  for (size_t size = 0; size < 200; size++) {
    mt_buffer noise = rig_noise(size < 199 ? size : 9000);
    assert_int_equal(send(fd, noise.data, noise.size, 0), noise.size);
    mt_buffer_free(&noise);
  }
  rig_connect(&r, MT_TRANSPORT_ENET);
  assert_true(rig_counters(&r).bad_datagrams >= 1);
  assert_int_equal(r.server.opened, 1);
  close(fd);
  rig_stop(&r);
}

TEST(a_burst_waits_in_the_socket_for_one_read) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  if (rig_counters(&r).udp_buffer_bytes < 4 << 20) {
    rig_stop(&r);
    skip(); /* net.core.rmem_max is below what the server asks for */
  }
  rig_connect(&r, MT_TRANSPORT_ENET);
  for (int i = 0; i < 4000; i++) {
    mt_net_send(r.client.connection, MT_UNRELIABLE, mt_bytes_of_text("input"));
    mt_net_flush(r.client.net);
  }
  rig_until(&r, r.server.messages == 4000);
  rig_stop(&r);
}

TEST(a_leaked_count_of_waiting_data_is_mended) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, MT_TRANSPORT_ENET);
  ENetPeer *peer = peer_of(r.server.connection);
  peer->totalWaitingData = peer->host->maximumWaitingData;
  mt_net_send(r.client.connection, MT_RELIABLE, mt_bytes_of_text("heard"));
  rig_until(&r, rig_heard(&r.server, "heard"));
  rig_stop(&r);
}

TEST(a_peer_stuck_at_the_waiting_limit_is_dropped) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, MT_TRANSPORT_ENET);
  /* With a number skipped, all that follows waits for a packet that never comes. */
  peer_of(r.client.connection)->channels->outgoingReliableSequenceNumber++;
  mt_buffer noise = rig_noise(10000);
  for (int i = 0; i < 100; i++)
    mt_net_send(r.client.connection, MT_RELIABLE, mt_buffer_bytes(&noise));
  rig_until(&r, r.server.closed == 1);
  assert_int_equal(r.server.hangup, MT_HANGUP_PROTOCOL);
  mt_buffer_free(&noise);
  rig_stop(&r);
}

TEST(one_port_holds_more_peers_than_enet_can_number) {
  enum { SOCKETS = 250, PEERS = 20 };
  rig r;
  rig_start(&r, (mt_net_options){0});
  plain clients[SOCKETS];
  for (size_t i = 0; i < SOCKETS; i++) {
    clients[i] = plain_connect(&r, PEERS, 2);
    rig_until(&r, (serve(&clients[i]), r.server.opened == (i + 1) * PEERS));
    serve(&clients[i]);
  }
  assert_true(r.server.opened > ENET_PROTOCOL_MAXIMUM_PEER_ID);
  rig_stop(&r);
  for (size_t i = 0; i < SOCKETS; i++)
    enet_host_destroy(clients[i].host);
}

static void echo_at(rig *r, const char *host, uint16_t port) {
  size_t opened = r->client.opened, messages = r->client.messages;
  mt_error error;
  assert_ok(mt_net_dial(r->client.net, MT_TRANSPORT_ENET, host, port, &error), error);
  rig_until(r, r->client.opened > opened);
  mt_net_send(r->client.connection, MT_UNRELIABLE, mt_bytes_of_text(host));
  rig_until(r, r->client.messages > messages);
  assert_true(rig_heard(&r->client, host));
}

TEST(answers_come_from_the_address_that_was_dialled) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  r.server.echo = true;
  uint16_t port = 0;
  assert_true(mt_net_listen_enet(r.server.net, "0.0.0.0", &port, NULL));
  echo_at(&r, "127.0.0.1", port);
  echo_at(&r, "127.0.0.2", port);
  plain client = plain_connect_to((ENetAddress){htonl(INADDR_LOOPBACK + 2), port}, 1, 2);
  rig_until(&r, serve(&client)->connected && r.server.opened == 3);
  enet_host_destroy(client.host);
  rig_stop(&r);
}

TEST(one_port_serves_ipv6_and_ipv4) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  r.server.echo = true;
  uint16_t port = 0, probe = 0;
  if (!mt_net_listen_tcp(r.server.net, "::1", &probe, NULL)) {
    rig_stop(&r);
    skip(); /* this machine has no IPv6 loopback */
  }
  assert_true(mt_net_listen_enet(r.server.net, "::", &port, NULL));
  echo_at(&r, "::1", port);
  assert_string_equal(mt_connection_address(r.server.connection), "::1");
  echo_at(&r, "127.0.0.2", port);
  plain client = plain_connect_to((ENetAddress){htonl(INADDR_LOOPBACK), port}, 1, 2);
  rig_until(&r, serve(&client)->connected && r.server.opened == 3);
  assert_string_equal(mt_connection_address(r.server.connection), "127.0.0.1");
  enet_host_destroy(client.host);
  rig_stop(&r);
}

TEST(no_datagram_passes_1200_bytes_either_way) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  r.server.echo = true;
  relay path = relay_to(r.ports[MT_TRANSPORT_ENET]);
  plain client = plain_connect_to((ENetAddress){htonl(INADDR_LOOPBACK), path.port}, 1, 2);
  rig_until(&r, (relay_pump(&path), serve(&client)->connected));
  mt_buffer noise = rig_noise(9000);
  enet_peer_send(client.host->peers, 0,
                 enet_packet_create(noise.data, noise.size, ENET_PACKET_FLAG_RELIABLE));
  rig_until(&r, (relay_pump(&path), serve(&client)->received == 1));
  assert_int_equal(path.largest, 1200);
  mt_buffer_free(&noise);
  enet_host_destroy(client.host);
  relay_close(&path);
  rig_stop(&r);
}

/* The wall clock, as ENet reads it. */
static time_t clock_step;

__attribute__((visibility("default"))) int gettimeofday(struct timeval *tv, void *tz) {
  (void)tz;
  int64_t now = mt_clock_wall();
  *tv = (struct timeval){now / MT_SECOND + clock_step, now % MT_SECOND / 1000};
  return 0;
}

TEST(a_step_of_the_wall_clock_is_not_felt) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, MT_TRANSPORT_ENET);
  static const time_t steps[] = {15, -3600, 90000};
  for (size_t i = 0; i < MT_COUNT(steps); i++) {
    mt_net_send(r.server.connection, MT_RELIABLE, mt_bytes_of_text("in flight"));
    mt_net_flush(r.server.net);
    enet_uint32 before = enet_time_get();
    clock_step += steps[i];
    rig_until(&r, r.client.messages == i + 1 && mt_connection_backlog(r.server.connection) == 0);
    assert_in_range(enet_time_get() - before + 100, 0, 10000);
    assert_in_range(mt_connection_round_trip_ms(r.server.connection), 0, 1000);
  }
  assert_int_equal(r.server.closed + r.client.closed, 0);
  rig_stop(&r);
}

TEST(enet_calls_our_socket_layer_unless_it_is_kept_from_it) {
  rig r;
  rig_start(&r, (mt_net_options){0});
  rig_connect(&r, MT_TRANSPORT_ENET);
#ifdef BRIDGED
  assert_false(((mt_enet_link *)r.server.connection)->host->socket.reached);
#else
  bool reached = ((mt_enet_link *)r.server.connection)->host->socket.reached;
  if (!reached) {
    rig_stop(&r);
    skip(); /* this system's ENet was linked with -Bsymbolic */
  }
  assert_int_equal(peer_of(r.server.connection)->host->socket, ENET_SOCKET_NULL);
#endif
  rig_stop(&r);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_throttle_is_off_and_large_snapshots_stay_unreliable),
      cmocka_unit_test(a_client_with_one_channel_still_gets_snapshots),
      cmocka_unit_test(unreliable_messages_keep_flowing_past_the_end_of_their_count),
      cmocka_unit_test(the_short_cut_drops_what_enet_would_and_overtakes_nothing),
      cmocka_unit_test(a_held_net_answers_a_ping_with_the_next_snapshot_or_at_the_next_read),
      cmocka_unit_test(half_open_connects_cannot_keep_a_player_out),
      cmocka_unit_test(half_open_connects_are_capped_by_address_and_expire),
      cmocka_unit_test(odd_datagrams_are_counted_and_passed_over),
      cmocka_unit_test(a_burst_waits_in_the_socket_for_one_read),
      cmocka_unit_test(a_leaked_count_of_waiting_data_is_mended),
      cmocka_unit_test(a_peer_stuck_at_the_waiting_limit_is_dropped),
      cmocka_unit_test(one_port_holds_more_peers_than_enet_can_number),
      cmocka_unit_test(answers_come_from_the_address_that_was_dialled),
      cmocka_unit_test(one_port_serves_ipv6_and_ipv4),
      cmocka_unit_test(no_datagram_passes_1200_bytes_either_way),
      cmocka_unit_test(a_step_of_the_wall_clock_is_not_felt),
      cmocka_unit_test(enet_calls_our_socket_layer_unless_it_is_kept_from_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
