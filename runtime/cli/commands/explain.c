#include "cli/tools/output.h"
#include "cli/tools/workspace.h"

static int explain(const mt_call *call, const mt_choice *choice) {
  mt_buffer text = {0};
  mt_error error;
  mt_review_result result = mt_combination_review(choice->script_set, mt_choice_combination(choice),
                                                  MT_REVIEW_HISTORY, &text, &error);
  /* What a load declared is worth seeing even if the whole was then refused. */
  const char *filter = mt_call_text(call, "filter");
  size_t shown = 0;
  bool showing = true;
  mt_buffer line = {0};
  for (const char *at = mt_buffer_text(&text), *end; (end = strchr(at, '\n')); at = end + 1) {
    mt_buffer_clear(&line);
    mt_buffer_append(&line, at, (size_t)(end + 1 - at));
    if (filter && *at != ' ')
      showing = strstr(mt_buffer_text(&line), filter) != NULL;
    if (showing)
      mt_output_lines(stdout, "", mt_buffer_text(&line));
    shown += showing;
  }
  mt_buffer_free(&line);
  mt_buffer_free(&text);
  if (result != MT_REVIEW_DONE) {
    mt_output_lines(stderr, "", error.text);
    return MT_EXIT_FAILED;
  }
  return shown > 0 ? MT_EXIT_DONE : mt_call_fail(call, "nothing has \"%s\" in its name", filter);
}

static int run(const mt_call *call) {
  mt_choice choice;
  int status = mt_choice_open(&choice, call, true);
  if (status == MT_EXIT_DONE)
    status = explain(call, &choice);
  mt_choice_close(&choice);
  return status;
}

static const mt_option options[] = {
    {"mod", MT_OPTION_TEXT, "NAME", .help = "add a mod; may be repeated"},
    {"mode", MT_OPTION_TEXT, "NAME", .help = "which mode, if there are several"},
    {"filter", MT_OPTION_TEXT, "TEXT", .help = "show only what has this in its heading"},
    {0},
};

const mt_command mt_command_explain = {
    .name = "explain",
    .summary = "show who declared, replaced and wrapped what",
    .operands = "DIR [DIR...]",
    .min_operands = 1,
    .max_operands = MT_ANY_NUMBER,
    .description =
        "Loads a mode with its mods, and lists each rule, handler, kind, setting, packet "
        "and field. Under each is every folder that touched it, in order, with the file "
        "and line. The first DIR may be the name of a mode.",
    .options = options,
    .examples = (const char *const[]){"moontick explain space mods --mod instagib --filter damage",
                                      "who has a say in the damage", NULL},
    .run = run,
};
