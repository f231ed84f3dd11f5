/* Fails each allocation in turn through a join, a tick and a reload, with snapshots. After each
 * failure the room must still play, save and load, and in the end all memory must be back. */
#include "failing.h"
#include "support/brawl.h"
#include "sync/sync.h"

static const long run_lengths[] = {2, 1000000};

static mt_room *restore(mt_play *play, mt_bytes saved) {
  mt_room_options options = mt_room_options_of(play->room);
  mt_room *room = mt_room_create(&options, &play->error);
  assert_ok(room && mt_room_load(room, saved, MT_LOAD_RESTORE, &play->effects, &play->error),
            play->error);
  return room;
}

static void assert_still_sound(mt_play *play, mt_room *room) {
  mt_buffer saved = {0};
  mt_room_step(room, (mt_bytes){0}, &play->effects);
  assert_ok(mt_room_save(room, &saved, &play->error), play->error);
  mt_room_destroy(restore(play, mt_buffer_bytes(&saved)));
  mt_buffer_free(&saved);
  mt_buffer_clear(&play->effects);
}

static void send_snapshots(const mt_room *room, uint32_t player) {
  mt_sync *sync = mt_sync_create();
  mt_buffer out = {0};
  for (mt_snapshot_form form = MT_SNAPSHOTS_PLAIN; sync && form <= MT_SNAPSHOTS_DELTA; form++) {
    mt_viewer *viewer = mt_viewer_create(player, form, 1);
    if (!viewer)
      continue;
    mt_sync_joined(viewer, room, false, &out);
    if (mt_sync_begin(sync, room))
      mt_sync_snapshot(sync, viewer, &out);
    mt_viewer_destroy(viewer);
  }
  if (sync)
    mt_sync_destroy(sync);
  mt_buffer_free(&out);
}

TEST(a_join_and_busy_ticks) {
  mt_play play = {0};
  mt_play_open(&play, mt_brawl_source(&play, 9));
  mt_brawl(&play, 1, 28);
  mt_buffer saved = {0};
  assert_true(mt_room_save(play.room, &saved, NULL));
  mt_play_json(&play, MT_EVENT_JOIN, 9, "{'name': 'late', 'profile': {'wins': [1]}}");
  mt_play_input(&play, 9, (mt_input){.seq = 1}, "{'throw': true}");
  mt_play_json(&play, MT_EVENT_PACKET, 9, "['fire']");
  mt_play_event(&play, MT_EVENT_LEAVE, MT_FIRST_BOT_ID, "left");
  mt_brawl_events(&play, 29);

  long allocation = 0;
  for (bool reached = true; reached; allocation++) {
    for (size_t i = 0; i < 2; i++) {
      mt_room *room = restore(&play, mt_buffer_bytes(&saved));
      mt_buffer effects = {0};
      fail_from(allocation, run_lengths[i]);
      mt_room_step(room, mt_buffer_bytes(&play.events), &effects);
      mt_room_step(room, (mt_bytes){0}, &effects);
      send_snapshots(room, 9);
      reached = stop_failing();
      assert_still_sound(&play, room);
      mt_buffer_free(&effects);
      mt_room_destroy(room);
    }
  }
  assert_true(allocation > 50);
  mt_buffer_free(&saved);
  mt_play_close(&play);
  assert_int_equal(live_blocks.count, 0);
}

TEST(a_reload) {
  mt_play play = {0};
  mt_play_open(&play, mt_brawl_source(&play, 9));
  mt_brawl(&play, 1, 60);
  uint64_t hash = mt_play_hash(&play);
  mt_room_options options = mt_room_options_of(play.room);

  long allocation = 0;
  for (bool reached = true; reached; allocation++) {
    fail_from(allocation, run_lengths[allocation % 2]);
    mt_room *next = mt_room_create(&options, &play.error);
    bool taken = next && mt_room_take_over(next, play.room, &play.effects, &play.error);
    reached = stop_failing();
    uint64_t next_hash = hash;
    assert_true(!taken || mt_room_hash(next, &next_hash, NULL));
    assert_int_equal(next_hash, hash); /* it took over the whole state, or refused */
    assert_true(taken || reached);
    mt_room_destroy(next);
  }
  assert_true(allocation > 1000);
  assert_int_equal(mt_play_hash(&play), hash);
  mt_play_close(&play);
  assert_int_equal(live_blocks.count, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_join_and_busy_ticks),
      cmocka_unit_test(a_reload),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
