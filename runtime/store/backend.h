/* What SQLite and Redis each provide: the operations of store.h, blocking, one at a time and each
 * atomic, from a list of rows to a list of rows. */
#ifndef MT_STORE_BACKEND_H
#define MT_STORE_BACKEND_H

#include "store/store.h"

/* Rises when a stored layout changes so that older versions must keep out. */
enum { MT_STORE_FORMAT = 2 };

/* Ids count up to below this. Those above are for players who are new while SQLite's disk fails. */
enum { MT_STORE_FIRST_UNCOUNTED_PLAYER = 1000000000 };

/* The input is one row with the arguments, unless said otherwise. */
typedef enum mt_store_operation {
  MT_STORE_PROBE, /* gives the SALT; `data` is the one to keep if there is none yet */
  /* First {credential, target}: whom to look for, and from what address. Then {credential}: whom
   * to make if there is nobody, or none. */
  MT_STORE_IDENTIFY,
  MT_STORE_EXPORT,
  MT_STORE_ERASE,
  MT_STORE_PROFILE,
  MT_STORE_SAMPLE, /* `serial` is the count */
  MT_STORE_BAN,
  MT_STORE_UNBAN,
  MT_STORE_BANS,
  /* `serial` is the count, `player` whom the rows lie around, and `order` "high", "low" or, for the
   * stored one, empty. */
  MT_STORE_BOARD,
  MT_STORE_BOARDS,
  MT_STORE_COMMIT, /* as mt_store_commit takes them */
  MT_STORE_ROOMS,
  MT_STORE_ROOM,
  MT_STORE_SET_ASIDE,
  MT_STORE_MODES,
  MT_STORE_PUT_MODES, /* as mt_store_put_modes takes them */
  MT_STORE_BUNDLE,
  MT_STORE_READ,
  MT_STORE_WRITE,
  MT_STORE_KEYS, /* from `name` on; `serial` is the count */
  MT_STORE_SPACES,
  MT_STORE_LATEST_MESSAGE,
  MT_STORE_MESSAGES, /* after `version`; `serial` is the count */
  MT_STORE_BACKUP,   /* `name` is the path */
} mt_store_operation;

/* Picks by a hash of the id, so that old players and new ones have the same chance. */
#define MT_SAMPLED_PLAYERS                                   \
  "SELECT player FROM profiles WHERE mode = :mode ORDER BY " \
  "player * 2654435761 % 4294967296 LIMIT :serial"

typedef struct mt_backend mt_backend;

struct mt_backend {
  mt_store_status (*run)(mt_backend *backend, mt_store_operation operation, mt_bytes input,
                         mt_buffer *output, mt_error *error);
  /* Makes what has run durable. False, with the reason, while that can't be done. */
  bool (*settle)(mt_backend *backend, mt_error *error);
  /* False if writes were lost, saying which. */
  bool (*close)(mt_backend *backend, mt_error *error);
};

/* Takes each row of a result in turn; false stops it. */
typedef bool mt_row_sink(void *context, const mt_row *row, mt_error *error);

/* In memory when `folder` is NULL. */
mt_backend *mt_sqlite_store_open(const char *folder, mt_error *error);

/* Every row that the store has. */
bool mt_sqlite_store_dump(mt_backend *backend, mt_row_sink *sink, void *context, mt_error *error);

/* Gives the PLAYER with the highest id who has not been erased, or nothing. */
bool mt_sqlite_store_newest_player(mt_backend *backend, mt_buffer *output, mt_error *error);

/* Refuses to hide the players of `folder`, which may be NULL, unless they have been copied. */
mt_backend *mt_redis_store_open(const char *url, const char *folder, mt_error *error);

#endif
