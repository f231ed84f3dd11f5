#include "support/test.h"

#include <string.h>

void mt_test_contains(const char *text, const char *part, const char *file, int line) {
  if (text && strstr(text, part))
    return;
  print_error("expected to find: %s\n              in: %s\n", part, text ? text : "(null)");
  _fail(file, line);
}

void mt_test_ok(const char *error, const char *file, int line) {
  if (!error)
    return;
  print_error("%s\n", error);
  _fail(file, line);
}
