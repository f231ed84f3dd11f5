/* Cells too large for one snapshot, sent ahead of their object in pieces. A viewer has one transfer
 * at a time. Private to sync/. */
#ifndef MT_SYNC_TRANSFER_H
#define MT_SYNC_TRANSFER_H

#include "sync/replica.h"
#include "sync/serials.h"

typedef struct mt_piece {
  mt_serials sent;
  bool arrived;
} mt_piece;

/* All zeroes is an idle one. */
typedef struct mt_transfer {
  uint32_t serial;   /* at which the cells were taken; 0 while idle */
  uint32_t complete; /* the serial from which snapshots may refer to it; 0 until then */
  uint8_t number;
  mt_bit_writer cells;
  MT_ARRAY(mt_piece) pieces;
  mt_piece *next; /* what this snapshot carries, or NULL */
} mt_transfer;

/* Stays idle when out of memory. */
void mt_transfer_start(mt_transfer *transfer, const mt_replicas *replicas, mt_span cells);
void mt_transfer_stop(mt_transfer *transfer);

/* Before each snapshot: takes in acknowledgements, and picks the next piece. */
void mt_transfer_advance(mt_transfer *transfer, mt_serials applied, uint32_t serial);

/* The `next` piece. */
void mt_transfer_write(const mt_transfer *transfer, mt_bit_writer *writer);

#endif
