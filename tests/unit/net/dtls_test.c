/* ENet inside DTLS, watched from the path between its two ends. */
#include <stdio.h>

#include "net/dtls.h"
#include "relay.h"

#define CERTIFICATE "dtls_test.crt"
#define KEY "dtls_test.key"

typedef struct secure {
  rig r;
  mt_dtls *server, *client;
  uint16_t port;
  relay path;
} secure;

/* An RSA key, whose certificate is too large for one datagram. */
static void certify(const char *names) {
  char command[512];
  snprintf(command, sizeof command,
           "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=%s "
           "-addext nsComment=%0200d -keyout " KEY " -out " CERTIFICATE " 2>/dev/null",
           names, 0);
  assert_int_equal(system(command), 0); /* NOLINT(cert-env33-c) */
}

static void start(secure *s, const char *authorities, mt_net_options options) {
  *s = (secure){0};
  rig_start(&s->r, options);
  s->r.server.echo = true;
  mt_error error;
  s->server = mt_dtls_server(&(mt_certificate){.chain_path = CERTIFICATE, .key_path = KEY}, &error);
  assert_ok(s->server, error);
  s->client = mt_dtls_client(authorities, &error);
  assert_ok(s->client, error);
  assert_ok(mt_net_listen_dtls(s->r.server.net, "127.0.0.1", &s->port, s->server, &error), error);
  s->path = relay_to(s->port);
}

static void stop(secure *s) {
  rig_stop(&s->r);
  relay_close(&s->path);
  mt_dtls_destroy(s->server);
  mt_dtls_destroy(s->client);
}

#define until(s, condition) rig_until(&(s)->r, (relay_pump(&(s)->path), (condition)))

static bool connects(secure *s, const char *name, uint16_t port) {
  rig_end *client = &s->r.client;
  size_t opened = client->opened, closed = client->closed;
  mt_error error;
  assert_ok(mt_net_dial_dtls(client->net, name, port, s->client, &error), error);
  until(s, client->opened > opened || client->closed > closed);
  return client->opened > opened;
}

TEST(nothing_can_be_read_off_the_wire_and_datagrams_stay_small) {
  secure s;
  start(&s, CERTIFICATE, (mt_net_options){0});
  assert_true(connects(&s, "localhost", s.path.port));
  static const size_t sizes[] = {16, 1151, 1152, 16 << 10};
  for (size_t i = 0; i < MT_COUNT(sizes); i++) {
    mt_buffer noise = rig_noise(sizes[i]);
    mt_net_send(s.r.client.connection, i % 2 ? MT_UNRELIABLE : MT_RELIABLE,
                mt_buffer_bytes(&noise));
    until(&s, s.r.client.messages == i + 1);
    assert_true(mt_bytes_equal(mt_buffer_bytes(&s.r.client.last), mt_buffer_bytes(&noise)));
    assert_null(memmem(s.path.seen.data, s.path.seen.size, noise.data, 16));
    mt_buffer_free(&noise);
  }
  assert_int_equal(s.path.largest, 1200);
  mt_net_close(s.r.client.connection);
  until(&s, s.r.server.closed == 1);
  stop(&s);
}

TEST(the_client_takes_only_a_trusted_certificate_for_the_name_that_it_dialled) {
  secure s;
  start(&s, CERTIFICATE, (mt_net_options){0});
  assert_false(connects(&s, "127.0.0.1", s.port));
  assert_int_equal(s.r.client.hangup, MT_HANGUP_UNTRUSTED);
  assert_int_equal(s.r.server.opened, 0);
  stop(&s);
  start(&s, NULL, (mt_net_options){0});
  assert_false(connects(&s, "localhost", s.port));
  assert_int_equal(s.r.client.hangup, MT_HANGUP_UNTRUSTED);
  stop(&s);
}

TEST(a_handshake_survives_loss) {
  secure s;
  for (size_t lost = 1; lost <= 9; lost++) {
    start(&s, CERTIFICATE, (mt_net_options){0});
    s.path.lost = lost;
    if (!connects(&s, "localhost", s.path.port))
      fail_msg("datagram %zu was never made good", lost);
    stop(&s);
  }
}

