#include "base/footprint.h"

enum {
  LONGEST_RUN = MT_CACHE_LINE, /* its length has the low bits of an address */
  MOST_RUNS = 768,
  MOST_BUFFER_BYTES = 2048,
};

static uintptr_t run_of(uintptr_t start, uintptr_t end) {
  uintptr_t more = (end - 1) / MT_CACHE_LINE - start / MT_CACHE_LINE;
  return start - start % MT_CACHE_LINE + (more < LONGEST_RUN ? more : LONGEST_RUN - 1);
}

void mt_footprint_add(mt_footprint *footprint, const void *start, size_t size) {
  uintptr_t at = (uintptr_t)start, end = start ? at + size : 0;
  while (at < end && footprint->count < MOST_RUNS && mt_array_push(footprint, run_of(at, end)))
    at += (uintptr_t)LONGEST_RUN * MT_CACHE_LINE - at % MT_CACHE_LINE;
}

bool mt_footprint_add_once(mt_footprint *footprint, size_t first, const void *start, size_t size) {
  uintptr_t run = run_of((uintptr_t)start, (uintptr_t)start + size);
  size_t count = footprint->count;
  for (size_t i = first; i < count; i++)
    if (footprint->items[i] == run)
      return false;
  mt_footprint_add(footprint, start, size);
  return footprint->count > count;
}

void mt_footprint_add_buffer(mt_footprint *footprint, const mt_buffer *buffer) {
  size_t size = buffer->size < MOST_BUFFER_BYTES ? buffer->size : MOST_BUFFER_BYTES;
  mt_footprint_add(footprint, buffer->data, size + 1);
}

void mt_footprint_prefetch(const mt_footprint *footprint) {
  mt_prefetch(footprint->items, footprint->count * sizeof *footprint->items);
  MT_EACH (run, footprint) {
    const char *first = (const char *)*run; /* NOLINT(performance-no-int-to-ptr) */
    for (size_t i = 0; i <= *run % MT_CACHE_LINE; i++)
      __builtin_prefetch(first + i * MT_CACHE_LINE);
  }
}
