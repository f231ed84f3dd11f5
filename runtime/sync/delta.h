/* Delta snapshots: choosing what fits in one datagram, and writing it. Private to sync/. */
#ifndef MT_SYNC_DELTA_H
#define MT_SYNC_DELTA_H

#include "sync/ledger.h"

/* One thing that wants a place in a crowded snapshot. */
typedef struct mt_claim {
  float urgency;
  uint32_t index;
  uint8_t section;
  bool is_removal;
} mt_claim;

/* What a room's delta viewers share. All zeroes is a fresh one. */
typedef struct mt_deltas {
  mt_replicas replicas;
  mt_needs needs;
  MT_ARRAY(mt_claim) claims;
  mt_bit_writer writer;
} mt_deltas;

/* Appends a whole message, of the latest capture. */
void mt_delta_snapshot(mt_deltas *deltas, mt_ledger *ledger, const mt_vantage *vantage,
                       const mt_snapshot_head *head, mt_buffer *out);
void mt_deltas_free(mt_deltas *deltas);

#endif
