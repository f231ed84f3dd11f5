/* Tokens and Redis URLs: any bytes are refused or read, within bounds. The input is also signed as
 * a token's claims, since chance alone would never get past the signature. */
#include <sodium.h>
#include <stdlib.h>

#include "store/jwt.h"
#include "store/redis.h"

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
  mt_jwt_checker *checker = mt_jwt_checker_create(&(mt_jwt_options){.secret = secret}, NULL);
  mt_jwt_claims claims;
  if (!checker || mt_jwt_check(checker, input, 0, &claims, NULL))
    abort();

  mt_buffer token = {0};
  uint8_t signature[crypto_auth_hmacsha256_BYTES];
  append_part(&token, mt_bytes_of_text("{\"alg\":\"HS256\"}"));
  mt_buffer_u8(&token, '.');
  append_part(&token, input);
  crypto_auth_hmacsha256(signature, token.data, token.size, (const uint8_t *)secret);
  mt_buffer_u8(&token, '.');
  append_part(&token, mt_bytes_of(signature, sizeof signature));
  if (mt_jwt_check(checker, mt_buffer_bytes(&token), 0, &claims, NULL) && !claims.subject[0])
    abort();
  mt_buffer_free(&token);
  mt_jwt_checker_destroy(checker);

  char *text = mt_bytes_copy(input);
  mt_redis_address address;
  if (text && mt_redis_parse_url(text, &address, NULL) && !address.host[0])
    abort();
  mt_jwt_checker_destroy(mt_jwt_checker_create(&(mt_jwt_options){.public_key = text}, NULL));
  free(text);
  return 0;
}
