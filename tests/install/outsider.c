/* Embeds a server, joins it as a client, and watches bots play. Usage: outsider SCRIPTS */
#include <moontick.h>
#include <moontick_client.h>
#include <stdio.h>

static bool watch_a_match(mt_client *client) {
  mt_client_join(client, &(mt_client_request){.mode = "space"});
  for (double deadline = mt_client_now() + 30; mt_client_now() < deadline;) {
    mt_client_poll(client, 0.05);
    mt_client_player third;
    if (mt_client_status_of(client).snapshots >= 20 && mt_client_player_at(client, 2, &third))
      return true;
  }
  fprintf(stderr, "saw no match: %s\n", mt_client_status_of(client).error);
  return false;
}

int main(int argc, char **argv) {
  char why[512] = "usage: outsider SCRIPTS";
  mt_server_options serving = mt_server_options_defaults();
  serving.scripts = argv[argc - 1];
  serving.port = serving.http_port = MT_PORT_ANY;
  serving.bots = 2;
  serving.log_level = "warn";
  serving.limits = mt_limits_defaults();
  mt_server *server = argc == 2 ? mt_server_create(&serving, why, sizeof why) : NULL;

  mt_client *client = NULL;
  if (server && mt_server_start(server)) {
    mt_client_options playing = mt_client_options_defaults();
    playing.port = mt_server_ports(server).enet;
    client = mt_client_create(&playing, why, sizeof why);
  }
  if (!client)
    fprintf(stderr, "%s\n", why);
  bool seen = client && watch_a_match(client);
  mt_client_destroy(client);
  mt_server_destroy(server);
  return seen ? 0 : 1;
}
