#include "server/match/facts.h"

#include "base/hash.h"
#include "wire/pack.h"

#include <sodium.h>

bool mt_match_facts_are(const mt_match_facts *facts, const char *mode, const mt_mods *mods) {
  return strcmp(facts->mode, mode) == 0 && mt_mods_equal(&facts->mods, mods);
}

/* A room's password is a word shared among friends for an evening. A salted hash keeps it out of
 * memory and checkpoints; a slow one would only hand each guesser a share of the I/O thread. */
static void hash_password(mt_password *password, mt_bytes text) {
  crypto_generichash(password->hash, sizeof password->hash, text.data, text.size, password->salt,
                     sizeof password->salt);
}

mt_password mt_password_of(mt_bytes text) {
  mt_password password = {.set = text.size > 0};
  if (password.set) {
    randombytes_buf(password.salt, sizeof password.salt);
    hash_password(&password, text);
    password.tag = (uint32_t)mt_hash(text) & 0xffffffu;
  }
  return password;
}

bool mt_password_accepts(const mt_password *password, mt_bytes text) {
  if (!password->set)
    return true;
  mt_password guess = *password;
  hash_password(&guess, text);
  return sodium_memcmp(guess.hash, password->hash, sizeof guess.hash) == 0;
}

bool mt_mods_equal(const mt_mods *a, const mt_mods *b) {
  bool equal = a->count == b->count;
  for (size_t i = 0; equal && i < a->count; i++)
    equal = strcmp(a->names[i], b->names[i]) == 0;
  return equal;
}

void mt_mods_pack(const mt_mods *mods, mt_buffer *out) {
  mt_pack_array(out, mods->count);
  for (size_t i = 0; i < mods->count; i++)
    mt_pack_text(out, mods->names[i]);
}

mt_bundle *mt_mods_bundle(const mt_library *library, const char *mode, const mt_mods *mods,
                          mt_error *error) {
  const char *names[MT_MODS_MAX];
  for (size_t i = 0; i < mods->count; i++)
    names[i] = mods->names[i];
  return mt_bundle_create(library, mode, names, mods->count, error);
}
