/* All the rehearsals (room/rehearsal.h) that new code must pass: one on a fresh room, one with a
 * sample of stored profiles, and one on a copy of each of a few live rooms. They run as jobs, side
 * by side. */
#ifndef MT_SERVER_RELOAD_REHEARSALS_H
#define MT_SERVER_RELOAD_REHEARSALS_H

#include "server/reload/reload.h"

/* One rehearsal: a room that goes from its running code to the candidate. With nothing `saved`, it
 * is a fresh one. */
typedef struct mt_code_change {
  const char *room;
  mt_bundle *running, *candidate;
  mt_bytes settings, saved, recent;
  mt_bytes profiles; /* the store's rows; if there are any, their owners join in place of bots */
} mt_code_change;

/* Asks the store for the profiles with which to rehearse that code. */
bool mt_rehearsals_sample(mt_store *store, const mt_bundle *candidate, mt_store_done *done,
                          void *context);

/* Blocks. */
bool mt_rehearse_code(const mt_code_change *change, const mt_limits *limits, mt_error *error);

typedef struct mt_rehearsals {
  mt_mode *mode; /* gets the messages of a rehearsal that fails */
  const mt_mods *mods;
  mt_bundle *running, *candidate;
  void (*done)(void *context, const mt_error *error); /* NULL when all passed */
  void *context;
} mt_rehearsals;

/* False when out of memory. Otherwise `done` runs once, later. */
bool mt_rehearsals_start(mt_reloader *reloader, const mt_rehearsals *asked);

#endif
