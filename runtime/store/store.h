/* What outlives the process: identities, bans, profiles, leaderboards, rooms' checkpoints and
 * modes' versions, in SQLite or in Redis. To a store, profiles, checkpoints and bundles are only
 * bytes.
 *
 * A store works on a thread of its own, on one request after another, so a read sees every write
 * that was asked for before it. Every function here belongs to the loop's thread.
 *
 * A request copies its arguments. It returns false, and nothing more happens, when too much is
 * waiting or memory is short. Otherwise `done`, which may be NULL, is called once, from the loop.
 *
 * While SQLite's disk is full or read-only, writes are held in memory and still succeed; only
 * mt_store_problem tells. They reach the disk together, so what it holds is always consistent. */
#ifndef MT_STORE_STORE_H
#define MT_STORE_STORE_H

#include <uv.h>

#include "base/error.h"
#include "base/log.h"
#include "store/row.h"

enum {
  MT_STORE_KEY_SIZE = 44,            /* a player's key as text, with its zero byte */
  MT_STORE_LAST_PLAYER = 2000000000, /* ids run from 1 to this */
  MT_STORE_SALT_SIZE = 16,
  MT_STORE_MESSAGES_KEPT = 10000,
  MT_STORE_MESSAGES_AT_ONCE = 256,
  MT_STORE_VALUE_OVERHEAD = 100, /* what a value takes of a quota, besides its key and data */
};

typedef struct mt_store mt_store;

/* With neither a folder nor a URL, the store is in memory and ends with the process. */
typedef struct mt_store_options {
  const char *folder; /* made if it is missing */
  const char *redis;  /* a URL; takes the place of `folder`, once that has been copied */
  const mt_log *log;  /* must outlive the store */
} mt_store_options;

typedef enum mt_store_status {
  MT_STORE_OK,
  MT_STORE_FAILED, /* worth trying again later; a write may or may not have happened */
  MT_STORE_FENCED, /* the room has a newer owner, and nothing was written */
} mt_store_status;

/* Good until `done` returns. */
typedef struct mt_store_result {
  mt_store_status status;
  const char *error; /* for the operator; "" after success */
  const mt_row *rows;
  size_t count;
  const char *key; /* from mt_store_identify: the key to welcome the player with */
} mt_store_result;

typedef void mt_store_done(void *context, const mt_store_result *result);

/* Blocks. Refuses, touching nothing, a database that is damaged, newer or in use, and a Redis that
 * evicts. */
mt_store *mt_store_open(uv_loop_t *loop, const mt_store_options *options, mt_error *error);

/* Blocks until every request is finished and its `done` called; new ones are refused meanwhile.
 * False if writes had to be given up, saying which. The loop must run once more to free the store.
 */
bool mt_store_close(mt_store *store, mt_error *error);

/* For start-up, before the loop first runs: while this is on, each request blocks, and has called
 * `done` by the time that it returns. */
void mt_store_set_blocking(mt_store *store, bool blocking);

/* Why writes are not reaching the disk or Redis, or what Redis has lost. NULL while all is well. */
const char *mt_store_problem(const mt_store *store);

/* The salt of rooms' passwords: random, and the same for all who use this store. */
void mt_store_salt(const mt_store *store, uint8_t salt[MT_STORE_SALT_SIZE]);

/* Players */

typedef struct mt_store_caller {
  mt_bytes key;        /* as the client sent it, if it did */
  const char *subject; /* of a token that was checked (store/jwt.h), or NULL; wins over `key` */
  const char *address; /* the IP address, or NULL */
  const char *network; /* the first address of its IPv6 /64, whose ban covers it too; or NULL */
  bool known_only;     /* gives nothing, in place of a new player with a key */
  bool link;           /* a subject that is new takes over the key's player */
} mt_store_caller;

/* Gives a PLAYER, or a BAN if the player or the address is banned. No key makes a new player with a
 * new key. An unknown key makes a new player with that same key, since it may be the client's only
 * copy of what another store knows it by. A subject has no key: its `key` is "". */
bool mt_store_identify(mt_store *store, const mt_store_caller *caller, mt_store_done *done,
                       void *context);

/* Gives the PLAYER, if there is one, then each PROFILE and SCORE, and a BAN if there is one. */
bool mt_store_export(mt_store *store, uint32_t player, mt_store_done *done, void *context);

/* Deletes all that mt_store_export gives. Later commits leave the player out, and SQLite's files
 * keep no trace. */
bool mt_store_erase(mt_store *store, uint32_t player, mt_store_done *done, void *context);

/* Gives the PROFILE, or nothing. Fails for one that may have been lost. */
bool mt_store_profile(mt_store *store, uint32_t player, const char *mode, mt_store_done *done,
                      void *context);

/* Gives up to `count` of the mode's PROFILEs, of old players and new ones alike. */
bool mt_store_sample(mt_store *store, const char *mode, uint32_t count, mt_store_done *done,
                     void *context);

/* Bans */

