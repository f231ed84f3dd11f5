#include "base/text.h"
#include "cli/command.h"
#include "cli/ctl/show.h"
#include "fetch/fetch.h"
#include "net/certificate.h"
#include "server/context/config.h"
#include "wire/json.h"

#include <ctype.h>
#include <libwebsockets.h>
#include <unistd.h>

/* X(name, operands, method, path, list, columns, help).
 *
 * Operands fill the path's stars in order, and the rest become members of the body, named as here
 * but in lower case. A reply's `list` is shown as a table of `columns`. */
#define ACTIONS(X)                                                                                 \
  X("status", "", "GET", "server", NULL, NULL, "the server's load, ports and limits")              \
  X("rooms", "", "GET", "rooms", "rooms",                                                          \
    "room mode version players bots tick tick_ms errors paused name", "list the rooms")            \
  X("room", " ROOM", "GET", "rooms/*", NULL, NULL, "a room's seats and settings")                  \
  X("state", " ROOM", "GET", "rooms/*/state", NULL, NULL, "its scripts' state")                    \
  X("profile", " ROOM", "GET", "rooms/*/profile", "handlers",                                      \
    "event calls ms errors overruns switched_off line file", "its handlers' calls and errors")     \
  X("open", " MODE [BOTS]", "POST", "rooms", NULL, NULL, "open a room")                            \
  X("close", " ROOM [REASON]", "DELETE", "rooms/*", NULL, NULL, "close a room")                    \
  X("pause", " ROOM", "POST", "rooms/*/pause", NULL, NULL, "stop its clock")                       \
  X("step", " ROOM [TICKS]", "POST", "rooms/*/step", NULL, NULL, "run it for a few ticks")         \
  X("resume", " ROOM", "POST", "rooms/*/resume", NULL, NULL, "let it run again")                   \
  X("bot", " ROOM [NAME]", "POST", "rooms/*/bots", NULL, NULL, "add a bot")                        \
  X("eval", " ROOM CODE", "POST", "rooms/*/eval", NULL, NULL, "run a line of Lua in it")           \
  X("set", " ROOM NAME=VALUE", "PATCH", "rooms/*/settings", "settings",                            \
    "name value default min max", "change a room's setting")                                       \
  X("set-mode", " MODE NAME=VALUE", "PATCH", "modes/*/settings", "modes", REPORT,                  \
    "change one for all of a mode's rooms")                                                        \
  X("modes", "", "GET", "modes", "modes", "mode mod version rooms stale error", "list the modes")  \
  X("reload", " [MODE]", "POST", "reload", "modes", REPORT, "reload from the disk")                \
  X("rollback", " MODE [VERSION]", "POST", "modes/*/rollback", "modes", REPORT,                    \
    "go back to an earlier version")                                                               \
  X("errors", "", "GET", "errors", "errors", "room mode rooms message recording",                  \
    "recent script errors")                                                                        \
  X("players", "", "GET", "players", "players",                                                    \
    "player room transport address round_trip_ms name", "who is connected")                        \
  X("kick", " PLAYER [REASON]", "POST", "players/*/kick", NULL, NULL, "disconnect a player")       \
  X("ban", " PLAYER [SECONDS] [REASON]", "POST", "bans", NULL, NULL,                               \
    "ban a player; 0 seconds is for ever")                                                         \
  X("ban-address", " ADDRESS [SECONDS] [REASON]", "POST", "bans", NULL, NULL, "ban an IP address") \
  X("bans", "", "GET", "bans", "bans", "target name since until reason", "list the bans")          \
  X("unban", " TARGET", "DELETE", "bans/*", NULL, NULL, "lift one, such as player:7")              \
  X("export", " PLAYER", "GET", "players/*/data", NULL, NULL, "all that is stored of a player")    \
  X("erase", " PLAYER", "DELETE", "players/*/data", NULL, NULL, "delete it")                       \
  X("backup", " PATH", "POST", "backup", NULL, NULL, "copy the database, on the server's machine") \
  X("nodes", "", "GET", "nodes", NULL, NULL, "list the nodes")                                     \
  X("drain", "", "POST", "drain", NULL, NULL, "move this node's rooms to the others")              \
  X("undrain", "", "DELETE", "drain", NULL, NULL, "let it take rooms again")

