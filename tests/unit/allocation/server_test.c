/* Fails each allocation of a whole server in turn, with its store and its cluster. Threads number
 * allocations differently in each run, so here they go by the calls that lead to them: each round
 * fails the first one that has not failed yet. The server must then serve as before, and in the end
 * all memory must be back. Lua's own allocations are left to room_test.c. */
#include "base/array.h"
#include "base/hash.h"
#include "moontick.h"
#include "support/player.h"
#include "support/store_rig.h"
#include "system/file.h"
#include "tracked.h"
#include "vm/vm.h"

#include <arpa/inet.h>
#include <errno.h>
#include <execinfo.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

enum {
  CALLS_TOLD_APART = 4, /* with three, the sanitized build finds barely 20 more on Redis */
  OWN_FRAMES = 8,       /* at most: inlining takes some away, and a sanitizer adds its own */
};

/* A failure may leave a request unanswered, so nothing is awaited for longer than this after it. */
#define GRACE_SECONDS 0.05

static const char MODE[] =
    "game.mode { tick_rate = 240 }\n"
    "game.settings { edition = %d }\n"
    "game.entity('hero', { mover = 'walk', speed = 9 })\n"
    "game.packet('earn', { from = 'client' })\n"
    "game.packet('paid', { from = 'server' })\n"
    "game.on('join', function(player) player.avatar = room:spawn('hero') end)\n"
    "game.on('leave', function() room:close() end)\n"
    "game.on_packet('earn', function(player)\n"
    "  player.profile.gold = (player.profile.gold or 0) + 1\n"
    "  room:submit('gold', player, player.profile.gold)\n"
    "  player:send('paid')\n"
    "end)\n";

static struct {
  enum { QUIET, FINDING_LUA, ARMED } state;
  mt_table lua, failed; /* callers, and chains of calls */
  _Atomic double failed_at;
} heap;

static _Thread_local bool is_test_itself;

static bool refuses(const void *caller) {
  if (heap.state == FINDING_LUA && heap.lua.count < 64)
    mt_table_put(&heap.lua, (uintptr_t)caller)->number++;
  const mt_slot *known = mt_table_find(&heap.lua, (uintptr_t)caller);
  if (heap.state != ARMED || is_test_itself || (known && known->number > 1))
    return false;
  void *frames[OWN_FRAMES + CALLS_TOLD_APART] = {0};
  backtrace(frames, MT_COUNT(frames));
  size_t first = 0;
  while (frames[first] != caller) {
    if (++first > OWN_FRAMES)
      abort(); /* cmocka can't fail a test from the server's threads */
  }
  uint64_t chain = mt_hash(mt_bytes_of(frames + first, CALLS_TOLD_APART * sizeof *frames)) | 1;
  if (mt_table_find(&heap.failed, chain))
    return false;
  mt_table_put(&heap.failed, chain);
  heap.state = QUIET;
  heap.failed_at = mt_client_now();
  return true;
}

static void set_state(int state) {
  pthread_mutex_lock(&heap_lock);
  heap.state = state;
  pthread_mutex_unlock(&heap_lock);
}

static void arm(void) {
  heap.failed_at = 0;
  set_state(ARMED);
}

/* Whether the round got as far as a failure. */
static bool disarm(void) {
  set_state(QUIET);
  return atomic_exchange(&heap.failed_at, 0) != 0;
}

/* Lua's allocator is the only place that a bare VM asks from more than once. */
static int find_lua(void **state) {
  (void)state;
  is_test_itself = true;
  set_state(FINDING_LUA);
  mt_vm_destroy(mt_vm_create(NULL, NULL));
  set_state(QUIET);
  return 0;
}

typedef struct scene {
  mt_store_rig *rig;
  char mode[128], script[160];
  int edition;
  uint32_t hold_ms; /* of seats and empty rooms */
  mt_server *server;
  mt_test_party party;
} scene;

static void write_mode(scene *it) {
  char text[sizeof MODE + 16];
  snprintf(text, sizeof text, MODE, it->edition++);
  assert_ok(mt_file_write(it->script, mt_bytes_of_text(text), &it->rig->error), it->rig->error);
}

static scene set_scene(mt_store_rig *rig, uint32_t hold_ms) {
  scene it = {.rig = rig, .hold_ms = hold_ms};
  mt_store_rig_close(rig); /* only its folder and its Redis are wanted */
  snprintf(it.mode, sizeof it.mode, "%s/bank", rig->folder);
  snprintf(it.script, sizeof it.script, "%s/init.lua", it.mode);
  assert_true(mt_file_make_folder(it.mode, NULL));
  write_mode(&it);
  return it;
}

static void drop_line(void *context, int level, const char *source, const char *text) {
  (void)context, (void)level, (void)source, (void)text;
}

static bool start(scene *it) {
  mt_server_options options = mt_server_options_defaults();
  options.folders = (mt_texts){(const char *[]){it->mode}, 1};
  options.port = options.http_port = options.tcp_port = MT_PORT_ANY;
  options.data = it->rig->options.folder;
  options.redis = it->rig->options.redis;
  options.admin_token = "token";
  options.watch = false;
  options.log = drop_line;
  options.limits.overload_percent = 100;
  options.limits.tick_cpu_ms = 1000;
  options.limits.seat_hold_ms = options.limits.empty_room_ms = it->hold_ms;
  is_test_itself = false;
  it->server = mt_server_create(&options, it->rig->error.text, sizeof it->rig->error.text);
  is_test_itself = true;
  return it->server && mt_server_start(it->server);
}

