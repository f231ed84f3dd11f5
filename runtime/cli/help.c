#include "cli/help.h"

enum { WIDTH = 80, OPTION_COLUMN = 24 };

static const char purpose[] = "a Lua-scriptable game server whose rules reload mid-match";
static const char exit_statuses[] =
    "0 when done, 1 when the scripts or the run failed, 2 for a wrong call.";

/* Starts at column `indent`, where the cursor already is. */
static void print_wrapped(FILE *out, const char *text, int indent) {
  int column = indent;
  while (*text) {
    int gap = (int)strspn(text, " ");
    int word = (int)strcspn(text + gap, " \n");
    if (column > indent && column + gap + word > WIDTH) {
      column = fprintf(out, "\n%*s", indent, "") - 1;
      text += gap;
      gap = 0;
    }
    column += fprintf(out, "%.*s", gap + word, text);
    text += gap + word;
    if (*text == '\n' && *++text)
      column = fprintf(out, "\n%*s", indent, "") - 1;
  }
  fputc('\n', out);
}

static const char *explain(const mt_option *option, mt_buffer *text) {
  mt_buffer_clear(text);
  mt_buffer_printf(text, "%s", option->help);
  if (option->fallback)
    mt_buffer_printf(text, " (default: %s)", option->fallback);
  return mt_buffer_text(text);
}

static const char *or_nothing(const char *text) {
  return text ? text : "";
}

void mt_help_overview(FILE *out, const mt_command *const *commands) {
  fprintf(out, "Moontick is %s.\n\nUsage: moontick COMMAND [OPTIONS]\n\nCommands:\n", purpose);
  for (; *commands; commands++)
    print_wrapped(out, (*commands)->summary, fprintf(out, "  %-11s ", (*commands)->name));
  fprintf(out,
          "\nExamples:\n"
          "  moontick run --bots 6     play the bundled modes against bots\n"
          "  moontick new tag          start a mode of your own\n"
          "  moontick run --help       a command's options, with examples\n"
          "  moontick --version\n"
          "\nExit status: %s\n",
          exit_statuses);
}

void mt_help_command(FILE *out, const mt_command *command) {
  fprintf(out, "Usage: moontick %s%s%s%s\n\n", command->name, command->operands ? " " : "",
          or_nothing(command->operands), command->options ? " [OPTIONS]" : "");
  print_wrapped(out, command->description ? command->description : command->summary, 0);

  if (command->options)
    fputs("\nOptions:\n", out);
  mt_buffer text = {0};
  for (const mt_option *option = command->options; option && option->name; option++) {
    int column = fprintf(out, "  --%s %s", option->name, or_nothing(option->value));
    if (column >= OPTION_COLUMN - 1) {
      fputc('\n', out);
      column = 0;
    }
    fprintf(out, "%*s", OPTION_COLUMN - column, "");
    print_wrapped(out, explain(option, &text), OPTION_COLUMN);
  }
  mt_buffer_free(&text);

  if (command->examples)
    fputs("\nExamples:\n", out);
  for (const char *const *example = command->examples; example && *example; example += 2) {
    fprintf(out, "  %s\n      ", example[0]);
    print_wrapped(out, example[1], 6);
  }
}

/* One line of roff that shows the text as it is. */
static void print_roff(FILE *out, const char *text) {
  fputs("\\&", out);
  for (; *text; text++) {
    if (*text == '\n')
      fputs("\n.br\n\\&", out);
    else if (*text == '\\')
      fputs("\\e", out);
    else if (*text == '-')
      fputs("\\-", out);
    else if (*text == '\'')
      fputs("\\(aq", out);
    else
      fputc(*text, out);
  }
  fputc('\n', out);
}

static void print_roff_item(FILE *out, const char *term, const char *meaning) {
  fputs(".TP\n.B\n", out);
  print_roff(out, term);
  print_roff(out, meaning);
}

void mt_help_man_page(FILE *out, const mt_command *const *commands, const char *version) {
  fprintf(out,
          ".TH MOONTICK 1 \"\" \"Moontick %s\"\n.SH NAME\nmoontick \\- %s\n"
          ".SH SYNOPSIS\n.B moontick\n.I COMMAND\n.RI [ OPTIONS ]\n.SH COMMANDS\n",
          version, purpose);
  mt_buffer text = {0};
  for (; *commands; commands++) {
    const mt_command *command = *commands;
    fprintf(out, ".SS moontick %s %s\n", command->name, or_nothing(command->operands));
    print_roff(out, command->description ? command->description : command->summary);
    for (const mt_option *option = command->options; option && option->name; option++) {
      char term[128];
      snprintf(term, sizeof term, "--%s %s", option->name, or_nothing(option->value));
      print_roff_item(out, term, explain(option, &text));
    }
    if (command->examples)
      fputs(".PP\nExamples:\n", out);
    for (const char *const *example = command->examples; example && *example; example += 2)
      print_roff_item(out, example[0], example[1]);
  }
  mt_buffer_free(&text);
  fprintf(out, ".SH EXIT STATUS\n%s\n", exit_statuses);
}
