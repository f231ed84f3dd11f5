/* A subcommand is one file, commands/<name>.c, that defines `const mt_command mt_command_<name>`.
 * Its table of options drives parsing, checking, --help and the man page:
 *
 *   static const mt_option options[] = {
 *       {"ticks", MT_OPTION_INTEGER, "N", "how many ticks to run", "1800", .min = 1, .max = 1e9},
 *       {.name = "json", .type = MT_OPTION_FLAG, .help = "print one JSON object"},
 *       {0},
 *   };
 */
#ifndef MT_CLI_COMMAND_H
#define MT_CLI_COMMAND_H

#include <limits.h>

#include "base/array.h"
#include "base/error.h"

#include <signal.h>

enum { MT_EXIT_DONE = 0, MT_EXIT_FAILED = 1, MT_EXIT_WRONG_CALL = 2 };

typedef enum mt_option_type {
  MT_OPTION_FLAG,
  MT_OPTION_TEXT,
  MT_OPTION_INTEGER,
  MT_OPTION_NUMBER,
  MT_OPTION_CHOICE, /* its `value` lists the choices: "json|ts|cs|c" */
} mt_option_type;

typedef struct mt_option {
  const char *name; /* without the dashes */
  mt_option_type type;
  const char *value;    /* what help calls its value: "PORT" */
  const char *help;     /* a phrase, in lower case */
  const char *fallback; /* the default, as it would be typed, or NULL */
  double min, max;      /* both 0 for any */
} mt_option;

typedef struct mt_call mt_call;

enum { MT_ANY_NUMBER = INT_MAX };

typedef struct mt_command {
  const char *name;
  const char *summary;  /* one line, for the list of commands */
  const char *operands; /* "[DIR...]" */
  int min_operands, max_operands;
  const char *description;     /* sentences; help wraps them, and keeps line breaks */
  const mt_option *options;    /* ended by {0}, or NULL */
  const char *const *examples; /* a command line, what it does, the next line..., NULL */
  int (*run)(const mt_call *call);
} mt_command;

typedef struct mt_given {
  const mt_option *option;
  const char *text;
} mt_given;

/* A command line that passed its command's checks. The strings are argv's. */
struct mt_call {
  const mt_command *command;
  MT_ARRAY(const char *) operands;
  MT_ARRAY(mt_given) given; /* in order, repeats included */
};

/* `arguments` follow the command's name. Free the call whether or not it succeeds. */
bool mt_call_parse(mt_call *call, const mt_command *command, int count, char **arguments,
                   mt_error *error);
void mt_call_free(mt_call *call);

/* Whether the option was typed. */
bool mt_call_has(const mt_call *call, const char *name);

/* The last value typed, else the option's default, else NULL or 0. */
const char *mt_call_text(const mt_call *call, const char *name);
int64_t mt_call_integer(const mt_call *call, const char *name);
double mt_call_number(const mt_call *call, const char *name);

/* Each prints one line on standard error, and returns its exit status. */
int mt_call_fail(const mt_call *call, const char *format, ...) MT_PRINTF(2);
int mt_call_wrong(const mt_call *call, const char *format, ...) MT_PRINTF(2);

/* The absolute path of the bundled scripts: the folder that holds game/ and lib/. */
bool mt_command_find_scripts(char path[PATH_MAX], mt_error *error);

/* Blocks SIGINT, SIGTERM and SIGHUP, also in threads started later, and returns them for sigwait.
 * A SIGHUP that is ignored, as under nohup, stays so. */
sigset_t mt_command_block_stop_signals(void);

#endif
