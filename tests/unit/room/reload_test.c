/* Each kind of edit in docs/hot-reload.md, applied to a live room. */
#include "room/edit_notes.h"
#include "room/view.h"
#include "support/play.h"

#define MODE "game.mode {} "
#define UNIT(options) "game.entity('unit', {" options "}) "
#define SPAWNS "game.on('join', function(player) player.avatar = room:spawn('unit') end) "

#define assert_reloads(play, source) assert_ok(mt_play_reload(play, source), (play)->error)

static mt_play joined(const char *source) {
  mt_play play = {0};
  mt_play_open(&play, source);
  mt_play_join(&play, 1);
  return play;
}

TEST(the_next_tick_runs_the_new_handler_and_timers_fire_into_it) {
  mt_play play =
      joined(MODE "game.on('join', function(p) room:after(0.1, 'my.ring', p, nil, 3) end)"
                  "game.on('tick', function() room.state.by = 'old' end)");
  assert_reloads(&play,
                 MODE "game.on('my.ring', function(p, none, n) room.state.rang = p.name .. n end)"
                      "game.on('tick', function() room.state.by = 'new' end)");
  mt_play_step(&play, 1);
  mt_play_lua(&play, "assert(room.state.by == 'new' and room.state.rang == nil)");
  mt_play_step(&play, 2);
  mt_play_lua(&play, "assert(room.state.rang == 'p13')");
  mt_play_close(&play);
}

TEST(what_no_script_assigned_follows_a_new_default) {
  mt_play play = joined(MODE UNIT("speed = 8, fields = { hp = { type = 'u8', default = 5 },"
                                  "tags = { type = 'u8', list = true, default = { 1 } } }") SPAWNS);
  mt_play_lua(&play, "local b = room:spawn('unit', { speed = 8, hp = 5 });"
                     "assert(room:entity(1).tags[1] == 1)");
  assert_reloads(&play, MODE UNIT("speed = 3, fields = { hp = { type = 'u8', default = 9 },"
                                  "tags = { type = 'u8', list = true, default = { 2 } } }"));
  mt_play_lua(&play,
              "local a = room:entity(1); assert(a.speed == 3 and a.hp == 9 and a.tags[1] == 2)");
  mt_play_lua(&play, "local b = room:entity(2); assert(b.speed == 8 and b.hp == 5); b.speed = nil;"
                     "b.hp = nil; assert(b.speed == 3 and b.hp == 9)");
  mt_play_close(&play);
}

TEST(fields_are_added_removed_and_renamed_and_a_rename_rolls_back) {
  const char *before = MODE "game.player_fields { kills = 'u8', junk = 'u8' }";
  const char *after = MODE "game.player_fields { frags = { type = 'u8', was = 'kills' },"
                           "lives = { type = 'u8', default = 3 } }";
  mt_play play = joined(before);
  mt_play_lua(&play, "room:player(1).kills = 7; room:player(1).junk = 1");
  for (int i = 0; i < 2; i++) {
    assert_reloads(&play, after);
    mt_play_lua(&play, "local p = room:player(1);"
                       "assert(p.frags == 7 and p.lives == 3 and not p.junk and not p.kills)");
  }
  assert_reloads(&play, before);
  mt_play_lua(&play, "assert(room:player(1).kills == 7 and room:player(1).junk == 1)");
  mt_play_close(&play);
}

TEST(a_kind_s_refused_type_is_blamed_on_the_line_that_declared_it_last) {
  mt_play play = joined(MODE UNIT("fields = { hp = 'u16' }") SPAWNS);
  mt_play_lua(&play, "room:player(1).avatar.hp = 999");
  assert_false(mt_play_reload(&play, MODE UNIT("fields = { hp = 'u16' }") SPAWNS
                              "\n\n" UNIT("fields = { hp = 'u8' }")));
  assert_contains(play.error.text, "init.lua:3: unit.hp changed from u16 to u8");
  mt_play_close(&play);
}

