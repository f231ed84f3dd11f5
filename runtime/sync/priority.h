/* When more has changed than fits in a datagram: what goes first. Private to sync/. */
#ifndef MT_SYNC_PRIORITY_H
#define MT_SYNC_PRIORITY_H

#include "sync/draft.h"

/* One update or removal that wants a place. */
typedef struct mt_send_item {
  float priority;
  uint32_t index;
  uint8_t section;
  bool is_removal;
} mt_send_item;

typedef MT_ARRAY(mt_send_item) mt_send_queue;

/* Cuts the draft down to what fits, and writes it. False if `queue`, scratch memory, runs out. */
bool mt_priority_write(mt_draft *draft, mt_send_queue *queue, mt_bit_writer *writer);

#endif
