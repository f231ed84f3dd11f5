#include "cli/command.h"
#include "server/config/config.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>

/* The server's own table parses each value, so that a flag and a config file say the same things.
 */
#define FLAG_OF_TEXT(key, what, phrase) \
  {.name = (key), .type = MT_OPTION_TEXT, .value = (what), .help = (phrase)},
#define FLAG_OF_PATH FLAG_OF_TEXT
#define FLAG_OF_INTEGER FLAG_OF_TEXT
#define FLAG_OF_SWITCH(key, what, phrase) {.name = (key), .type = MT_OPTION_FLAG, .help = (phrase)},
#define FLAG(key, member, type, min, max, what, phrase) FLAG_OF_##type(key, what, phrase)

static const mt_option options[] = {
    FLAG_OF_TEXT("config", "FILE", "read options from this file; flags win over it")          //
    MT_CONFIG_KEYS(FLAG)                                                                      //
    FLAG_OF_SWITCH("no-watch", NULL, "reload only when asked to, and show players no errors") //
    FLAG_OF_SWITCH("no-guests", NULL, "let in only players who have a token")                 //
    FLAG_OF_TEXT("set", "MODE.NAME=VALUE", "override a setting; may be repeated")             //
    FLAG_OF_TEXT("limit", "NAME=VALUE", "change a limit; may be repeated")                    //
    {0},
};

static bool set_limit(mt_config *config, const char *assignment, mt_error *error) {
  char name[64];
  int size = (int)strcspn(assignment, "=");
  snprintf(name, sizeof name, "%.*s", size, assignment);
  return assignment[size] ? mt_config_set_limit(config, name, assignment + size + 1, error)
                          : mt_fail(error, "--limit takes NAME=VALUE, as in rooms=100");
}

static bool apply_flag(mt_config *config, const mt_given *given, mt_error *error) {
  const char *name = given->option->name;
  if (strcmp(name, "config") == 0)
    return true;
  if (strcmp(name, "set") == 0)
    return mt_config_add_setting(config, given->text, error);
  if (strcmp(name, "limit") == 0)
    return set_limit(config, given->text, error);
  if (strncmp(name, "no-", 3) == 0)
    return mt_config_set(config, name + 3, "false", error);
  return mt_config_set(config, name, given->option->type == MT_OPTION_FLAG ? "true" : given->text,
                       error);
}

/* The file, then the environment, then the flags. */
static bool configure(mt_config *config, const mt_call *call, mt_error *error) {
  if (!mt_config_load(config, mt_call_text(call, "config"), error))
    return false;
  MT_EACH (given, &call->given) {
    if (!apply_flag(config, given, error))
      return false;
  }
  if (call->operands.count > 0)
    config->folders.count = 0;
  MT_EACH (folder, &call->operands) {
    if (!mt_config_add_folder(config, *folder, error))
      return false;
  }
  return mt_config_check(config, error);
}

/* These go to standard output, apart from the log, so that a program can read the ports from them.
 * A token that the operator chose is not shown: it would end up in a service's journal. */
static void print_addresses(const mt_server *server, const mt_server_options *given) {
  mt_ports ports = mt_server_ports(server);
  bool everywhere = mt_config_is_everywhere(given->host);
  const char *name = everywhere ? "127.0.0.1" : given->host;
  char host[300];
  snprintf(host, sizeof host, strchr(name, ':') ? "[%s]" : "%s", name);
  const char *scheme = given->tls_cert ? "https" : "http";
  if (ports.enet != MT_PORT_OFF)
    printf("ENet:     %s:%d\n", strchr(name, ':') ? "127.0.0.1" : host, ports.enet);
  if (ports.tcp != MT_PORT_OFF)
    printf("TCP:      %s:%d\n", host, ports.tcp);
  if (ports.http != MT_PORT_OFF) {
    printf("Play:     %s://%s:%d/\n", scheme, host, ports.http);
    printf("Console:  %s://%s:%d/console%s%s\n", scheme, host, ports.http,
           given->admin_token ? "" : "#token=",
           given->admin_token ? "" : mt_server_admin_token(server));
  }
  if (!given->data && !given->redis)
    puts("Data:     in memory only; --data DIR keeps players and matches across restarts");
  printf("Ready%s. Ctrl-C stops it.\n", everywhere ? ", on every interface" : "");
  fflush(stdout);
}

/* Every thread inherits the blocked signals, so they come to sigwait, and need no handler. */
static int serve(const mt_call *call, const mt_server_options *given) {
  sigset_t signals = mt_command_block_stop_signals();

  mt_error error;
  mt_server *server = mt_server_create(given, error.text, sizeof error.text);
  if (!server)
    return mt_call_fail(call, "%s", error.text);
  if (!mt_server_start(server)) {
    mt_server_destroy(server);
    return mt_call_fail(call, "can't start the server's thread");
  }
  print_addresses(server, given);
  int caught;
  sigwait(&signals, &caught);
  pthread_sigmask(SIG_UNBLOCK, &signals, NULL); /* a second one ends the process at once */
  mt_server_destroy(server);
  return MT_EXIT_DONE;
}

static int run(const mt_call *call) {
  mt_config config;
  mt_error error;
  char scripts[PATH_MAX];
  int status;
  if (!configure(&config, call, &error)) {
    status = mt_call_wrong(call, "%s", error.text);
  } else if (!config.options.scripts && (!mt_command_find_scripts(scripts, &error) ||
                                         !mt_config_set(&config, "scripts", scripts, &error))) {
    status = mt_call_fail(call, "%s", error.text);
  } else {
    status = serve(call, &config.options);
  }
  mt_config_free(&config);
  return status;
}

static const char *const examples[] = {
    "moontick run --bots 6",
    "serve the bundled modes, each with a room of bots",
    "moontick run tag --lag 120 --loss 5",
    "serve the mode in ./tag over a bad network",
    "moontick run modes --host 0.0.0.0 --data state --no-watch",
    "serve other machines, and keep matches across restarts",
    NULL,
};

const mt_command mt_command_run = {
    .name = "run",
    .summary = "serve modes to players, and reload them as they are edited",
    .operands = "[DIR...]",
    .max_operands = MT_ANY_NUMBER,
    .description = "Each DIR is a mode's folder, or a folder of them. With none, the bundled modes "
                   "are served. It runs until SIGINT or SIGTERM.\n"
                   "MOONTICK_ADMIN_TOKEN in the environment stands for --admin-token.",
    .options = options,
    .examples = examples,
    .run = run,
};
