/* A delta snapshot in the making: writing what a review listed, or the most urgent part of it.
 * Private to sync/. */
#ifndef MT_SYNC_DRAFT_H
#define MT_SYNC_DRAFT_H

#include "sync/tracker.h"

enum {
  MT_DRAFT_BITS = 8 * (MT_DELTA_BYTES - 5), /* less the MessagePack envelope */
  MT_DRAFT_MOST_HEAD_BITS = 8 * 80,         /* with no piece of a transfer */
};

typedef struct mt_draft {
  mt_replicas *replicas;
  mt_section *sections;
  mt_tracker *tracker;
  const mt_view_filter *filter;
  const mt_snapshot_head *head;
  const mt_bit_writer *players; /* that section, if it is written already */
  bool partial;
  size_t reserved_bits; /* for the exact state, which follows the body */
} mt_draft;

/* The most that the head and the body may take. */
static inline size_t mt_draft_bits(const mt_draft *draft) {
  return MT_DRAFT_BITS - draft->reserved_bits;
}

/* These encode cells. They return false when something is left out, or can't possibly fit. */
bool mt_draft_prepare_cells(const mt_draft *draft, mt_update *update);
bool mt_draft_prepare_all(const mt_draft *draft);

/* The head starts the writer afresh. The body is all that the sections list. */
void mt_draft_write_head(const mt_draft *draft, mt_bit_writer *writer);
void mt_draft_write_body(const mt_draft *draft, mt_bit_writer *writer);

/* Both. False if that is more than fits. */
bool mt_draft_write(const mt_draft *draft, mt_bit_writer *writer);

/* The body's players or its entities. */
void mt_draft_write_section(const mt_draft *draft, size_t section, mt_bit_writer *writer);

/* Single items of the body, less an update's id. `baseline` is the one in force. */
void mt_draft_write_removal(const mt_id_removal *removal, mt_bit_writer *writer);
void mt_draft_write_update(const mt_draft *draft, size_t section, const mt_update *update,
                           mt_baseline *baseline, mt_bit_writer *writer);

#endif
