/* A function that can fail for a reason that a person should read returns false or NULL and fills
 * one of these. The text says what was wrong, where, and what to do. */
#ifndef MT_BASE_ERROR_H
#define MT_BASE_ERROR_H

#include "base/buffer.h"

typedef struct mt_error {
  char text[2048]; /* one line; a script's traceback may follow on more */
} mt_error;

/* Sets the text, unless `error` is NULL. An argument may be the error's own text. */
void mt_error_set(mt_error *error, const char *format, ...) MT_PRINTF(2);

/* For `return mt_fail(error, ...)`. A macro, so that compilers and analyzers see the false. */
#define mt_fail(error, ...) mt_error_false((mt_error_set(error, __VA_ARGS__), 0))
#define mt_fail_memory(error) mt_fail(error, "out of memory")

static inline bool mt_error_false(int ignored) {
  (void)ignored;
  return false;
}

#endif