TEST(a_type_changes_only_without_loss_or_with_a_migration_that_runs_once) {
  mt_play play = joined(MODE "game.room_fields { gold = 'u8' }");
  mt_play_lua(&play, "room.gold = 200");
  assert_reloads(&play, MODE "game.room_fields { gold = 'float' }");
  mt_play_lua(&play,
              "assert(math.type(room.gold) == 'float' and room.gold == 200); room.gold = 2.5");

  uint64_t hash = mt_play_hash(&play);
  assert_false(mt_play_reload(&play, MODE "\ngame.room_fields { gold = 'u8' }"));
  assert_contains(play.error.text, "init.lua:2: room.gold changed from float to u8");
  assert_contains(play.error.text, "game.migrate");
  assert_int_equal(mt_play_hash(&play), hash);

  const char *migrating =
      MODE "game.room_fields { gold = 'u16' }"
           "game.migrate('cents', function(old) room.gold = old(room).gold * 100 end)";
  for (int i = 0; i < 2; i++) {
    assert_reloads(&play, migrating);
    mt_play_lua(&play, "assert(room.gold == 250)");
  }
  mt_play_close(&play);

  play = joined(migrating);
  assert_reloads(&play, NULL);
  mt_play_lua(&play, "assert(room.gold == 0)");
  mt_play_close(&play);
}

TEST(a_removed_kinds_entities_go_and_are_counted) {
  mt_play play = joined(MODE UNIT("") "game.entity('wall', {})" SPAWNS);
  mt_play_lua(&play, "room.state.unit = room:spawn('unit', { state = { n = 1 } });"
                     "room:spawn('wall', { x = 4 })");
  assert_reloads(&play, MODE "game.entity('wall', {})");
  size_t count;
  assert_int_equal(mt_room_edit_notes(play.room, &count)->count, 2);
  mt_play_lua(&play, "assert(room:player(1).avatar == nil and room:entities()[1].x == 4);"
                     "assert(not room.state.unit.valid and room.state.unit.kind == 'unit')");
  mt_play_close(&play);
}

TEST(a_new_map_is_sent_pushes_movers_out_and_fires_map) {
#define ON_MAP "game.on('map', function() room.state.maps = (room.state.maps or 0) + 1 end)"
  mt_play play = joined(MODE UNIT("mover = 'walk'") SPAWNS ON_MAP "game.map('yard', {})");
  assert_reloads(&play, NULL);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_MAP), "");
  assert_reloads(
      &play, MODE UNIT("mover = 'walk'") ON_MAP
      "game.map('yard', { walls = { { min = { x = -9, y = -9 }, max = { x = 1, y = 9 } } } })");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_MAP), "0 \n");
  mt_play_lua(&play, "assert(room.state.maps == 1 and room:entity(1).x >= 1.5)");
  mt_play_close(&play);
}

TEST(a_chosen_or_made_map_stays_through_a_reload) {
  mt_play play = joined(MODE "game.map('first', {}) game.map('second', {})");
  mt_play_lua(&play, "room:set_map('second')");
  assert_reloads(&play, NULL);
  mt_play_lua(&play,
              "assert(room.map == 'second');"
              "room:set_map({ walls = { { min = { x = 2, y = -1 }, max = { x = 3, y = 1 } } } "
              "})");
  assert_reloads(&play, NULL);
  mt_play_lua(&play, "assert(room:raycast({ from = { x = 0, y = 0 }, dir = { x = 1, y = 0 } "
                     "}).distance == 2)");
  mt_play_close(&play);
}

TEST(time_and_timers_keep_their_meaning_at_a_new_tick_rate) {
#define RINGS "game.on('my.ring', function() room.state.at = room.time end)"
  mt_play play = joined("game.mode { tick_rate = 10 }" RINGS);
  mt_play_step(&play, 9);
  mt_play_lua(&play, "room:after(2, 'my.ring')");
  assert_reloads(&play, "game.mode { tick_rate = 100 }" RINGS);
  mt_play_step(&play, 300);
  mt_play_lua(&play, "assert(room.time == 4 and room.state.at == 3 and room.tick == 310)");
  mt_play_close(&play);
}

