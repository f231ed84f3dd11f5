/* An allocator for one large Lua heap. Small blocks of one size lie together in a slab, and are
 * given out in the order of their addresses, so the collector sweeps them in that order too.
 * Freeing one doesn't touch it. malloc scatters such blocks, and merges and splits their
 * neighbours, which waits for memory at each step once a heap has outgrown the processor's caches.
 */
#ifndef MT_VM_SLABS_H
#define MT_VM_SLABS_H

#include <stddef.h>

/* AddressSanitizer finds faults only in blocks that malloc gave out one by one. */
#if defined(__SANITIZE_ADDRESS__)
#define MT_SLABS_WANTED 0
#elif defined(__has_feature)
#define MT_SLABS_WANTED (!__has_feature(address_sanitizer))
#else
#define MT_SLABS_WANTED 1
#endif

typedef struct mt_slabs mt_slabs;

/* One block can keep a whole slab from being freed. So while the slabs have `most_unused` bytes
 * unused, none is added, and malloc serves instead. NULL when out of memory. */
mt_slabs *mt_slabs_create(size_t most_unused);

/* Once all its blocks are freed. */
void mt_slabs_destroy(mt_slabs *slabs);

/* As realloc and free, also for blocks that came from malloc. A block is aligned to 8 bytes. */
void *mt_slabs_resize(mt_slabs *slabs, void *block, size_t old_size, size_t size);
void mt_slabs_free(mt_slabs *slabs, void *block, size_t size);

#endif
