/* moontick.h, as a program that embeds it would use it. */
#include "base/clock.h"
#include "moontick.h"
#include "support/player.h"

#include <signal.h>
#include <stdatomic.h>

static const char *const folders[] = {MT_SOURCE_DIR "/scripts/game/movement"};

static mt_server_options free_ports(void) {
  mt_server_options options = mt_server_options_defaults();
  options.scripts = MT_SOURCE_DIR "/scripts";
  options.folders = (mt_texts){folders, 1};
  options.port = options.http_port = MT_PORT_ANY;
  options.log_level = "warn";
  return options;
}

static mt_server *create(const mt_server_options *options) {
  char why[256];
  mt_server *server = mt_server_create(options, why, sizeof why);
  if (!server)
    fail_msg("%s", why);
  return server;
}

TEST(ten_servers_in_one_process_share_nothing) {
  enum { COUNT = 10 };
  mt_server_options options = free_ports();
  mt_server *servers[COUNT];
  mt_test_party party = {0};
  for (int i = 0; i < COUNT; i++) {
    servers[i] = create(&options);
    assert_true(mt_server_start(servers[i]));
    assert_int_equal(mt_server_ports(servers[i]).tcp, MT_PORT_OFF);
    mt_test_player *player =
        mt_test_party_join(&party, mt_server_ports(servers[i]).enet, "ann", "movement");
    assert_int_equal(mt_test_status(player).player, 1);
  }
  assert_string_not_equal(mt_server_admin_token(servers[0]), mt_server_admin_token(servers[1]));

  for (int i = 0; i < COUNT - 1; i++)
    mt_server_destroy(servers[i]);
  mt_test_player *last = &party.players[COUNT - 1];
  uint64_t tick = mt_test_status(last).tick;
  mt_test_until(&party, mt_test_status(last).tick > tick + 5);
  mt_test_party_free(&party);
  mt_server_destroy(servers[COUNT - 1]);
}

typedef struct listener {
  mt_server *server;
  atomic_int rooms_opened;
} listener;

static void stop_at_first_room(void *context, int level, const char *source, const char *text) {
  (void)level, (void)source;
  listener *it = context;
  if (strstr(text, "opened")) {
    it->rooms_opened++;
    mt_server_stop(it->server);
  }
}

static mt_server_options stopping_at_first_room(listener *it) {
  mt_server_options options = free_ports();
  options.bots = 2;
  options.log_level = "info";
  options.log = stop_at_first_room;
  options.log_context = it;
  return options;
}

TEST(it_runs_on_the_callers_thread_and_logs_to_the_caller) {
  listener it = {0};
  mt_server_options options = stopping_at_first_room(&it);
  it.server = create(&options);
  mt_server_run(it.server);
  assert_int_equal(it.rooms_opened, 1);
  mt_server_stop(it.server);
  mt_server_destroy(it.server);
}

TEST(a_failure_says_why_and_frees_what_it_took) {
  char why[256];
  mt_server_options options = free_ports();
  mt_server *first = create(&options);
  options.http_port = mt_server_ports(first).http;
  assert_null(mt_server_create(&options, why, sizeof why));
  assert_contains(why, "in use");

  mt_server_destroy(first); /* without ever having run */
  mt_server_destroy(create(&options));

  options.port = 70000;
  assert_null(mt_server_create(&options, why, sizeof why));
  assert_contains(why, "port must be from -1 to 65535");
}

/* A signal would end the host's own poll or sleep with EINTR. */
static bool is_signalled_while_it_computes(void) {
  sigset_t watchdogs, pending;
  sigemptyset(&watchdogs);
  sigaddset(&watchdogs, SIGVTALRM);
  pthread_sigmask(SIG_BLOCK, &watchdogs, NULL);
  int64_t until = mt_clock_read(CLOCK_THREAD_CPUTIME_ID) + 50 * MT_MILLISECOND;
  while (mt_clock_read(CLOCK_THREAD_CPUTIME_ID) < until) {
  }
  sigpending(&pending);
  pthread_sigmask(SIG_UNBLOCK, &watchdogs, NULL);
  return sigismember(&pending, SIGVTALRM);
}

TEST(the_callers_thread_gets_no_signals_between_calls) {
  listener it = {0};
  mt_server_options options = stopping_at_first_room(&it);
  it.server = create(&options);
  assert_false(is_signalled_while_it_computes());
  mt_server_run(it.server);
  mt_server_destroy(it.server);
  assert_false(is_signalled_while_it_computes());

  options.tls_cert = options.tls_key = "missing.pem"; /* looked for after the scripts load */
  assert_null(mt_server_create(&options, NULL, 0));
  assert_false(is_signalled_while_it_computes());
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(ten_servers_in_one_process_share_nothing),
      cmocka_unit_test(it_runs_on_the_callers_thread_and_logs_to_the_caller),
      cmocka_unit_test(a_failure_says_why_and_frees_what_it_took),
      cmocka_unit_test(the_callers_thread_gets_no_signals_between_calls),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
