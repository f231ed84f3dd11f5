/* Lua's patterns. They backtrack, so a short one can run for hours; this matcher can be
 * interrupted at every step. It also ignores the locale. */
#ifndef MT_VM_SANDBOX_PATTERN_H
#define MT_VM_SANDBOX_PATTERN_H

#include "vm/vm.h"

enum { MT_PATTERN_CAPTURES = 32 };

typedef struct mt_capture {
  const char *start;
  const char *end; /* NULL while it is open */
  bool is_position;
} mt_capture;

/* Both strings are Lua's, so a zero byte follows each. */
typedef struct mt_matcher {
  lua_State *L;
  const char *text, *text_end;
  const char *pattern, *pattern_end;
  int depth, capture_count;
  mt_capture captures[MT_PATTERN_CAPTURES];
} mt_matcher;

/* The end of a match that starts at `at`, or NULL. A malformed pattern raises. */
const char *mt_pattern_match(mt_matcher *matcher, const char *at);

#endif
