/* The reload that is under way, and its report. */
#ifndef MT_SERVER_RELOAD_RELOADING_H
#define MT_SERVER_RELOAD_RELOADING_H

#include "base/table.h"
#include "server/reload/reload.h"

typedef struct mt_reloading {
  mt_task scan;
  mt_reloader *reloader;
  mt_reload_order order;
  int64_t began;
  mt_script_set *script_set;
  mt_table touched; /* the directories to look at, unless it looks at all */
  bool looks_at_all;
  mt_buffer sources; /* of a stored script set, on their way to being loaded */
  mt_error error;    /* that is no single mode's */
  size_t references;
  json_t *results;
} mt_reloading;

/* Adds an entry to the report, and takes its reference. */
void mt_reloading_report(mt_reloading *reload, json_t *result);

/* The last release ends the reload. */
void mt_reloading_release(mt_reloading *reload);

/* Gives the order its report, and frees what it has. */
void mt_reload_order_end(mt_reload_order *order, json_t *report);

#endif
