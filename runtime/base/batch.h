/* A batch is a buffer of items, each a kind, an id and some bytes. Events go into a room, effects
 * come out of it and threads hand work to each other in this one form. Its layout is part of the
 * recording format: a kind byte, a varint id, a varint size, the bytes. */
#ifndef MT_BASE_BATCH_H
#define MT_BASE_BATCH_H

#include "base/buffer.h"

typedef struct mt_item {
  uint8_t kind;
  uint64_t id;
  mt_bytes data; /* points into the batch */
} mt_item;

/* Adds the item whole or not at all. Running out of memory leaves the batch usable. */
bool mt_batch_add(mt_buffer *batch, uint8_t kind, uint64_t id, mt_bytes data);

/* False at the end, and at a damaged item, which also sets `reader->failed`. */
bool mt_batch_next(mt_reader *reader, mt_item *item);

#endif
