#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/array.h"
#include "base/batch.h"
#include "base/random.h"
#include "base/table.h"
#include "base/text.h"
#include "support/test.h"
#include "system/file.h"

TEST(numbers_round_trip_and_a_short_read_sticks) {
  mt_buffer buffer = {0};
  mt_buffer_varint(&buffer, UINT64_MAX);
  mt_buffer_signed(&buffer, INT64_MIN);
  mt_buffer_u32(&buffer, 0x01020304);
  assert_memory_equal(buffer.data + 20, "\4\3\2\1", 4);
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&buffer));
  assert_true(mt_read_varint(&reader) == UINT64_MAX);
  assert_true(mt_read_signed(&reader) == INT64_MIN);
  assert_int_equal(mt_read_u64(&reader), 0);
  assert_int_equal(mt_read_u8(&reader), 0);
  assert_true(reader.failed);
  mt_buffer_free(&buffer);
}

TEST(a_cut_batch_gives_its_whole_items_and_then_fails) {
  mt_buffer batch = {0};
  mt_batch_add(&batch, 1, 300, mt_bytes_of_text("one"));
  mt_batch_add(&batch, 2, 0, mt_bytes_of_text("two"));
  mt_reader reader = mt_reader_of(mt_bytes_of(batch.data, batch.size - 1));
  mt_item item;
  assert_true(mt_batch_next(&reader, &item));
  assert_true(item.kind == 1 && item.id == 300 && mt_bytes_is(item.data, "one"));
  assert_false(mt_batch_next(&reader, &item));
  assert_true(reader.failed);
  mt_buffer_free(&batch);
}

TEST(a_table_agrees_with_a_plain_array) {
  mt_random random = {1};
  mt_table table = {0};
  uint64_t expected[200] = {0};
  for (uint64_t round = 1; round < 20000; round++) {
    uint64_t key = 1 + mt_random_below(&random, 199);
    const mt_slot *slot = mt_table_find(&table, key);
    assert_int_equal(slot ? slot->number : 0, expected[key]);
    expected[key] = mt_random_below(&random, 2) ? round : 0;
    if (expected[key])
      mt_table_put(&table, key)->number = round;
    else
      mt_table_remove(&table, key);
  }
  mt_table_free(&table);
}

TEST(a_shrunk_buffer_keeps_its_bytes_and_can_grow_again) {
  mt_buffer buffer = {0};
  mt_buffer_shrink(&buffer);
  mt_buffer_printf(&buffer, "abc");
  mt_buffer_shrink(&buffer);
  assert_int_equal(buffer.capacity, 3);
  mt_buffer_printf(&buffer, "def");
  assert_string_equal(mt_buffer_text(&buffer), "abcdef");
  mt_buffer_free(&buffer);
}

TEST(malformed_utf8_is_refused) {
  assert_true(mt_text_is_utf8(mt_bytes_of_text("Zoë 月 🌙")));
  const char *bad[] = {"\x80", "\xc0\xaf", "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xe6\x9c"};
  for (size_t i = 0; i < 5; i++)
    assert_false(mt_text_is_utf8(mt_bytes_of_text(bad[i])));
}

TEST(text_is_cut_between_characters_and_escaped) {
  char cut[4];
  mt_text_copy(cut, sizeof cut, mt_bytes_of_text("Zoë"));
  assert_string_equal(cut, "Zo");
  mt_buffer out = {0};
  mt_text_append_printable(&out, mt_bytes_of_text("é\033[2J\n"));
  mt_text_append_json(&out, mt_bytes_of_text("\"\n\xff"));
  assert_string_equal(mt_buffer_text(&out), "é\\x1b[2J\\x0a\"\\\"\\n\\ufffd\"");
  mt_buffer_free(&out);
}

TEST(a_typo_suggests_the_nearest_name_or_none) {
  mt_suggestion near = {.word = "damge"}, far = {.word = "colour"};
  const char *names[] = {"range", "damage", "speed"};
  for (size_t i = 0; i < 3; i++) {
    mt_suggestion_offer(&near, names[i]);
    mt_suggestion_offer(&far, names[i]);
  }
  assert_string_equal(mt_suggestion_phrase(&near), "; did you mean \"damage\"?");
  assert_string_equal(mt_suggestion_phrase(&far), "");
}

TEST(a_write_goes_through_a_link) {
  char folder[] = "/tmp/moontick-test-XXXXXX", target[64], link[64];
  assert_non_null(mkdtemp(folder));
  snprintf(target, sizeof target, "%s/target", folder);
  snprintf(link, sizeof link, "%s/link", folder);
  mt_error error;
  assert_ok(mt_file_write(target, mt_bytes_of_text("the old text"), &error), error);
  assert_int_equal(symlink("target", link), 0);
  assert_ok(mt_file_write(link, mt_bytes_of_text("new"), &error), error);

  mt_buffer content = {0};
  assert_ok(mt_file_read(target, 100, &content, &error), error);
  assert_string_equal(mt_buffer_text(&content), "new");
  mt_buffer_free(&content);
  assert_true(unlink(link) == 0 && unlink(target) == 0 && rmdir(folder) == 0);
}

TEST(a_lower_bound_is_the_first_item_that_is_not_before) {
  const int items[] = {1, 3, 3, 3, 5, 7, 7, 9, 11};
  for (size_t count = 0; count <= MT_COUNT(items); count++) {
    for (int sought = 0; sought <= 12; sought++) {
      size_t at, expected = 0;
      while (expected < count && items[expected] < sought)
        expected++;
      MT_LOWER_BOUND(at, count, items[at] < sought);
      assert_int_equal(at, expected);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(numbers_round_trip_and_a_short_read_sticks),
      cmocka_unit_test(a_cut_batch_gives_its_whole_items_and_then_fails),
      cmocka_unit_test(a_table_agrees_with_a_plain_array),
      cmocka_unit_test(a_shrunk_buffer_keeps_its_bytes_and_can_grow_again),
      cmocka_unit_test(malformed_utf8_is_refused),
      cmocka_unit_test(text_is_cut_between_characters_and_escaped),
      cmocka_unit_test(a_typo_suggests_the_nearest_name_or_none),
      cmocka_unit_test(a_write_goes_through_a_link),
      cmocka_unit_test(a_lower_bound_is_the_first_item_that_is_not_before),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
