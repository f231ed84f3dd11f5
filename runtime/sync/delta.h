/* Delta snapshots. Private to sync/.
 *
 * Work is shared at three levels. Any two viewers share the encoding of an object that they need
 * alike (replica.h). While a room hides nothing and its changes fit, what a viewer needs follows
 * from its acknowledgements alone, so those who acknowledged the same share the whole body. And in
 * a room that hides only other things, they still share the section about the players. */
#ifndef MT_SYNC_DELTA_H
#define MT_SYNC_DELTA_H

#include "sync/priority.h"

/* A body, or a section of one. */
typedef struct mt_shared_bits {
  uint32_t serial;
  mt_serials applied; /* of a body: the last two that its viewers applied */
  bool fits;
  mt_bit_writer bits;
} mt_shared_bits;

enum { MT_SHARED_BODIES = 8 };

/* What a room's delta viewers have in common. All zeroes is a fresh one. */
typedef struct mt_deltas {
  mt_replicas replicas;
  mt_shared_bits bodies[MT_SHARED_BODIES];

  /* Scratch memory. */
  mt_needs needs;
  mt_send_queue queue;
  mt_bit_writer writer, exact;

  mt_shared_bits players[MT_DELTA_HISTORY]; /* by the age of the last that its viewers applied */
} mt_deltas;

/* Appends a whole message, of the latest capture. */
void mt_delta_snapshot(mt_deltas *deltas, mt_tracker *tracker, const mt_view_filter *filter,
                       const mt_snapshot_head *head, mt_buffer *out);
void mt_deltas_add_footprint(const mt_deltas *deltas, mt_footprint *footprint);
void mt_deltas_free(mt_deltas *deltas);

#endif
