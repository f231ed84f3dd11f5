#include "net/framer.h"

#include "support/test.h"

static void feed(mt_framer *framer, mt_bytes bytes, mt_buffer *told) {
  mt_reader input = mt_reader_of(bytes);
  mt_bytes frame;
  for (mt_framing next;
       (next = mt_framer_next(framer, &input, 5, &frame)) != MT_FRAMING_NEEDS_MORE;)
    if (next == MT_FRAMING_FRAME)
      mt_buffer_printf(told, "[%.*s]", MT_BYTES_ARGS(frame));
    else
      mt_buffer_printf(told, "!");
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
      mt_buffer_free(&framer.partial);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(a_stream_may_be_cut_anywhere)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
