#include <uv.h>

#include "base/clock.h"
#include "cli/tools/output.h"
#include "cli/tools/test_suite.h"
#include "cli/tools/workspace.h"
#include "system/pool.h"

enum { WATCH_POLL_MS = 150 };

typedef struct suite {
  const mt_call *call;
  mt_test_cases cases;
  size_t passed, failed;
} suite;

static void report_broken(void *context, const char *path, const mt_error *error) {
  suite *tests = context;
  mt_output_lines(stdout, "FAIL  ", path);
  mt_output_lines(stdout, "      ", error->text);
  tests->failed++;
}

static void run_case(void *context, size_t index) {
  const suite *tests = context;
  mt_test_case *test = &tests->cases.items[index];
  test->reloads &= !mt_call_has(tests->call, "once");
  mt_test_case_run(test, (uint32_t)(mt_call_number(tests->call, "timeout") * 1000));
}

static void report_case(void *context, size_t index) {
  suite *tests = context;
  mt_test_case *test = &tests->cases.items[index];
  bool passed = test->failure.size == 0 && !test->failure.failed;
  if (index == 0 || test->file != test[-1].file)
    mt_output_lines(stdout, "", test->file->path);
  mt_output_lines(stdout, passed ? "  ok    " : "  FAIL  ", test->name);
  mt_output_lines(stdout, "        ", mt_buffer_text(&test->failure));
  fflush(stdout);
  ++*(passed ? &tests->passed : &tests->failed);
}

static int run_suite(const mt_call *call, const mt_script_set *script_set) {
  int64_t began = mt_clock_now();
  suite tests = {.call = call};
  const char *filter = mt_call_text(call, "filter"), *name = mt_call_text(call, "only");
  const mt_folder *only = name ? mt_script_set_find(script_set, name) : NULL;
  if (name && !only)
    return mt_call_wrong(call, "there is no mode or mod named \"%s\"", name);
  mt_test_suite_find(&tests.cases, script_set, only, filter, report_broken, &tests);
  mt_pool_for_each(tests.cases.count, run_case, report_case, &tests);
  mt_test_suite_free(&tests.cases);

  if (tests.passed + tests.failed == 0 && filter)
    return mt_call_fail(call, "no test has \"%s\" in its name or its file's", filter);
  if (tests.passed + tests.failed == 0)
    puts("There are no tests. They go in files named *_test.lua, beside the mode's init.lua.");
  else
    printf("\n%zu passed, %zu failed, in %.1f s\n", tests.passed, tests.failed,
           (double)(mt_clock_now() - began) / MT_SECOND);
  return tests.failed > 0 ? MT_EXIT_FAILED : MT_EXIT_DONE;
}

static mt_script_set *scan(const mt_call *call, mt_error *error) {
  mt_script_set_options options = {call->operands.items, call->operands.count,
                                   .scripts = mt_call_text(call, "scripts")};
  return options.scripts ? mt_script_set_scan(&options, error)
                         : mt_workspace_scan(options.folders, options.folder_count, error);
}

/* Waits for the script set's files to differ, and returns the new one. */
static mt_script_set *await_edit(const mt_call *call, mt_script_set *script_set) {
  for (uint64_t seen = 0;; uv_sleep(WATCH_POLL_MS)) {
    uint64_t now = mt_workspace_fingerprint(script_set);
    if (now == seen)
      continue;
    mt_script_set *next = scan(call, NULL);
    if (!next)
      continue;
    bool edited = mt_script_set_hash(next) != mt_script_set_hash(script_set);
    mt_script_set_release(script_set);
    script_set = next; /* even unedited, it may have new directories */
    seen = now;
    if (edited)
      return script_set;
  }
}

static int run(const mt_call *call) {
  mt_error error;
  mt_script_set *script_set = scan(call, &error);
  int status = script_set ? run_suite(call, script_set) : mt_call_wrong(call, "%s", error.text);
  while (script_set && mt_call_has(call, "watch")) {
    puts("Watching for edits; Ctrl-C stops.\n");
    fflush(stdout);
    script_set = await_edit(call, script_set);
    run_suite(call, script_set);
  }
  mt_script_set_release(script_set);
  return status;
}

static const mt_option options[] = {
    {.name = "filter",
     .type = MT_OPTION_TEXT,
     .value = "TEXT",
     .help = "run only tests with this in their name, or in their file's"},
    {.name = "only",
     .type = MT_OPTION_TEXT,
     .value = "NAME",
     .help = "run only the tests of this mode or mod"},
    {.name = "watch", .type = MT_OPTION_FLAG, .help = "run again after every edit"},
    {.name = "once",
     .type = MT_OPTION_FLAG,
     .help = "skip the second run, and the search for state that a reload would lose"},
    {.name = "scripts",
     .type = MT_OPTION_TEXT,
     .value = "DIR",
     .help = "the folder with lib/ and game/, in place of the bundled one"},
    {"timeout", MT_OPTION_NUMBER, "SECONDS", "CPU time for one run of one test", "60", .min = 0.01,
     .max = 86400},
    {0},
};

const mt_command mt_command_test = {
    .name = "test",
    .summary = "run the script tests of modes",
    .operands = "[DIR...]",
    .max_operands = MT_ANY_NUMBER,
    .description = "Runs the *_test.lua files of each mode on a virtual clock, with no sockets. "
                   "Each test runs twice, the second time with a reload before every tick, which "
                   "shows up state that is kept in the wrong place.",
    .options = options,
    .examples = (const char *const[]){"moontick test tag --watch",
                                      "test ./tag now, and again at each save", NULL},
    .run = run,
};
