/* The reload layer owns the watcher, and the queues of reloads and of rooms' upgrades. A reload
 * takes new scripts from the disk to the live rooms:
 *
 *   scan -> for each mode: load -> rehearse -> publish -> upgrade each room
 *
 * The scan is here, and each mode's share is in mode_reload.h. All the slow parts are jobs. One
 * reload runs at a time, and the others wait in order. */
#ifndef MT_SERVER_RELOAD_RELOAD_H
#define MT_SERVER_RELOAD_RELOAD_H

#include "server/catalog/history.h"
#include "server/matches/matches.h"

#include <jansson.h>

typedef enum mt_reload_kind {
  MT_RELOAD_FILES,    /* what is on the disk */
  MT_RELOAD_BUNDLE,   /* `bundle`, from another node */
  MT_RELOAD_ROLLBACK, /* back to `version` */
  MT_RELOAD_VARIANTS, /* those that came with restored rooms, up to the live version's mods */
  MT_RELOAD_SETTINGS, /* `patch`; see mode_settings.h */
  MT_RELOAD_STORED_SETTINGS,
} mt_reload_kind;

typedef struct mt_reload_order {
  mt_reload_kind kind;
  char mode[MT_NAME_SIZE];   /* "" for all */
  bool asked;                /* by the operator, so even what was refused before is tried again */
  bool force;                /* no rehearsal */
  mt_bundle *bundle;         /* the reload retains it */
  mt_script_set *script_set; /* for the bundle's mods; likewise */
  uint64_t version;          /* a hash */
  mt_buffer patch;           /* the reload takes it, unless mt_reload fails */
  /* Optional. Takes the REPORT of docs/api.md, which is NULL when memory ran out. By then the store
   * has had its chance to write the outcome. */
  void (*done)(void *context, json_t *report);
  void *context;
} mt_reload_order;

enum { MT_UPGRADES_AT_ONCE = 32 };

typedef struct mt_reloader {
  mt_context *context;
  mt_catalog *catalog;
  mt_history *history;
  mt_matches *matches;
  void (*finished)(void *listener); /* after each reload */
  void (*edited)(void *listener);   /* after one by the watcher, if something went live */
  void *listener;

  struct mt_watcher *watcher; /* or NULL */
  MT_ARRAY(mt_reload_order) waiting;
  bool running;
  char *scan_error; /* why the last scan failed, or NULL */
  struct {
    MT_ARRAY(struct mt_upgrade_order) waiting;
    const char *running[MT_UPGRADES_AT_ONCE]; /* their rooms' ids */
    size_t running_count;
  } upgrades;
} mt_reloader;

/* Reloads whenever files change, until mt_reloader_stop. */
bool mt_reloader_watch(mt_reloader *reloader, mt_error *error);
void mt_reloader_stop(mt_reloader *reloader);
void mt_reloader_free(mt_reloader *reloader);

/* False when out of memory, and then `done` is never called. */
bool mt_reload(mt_reloader *reloader, const mt_reload_order *order);

/* Whether a REPORT tells of a version that has gone live. */
bool mt_reload_has_changed(json_t *report);

/* Starts the reloads and upgrades that can start. */
void mt_reloader_advance(mt_reloader *reloader);

/* Brings one match to its mode's live version and settings, and logs a failure. */
void mt_reload_match(mt_reloader *reloader, mt_match *match);

#endif
