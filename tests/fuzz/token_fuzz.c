/* Tokens, their keys and Redis URLs: any bytes are refused or read, within bounds. The input is
 * also signed as a token's claims, since chance alone would never get past the signature. */
#include <sodium.h>
#include <stdlib.h>

#include "store/redis.h"
#include "tokens/jwt.h"

static const char secret[crypto_auth_hmacsha256_KEYBYTES + 1] = "thirty-two bytes, to the letter.";

static void append_part(mt_buffer *token, mt_bytes part) {
  enum { VARIANT = sodium_base64_VARIANT_URLSAFE_NO_PADDING };
  size_t size = sodium_base64_encoded_len(part.size, VARIANT);
  char *text = malloc(size);
  if (!text)
    abort();
  mt_buffer_printf(token, "%s", sodium_bin2base64(text, size, part.data, part.size, VARIANT));
  free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  mt_bytes input = mt_bytes_of(data, size);
  mt_token_keys keys = {0};
  const mt_jwt_rules rules = {.keys = &keys};
  mt_jwt_claims claims;
  if (!mt_token_keys_add_secret(&keys, secret, NULL) ||
      mt_jwt_check(&rules, input, 0, &claims, NULL) == MT_JWT_VALID)
    abort();

  mt_buffer token = {0};
  uint8_t signature[crypto_auth_hmacsha256_BYTES];
  append_part(&token, mt_bytes_of_text("{\"alg\":\"HS256\"}"));
  mt_buffer_u8(&token, '.');
  append_part(&token, input);
  crypto_auth_hmacsha256(signature, token.data, token.size, (const uint8_t *)secret);
  mt_buffer_u8(&token, '.');
  append_part(&token, mt_bytes_of(signature, sizeof signature));
  if (mt_jwt_check(&rules, mt_buffer_bytes(&token), 0, &claims, NULL) == MT_JWT_VALID &&
      !claims.subject[0])
    abort();
  mt_buffer_free(&token);

  char *text = mt_bytes_copy(input);
  mt_redis_address address;
  if (text && mt_redis_parse_url(text, &address, NULL) && !address.host[0])
    abort();
  mt_token_keys_add_public(&keys, text ? text : "", NULL);
  mt_token_keys_add_set(&keys, input, NULL);
  mt_token_keys_free(&keys);
  free(text);
  return 0;
}
