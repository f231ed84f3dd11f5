/* A queue for whatever waits for a condition, and looks again now and then. */
#ifndef MT_SERVER_CONTEXT_RETRY_H
#define MT_SERVER_CONTEXT_RETRY_H

#include "server/context/context.h"

/* The first member of a larger struct. */
typedef struct mt_retry {
  /* When the server is `ending`, this is its last call, and it must free itself. */
  void (*again)(struct mt_retry *retry);
  int64_t not_before;
  struct mt_retry *next;
} mt_retry;

void mt_retries_open(mt_context *context);

/* Gives each its last call. After the store has been closed. */
void mt_retries_close(mt_context *context);

/* Calls it again once `not_before` has passed, within a few hundredths of a second. */
void mt_retry_later(mt_context *context, mt_retry *retry);

/* Something that retries may be waiting for has happened. */
void mt_retries_hurry(mt_context *context);

#endif
