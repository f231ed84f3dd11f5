#include "tokens/keys.h"

#include "base/text.h"
#include "wire/json.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <sodium.h>

enum {
  SHORTEST_SECRET = 32,   /* RFC 7518, 3.2 */
  FEWEST_RSA_BITS = 2048, /* likewise, 3.3 */
  MOST_RSA_BYTES = 1025,
  COORDINATE_BYTES = 32, /* of P-256 and Ed25519 */
  MOST_KEYS = 64,
};

bool mt_token_decode(mt_bytes text, uint8_t *out, size_t capacity, size_t *size) {
  return text.size > 0 &&
         sodium_base642bin(out, capacity, (const char *)text.data, text.size, NULL, size, NULL,
                           sodium_base64_VARIANT_URLSAFE_NO_PADDING) == 0;
}

static const char *algorithm_of(const EVP_PKEY *key) {
  char curve[32] = "";
  if (EVP_PKEY_is_a(key, "HMAC"))
    return "HS256";
  if (EVP_PKEY_is_a(key, "ED25519"))
    return "EdDSA";
  if (EVP_PKEY_is_a(key, "RSA"))
    return EVP_PKEY_get_bits(key) >= FEWEST_RSA_BITS ? "RS256" : NULL;
  EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL);
  return strcmp(curve, SN_X9_62_prime256v1) == 0 ? "ES256" : NULL;
}

/* Takes the key, which may be NULL. `wanted` is the one algorithm that it is for, or no bytes. */
static bool add(mt_token_keys *keys, EVP_PKEY *key, mt_bytes id, mt_bytes wanted) {
  mt_token_key added = {.algorithm = key ? algorithm_of(key) : NULL, .key = key};
  mt_text_copy(added.id, sizeof added.id, id);
  ERR_clear_error(); /* the thread's TLS connections would take them for their own */
  if (added.algorithm && (wanted.size == 0 || mt_bytes_is(wanted, added.algorithm)) &&
      mt_array_push(keys, added))
    return true;
  EVP_PKEY_free(key);
  return false;
}

bool mt_token_keys_add_secret(mt_token_keys *keys, const char *secret, mt_error *error) {
  if (strlen(secret) < SHORTEST_SECRET)
    return mt_fail(error, "the token secret is short enough to guess; use %d bytes or more",
                   SHORTEST_SECRET);
  EVP_PKEY *key =
      EVP_PKEY_new_raw_private_key(EVP_PKEY_HMAC, NULL, (const uint8_t *)secret, strlen(secret));
  return add(keys, key, (mt_bytes){0}, (mt_bytes){0}) || mt_fail_memory(error);
}

/* The text may have lost its line breaks in a config file, so OpenSSL gets only the DER. */
static EVP_PKEY *read_public(const char *text) {
  static const char begin[] = "-----BEGIN PUBLIC KEY-----", spaces[] = " \t\r\n=";
  const char *pem = strstr(text, begin), *start = pem ? pem + strlen(begin) : text;
  size_t length = pem ? strcspn(start, "-") : strlen(start), size = 0;
  uint8_t bytes[2 * MOST_RSA_BYTES];
  if (sodium_hex2bin(bytes, sizeof bytes, start, length, spaces, &size, NULL) != 0 &&
      sodium_base642bin(bytes, sizeof bytes, start, length, spaces, &size, NULL,
                        sodium_base64_VARIANT_ORIGINAL_NO_PADDING) != 0 &&
      sodium_base642bin(bytes, sizeof bytes, start, length, spaces, &size, NULL,
                        sodium_base64_VARIANT_URLSAFE_NO_PADDING) != 0)
    return NULL;
  return size == COORDINATE_BYTES ? EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, bytes, size)
                                  : d2i_PUBKEY(NULL, &(const uint8_t *){bytes}, (long)size);
}

bool mt_token_keys_add_public(mt_token_keys *keys, const char *text, mt_error *error) {
  return add(keys, read_public(text), (mt_bytes){0}, (mt_bytes){0}) ||
         mt_fail(error,
                 "the token public key should be a PEM public key (Ed25519, P-256, or RSA of "
                 "2048 bits or more), or the 32 bytes of an Ed25519 one in hex or base64");
}

/* Key sets */

static EVP_PKEY *key_from(const char *type, OSSL_PARAM *parameters) {
  EVP_PKEY *key = NULL;
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, type, NULL);
  if (context && parameters && EVP_PKEY_fromdata_init(context) > 0)
    EVP_PKEY_fromdata(context, &key, EVP_PKEY_PUBLIC_KEY, parameters);
  EVP_PKEY_CTX_free(context);
  return key;
}

static BIGNUM *read_number(const msgpack_object *jwk, const char *name) {
  uint8_t bytes[MOST_RSA_BYTES];
  size_t size;
  return mt_token_decode(mt_map_bytes(jwk, name), bytes, sizeof bytes, &size)
             ? BN_bin2bn(bytes, (int)size, NULL)
             : NULL;
}

