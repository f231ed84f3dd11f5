/* The invariant (a reload changes nothing) and what is built on it: recordings and rehearsal. */
#include "base/random.h"
#include "modes/bundle.h"
#include "room/rehearsal.h"
#include "room/replay.h"
#include "room/view.h"
#include "support/brawl.h"
#include "support/bundle.h"

TEST(a_room_reloaded_before_every_tick_matches_one_never_reloaded) {
  mt_play steady = {0}, reloaded = {0};
  mt_play_open(&steady, mt_brawl_source(&steady, 3));
  mt_play_open(&reloaded, mt_brawl_source(&reloaded, 3));
  for (uint32_t tick = 1; tick <= 600; tick++) {
    assert_ok(mt_play_reload(&reloaded, NULL), reloaded.error);
    mt_brawl(&steady, tick, tick);
    mt_brawl(&reloaded, tick, tick);
    assert_int_equal(mt_play_hash(&steady), mt_play_hash(&reloaded));
  }
  assert_true(mt_bytes_equal(mt_buffer_bytes(&steady.effects), mt_buffer_bytes(&reloaded.effects)));
  assert_string_equal(mt_play_faults(&steady), "");
  mt_play_lua(&steady,
              "local total = 0 for _, p in ipairs(room:players()) do total = total + p.score "
              "end assert(total > 0 and room.state.last)");
  mt_play_close(&steady);
  mt_play_close(&reloaded);
}

typedef struct outcome {
  mt_replay_result result;
  uint64_t tick, hash, diverged_at;
  bool diverged;
  mt_error error;
} outcome;

static outcome replay(mt_bytes recording, mt_bundle *edited) {
  outcome end = {.result = MT_REPLAY_FAILED};
  mt_limits limits = mt_limits_defaults();
  mt_replay *player = mt_replay_open(recording, edited, &limits, &end.error);
  if (!player)
    return end;
  mt_buffer effects = {0};
  do
    end.result = mt_replay_step(player, &effects, &end.error);
  while (end.result == MT_REPLAY_STEPPED);
  end.tick = mt_room_status_of(mt_replay_room(player)).tick;
  assert_true(mt_room_hash(mt_replay_room(player), &end.hash, NULL));
  end.diverged = mt_replay_difference_of(player).found;
  end.diverged_at = mt_replay_difference_of(player).by;
  mt_buffer_free(&effects);
  mt_replay_close(player);
  return end;
}

/* 500 ticks, with an edit half way. Returns the last hash. */
static uint64_t record(mt_recorder_kind kind, mt_buffer *recording) {
  mt_play play = {0};
  mt_play_open(&play, mt_brawl_source(&play, 3));
  play.recorder = mt_recorder_create(kind, play.room);
  mt_brawl(&play, 1, 350);
  if (kind == MT_RECORD_ALL)
    assert_true(mt_recorder_take(play.recorder, play.room, false, recording));
  assert_ok(mt_play_reload(&play, mt_brawl_source(&play, 5)), play.error);
  mt_brawl(&play, 351, 500);
  assert_true(mt_recorder_take(play.recorder, play.room, true, recording));
  uint64_t hash = mt_play_hash(&play);
  mt_play_close(&play);
  return hash;
}

TEST(a_recording_whole_or_recent_replays_to_the_same_hash) {
  mt_buffer whole = {0}, recent = {0};
  uint64_t hash = record(MT_RECORD_ALL, &whole);
  assert_int_equal(record(MT_RECORD_RECENT, &recent), hash);
  assert_true(recent.size < whole.size * 2 / 3);
  for (int i = 0; i < 2; i++) {
    outcome end = replay(mt_buffer_bytes(i ? &whole : &recent), NULL);
    assert_true(end.result == MT_REPLAY_ENDED && end.tick == 500 && !end.diverged);
    assert_int_equal(end.hash, hash);
  }
  mt_play source = {0};
  mt_bundle *edited = mt_bundle_of_text(mt_brawl_source(&source, 9), NULL, NULL);
  mt_play_close(&source);
  outcome end = replay(mt_buffer_bytes(&whole), edited);
  assert_true(end.result == MT_REPLAY_ENDED && end.diverged && end.diverged_at <= 120);
  mt_bundle_release(edited);
  mt_buffer_free(&whole);
  mt_buffer_free(&recent);
}

