#include "net/websocket_framer.h"

#include "base/array.h"
#include "support/test.h"

static void feed(mt_framer *framer, mt_bytes bytes, mt_buffer *told) {
  mt_reader input = mt_reader_of(bytes);
  mt_buffer scratch = {0};
  mt_bytes frame;
  for (mt_framing next;
       (next = mt_framer_next(framer, &input, 5, &scratch, &frame)) != MT_FRAMING_NEEDS_MORE;)
    if (next == MT_FRAMING_FRAME)
      mt_buffer_printf(told, "[%.*s]", MT_BYTES_ARGS(frame));
    else
      mt_buffer_printf(told, "!");
  mt_buffer_free(&scratch);
}

TEST(a_stream_may_be_cut_anywhere) {
  static const char stream[] = "\0\0\0\5hello\0\0\0\0\0\0\0\6larger\0\0\0\1x\xff\xff\xff\xffrest";
  size_t size = sizeof stream - 1;
  for (size_t first = 0; first <= size; first++) {
    for (size_t second = first; second <= size; second++) {
      mt_framer framer = {0};
      mt_buffer told = {0};
      feed(&framer, mt_bytes_of(stream, first), &told);
      feed(&framer, mt_bytes_of(stream + first, second - first), &told);
      feed(&framer, mt_bytes_of(stream + second, size - second), &told);
      assert_string_equal(mt_buffer_text(&told), "[hello][]![x]!");
      mt_buffer_free(&told);
      assert_null(framer.partial.data);
    }
  }
}

TEST(a_websocket_keeps_no_memory_between_messages) {
  static const char *const endings[] = {"lo", "lo, at length"};
  for (size_t i = 0; i < MT_COUNT(endings); i++) {
    mt_buffer stream = {0}, scratch = {0};
    mt_websocket_append_masked(&stream, MT_WEBSOCKET_BINARY, mt_bytes_of_text("hel"));
    mt_websocket_append_masked(&stream, MT_WEBSOCKET_FINAL, mt_bytes_of_text(endings[i]));
    mt_websocket_framer framer = {0};
    mt_reader input = mt_reader_of(mt_buffer_bytes(&stream));
    mt_bytes frame = {0};
    assert_int_equal(mt_websocket_framer_next(&framer, &input, 5, &scratch, &frame),
                     i == 0 ? MT_FRAMING_FRAME : MT_FRAMING_OVERSIZED);
    assert_true(mt_bytes_is(frame, i == 0 ? "hello" : ""));
    assert_null(framer.partial.data);
    mt_buffer_free(&stream);
    mt_buffer_free(&scratch);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stream_may_be_cut_anywhere),
      cmocka_unit_test(a_websocket_keeps_no_memory_between_messages),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
