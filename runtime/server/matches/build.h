/* Makes a fresh room for a match, as a job: its first one, or a successor for a reload. */
#ifndef MT_SERVER_MATCHES_BUILD_H
#define MT_SERVER_MATCHES_BUILD_H

#include "modes/settings.h"
#include "server/matches/matches.h"

/* The first member of a larger struct. */
typedef struct mt_build {
  mt_task task;
  void (*done)(mt_task *task);
  mt_matches *matches;
  mt_match_options options;
  mt_script_set *script_set; /* makes the bundle, when the catalog has none for these mods */
  mt_bundle *bundle;
  mt_buffer settings; /* the room's own overrides, over its mode's */
  mt_buffer own;
  mt_buffer expected; /* for a match's first room: see mt_room_expect */
  mt_buffer asked;    /* those of its own that are new, and need checking */
  mt_setter setter;
  uint64_t unless; /* the hash of a bundle for which no room is wanted */

  mt_room *room; /* NULL with no `refusal.code`: the bundle was that of `unless` */
  mt_refusal refusal;
} mt_build;

/* Fills in a zeroed build with the mode's live code, and the match's own settings under `patch`.
 * False, with a refusal, if that fails. Free it either way. */
bool mt_build_plan(mt_build *build, const mt_match *match, mt_bytes patch, mt_setter setter);

void mt_build_start(mt_build *build, void (*done)(mt_task *task));

/* Frees what it holds, a room too, and gives the catalog a bundle that it made. */
void mt_build_free(mt_build *build);

#endif