TEST(a_cut_recording_plays_up_to_the_cut_and_a_damaged_one_says_so) {
  mt_buffer recording = {0};
  record(MT_RECORD_ALL, &recording);
  outcome end = replay(mt_bytes_of(recording.data, recording.size / 2), NULL);
  assert_true(end.result == MT_REPLAY_CUT_OFF && end.tick > 100 && end.tick < 300 && !end.diverged);
  mt_random random = {1};
  for (int i = 0; i < 20; i++) {
    uint8_t *byte = &recording.data[32 + mt_random_below(&random, recording.size - 32)];
    *byte ^= 0x10;
    end = replay(mt_buffer_bytes(&recording), NULL);
    assert_int_equal(end.result, MT_REPLAY_FAILED);
    assert_contains(end.error.text, "damaged");
    *byte ^= 0x10;
  }
  end = replay(mt_bytes_of_text("PK\3\4 some other file altogether"), NULL);
  assert_contains(end.error.text, "not a Moontick recording");
  mt_buffer_free(&recording);
}

TEST(a_match_in_which_time_stopped_a_handler_still_replays) {
  mt_play play = {0};
  mt_play_open(
      &play,
      "game.mode {} game.on('tick', function() for i = 1, math.huge do room.state.n = i end end)");
  play.recorder = mt_recorder_create(MT_RECORD_ALL, play.room);
  mt_play_step(&play, 70);
  mt_buffer recording = {0};
  assert_true(mt_recorder_take(play.recorder, play.room, true, &recording));
  outcome end = replay(mt_buffer_bytes(&recording), NULL);
  assert_true(end.result == MT_REPLAY_ENDED && !end.diverged);
  assert_int_equal(end.hash, mt_play_hash(&play));
  mt_buffer_free(&recording);
  mt_play_close(&play);
}

static bool rehearse(mt_play *play, const char *source, bool on_copy) {
  mt_room *next = mt_play_create(play, source);
  mt_room_options running = mt_room_options_of(play->room), candidate = mt_room_options_of(next);
  mt_buffer saved = {0}, recent = {0};
  assert_true(!on_copy || mt_room_save(play->room, &saved, NULL));
  mt_recorder_recent_events(play->recorder, 30, &recent);
  bool passed = mt_rehearse(
      &(mt_rehearsal){&running, &candidate, mt_buffer_bytes(&saved), mt_buffer_bytes(&recent)},
      &play->error);
  mt_buffer_free(&saved);
  mt_buffer_free(&recent);
  mt_room_destroy(next);
  return passed;
}

TEST(a_rehearsal_refuses_only_errors_that_are_new) {
#define OLD_BUG                                                                                \
  "game.mode {} game.packet('fire', { from = 'client' }) game.every(1, function() error('old " \
  "bug') end)"
  mt_play play = {0};
  mt_play_open(&play, OLD_BUG);
  play.recorder = mt_recorder_create(MT_RECORD_RECENT, play.room);
  mt_play_join(&play, 1);
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['fire']");
  mt_play_step(&play, 1);
  mt_play_lua(&play, "room.state.veteran = true");
  uint64_t hash = mt_play_hash(&play);

  for (int on_copy = 0; on_copy < 2; on_copy++) {
    assert_ok(rehearse(&play, "\n\n" OLD_BUG, on_copy), play.error);
    assert_false(rehearse(
        &play, OLD_BUG "\ngame.on_packet('fire', function(p) return p.avatar.x end)", on_copy));
    assert_contains(play.error.text, "init.lua:2: attempt to index");
    assert_false(rehearse(&play, OLD_BUG "game.on('leave', function() error('new') end)", on_copy));
    assert_int_equal(
        rehearse(&play, OLD_BUG "game.on('tick', function() assert(not room.state.veteran) end)",
                 on_copy),
        !on_copy);
  }
  assert_int_equal(mt_play_hash(&play), hash);
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_room_reloaded_before_every_tick_matches_one_never_reloaded),
      cmocka_unit_test(a_recording_whole_or_recent_replays_to_the_same_hash),
      cmocka_unit_test(a_cut_recording_plays_up_to_the_cut_and_a_damaged_one_says_so),
      cmocka_unit_test(a_match_in_which_time_stopped_a_handler_still_replays),
      cmocka_unit_test(a_rehearsal_refuses_only_errors_that_are_new),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
