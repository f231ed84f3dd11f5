#include "server/matches/password.h"

#include "wire/pack.h"

#include <sodium.h>

/* The least that OWASP recommends. They are part of the checkpoint's format. */
enum { PASSES = 2, MEMORY_BYTES = 19 << 20 };

_Static_assert(MT_PASSWORD_SALT_SIZE == crypto_pwhash_SALTBYTES, "the salt is Argon2id's");

bool mt_password_strengthen(mt_password *password) {
  char fast[sizeof password->hash];
  memcpy(fast, password->hash, sizeof fast);
  return crypto_pwhash(password->hash, sizeof password->hash, fast, sizeof fast, password->salt,
                       PASSES, MEMORY_BYTES, crypto_pwhash_ALG_ARGON2ID13) == 0;
}

bool mt_password_hash(mt_password *password, mt_bytes text) {
  password->set = true;
  crypto_generichash(password->hash, sizeof password->hash, text.data, text.size, password->salt,
                     sizeof password->salt);
  return mt_password_strengthen(password);
}

bool mt_password_equal(const mt_password *a, const mt_password *b) {
  return a->set == b->set && sodium_memcmp(a->hash, b->hash, sizeof a->hash) == 0;
}

bool mt_password_is_foreign(const mt_password *password, const uint8_t *salt) {
  return password->set && memcmp(password->salt, salt, sizeof password->salt) != 0;
}

void mt_password_pack(const mt_password *password, mt_buffer *out) {
  if (!password->set) {
    mt_pack_nil(out);
    return;
  }
  mt_pack_map(out, 2);
  mt_pack_text(out, "salt");
  mt_pack_binary(out, mt_bytes_of(password->salt, sizeof password->salt));
  mt_pack_text(out, "hash");
  mt_pack_binary(out, mt_bytes_of(password->hash, sizeof password->hash));
}

static void read_exactly(uint8_t *out, size_t size, mt_bytes bytes) {
  if (bytes.size == size)
    memcpy(out, bytes.data, size);
}

mt_password mt_password_read(const msgpack_object *packed) {
  mt_password password = {.set = packed != NULL};
  read_exactly(password.salt, sizeof password.salt, mt_map_bytes(packed, "salt"));
  read_exactly(password.hash, sizeof password.hash, mt_map_bytes(packed, "hash"));
  return password;
}
