/* The keys that tokens may be signed with. A key's own type decides its algorithm, so a token can't
 * choose a weaker one, or have a public key taken for a secret. All zeroes is an empty set. */
#ifndef MT_TOKENS_KEYS_H
#define MT_TOKENS_KEYS_H

#include "base/array.h"
#include "base/error.h"

typedef struct mt_token_key {
  char id[128];          /* its `kid`, or "" */
  const char *algorithm; /* "HS256", "EdDSA", "RS256" or "ES256" */
  struct evp_pkey_st *key;
} mt_token_key;

typedef MT_ARRAY(mt_token_key) mt_token_keys;

/* A secret of 32 bytes or more. */
bool mt_token_keys_add_secret(mt_token_keys *keys, const char *secret, mt_error *error);

/* PEM, or the 32 bytes of an Ed25519 key in hex or base64. */
bool mt_token_keys_add_public(mt_token_keys *keys, const char *text, mt_error *error);

/* A JSON Web Key Set (RFC 7517). It passes over keys of other kinds, but needs one of ours. */
bool mt_token_keys_add_set(mt_token_keys *keys, mt_bytes json, mt_error *error);

void mt_token_keys_free(mt_token_keys *keys);

bool mt_token_key_verifies(const mt_token_key *key, mt_bytes message, mt_bytes signature);

/* Base64 as tokens and their keys have it. False if it isn't that, or doesn't fit. */
bool mt_token_decode(mt_bytes text, uint8_t *out, size_t capacity, size_t *size);

#endif
