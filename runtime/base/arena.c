#include "base/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>

enum { SMALLEST_BLOCK = 1024, ALIGNMENT = alignof(max_align_t) };

typedef struct mt_arena_block {
  struct mt_arena_block *older;
  size_t used, capacity;
  alignas(max_align_t) uint8_t data[];
} block;

void *mt_arena_allocate(mt_arena *arena, size_t size) {
  if (size > SIZE_MAX / 4)
    return NULL;
  size = (size + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  block *newest = arena->newest;
  if (!newest || size > newest->capacity - newest->used) {
    size_t capacity = size > SMALLEST_BLOCK ? size : SMALLEST_BLOCK;
    newest = malloc(sizeof *newest + capacity);
    if (!newest)
      return NULL;
    *newest = (block){.older = arena->newest, .capacity = capacity};
    arena->newest = newest;
  }
  newest->used += size;
  return newest->data + newest->used - size;
}

void mt_arena_clear(mt_arena *arena) {
  while (arena->newest && (arena->newest->older || arena->newest->capacity > SMALLEST_BLOCK)) {
    block *older = arena->newest->older;
    free(arena->newest);
    arena->newest = older;
  }
  if (arena->newest)
    arena->newest->used = 0;
}

void mt_arena_free(mt_arena *arena) {
  mt_arena_clear(arena);
  free(arena->newest);
  arena->newest = NULL;
}
