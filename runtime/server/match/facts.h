/* What a match was opened with: its mode, its mods and its password. */
#ifndef MT_SERVER_MATCH_FACTS_H
#define MT_SERVER_MATCH_FACTS_H

#include "modes/bundle.h"
#include "room/room.h"
#include "server/match/password.h"

enum { MT_NAME_SIZE = 64, MT_MODS_MAX = 16 };

typedef struct mt_mods {
  char names[MT_MODS_MAX][MT_NAME_SIZE];
  size_t count;
} mt_mods;

/* With a saved state and a bundle, these are all that it takes to open a match again. */
typedef struct mt_match_facts {
  char id[MT_ROOM_ID_SIZE], mode[MT_NAME_SIZE], name[MT_NAME_SIZE];
  mt_mods mods; /* those that its creator added */
  mt_password password;
  uint32_t keep_bots; /* a match that keeps some stays open with no people */
  bool resident;      /* the mode's room of --bots */
  bool custom;        /* see custom.h */
} mt_match_facts;

/* Whether it is a match of that mode, with just those mods. */
bool mt_match_facts_are(const mt_match_facts *facts, const char *mode, const mt_mods *mods);

/* Whether joining by mode may pick it. Only its password leads anyone into a custom room. */
static inline bool mt_match_facts_are_pooled(const mt_match_facts *facts) {
  return facts->mods.count == 0 && (!facts->custom || facts->password.set);
}

bool mt_mods_equal(const mt_mods *a, const mt_mods *b);

/* Appends a list of their names. */
void mt_mods_pack(const mt_mods *mods, mt_buffer *out);

/* As mt_bundle_create. */
mt_bundle *mt_mods_bundle(const mt_script_set *library, const char *mode, const mt_mods *mods,
                          mt_error *error);

#endif
