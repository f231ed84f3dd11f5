/* The catalog layer owns the modes that a server offers, each with its recent versions and the
 * operator's settings. It knows nothing of rooms. history.h keeps it in the store. */
#ifndef MT_SERVER_CATALOG_CATALOG_H
#define MT_SERVER_CATALOG_CATALOG_H

#include "base/array.h"
#include "modes/bundle.h"
#include "moontick.h"
#include "server/catalog/mods.h"
#include "store/store.h"

enum { MT_SCRIPTS_KEY_SIZE = 32 };

typedef struct mt_version {
  uint64_t hash; /* its bundle's */
  char name[16];
  char scripts[MT_SCRIPTS_KEY_SIZE]; /* what the store calls its script set */
  uint64_t packs[MT_ASSET_PACKS];    /* and the hashes of that set's packs */
  int64_t time;                      /* nanoseconds since 1970 */
  char *files;                       /* those that changed, joined by ", " */
  /* If its edit took things away, it may be half of one. These are then of the last whole version;
   * else `declarations` is 0. */
  struct {
    size_t declarations;
    mt_buffer outline;
  } whole;
  /* A version from an earlier run is loaded only when it goes live. Until then these are NULL. */
  mt_bundle *bundle;         /* with no mods added */
  mt_script_set *script_set; /* where rooms of this version get their mods */
  /* What `scripts` names: such a set, or the mode's part of one. It stays while that part does. */
  mt_script_set *stored_set;
  uint64_t part_hash;
} mt_version;

/* What a mode's files gave, bundle or error. */
typedef struct mt_files_hash {
  uint64_t hash;
  uint64_t own; /* leaves out scripts/lib, which changes with a new release of Moontick */
} mt_files_hash;

/* Files that were refused or rolled back, and that a restart must not take for a new edit. A second
 * rehearsal would not do: the rooms that showed the fault may be gone by then. */
typedef struct mt_block {
  mt_files_hash files;
  bool with_mods;
  char *error; /* NULL after a roll-back */
} mt_block;

/* Files that take things away, and go live only if they stay as they are for a while. */
typedef struct mt_waiting_edit {
  uint64_t hash, until; /* `until` is the loop's time */
} mt_waiting_edit;

/* A mode with mods added. It follows the mode's live version, with a rehearsal of its own. */
typedef struct mt_variant {
  mt_mods mods;
  mt_bundle *bundle;
  mt_files_hash on_disk; /* as in a mode */
  mt_waiting_edit waiting;
  char *error; /* as in a mode */
} mt_variant;

typedef struct mt_mode {
  char name[MT_NAME_SIZE];
  MT_ARRAY(mt_version) versions; /* oldest first; none if it has never loaded */
  size_t live;
  MT_ARRAY(mt_variant) variants;
  MT_ARRAY(mt_block) blocks;
  mt_buffer from_options, from_api; /* the operator's overrides, as packed maps */
  mt_buffer settings;               /* the second of those over the first */
  /* The inputs and packets with which edits were refused. Later ones are rehearsed with them too,
   * until one goes live: the fault may still be there when nobody happens to send them. */
  mt_buffer refusing_messages;
  mt_buffer stored;       /* its entries, as rows; see history.h */
  uint64_t stored_digest; /* of what those were made from, or 0 */

  /* What its files last gave. The watcher passes over what it has seen, which is how a refusal is
   * told once, and how a roll-back holds. */
  mt_files_hash on_disk;
  mt_waiting_edit waiting;
  char *error;               /* why its files are not live, or NULL */
  char *path;                /* of its folder, when last seen */
  bool removed;              /* it gets no new rooms */
  uint64_t bot_room_failure; /* the bundle with which its room of --bots failed to open */
} mt_mode;

typedef struct mt_catalog {
  mt_script_set *script_set; /* the latest scan */
  MT_ARRAY(mt_mode *) modes; /* by name; one stays until the server ends */
} mt_catalog;

/* Scans the folders, and blocks. reload/startup.h adds the modes. */
bool mt_catalog_open(mt_catalog *catalog, const mt_server_options *options, mt_error *error);
void mt_catalog_close(mt_catalog *catalog);

mt_script_set_options mt_catalog_scan_options(const mt_server_options *options);

mt_mode *mt_catalog_find(const mt_catalog *catalog, mt_bytes name); /* or NULL */

/* Finds it, or adds it with no version. NULL when out of memory or the name is too long. */
mt_mode *mt_catalog_add(mt_catalog *catalog, const char *name);

/* Whether any mode takes a client's packet of that name. */
bool mt_catalog_has_packet(const mt_catalog *catalog, mt_bytes name);

/* As the mode's live version, or a mod that is played on it, declares; or else as it is stored. */
mt_board_order mt_catalog_board_order(const mt_catalog *catalog, const char *mode,
                                      const char *board);

/* Appends this many of the fields of `rooms`. */
enum { MT_CATALOG_FIELDS = 3 };
void mt_catalog_pack(const mt_catalog *catalog, mt_buffer *out);

mt_version *mt_mode_live(const mt_mode *mode);                         /* or NULL */
mt_version *mt_mode_version(const mt_mode *mode, uint64_t hash);       /* or NULL */
mt_variant *mt_mode_variant(const mt_mode *mode, const mt_mods *mods); /* or NULL */

/* Whether its files, as last read, are not its live version: after a refusal or a roll-back. */
bool mt_mode_files_differ(const mt_mode *mode);

/* The live version, if new rooms may have it; or NULL. */
mt_version *mt_mode_offered(const mt_mode *mode);

/* What rooms with these mods should run; NULL if that has yet to be made. */
mt_bundle *mt_mode_bundle(const mt_mode *mode, const mt_mods *mods);

/* What new rooms should be told with mt_room_expect, or no bytes. */
mt_bytes mt_mode_expected_outline(const mt_mode *mode);

/* Makes the bundle the live version: a new one, or one that it had before. Retains both. A version
 * that proves to have been the first part of it is forgotten. */
bool mt_mode_publish(mt_mode *mode, mt_bundle *bundle, mt_script_set *script_set,
                     const char *files);

/* Drops the versions that only the store had. */
void mt_mode_forget_unloaded(mt_mode *mode);

/* Replaces the API's values. False when out of memory, and then nothing has changed. */
bool mt_mode_set_from_api(mt_mode *mode, mt_bytes values);

/* The error counts only when there is no bundle. */
mt_files_hash mt_files_hash_of(const mt_bundle *bundle, const mt_error *error);

/* With no `error`, one that the files had stays. False when out of memory. */
bool mt_mode_block(mt_mode *mode, mt_files_hash files, bool with_mods, const char *error);

/* Matches even if scripts/lib has changed since. NULL if there is none. */
mt_block *mt_mode_find_block(const mt_mode *mode, mt_files_hash files);

void mt_mode_unblock(mt_mode *mode, uint64_t hash);
void mt_mode_unblock_all(mt_mode *mode, bool with_mods); /* all of that sort */

/* Retains the bundle. Out of memory, it is simply made again when next needed. */
void mt_mode_set_variant(mt_mode *mode, const mt_mods *mods, mt_bundle *bundle);

/* Forgets the variants that no room runs. */
typedef bool mt_is_played(void *context, const mt_mode *mode, const mt_mods *mods);
void mt_mode_prune_variants(mt_mode *mode, mt_is_played *is_played, void *context);

#endif
