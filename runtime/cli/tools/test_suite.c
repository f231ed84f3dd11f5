#include "cli/tools/test_suite.h"

#include "cli/tools/workspace.h"

static void find_in_folder(mt_test_cases *cases, const mt_script_set *script_set,
                           const mt_folder *folder, mt_broken_tests *on_broken, void *context) {
  mt_error error;
  mt_bundle *bundle = mt_workspace_bundle(script_set, folder, &error);
  if (!bundle)
    on_broken(context, folder->path, &error);
  for (size_t i = 0; bundle && i < folder->source_count; i++) {
    const mt_source *file = folder->sources[i];
    if (mt_source_is_test(file) &&
        !mt_test_cases_find(cases, script_set, folder, file, bundle, &error))
      on_broken(context, file->path, &error);
  }
  mt_bundle_release(bundle);
}

static void keep_matching(mt_test_cases *cases, const char *filter) {
  size_t kept = 0;
  MT_EACH (test, cases) {
    if (strcasestr(test->name, filter) || strcasestr(test->file->name, filter))
      cases->items[kept++] = *test;
    else
      mt_test_case_free(test);
  }
  cases->count = kept;
}

void mt_test_suite_find(mt_test_cases *cases, const mt_script_set *script_set,
                        const mt_folder *only, const char *filter, mt_broken_tests *on_broken,
                        void *context) {
  for (size_t i = 0; i < mt_script_set_count(script_set); i++) {
    const mt_folder *folder = mt_script_set_at(script_set, i);
    if (only ? folder == only : folder->offered)
      find_in_folder(cases, script_set, folder, on_broken, context);
  }
  if (filter)
    keep_matching(cases, filter);
}

void mt_test_suite_free(mt_test_cases *cases) {
  MT_EACH (test, cases) {
    mt_test_case_free(test);
  }
  mt_array_free(cases);
}