#define REPORT "mode result version rooms files stale set_aside warnings"

typedef struct action {
  const char *name, *operands, *method, *path, *list, *columns;
} action;

#define ACTION(name, operands, method, path, list, columns, help) \
  {name, operands, method, path, list, columns},
static const action actions[] = {ACTIONS(ACTION)};

/* The request */

static void append_escaped(mt_buffer *path, const char *text) {
  for (; *text; text++)
    mt_buffer_printf(path, isalnum((unsigned char)*text) ? "%c" : "%%%02X", (unsigned char)*text);
}

static json_t *absolute_path(const char *path) {
  char folder[PATH_MAX];
  return path[0] != '/' && getcwd(folder, sizeof folder) ? json_sprintf("%s/%s", folder, path)
                                                         : json_string(path);
}

static bool add_assignment(json_t *body, const char *text, mt_error *error) {
  const char *equals = strchr(text, '=');
  if (!equals)
    return mt_fail(error, "\"%s\" must read NAME=VALUE", text);
  json_t *value = json_loads(equals + 1, JSON_DECODE_ANY, NULL);
  return json_object_setn_new(body, text, (size_t)(equals - text),
                              value ? value : json_string(equals + 1)) == 0 ||
         mt_fail(error, "that is not UTF-8");
}

static bool add_member(json_t *body, mt_bytes operand, const char *text, mt_error *error) {
  char key[16] = "";
  for (size_t i = 0, size = 0; i < operand.size; i++) {
    if (!strchr("[]", operand.data[i]))
      key[size++] = (char)tolower(operand.data[i]);
  }
  if (strchr(key, '='))
    return add_assignment(body, text, error);
  json_t *value;
  if (strstr("bots ticks player seconds", key)) {
    char *end;
    long long number = strtoll(text, &end, 10);
    if (*end || end == text)
      return mt_fail(error, "%s must be a whole number, not \"%s\"", key, text);
    value = json_integer(number);
  } else {
    value = strcmp(key, "path") == 0 ? absolute_path(text) : json_string(text);
  }
  return json_object_set_new(body, key, value) == 0 || mt_fail(error, "%s is not UTF-8", key);
}

static bool fill_in(const action *chosen, const mt_call *call, mt_buffer *path, json_t *body,
                    mt_error *error) {
  const char *wanted = chosen->operands, *pattern = chosen->path;
  mt_buffer_printf(path, "/api/");
  size_t next = 1;
  for (; *wanted && next < call->operands.count; next++) {
    mt_bytes operand = mt_bytes_of(wanted + 1, strcspn(wanted + 1, " "));
    wanted += 1 + operand.size;
    const char *star = strchr(pattern, '*');
    if (star) {
      mt_buffer_append(path, pattern, (size_t)(star - pattern));
      append_escaped(path, call->operands.items[next]);
      pattern = star + 1;
    } else if (!add_member(body, operand, call->operands.items[next], error)) {
      return false;
    }
  }
  mt_buffer_printf(path, "%s", pattern);
  if (mt_call_has(call, "force"))
    json_object_set_new(body, "force", json_true());
  return (next == call->operands.count && (!*wanted || wanted[1] == '[')) ||
         mt_fail(error, "usage: moontick ctl %s%s", chosen->name, chosen->operands);
}

/* Which server. The console's link will do as a URL, and brings its token along. */

