/* A growing array of any type. All zeroes is an empty one. The macros evaluate `array` more than
 * once, and growing moves the items. */
#ifndef MT_BASE_ARRAY_H
#define MT_BASE_ARRAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#define MT_COUNT(fixed_array) (sizeof(fixed_array) / sizeof(__typeof__(*(fixed_array))))

#define MT_ARRAY(type)      \
  struct {                  \
    type *items;            \
    size_t count, capacity; \
  }

#define MT_ITEM_SIZE(array) sizeof(__typeof__(*(array)->items))

/* Makes room for `total` items. False when out of memory; the array is then as it was. */
#define mt_array_reserve(array, total) \
  ((total) <= (array)->capacity ||     \
   mt_array_grow((void *)&(array)->items, &(array)->capacity, (total), MT_ITEM_SIZE(array)))

/* Appends the item. False when out of memory. */
#define mt_array_push(array, ...)                 \
  (mt_array_reserve(array, (array)->count + 1) && \
   ((array)->items[(array)->count++] = (__VA_ARGS__), true))

/* Removes the item at `index`, keeping the order of the rest. */
#define mt_array_remove(array, index) \
  mt_array_close_gap((array)->items, &(array)->count, (index), MT_ITEM_SIZE(array))

/* Removes an item that is known to be there, searching from the end. */
#define mt_array_remove_item(array, item)      \
  do {                                         \
    size_t mt_index = (array)->count - 1;      \
    while ((array)->items[mt_index] != (item)) \
      mt_index--;                              \
    mt_array_remove(array, mt_index);          \
  } while (0)

#define mt_array_free(array) \
  (free((void *)(array)->items), (array)->items = NULL, (array)->count = (array)->capacity = 0)

/* Loops with `item` pointing at each in turn. The array must not grow meanwhile. */
#define MT_EACH(item, array)                               \
  for (__typeof__(*(array)->items) *item = (array)->items; \
       item && item < (array)->items + (array)->count; item++)

bool mt_array_grow(void *items_pointer, size_t *capacity, size_t total, size_t item_size);
void mt_array_close_gap(void *items, size_t *count, size_t index, size_t item_size);

/* Sets `index` to that of the first item for which `is_before`, an expression in `index`, is false.
 * Those for which it is true must come first. */
#define MT_LOWER_BOUND(index, count, is_before)                 \
  do {                                                          \
    size_t mt_low = 0;                                          \
    for (size_t mt_left = (count); mt_left > 0; mt_left /= 2) { \
      (index) = mt_low + mt_left / 2;                           \
      mt_low += (size_t)(is_before) * (mt_left - mt_left / 2);  \
    }                                                           \
    (index) = mt_low;                                           \
  } while (0)

#endif
