#include "base/array.h"

#include <stdint.h>

bool mt_array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_size) {
  if (total > SIZE_MAX / 4 / item_size)
    return false;
  size_t grown = *capacity ? *capacity : 4;
  while (grown < total)
    grown *= 2;
  /* Copied as bytes, since the pointer's real type is known only to the caller. */
  void *items;
  memcpy(&items, items_pointer, sizeof items);
  items = realloc(items, grown * item_size);
  if (!items)
    return false;
  memcpy(items_pointer, &items, sizeof items);
  *capacity = grown;
  return true;
}

void mt_array_close_gap(void *items, size_t *count, size_t index, size_t item_size) {
  char *gap = (char *)items + index * item_size;
  *count -= 1;
  memmove(gap, gap + item_size, (*count - index) * item_size);
}
