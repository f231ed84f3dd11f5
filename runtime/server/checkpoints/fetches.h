/* Rooms' fetches, once a checkpoint has released them.
 *
 * A restored room asks again for those that it had no answer to. A closed room never will, so its
 * last commit keeps them in a space of storage that no mode can name. Each is deleted once it has
 * been made, and any that a server left behind is made again, by this one or by another. */
#ifndef MT_SERVER_CHECKPOINTS_FETCHES_H
#define MT_SERVER_CHECKPOINTS_FETCHES_H

#include "server/matches/matches.h"

#define MT_FETCHES_SPACE "mt/fetches"

typedef struct mt_fetches {
  mt_matches *matches;
  struct mt_fetcher *fetcher; /* NULL while the operator allows none */
  uv_timer_t sweep;
} mt_fetches;

bool mt_fetches_open(mt_fetches *fetches, mt_matches *matches, mt_error *error);
void mt_fetches_close(mt_fetches *fetches);

/* The room is answered, if it is still here by then. */
void mt_fetches_start(mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request);

/* Each adds to the rows of a room's last commit: a fetch that it will release, and all of the
 * room's that are under way. */
void mt_fetches_keep(const mt_fetches *fetches, const char *room, uint64_t id, mt_bytes request,
                     mt_buffer *rows);
void mt_fetches_keep_started(const mt_fetches *fetches, const char *room, mt_buffer *rows);

#endif
