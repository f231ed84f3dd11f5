/* A room's password, as it is kept in memory, in checkpoints and in Redis: under Argon2id.
 *
 * All the rooms of a store share a salt, so that one slow hash of what a player typed is enough to
 * find the rooms that it opens, on any node. */
#ifndef MT_SERVER_MATCHES_PASSWORD_H
#define MT_SERVER_MATCHES_PASSWORD_H

#include "wire/unpack.h"

enum { MT_PASSWORD_SALT_SIZE = 16 };

/* All zeroes is no password. */
typedef struct mt_password {
  bool set;
  uint8_t salt[MT_PASSWORD_SALT_SIZE], hash[32];
} mt_password;

/* Hashes the text with the password's own salt. These two are slow, so never call them on the I/O
 * thread. False when out of memory. */
bool mt_password_hash(mt_password *password, mt_bytes text);

/* For a checkpoint of format 1, whose hash is only the first, fast step of mt_password_hash. */
bool mt_password_strengthen(mt_password *password);

bool mt_password_equal(const mt_password *a, const mt_password *b);

/* Whether it is set, with another salt than this one. */
bool mt_password_is_foreign(const mt_password *password, const uint8_t *salt);

/* As a map, or nil. */
void mt_password_pack(const mt_password *password, mt_buffer *out);
mt_password mt_password_read(const msgpack_object *packed);

#endif
