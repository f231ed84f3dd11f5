#include "tokens/jwt.h"

#include "base/text.h"
#include "system/platform.h"

#include <jansson.h>

enum {
  LONGEST_TOKEN = 8192,
  LONGEST_SIGNATURE = 1024,
  EARLY_SECONDS = 60, /* how far the issuer's clock may run ahead of ours, for `nbf` */
};

#define LATEST_EXPIRY 1e12 /* in milliseconds this was 2001, and in seconds it is never */

static json_t *decode_json(mt_bytes part) {
  uint8_t text[LONGEST_TOKEN];
  size_t size;
  return mt_token_decode(part, text, sizeof text, &size)
             ? json_loadb((const char *)text, size, JSON_REJECT_DUPLICATES, NULL)
             : NULL;
}

static bool is_text(const json_t *value, const char *text) {
  return json_is_string(value) && strcmp(json_string_value(value), text) == 0;
}

/* The header only picks among the keys. A key that has no id stands for any. */
static mt_jwt_result check_signature(const mt_token_keys *keys, const json_t *header,
                                     mt_bytes message, mt_bytes encoded, mt_error *error) {
  const json_t *id = json_object_get(header, "kid");
  const mt_token_key *named = NULL;
  uint8_t signature[LONGEST_SIGNATURE];
  size_t size = 0;
  bool decoded = mt_token_decode(encoded, signature, sizeof signature, &size), tried = false;
  MT_EACH (key, keys) {
    if (id && key->id[0] && !is_text(id, key->id))
      continue;
    named = key;
    if (!is_text(json_object_get(header, "alg"), key->algorithm))
      continue;
    tried = true;
    if (decoded && mt_token_key_verifies(key, message, mt_bytes_of(signature, size)))
      return MT_JWT_VALID;
  }
  if (!named)
    mt_error_set(error, "the token is signed with a key (kid) that this server doesn't know");
  else if (!tried)
    mt_error_set(error, "the token must be signed with %s", named->algorithm);
  else
    mt_error_set(error, "the token's signature is wrong");
  return named && id && named->id[0] ? MT_JWT_INVALID : MT_JWT_UNKNOWN_KEY;
}

static bool names_audience(const json_t *claim, const char *audience) {
  for (size_t i = 0; i < json_array_size(claim); i++)
    if (is_text(json_array_get(claim, i), audience))
      return true;
  return is_text(claim, audience);
}

static bool check_claims(const mt_jwt_rules *rules, const json_t *body, int64_t now,
                         mt_jwt_claims *claims, mt_error *error) {
  const json_t *expires = json_object_get(body, "exp"), *begins = json_object_get(body, "nbf");
  if (!json_is_number(expires))
    return mt_fail(error, "the token needs an expiry time (exp), in seconds since 1970");
  if (json_number_value(expires) > LATEST_EXPIRY)
    return mt_fail(error, "the token's expiry time (exp) must be in seconds, not milliseconds");
  if (json_number_value(expires) <= (double)now)
    return mt_fail(error, "the token has expired; get a new one");
  if (begins &&
      (!json_is_number(begins) || json_number_value(begins) > (double)(now + EARLY_SECONDS)))
    return mt_fail(error, "the token is not valid yet (nbf)");
  if (rules->issuer && !is_text(json_object_get(body, "iss"), rules->issuer))
    return mt_fail(error, "the token is from another issuer (iss)");
  if (rules->audience && !names_audience(json_object_get(body, "aud"), rules->audience))
    return mt_fail(error, "the token is for another audience (aud)");
  if (!rules->audience && json_object_get(body, "aud")) /* RFC 7519, 4.1.3 */
    return mt_fail(error, "the token is for an audience (aud), and the server has no jwt-audience");

  mt_bytes subject = mt_bytes_of_text(json_string_value(json_object_get(body, "sub")));
  if (subject.size == 0 || subject.size >= sizeof claims->subject)
    return mt_fail(error, "the token needs a subject (sub): a string of up to %zu bytes",
                   sizeof claims->subject - 1);
  const char *name = json_string_value(json_object_get(body, "name"));
  mt_text_copy(claims->subject, sizeof claims->subject, subject);
  mt_text_copy(claims->name, sizeof claims->name, mt_bytes_of_text(name ? name : ""));
  return true;
}

mt_jwt_result mt_jwt_check(const mt_jwt_rules *rules, mt_bytes token, int64_t now,
                           mt_jwt_claims *claims, mt_error *error) {
  const uint8_t *first_dot = token.size ? memchr(token.data, '.', token.size) : NULL;
  const uint8_t *last_dot = first_dot ? mt_platform_find_last(token.data, '.', token.size) : NULL;
  json_t *header = first_dot == last_dot
                       ? NULL
                       : decode_json(mt_bytes_of(token.data, (size_t)(first_dot - token.data)));
  mt_jwt_result result = MT_JWT_INVALID;
  if (token.size > LONGEST_TOKEN) {
    mt_error_set(error, "the token is longer than %d bytes", LONGEST_TOKEN);
  } else if (!json_is_object(header)) {
    mt_error_set(error, "the token is not a JWT");
  } else if (json_object_get(header, "crit")) {
    mt_error_set(error, "the token needs extensions (crit) that this server lacks");
  } else {
    mt_bytes message = mt_bytes_of(token.data, (size_t)(last_dot - token.data));
    mt_bytes signature = mt_bytes_of(last_dot + 1, token.size - message.size - 1);
    result = check_signature(rules->keys, header, message, signature, error);
  }
  json_decref(header);
  if (result != MT_JWT_VALID)
    return result;

  json_t *body = decode_json(mt_bytes_of(first_dot + 1, (size_t)(last_dot - first_dot - 1)));
  bool valid = json_is_object(body) ? check_claims(rules, body, now, claims, error)
                                    : mt_fail(error, "the token's claims are not a JSON object");
  json_decref(body);
  return valid ? MT_JWT_VALID : MT_JWT_INVALID;
}
