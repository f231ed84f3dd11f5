/* `game.build`, and the maps that rooms share. */
#include "base/array.h"
#include "room/internal.h"
#include "support/bundle.h"
#include "support/play.h"
#include "support/script.h"

#include <stdio.h>

/* Its walls are large enough to stay unread. */
static const char maker[] =
    "local calls = 0 leaked = true string.rep = nil\n"
    "return function(count, options)\n"
    "  print('made', count) calls = calls + 1\n"
    "  local walls = {}\n"
    "  for i = 1, count do walls[i] = {min = {x = i, y = 0}, max = {x = i + 0.5, y = 1}} end\n"
    "  if options then options.seen = true end\n"
    "  return {walls = walls, look = {luck = math.random(1e9), calls = calls}}, nil, 1.0\n"
    "end";

/* Every other cell is a wall. */
static const char cave[] =
    "local data = {} for i = 1, 31 * 31 do data[i] = i % 2 end\n"
    "return {orientation = 'orthogonal', width = 31, height = 31, tilewidth = 8, tileheight = 8,\n"
    "  layers = {{type = 'tilelayer', name = 'walls', width = 31, data = data}}}";

static mt_bundle *try_bundle(const char *init, mt_error *error) {
  char text[1024];
  snprintf(text, sizeof text, "%s\ngame.mode {}", init);
  mt_script_set_file files[] = {{"test/init.lua", text},
                                {"test/maker.lua", maker},
                                {"test/cave.lua", cave},
                                {"test/nosy.lua", "return function() game.entity('spy') end"},
                                {"test/echo.lua", "return function(...) return ... end"},
                                {"test/coder.lua", "return function() return {f = print} end"},
                                {"test/idle.lua", ""}};
  mt_script_set_options options = {.scripts = MT_SOURCE_DIR "/scripts"};
  mt_script_set *set = mt_script_set_of_files(files, MT_COUNT(files), &options, error);
  assert_ok(set, *error);
  mt_bundle *bundle = mt_bundle_create(set, "test", NULL, 0, error);
  mt_script_set_release(set);
  return bundle;
}

static mt_bundle *bundle_of(const char *init) {
  mt_error error;
  mt_bundle *bundle = try_bundle(init, &error);
  assert_ok(bundle, error);
  return bundle;
}

static void open_play(mt_play *play, const char *init) {
  *play = (mt_play){.limits = mt_limits_defaults()};
  mt_room_options options = {.id = "test", .bundle = bundle_of(init), .limits = &play->limits};
  play->room = mt_room_create(&options, &play->error);
  mt_bundle_release(options.bundle);
  assert_ok(play->room, play->error);
  mt_play_step(play, 1);
}

TEST(it_runs_once_for_each_choice_of_arguments_and_no_room_can_tell) {
  mt_bundle *bundle = bundle_of("local settings, options = game.settings {count = 300}, {}\n"
                                "a, b, c = game.build('maker', settings.count, options)\n"
                                "told = {a.look, #a.walls, b, c, options, leaked or false,\n"
                                "        ('x'):rep(2), math.random(1e9)}");
  mt_test_script first, second, usual;
  mt_test_script_open(&first, mt_bundle_retain(bundle), "{\"count\": 200}", NULL);
  assert_contains(mt_buffer_text(&first.log), "made 200");
  char told[256];
  snprintf(told, sizeof told, "%s", mt_test_script_eval(&first, "told"));
  assert_contains(told, "200, [4] = 1.0, [5] = {}, [6] = false, [7] = \"xx\"");
  mt_test_script_eval(&first, "a.walls[1].min.x = 77");

  mt_test_script_open(&second, mt_bundle_retain(bundle), "{\"count\": 200}", NULL);
  mt_test_script_open(&usual, bundle, NULL, NULL);
  assert_string_equal(mt_buffer_text(&second.log), "");
  assert_string_equal(mt_buffer_text(&usual.log), "");
  assert_string_equal(mt_test_script_eval(&second, "told"), told);
  assert_string_equal(mt_test_script_eval(&second, "a.walls[1].min.x"), "1");
  assert_string_equal(mt_test_script_eval(&usual, "#a.walls"), "300");
  mt_test_script_close(&first);
  mt_test_script_close(&second);
  mt_test_script_close(&usual);
}

