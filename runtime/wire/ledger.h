/* Reliable packets that the other end isn't known to have. They are numbered in the order of their
 * sending, and kept to be sent again after a resume. All zeroes is an empty one. */
#ifndef MT_WIRE_LEDGER_H
#define MT_WIRE_LEDGER_H

#include <string.h>

#include "base/batch.h"

typedef struct mt_ledger {
  mt_buffer packets; /* a batch, of which the first `dropped` bytes are done with */
  size_t dropped;
  uint64_t first, next; /* the numbers of the oldest that is kept, and of the next to be */
} mt_ledger;

static inline size_t mt_ledger_size(const mt_ledger *ledger) {
  return ledger->packets.size - ledger->dropped;
}

/* For mt_batch_next. */
static inline mt_reader mt_ledger_reader(const mt_ledger *ledger) {
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&ledger->packets));
  mt_read_bytes(&reader, ledger->dropped);
  return reader;
}

/* False when out of memory, and then it has no number. */
static inline bool mt_ledger_add(mt_ledger *ledger, mt_bytes packet) {
  bool added = mt_batch_add(&ledger->packets, 0, 0, packet);
  ledger->next += added;
  return added;
}

/* Drops the packets whose numbers are below `number`. */
static inline void mt_ledger_drop_before(mt_ledger *ledger, uint64_t number) {
  mt_buffer *packets = &ledger->packets;
  mt_reader reader = mt_ledger_reader(ledger);
  for (mt_item item; ledger->first < number && mt_batch_next(&reader, &item);)
    ledger->first++;
  ledger->dropped = packets->size - reader.rest.size;
  if (reader.rest.size == 0) {
    mt_buffer_free(packets);
    ledger->dropped = 0;
  } else if (ledger->dropped > reader.rest.size) {
    memmove(packets->data, reader.rest.data, reader.rest.size);
    packets->size = reader.rest.size;
    ledger->dropped = 0;
  }
}

#endif
