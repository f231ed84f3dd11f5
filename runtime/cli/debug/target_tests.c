/* A folder's script tests. Each is a round, and an entry. */
#include "cli/debug/target.h"
#include "cli/tools/test_suite.h"
#include "cli/tools/workspace.h"
#include "modes/debugging.h"

enum { TEST_CPU_MS = 60000 };

typedef struct suite {
  mt_target target;
  mt_script_set *script_set;
  mt_test_cases cases;
  mt_error broken; /* why a file's tests can't be listed */
} suite;

static uint64_t find_entry(const mt_target *target, uint64_t round) {
  (void)target;
  return round;
}

/* Only the first run is debugged. The second, with a reload before every tick, would stop at each
 * breakpoint again. */
static void run_case(mt_test_case *test) {
  bool reloads = test->reloads;
  test->reloads = false;
  mt_test_case_run(test, TEST_CPU_MS);
  test->reloads = reloads;
  mt_vm_debugger *debugger = mt_debugging_use(NULL);
  if (reloads)
    mt_test_case_run(test, TEST_CPU_MS);
  mt_debugging_use(debugger);
}

static bool play(mt_target *target, uint64_t round, bool anew, mt_buffer *report, mt_error *error) {
  (void)anew, (void)error;
  mt_test_case *test = &((suite *)target)->cases.items[round];
  mt_buffer_clear(&test->failure);
  run_case(test);
  mt_buffer_printf(report, "%s %s\n%s", test->failure.size > 0 ? "FAIL" : "ok  ", test->name,
                   mt_buffer_text(&test->failure));
  return true;
}

static bool conclude(mt_target *target, mt_buffer *report) {
  const suite *it = (const suite *)target;
  size_t failed = 0;
  MT_EACH (test, &it->cases)
    failed += test->failure.size > 0;
  mt_buffer_printf(report, "%zu passed, %zu failed\n", it->cases.count - failed, failed);
  return failed == 0;
}

static void close_suite(mt_target *target) {
  suite *it = (suite *)target;
  mt_test_suite_free(&it->cases);
  mt_script_set_release(it->script_set);
  free(it);
}

static void note_broken(void *context, const char *path, const mt_error *error) {
  (void)path;
  ((suite *)context)->broken = *error;
}

static bool open_suite(suite *it, const char *folder, const char *filter, mt_error *error) {
  it->target.script_set = it->script_set = mt_workspace_scan(&folder, 1, error);
  if (!it->script_set)
    return false;
  mt_test_suite_find(&it->cases, it->script_set, NULL, filter, note_broken, it);
  if (it->broken.text[0])
    return mt_fail(error, "%s", it->broken.text);
  MT_EACH (test, &it->cases) {
    if (test->failure.size > 0)
      return mt_fail(error, "%s", mt_buffer_text(&test->failure));
  }
  if (it->cases.count == 0 && filter)
    return mt_fail(error, "no test has \"%s\" in its name or its file's", filter);
  if (it->cases.count == 0)
    return mt_fail(error, "%s has no tests; they go in files named *_test.lua", folder);
  it->target.last = it->cases.count - 1;
  return true;
}

mt_target *mt_target_of_tests(const char *folder, const char *filter, mt_error *error) {
  suite *it = malloc(sizeof *it);
  if (!it) {
    mt_fail_memory(error);
    return NULL;
  }
  *it = (suite){.target = {.loads_each_round = true,
                           .entry = find_entry,
                           .play = play,
                           .conclude = conclude,
                           .close = close_suite}};
  if (open_suite(it, folder, filter, error))
    return &it->target;
  close_suite(&it->target);
  return NULL;
}
