#include "base/array.h"
#include "base/random.h"
#include "support/test.h"
#include "wire/bits.h"
#include "wire/json.h"
#include "wire/message.h"

#define BYTES(literal) mt_bytes_of(literal, sizeof(literal) - 1)

static void expect_refusal(mt_bytes bytes, const char *reason) {
  mt_message message;
  mt_error error;
  assert_false(mt_message_open(bytes, 4, &message, &error));
  assert_contains(error.text, reason);
}

TEST(what_the_unpacker_would_accept_is_refused_first) {
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xdd\xff\xff\xff\xff"), "cut short");
  expect_refusal(BYTES("\x92\xa1x\xdf\xff\xff\xff\xff"), "cut short");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xdb\xff\xff\xff\xff"), "cut short");
  expect_refusal(BYTES(""), "cut short");
  expect_refusal(BYTES("\x92\xa1x\x80\x00"), "1 trailing bytes");
  expect_refusal(BYTES("\x92\x02\xc4\x00\x00"), "1 trailing bytes");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xa2\xc0\x80"), "not UTF-8");
  expect_refusal(BYTES("\x92\xa1\xff\x80"), "not UTF-8");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xca\x7f\xc0\x00\x00"), "NaN");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xcb\xff\xf0\0\0\0\0\0\0"), "infinite");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xcf\x80\0\0\0\0\0\0\0"), "64 signed bits");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\xd4\x01\x01"), "extension");
  expect_refusal(BYTES("\x92\xa1x\x81\xa1v\x91\x91\x90"), "depth limit of 4");
}

TEST(a_message_is_a_name_and_a_map) {
  expect_refusal(BYTES("\x80"), "array of a name");
  expect_refusal(BYTES("\x90"), "array of a name");
  expect_refusal(BYTES("\x93\xa1x\x80\x80"), "array of a name");
  expect_refusal(BYTES("\x92\x02\x80"), "array of a name");
  expect_refusal(BYTES("\x92\xa1x\x91\x01"), "must be a map");

  const mt_bytes without_fields[] = {BYTES("\x91\xa1x"), BYTES("\x92\xa1x\xc0"),
                                     BYTES("\x92\xa1x\x90"), BYTES("\xdc\0\2\xd9\1x\x80")};
  mt_message message;
  for (size_t i = 0; i < MT_COUNT(without_fields); i++) {
    assert_true(mt_message_open(without_fields[i], 2, &message, NULL));
    assert_true(mt_bytes_is(message.name, "x") && mt_bytes_is(message.body, "\x80"));
  }
  assert_true(mt_message_open(BYTES("\x92\x02\xc4\x02hi"), 2, &message, NULL));
  assert_true(message.compact == MT_COMPACT_INPUT && mt_bytes_is(message.body, "hi"));
}

TEST(the_deepest_value_that_scans_also_unpacks) {
  uint8_t nest[MT_UNPACK_MAX_DEPTH + 2] = {0};
  memset(nest, 0x91, sizeof nest - 1);
  mt_unpacker unpacker = {0};
  mt_error error;
  assert_ok(mt_unpack(&unpacker, mt_bytes_of(nest + 1, sizeof nest - 1), &error), error);
  assert_null(mt_unpack(&unpacker, mt_bytes_of(nest, sizeof nest), &error));
  assert_contains(error.text, "depth");
  mt_unpacker_free(&unpacker);
}

TEST(an_error_is_always_a_valid_message) {
  char name[200];
  for (size_t i = 0; i < sizeof name; i++)
    name[i] = "é"[i % 2];
  mt_buffer out = {0};
  mt_message_error(&out, "bad_packet", mt_bytes_of(name, sizeof name), "%.3s", name);
  assert_true(mt_unpack_scan(mt_buffer_bytes(&out), 2, NULL));
  mt_buffer_free(&out);
}

TEST(json_comes_back_as_it_went_in) {
  const char *json = "{\"b\":[1,-2.5,3.0,true,null,\"é\"],\"a\":{},\"n\":-9223372036854775808}";
  mt_buffer packed = {0}, text = {0};
  mt_error error;
  assert_ok(mt_json_parse(mt_bytes_of_text(json), &packed, &error), error);
  assert_ok(mt_json_print(mt_buffer_bytes(&packed), JSON_COMPACT, &text, &error), error);
  assert_string_equal(mt_buffer_text(&text), json);

  mt_buffer_clear(&text);
  assert_true(mt_json_print(BYTES("\x81\x07\xc4\x02\x00\xff"), JSON_COMPACT, &text, NULL));
  assert_string_equal(mt_buffer_text(&text), "{\"7\":\"00ff\"}");
  assert_false(mt_json_parse(BYTES("{\n,}"), &packed, &error));
  assert_contains(error.text, "line 2");
  mt_buffer_free(&packed);
  mt_buffer_free(&text);
}

TEST(numbers_of_every_width_come_back_at_every_offset) {
  mt_bit_writer writer = {0};
  mt_random writing = {1}, reading = {1};
  for (unsigned i = 0; i < 2000; i++) {
    mt_bits_put_number(&writer, mt_random_next(&writing) >> (11 + i % 53));
    mt_bits_put_signed(&writer, -(int64_t)(i % 7));
  }
  mt_bit_reader reader = {.bytes = mt_bits_bytes(&writer)};
  for (unsigned i = 0; i < 2000; i++) {
    assert_int_equal(mt_bits_get_number(&reader), mt_random_next(&reading) >> (11 + i % 53));
    assert_int_equal(mt_bits_get_signed(&reader), -(int64_t)(i % 7));
  }
  assert_false(reader.failed);
  mt_bits_get(&reader, 8);
  assert_true(reader.failed);
  mt_buffer_free(&writer.buffer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(what_the_unpacker_would_accept_is_refused_first),
      cmocka_unit_test(a_message_is_a_name_and_a_map),
      cmocka_unit_test(the_deepest_value_that_scans_also_unpacks),
      cmocka_unit_test(an_error_is_always_a_valid_message),
      cmocka_unit_test(json_comes_back_as_it_went_in),
      cmocka_unit_test(numbers_of_every_width_come_back_at_every_offset),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
