/* The profiles and scores that a room has given out, and the store doesn't have yet.
 *
 * A score is stored only along with a later profile of its player, so that a leaderboard never has
 * a reward that the profile lacks. What comes in therefore waits for a seal, which pairs them up.
 * A committed profile may stay until the next seal, so that the same one needn't be sent again.
 * An empty one is all zeroes but for `senders`. */
#ifndef MT_SERVER_CHECKPOINTS_PENDING_H
#define MT_SERVER_CHECKPOINTS_PENDING_H

#include "base/array.h"
#include "base/batch.h"
#include "base/table.h"

typedef struct mt_pending_profile {
  uint32_t player;
  bool partial; /* it has nil where the room had something that can't be stored */
  bool committed;
  mt_buffer data;
} mt_pending_profile;

typedef struct mt_pending {
  mt_table *senders;  /* shared by all rooms: by player, the one whose profile was sent last */
  mt_buffer incoming; /* a batch of the room's effects, not yet sealed */
  MT_ARRAY(mt_pending_profile) profiles; /* sealed: each player's newest */
  mt_buffer scores;                      /* sealed: rows */
  size_t unpaired;     /* bytes at the start of `incoming`: scores that the last seal left there */
  bool overflowed;     /* there were too many of those to keep */
  uint64_t last_since; /* the time of the latest score */
} mt_pending;

/* Adds an MT_EFFECT_SUBMIT to `incoming`, behind its time: a tie must not go to the room whose
 * checkpoint happens to come first. False when out of memory. */
bool mt_pending_add_score(mt_pending *pending, const mt_item *item);

/* Seals the profiles that have come in, and the scores of those players, which it numbers from
 * `*serial`. Other scores stay in `incoming`. False when out of memory; nothing is then lost. */
bool mt_pending_seal(mt_pending *pending, const char *mode, uint64_t *serial);

/* The bytes that wait only for the store, and not for a profile to shrink. */
size_t mt_pending_backlog(const mt_pending *pending);

/* After a seal, forgets the player's scores that it left, and counts them. */
size_t mt_pending_drop_scores(mt_pending *pending, uint32_t player);

/* A sealed profile that is still partial, or NULL. */
mt_pending_profile *mt_pending_partial(const mt_pending *pending);

/* Gives each nil the value that `stored` has in that place. False when out of memory. */
bool mt_pending_complete(mt_pending_profile *profile, mt_bytes stored);

/* Appends all that is sealed, as rows for the store, but for the profiles that it has already. */
void mt_pending_send(mt_pending *pending, const char *mode, mt_buffer *rows);

/* The store may lack any of the profiles that were sent. */
void mt_pending_doubt(mt_pending *pending);

/* The store has all that was sealed. */
void mt_pending_committed(mt_pending *pending, bool keep_profiles);

void mt_pending_free(mt_pending *pending);

#endif
