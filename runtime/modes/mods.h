/* Questions about mods that only loading them can answer. All of these block. */
#ifndef MT_MODES_MODS_H
#define MT_MODES_MODS_H

#include "modes/script_set.h"

/* A mode with mods added, by their folders' names. */
typedef struct mt_combination {
  const char *mode;
  const char *const *mods;
  size_t mod_count;
} mt_combination;

typedef enum mt_review_kind {
  MT_REVIEW_NONE,
  MT_REVIEW_FINDINGS, /* a line, `file:line: text`, for each clash, undoing and shared key */
  MT_REVIEW_HISTORY,  /* who declared, replaced and wrapped each thing */
} mt_review_kind;

typedef enum mt_review_result {
  MT_REVIEW_DONE,
  MT_REVIEW_CONFLICT, /* one of the mods says that it doesn't go with another */
  MT_REVIEW_FAILED,
} mt_review_result;

/* Loads the combination, going on past clashes, and appends text. Sets the error unless done. */
mt_review_result mt_combination_review(const mt_script_set *set, mt_combination combination,
                                       mt_review_kind kind, mt_buffer *out, mt_error *error);

/* Tries each offered mod on each offered mode, before any other thread has the set. It takes over
 * what `earlier` (which may be NULL) found for files that have not changed since. False when out of
 * memory. */
bool mt_script_set_try_mods(mt_script_set *set, const mt_script_set *earlier);

/* What that found. */
bool mt_script_set_mod_loads(const mt_script_set *set, const mt_folder *mod, const mt_folder *mode);

#endif
