/* A server on a system that refuses it things: file watches, and memory on its I/O thread. What the
 * workers and jobs allocate belongs to rooms and scripts, which have such tests of their own. */
#include "base/array.h"
#include "base/random.h"
#include "moontick.h"
#include "support/player.h"
#include "system/file.h"

#include <arpa/inet.h>
#include <jansson.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

enum { ROUNDS = 60, FAILS_ONE_IN = 40 };

static atomic_bool memory_is_short;
static atomic_int failures;
static _Thread_local mt_random *io_chance; /* set on the I/O thread alone */

static bool refuse(void) {
  bool refused = io_chance && memory_is_short && mt_random_below(io_chance, FAILS_ONE_IN) == 0;
  failures += refused;
  return refused;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *old, size_t size);
char *__real_strdup(const char *text);

void *__wrap_malloc(size_t size) {
  return refuse() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
  return refuse() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
  return refuse() ? NULL : __real_realloc(old, size);
}

char *__wrap_strdup(const char *text) {
  return refuse() ? NULL : __real_strdup(text);
}

int __wrap_uv_fs_event_start(uv_fs_event_t *watch, uv_fs_event_cb callback, const char *path,
                             unsigned flags) {
  (void)watch, (void)callback, (void)path, (void)flags;
  return UV_ENOSPC;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp)

typedef struct rig {
  char folder[64], script[128];
  mt_server *server;
  uv_thread_t thread;
  atomic_int polling_notes;
  int edits;
} rig;

static void edit(rig *it) {
  char text[128];
  mt_error error;
  snprintf(text, sizeof text, "game.mode {}\ngame.settings { edit = %d, other = 1 }", it->edits++);
  assert_ok(mt_file_write(it->script, mt_bytes_of_text(text), &error), error);
}

static void note(void *context, int level, const char *source, const char *text) {
  (void)level, (void)source;
  ((rig *)context)->polling_notes += strstr(text, "so polling") != NULL;
}

static void serve(void *server) {
  mt_random chance = {1};
  io_chance = &chance;
  mt_server_run(server);
  io_chance = NULL;
}

static const char *mode_of(const rig *it) {
  return strrchr(it->folder, '/') + 1;
}

static void open_rig(rig *it) {
  char why[256];
  *it = (rig){.folder = "/tmp/moontick-test-XXXXXX"};
  assert_non_null(mkdtemp(it->folder));
  snprintf(it->script, sizeof it->script, "%s/init.lua", it->folder);
  edit(it);
  mt_server_options options = mt_server_options_defaults();
  options.folders = (mt_texts){(const char *[]){it->folder}, 1};
  options.port = options.http_port = options.tcp_port = MT_PORT_ANY;
  options.admin_token = "token";
  options.limits.seat_hold_ms = options.limits.empty_room_ms = 0;
  options.limits.overload_percent = 100;
  options.log = note;
  options.log_context = it;
  it->server = mt_server_create(&options, why, sizeof why);
  if (!it->server)
    fail_msg("%s", why);
  assert_int_equal(uv_thread_create(&it->thread, serve, it->server), 0);
}

static void close_rig(rig *it) {
  mt_server_stop(it->server);
  uv_thread_join(&it->thread);
  mt_server_destroy(it->server);
  assert_int_equal(unlink(it->script) + rmdir(it->folder), 0);
}

static void assert_an_edit_goes_live(rig *it) {
  mt_test_party party = {0};
  mt_test_player *ann =
      mt_test_party_join(&party, mt_server_ports(it->server).enet, "ann", mode_of(it));
  edit(it);
  mt_test_until(&party, mt_test_received(ann, "reloaded", NULL) > 0);
  mt_test_party_free(&party);
}

TEST(with_no_watches_it_says_so_once_and_polls) {
  rig it;
  open_rig(&it);
  assert_an_edit_goes_live(&it);
  assert_an_edit_goes_live(&it);
  close_rig(&it);
  assert_int_equal(it.polling_notes, 1);
}

/* Any answer will do, or a closed connection, but not silence. */
static void call(const rig *it, const char *method, const char *path, const char *body) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)mt_server_ports(it->server).http),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
  struct pollfd link = {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0};
  assert_int_equal(connect(link.fd, (struct sockaddr *)&address, sizeof address), 0);
  dprintf(link.fd, "%s %s HTTP/1.1\r\nAuthorization: Bearer token\r\nContent-Length: %zu\r\n\r\n%s",
          method, path, strlen(body), body);
  if (poll(&link, 1, 30000) != 1)
    fail_msg("%s %s was never answered", method, path);
  close(link.fd);
}

static void steer(const rig *it, const char *room) {
  static const char *const calls[][3] = {
      {"GET", "", ""},
      {"GET", "/view", ""},
      {"PATCH", "/settings", "{\"other\": 2}"},
      {"POST", "/eval", "{\"code\": \"1\"}"},
  };
  for (size_t i = 0; i < MT_COUNT(calls); i++) {
    char path[64];
    snprintf(path, sizeof path, "/api/rooms/%s%s", room, calls[i][1]);
    call(it, calls[i][0], path, calls[i][2]);
  }
}

static bool is_settled(const mt_test_player *player) {
  mt_client_state state = mt_test_status(player).state;
  return state == MT_CLIENT_PLAYING || state == MT_CLIENT_CLOSED ||
         mt_test_received(player, "error", NULL) > 0;
}

TEST(short_of_memory_it_answers_every_request_and_recovers) {
  rig it;
  open_rig(&it);
  mt_client_options options = mt_client_options_defaults();
  options.port = mt_server_ports(it.server).tcp;
  options.tcp = true;
  options.resume_seconds = 0;
  memory_is_short = true;
  for (int round = 0; round < ROUNDS; round++) {
    mt_test_party party = {0};
    mt_test_player *player = mt_test_party_add(&party, options);
    mt_client_join(player->client, &(mt_client_request){.mode = mode_of(&it), .create = round % 2});
    mt_test_until(&party, is_settled(player));
    edit(&it);
    call(&it, "POST", "/api/reload", "");
    call(&it, "GET", "/api/modes", "");
    if (round % 4 == 0)
      steer(&it, mt_test_status(player).room);
    mt_test_party_free(&party);
  }
  memory_is_short = false;
  assert_true(failures > ROUNDS);
  assert_an_edit_goes_live(&it);
  close_rig(&it);
}

int main(void) {
  signal(SIGPIPE, SIG_IGN);
  json_set_alloc_funcs(__wrap_malloc, free);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(with_no_watches_it_says_so_once_and_polls),
      cmocka_unit_test(short_of_memory_it_answers_every_request_and_recovers),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
