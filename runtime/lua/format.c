/* Every libc that we use rounds decimal digits exactly. They differ on what C leaves open: the sign
 * of a NaN, which the CPU chooses, and the first digit of "%a". For that, this follows glibc. */
#include "format.h"

#include <inttypes.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FRACTION_DIGITS = 13 };

typedef struct conversion {
  bool left, zeroes, point;
  const char *plus;
  int width, precision; /* each at most 99, as Lua has checked; no precision is -1 */
} conversion;

static conversion parse(const char *format) {
  size_t flags = strspn(format, "%-+ #0");
  char *rest;
  conversion it = {.left = memchr(format, '-', flags),
                   .zeroes = memchr(format, '0', flags),
                   .point = memchr(format, '#', flags),
                   .plus = memchr(format, '+', flags)   ? "+"
                           : memchr(format, ' ', flags) ? " "
                                                        : "",
                   .width = (int)strtol(format + flags, &rest, 10)};
  it.precision = *rest == '.' ? (int)strtol(rest + 1, NULL, 10) : -1;
  return it;
}

/* Writes what follows the "0x". */
static int write_hex_digits(char *out, size_t capacity, conversion it, double size) {
  int exponent = size == 0 ? 0 : ilogb(size) < -1022 ? -1022 : ilogb(size);
  int digits = it.precision >= 0 && it.precision < FRACTION_DIGITS ? it.precision : FRACTION_DIGITS;
  uint64_t all = (uint64_t)rint(ldexp(size, 4 * digits - exponent));
  for (; it.precision < 0 && digits > 0 && all % 16 == 0; digits--)
    all /= 16;
  uint64_t one = UINT64_C(1) << 4 * digits;
  return snprintf(out, capacity, "%d%s%.*" PRIx64 "%.*dp%+d", (int)(all / one),
                  digits > 0 || it.point ? "." : "", digits, all % one,
                  it.precision > digits ? it.precision - digits : 0, 0, exponent);
}

static int format_hex(char *out, size_t capacity, const char *format, double value) {
  conversion it = parse(format);
  const char *sign = signbit(value) ? "-" : it.plus;
  char digits[128];
  int spare =
      it.width - (int)strlen(sign) - 2 - write_hex_digits(digits, sizeof digits, it, fabs(value));
  spare = spare < 0 ? 0 : spare;
  int after = it.left ? spare : 0, zeroes = it.zeroes ? spare - after : 0;
  int size = snprintf(out, capacity, "%*s%s0x%.*d%s%*s", spare - after - zeroes, "", sign, zeroes,
                      0, digits, after, "");
  for (char *at = out; *at && strchr(format, 'A'); at++)
    *at = (char)(*at >= 'a' ? *at - 'a' + 'A' : *at);
  return size;
}

int mt_lua_format(char *out, size_t capacity, const char *format, double value) {
  if (isfinite(value) && strpbrk(format, "aA"))
    return format_hex(out, capacity, format, value);
  return snprintf(out, capacity, format, isnan(value) ? fabs(value) : value);
}
