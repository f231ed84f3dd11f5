/* Breakpoints, with their conditions, and log points. */
#ifndef MT_CLI_DEBUG_BREAKPOINTS_H
#define MT_CLI_DEBUG_BREAKPOINTS_H

#include "cli/debug/stack.h"

typedef struct mt_breakpoint {
  int id, line;
  char *path;        /* as the editor has it, or the name of a file that is only in a recording */
  char *condition;   /* or NULL */
  char *log_message; /* with Lua in {braces}; or NULL */
} mt_breakpoint;

enum { MT_BREAKPOINT_LINES = 1 << 12 };

/* All zeroes is none. */
typedef struct mt_breakpoints {
  MT_ARRAY(mt_breakpoint) list;
  int made;
  bool lines[MT_BREAKPOINT_LINES]; /* by a line's low bits, for any file */
} mt_breakpoints;

/* Copies the texts. Returns the id, or 0 when out of memory. */
int mt_breakpoints_add(mt_breakpoints *breakpoints, const char *path, int line,
                       const char *condition, const char *log_message);

/* Those of that file, or with NULL all. */
void mt_breakpoints_clear(mt_breakpoints *breakpoints, const char *path);

static inline bool mt_breakpoints_may_be_on(const mt_breakpoints *breakpoints, int line) {
  return breakpoints->lines[line % MT_BREAKPOINT_LINES];
}

/* Whether a path leads to the file that scripts know by that name, as far as its end tells: a
 * recording may come from another machine. */
bool mt_path_has_name(const char *path, const char *name);

/* The id of a breakpoint at which the frame must stop, or 0. Appends a line for each log point, and
 * for a condition that fails, which counts as true. Neither may act on the room. */
int mt_breakpoints_try(const mt_breakpoints *breakpoints, mt_frame *frame, mt_buffer *log);

#endif
