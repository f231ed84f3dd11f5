/* A room's password is a word shared among friends for an evening. A salted hash keeps it out of
 * memory and checkpoints; a slow one would only hand each guesser a share of the I/O thread. */
#include "base/hash.h"
#include "server/match/match.h"

#include <sodium.h>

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
