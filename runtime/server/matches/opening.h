/* Opening a new match, for a player, for the operator, or for --bots. */
#ifndef MT_SERVER_MATCHES_OPENING_H
#define MT_SERVER_MATCHES_OPENING_H

#include "server/matches/build.h"
#include "wire/unpack.h"

typedef struct mt_opening {
  mt_match_options options;
  const msgpack_object *settings; /* or NULL */
  mt_setter setter;
  /* Optional. Runs once the match has started, or with NULL and a refusal. */
  void (*done)(void *context, mt_match *match, const mt_refusal *refusal);
  void *context;
} mt_opening;

/* Whether this server may open another room. */
bool mt_opening_has_space(const mt_matches *matches, mt_refusal *refusal);

/* Fills in the options and settings from {mode, name?, settings?, mods?}, and checks all that can
 * be checked at once, the load of a server that is alone included. The password is the caller's to
 * fill in beforehand; see hasher.h. */
bool mt_opening_read(mt_matches *matches, const msgpack_object *fields, mt_opening *opening,
                     mt_refusal *refusal);

/* The match takes seats from now on. If its room then fails to load, they are refused. On NULL,
 * `done` is never called. */
mt_match *mt_opening_start(mt_matches *matches, const mt_opening *opening, mt_refusal *refusal);

/* For --bots: opens a room of each mode that lacks one. */
void mt_opening_keep_bot_rooms(mt_matches *matches);
bool mt_opening_has_bot_room(const mt_matches *matches, const char *mode);

#endif