static bool has_given_up(void) {
  return heap.failed_at != 0 && mt_client_now() > heap.failed_at + GRACE_SECONDS;
}

static bool receives(scene *it, const mt_test_player *player, const char *name) {
  mt_test_until(&it->party, mt_test_received(player, name, NULL) > 0 || has_given_up() ||
                                *mt_test_status(player).error);
  return mt_test_received(player, name, NULL) > 0;
}

/* Gives the whole answer, until the next call; "" if none came. */
static const char *ask_api(const scene *it, const char *request) {
  static char answer[16 << 10];
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)mt_server_ports(it->server).http),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int link = socket(AF_INET, SOCK_STREAM, 0);
  assert_true(link >= 0 && connect(link, (struct sockaddr *)&address, sizeof address) == 0);
  setsockopt(link, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60},
             sizeof(struct timeval));
  int size = snprintf(answer, sizeof answer,
                      "%s HTTP/1.1\r\nHost: test\r\nAuthorization: Bearer token\r\n\r\n", request);
  send(link, answer, (size_t)size, MSG_NOSIGNAL);
  ssize_t received = recv(link, answer, sizeof answer - 1, MSG_WAITALL);
  assert_false(received < 0 && errno == EAGAIN);
  answer[received > 0 ? received : 0] = '\0';
  close(link);
  return answer;
}

static mt_test_player *add_player(scene *it, bool tcp) {
  mt_client_options options = mt_client_options_defaults();
  options.tcp = tcp;
  options.port = tcp ? mt_server_ports(it->server).tcp : mt_server_ports(it->server).enet;
  return mt_test_party_add(&it->party, options);
}

static bool joins_and_earns(scene *it, mt_test_player *player) {
  mt_client_join(player->client, &(mt_client_request){.mode = "bank", .create = true});
  if (!receives(it, player, "joined"))
    return false;
  mt_client_steer(player->client, &(mt_client_controls){.move = {1}});
  mt_client_send(player->client, "earn", "{}");
  return receives(it, player, "paid");
}

static bool reloads(scene *it, const mt_test_player *player) {
  write_mode(it);
  return strstr(ask_api(it, "POST /api/reload"), "\"ok\":true") && receives(it, player, "reloaded");
}

static bool plays_through(scene *it, bool tcp) {
  mt_test_player *player = add_player(it, tcp);
  bool played = joins_and_earns(it, player) && reloads(it, player);
  if (mt_test_received(player, "joined", NULL) > 0)
    mt_client_leave(player->client);
  played = played && receives(it, player, "left");
  mt_test_party_free(&it->party);
  return played;
}

TEST(a_join_ticks_and_a_reload) {
  scene it = set_scene(*state, 1);
  size_t live = live_blocks.count, before = heap.failed.count;
  assert_ok(start(&it), it.rig->error);
  for (int round = 0, clean = 0; clean < 2; round++) {
    arm();
    bool played = plays_through(&it, round % 2);
    clean = disarm() || !played ? 0 : clean + 1;
    /* A node refuses joins from a beat that failed until the next. */
    for (double deadline = mt_client_now() + 30; !played; played = plays_through(&it, round % 2))
      if (mt_client_now() > deadline)
        fail_msg("the server doesn't serve after round %d", round);
  }
  mt_server_destroy(it.server);
  assert_int_equal(live_blocks.count, live);
  print_message("%zu allocations failed in turn\n", heap.failed.count - before);
  assert_true(heap.failed.count > before + 20);
}

/* A room that was saved comes back or is set aside. It is never just left for a later start. */
TEST(a_start_a_restore_and_a_stop) {
  scene it = set_scene(*state, 600000);
  size_t live = live_blocks.count, before = heap.failed.count;
  char room[64] = "";
  for (bool reached = true; reached;) {
    if (!room[0]) {
      assert_ok(start(&it), it.rig->error);
      mt_test_player *player = add_player(&it, true);
      assert_true(joins_and_earns(&it, player));
      snprintf(room, sizeof room, "%s", mt_test_status(player).room);
      mt_server_destroy(it.server);
      mt_test_party_free(&it.party);
    }
    arm();
    if (start(&it)) {
      ask_api(&it, "GET /api/rooms"); /* which waits for the restoring */
      reached = disarm();
      if (!strstr(ask_api(&it, "GET /api/rooms"), room)) {
        assert_contains(ask_api(&it, "GET /api/set-aside"), room);
        room[0] = '\0';
      }
      if (!reached)
        arm();
    } else {
      assert_true(it.rig->error.text[0]);
      reached = false;
    }
    mt_server_destroy(it.server);
    reached |= disarm();
    assert_int_equal(live_blocks.count, live);
  }
  print_message("%zu allocations failed in turn\n", heap.failed.count - before);
  assert_true(heap.failed.count > before + 20);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(a_join_ticks_and_a_reload, mt_store_rig_on_disk,
                                      mt_store_rig_destroy),
      {"the_same_on_redis", a_join_ticks_and_a_reload, mt_store_rig_on_redis, mt_store_rig_destroy,
       NULL},
      cmocka_unit_test_setup_teardown(a_start_a_restore_and_a_stop, mt_store_rig_on_disk,
                                      mt_store_rig_destroy),
  };
  return cmocka_run_group_tests(tests, find_lua, NULL);
}
