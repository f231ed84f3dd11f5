/* The visit that visit.py describes: visit enet|tcp PORT KEY TOKEN. Then another client of the same
 * player sends a note and is destroyed at once. */
#include "moontick_client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void wait_for(mt_client *client, mt_client_state state) {
  while (mt_client_status_of(client).state != state)
    mt_client_poll(client, 0.01);
}

static void join(mt_client *client) {
  mt_client_join(client, &(mt_client_request){.mode = "hills"});
  while (!mt_client_map(client).packed || !mt_client_status_of(client).avatar)
    mt_client_poll(client, 0.01);
}

static const char *token;

static const char *newest_token(void *context) {
  (void)context;
  return token;
}

int main(int count, char **arguments) {
  if (count != 5)
    return 2;
  setvbuf(stdout, NULL, _IOLBF, 0);
  mt_client_options options = mt_client_options_defaults();
  options.tcp = strcmp(arguments[1], "tcp") == 0;
  options.port = (int)strtol(arguments[2], NULL, 10);
  options.key = arguments[3];
  options.token = "long expired";
  options.fresh_token = newest_token;
  token = arguments[4];
  mt_client *client = mt_client_create(&options, NULL, 0);
  join(client);
  mt_data heights = mt_data_get(mt_client_map(client), "heights");
  printf("heights %zu\n", mt_data_count(mt_data_get(heights, "values")));
  mt_client_send(client, "note", "{\"text\": \"goodbye\"}");
  mt_client_leave(client);
  wait_for(client, MT_CLIENT_LOBBY);

  join(client);
  printf("kick %u\n", mt_client_status_of(client).player);
  wait_for(client, MT_CLIENT_CLOSED);
  printf("closed %s\n", mt_client_status_of(client).key);
  mt_client_destroy(client);

  client = mt_client_create(&options, NULL, 0);
  join(client);
  mt_client_send(client, "note", "{\"text\": \"last words\"}");
  mt_client_destroy(client);
  return 0;
}
