#include "cli/command.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <uv.h>

#include "base/text.h"
#include "system/file.h"

static bool is_choice(const char *choices, const char *text) {
  for (const char *at = choices;; at++) {
    size_t size = strcspn(at, "|");
    if (mt_bytes_is(mt_bytes_of(at, size), text))
      return true;
    at += size;
    if (!*at)
      return false;
  }
}

/* The error doesn't name the option. */
static bool check_value(const mt_option *option, const char *text, mt_error *error) {
  if (option->type == MT_OPTION_CHOICE && !is_choice(option->value, text))
    return mt_fail(error, "takes one of %s, not \"%s\"", option->value, text);
  if (option->type != MT_OPTION_INTEGER && option->type != MT_OPTION_NUMBER)
    return true;

  bool whole = option->type == MT_OPTION_INTEGER;
  bool bounded = option->min != 0 || option->max != 0;
  char *end;
  errno = 0;
  double number = whole ? (double)strtoll(text, &end, 10) : strtod(text, &end);
  bool readable = end != text && !*end && errno == 0 && isfinite(number);
  if (readable && (!bounded || (number >= option->min && number <= option->max)))
    return true;
  const char *kind = whole ? "a whole number" : "a number";
  if (!bounded)
    return mt_fail(error, "takes %s, not \"%s\"", kind, text);
  return mt_fail(error, "takes %s from %.16g to %.16g, not \"%s\"", kind, option->min, option->max,
                 text);
}

static const mt_option *find_option(const mt_command *command, mt_bytes name) {
  for (const mt_option *option = command->options; option && option->name; option++)
    if (mt_bytes_is(name, option->name))
      return option;
  return NULL;
}

static bool refuse_option(const mt_command *command, mt_bytes typed, mt_error *error) {
  char word[64];
  mt_text_copy(word, sizeof word, typed);
  mt_suggestion suggestion = {.word = word + strspn(word, "-")};
  for (const mt_option *option = command->options; option && option->name; option++)
    mt_suggestion_offer(&suggestion, option->name);
  if (suggestion.best)
    return mt_fail(error, "unknown option %s; did you mean --%s?", word, suggestion.best);
  return mt_fail(error, "unknown option %s", word);
}

/* Takes `--name`, `--name value` or `--name=value`, and leaves `*at` on its last argument. */
static bool parse_option(mt_call *call, int count, char **arguments, int *at, mt_error *error) {
  const char *argument = arguments[*at];
  size_t size = strcspn(argument, "=");
  const mt_option *option = NULL;
  if (argument[1] == '-')
    option = find_option(call->command, mt_bytes_of(argument + 2, size - 2));
  if (!option)
    return refuse_option(call->command, mt_bytes_of(argument, size), error);

  const char *text = argument[size] ? argument + size + 1 : NULL;
  if (option->type == MT_OPTION_FLAG) {
    if (text)
      return mt_fail(error, "--%s takes no value", option->name);
    text = "";
  } else if (!text) {
    if (*at + 1 == count || strncmp(arguments[*at + 1], "--", 2) == 0)
      return mt_fail(error, "--%s needs a value: --%s %s", option->name, option->name,
                     option->value);
    text = arguments[++*at];
  }
  if (!check_value(option, text, error))
    return mt_fail(error, "--%s %s", option->name, error->text);
  return mt_array_push(&call->given, (mt_given){option, text}) || mt_fail_memory(error);
}

/* A negative number is an operand, as in `ctl set ROOM gravity -9.8`. */
static bool is_option(const char *argument) {
  return argument[0] == '-' && argument[1] && !strchr(".0123456789", argument[1]);
}

bool mt_call_parse(mt_call *call, const mt_command *command, int count, char **arguments,
                   mt_error *error) {
  *call = (mt_call){.command = command};
  bool options_ended = false;
  for (int at = 0; at < count; at++) {
    if (options_ended || !is_option(arguments[at])) {
      if (!mt_array_push(&call->operands, arguments[at]))
        return mt_fail_memory(error);
    } else if (strcmp(arguments[at], "--") == 0) {
      options_ended = true;
    } else if (!parse_option(call, count, arguments, &at, error)) {
      return false;
    }
  }
  if (call->operands.count < (size_t)command->min_operands)
    return mt_fail(error, "expected %s", command->operands);
  if (call->operands.count > (size_t)command->max_operands)
    return mt_fail(error, "unexpected argument \"%s\"",
                   call->operands.items[command->max_operands]);
  return true;
}

void mt_call_free(mt_call *call) {
  mt_array_free(&call->operands);
  mt_array_free(&call->given);
}

static const char *last_given(const mt_call *call, const char *name) {
  const char *text = NULL;
  MT_EACH (given, &call->given)
    if (strcmp(given->option->name, name) == 0)
      text = given->text;
  return text;
}

bool mt_call_has(const mt_call *call, const char *name) {
  return last_given(call, name) != NULL;
}

const char *mt_call_text(const mt_call *call, const char *name) {
  const char *text = last_given(call, name);
  const mt_option *option = find_option(call->command, mt_bytes_of_text(name));
  return text || !option ? text : option->fallback;
}

int64_t mt_call_integer(const mt_call *call, const char *name) {
  const char *text = mt_call_text(call, name);
  return text ? strtoll(text, NULL, 10) : 0;
}

double mt_call_number(const mt_call *call, const char *name) {
  const char *text = mt_call_text(call, name);
  return text ? strtod(text, NULL) : 0;
}

static void complain(const mt_call *call, const char *format, va_list arguments) {
  fflush(stdout);
  fprintf(stderr, "moontick %s: ", call->command->name);
  vfprintf(stderr, format, arguments);
}

int mt_call_fail(const mt_call *call, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(call, format, arguments);
  va_end(arguments);
  fputc('\n', stderr);
  return MT_EXIT_FAILED;
}

int mt_call_wrong(const mt_call *call, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  complain(call, format, arguments);
  va_end(arguments);
  fprintf(stderr, " (see `moontick %s --help`)\n", call->command->name);
  return MT_EXIT_WRONG_CALL;
}

bool mt_command_find_scripts(char path[PATH_MAX], mt_error *error) {
  char folder[PATH_MAX];
  size_t size = sizeof folder;
  char *slash = uv_exepath(folder, &size) == 0 ? strrchr(folder, '/') : NULL;
  if (!slash)
    return mt_fail(error, "can't tell where this program is, to find its scripts");
  *slash = '\0';

  static const char *const places[] = {"moontick-scripts", MT_INSTALLED_SCRIPTS};
  for (size_t i = 0; i < MT_COUNT(places); i++) {
    char place[2 * PATH_MAX];
    snprintf(place, sizeof place, "%s/%s", folder, places[i]);
    if (realpath(place, path) && mt_file_is_folder(path))
      return true;
  }
  return mt_fail(error,
                 "the bundled scripts aren't in %s/%s; use `cmake --install` to move the program "
                 "along with them",
                 folder, MT_INSTALLED_SCRIPTS);
}

sigset_t mt_command_block_stop_signals(void) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, SIGINT);
  sigaddset(&signals, SIGTERM);
  struct sigaction hangup;
  if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
    sigaddset(&signals, SIGHUP);
  pthread_sigmask(SIG_BLOCK, &signals, NULL);
  return signals;
}
