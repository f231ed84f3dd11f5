/* Usage: probe < FILE. Prints what the core, as a shared library, makes of that Lua. */
#include <stddef.h>
#include <stdio.h>

int mt_core_probe(const char *source, char *out, size_t capacity);

int main(void) {
  static char source[1 << 16], out[1 << 16];
  if (fread(source, 1, sizeof source - 1, stdin) == 0)
    return 2;
  int ran = mt_core_probe(source, out, sizeof out);
  fputs(out, stdout);
  return !ran;
}
