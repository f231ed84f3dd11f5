/* The modes that a server offers, each with its recent versions. */
#ifndef MT_SERVER_RELOAD_CATALOG_H
#define MT_SERVER_RELOAD_CATALOG_H

#include "script/bundle.h"
#include "server/match/match.h"

typedef struct mt_version {
  mt_bundle *bundle;   /* with no mods added */
  mt_library *library; /* where rooms of this version get their mods */
  int64_t time;        /* seconds since 1970 */
  char *files;         /* those that changed, joined by ", " */
} mt_version;

/* A mode with mods added. It follows the mode's live version, with a rehearsal of its own. */
typedef struct mt_edition {
  mt_mods mods;
  mt_bundle *bundle;
  uint64_t on_disk; /* as in a mode */
} mt_edition;

typedef struct mt_mode {
  char name[MT_NAME_SIZE];
  MT_ARRAY(mt_version) versions; /* oldest first; none if it has never loaded */
  size_t live;
  MT_ARRAY(mt_edition) editions;
  mt_buffer settings; /* the operator's overrides, as a packed map */

  /* A hash of what its files last gave, bundle or error. The watcher passes over what it has seen,
   * which is how a refusal is told once, and how a roll-back holds. */
  uint64_t on_disk;
  char *error;               /* why its files are not live, or NULL */
  char *path;                /* of its folder, when last seen */
  bool removed;              /* it gets no new rooms */
  uint64_t resident_failure; /* the bundle with which its room of --bots failed to open */
} mt_mode;

typedef struct mt_catalog {
  mt_library *library;       /* the latest scan */
  MT_ARRAY(mt_mode *) modes; /* by name; one stays until the server ends */
} mt_catalog;

/* Blocks. A mode that doesn't load is logged; it is a failure only if none does. */
bool mt_catalog_open(mt_server *server, mt_error *error);
void mt_catalog_close(mt_catalog *catalog);

mt_library_options mt_catalog_scan_options(const mt_server *server);

mt_mode *mt_catalog_find(const mt_catalog *catalog, mt_bytes name); /* or NULL */

/* Finds it, or adds it with no version. NULL when out of memory or the name is too long. */
mt_mode *mt_catalog_add(mt_catalog *catalog, const char *name);

/* Whether any mode takes a client's packet of that name. */
bool mt_catalog_has_packet(const mt_catalog *catalog, mt_bytes name);

/* Appends this many of the fields of `rooms`. */
enum { MT_CATALOG_FIELDS = 3 };
void mt_catalog_pack(const mt_catalog *catalog, mt_buffer *out);

mt_version *mt_mode_live(const mt_mode *mode);                         /* or NULL */
mt_edition *mt_mode_edition(const mt_mode *mode, const mt_mods *mods); /* or NULL */

/* What rooms with these mods should run; NULL if that has yet to be made. */
mt_bundle *mt_mode_bundle(const mt_mode *mode, const mt_mods *mods);

/* Makes the bundle the live version: a new one, or one that it had before. Retains both. */
bool mt_mode_publish(mt_mode *mode, mt_bundle *bundle, mt_library *library, const char *files);

/* Retains the bundle. Out of memory, it is simply made again when next needed. */
void mt_mode_set_edition(mt_mode *mode, const mt_mods *mods, mt_bundle *bundle);

/* Forgets the editions that no room runs. */
void mt_mode_prune_editions(mt_mode *mode, const mt_server *server);

#endif
