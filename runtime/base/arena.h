/* Memory that is handed out in pieces, and taken back all at once. */
#ifndef MT_BASE_ARENA_H
#define MT_BASE_ARENA_H

#include <stddef.h>

/* All zeroes is an empty one. */
typedef struct mt_arena {
  struct mt_arena_block *newest;
} mt_arena;

/* Aligned for any type, and not zeroed. NULL when out of memory. */
void *mt_arena_allocate(mt_arena *arena, size_t size);

/* Takes everything back, but keeps the first block if it is small, for the next use. */
void mt_arena_clear(mt_arena *arena);
void mt_arena_free(mt_arena *arena);

#endif
