/* What a match was opened with: its mode, its mods and its password. */
#ifndef MT_SERVER_MATCHES_OPTIONS_H
#define MT_SERVER_MATCHES_OPTIONS_H

#include "room/room.h"
#include "server/catalog/mods.h"
#include "server/matches/password.h"

/* Forty letters of any alphabet. */
enum { MT_ROOM_NAME_SIZE = 4 * 40 + 1 };

/* With a saved state and a bundle, these are all that it takes to open a match again. */
typedef struct mt_match_options {
  char id[MT_ROOM_ID_SIZE], mode[MT_NAME_SIZE], name[MT_ROOM_NAME_SIZE];
  char realm[MT_NAME_SIZE]; /* its mode's `profile` as it opened: profiles go back whence they came
                             */
  mt_mods mods;             /* those that its creator added */
  mt_tags tags;             /* those that it starts with, and from then on the room's own */
  mt_password password;
  uint32_t keep_bots; /* a match that keeps some stays open with no people */
  bool bot_room;      /* the mode's room of --bots */
  bool custom;        /* see custom.h */
  bool is_private;    /* only travel and the operator enter it */
} mt_match_options;

/* Whether it is a match of that mode, with just those mods. */
static inline bool mt_match_options_are(const mt_match_options *options, const char *mode,
                                        const mt_mods *mods) {
  return strcmp(options->mode, mode) == 0 && mt_mods_equal(&options->mods, mods);
}

/* Whether joining by mode may pick it. Only its password leads anyone into a custom room. */
static inline bool mt_match_options_are_pooled(const mt_match_options *options) {
  return options->mods.count == 0 && !options->is_private &&
         (!options->custom || options->password.set);
}

#endif
