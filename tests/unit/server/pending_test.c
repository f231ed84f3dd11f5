/* Which profiles a room's checkpoint sends, when the store may have them already. */
#include "room/event.h"
#include "server/checkpoints/pending.h"
#include "store/row.h"
#include "support/test.h"

enum { ANN = 1, NOBODY = 0 };

/* One checkpoint of a room that holds `player`. Returns how many profiles it sent. */
static size_t checkpoint(mt_pending *room, uint32_t player, const char *profile) {
  if (player != NOBODY)
    assert_true(
        mt_batch_add(&room->incoming, MT_EFFECT_PROFILE, player, mt_bytes_of_text(profile)));
  assert_true(mt_pending_seal(room, "mode", &(uint64_t){0}));
  mt_buffer rows = {0};
  mt_pending_send(room, "mode", &rows);
  mt_pending_committed(room, true);
  size_t sent = 0;
  mt_reader reader = mt_reader_of(mt_buffer_bytes(&rows));
  for (mt_row row; mt_row_read(&reader, &row); sent++)
    assert_true(row.player == player && mt_bytes_is(row.data, profile));
  mt_buffer_free(&rows);
  return sent;
}

TEST(a_profile_is_sent_again_only_if_it_has_changed_or_is_in_doubt) {
  mt_table senders = {0};
  mt_pending room = {.senders = &senders};
  assert_int_equal(checkpoint(&room, ANN, "first"), 1);
  assert_int_equal(checkpoint(&room, ANN, "first"), 0);
  assert_int_equal(checkpoint(&room, ANN, "second"), 1);
  mt_pending_doubt(&room);
  assert_int_equal(checkpoint(&room, ANN, "second"), 1);
  assert_int_equal(checkpoint(&room, NOBODY, ""), 0);
  assert_int_equal(senders.count, 0);
  mt_pending_free(&room);
  mt_table_free(&senders);
}

/* As when a room returns from a checkpoint with a player who has moved on since. */
TEST(a_profile_that_another_room_has_overwritten_is_sent_again) {
  mt_table senders = {0};
  mt_pending live = {.senders = &senders}, restored = {.senders = &senders};
  assert_int_equal(checkpoint(&live, ANN, "new"), 1);
  assert_int_equal(checkpoint(&restored, ANN, "old"), 1);
  assert_int_equal(checkpoint(&live, ANN, "new"), 1);
  mt_pending_free(&restored);
  assert_int_equal(checkpoint(&live, ANN, "new"), 0);
  mt_pending_free(&live);
  assert_int_equal(senders.count, 0);
  mt_table_free(&senders);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_profile_is_sent_again_only_if_it_has_changed_or_is_in_doubt),
      cmocka_unit_test(a_profile_that_another_room_has_overwritten_is_sent_again),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
