/* SipHash-2-4, written out because the core is built where there is no libsodium. */
#include "base/hash.h"

#include <endian.h>

static inline uint64_t rotate(uint64_t word, unsigned by) {
  return word << by | word >> (64 - by);
}

static inline void mix(uint64_t v[4]) {
  v[0] += v[1];
  v[2] += v[3];
  v[1] = rotate(v[1], 13) ^ v[0];
  v[3] = rotate(v[3], 16) ^ v[2];
  v[0] = rotate(v[0], 32) + v[3];
  v[2] += v[1];
  v[1] = rotate(v[1], 17) ^ v[2];
  v[3] = rotate(v[3], 21) ^ v[0];
  v[2] = rotate(v[2], 32);
}

static inline void absorb(uint64_t v[4], uint64_t word) {
  v[3] ^= word;
  mix(v);
  mix(v);
  v[0] ^= word;
}

static inline uint64_t word_at(const void *bytes, size_t size) {
  uint64_t word = 0;
  memcpy(&word, bytes, size);
  return le64toh(word);
}

uint64_t mt_hash(mt_bytes bytes) {
  static const char key[16] = "moontick.hash.1";
  uint64_t k0 = word_at(key, 8), k1 = word_at(key + 8, 8);
  uint64_t v[4] = {k0 ^ 0x736f6d6570736575u, k1 ^ 0x646f72616e646f6du, k0 ^ 0x6c7967656e657261u,
                   k1 ^ 0x7465646279746573u};
  size_t left = bytes.size % 8, whole = bytes.size - left;
  for (size_t at = 0; at < whole; at += 8)
    absorb(v, word_at(bytes.data + at, 8));
  absorb(v, (left ? word_at(bytes.data + whole, left) : 0) | (uint64_t)bytes.size << 56);
  v[2] ^= 0xff;
  for (int round = 0; round < 4; round++)
    mix(v);
  return v[0] ^ v[1] ^ v[2] ^ v[3];
}
