/* Checks the JSON Web Tokens with which a studio's backend, or an identity provider, vouches for
 * its players. */
#ifndef MT_TOKENS_JWT_H
#define MT_TOKENS_JWT_H

#include "tokens/keys.h"

typedef struct mt_jwt_rules {
  const mt_token_keys *keys;
  const char *issuer;   /* when set, `iss` must be this */
  const char *audience; /* `aud` must be or list this; with NULL, a token must have none */
} mt_jwt_rules;

typedef struct mt_jwt_claims {
  char subject[256];
  char name[128]; /* "" when the token has none */
} mt_jwt_claims;

typedef enum mt_jwt_result {
  MT_JWT_VALID,
  MT_JWT_INVALID,
  MT_JWT_UNKNOWN_KEY, /* invalid too, but newer keys might change that */
} mt_jwt_result;

/* `now` is in seconds since 1970. `sub` and `exp` are required. The error is fit for the client. */
mt_jwt_result mt_jwt_check(const mt_jwt_rules *rules, mt_bytes token, int64_t now,
                           mt_jwt_claims *claims, mt_error *error);

#endif