/* Replaces any that the BAN's target has. */
bool mt_store_ban(mt_store *store, const mt_row *ban, mt_store_done *done, void *context);

/* Gives the BAN that was lifted, or nothing. */
bool mt_store_unban(mt_store *store, const char *target, mt_store_done *done, void *context);

/* Gives each BAN in force, by target. */
bool mt_store_bans(mt_store *store, mt_store_done *done, void *context);

/* Leaderboards. Each mode has its own. */

typedef enum mt_board_order {
  MT_BOARD_HIGH,
  MT_BOARD_LOW,       /* less is better */
  MT_BOARD_AS_STORED, /* the order that came with its latest score */
} mt_board_order;

typedef struct mt_board_query {
  const char *mode, *board;
  uint32_t count;
  mt_board_order order;
  uint32_t around; /* a player, who is as near the middle as can be; 0 for the top */
} mt_board_query;

/* Gives up to `count` SCOREs with their ranks, the best first. Ties go by `since`, and then by
 * player. There are none around a player who has no score. */
bool mt_store_board(mt_store *store, mt_board_query query, mt_store_done *done, void *context);

/* Gives a SCORE for each board, in order, with only its mode and board. */
bool mt_store_boards(mt_store *store, mt_store_done *done, void *context);

/* Rooms */

/* Writes a list of rows, all or none: a ROOM, then its BUNDLE, PROFILEs and SCOREs. A bundle is
 * kept once, for as long as a room uses it. A ROOM with no data has ended, and is deleted.
 * Its VALUEs and MESSAGEs are each done once, however many commits hold them, and it gives an
 * OUTCOME for each. */
bool mt_store_commit(mt_store *store, mt_bytes rows, mt_store_done *done, void *context);

/* Gives each ROOM, by id, without its data. */
bool mt_store_rooms(mt_store *store, mt_store_done *done, void *context);

/* Gives the ROOM and then its BUNDLE, or nothing. */
bool mt_store_room(mt_store *store, const char *room, mt_store_done *done, void *context);

/* Notes why a room can't be restored, and keeps it. Its next commit clears the note. */
bool mt_store_set_aside(mt_store *store, const char *room, const char *reason, mt_store_done *done,
                        void *context);

/* Modes. What is known of one is kept as named entries, so that nodes which change different things
 * don't undo each other's work. */

/* Writes a list of rows, all or none: MODEs, and the BUNDLE of each that names one. A bundle is
 * kept once, for as long as an entry uses it. A MODE with no data is deleted. */
bool mt_store_put_modes(mt_store *store, mt_bytes rows, mt_store_done *done, void *context);

/* Gives each MODE, in no particular order. */
bool mt_store_modes(mt_store *store, mt_store_done *done, void *context);

/* Gives the BUNDLE, or nothing. */
bool mt_store_bundle(mt_store *store, const char *bundle, mt_store_done *done, void *context);

/* What rooms share. A key never has the same version twice, and one with no value has version 0. */

/* Gives the VALUE, or nothing. */
bool mt_store_read(mt_store *store, const char *space, const char *key, mt_store_done *done,
                   void *context);

/* Takes the space, and the quota of an OUTCOME. */
#define MT_STORE_FULL_FORMAT \
  "the storage of %s would pass %u bytes (storage_bytes); delete keys, or raise that limit"

/* Writes a VALUE for the operator, and gives its OUTCOME. */
bool mt_store_write(mt_store *store, const mt_row *value, mt_store_done *done, void *context);

/* Gives up to `count` VALUEs without their data, in the order of their bytes, `from` first. */
bool mt_store_keys(mt_store *store, const char *space, const char *from, uint32_t count,
                   mt_store_done *done, void *context);

/* Gives a VALUE for each space that has any, in order, with only its mode. */
bool mt_store_spaces(mt_store *store, mt_store_done *done, void *context);

/* Gives the newest MESSAGE, with only its serial, or nothing. Serials are above 1. */
bool mt_store_latest_message(mt_store *store, mt_store_done *done, void *context);

/* Gives the next MT_STORE_MESSAGES_AT_ONCE MESSAGEs at most, in order. */
bool mt_store_messages(mt_store *store, uint64_t after, mt_store_done *done, void *context);

/* The whole store */

/* Writes a SQLite database to a file that doesn't exist yet. */
bool mt_store_backup(mt_store *store, const char *path, mt_store_done *done, void *context);

/* As mt_store_sample, into a list of rows, from a SQLite store that may be in use. Blocks. */
bool mt_store_sample_folder(const char *folder, const char *mode, uint32_t count, mt_buffer *rows,
                            mt_error *error);

/* Likewise from a Redis, in which it changes nothing. */
bool mt_store_sample_redis(const char *url, const char *mode, uint32_t count, mt_buffer *rows,
                           mt_error *error);

/* Copies a SQLite store that is not in use into a Redis that has none, and counts the rows.
 * Blocks. */
bool mt_store_copy(const char *folder, const char *redis, size_t *count, mt_error *error);

#endif
