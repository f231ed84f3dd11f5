/* What a VM's writer remembers of the tables that it has saved, so that it encodes only those that
 * have changed. A body is kept without its references to other objects, since those are numbered
 * anew in each save.
 *
 * The cache keeps no object alive. A node is reached only from a root or from an unchanged table,
 * and a new table at a dead one's address counts as changed. */
#ifndef MT_VM_STATE_CACHE_H
#define MT_VM_STATE_CACHE_H

#include "base/array.h"
#include "base/buffer.h"
#include "base/table.h"
#include "vm/state_format.h"

/* A reference, which belongs before byte `at`. */
typedef struct mt_state_link {
  uint32_t node, at;
} mt_state_link;

typedef struct mt_state_body {
  mt_state_link *links; /* followed by the bytes, in one block; NULL if nothing is kept */
  uint32_t link_count, size;
} mt_state_body;

static inline const uint8_t *mt_state_body_bytes(const mt_state_body *body) {
  return (const uint8_t *)(body->links + body->link_count);
}

typedef struct mt_state_node {
  const void *object; /* NULL in a free node */
  mt_state_body body;
  uint32_t pass, number; /* the last save that met it, and its number there */
  mt_state_tag tag;      /* MT_STATE_TABLE, MT_STATE_HANDLE or MT_STATE_DEFINED */
} mt_state_node;

/* All zeroes is an empty one. */
typedef struct mt_state_cache {
  MT_ARRAY(mt_state_node) nodes;
  MT_ARRAY(uint32_t) free_nodes;
  mt_table by_address; /* 1 more than the node's index */
  size_t bytes;        /* of the bodies */
} mt_state_cache;

void mt_state_cache_free(mt_state_cache *cache);

/* Finds or adds the object's node. False when out of memory. */
bool mt_state_cache_node(mt_state_cache *cache, const void *object, mt_state_tag tag,
                         uint32_t *node);

/* Replaces a node's body with a copy. False when out of memory. */
bool mt_state_cache_keep(mt_state_cache *cache, uint32_t node, const mt_state_link *links,
                         size_t link_count, mt_bytes bytes);

/* After a whole save of so many objects and bytes: drops what it didn't meet, if that is much. */
void mt_state_cache_trim(mt_state_cache *cache, uint32_t pass, size_t objects, size_t bytes);

#endif
