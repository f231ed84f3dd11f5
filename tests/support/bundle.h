/* Script sets and bundles that need no folder. */
#ifndef MT_TESTS_SUPPORT_BUNDLE_H
#define MT_TESTS_SUPPORT_BUNDLE_H

#include "modes/bundle.h"

/* A file held in memory. Its name is "<folder>/<path>", as in "tag/init.lua" or "lib/vec.lua". */
typedef struct mt_script_set_file {
  const char *name, *text;
} mt_script_set_file;

/* As a scan of those files. `options` may be NULL, or add folders from the disk. */
mt_script_set *mt_script_set_of_files(const mt_script_set_file *files, size_t count,
                                      const mt_script_set_options *options, mt_error *error);

/* The mode "test" with this init.lua. `scripts` is as in mt_script_set_options. */
mt_bundle *mt_bundle_of_text(const char *init, const char *scripts, mt_error *error);

#endif
