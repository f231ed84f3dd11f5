/* Hashes passwords on a pool, one at a time, so that a flood of them takes one thread and one
 * hash's memory. The queue is bounded, and addresses take turns in it. */
#ifndef MT_SERVER_MATCHES_HASHER_H
#define MT_SERVER_MATCHES_HASHER_H

#include "base/array.h"
#include "server/matches/password.h"
#include "system/pool.h"

enum { MT_HASHING_MOST_FOREIGN = 8 };

/* The first member of a caller's struct, which lends it until `done`. */
typedef struct mt_hashing {
  mt_task task;
  uint64_t address;     /* that asks; 0 for one with no limit of its own */
  mt_buffer text;       /* the hasher frees it, also when it refuses */
  mt_password password; /* its salt goes in, and its hash comes out */
  /* Passwords with other salts to try the text on. Those that it doesn't open are unset. */
  mt_password foreign[MT_HASHING_MOST_FOREIGN];
  void (*done)(struct mt_hashing *hashing, bool hashed);

  struct mt_hasher *hasher;
  uint64_t turn;
  bool hashed;
} mt_hashing;

/* Start with `{.pool = ...}`. */
typedef struct mt_hasher {
  mt_pool *pool;
  MT_ARRAY(mt_hashing *) waiting;
  uint64_t turn;
  bool busy, stopped;
} mt_hasher;

/* False, and `done` is never called, when too many are waiting or memory is short. */
bool mt_hasher_add(mt_hasher *hasher, mt_hashing *hashing);

/* Fails those that are waiting, and takes no more. The one under way ends with the pool's tasks. */
void mt_hasher_stop(mt_hasher *hasher);

#endif
