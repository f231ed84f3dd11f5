/* A checkpoint on its way from a room to a commit. A worker fills it in, between two ticks. */
#ifndef MT_SERVER_CHECKPOINTS_DRAFT_H
#define MT_SERVER_CHECKPOINTS_DRAFT_H

#include "server/checkpoints/format.h"

typedef struct mt_checkpoint_draft {
  mt_checkpoint checkpoint; /* its owner sets all but the settings, the state and the failure */
  mt_buffer data;           /* that, written out */
  mt_buffer rows;           /* the bundle's, unless it can be left out */
  mt_bundle_key bundle;
  char *failure; /* why the room can't be saved, or NULL */
  uint64_t oldest_request;
  int64_t took; /* CPU time */
} mt_checkpoint_draft;

/* `stored` is the bundle that the store should have already. Out of memory, a buffer fails. */
void mt_checkpoint_draft_write(mt_checkpoint_draft *draft, mt_room *room, mt_bundle_key stored);

/* Adds the scores that wait for a profile. False if that, or the writing, ran out of memory. */
bool mt_checkpoint_draft_add_scores(mt_checkpoint_draft *draft, mt_bytes scores);

void mt_checkpoint_draft_clear(mt_checkpoint_draft *draft);

#endif
