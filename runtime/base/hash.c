#include "base/hash.h"

#include <sodium.h>

uint64_t mt_hash(mt_bytes bytes) {
  static const uint8_t key[crypto_shorthash_siphash24_KEYBYTES] = "moontick.hash.1";
  uint8_t digest[crypto_shorthash_siphash24_BYTES];
  crypto_shorthash_siphash24(digest, bytes.data ? bytes.data : key, bytes.size, key);
  mt_reader reader = mt_reader_of(mt_bytes_of(digest, sizeof digest));
  return mt_read_u64(&reader);
}
