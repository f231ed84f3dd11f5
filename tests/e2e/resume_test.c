/* Reliable packets across a resume, between the C client and a real server, on ENet and on TCP. */
#include "client/client.h"
#include "moontick.h"
#include "support/player.h"
#include "system/file.h"

#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

/* Each tick it sends the next number, and it echoes the client's. */
static const char MODE[] =
    "game.mode { tick_rate = 60 }\n"
    "game.packet('count', { from = 'server', fields = { n = 'u32', pad = 'string' } })\n"
    "game.packet('spark', { from = 'server', reliable = false })\n"
    "game.packet('echo', { from = 'server', fields = { n = 'u32' } })\n"
    "game.packet('say', { from = 'client', rate = 200,\n"
    "                     fields = { n = 'u32', pad = { type = 'string', max = 300 } } })\n"
    "game.packet('wave', { from = 'client', rate = 200, reliable = false })\n"
    "game.on_packet('wave', function() end)\n"
    "game.on_packet('say', function(player, said) player:send('echo', { n = said.n }) end)\n"
    "game.on('tick', function()\n"
    "  for _, player in ipairs(room:players()) do\n"
    "    room.state.n = (room.state.n or 0) + 1\n"
    "    player:send('count', { n = room.state.n, pad = ('x'):rep(200) })\n"
    "    room:broadcast('spark')\n"
    "    room.state.missed = player.connected and 0 or room.state.missed + 1\n"
    "    if not player.connected and room.state.missed % 15 == 0 then\n"
    "      log.warn('missed 15 more')\n"
    "    end\n"
    "  end\n"
    "end)\n";

typedef struct trial {
  char folder[64], script[96];
  mt_server *server;
  mt_client *client;
  unsigned counted, skipped, said, echoed, lost;
  atomic_uint missed; /* ticks, since the line was last cut */
} trial;

static void on_log(void *context, int level, const char *source, const char *text) {
  (void)level;
  if (strstr(text, "missed 15 more"))
    ((trial *)context)->missed += 15;
  else
    print_message("%s: %s\n", source, text);
}

static void on_message(void *context, const char *name, mt_data fields) {
  trial *t = context;
  unsigned n = (unsigned)mt_data_number(mt_data_get(fields, "n"), 0);
  assert_string_not_equal(name, "error");
  t->lost += strcmp(name, "mt.lost") == 0;
  if (strcmp(name, "echo") == 0)
    assert_int_equal(n, ++t->echoed);
  if (strcmp(name, "count") == 0) {
    assert_true(n > t->counted);
    t->skipped += n - t->counted - 1;
    t->counted = n;
  }
}

#define until(t, condition)                                                                     \
  for (double deadline = mt_client_now() + 60; !(condition); mt_client_poll((t)->client, 0.01)) \
  assert_true(mt_client_now() < deadline)

static void start(trial *t, bool tcp, uint32_t backlog_bytes) {
  *t = (trial){.folder = "/tmp/moontick_resume_XXXXXX"};
  assert_non_null(mkdtemp(t->folder));
  char mode[72];
  snprintf(mode, sizeof mode, "%s/m", t->folder);
  snprintf(t->script, sizeof t->script, "%s/init.lua", mode);
  mt_error error;
  assert_ok(mt_file_make_folder(mode, &error), error);
  assert_ok(mt_file_write(t->script, mt_bytes_of_text(MODE), &error), error);
  mt_server_options options = mt_server_options_defaults();
  options.folders = (mt_texts){&(const char *){mode}, 1};
  options.scripts = MT_SOURCE_DIR "/scripts";
  options.port = options.tcp_port = 0;
  options.http_port = MT_PORT_OFF;
  options.log_level = "warn";
  options.log = on_log;
  options.log_context = t;
  options.watch = false;
  options.limits.backlog_bytes = backlog_bytes;
  options.limits.tick_cpu_ms = options.limits.load_cpu_ms = 10000;
  assert_ok(t->server = mt_server_create(&options, error.text, sizeof error.text), error);
  assert_true(mt_server_start(t->server));

  mt_client_options client = mt_client_options_defaults();
  client.tcp = tcp;
  client.port = tcp ? mt_server_ports(t->server).tcp : mt_server_ports(t->server).enet;
  client.on_message = on_message;
  client.context = t;
  assert_ok(t->client = mt_client_create(&client, error.text, sizeof error.text), error);
  assert_true(mt_client_join(t->client, &(mt_client_request){.mode = "m"}));
  until(t, t->counted > 0);
}

static void stop(trial *t) {
  mt_client_destroy(t->client);
  mt_server_destroy(t->server);
  unlink(t->script);
  *strrchr(t->script, '/') = '\0';
  rmdir(t->script);
  rmdir(t->folder);
}

/* Every third is too large to be repeated with the inputs. */
static void say(trial *t, int times) {
  while (times-- > 0) {
    char json[300];
    t->said++;
    snprintf(json, sizeof json, "{\"n\": %u, \"pad\": \"%0*d\"}", t->said, t->said % 3 ? 1 : 200,
             0);
    assert_true(mt_client_send(t->client, "say", json));
    mt_client_send(t->client, "wave", NULL);
  }
}

static void swallow(void *context, bool reliable, const void *message, size_t size) {
  (void)context, (void)reliable, (void)message, (void)size;
}

/* The client dials again once the room has played so many ticks without it. */
static void stay_away(trial *t, unsigned ticks) {
  t->missed = 0;
  mt_client_hang_up(t->client, "the test cut the line");
  t->client->dial_at = mt_client_now() + 600;
  until(t, t->missed >= ticks);
  t->client->dial_at = mt_client_now();
}

/* The line loses what the client sends, then what the server does, and then it ends. */
static void cut_line(trial *t) {
  mt_client_transport *transport = &t->client->options.transport, working = *transport;
  unsigned counted = t->counted;
  transport->send = swallow;
  say(t, 4);
  until(t, t->counted > counted + 3);
  *transport = working;
  stay_away(t, 15);
  say(t, 4);
}

TEST(each_arrives_once_and_in_order_both_ways) {
  for (int tcp = 0; tcp < 2; tcp++) {
    trial t;
    start(&t, tcp, 2 << 20);
    for (uint64_t drops = 1; drops <= 4; drops++) {
      say(&t, 5);
      until(&t, t.echoed == t.said);
      cut_line(&t);
      until(&t, mt_client_status_of(t.client).resumes == drops);
    }
    until(&t, t.echoed == t.said && mt_ledger_size(&t.client->core->resume.sent) == 0);
    assert_true(t.counted > 60);
    assert_int_equal(t.skipped + t.lost, 0);
    stop(&t);
  }
}

TEST(past_backlog_bytes_the_client_is_told) {
  trial t;
  start(&t, true, 20 << 10);
  stay_away(&t, 120);
  until(&t, t.lost > 0);
  assert_true(t.skipped > 0);
  stop(&t);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_arrives_once_and_in_order_both_ways),
      cmocka_unit_test(past_backlog_bytes_the_client_is_told),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
