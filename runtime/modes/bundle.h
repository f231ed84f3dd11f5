/* A bundle is one version of a mode with its mods: the folders and library files that it uses,
 * compiled, and named by a hash of their content. It never changes, so any thread may use it. */
#ifndef MT_MODES_BUNDLE_H
#define MT_MODES_BUNDLE_H

#include "modes/script_set.h"
#include "wire/schema.h"

typedef struct mt_bundle mt_bundle;

/* Loads the mode once (about a millisecond; load_cpu_ms at worst) to learn what it uses, so NULL
 * with `file:line: text` if it doesn't load. `mods` come after those that the mode itself lists.
 * For other mods or after an edit, make another. The bundle doesn't need the set to live. */
mt_bundle *mt_bundle_create(const mt_script_set *set, const char *mode, const char *const *mods,
                            size_t mod_count, mt_error *error);

mt_bundle *mt_bundle_retain(mt_bundle *bundle);
void mt_bundle_release(mt_bundle *bundle); /* NULL is fine */

/* The same for the same sources, wherever they lie. The version is the hash in 12 hex digits. */
uint64_t mt_bundle_hash(const mt_bundle *bundle);
const char *mt_bundle_version(const mt_bundle *bundle);

const char *mt_bundle_mode(const mt_bundle *bundle);
const char *const *mt_bundle_mods(const mt_bundle *bundle, size_t *count); /* as were asked for */

/* What it declares when no setting is overridden. */
const mt_schema *mt_bundle_schema(const mt_bundle *bundle);

/* Sorted by name; NULL once `index` is past the last. */
const mt_source *mt_bundle_source(const mt_bundle *bundle, size_t index);

/* Appends the names of the files that differ or are in only one, joined by ", ", and counts them.
 */
size_t mt_bundle_differences(const mt_bundle *a, const mt_bundle *b, mt_buffer *out);

/* See modes/outline.h. These too are with no setting overridden. */
mt_bytes mt_bundle_outline(const mt_bundle *bundle);
size_t mt_bundle_declarations(const mt_bundle *bundle);

/* Whether `part` is `whole` with the ends of some files, or whole files, left off. */
bool mt_bundle_is_cut_from(const mt_bundle *part, const mt_bundle *whole);

/* Whether the edit may be half of one: it cuts files short, or declares fewer things. */
bool mt_bundle_takes_away(const mt_bundle *before, const mt_bundle *after);

/* Sources only, in a versioned form. Loading compiles and tries them, and is safe on any bytes. */
void mt_bundle_save(const mt_bundle *bundle, mt_buffer *out);
mt_bundle *mt_bundle_load(mt_bytes saved, const mt_limits *limits, mt_error *error);

#endif
