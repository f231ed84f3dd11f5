/* A real server on loopback. The first byte picks a route, which gets the rest as its argument and
 * its body and must answer with JSON; or it has the rest sent as it is, with no admin token.
 * Backups are left out, since they write wherever they are told to. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "moontick.h"
#include "wire/json.h"

static const char *const routes[] = {
    "GET server",
    "GET rooms",
    "POST rooms",
    "GET rooms/*",
    "DELETE rooms/*",
    "GET rooms/*/state",
    "GET rooms/*/profile",
    "POST rooms/*/pause",
    "POST rooms/*/resume",
    "POST rooms/*/step",
    "POST rooms/*/bots",
    "POST rooms/*/kick",
    "POST rooms/*/eval",
    "PATCH rooms/*/settings",
    "GET modes",
    "PATCH modes/*/settings",
    "POST modes/*/rollback",
    "POST reload",
    "GET players",
    "GET players/*/data",
    "DELETE players/*/data",
    "GET bans",
    "POST bans",
    "DELETE bans/*",
    "GET leaderboards/*",
    "GET set-aside",
    "DELETE set-aside/*",
    "GET errors",
};

static mt_server *server;

static void ignore_line(void *context, int level, const char *source, const char *text) {
  (void)context, (void)level, (void)source, (void)text;
}

static void stop(void) {
  mt_server_destroy(server);
}

static void start(void) {
  static const char *const folders[] = {MT_SOURCE_DIR "/tests/fixtures/relic"};
  mt_server_options options = mt_server_options_defaults();
  options.folders = (mt_texts){folders, 1};
  options.port = MT_PORT_OFF;
  options.http_port = 0;
  options.watch = false;
  options.bots = 1;
  options.admin_token = "fuzz";
  options.trusted_proxy = "127.0.0.1";
  options.log = ignore_line;
  options.limits.rooms = 4;
  server = mt_server_create(&options, NULL, 0);
  if (!server || !mt_server_start(server))
    abort();
  atexit(stop);
}

/* With no `reply`, it hangs up at once. */
static void exchange(mt_bytes request, mt_buffer *reply) {
  struct sockaddr_in address = {.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)mt_server_ports(server).http),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
  int fd = socket(AF_INET, SOCK_STREAM, 0);
  /* libFuzzer's alarm interrupts these. */
  if (fd < 0 || TEMP_FAILURE_RETRY(connect(fd, (struct sockaddr *)&address, sizeof address)) != 0)
    abort();
  send(fd, request.data, request.size, MSG_NOSIGNAL);
  char part[4096];
  for (ssize_t size; reply && (size = TEMP_FAILURE_RETRY(recv(fd, part, sizeof part, 0))) > 0;)
    mt_buffer_append(reply, part, (size_t)size);
  close(fd);
}

/* Appends the body of the answer. */
static void call(const char *route, mt_bytes argument, mt_bytes body, mt_buffer *answer) {
  mt_buffer request = {0}, reply = {0};
  mt_buffer_printf(&request, "%.*s /api/", (int)strcspn(route, " "), route);
  for (const char *at = strchr(route, ' ') + 1; *at; at++) {
    for (size_t i = 0; *at == '*' && i < argument.size; i++)
      mt_buffer_printf(&request, "%%%02x", argument.data[i]);
    if (*at != '*')
      mt_buffer_u8(&request, (uint8_t)*at);
  }
  mt_buffer_printf(&request,
                   " HTTP/1.1\r\nAuthorization: Bearer fuzz\r\nContent-Length: %zu\r\n\r\n",
                   body.size);
  mt_buffer_append(&request, body.data, body.size);
  exchange(mt_buffer_bytes(&request), &reply);
  const char *start = strstr(mt_buffer_text(&reply), "\r\n\r\n");
  mt_buffer_printf(answer, "%s", start ? start + 4 : "");
  mt_buffer_free(&request);
  mt_buffer_free(&reply);
}

/* Something that exists, so that a route gets past its first check. */
static void append_usual_argument(const char *route, mt_buffer *out) {
  mt_buffer rooms = {0};
  if (strstr(route, "rooms/"))
    call("GET rooms", (mt_bytes){0}, (mt_bytes){0}, &rooms);
  const char *room = strstr(mt_buffer_text(&rooms), "\"room\":\"");
  mt_buffer_printf(out, "%.8s", room ? room + 8 : strstr(route, "players") ? "1" : "relic");
  mt_buffer_free(&rooms);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  enum { LONGEST_ARGUMENT = 200 };
  if (!server)
    start();
  if (size == 0)
    return 0;
  mt_bytes rest = mt_bytes_of(data + 1, size - 1);
  if (data[0] >= 0xc0) {
    exchange(rest, NULL);
    return 0;
  }
  const char *route = routes[data[0] % 0x40 % MT_COUNT(routes)];
  mt_buffer argument = {0}, answer = {0};
  for (size_t i = 0; data[0] >= 0x80 && i < rest.size && i < LONGEST_ARGUMENT; i++) {
    if (rest.data[i] >= ' ' && !strchr("/.\x7f", rest.data[i])) /* those would change the route */
      mt_buffer_u8(&argument, rest.data[i]);
  }
  if (argument.size == 0)
    append_usual_argument(route, &argument);
  call(route, mt_buffer_bytes(&argument), rest, &answer);
  json_t *json = json_loads(mt_buffer_text(&answer), JSON_ALLOW_NUL, NULL);
  if (!json_is_object(json))
    abort();
  json_decref(json);
  mt_buffer_free(&argument);
  mt_buffer_free(&answer);
  return 0;
}
