#ifndef MT_LUA_FORMAT_H
#define MT_LUA_FORMAT_H

#include <stddef.h>

/* As snprintf with one conversion of a double, but with the same text from every libc and CPU. */
int mt_lua_format(char *out, size_t capacity, const char *format, double value);

#endif
