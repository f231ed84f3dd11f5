/* An edit that runs out of memory sets aside, or brings back, everything or nothing. */
#include "failing.h"
#include "support/hoard.h"

/* Fails each allocation of the reload in turn, and checks what a room that took over has. */
static void reload_in_hardship(mt_play *play, const char *source) {
  mt_room *model = mt_play_create(play, source);
  mt_room_options options = mt_room_options_of(model);
  long allocation = 0;
  for (bool reached = true; reached; allocation++) {
    mt_play next = {.limits = play->limits, .room = mt_room_create(&options, NULL)};
    fail_from(allocation, 2);
    bool taken = mt_room_take_over(next.room, play->room, &next.effects, &next.error);
    reached = stop_failing();
    assert_true(taken || reached);
    if (taken) {
      assert_true(source == mt_hoard_whole || mt_play_reload(&next, mt_hoard_whole));
      mt_hoard_check(&next);
    }
    mt_play_close(&next);
  }
  assert_true(allocation > 100);
  mt_room_destroy(model);
}

TEST(setting_aside_and_bringing_back) {
  mt_play play = {0};
  mt_hoard_open(&play);
  reload_in_hardship(&play, mt_hoard_half);
  assert_true(mt_play_reload(&play, mt_hoard_half));
  mt_play_step(&play, 5);
  mt_play_lua(&play, "assert(#room.all == 1)");
  reload_in_hardship(&play, mt_hoard_whole);
  mt_play_close(&play);
  assert_int_equal(live_blocks.count, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(setting_aside_and_bringing_back)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
