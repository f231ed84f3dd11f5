/* The task compiler: whatever Lua accepts, it parses, and then compiles or refuses with a reason.
 */
#include <stdio.h>
#include <stdlib.h>

#include "support/compile.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mt_error error;
  if (mt_compile_try(mt_bytes_of(data, size), &error) == MT_COMPILE_BROKEN ||
      mt_compile_try_body(mt_bytes_of(data, size), &error) == MT_COMPILE_BROKEN) {
    fprintf(stderr, "%s\n", error.text);
    abort();
  }
  return 0;
}
