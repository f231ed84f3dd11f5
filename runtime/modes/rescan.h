/* A scan for one who watches the files, and so knows where to look. */
#ifndef MT_MODES_RESCAN_H
#define MT_MODES_RESCAN_H

#include "base/hash.h"
#include "base/table.h"
#include "modes/script_set.h"

/* Of a path as mt_script_set_directory gives it. */
static inline uint64_t mt_directory_key(const char *path) {
  return mt_hash(mt_bytes_of_text(path)) | 1;
}

/* As mt_script_set_scan. `touched` has the key of each directory whose entries may have changed
 * since `options->earlier` was read, or is NULL if any may have. */
mt_script_set *mt_script_set_rescan(const mt_script_set_options *options, const mt_table *touched,
                                    mt_error *error);

#endif
