/* The memory that a piece of work is likely to touch, as a list that can be prefetched in one go.
 *
 * Following pointers through memory that has left the caches waits for each in turn, and so does
 * prefetching by them. Lines that are asked for together arrive some twenty times as fast. So the
 * pointers are followed now and then, just after the work, and their addresses kept. The list is a
 * hint: it may be out of date, or cut short for want of memory, and no result depends on it. */
#ifndef MT_BASE_FOOTPRINT_H
#define MT_BASE_FOOTPRINT_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/prefetch.h"

/* Runs of cache lines: the first one's address, plus how many follow it. */
typedef MT_ARRAY(uintptr_t) mt_footprint;

/* Nothing is read, and NULL adds nothing. */
void mt_footprint_add(mt_footprint *footprint, const void *start, size_t size);

/* False, and adds nothing, if the list is full or has those very lines from run `first` on. */
bool mt_footprint_add_once(mt_footprint *footprint, size_t first, const void *start, size_t size);

/* The start of something whose size isn't at hand. */
static inline void mt_footprint_add_head(mt_footprint *footprint, const void *start) {
  mt_footprint_add(footprint, start, (size_t)2 * MT_CACHE_LINE);
}

#define mt_footprint_add_object(footprint, pointer) \
  mt_footprint_add(footprint, pointer, sizeof *(pointer))

/* The first items of an MT_ARRAY. */
#define mt_footprint_add_array(footprint, array) \
  mt_footprint_add(footprint, (array)->items,    \
                   mt_prefetch_count((array)->count) * MT_ITEM_SIZE(array))

/* Up to where it would next be written. */
void mt_footprint_add_buffer(mt_footprint *footprint, const mt_buffer *buffer);

void mt_footprint_prefetch(const mt_footprint *footprint);

#endif
