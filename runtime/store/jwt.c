#include "store/jwt.h"

#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>

#include "base/text.h"
#include "system/platform.h"

enum {
  SHORTEST_SECRET = 32, /* RFC 7518, 3.2 */
  LONGEST_TOKEN = 8192,
  EARLY_SECONDS = 60, /* how far the issuer's clock may run ahead of ours, for `nbf` */
};

struct mt_jwt_checker {
  char *secret; /* NULL for EdDSA */
  unsigned char public_key[crypto_sign_PUBLICKEYBYTES];
  char *issuer, *audience;
};

static bool read_public_key(const char *text, unsigned char key[crypto_sign_PUBLICKEYBYTES]) {
  /* What precedes an Ed25519 key in a SubjectPublicKeyInfo (RFC 8410). */
  static const unsigned char wrapper[] = {0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
                                          0x2b, 0x65, 0x70, 0x03, 0x21, 0x00};
  static const char begin[] = "-----BEGIN PUBLIC KEY-----", spaces[] = " \t\r\n=";
  const char *pem = strstr(text, begin);
  const char *start = pem ? pem + strlen(begin) : text;
  size_t length = pem ? strcspn(start, "-") : strlen(start);

  unsigned char bytes[sizeof wrapper + crypto_sign_PUBLICKEYBYTES];
  size_t size = 0;
  if (sodium_hex2bin(bytes, sizeof bytes, start, length, spaces, &size, NULL) != 0 &&
      sodium_base642bin(bytes, sizeof bytes, start, length, spaces, &size, NULL,
                        sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0 &&
      sodium_base642bin(bytes, sizeof bytes, start, length, spaces, &size, NULL,
                        sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0)
    return false;
  bool wrapped = size == sizeof bytes && memcmp(bytes, wrapper, sizeof wrapper) == 0;
  if (!wrapped && size != crypto_sign_PUBLICKEYBYTES)
    return false;
  memcpy(key, bytes + size - crypto_sign_PUBLICKEYBYTES, crypto_sign_PUBLICKEYBYTES);
  return true;
}

static bool copy_text(char **to, const char *text) {
  *to = text ? strdup(text) : NULL;
  return *to || !text;
}

static bool configure(mt_jwt_checker *checker, const mt_jwt_options *options, mt_error *error) {
  if (!options->secret == !options->public_key)
    return mt_fail(error, "tokens need either a secret (HS256) or a public key (EdDSA), not both");
  if (options->secret && strlen(options->secret) < SHORTEST_SECRET)
    return mt_fail(error, "the token secret is short enough to guess; use %d bytes or more",
                   SHORTEST_SECRET);
  if (options->public_key && !read_public_key(options->public_key, checker->public_key))
    return mt_fail(error, "the token public key should be an Ed25519 public key: PEM, or its 32 "
                          "bytes in hex or base64");
  return (copy_text(&checker->secret, options->secret) &&
          copy_text(&checker->issuer, options->issuer) &&
          copy_text(&checker->audience, options->audience)) ||
         mt_fail_memory(error);
}

mt_jwt_checker *mt_jwt_checker_create(const mt_jwt_options *options, mt_error *error) {
  mt_jwt_checker *checker = sodium_init() < 0 ? NULL : calloc(1, sizeof *checker);
  if (checker ? configure(checker, options, error) : mt_fail_memory(error))
    return checker;
  mt_jwt_checker_destroy(checker);
  return NULL;
}

void mt_jwt_checker_destroy(mt_jwt_checker *checker) {
  if (!checker)
    return;
  free(checker->secret);
  free(checker->issuer);
  free(checker->audience);
  free(checker);
}

static bool decode(mt_bytes part, unsigned char *out, size_t capacity, size_t *size) {
  return sodium_base642bin(out, capacity, (const char *)part.data, part.size, NULL, size, NULL,
                           sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
}

static json_t *decode_json(mt_bytes part) {
  unsigned char text[LONGEST_TOKEN];
  size_t size;
  return decode(part, text, sizeof text, &size)
             ? json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES, NULL)
             : NULL;
}

static bool is_text(const json_t *value, const char *text) {
  return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

static bool is_signed(const mt_jwt_checker *checker, mt_bytes message, mt_bytes encoded) {
  unsigned char signature[crypto_sign_BYTES];
  size_t size;
  if (!decode(encoded, signature, sizeof signature, &size))
    return false;
  if (!checker->secret)
    return size == crypto_sign_BYTES &&
           crypto_sign_verify_detached(signature, message.data, message.size,
                                       checker->public_key) == 0;
  unsigned char expected[crypto_auth_hmacsha256_BYTES];
  crypto_auth_hmacsha256_state state;
  crypto_auth_hmacsha256_init(&state, (const unsigned char *)checker->secret,
                              strlen(checker->secret));
  crypto_auth_hmacsha256_update(&state, message.data, message.size);
  crypto_auth_hmacsha256_final(&state, expected);
  return size == sizeof expected && crypto_verify_32(signature, expected) == 0;
}

static bool check_header(const mt_jwt_checker *checker, const json_t *header, mt_error *error) {
  const char *algorithm = checker->secret ? "HS256" : "EdDSA";
  if (!json_is_object(header))
    return mt_fail(error, "the token is not a JWT");
  if (!is_text(json_object_get(header, "alg"), algorithm))
    return mt_fail(error, "the token must be signed with %s", algorithm);
  return !json_object_get(header, "crit") ||
         mt_fail(error, "the token needs extensions (crit) that this server lacks");
}

static bool names_audience(const json_t *claim, const char *audience) {
  for (size_t i = 0; i < json_array_size(claim); i++)
    if (is_text(json_array_get(claim, i), audience))
      return true;
  return is_text(claim, audience);
}

static bool check_claims(const mt_jwt_checker *checker, const json_t *body, int64_t now,
                         mt_jwt_claims *claims, mt_error *error) {
  const json_t *expires = json_object_get(body, "exp"), *begins = json_object_get(body, "nbf");
  if (!json_is_number(expires))
    return mt_fail(error, "the token needs an expiry time (exp), in seconds since 1970");
  if (json_number_value(expires) <= (double)now)
    return mt_fail(error, "the token has expired; get a new one");
  if (begins &&
      (!json_is_number(begins) || json_number_value(begins) > (double)(now + EARLY_SECONDS)))
    return mt_fail(error, "the token is not valid yet (nbf)");
  if (checker->issuer && !is_text(json_object_get(body, "iss"), checker->issuer))
    return mt_fail(error, "the token is from another issuer (iss)");
  if (checker->audience && !names_audience(json_object_get(body, "aud"), checker->audience))
    return mt_fail(error, "the token is for another audience (aud)");

  mt_bytes subject = mt_bytes_of_text(json_string_value(json_object_get(body, "sub")));
  if (subject.size == 0 || subject.size >= sizeof claims->subject)
    return mt_fail(error, "the token needs a subject (sub): a string of up to %zu bytes",
                   sizeof claims->subject - 1);
  const char *name = json_string_value(json_object_get(body, "name"));
  mt_text_copy(claims->subject, sizeof claims->subject, subject);
  mt_text_copy(claims->name, sizeof claims->name, mt_bytes_of_text(name ? name : ""));
  return true;
}

bool mt_jwt_check(const mt_jwt_checker *checker, mt_bytes token, int64_t now, mt_jwt_claims *claims,
                  mt_error *error) {
  if (token.size > LONGEST_TOKEN)
    return mt_fail(error, "the token is longer than %d bytes", LONGEST_TOKEN);
  const uint8_t *first_dot = token.size ? memchr(token.data, '.', token.size) : NULL;
  const uint8_t *last_dot = first_dot ? mt_platform_find_last(token.data, '.', token.size) : NULL;
  if (first_dot == last_dot)
    return mt_fail(error, "the token is not a JWT");
  mt_bytes message = mt_bytes_of(token.data, (size_t)(last_dot - token.data));

  json_t *header = decode_json(mt_bytes_of(token.data, (size_t)(first_dot - token.data)));
  bool fits = check_header(checker, header, error);
  json_decref(header);
  if (!fits)
    return false;
  if (!is_signed(checker, message, mt_bytes_of(last_dot + 1, token.size - message.size - 1)))
    return mt_fail(error, "the token's signature is wrong");

  json_t *body = decode_json(mt_bytes_of(first_dot + 1, (size_t)(last_dot - first_dot - 1)));
  bool valid = json_is_object(body) ? check_claims(checker, body, now, claims, error)
                                    : mt_fail(error, "the token's claims are not a JSON object");
  json_decref(body);
  return valid;
}
