/* Rooms' fetches, once a checkpoint has released them. */
#ifndef MT_SERVER_CHECKPOINTS_FETCHES_H
#define MT_SERVER_CHECKPOINTS_FETCHES_H

#include "server/matches/matches.h"

typedef struct mt_fetches {
  mt_matches *matches;
  struct mt_fetcher *fetcher; /* NULL while the operator allows none */
} mt_fetches;

bool mt_fetches_open(mt_fetches *fetches, mt_matches *matches, mt_error *error);
void mt_fetches_close(mt_fetches *fetches);

/* The room is answered, if it is still here by then. */
void mt_fetches_start(mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request);

#endif