static bool apply_url(mt_config *config, const char *url, bool *tls, mt_error *error) {
  char copy[1024];
  mt_text_copy(copy, sizeof copy, mt_bytes_of_text(url));
  const char *token = strstr(url, "#token="), *scheme, *host, *path;
  if (strncmp(url, "http://", 7) != 0 && strncmp(url, "https://", 8) != 0)
    return mt_fail(error, "--url must start with http:// or https://");
  if (lws_parse_uri(copy, &scheme, &host, &config->options.http_port, &path) != 0)
    return mt_fail(error, "--url is not a URL");
  *tls = strcmp(scheme, "https") == 0;
  return mt_config_set(config, "host", host, error) &&
         (!token || mt_config_set(config, "admin-token", strchr(token, '=') + 1, error));
}

/* Fills in the request, and starts its URL. */
static bool find_server(const mt_call *call, mt_config *config, mt_fetch_request *request,
                        mt_buffer *base, mt_error *error) {
  static const char *const flags[] = {"host", "http-port", "admin-token"};
  const char *url = mt_call_text(call, "url");
  if (!mt_config_load(config, mt_call_text(call, "config"), error))
    return false;
  bool tls = config->options.tls_cert != NULL;
  if (url && !apply_url(config, url, &tls, error))
    return false;
  for (size_t i = 0; i < MT_COUNT(flags); i++) {
    const char *value = mt_call_text(call, flags[i]);
    if (value && !mt_config_set(config, flags[i], value, error))
      return false;
  }
  const char *host = config->options.host;
  request->dial = host = mt_config_is_everywhere(host) ? "127.0.0.1" : host;
  request->bearer = config->options.admin_token;
  request->authority = mt_call_text(call, "ca");
  /* The configuration has the address to dial, and the very certificate that must answer there. */
  char name[256];
  if (tls && !url) {
    if (!mt_certificate_name(config->options.tls_cert, name, sizeof name, error))
      return mt_fail(error, "%s; give the server's address with --url", error->text);
    host = name;
    request->authority = request->authority ? request->authority : config->options.tls_cert;
  }
  mt_buffer_printf(base, strchr(host, ':') ? "%s://[%s]:%d" : "%s://%s:%d", tls ? "https" : "http",
                   host, config->options.http_port);
  return request->bearer ||
         mt_fail(error, "give the server's token with --admin-token or MOONTICK_ADMIN_TOKEN, or "
                        "its console link with --url");
}

/* The reply */

static int show_reply(const mt_call *call, const action *chosen, const json_t *reply) {
  const json_t *error = json_object_get(json_object_get(reply, "error"), "message");
  const json_t *rows = chosen->list ? json_object_get(reply, chosen->list) : NULL;
  const json_t *text = json_object_get(reply, "text");
  bool failed = error || json_is_false(json_object_get(reply, "ok")) ||
                json_integer_value(json_object_get(reply, "left")) > 0; /* rooms, after a drain */
  if (mt_call_has(call, "json")) {
    json_dumpf(reply, stdout, JSON_COMPACT | JSON_ENSURE_ASCII | mt_json_precision(reply));
    putchar('\n');
  } else if (rows) {
    mt_ctl_show_table(rows, chosen->columns);
  } else if (text) {
    const json_t *printed = json_object_get(reply, "printed");
    if (json_string_length(printed) > 0)
      mt_ctl_show(stderr, printed);
    mt_ctl_show(failed ? stderr : stdout, text);
  } else if (!error && json_object_size(reply) > 0) {
    mt_ctl_show(stdout, reply);
  }
  fflush(stdout);
  if (error) {
    fputs("moontick ctl: ", stderr);
    mt_ctl_show(stderr, error);
  }
  return failed ? MT_EXIT_FAILED : MT_EXIT_DONE;
}

