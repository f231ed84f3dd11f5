/* What the core takes from POSIX and mingw-w64 lacks. Every file of the .dll begins with this. */
#ifndef MT_PORTS_WINDOWS_POSIX_H
#define MT_PORTS_WINDOWS_POSIX_H

#include <stddef.h>

void *memmem(const void *text, size_t text_size, const void *part, size_t part_size);

/* The .dll runs on msvcrt.dll, whose locale stays the plain one: engines and .NET set that of the
 * Universal CRT, which is another. */
typedef const char *locale_t;
#define newlocale(categories, name, base) (name)
#define freelocale(locale) ((void)(locale))

static inline locale_t uselocale(locale_t locale) {
  return locale;
}

#endif
