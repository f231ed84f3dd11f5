/* What `check` does to a mode, a mod or a combination. Each function appends a line,
 * `file:line: text`, for each finding, and any thread may call it. */
#ifndef MT_CLI_TOOLS_INSPECTION_H
#define MT_CLI_TOOLS_INSPECTION_H

#include "modes/mods.h"

/* Only loads it. Why it doesn't load goes to the error, and is no finding. */
mt_review_result mt_inspect_declarations(const mt_script_set *script_set,
                                         mt_combination combination, mt_buffer *findings,
                                         mt_error *error);

/* Also has bots and a visitor play for that long. Not to load is a finding. */
mt_review_result mt_inspect_combination(const mt_script_set *script_set, mt_combination combination,
                                        double seconds, mt_buffer *findings);

/* Has a sample of the players in that data folder, or else that Redis, join with their profiles. */
void mt_inspect_profiles(const mt_script_set *script_set, mt_combination combination,
                         const char *data, const char *redis, mt_buffer *findings);

/* A mode by itself, or a mod with whichever modes it loads with. */
void mt_inspect_folder(const mt_script_set *script_set, const mt_folder *folder, double seconds,
                       mt_buffer *findings);

#endif
