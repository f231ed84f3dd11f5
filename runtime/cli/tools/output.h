/* What the designer's commands share to print their results. */
#ifndef MT_CLI_TOOLS_OUTPUT_H
#define MT_CLI_TOOLS_OUTPUT_H

#include <stdio.h>

#include "cli/command.h"

/* Prints each line of a script's text after `indent`, so that it can't steer the terminal. */
void mt_output_lines(FILE *stream, const char *indent, const char *text);

/* Prints a MessagePack value as JSON, frees it, and returns `status` unless that failed. */
int mt_output_json(const mt_call *call, mt_buffer *packed, int status);

/* Packs a hash as 16 hex digits, since JSON's numbers can't hold one. */
void mt_output_pack_hash(mt_buffer *out, uint64_t hash);

static inline const char *mt_plural(uint64_t count) {
  return count == 1 ? "" : "s";
}

#endif
