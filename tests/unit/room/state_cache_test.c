/* A room that remembers what it has saved (vm/state_cache.h), against a twin that encodes all of
 * its state every time. A write that the cache missed would show as another hash, or another
 * profile. */
#include "room/internal.h"
#include "support/bundle.h"
#include "support/play.h"
#include "system/file.h"
#include "vm/state.h"

enum { SEEDS = 8, TICKS = 250 };

static void forget_saves(mt_room *room) {
  mt_state_writer_free(room->vm->writer);
  room->vm->writer = NULL;
  MT_EACH (seat, &room->seats)
    mt_buffer_free(&(*seat)->packed_profile);
}

static void assert_same_profiles(mt_play *cached, mt_play *plain) {
  mt_room_profiles(cached->room, &cached->effects);
  forget_saves(plain->room);
  mt_room_profiles(plain->room, &plain->effects);
  const char *expected = mt_play_take(plain, MT_EFFECT_PROFILE);
  assert_contains(expected, "bag");
  assert_string_equal(mt_play_take(cached, MT_EFFECT_PROFILE), expected);
}

static void fail_a_save_midway(mt_play *play, uint32_t bytes) {
  uint64_t hash;
  play->room->vm->limits.state_bytes = bytes;
  assert_false(mt_room_hash(play->room, &hash, &play->error));
  play->room->vm->limits.state_bytes = play->limits.state_bytes;
}

static void open_play(mt_play *play, mt_bundle *bundle, uint64_t seed) {
  *play = (mt_play){.limits = mt_limits_defaults()};
  play->limits.tick_cpu_ms = 10000;
  play->room = mt_room_create(&(mt_room_options){"test", bundle, {0}, seed, &play->limits}, NULL);
  mt_play_join(play, 1);
  mt_play_join(play, 2);
}

static void play_twins(mt_bundle *bundle, uint64_t seed) {
  mt_play cached, plain;
  open_play(&cached, bundle, seed);
  open_play(&plain, bundle, seed);
  mt_random random = {seed};
  for (int tick = 0; tick < TICKS; tick++) {
    mt_play_step(&cached, 1);
    mt_play_step(&plain, 1);
    uint64_t chance = mt_random_below(&random, 100);
    if (chance < 2)
      assert_ok(mt_play_reload(&cached, NULL), cached.error);
    else if (chance < 4)
      fail_a_save_midway(&cached, (uint32_t)mt_random_below(&random, 100));
    else if (chance < 15)
      lua_gc(cached.room->vm->L, LUA_GCCOLLECT);
    else if (chance < 40)
      assert_same_profiles(&cached, &plain);
    if (chance % 4 == 0)
      continue;
    forget_saves(plain.room);
    if (mt_play_hash(&cached) != mt_play_hash(&plain))
      fail_msg("seed %d differs at tick %d", (int)seed, tick);
  }
  assert_string_equal(mt_play_faults(&plain), "");
  mt_play_close(&cached);
  mt_play_close(&plain);
}

TEST(no_write_is_missed) {
  mt_buffer source = {0};
  mt_error error;
  const char *path = MT_SOURCE_DIR "/tests/unit/room/state_cache_mode.lua";
  assert_ok(mt_file_read(path, SIZE_MAX, &source, &error), error);
  mt_bundle *bundle = mt_bundle_of_text(mt_buffer_text(&source), NULL, &error);
  assert_ok(bundle, error);
  for (uint64_t seed = 1; seed <= SEEDS; seed++)
    play_twins(bundle, seed);
  mt_bundle_release(bundle);
  mt_buffer_free(&source);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_write_is_missed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