TEST(an_edit_that_fails_names_its_line_and_leaves_the_room_alone) {
  mt_play play = joined(MODE);
  uint64_t hash = mt_play_hash(&play);
  const char *broken[] = {MODE "\nlocal = 1", MODE "\nerror('no')",
                          MODE
                          "\ngame.migrate('bad', function() room.state.n = 1; error('no') end)",
                          MODE "\ngame.migrate('slow', function() while true do end end)"};
  play.limits.load_cpu_ms = 100;
  for (size_t i = 0; i < MT_COUNT(broken); i++) {
    assert_false(mt_play_reload(&play, broken[i]));
    assert_contains(play.error.text, "init.lua:2:");
    assert_int_equal(mt_play_hash(&play), hash);
  }
  mt_play_close(&play);
}

TEST(a_new_catch_up_handler_runs_once_for_what_is_already_there) {
#define JOIN_FIELDS "game.mode { join_fields = { skin = 'u8' } } "
  mt_play play = {0};
  mt_play_open(&play, JOIN_FIELDS);
  mt_play_json(&play, MT_EVENT_JOIN, 1, "{'name': 'a', 'data': {'skin': 4}}");
  mt_play_step(&play, 1);
  for (int i = 0; i < 2; i++)
    assert_reloads(&play, JOIN_FIELDS
                   "game.on('start', function() print('start') end, { id = 's', catch_up = true })"
                   "game.on('join', function(p, data) print(p.name .. data.skin) end, { id = 'j', "
                   "catch_up = true })"
                   "game.on('join', function() print('never') end, { id = 'k' })"
                   "game.on('reload', function() print('reload') end)");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 start\n1 a4\n1 reload\n1 reload\n");
  mt_play_close(&play);
}

TEST(state_sees_the_new_version_of_a_defined_table) {
  mt_play play = joined(MODE "local guns = game.define('guns', { laser = { damage = 1 } })"
                             "game.on('join', function(p) p.state.gun = guns.laser end)");
  assert_reloads(&play, MODE "game.define('guns', { laser = { damage = 2 } })");
  mt_play_lua(&play, "assert(room:player(1).state.gun.damage == 2)");
  mt_play_close(&play);
}

TEST(a_function_in_state_is_reported_by_its_path_and_saved_as_nil) {
  mt_play play = joined(MODE);
  mt_play_lua(&play, "room.state.quests = { {}, { done = print, name = 'b' } }");
  mt_play_step(&play, 30);
  assert_contains(mt_play_faults(&play), "room.state.quests[2].done");
  assert_reloads(&play, NULL);
  mt_play_lua(&play,
              "assert(room.state.quests[2].done == nil and room.state.quests[2].name == 'b')");
  mt_play_close(&play);
}

TEST(too_much_state_refuses_a_reload_and_names_its_largest_part) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.state_bytes = 10000;
  mt_play_open(&play, MODE);
  mt_play_lua(&play, "room.state.small = 1; room.state.hoard = string.rep('x', 20000)");
  assert_false(mt_play_reload(&play, NULL));
  assert_contains(play.error.text, "room.state.hoard");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_next_tick_runs_the_new_handler_and_timers_fire_into_it),
      cmocka_unit_test(what_no_script_assigned_follows_a_new_default),
      cmocka_unit_test(fields_are_added_removed_and_renamed_and_a_rename_rolls_back),
      cmocka_unit_test(a_kind_s_refused_type_is_blamed_on_the_line_that_declared_it_last),
      cmocka_unit_test(a_type_changes_only_without_loss_or_with_a_migration_that_runs_once),
      cmocka_unit_test(a_removed_kinds_entities_go_and_are_counted),
      cmocka_unit_test(a_new_map_is_sent_pushes_movers_out_and_fires_map),
      cmocka_unit_test(a_chosen_or_made_map_stays_through_a_reload),
      cmocka_unit_test(time_and_timers_keep_their_meaning_at_a_new_tick_rate),
      cmocka_unit_test(an_edit_that_fails_names_its_line_and_leaves_the_room_alone),
      cmocka_unit_test(a_new_catch_up_handler_runs_once_for_what_is_already_there),
      cmocka_unit_test(state_sees_the_new_version_of_a_defined_table),
      cmocka_unit_test(a_function_in_state_is_reported_by_its_path_and_saved_as_nil),
      cmocka_unit_test(too_much_state_refuses_a_reload_and_names_its_largest_part),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
