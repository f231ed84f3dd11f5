#include "net/link.h"

#include "base/clock.h"
#include "support/test.h"

enum { SENT = 5000, PERIOD = 5 * MT_MILLISECOND };

typedef struct journey {
  size_t arrived, overtaken, repeated;
  int64_t quickest, slowest;
  uint64_t trace;
} journey;

static journey travel(mt_delivery delivery, uint64_t seed) {
  mt_link link =
      mt_link_of((mt_link_options){75 * MT_MILLISECOND, 15 * MT_MILLISECOND, 0.05, 0.02, seed});
  journey seen = {.quickest = INT64_MAX};
  bool got[SENT] = {0};
  int64_t newest = -1;
  for (int64_t step = 0; step < SENT || mt_link_next_due(&link) < INT64_MAX; step++) {
    if (step < SENT)
      assert_true(mt_link_send(&link, step * PERIOD, delivery, mt_bytes_of(&step, sizeof step)));
    for (mt_delayed_message delayed; mt_link_take(&link, step * PERIOD, &delayed);) {
      int64_t sent;
      memcpy(&sent, delayed.message.data, sizeof sent);
      int64_t took = delayed.due - sent * PERIOD;
      seen.quickest = took < seen.quickest ? took : seen.quickest;
      seen.slowest = took > seen.slowest ? took : seen.slowest;
      seen.repeated += got[sent];
      seen.arrived += !got[sent];
      seen.overtaken += sent < newest;
      seen.trace = seen.trace * 31 + (uint64_t)delayed.due;
      got[sent] = true;
      newest = sent > newest ? sent : newest;
    }
  }
  assert_int_equal(link.bytes, 0);
  mt_link_free(&link);
  return seen;
}

TEST(unreliable_messages_suffer_as_asked) {
  journey seen = travel(MT_UNRELIABLE, 1);
  assert_in_range(seen.arrived, SENT * 0.94, SENT * 0.96);
  assert_in_range(seen.repeated, SENT * 0.01, SENT * 0.03);
  assert_true(seen.overtaken > 0);
  assert_in_range(seen.quickest, 60 * MT_MILLISECOND, 61 * MT_MILLISECOND);
  assert_in_range(seen.slowest, 89 * MT_MILLISECOND, 90 * MT_MILLISECOND);
}

TEST(reliable_messages_are_only_late) {
  journey seen = travel(MT_RELIABLE, 1);
  assert_int_equal(seen.arrived, SENT);
  assert_int_equal(seen.repeated + seen.overtaken, 0);
  assert_true(seen.slowest > 200 * MT_MILLISECOND);
}

TEST(the_seed_decides) {
  assert_true(travel(MT_LATEST, 7).trace == travel(MT_LATEST, 7).trace);
  assert_true(travel(MT_LATEST, 7).trace != travel(MT_LATEST, 8).trace);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(unreliable_messages_suffer_as_asked),
      cmocka_unit_test(reliable_messages_are_only_late),
      cmocka_unit_test(the_seed_decides),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
