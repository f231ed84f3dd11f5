/* A hash table from non-zero 64-bit keys to numbers or pointers. All zeroes is an empty one.
 * The order of its slots depends on its history, so nothing that must replay may walk them. */
#ifndef MT_BASE_TABLE_H
#define MT_BASE_TABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct mt_slot {
  uint64_t key; /* 0 in a free slot */
  union {
    uint64_t number;
    void *pointer;
  };
} mt_slot;

typedef struct mt_table {
  mt_slot *slots;
  size_t count, capacity;
} mt_table;

/* The key's slot, or NULL. A slot is good until the table next changes. */
mt_slot *mt_table_find(const mt_table *table, uint64_t key);

/* The key's slot, made with a zero value if it is new. NULL when out of memory. */
mt_slot *mt_table_put(mt_table *table, uint64_t key);

void mt_table_prefetch(const mt_table *table, uint64_t key); /* see base/prefetch.h */

void mt_table_remove(mt_table *table, uint64_t key);
void mt_table_clear(mt_table *table);
void mt_table_free(mt_table *table);

static inline void *mt_table_pointer(const mt_table *table, uint64_t key) {
  const mt_slot *slot = mt_table_find(table, key);
  return slot ? slot->pointer : NULL;
}

#endif
