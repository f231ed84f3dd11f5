#include "cli/command.h"
#include "cli/data_folder.h"
#include "server/context/config.h"
#include "server/tools.h"
#include "system/file.h"
#include "system/line_writer.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

/* The server's own table parses each value, so that a flag and a config file say the same things.
 */
#define FLAG_OF_TEXT(key, what, phrase) \
  {.name = (key), .type = MT_OPTION_TEXT, .value = (what), .help = (phrase)},
#define FLAG_OF_PATH FLAG_OF_TEXT
#define FLAG_OF_LIST FLAG_OF_TEXT
#define FLAG_OF_LINES FLAG_OF_TEXT
#define FLAG_OF_INTEGER FLAG_OF_TEXT
#define FLAG_OF_SWITCH(key, what, phrase) {.name = (key), .type = MT_OPTION_FLAG, .help = (phrase)},
#define FLAG(key, member, type, min, max, what, phrase) FLAG_OF_##type(key, what, phrase)

static const mt_option options[] = {
    FLAG_OF_TEXT("config", "FILE", "read options from this file; flags win over it")          //
    MT_CONFIG_KEYS(FLAG)                                                                      //
    FLAG_OF_SWITCH("edit", NULL, "let the console edit the served folders' files")            //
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

/* Of --in-memory and a place for the data, the one that comes later wins. */
static void override_storage(mt_server_options *given, const char *flag) {
  if (strcmp(flag, "in-memory") == 0)
    given->data = given->redis = NULL;
  else if (strcmp(flag, "data") == 0 || strcmp(flag, "redis") == 0)
    given->in_memory = false;
}

static bool apply_flag(mt_config *config, const mt_given *given, mt_error *error) {
  const char *name = given->option->name;
  if (strcmp(name, "config") == 0 || strcmp(name, "edit") == 0)
    return true;
  if (strcmp(name, "set") == 0)
    return mt_config_add_setting(config, given->text, error);
  if (strcmp(name, "limit") == 0)
    return set_limit(config, given->text, error);
  override_storage(&config->options, name);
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
static void print_addresses(mt_line_writer *output, const mt_server *server,
                            const mt_server_options *given, bool new_data) {
  mt_ports ports = mt_server_ports(server);
  bool everywhere = mt_config_is_everywhere(given->host);
  const char *name = everywhere ? "127.0.0.1" : given->host;
  char host[300];
  snprintf(host, sizeof host, strchr(name, ':') ? "[%s]" : "%s", name);
  const char *scheme = given->tls_cert ? "https" : "http";
  mt_buffer text = {0};
  if (ports.enet != MT_PORT_OFF)
    mt_buffer_printf(&text, "ENet:     %s:%d\n", host, ports.enet);
  if (ports.dtls != MT_PORT_OFF)
    mt_buffer_printf(&text, "DTLS:     %s:%d\n", host, ports.dtls);
  if (ports.tcp != MT_PORT_OFF)
    mt_buffer_printf(&text, "TCP:      %s:%d\n", host, ports.tcp);
  if (ports.http != MT_PORT_OFF) {
    mt_buffer_printf(&text, "Play:     %s://%s:%d/\n", scheme, host, ports.http);
    mt_buffer_printf(&text, "Console:  %s://%s:%d/console%s%s\n", scheme, host, ports.http,
                     given->admin_token ? "" : "#token=",
                     given->admin_token ? "" : mt_server_admin_token(server));
  }
  if (given->in_memory)
    mt_buffer_printf(&text, "Data:     in memory only; nothing is kept once the server stops\n");
  else if (!given->redis)
    mt_buffer_printf(&text, "Data:     %s%s\n", given->data, new_data ? " (new)" : "");
  mt_buffer_printf(&text, "Ready%s. Ctrl-C stops it.\n", everywhere ? ", on every interface" : "");
  mt_line_writer_write(output, mt_buffer_bytes(&text));
  mt_buffer_free(&text);
}

/* Later signals stay blocked, or they would cut the saving short: `timeout` and `npm run` pass one
 * on twice, a terminal that closes sends several, and people press Ctrl-C again. */
static void wait_for_stop(sigset_t signals) {
  int caught;
  sigwait(&signals, &caught);
}

/* Every thread inherits the blocked signals, so they come to sigwait, and need no handler. */
static bool serve(const mt_server_options *given, bool edit, mt_error *error) {
  char program[PATH_MAX];
  if (edit && uv_exepath(program, &(size_t){sizeof program}) != 0)
    return mt_fail(error, "can't tell where this program is, to run tests with it");
  sigset_t signals = mt_command_block_stop_signals();
  bool new_data = given->data && !mt_file_is_folder(given->data);
  mt_server *server =
      mt_server_create_with(given, &(mt_server_tools){.editor = edit ? program : NULL}, error);
  if (!server)
    return false;
  mt_line_writer *output = mt_line_writer_open(STDOUT_FILENO, NULL);
  bool started = output && mt_server_start(server);
  if (started) {
    print_addresses(output, server, given, new_data);
    wait_for_stop(signals);
  }
  bool saved = mt_server_destroy(server);
  mt_line_writer_close(output);
  if (!started)
    return mt_fail(error, "can't start the server's threads");
  return saved || mt_fail(error, "the stop could not save everything; the log says what was lost");
}

/* As mt_call_fail, but it doesn't wait for ever on a pipe that the log has filled. */
static int fail(const mt_call *call, const mt_error *error) {
  mt_line_writer *errors = mt_line_writer_open(STDERR_FILENO, NULL);
  if (!errors)
    return mt_call_fail(call, "%s", error->text);
  char line[sizeof error->text + 32];
  snprintf(line, sizeof line, "moontick run: %s\n", error->text);
  mt_line_writer_write(errors, mt_bytes_of_text(line));
  mt_line_writer_close(errors);
  return MT_EXIT_FAILED;
}

/* The defaults that the program has and an embedded server hasn't. */
static bool add_defaults(mt_config *config, mt_error *error) {
  const mt_server_options *given = &config->options;
  if (!given->data && !given->redis && !given->in_memory && !mt_data_folder_choose(config, error))
    return mt_fail(error, "%s; name a folder with --data, or keep nothing with --in-memory",
                   error->text);
  if (!given->data && given->redis && !mt_data_folder_choose_if_used(config, error))
    return false;
  char scripts[PATH_MAX];
  return given->scripts || (mt_command_find_scripts(scripts, error) &&
                            mt_config_set(config, "scripts", scripts, error));
}

static int run(const mt_call *call) {
  mt_config config;
  mt_error error;
  int status = MT_EXIT_DONE;
  if (!configure(&config, call, &error))
    status = mt_call_wrong(call, "%s", error.text);
  else if (!add_defaults(&config, &error) ||
           !serve(&config.options, mt_call_has(call, "edit"), &error))
    status = fail(call, &error);
  mt_config_free(&config);
  return status;
}

static const char *const examples[] = {
    "moontick run --bots 6",
    "serve the bundled modes, each with a room of bots",
    "moontick run tag --lag 120 --loss 5",
    "serve the mode in ./tag over a bad network",
    "moontick run tag --fresh",
    "start with no rooms, but with the players and their profiles",
    "moontick run modes --host 0.0.0.0 --data state --no-watch",
    "serve other machines, and keep the data in ./state",
    NULL,
};

const mt_command mt_command_run = {
    .name = "run",
    .summary = "serve modes to players, and reload them as they are edited",
    .operands = "[DIR...]",
    .max_operands = MT_ANY_NUMBER,
    .description =
        "Each DIR is a mode's folder, or a folder of them. With none, the bundled modes "
        "are served. It runs until SIGINT, SIGTERM or SIGHUP, and then saves its rooms.\n"
        "MOONTICK_ADMIN_TOKEN in the environment stands for --admin-token.",
    .options = options,
    .examples = examples,
    .run = run,
};
