/* The task compiler's promise, for its test and its fuzzer. */
#ifndef MT_TESTS_SUPPORT_COMPILE_H
#define MT_TESTS_SUPPORT_COMPILE_H

#include "base/error.h"

typedef enum mt_compile_verdict {
  MT_COMPILE_NOT_LUA,
  MT_COMPILE_ACCEPTED,
  MT_COMPILE_REFUSED, /* with a line and a reason */
  MT_COMPILE_BROKEN,  /* the compiler failed, or wrote something that isn't Lua */
} mt_compile_verdict;

mt_compile_verdict mt_compile_try(mt_bytes text, mt_error *error);

/* The same, with the text as the body of a task. */
mt_compile_verdict mt_compile_try_body(mt_bytes body, mt_error *error);

#endif
