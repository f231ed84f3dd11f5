/* A listen server: one player's program hosts `kings` on a background thread, and joins it over
 * localhost like everyone else. The game is played in words here, where yours would draw it.
 *
 *     listen_server SCRIPTS [LISTEN_ADDRESS [PORT]]
 *
 * SCRIPTS is Moontick's scripts folder, the one with lib/ and game/. */
#include <moontick.h>
#include <moontick_client.h>

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { DEFAULT_PORT = 7777, LINE_SIZE = 256 };

typedef struct game {
  const char *scripts, *listen_address;
  int port;
  mt_server *server; /* only if this player is the host */
  mt_client *client;
} game;

static const char *player_name(const mt_client *client, double id) {
  mt_client_player player;
  for (size_t i = 0; mt_client_player_at(client, i, &player); i++) {
    if (player.id == id)
      return player.name;
  }
  return "someone";
}

/* Other players wrote some of this text, so it must not be able to steer the terminal. */
static void print_text(const char *text) {
  for (; *text; text++)
    putchar((unsigned char)*text < ' ' || *text == 0x7f ? '?' : *text);
}

static void on_message(void *context, const char *name, mt_data fields) {
  const game *self = context;
  char text[LINE_SIZE];
  if (strcmp(name, "joined") == 0) {
    puts("You are in. Commands: look, north, south, east, west, home, mine, say TEXT, quit.");
  } else if (strcmp(name, "said") == 0) {
    print_text(player_name(self->client, mt_data_number(mt_data_get(fields, "who"), 0)));
    fputs(": ", stdout);
    print_text(mt_data_text(mt_data_get(fields, "text"), text, sizeof text));
    putchar('\n');
  } else if (strcmp(name, "refused") == 0 || strcmp(name, "error") == 0) {
    print_text(
        mt_data_text(mt_data_get(fields, *name == 'r' ? "reason" : "message"), text, sizeof text));
    putchar('\n');
  }
}

/* The lobby */

static void join(game *self, const char *host, int port) {
  char why[LINE_SIZE];
  const char *name = getenv("USER");
  mt_client_options options = mt_client_options_defaults();
  options.host = host;
  options.port = port;
  options.name = name ? name : "King";
  options.resume_seconds = 3;
  options.on_message = on_message;
  options.context = self;
  self->client = mt_client_create(&options, why, sizeof why);
  if (self->client)
    mt_client_join(self->client, &(mt_client_request){.mode = "kings"});
  else
    printf("Can't join: %s\n", why);
}

static void create(game *self) {
  char folder[4096], why[LINE_SIZE];
  snprintf(folder, sizeof folder, "%s/game/kings", self->scripts);
  mt_server_options options = mt_server_options_defaults();
  options.scripts = self->scripts;
  options.folders = (mt_texts){(const char *[]){folder}, 1};
  options.host = self->listen_address;
  options.port = self->port;
  options.http_port = MT_PORT_OFF;
  options.watch = false;
  options.log_level = "warn";
  self->server = mt_server_create(&options, why, sizeof why);
  if (!self->server || !mt_server_start(self->server)) {
    printf("Can't host: %s\n", self->server ? "no thread for the server" : why);
    mt_server_destroy(self->server);
    self->server = NULL;
    return;
  }
  int port = mt_server_ports(self->server).enet;
  bool everywhere = strcmp(self->listen_address, "0.0.0.0") == 0;
  printf("Listening on %s, port %d.\n",
         everywhere ? "all interfaces: anyone who can reach this machine may join"
                    : self->listen_address,
         port);
  join(self, everywhere ? "127.0.0.1" : self->listen_address, port);
}

static void lobby_command(game *self, char *line) {
  char *colon = strchr(line, ':');
  if (colon)
    *colon = '\0';
  if (strcmp(line, "create") == 0)
    create(self);
  else if (strncmp(line, "join ", 5) == 0)
    join(self, line + 5, colon ? (int)strtol(colon + 1, NULL, 10) : DEFAULT_PORT);
  else
    puts("Type create, join ADDRESS[:PORT] or quit.");
}

/* The match */

static void look(const game *self) {
  mt_client_entity entity;
  for (size_t i = 0; mt_client_entity_at(self->client, i, &entity); i++) {
    printf("%s at %.0f, %.0f", entity.kind, entity.position[0], entity.position[1]);
    if (entity.owner) {
      fputs(" of ", stdout);
      print_text(player_name(self->client, entity.owner));
    }
    putchar('\n');
  }
}

static void build(const game *self, const char *packet) {
  mt_client_entity king;
  char fields[LINE_SIZE];
  if (!mt_client_entity_of(self->client, mt_client_status_of(self->client).avatar, &king))
    return;
  snprintf(fields, sizeof fields, "{\"at\": [%.2f, %.2f, 0]}", king.position[0], king.position[1]);
  mt_client_send(self->client, packet, fields);
}

static void say(const game *self, const char *text) {
  char fields[2 * LINE_SIZE + 16] = "{\"text\": \"";
  size_t size = strlen(fields);
  for (; *text; text++) {
    if (*text == '"' || *text == '\\')
      fields[size++] = '\\';
    fields[size++] = *text;
  }
  memcpy(fields + size, "\"}", 3);
  mt_client_send(self->client, "say", fields);
}

static void match_command(const game *self, const char *line) {
  if (strcmp(line, "look") == 0) {
    look(self);
  } else if (strcmp(line, "home") == 0 || strcmp(line, "mine") == 0) {
    build(self, *line == 'h' ? "build_home" : "build_mine");
  } else if (strncmp(line, "say ", 4) == 0) {
    say(self, line + 4);
  } else { /* anything but a direction stops the king */
    double x = (strcmp(line, "east") == 0) - (strcmp(line, "west") == 0);
    double y = (strcmp(line, "north") == 0) - (strcmp(line, "south") == 0);
    mt_client_steer(self->client, &(mt_client_controls){.move = {x, y, 0}});
  }
}

/* One frame. False when the game is over. */
static bool frame(game *self) {
  if (self->client) {
    mt_client_poll(self->client, 1.0 / 60);
    mt_client_status status = mt_client_status_of(self->client);
    if (status.state == MT_CLIENT_CLOSED) {
      printf("The game is over: %s\n", status.error);
      return false;
    }
  }
  struct pollfd keyboard = {.fd = STDIN_FILENO, .events = POLLIN};
  if (poll(&keyboard, 1, self->client ? 0 : -1) <= 0)
    return true;
  char line[LINE_SIZE];
  if (!fgets(line, sizeof line, stdin))
    return false;
  line[strcspn(line, "\r\n")] = '\0';
  if (strcmp(line, "quit") == 0)
    return false;
  if (self->client)
    match_command(self, line);
  else
    lobby_command(self, line);
  return true;
}

int main(int count, char **arguments) {
  if (count < 2 || count > 4) {
    fputs("usage: listen_server SCRIPTS [LISTEN_ADDRESS [PORT]]\n", stderr);
    return 2;
  }
  game self = {.scripts = arguments[1],
               .listen_address = count > 2 ? arguments[2] : "0.0.0.0",
               .port = count > 3 ? (int)strtol(arguments[3], NULL, 10) : DEFAULT_PORT};
  setvbuf(stdin, NULL, _IONBF, 0); /* poll can't see lines that stdio has read ahead */
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("create: host a game, listening on %s\njoin ADDRESS[:PORT]: join a friend's\n",
         count > 2 ? self.listen_address : "all interfaces");
  while (frame(&self))
    continue;
  mt_client_destroy(self.client);
  mt_server_destroy(self.server);
  return 0;
}
