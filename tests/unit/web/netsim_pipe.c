/* The server and the link of support/netsim.h, for a client in another process. It takes a command
 * a line, with bytes in hex:
 *
 *   load LUA, eval LUA       as mt_netsim_load and mt_netsim_eval
 *   folder PATH              loads the mode that is there
 *   reliable MESSAGE, unreliable MESSAGE
 *   frame                    lets 7 ms pass, and prints a line of the messages that have arrived
 *
 * With the argument `clean`, the link has the same lag but no jitter and no loss. With `faults`, an
 * error in the scripts doesn't end it. */
#include "base/clock.h"
#include "modes/bundle.h"
#include "support/netsim.h"

#include <sodium.h>
#include <stdio.h>

static void print_arrivals(mt_netsim_peer *peer) {
  for (mt_delayed_message delayed; mt_link_take(&peer->down, peer->sim->now, &delayed);) {
    for (size_t i = 0; i < delayed.message.size; i++)
      printf("%02x", delayed.message.data[i]);
    putchar(' ');
  }
  putchar('\n');
  fflush(stdout);
}

static void load_folder(mt_netsim *sim, const char *path) {
  mt_error error;
  mt_script_set_options options = {.folders = &path, .folder_count = 1, .limits = &sim->limits};
  mt_script_set *set = mt_script_set_scan(&options, &error);
  assert_ok(set, error);
  mt_bundle *bundle = mt_bundle_create(set, strrchr(path, '/') + 1, NULL, 0, &error);
  assert_ok(bundle, error);
  mt_script_set_release(set);
  mt_netsim_load_bundle(sim, 0, bundle);
}

static void obey(mt_netsim_peer *peer, const char *command, char *hex) {
  mt_netsim *sim = peer->sim;
  size_t size;
  assert_int_equal(sodium_hex2bin((uint8_t *)hex, strlen(hex), hex, strlen(hex), NULL, &size, NULL),
                   0);
  hex[size] = '\0';
  if (strcmp(command, "load") == 0) {
    mt_netsim_load(sim, 0, hex);
  } else if (strcmp(command, "folder") == 0) {
    load_folder(sim, hex);
  } else if (strcmp(command, "eval") == 0) {
    mt_netsim_eval(sim, 0, hex);
  } else if (strcmp(command, "frame") == 0) {
    mt_netsim_run(sim, 0.007);
    print_arrivals(peer);
  } else {
    mt_delivery delivery = strcmp(command, "reliable") == 0 ? MT_RELIABLE : MT_UNRELIABLE;
    assert_true(mt_link_send(&peer->up, sim->now, delivery, mt_bytes_of(hex, size)));
  }
}

int main(int count, char **arguments) {
  mt_netsim *sim = mt_netsim_create(1);
  for (int i = 1; i < count; i++) {
    if (strcmp(arguments[i], "clean") == 0)
      sim->link = (mt_link_options){.delay = sim->link.delay};
    sim->expects_faults |= strcmp(arguments[i], "faults") == 0;
  }
  mt_netsim_peer *peer = &sim->peers[sim->peer_count++];
  *peer = (mt_netsim_peer){.sim = sim, .id = 1, .frame_at = INT64_MAX, .connected = true};
  peer->up = mt_link_of(sim->link);
  sim->link.seed++;
  peer->down = mt_link_of(sim->link);

  char *line = NULL;
  for (size_t capacity = 0; getline(&line, &capacity, stdin) > 0;) {
    char *rest = line;
    const char *command = strsep(&rest, " ");
    obey(peer, command, strsep(&rest, "\n"));
  }
  free(line);
  mt_netsim_destroy(sim);
  return 0;
}
