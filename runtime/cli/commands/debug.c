#include <unistd.h>

#include "cli/command.h"
#include "cli/debug/session.h"

static int run(const mt_call *call) {
  if (isatty(STDIN_FILENO))
    return mt_call_wrong(call, "this command is for an editor to start; see docs/debugging.md");
  mt_error error;
  return mt_debug_session_run(&error) ? MT_EXIT_DONE : mt_call_fail(call, "%s", error.text);
}

const mt_command mt_command_debug = {
    .name = "debug",
    .summary = "let an editor debug scripts, forwards and backwards",
    .operands = "",
    .description =
        "Speaks the Debug Adapter Protocol on standard input and output, for VS Code, Neovim and "
        "other editors. It debugs script tests, a match of bots, a recording, or a copy of a live "
        "room's last seconds. Besides breakpoints and stepping, it steps back, across ticks.",
    .examples = (const char *const[]){"moontick debug", "the command to give an editor", NULL},
    .run = run,
};