static int ask(const mt_call *call, const action *chosen, mt_fetch_request request, int port,
               const json_t *body) {
  char *text = json_object_size(body) > 0 ? json_dumps(body, JSON_COMPACT) : NULL;
  request.json = mt_bytes_of_text(text);
  mt_buffer bytes = {0};
  mt_error error;
  int status, exit_status;
  bool answered = mt_fetch_send(&request, &status, &bytes, &error);
  json_t *reply = answered ? json_loads(mt_buffer_text(&bytes), JSON_ALLOW_NUL, NULL) : NULL;
  if (!answered)
    exit_status =
        mt_call_fail(call, "no answer from %s port %d (%s); %s", request.dial, port, error.text,
                     strstr(error.text, "SSL") ? "if its certificate is your own, give it with --ca"
                                               : "is the server running there?");
  else if (!json_is_object(reply))
    exit_status = mt_call_fail(call, "%s port %d answered %d, but not as the API does",
                               request.dial, port, status);
  else
    exit_status = show_reply(call, chosen, reply);
  json_decref(reply);
  mt_buffer_free(&bytes);
  free(text);
  return exit_status;
}

static int run(const mt_call *call) {
  const action *chosen = NULL;
  mt_suggestion nearest = {.word = call->operands.items[0]};
  for (size_t i = 0; i < MT_COUNT(actions); i++) {
    chosen = strcmp(actions[i].name, nearest.word) == 0 ? &actions[i] : chosen;
    mt_suggestion_offer(&nearest, actions[i].name);
  }
  if (!chosen)
    return mt_call_wrong(call, "unknown action \"%s\"%s", nearest.word,
                         mt_suggestion_phrase(&nearest));

  mt_config config = {0};
  /* The token goes to the server, not to $http_proxy. */
  mt_fetch_request request = {
      .method = chosen->method, .timeout_ms = 120000, .most_bytes = SIZE_MAX, .direct = true};
  mt_buffer path = {0}, url = {0};
  json_t *body = json_object();
  mt_error error;
  bool ready = fill_in(chosen, call, &path, body, &error) &&
               find_server(call, &config, &request, &url, &error);
  mt_buffer_append(&url, path.data, path.size);
  request.url = mt_buffer_text(&url);
  int status = ready ? ask(call, chosen, request, config.options.http_port, body)
                     : mt_call_wrong(call, "%s", error.text);
  json_decref(body);
  mt_buffer_free(&path);
  mt_buffer_free(&url);
  mt_config_free(&config);
  return status;
}

static const mt_option options[] = {
    {.name = "url",
     .type = MT_OPTION_TEXT,
     .value = "URL",
     .help = "the server's address, or its console link (http://127.0.0.1:7780)"},
    {.name = "host", .type = MT_OPTION_TEXT, .value = "ADDRESS", .help = "its host alone"},
    {.name = "http-port", .type = MT_OPTION_TEXT, .value = "PORT", .help = "its port alone"},
    {.name = "admin-token",
     .type = MT_OPTION_TEXT,
     .value = "TOKEN",
     .help = "its token; or set MOONTICK_ADMIN_TOKEN"},
    {.name = "config",
     .type = MT_OPTION_TEXT,
     .value = "FILE",
     .help = "take these from the server's config file"},
    {.name = "ca",
     .type = MT_OPTION_TEXT,
     .value = "FILE",
     .help = "trust this PEM certificate for https"},
    {.name = "force", .type = MT_OPTION_FLAG, .help = "reload with no rehearsal"},
    {.name = "json", .type = MT_OPTION_FLAG, .help = "print the reply as one line of JSON"},
    {0},
};

static const char *const examples[] = {
    "moontick ctl rooms --config server.conf",
    "list the rooms of the server that this file configures",
    "moontick ctl set-mode space damage=2",
    "change a setting in every room of space",
    "moontick ctl eval k7wq2x9b '#room:players()'",
    "ask a room a question in Lua",
    NULL,
};

#define ACTION_HELP(name, operands, method, path, list, columns, help) \
  "\n  " name operands ": " help

const mt_command mt_command_ctl = {
    .name = "ctl",
    .summary = "inspect and steer a running server",
    .operands = "ACTION [OPERAND...]",
    .min_operands = 1,
    .max_operands = MT_ANY_NUMBER,
    .description = "Each action is one request to the admin API:" ACTIONS(ACTION_HELP),
    .options = options,
    .examples = examples,
    .run = run,
};
