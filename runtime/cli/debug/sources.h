/* Leads the editor to a script: to its file if one here has the very text that runs, and otherwise
 * to a copy of that text, as it is in the recording. */
#ifndef MT_CLI_DEBUG_SOURCES_H
#define MT_CLI_DEBUG_SOURCES_H

#include <jansson.h>

#include "cli/debug/breakpoints.h"
#include "modes/script_set.h"

/* A script as it runs. Its place in the list, from 1, is its sourceReference. */
typedef struct mt_shown_source {
  char *name;
  mt_buffer text;
  char *path; /* NULL if there is no such file */
} mt_shown_source;

typedef MT_ARRAY(mt_shown_source) mt_shown_sources;

/* The protocol's Source for a frame, or NULL. Paths that have breakpoints are tried first.
 * `script_set` may be NULL. */
json_t *mt_sources_describe(mt_shown_sources *shown, const mt_frame *frame,
                            const mt_script_set *script_set, const mt_breakpoints *breakpoints);

/* By its sourceReference, or NULL. */
const mt_shown_source *mt_sources_shown(const mt_shown_sources *shown, json_int_t reference);

/* Appends a script's text as Lua gets it, with no BOM. */
bool mt_sources_read(const char *path, mt_buffer *text, mt_error *error);

void mt_sources_forget(mt_shown_sources *shown);

#endif
