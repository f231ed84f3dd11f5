/* When more has changed than fits in a datagram: what goes first. Private to sync/. */
#ifndef MT_SYNC_URGENCY_H
#define MT_SYNC_URGENCY_H

#include "sync/draft.h"

/* One update or removal that wants a place. */
typedef struct mt_claim {
  float urgency;
  uint32_t index;
  uint8_t section;
  bool is_removal;
} mt_claim;

typedef MT_ARRAY(mt_claim) mt_claims;

/* Cuts the draft down to what fits, and writes it. `claims` is scratch memory. False when that runs
 * out. */
bool mt_urgency_write(mt_draft *draft, mt_claims *claims, mt_bit_writer *writer);

#endif