static EVP_PKEY *read_rsa(const msgpack_object *jwk) {
  BIGNUM *modulus = read_number(jwk, "n"), *exponent = read_number(jwk, "e");
  OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
  bool built = modulus && exponent && builder &&
               OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus) &&
               OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);
  OSSL_PARAM *parameters = built ? OSSL_PARAM_BLD_to_param(builder) : NULL;
  EVP_PKEY *key = key_from("RSA", parameters);
  OSSL_PARAM_free(parameters);
  OSSL_PARAM_BLD_free(builder);
  BN_free(modulus);
  BN_free(exponent);
  return key;
}

static bool read_coordinate(const msgpack_object *jwk, const char *name, uint8_t *out) {
  size_t size;
  return mt_token_decode(mt_map_bytes(jwk, name), out, COORDINATE_BYTES, &size) &&
         size == COORDINATE_BYTES;
}

static EVP_PKEY *read_jwk(const msgpack_object *jwk) {
  mt_bytes curve = mt_map_bytes(jwk, "crv");
  uint8_t point[1 + 2 * COORDINATE_BYTES] = {POINT_CONVERSION_UNCOMPRESSED}, *x = point + 1;
  if (mt_bytes_is(mt_map_bytes(jwk, "kty"), "RSA"))
    return read_rsa(jwk);
  if (mt_bytes_is(curve, "Ed25519") && read_coordinate(jwk, "x", x))
    return EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, x, COORDINATE_BYTES);
  if (!mt_bytes_is(curve, "P-256") || !read_coordinate(jwk, "x", x) ||
      !read_coordinate(jwk, "y", x + COORDINATE_BYTES))
    return NULL;
  char group[] = SN_X9_62_prime256v1;
  return key_from(
      "EC", (OSSL_PARAM[]){OSSL_PARAM_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, group, strlen(group)),
                           OSSL_PARAM_octet_string(OSSL_PKEY_PARAM_PUB_KEY, point, sizeof point),
                           OSSL_PARAM_END});
}

bool mt_token_keys_add_set(mt_token_keys *keys, mt_bytes json, mt_error *error) {
  mt_buffer packed = {0};
  mt_unpacker unpacker = {0};
  const msgpack_object *set = mt_json_parse(json, &packed, error)
                                  ? mt_unpack(&unpacker, mt_buffer_bytes(&packed), error)
                                  : NULL;
  const msgpack_object *list = mt_map_get(set, "keys");
  size_t added = 0;
  for (size_t i = 0; i < mt_list_count(list) && added < MOST_KEYS; i++) {
    const msgpack_object *jwk = mt_list_at(list, i);
    if (!mt_map_get(jwk, "use") || mt_bytes_is(mt_map_bytes(jwk, "use"), "sig"))
      added += add(keys, read_jwk(jwk), mt_map_bytes(jwk, "kid"), mt_map_bytes(jwk, "alg"));
  }
  if (set && added == 0)
    mt_error_set(error, "its \"keys\" have none for signing with RS256, ES256 or EdDSA");
  mt_unpacker_free(&unpacker);
  mt_buffer_free(&packed);
  return added > 0;
}

void mt_token_keys_free(mt_token_keys *keys) {
  MT_EACH (key, keys)
    EVP_PKEY_free(key->key);
  mt_array_free(keys);
}

/* Signatures */

/* A token has r and s side by side, and OpenSSL wants DER. Gives its size, or 0. */
static size_t encode_ecdsa(mt_bytes signature, uint8_t *der) {
  if (signature.size != (size_t)2 * COORDINATE_BYTES)
    return 0;
  ECDSA_SIG *pair = ECDSA_SIG_new();
  BIGNUM *r = BN_bin2bn(signature.data, COORDINATE_BYTES, NULL);
  BIGNUM *s = BN_bin2bn(signature.data + COORDINATE_BYTES, COORDINATE_BYTES, NULL);
  bool owned = pair && ECDSA_SIG_set0(pair, r, s);
  int size = owned ? i2d_ECDSA_SIG(pair, &der) : 0;
  if (!owned) {
    BN_free(r);
    BN_free(s);
  }
  ECDSA_SIG_free(pair);
  return size > 0 ? (size_t)size : 0;
}

static bool verifies(EVP_MD_CTX *context, const mt_token_key *key, mt_bytes message,
                     mt_bytes signature) {
  uint8_t scratch[4 * COORDINATE_BYTES];
  size_t size = sizeof scratch;
  if (strcmp(key->algorithm, "HS256") == 0)
    return EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key->key) == 1 &&
           EVP_DigestSign(context, scratch, &size, message.data, message.size) == 1 &&
           size == signature.size && CRYPTO_memcmp(scratch, signature.data, size) == 0;
  if (strcmp(key->algorithm, "ES256") == 0)
    signature = mt_bytes_of(scratch, encode_ecdsa(signature, scratch));
  const EVP_MD *digest = strcmp(key->algorithm, "EdDSA") == 0 ? NULL : EVP_sha256();
  return EVP_DigestVerifyInit(context, NULL, digest, NULL, key->key) == 1 &&
         EVP_DigestVerify(context, signature.data, signature.size, message.data, message.size) == 1;
}

bool mt_token_key_verifies(const mt_token_key *key, mt_bytes message, mt_bytes signature) {
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  bool good = context && verifies(context, key, message, signature);
  EVP_MD_CTX_free(context);
  ERR_clear_error();
  return good;
}
