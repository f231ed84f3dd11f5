/* Among many rooms, each has left the caches by its next tick, and meeting its memory a line at a
 * time costs more than all that is computed from it. Asked for ahead, the lines arrive together.
 * These are hints: no result depends on them, and any address will do. */
#ifndef MT_BASE_PREFETCH_H
#define MT_BASE_PREFETCH_H

#include <stddef.h>
#include <stdint.h>

enum {
  MT_CACHE_LINE = 64,
  MT_PREFETCH_MOST = 64, /* things of a kind; more would push the first out before their turn */
};

static inline size_t mt_prefetch_count(size_t count) {
  return count < MT_PREFETCH_MOST ? count : MT_PREFETCH_MOST;
}

/* Does nothing at or near NULL, where each try would cost a walk of the page tables. */
static inline void mt_prefetch(const void *start, size_t size) {
  uintptr_t end = (uintptr_t)start < MT_CACHE_LINE ? 0 : (uintptr_t)start + size;
  for (uintptr_t at = (uintptr_t)start & -(uintptr_t)MT_CACHE_LINE; at < end; at += MT_CACHE_LINE)
    __builtin_prefetch((const void *)at); /* NOLINT(performance-no-int-to-ptr) */
}

/* The first items of an MT_ARRAY. */
#define mt_prefetch_array(array) \
  mt_prefetch((array)->items, mt_prefetch_count((array)->count) * sizeof *(array)->items)

#endif
