/* `game.migrate_profile`: at a join, at a reload, and what the store is given. */
#include "base/array.h"
#include "support/play.h"

#define MODE "game.mode {} "
#define DOUBLE "game.migrate_profile('double', function(p) p.gold = p.gold * 2 end) "
#define ADD "game.migrate_profile('add', function(p) return { gold = p.gold + 1 } end) "

static mt_play joined_with(const char *source, const char *request) {
  mt_play play = {0};
  mt_play_open(&play, source);
  mt_play_json(&play, MT_EVENT_JOIN, 1, request);
  mt_play_step(&play, 1);
  return play;
}

static void assert_leaves_with(mt_play *play, const char *profile) {
  mt_play_event(play, MT_EVENT_LEAVE, 1, "left");
  mt_play_step(play, 1);
  assert_string_equal(mt_play_take(play, MT_EFFECT_PROFILE), profile);
  assert_string_equal(mt_play_faults(play), "");
  mt_play_close(play);
}

TEST(a_stored_profile_has_each_in_order_before_admit_sees_it) {
  mt_play play = joined_with(MODE DOUBLE ADD
                             "function game.rules.admit(who) return who.profile.gold == 11 end",
                             "{'name':'Ann','profile':{'gold':5}}");
  assert_leaves_with(&play, "1 {'gold':11,'mt.migrations':['double','add']}\n");
}

TEST(none_runs_twice_and_those_of_other_scripts_are_remembered_unseen) {
  mt_play play = joined_with(
      MODE DOUBLE ADD, "{'name':'Ann','profile':{'gold':5,'mt.migrations':['other','double']}}");
  mt_play_lua(&play, "local p = room:player(1); assert(next(p.profile, 'gold') == nil);"
                     "p.profile = { gold = p.profile.gold }");
  assert_ok(mt_play_reload(&play, NULL), play.error);
  assert_leaves_with(&play, "1 {'gold':6,'mt.migrations':['other','double','add']}\n");
}

TEST(a_new_player_is_newer_than_all_of_them) {
  mt_play play = joined_with(MODE DOUBLE, "{'name':'Ann'}");
  mt_play_lua(&play, "room:add_bot()");
  assert_ok(mt_play_reload(&play, NULL), play.error);
  assert_leaves_with(&play, "1 {'mt.migrations':['double']}\n");
}

TEST(a_reload_migrates_those_who_are_there_once_even_across_a_roll_back) {
  mt_play play = joined_with(MODE, "{'name':'Ann','profile':{'gold':5}}");
  assert_false(mt_play_reload(&play, MODE DOUBLE "game.migrate_profile('bad', error)"));
  assert_ok(mt_play_reload(&play, MODE DOUBLE), play.error);
  assert_ok(mt_play_reload(&play, MODE), play.error);
  assert_ok(mt_play_reload(&play, MODE DOUBLE), play.error);
  assert_leaves_with(&play, "1 {'gold':10,'mt.migrations':['double']}\n");
}

TEST(one_that_fails_refuses_the_join_and_stores_nothing) {
  const char *sources[][2] = {
      {MODE DOUBLE, "init.lua:1: attempt to perform arithmetic"},
      {MODE "game.migrate_profile('bad', function(p) p.where = room end)", "game.migrate_profile"},
  };
  for (size_t i = 0; i < MT_COUNT(sources); i++) {
    mt_play play = joined_with(sources[i][0], "{'name':'Ann','profile':{'silver':5}}");
    assert_contains(mt_play_faults(&play), sources[i][1]);
    assert_contains(mt_play_take(&play, MT_EFFECT_REFUSED), "failed during the join");
    assert_string_equal(mt_play_take(&play, MT_EFFECT_PROFILE), "");
    mt_play_close(&play);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_stored_profile_has_each_in_order_before_admit_sees_it),
      cmocka_unit_test(none_runs_twice_and_those_of_other_scripts_are_remembered_unseen),
      cmocka_unit_test(a_new_player_is_newer_than_all_of_them),
      cmocka_unit_test(a_reload_migrates_those_who_are_there_once_even_across_a_roll_back),
      cmocka_unit_test(one_that_fails_refuses_the_join_and_stores_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
