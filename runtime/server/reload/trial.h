/* A trial is one mode's share of a reload, or one edition's: it loads the new code, rehearses it on
 * a fresh room and on copies of a few live ones, publishes it, and upgrades the rooms. */
#ifndef MT_SERVER_RELOAD_TRIAL_H
#define MT_SERVER_RELOAD_TRIAL_H

#include "server/reload/reload.h"

/* A reload under way. */
typedef struct mt_reloading {
  mt_task scan;
  mt_server *server;
  mt_reload_order order;
  int64_t began;
  mt_script_set *library;
  mt_buffer sources; /* of a stored library, on their way to being loaded */
  mt_error error;    /* that is no single mode's */
  size_t holds;
  json_t *results;
} mt_reloading;

/* The trial holds the reload until it is done. */
void mt_trial_start(mt_reloading *reload, mt_mode *mode, const mt_mods *mods);

/* Adds an entry to the report, and takes its reference. */
void mt_reloading_report(mt_reloading *reload, json_t *result);

/* The last release ends the reload. */
void mt_reloading_release(mt_reloading *reload);

#endif