TEST(a_mistake_is_named_at_its_line) {
  static const char *const cases[][2] = {
      {"game.build('makr')", "init.lua:1: require \"makr\": there is no makr.lua"},
      {"game.build('idle')", "idle.lua must return a function"},
      {"game.build('nosy')", "nosy.lua:1: a file that game.build runs has no game.entity"},
      {"game.build('maker', print)", "init.lua:1: game.build.arguments[1] must be plain data"},
      {"game.build('coder')", "init.lua:1: game.build: the result.f must be plain data"},
      {"local map = game.build('maker', 300) map.walls[7].max = nil\n"
       "game.map('bad', game.build('echo', map))",
       "init.lua:2: map \"bad\": walls[7] needs two corners"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_error error;
    assert_null(try_bundle(cases[i][0], &error));
    assert_contains(error.text, cases[i][1]);
  }
}

static const char tiled[] = "level = require('lib.tiled').load('cave', require 'cave')\n"
                            "game.room_fields { copy = 'any' }";

TEST(a_level_whose_walls_are_unread_is_like_any_table) {
  static const char *const checks[] = {
      "assert(#level.walls == 481 and level.walls == level.walls and level.other == nil)",
      "assert(#rawget(level, 'walls') == 481)",
      "assert(next(level, 'properties') == 'walls' and next(level, 'walls') == nil)",
      ("local names = '' for name in pairs(level) do names = names .. name .. ' ' end "
       "assert(names == 'bounds objects properties walls ')"),
      "assert(getmetatable(level) == nil)",
      "assert(#setmetatable(level, {}).walls == 481)",
      "level.walls = nil assert(level.walls == nil and next(level, 'properties') == nil)",
      "rawset(level, 'walls', 5) assert(next(level) and level.walls == 5)",
      "table.remove(level.walls) assert(next(level) and #level.walls == 480)",
      "room.copy = level assert(#room.copy.walls == 481)",
      "room:set_map { walls = level.walls }",
  };
  mt_play play;
  open_play(&play, tiled);
  for (size_t i = 0; i < MT_COUNT(checks); i++) {
    assert_ok(mt_play_reload(&play, NULL), play.error);
    mt_play_lua(&play, checks[i]);
  }
  mt_play_close(&play);
}

/* game.map walks the table while its walls stay unread, and so many keys are kept in order. */
TEST(a_large_result_that_was_offered_as_a_map_still_shows_all_its_members) {
  mt_bundle_release(bundle_of("local given = game.build('maker', 300)\n"
                              "for i = 1, 40 do given['extra' .. i] = i end\n"
                              "local made, count = game.build('echo', given), 0\n"
                              "game.map('odd', {}) pcall(game.map, 'odd', made)\n"
                              "for _ in pairs(made) do count = count + 1 end\n"
                              "assert(count == 42, count)"));
}

TEST(state_may_point_to_a_wall_that_the_next_load_has_not_read) {
  mt_play play;
  open_play(&play, tiled);
  mt_play_lua(&play, "room.state.wall, room.state[level.walls[9].min] = level.walls[400], 1");
  uint64_t hash = mt_play_hash(&play);
  assert_ok(mt_play_reload(&play, NULL), play.error);
  assert_int_equal(mt_play_hash(&play), hash);
  mt_play_lua(&play, "assert(room.state.wall == level.walls[400])");
  mt_play_lua(&play, "assert(room.state[level.walls[9].min])");
  mt_play_close(&play);
}

TEST(state_keeps_all_of_a_result_that_is_not_defined) {
  mt_play play;
  open_play(&play, "made = game.build('maker', 300)");
  mt_play_lua(&play, "room.state.made = made");
  assert_ok(mt_play_reload(&play, NULL), play.error);
  mt_play_lua(&play, "assert(#room.state.made.walls == 300)");
  mt_play_close(&play);
}

/* Each is played as it is, and with a `pairs` that reads the whole first. */
TEST(a_map_is_the_same_whether_or_not_it_was_read) {
  static const char *const declarations[] = {
      "game.map('m', made)",
      ("game.map('m', {look = {wall = 'red', luck = 1}, walls = {{points = {{0, 0}, {1, 0}, {0, "
       "1}}}}}) game.map('m', made) game.map('m', {look = {calls = 9}})"),
      "game.map('m', made) game.map('m', {walls = {}})",
      "made.walls[1].max.y = 8 game.map('m', made)",
      "game.map('m', made) made.walls[1].max.y = 8",
  };
  for (size_t i = 0; i < MT_COUNT(declarations); i++) {
    mt_play plays[2];
    for (size_t reads = 0; reads < 2; reads++) {
      char init[512];
      snprintf(init, sizeof init, "local made = game.build('maker', 300) %s %s",
               reads ? "pairs(made)" : "", declarations[i]);
      open_play(&plays[reads], init);
    }
    assert_true(mt_bytes_equal(mt_room_map(plays[0].room), mt_room_map(plays[1].room)));
    mt_play_close(&plays[0]);
    mt_play_close(&plays[1]);
  }
}

TEST(rooms_share_a_map_and_hold_no_copy_of_its_walls) {
  mt_play play;
  open_play(&play, tiled);
  mt_room_options options = mt_room_options_of(play.room);
  mt_room *other = mt_room_create(&options, &play.error);
  assert_ptr_equal(mt_room_map(other).data, mt_room_map(play.room).data);
  mt_room_destroy(other);
  mt_play_lua(&play, "assert(room:raycast { from = { x = 1.5, y = 0.5 }, dir = { x = 1, y = 0 }, "
                     "range = 9 }.distance == 0.5)");
  mt_vm *vm = play.room->vm;
  lua_gc(vm->L, LUA_GCCOLLECT);
  size_t before = vm->memory;
  mt_play_lua(&play, "assert(level.walls)");
  lua_gc(vm->L, LUA_GCCOLLECT);
  assert_true(vm->memory > before + (size_t)481 * 200);
  mt_play_close(&play);
}

TEST(defined_keys_go_by_name_although_a_file_walked_them_before_they_had_one) {
  mt_play play;
  open_play(&play, "items, set = game.define('items', {}), {}\n"
                   "for i = 1, 60 do items['k' .. 100 + i * 7 % 60] = {i * 7 % 60} end\n"
                   "for _, item in pairs(items) do set[item] = true end pairs(set)");
  mt_play_lua(&play, "local n = 0 for item in pairs(set) do assert(item[1] == n) n = n + 1 end");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_runs_once_for_each_choice_of_arguments_and_no_room_can_tell),
      cmocka_unit_test(a_mistake_is_named_at_its_line),
      cmocka_unit_test(a_level_whose_walls_are_unread_is_like_any_table),
      cmocka_unit_test(a_large_result_that_was_offered_as_a_map_still_shows_all_its_members),
      cmocka_unit_test(state_may_point_to_a_wall_that_the_next_load_has_not_read),
      cmocka_unit_test(state_keeps_all_of_a_result_that_is_not_defined),
      cmocka_unit_test(a_map_is_the_same_whether_or_not_it_was_read),
      cmocka_unit_test(rooms_share_a_map_and_hold_no_copy_of_its_walls),
      cmocka_unit_test(defined_keys_go_by_name_although_a_file_walked_them_before_they_had_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