TEST(damaged_and_repeated_datagrams_change_nothing) {
  secure s;
  start(&s, CERTIFICATE, (mt_net_options){0});
  assert_true(connects(&s, "localhost", s.path.port));
  mt_net_send(s.r.client.connection, MT_UNRELIABLE, mt_bytes_of_text("once"));
  until(&s, s.r.server.messages == 1);
  mt_buffer *copy = &s.path.newest;
  for (size_t i = 0; i < copy->size; i++) {
    send(s.path.back, copy->data, copy->size - i, 0);
    copy->data[i] ^= 1;
    send(s.path.back, copy->data, copy->size, 0);
    copy->data[i] ^= 1;
  }
  /* Too short to hold a tag, and an alert that isn't encrypted. */
  send(s.path.back, "\x17\xfe\xfd\0\1\0\0\0\0\1\0\0\2hi", 15, 0);
  send(s.path.back, "\x15\xfe\xfd\0\0\0\0\0\0\1\0\0\2\2\x28", 15, 0);
  mt_net_send(s.r.client.connection, MT_RELIABLE, mt_bytes_of_text("last"));
  until(&s, rig_heard(&s.r.client, "last"));
  assert_int_equal(s.r.server.messages, 2);
  stop(&s);
}

TEST(a_hello_gets_only_a_small_cookie_which_is_good_for_one_address) {
  enum { TYPE_AT = 13, HELLO_VERIFY_REQUEST = 3 };
  secure s;
  start(&s, CERTIFICATE, (mt_net_options){0});
  assert_non_null(mt_net_dial_dtls(s.r.client.net, "localhost", s.path.port, s.client, NULL));
  size_t first_size = 0;
  for (int hello = 0; hello < 2; hello++) {
    until(&s, s.path.newest.size > first_size);
    first_size = s.path.newest.size;
    int elsewhere = rig_socket(SOCK_DGRAM, s.port);
    send(elsewhere, s.path.newest.data, s.path.newest.size, 0);
    uint8_t answer[2000];
    ssize_t size;
    rig_until(&s.r, (size = recv(elsewhere, answer, sizeof answer, MSG_DONTWAIT)) > 0);
    assert_true((size_t)size < first_size);
    assert_int_equal(answer[TYPE_AT], HELLO_VERIFY_REQUEST);
    close(elsewhere);
  }
  stop(&s);
}

TEST(unfinished_handshakes_expire) {
  mt_limits limits = mt_limits_defaults();
  limits.hello_ms = 300;
  secure s;
  start(&s, NULL, (mt_net_options){.limits = &limits});
  assert_false(connects(&s, "localhost", s.port));
  until(&s, rig_counters(&s.r).half_open_drops == 1);
  stop(&s);
}

TEST(a_renewed_certificate_is_served_and_drops_nobody) {
  secure s;
  start(&s, CERTIFICATE, (mt_net_options){0});
  assert_true(connects(&s, "localhost", s.port));
  mt_connection *earlier = s.r.client.connection;
  certify("IP:127.0.0.1");
  mt_dtls *old = s.client;
  s.client = mt_dtls_client(CERTIFICATE, NULL);
  for (int tries = 0; !connects(&s, "127.0.0.1", s.port); tries++)
    assert_true(tries < 100);
  mt_net_send(earlier, MT_RELIABLE, mt_bytes_of_text("still here"));
  until(&s, rig_heard(&s.r.client, "still here"));
  stop(&s);
  mt_dtls_destroy(old);
}

static int set_up(void **state) {
  (void)state;
  certify("DNS:localhost");
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(nothing_can_be_read_off_the_wire_and_datagrams_stay_small),
      cmocka_unit_test(the_client_takes_only_a_trusted_certificate_for_the_name_that_it_dialled),
      cmocka_unit_test(a_handshake_survives_loss),
      cmocka_unit_test(damaged_and_repeated_datagrams_change_nothing),
      cmocka_unit_test(a_hello_gets_only_a_small_cookie_which_is_good_for_one_address),
      cmocka_unit_test(unfinished_handshakes_expire),
      cmocka_unit_test(a_renewed_certificate_is_served_and_drops_nobody),
  };
  return cmocka_run_group_tests(tests, set_up, NULL);
}
