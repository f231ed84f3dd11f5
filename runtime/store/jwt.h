/* Checks the JSON Web Tokens with which a studio's backend vouches for its players. The key that is
 * configured decides the algorithm; a token's header has no say in it. */
#ifndef MT_STORE_JWT_H
#define MT_STORE_JWT_H

#include "base/error.h"

typedef struct mt_jwt_checker mt_jwt_checker;

/* Exactly one of `secret` and `public_key` is set. */
typedef struct mt_jwt_options {
  const char *secret;     /* HS256; 32 bytes or more */
  const char *public_key; /* EdDSA (Ed25519): PEM, or the 32 bytes in hex or base64 */
  const char *issuer;     /* when set, `iss` must be this */
  const char *audience;   /* when set, `aud` must be or list this */
} mt_jwt_options;

typedef struct mt_jwt_claims {
  char subject[256];
  char name[128]; /* "" when the token has none */
} mt_jwt_claims;

/* Copies the options. */
mt_jwt_checker *mt_jwt_checker_create(const mt_jwt_options *options, mt_error *error);
void mt_jwt_checker_destroy(mt_jwt_checker *checker);

/* `now` is in seconds since 1970. `sub` and `exp` are required. The error is fit for the client. */
bool mt_jwt_check(const mt_jwt_checker *checker, mt_bytes token, int64_t now, mt_jwt_claims *claims,
                  mt_error *error);

#endif
