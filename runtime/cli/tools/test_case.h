/* One test of a `*_test.lua` file. It runs inside the VM of a room of its own, on a virtual clock:
 * once as it is written, and once with a reload before every tick. */
#ifndef MT_CLI_TOOLS_TEST_CASE_H
#define MT_CLI_TOOLS_TEST_CASE_H

#include "base/array.h"
#include "modes/bundle.h"

typedef struct mt_test_case {
  const mt_script_set *script_set;
  const mt_source *file;
  int position, line; /* its position in the file counts from 1 */
  char *name;
  mt_bundle *bundle; /* NULL if its mode and mods don't load, which is then its failure */
  mt_buffer settings;
  uint64_t seed;
  bool reloads;
  mt_buffer failure; /* lines of text; empty if it passed */
} mt_test_case;

typedef MT_ARRAY(mt_test_case) mt_test_cases;

/* Appends the tests of a file in `folder`. `bundle` is what they run on unless they ask for more.
 */
bool mt_test_cases_find(mt_test_cases *cases, const mt_script_set *script_set,
                        const mt_folder *folder, const mt_source *file, mt_bundle *bundle,
                        mt_error *error);

void mt_test_case_run(mt_test_case *test, uint32_t cpu_ms);
void mt_test_case_free(mt_test_case *test);

#endif
