/* Sorts what a room gives out into what waits for its next checkpoint, and says how soon. */
#ifndef MT_SERVER_CHECKPOINTS_INTAKE_H
#define MT_SERVER_CHECKPOINTS_INTAKE_H

#include "server/checkpoints/checkpointer.h"

/* Gets the items of the match's outbox that aren't messages, in order. */
void mt_checkpointer_take(mt_checkpointer *it, const mt_item *item);

#endif
