/* Errors and overruns stay inside the handler that caused them. */
#include "support/play.h"

static mt_handler_profile profile_of(const mt_play *play, const char *id) {
  mt_handler_profile profile;
  for (size_t i = 0; mt_room_handler_profile(play->room, i, &profile); i++) {
    if (profile.id && strcmp(profile.id, id) == 0)
      return profile;
  }
  fail_msg("no handler %s", id);
  return profile;
}

TEST(an_error_ends_one_call_and_is_reported_once) {
  mt_play play = {0};
  mt_play_open(&play,
               "game.mode {}\n"
               "game.on('tick', function() error('at tick ' .. room.tick) end, { id = 'bad' })\n"
               "game.on('tick', function() end, { id = 'good' })");
  mt_play_step(&play, 5);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_FAULT), "0 \n");
  assert_contains(mt_play_faults(&play), "init.lua:2: at tick 1\n");
  assert_int_equal(profile_of(&play, "bad").errors, 5);
  assert_int_equal(profile_of(&play, "good").calls, 5);
  mt_play_close(&play);
}

TEST(three_overruns_switch_a_handler_off_until_the_next_reload) {
  mt_play play = {0};
  mt_play_open(&play, "game.mode {}\n"
                      "game.on('tick', function() while true do pcall(function() while true do end "
                      "end) end end, { id = 'bad' })\n"
                      "game.on('tick', function() end, { id = 'good' })");
  mt_play_step(&play, 6);
  assert_contains(mt_play_faults(&play), "init.lua:2:");
  assert_contains(mt_play_take(&play, MT_EFFECT_LOG), "switched off until the next reload");
  assert_true(profile_of(&play, "bad").switched_off);
  assert_int_equal(profile_of(&play, "bad").calls, 3);
  assert_int_equal(profile_of(&play, "good").calls, 6);
  assert_ok(mt_play_reload(&play, NULL), play.error);
  assert_false(profile_of(&play, "bad").switched_off);
  mt_play_close(&play);
}

TEST(an_overrun_is_blamed_on_the_handler_that_loops) {
  mt_play play = {0};
  mt_play_open(
      &play,
      "game.mode {}"
      "game.on('tick', function() game.emit('my.loop') end, { id = 'caller' })"
      "game.on('my.loop', function() while true do game.emit('my.short') end end, { id = 'loop' })"
      "game.on('my.short', function() for i = 1, 1000 do end end, { id = 'short' })");
  mt_play_step(&play, 4);
  assert_int_equal(profile_of(&play, "loop").overruns, 3);
  assert_int_equal(profile_of(&play, "caller").overruns, 0);
  assert_int_equal(profile_of(&play, "short").overruns, 0);
  mt_play_close(&play);
}

TEST(no_handler_is_blamed_for_the_time_that_the_world_takes) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.tick_cpu_ms = 15;
  mt_play_open(&play, "game.mode {} game.entity('blob', { radius = 1000 })"
                      "game.on('untouch', function() end)"
                      "game.on('tick', function() for i = 1, 1000 do end end, { id = 'good' })");
  for (int batch = 0; batch < 100; batch++)
    mt_play_lua(&play, "for i = 1, 100 do room:spawn('blob', { x = i }) end");
  mt_play_step(&play, 5);
  assert_contains(mt_play_faults(&play), "(contacts)");
  assert_int_equal(profile_of(&play, "good").overruns, 0);
  assert_int_equal(profile_of(&play, "good").calls, 5);
  mt_play_close(&play);
}

TEST(endless_spawns_timers_sends_and_lines_meet_their_limits) {
  static const char *const cases[][2] = {
      {"room:spawn('unit')", "entities"},
      {"room:after(9, 'my.event')", "(timers)"},
      {"room:broadcast('news')", "(output_bytes_per_tick)"},
      {"room:leaderboard('kills', 'my.rows')", "(output_bytes_per_tick)"},
      {"room:spawn('unit', { blob = string.rep('x', 200000) })", "memory"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    mt_buffer source = {0};
    mt_buffer_printf(&source,
                     "game.mode {} game.entity('unit', { fields = { blob = 'any' } }) "
                     "game.packet('news', { from = 'server' })\n"
                     "game.on('start', function() while true do %s; print('line') end end)",
                     cases[i][0]);
    mt_play play = {.limits = mt_limits_defaults()};
    play.limits.tick_cpu_ms = 20000; /* so that it is the other limit that stops it */
    mt_play_open(&play, mt_buffer_text(&source));
    mt_play_step(&play, 1);
    assert_contains(mt_play_faults(&play), "init.lua:2:");
    assert_contains(mt_play_faults(&play), cases[i][1]);
    assert_contains(mt_play_take(&play, MT_EFFECT_LOG), "the rest are dropped");
    mt_play_close(&play);
    mt_buffer_free(&source);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_error_ends_one_call_and_is_reported_once),
      cmocka_unit_test(three_overruns_switch_a_handler_off_until_the_next_reload),
      cmocka_unit_test(an_overrun_is_blamed_on_the_handler_that_loops),
      cmocka_unit_test(no_handler_is_blamed_for_the_time_that_the_world_takes),
      cmocka_unit_test(endless_spawns_timers_sends_and_lines_meet_their_limits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
