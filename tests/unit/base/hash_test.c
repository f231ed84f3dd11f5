#include "base/hash.h"

#include <sodium.h>

#include "base/random.h"
#include "support/test.h"

/* Stored files hold hashes that libsodium made. */
TEST(the_hash_is_libsodiums_siphash_at_every_size) {
  static const uint8_t key[crypto_shorthash_siphash24_KEYBYTES] = "moontick.hash.1";
  uint8_t data[600], digest[crypto_shorthash_siphash24_BYTES];
  mt_random random = {1};
  for (size_t i = 0; i < sizeof data; i++)
    data[i] = (uint8_t)mt_random_next(&random);
  for (size_t size = 0; size < sizeof data; size++) {
    crypto_shorthash_siphash24(digest, data + 1, size, key);
    mt_reader expected = mt_reader_of(mt_bytes_of(digest, sizeof digest));
    assert_int_equal(mt_hash(mt_bytes_of(size ? data + 1 : NULL, size)), mt_read_u64(&expected));
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_hash_is_libsodiums_siphash_at_every_size),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
