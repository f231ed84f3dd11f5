/* What an edit of a mode means for a client that has shipped. */
#ifndef MT_CLI_SCHEMA_BREAKS_H
#define MT_CLI_SCHEMA_BREAKS_H

#include "wire/schema.h"

/* Appends a line for each change that would break a client built from `old`, and counts them. */
size_t mt_schema_list_breaks(const mt_schema *old, const mt_schema *now, mt_buffer *out);

#endif
