/* Linear probing, at most half full. Removal shifts entries back, so there are no tombstones. */
#include "base/table.h"

#include <stdlib.h>
#include <string.h>

static size_t home_of(const mt_table *table, uint64_t key) {
  return (size_t)(((key ^ (key >> 32)) * 0x9e3779b97f4a7c15u) >> 32) & (table->capacity - 1);
}

/* The slot that holds the key, or the free one where it would go. */
static mt_slot *probe(const mt_table *table, uint64_t key) {
  size_t at = home_of(table, key);
  while (table->slots[at].key != key && table->slots[at].key != 0)
    at = (at + 1) & (table->capacity - 1);
  return &table->slots[at];
}

static bool grow(mt_table *table) {
  mt_table grown = {.count = table->count, .capacity = table->capacity ? table->capacity * 2 : 16};
  grown.slots = calloc(grown.capacity, sizeof *grown.slots);
  if (!grown.slots)
    return false;
  for (size_t i = 0; i < table->capacity; i++) {
    if (table->slots[i].key != 0)
      *probe(&grown, table->slots[i].key) = table->slots[i];
  }
  free(table->slots);
  *table = grown;
  return true;
}

mt_slot *mt_table_find(const mt_table *table, uint64_t key) {
  mt_slot *slot = table->count > 0 ? probe(table, key) : NULL;
  return slot && slot->key != 0 ? slot : NULL;
}

void mt_table_prefetch(const mt_table *table, uint64_t key) {
  if (table->count > 0)
    __builtin_prefetch(&table->slots[home_of(table, key)]);
}

mt_slot *mt_table_put(mt_table *table, uint64_t key) {
  mt_slot *slot = mt_table_find(table, key);
  if (slot)
    return slot;
  if (table->count * 2 >= table->capacity && !grow(table))
    return NULL;
  slot = probe(table, key);
  *slot = (mt_slot){.key = key};
  table->count++;
  return slot;
}

void mt_table_remove(mt_table *table, uint64_t key) {
  const mt_slot *slot = mt_table_find(table, key);
  if (!slot)
    return;
  size_t mask = table->capacity - 1;
  size_t gap = (size_t)(slot - table->slots);
  for (size_t at = (gap + 1) & mask; table->slots[at].key != 0; at = (at + 1) & mask) {
    size_t displacement = (at - home_of(table, table->slots[at].key)) & mask;
    if (displacement >= ((at - gap) & mask)) {
      table->slots[gap] = table->slots[at];
      gap = at;
    }
  }
  table->slots[gap].key = 0;
  table->count--;
}

void mt_table_clear(mt_table *table) {
  if (table->count > 0)
    memset(table->slots, 0, table->capacity * sizeof *table->slots);
  table->count = 0;
}

void mt_table_free(mt_table *table) {
  free(table->slots);
  *table = (mt_table){0};
}
