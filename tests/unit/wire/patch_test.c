#include "base/random.h"
#include "support/test.h"
#include "wire/pack.h"
#include "wire/patch.h"
#include "wire/unpack.h"

#define BYTES(literal) mt_bytes_of(literal, sizeof(literal) - 1)

static bool apply(mt_bytes old, mt_bytes patch, size_t limit, mt_buffer *out) {
  mt_unpacker unpacker = {0};
  const msgpack_object *pieces = mt_unpack(&unpacker, patch, NULL);
  assert_non_null(pieces);
  bool applied = mt_patch_apply(old, pieces, limit, out);
  mt_unpacker_free(&unpacker);
  return applied;
}

/* Frees both, and returns the size of the patch between them. */
static size_t round_trip(mt_buffer old, mt_buffer value) {
  mt_buffer patch = {0}, result = {0};
  mt_patch_make(mt_buffer_bytes(&old), mt_buffer_bytes(&value), &patch);
  assert_true(apply(mt_buffer_bytes(&old), mt_buffer_bytes(&patch), value.size, &result));
  assert_true(mt_bytes_equal(mt_buffer_bytes(&result), mt_buffer_bytes(&value)));
  size_t size = patch.size;
  mt_buffer *all[] = {&old, &value, &patch, &result};
  for (size_t i = 0; i < 4; i++)
    mt_buffer_free(all[i]);
  return size;
}

/* `slips` makes one choice in twenty differ from what `shape` alone would give. */
static void pack_random(mt_random shape, mt_random *slips, int depth, mt_buffer *out) {
  static const char *const words[] = {"a", "children", "id", "text", "a rather longer word"};
  if (mt_random_below(slips, 20) == 0)
    shape.state = mt_random_next(slips);
  uint64_t kind = mt_random_below(&shape, depth < 4 ? 6 : 2), count = mt_random_below(&shape, 6);
  if (kind == 0)
    mt_pack_int(out, (int64_t)mt_random_below(&shape, 70000));
  else if (kind == 1)
    mt_pack_text(out, words[count % 5]);
  else
    (kind < 4 ? mt_pack_array : mt_pack_map)(out, count);
  for (uint64_t i = 0; kind > 1 && i < count; i++) {
    if (kind >= 4)
      mt_pack_text(out, words[i]);
    pack_random((mt_random){mt_random_next(&shape)}, slips, depth + 1, out);
  }
}

TEST(any_value_is_made_from_any_other) {
  mt_random slips = {1};
  for (uint64_t seed = 0; seed < 3000; seed++) {
    mt_buffer old = {0}, value = {0};
    if (seed % 50 > 0)
      pack_random((mt_random){seed}, &slips, 0, &old);
    pack_random((mt_random){seed}, &slips, 0, &value);
    round_trip(old, value);
  }
}

static mt_buffer bag(int first, int last, int gold) {
  mt_buffer out = {0};
  mt_pack_map(&out, 2);
  mt_pack_text(&out, "children");
  mt_pack_array(&out, (size_t)last - (size_t)first + 1);
  for (int uid = first; uid <= last; uid++) {
    mt_pack_map(&out, 3);
    mt_pack_key_text(&out, "tooltip", "A plain sword, much like the others");
    mt_pack_key_text(&out, "type", "slot");
    mt_pack_key_int(&out, "uid", uid);
  }
  mt_pack_key_int(&out, "gold", gold);
  return out;
}

TEST(a_patch_is_about_as_large_as_the_change) {
  assert_in_range(round_trip(bag(1, 500, 7), bag(1, 500, 70000)), 1, 16);
  assert_in_range(round_trip(bag(1, 500, 7), bag(2, 500, 7)), 1, 32);
  assert_in_range(round_trip(bag(2, 500, 7), bag(1, 500, 7)), 1, 48);
  assert_in_range(round_trip(bag(1, 500, 7), bag(1, 501, 7)), 1, 112);
}

TEST(a_patch_reads_nothing_outside_the_old_value_and_has_a_limit) {
  const mt_bytes bad[] = {BYTES("\x91\x92\x02\x03"), BYTES("\x91\x92\xff\x01"),
                          BYTES("\x91\x92\x01\xff"), BYTES("\x91\x92\x04\x00"),
                          BYTES("\x91\x07"),         BYTES("\x92\x92\x00\x04\x92\x00\x04")};
  mt_buffer out = {0};
  for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
    assert_false(apply(BYTES("abcd"), bad[i], 7, &out));
  mt_buffer_clear(&out);
  assert_true(apply(BYTES("abcd"), BYTES("\x92\x92\x02\x02\xc4\x01!"), 7, &out));
  assert_string_equal(mt_buffer_text(&out), "cd!");
  mt_buffer_free(&out);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_value_is_made_from_any_other),
      cmocka_unit_test(a_patch_is_about_as_large_as_the_change),
      cmocka_unit_test(a_patch_reads_nothing_outside_the_old_value_and_has_a_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
