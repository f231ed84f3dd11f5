#include "posix.h"

#include <stdint.h>
#include <string.h>

/* Rabin and Karp's search, since a script can't be stopped while it is in here. */
void *memmem(const void *text, size_t text_size, const void *part, size_t part_size) {
  static const uint64_t base = 257, prime = 0xfffffffb;
  const uint8_t *at = text, *end = at + text_size, *wanted = part;
  if (part_size > text_size)
    return NULL;
  uint64_t window = 0, target = 0, weight = 1;
  for (size_t i = 0; i < part_size; i++) {
    window = (window * base + at[i]) % prime;
    target = (target * base + wanted[i]) % prime;
    weight = weight * base % prime;
  }
  for (; window != target || memcmp(at, wanted, part_size) != 0; at++) {
    if (at + part_size == end)
      return NULL;
    window = (window * base + at[part_size] + (prime - weight) * at[0]) % prime;
  }
  return (void *)at;
}
