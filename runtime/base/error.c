#include "base/error.h"

#include "base/text.h"

#include <stdio.h>

void mt_error_set(mt_error *error, const char *format, ...) {
  if (!error)
    return;
  char text[sizeof error->text + 4]; /* the spare bytes show where a cut character would end */
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  mt_text_copy(error->text, sizeof error->text, mt_bytes_of_text(text));
}
