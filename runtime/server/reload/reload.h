/* A reload takes new scripts from the disk to the live rooms:
 *
 *   scan -> for each mode: load -> rehearse -> publish -> upgrade each room
 *
 * The scan is here, and each mode's share is a trial (trial.h). All the slow parts are jobs. One
 * reload runs at a time, and the others wait in order. */
#ifndef MT_SERVER_RELOAD_RELOAD_H
#define MT_SERVER_RELOAD_RELOAD_H

#include "server/reload/catalog.h"

#include <jansson.h>

typedef enum mt_reload_kind {
  MT_RELOAD_FILES,    /* what is on the disk */
  MT_RELOAD_BUNDLE,   /* `bundle`, from another node */
  MT_RELOAD_ROLLBACK, /* back to `version` */
  MT_RELOAD_EDITIONS, /* those that came with restored rooms, up to the live version's mods */
  MT_RELOAD_SETTINGS, /* `patch`; see mode_settings.h */
  MT_RELOAD_STORED_SETTINGS,
} mt_reload_kind;

typedef struct mt_reload_order {
  mt_reload_kind kind;
  char mode[MT_NAME_SIZE]; /* "" for all */
  bool asked;              /* by the operator, so even what was refused before is tried again */
  bool force;              /* no rehearsal */
  mt_bundle *bundle;       /* the reload retains it */
  mt_script_set *library;  /* for the bundle's mods; likewise */
  uint64_t version;        /* a hash */
  mt_buffer patch;         /* the reload takes it, unless mt_reload fails */
  /* Optional. Takes the REPORT of docs/api.md, which is NULL when memory ran out. By then the store
   * has had its chance to write the outcome. */
  void (*done)(void *context, json_t *report);
  void *context;
} mt_reload_order;

typedef struct mt_reloads {
  MT_ARRAY(mt_reload_order) waiting;
  bool running;
  char *scan_error; /* why the last scan failed, or NULL */
} mt_reloads;

/* False when out of memory, and then `done` is never called. */
bool mt_reload(mt_server *server, const mt_reload_order *order);

/* Starts the next one, if none is running. */
void mt_reloads_advance(mt_server *server);

/* Brings one match to its mode's live version and settings, and logs a failure. */
void mt_reload_match(mt_match *match);

#endif
