/* How fast an edit goes live, on a real server with real clients, by way of the watcher:
 *
 *   - from saving a file of `space` to a client being told, in a room of 16;
 *   - how long that room stands still for the swap;
 *   - how long 500 rooms of `kings` take, and how late their ticks start meanwhile. */
#include "base/array.h"
#include "base/clock.h"
#include "median.h"
#include "moontick.h"
#include "moontick_client.h"
#include "system/file.h"

#include <arpa/inet.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { SAVES = 15, ROOMS = 500, SEATS = 16 };

typedef struct rig {
  char folder[64], script[PATH_MAX];
  const char *base;
  mt_server *server;
  mt_client_network *network;
  mt_client *clients[ROOMS];
  size_t count, joined, reloaded;
  int edits;
} rig;

static void require(bool condition, const char *what) {
  if (condition)
    return;
  fprintf(stderr, "reload: %s\n", what);
  exit(1);
}

/* The mode extends a bundled one, so each edit loads all of that again. */
static void save(rig *it) {
  char text[256];
  mt_error error;
  snprintf(text, sizeof text,
           "game.extend '%s'\ngame.mode { max_players = %d }\ngame.settings { edit = %d }\n",
           it->base, SEATS, it->edits++);
  require(mt_file_write(it->script, mt_bytes_of_text(text), &error), error.text);
}

static void on_message(void *context, const char *name, mt_data fields) {
  rig *it = context;
  char text[256];
  it->joined += strcmp(name, "joined") == 0;
  it->reloaded += strcmp(name, "reloaded") == 0;
  require(strcmp(name, "error") != 0,
          mt_data_text(mt_data_get(fields, "message"), text, sizeof text));
}

static void pump(rig *it) {
  mt_client_network_wait(it->network, 0.002);
  for (size_t i = 0; i < it->count; i++)
    mt_client_update(it->clients[i], mt_client_now());
}

static void play(rig *it, double seconds) {
  for (double end = mt_client_now() + seconds; mt_client_now() < end;)
    pump(it);
}

/* Returns the milliseconds that it took. */
static double await(rig *it, const size_t *counter, size_t goal) {
  double began = mt_client_now();
  while (*counter < goal) {
    require(mt_client_now() - began < 60, "timed out");
    pump(it);
  }
  return (mt_client_now() - began) * 1000;
}

static void open_rig(rig *it, const char *base, int bots, size_t rooms) {
  char why[256], mode[128];
  *it = (rig){.folder = "/tmp/moontick-bench-XXXXXX", .base = base};
  require(mkdtemp(it->folder), "no temporary folder");
  snprintf(mode, sizeof mode, "%s/edited", it->folder);
  snprintf(it->script, sizeof it->script, "%s/init.lua", mode);
  require(mt_file_make_folder(mode, NULL), "no temporary folder");
  save(it);

  mt_server_options options = mt_server_options_defaults();
  options.scripts = MT_SOURCE_DIR "/scripts";
  options.folders = (mt_texts){(const char *[]){mode}, 1};
  options.port = options.http_port = MT_PORT_ANY;
  options.bots = bots;
  options.log_level = "warn";
  options.limits.overload_percent = 100; /* the clients compete for the same cores */
  it->server = mt_server_create(&options, why, sizeof why);
  require(it->server && mt_server_start(it->server), why);
  it->network = mt_client_network_create(why, sizeof why);
  require(it->network, why);

  mt_client_options client = mt_client_options_defaults();
  client.port = mt_server_ports(it->server).enet;
  client.detail = MT_CLIENT_BLIND;
  client.network = it->network;
  client.on_message = on_message;
  client.context = it;
  while (it->count < rooms) {
    mt_client *player = it->clients[it->count++] = mt_client_create(&client, why, sizeof why);
    require(player, why);
    mt_client_join(player, &(mt_client_request){.mode = "edited", .create = bots == 0});
    if (it->count % 25 == 0 || it->count == rooms)
      await(it, &it->joined, it->count);
  }
  play(it, 2);
}

static int delete_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void close_rig(rig *it) {
  for (size_t i = 0; i < it->count; i++)
    mt_client_destroy(it->clients[i]);
  mt_client_network_destroy(it->network);
  mt_server_destroy(it->server);
  nftw(it->folder, delete_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void scrape(const rig *it, mt_buffer *page) {
  static const char request[] = "GET /metrics HTTP/1.1\r\nHost: bench\r\nConnection: close\r\n\r\n";
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)mt_server_ports(it->server).http),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
  int link = socket(AF_INET, SOCK_STREAM, 0);
  require(link >= 0 && connect(link, (struct sockaddr *)&address, sizeof address) == 0 &&
              write(link, request, sizeof request - 1) > 0,
          "can't ask for /metrics");
  char chunk[4096];
  for (ssize_t size; (size = read(link, chunk, sizeof chunk)) > 0;)
    mt_buffer_append(page, chunk, (size_t)size);
  close(link);
}

static double metric(mt_buffer *page, const char *name) {
  char line[128];
  int size = snprintf(line, sizeof line, "\nmoontick_%s ", name);
  const char *found = strstr(mt_buffer_text(page), line);
  require(found, name);
  return strtod(found + size, NULL);
}

static bool report(const char *what, double value, double target) {
  printf("%-58s %8.2f  (target: at most %g)%s\n", what, value, target,
         value <= target ? "" : "  MISSED");
  return value <= target;
}

static bool measure_one_room(rig *it) {
  double times[SAVES];
  open_rig(it, "space", SEATS, 1);
  for (size_t i = 0; i < SAVES; i++) {
    save(it);
    times[i] = await(it, &it->reloaded, i + 1);
    play(it, 0.3);
  }
  mt_buffer page = {0};
  scrape(it, &page);
  double pause =
      metric(&page, "reload_pause_seconds_sum") / metric(&page, "reload_pause_seconds_count");
  mt_buffer_free(&page);
  close_rig(it);
  bool met = report("save to live, room of 16, median ms", median_of(times, SAVES), 300);
  return report("that room's pause, mean ms", pause * 1000, 2) && met;
}

/* At 30 Hz, a tick that starts within 50 ms of its time has not let two go by. */
static double late_ticks(const rig *it) {
  mt_buffer page = {0};
  scrape(it, &page);
  double late = metric(&page, "tick_delay_seconds_count") -
                metric(&page, "tick_delay_seconds_bucket{le=\"0.05\"}") +
                metric(&page, "ticks_skipped_total");
  mt_buffer_free(&page);
  return late;
}

static bool measure_many_rooms(rig *it) {
  open_rig(it, "kings", 0, ROOMS);
  double late = -late_ticks(it);
  save(it);
  double time = await(it, &it->reloaded, ROOMS);
  late += late_ticks(it);
  close_rig(it);
  bool met = report("save to live, 500 rooms, ms", time, 3000);
  return report("ticks skipped or over 50 ms late meanwhile", late, 0) && met;
}

int main(void) {
  rig it;
  bool met = measure_one_room(&it);
  return measure_many_rooms(&it) && met ? 0 : 1;
}
