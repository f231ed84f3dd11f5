#include <signal.h>
#include <sys/resource.h>

#include "base/text.h"
#include "cli/command.h"
#include "cli/help.h"

#define MT_COMMAND(name) extern const mt_command mt_command_##name;
#include "commands.inc"
#undef MT_COMMAND

static const mt_command *const commands[] = {
#define MT_COMMAND(name) &mt_command_##name,
#include "commands.inc"
#undef MT_COMMAND
    NULL,
};

/* Not the hard limit, which may be a billion: libwebsockets makes tables of this many entries. */
enum { MOST_FILES = 1 << 16 };

static bool is_help(const char *argument) {
  return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

/* Says so when there is none. */
static const mt_command *find_command(const char *name) {
  mt_suggestion suggestion = {.word = name};
  for (const mt_command *const *command = commands; *command; command++) {
    if (strcmp((*command)->name, name) == 0)
      return *command;
    mt_suggestion_offer(&suggestion, (*command)->name);
  }
  fprintf(stderr, "moontick: unknown command \"%s\"%s (see `moontick --help`)\n", name,
          mt_suggestion_phrase(&suggestion));
  return NULL;
}

/* A client that leaves must not end the process, and the usual soft limit of 1,024 descriptors is
 * less than a server or a load test needs. */
static void prepare_process(void) {
  signal(SIGPIPE, SIG_IGN);
  struct rlimit files;
  if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max < MOST_FILES ? files.rlim_max : MOST_FILES;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

static int run_command(const mt_command *command, int count, char **arguments) {
  for (int i = 0; i < count && strcmp(arguments[i], "--") != 0; i++) {
    if (is_help(arguments[i])) {
      mt_help_command(stdout, command);
      return MT_EXIT_DONE;
    }
  }
  prepare_process();
  mt_call call;
  mt_error error;
  int status = mt_call_parse(&call, command, count, arguments, &error)
                   ? command->run(&call)
                   : mt_call_wrong(&call, "%s", error.text);
  mt_call_free(&call);
  return status;
}

static int dispatch(int count, char **arguments) {
  if (count == 0) {
    mt_help_overview(stderr, commands);
    return MT_EXIT_WRONG_CALL;
  }
  bool help = is_help(arguments[0]) || strcmp(arguments[0], "help") == 0;
  if (strcmp(arguments[0], "--version") == 0) {
    puts("moontick " MT_PROGRAM_VERSION);
  } else if (strcmp(arguments[0], "--man-page") == 0) {
    mt_help_man_page(stdout, commands, MT_PROGRAM_VERSION);
  } else if (help && count == 1) {
    mt_help_overview(stdout, commands);
  } else {
    const mt_command *command = find_command(arguments[help ? 1 : 0]);
    if (!command)
      return MT_EXIT_WRONG_CALL;
    if (!help)
      return run_command(command, count - 1, arguments + 1);
    mt_help_command(stdout, command);
  }
  return MT_EXIT_DONE;
}

int main(int argc, char **argv) {
  int status = dispatch(argc - 1, argv + 1);
  /* `moontick schema ... > file` on a full disk must not pass for done. */
  if (status == MT_EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
    fputs("moontick: couldn't write all of the output\n", stderr);
    return MT_EXIT_FAILED;
  }
  return status;
}
