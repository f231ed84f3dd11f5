#include "vm/slabs.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"

enum { SLAB_BYTES = 32 << 10, STEP = 8, LARGEST_BLOCK = 256, SIZES = LARGEST_BLOCK / STEP };

typedef struct slab {
  struct slab *next, **link; /* in its size's list, while it isn't full; `link` points to it */
  uint32_t size, used, capacity;
  uint32_t first_open;                    /* the words before this one are full */
  uint64_t taken[SLAB_BYTES / STEP / 64]; /* a bit for each block */
  _Alignas(STEP) char blocks[];
} slab;

struct mt_slabs {
  slab *open[SIZES];
  mt_table by_address; /* see key_of */
  size_t used_bytes, most_unused;
};

/* No two slabs begin in the same stretch of SLAB_BYTES. Neither a key nor the one before is 0. */
static uint64_t key_of(const void *address) {
  return (uintptr_t)address / SLAB_BYTES + 2;
}

/* NULL for a block from malloc. */
static slab *slab_of(const mt_slabs *slabs, const void *block, size_t size) {
  if (!block || size > LARGEST_BLOCK)
    return NULL;
  slab *it = mt_table_pointer(&slabs->by_address, key_of(block));
  if (!it || (uintptr_t)it > (uintptr_t)block)
    it = mt_table_pointer(&slabs->by_address, key_of(block) - 1);
  return it && (uintptr_t)block - (uintptr_t)it < SLAB_BYTES ? it : NULL;
}

static void open_slab(mt_slabs *slabs, slab *it) {
  it->link = &slabs->open[it->size / STEP - 1];
  it->next = *it->link;
  if (it->next)
    it->next->link = &it->next;
  *it->link = it;
}

static void close_slab(slab *it) {
  *it->link = it->next;
  if (it->next)
    it->next->link = it->link;
}

static slab *add_slab(mt_slabs *slabs, size_t size) {
  if (slabs->by_address.count * SLAB_BYTES - slabs->used_bytes >= slabs->most_unused)
    return NULL;
  slab *it = malloc(SLAB_BYTES);
  mt_slot *slot = it ? mt_table_put(&slabs->by_address, key_of(it)) : NULL;
  if (!slot) {
    free(it);
    return NULL;
  }
  slot->pointer = it;
  *it = (slab){.size = (uint32_t)size, .capacity = (uint32_t)((SLAB_BYTES - sizeof *it) / size)};
  open_slab(slabs, it);
  return it;
}

static void *allocate(mt_slabs *slabs, size_t size) {
  if (size > LARGEST_BLOCK)
    return malloc(size);
  size_t steps = (size + STEP - 1) / STEP;
  slab *it = slabs->open[steps - 1] ? slabs->open[steps - 1] : add_slab(slabs, steps * STEP);
  if (!it)
    return malloc(size);
  while (it->taken[it->first_open] == UINT64_MAX)
    it->first_open++;
  unsigned bit = (unsigned)__builtin_ctzll(~it->taken[it->first_open]);
  it->taken[it->first_open] |= (uint64_t)1 << bit;
  slabs->used_bytes += it->size;
  if (++it->used == it->capacity)
    close_slab(it);
  return it->blocks + (size_t)(it->first_open * 64 + bit) * it->size;
}

static void release(mt_slabs *slabs, slab *it, const char *block) {
  uint32_t number = (uint32_t)(block - it->blocks) / it->size;
  it->taken[number / 64] &= ~((uint64_t)1 << number % 64);
  if (number / 64 < it->first_open)
    it->first_open = number / 64;
  slabs->used_bytes -= it->size;
  if (it->used-- == it->capacity)
    open_slab(slabs, it);
  /* The only open one stays, or a block that comes and goes would take a new slab each time. */
  if (it->used == 0 && (it->next || slabs->open[it->size / STEP - 1] != it)) {
    close_slab(it);
    mt_table_remove(&slabs->by_address, key_of(it));
    free(it);
  }
}

mt_slabs *mt_slabs_create(size_t most_unused) {
  mt_slabs *slabs = calloc(1, sizeof *slabs);
  if (slabs)
    slabs->most_unused = most_unused;
  return slabs;
}

void mt_slabs_destroy(mt_slabs *slabs) {
  if (!slabs)
    return;
  for (int i = 0; i < SIZES; i++)
    free(slabs->open[i]);
  mt_table_free(&slabs->by_address);
  free(slabs);
}

void *mt_slabs_resize(mt_slabs *slabs, void *block, size_t old_size, size_t size) {
  slab *it = slab_of(slabs, block, old_size);
  if (block && !it)
    return realloc(block, size);
  void *moved = allocate(slabs, size);
  if (moved && it) {
    memcpy(moved, block, size < old_size ? size : old_size);
    release(slabs, it, block);
  }
  return moved;
}

void mt_slabs_free(mt_slabs *slabs, void *block, size_t size) {
  slab *it = slab_of(slabs, block, size);
  if (it)
    release(slabs, it, block);
  else
    free(block);
}
