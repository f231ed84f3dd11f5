/* An audition is all the rehearsals (room/rehearsal.h) that new code must pass: one on a fresh
 * room, and one on a copy of each of a few live ones. They run as jobs, side by side. */
#ifndef MT_SERVER_RELOAD_AUDITION_H
#define MT_SERVER_RELOAD_AUDITION_H

#include "server/reload/catalog.h"

typedef struct mt_audition {
  const mt_mode *mode;
  const mt_mods *mods;
  mt_bundle *running, *candidate;
  void (*done)(void *context, const mt_error *error); /* NULL when all passed */
  void *context;
} mt_audition;

/* False when out of memory. Otherwise `done` runs once, later. */
bool mt_audition_start(mt_server *server, const mt_audition *audition);

#endif
