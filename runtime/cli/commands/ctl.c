#include "base/text.h"
#include "cli/command.h"
#include "cli/ctl/remote.h"
#include "cli/ctl/show.h"
#include "wire/json.h"

#include <ctype.h>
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
      mt_remote_append_escaped(path, call->operands.items[next]);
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

static int ask(const mt_call *call, const action *chosen, const mt_remote *server, const char *path,
               const json_t *body) {
  mt_error error;
  json_t *reply = mt_remote_call(server, chosen->method, path, body, &error);
  int status = reply ? show_reply(call, chosen, reply) : mt_call_fail(call, "%s", error.text);
  json_decref(reply);
  return status;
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

  mt_remote server = {.config_path = mt_call_text(call, "config"),
                      .url = mt_call_text(call, "url"),
                      .host = mt_call_text(call, "host"),
                      .http_port = mt_call_text(call, "http-port"),
                      .admin_token = mt_call_text(call, "admin-token"),
                      .authority = mt_call_text(call, "ca")};
  mt_buffer path = {0};
  json_t *body = json_object();
  mt_error error;
  int status = fill_in(chosen, call, &path, body, &error) && mt_remote_open(&server, &error)
                   ? ask(call, chosen, &server, mt_buffer_text(&path), body)
                   : mt_call_wrong(call, "%s", error.text);
  json_decref(body);
  mt_buffer_free(&path);
  mt_remote_close(&server);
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
