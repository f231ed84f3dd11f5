#include "cli/tools/replay_server.h"

#include "cli/tools/recording.h"
#include "server/context/config.h"
#include "server/tools.h"

#include <signal.h>
#include <stdio.h>

static void print_link(const mt_server *server, const char *host) {
  const char *name = mt_config_is_everywhere(host) ? "127.0.0.1" : host;
  bool is_v6 = strchr(name, ':') != NULL;
  printf("Console:  http://%s%s%s:%d/console#token=%s\nReady. Ctrl-C stops it.\n", is_v6 ? "[" : "",
         name, is_v6 ? "]" : "", mt_server_ports(server).http, mt_server_admin_token(server));
  fflush(stdout);
}

static bool serve(const mt_call *call, const mt_server_tools *tools, mt_error *error) {
  mt_server_options options = mt_server_options_defaults();
  options.host = mt_call_text(call, "host");
  options.http_port = (int)mt_call_integer(call, "http-port");
  options.port = MT_PORT_OFF;
  options.threads = 1;
  options.watch = false;
  options.in_memory = true;
  options.log_level = "warn";
  sigset_t signals = mt_command_block_stop_signals();
  mt_server *server = mt_server_create_with(&options, tools, error);
  if (!server)
    return false;
  bool started = mt_server_start(server);
  if (started) {
    print_link(server, options.host);
    sigwait(&signals, &(int){0});
  }
  mt_server_destroy(server);
  return started || mt_fail(error, "can't start the server's threads");
}

int mt_replay_serve(const mt_call *call, mt_bytes recording) {
  static const char *const others[] = {"at", "eval", "from", "log", "json"};
  for (size_t i = 0; i < MT_COUNT(others); i++) {
    if (mt_call_has(call, others[i]))
      return mt_call_wrong(call, "--serve doesn't go with --%s", others[i]);
  }
  const char *scripts = mt_call_text(call, "scripts");
  mt_server_tools tools = {.recording = call->operands.items[0]};
  mt_error error;
  if (scripts)
    tools.edited = mt_recording_edited_bundle(recording, scripts, &error);
  bool served = (!scripts || tools.edited) && serve(call, &tools, &error);
  mt_bundle_release(tools.edited);
  return served ? MT_EXIT_DONE : mt_call_fail(call, "%s: %s", tools.recording, error.text);
}
