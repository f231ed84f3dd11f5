/* All the tests of some folders. */
#ifndef MT_CLI_TOOLS_TEST_SUITE_H
#define MT_CLI_TOOLS_TEST_SUITE_H

#include "cli/tools/test_case.h"

/* Hears of a folder that doesn't load, or a file whose tests can't be listed. */
typedef void mt_broken_tests(void *context, const char *path, const mt_error *error);

/* Those of the offered folders, or of `only` if it is given. With a `filter`, only those that have
 * it in their name, or in their file's. */
void mt_test_suite_find(mt_test_cases *cases, const mt_script_set *script_set,
                        const mt_folder *only, const char *filter, mt_broken_tests *on_broken,
                        void *context);
void mt_test_suite_free(mt_test_cases *cases);

#endif
