/* A room that remembers what it has saved (vm/state_cache.h), against a twin that encodes all of
 * its state every time. A write that the cache missed would show as another hash, or another
 * profile. */
#include "room/internal.h"
#include "support/bundle.h"
#include "support/play.h"
#include "system/file.h"
#include "vm/state.h"
#include "vm/state_writer.h"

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

/* Spoils what the cache has of each table. Only one that is encoded again comes out whole. */
static void spoil_saves(mt_room *room) {
  MT_EACH (node, &room->vm->writer->cache.nodes) {
    uint8_t *bytes = node->body.links ? (uint8_t *)mt_state_body_bytes(&node->body) : NULL;
    for (size_t at = 0; bytes && at + 4 <= node->body.size; at++) {
      if (memcmp(bytes + at, "good", 4) == 0)
        bytes[at] = 'w';
    }
  }
}

static size_t count_good(mt_play *play) {
  mt_buffer saved = {0};
  assert_ok(mt_room_checkpoint(play->room, &saved, &play->error), play->error);
  size_t count = 0;
  for (size_t at = 0; at + 4 <= saved.size; at++)
    count += memcmp(saved.data + at, "good", 4) == 0;
  mt_buffer_free(&saved);
  return count;
}

TEST(a_save_encodes_only_the_tables_that_have_changed) {
  mt_error error;
  mt_bundle *bundle =
      mt_bundle_of_text("game.mode {}\n"
                        "game.on('start', function()\n"
                        "  for i = 1, 100 do room.state[i] = { name = 'good' .. i } end\n"
                        "end)\n"
                        "game.on('tick', function() room.state[7].tick = room.tick end)",
                        NULL, &error);
  assert_ok(bundle, error);
  mt_play play;
  open_play(&play, bundle, 1);
  mt_play_step(&play, 1);
  assert_int_equal(count_good(&play), 100);
  spoil_saves(play.room);
  mt_play_step(&play, 1);
  assert_int_equal(count_good(&play), 1);
  mt_play_close(&play);
  mt_bundle_release(bundle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(no_write_is_missed),
      cmocka_unit_test(a_save_encodes_only_the_tables_that_have_changed)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
