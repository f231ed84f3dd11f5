/* What `game` declares, and how modes, bases and mods come together. */
#include <stdio.h>

#include "base/array.h"
#include "modes/settings.h"
#include "support/bundle.h"
#include "support/script.h"
#include "wire/json.h"

static mt_bundle *bundle_of(const mt_script_set_file *files, const char *mode, const char *mod,
                            mt_error *error) {
  size_t count = 0;
  while (files[count].name)
    count++;
  mt_script_set *set = mt_script_set_of_files(files, count, NULL, error);
  assert_ok(set, *error);
  mt_bundle *bundle = mt_bundle_create(set, mode, &mod, mod != NULL, error);
  mt_script_set_release(set);
  return bundle;
}

static void open_files(mt_test_script *script, const mt_script_set_file *files, const char *mode,
                       const char *mod, const char *settings) {
  mt_error error;
  mt_bundle *bundle = bundle_of(files, mode, mod, &error);
  assert_ok(bundle, error);
  mt_test_script_open(script, bundle, settings, NULL);
}

static const char *ids_of(mt_handlers handlers, mt_buffer *out) {
  mt_buffer_clear(out);
  MT_EACH (handler, &handlers) {
    mt_buffer_printf(out, "%s@%d ", handler->id, handler->line);
  }
  return mt_buffer_text(out);
}

TEST(a_mistake_names_its_line_and_the_way_out) {
  static const char *const mistakes[][2] = {
      {"game.entity('a', {raduis = 1})",
       "entity \"a\": unknown option \"raduis\"; did you mean \"radius\"?"},
      {"game.entity('a', {mover = 'wlak'})", "did you mean \"walk\"?"},
      {"game.entity('a', {body = 7})", "must be one of \"solid\", \"trigger\", \"none\", not 7"},
      {"game.entity('a', {speed = 0/0})", "speed must be a number, 0 or more"},
      {"game.entity('a', {fields = {x = 'u8'}})", "every entity already has a built-in \"x\""},
      {"game.entity('a', {look = {f = print}})", "holds a function"},
      {"local t = {} t.t = t game.entity('a', {look = t})", "holds itself"},
      {"game.entity('a', {look = {[{}] = 1}})", "has a table as a key"},
      {"game.entity('a', {size = 0/0})", "size.x must be a number"},
      {"local f = {} f.fields = {next = f} game.player_fields {chain = f}",
       "field \"chain\" nests records too deeply, or holds itself"},
      {"local f = 'u8' for _ = 1, 11 do f = {fields = {a = f}} end game.entity('a', f)",
       "nests records too deeply"},
      {"game.map('a', {heights = {values = setmetatable({}, {__len = true})}})",
       ".lua:2: attempt to call a boolean value"},
      {"game.player_fields {hp = 'flaot'}", "did you mean \"float\"?"},
      {"game.player_fields {hp = {default = 1}}", "needs a type"},
      {"game.player_fields {hp = {type = 'u8', default = 300}}", "the default doesn't fit"},
      {"game.player_fields {'hp'}", "needs a name for each field"},
      {"game.room_fields {time = 'float'}", "built-in \"time\""},
      {"game.packet('hello', {})", "built in or reserved"},
      {"game.packet('mt.mine', {})", "built in or reserved"},
      {"game.packet('p', {fields = {a = {type = 'u8', visible = 'owner'}}})", "visible works only"},
      {"game.packet('fire', {}) game.on_packet('fier', print)", "did you mean \"fire\"?"},
      {"game.packet('p', {from = 'server'}) game.on_packet('p', print)", "comes from the server"},
      {"game.packet('p', {}) game.on('p', print)", "game.on_packet"},
      {"game.on('jion', print)", "unknown event \"jion\"; did you mean \"join\"?"},
      {"game.on('exploded', print)", "has a dot in it"},
      {"game.on('tick')", "the handler must be a function, not nil"},
      {"game.on('tick', print, {catch_up = true, id = 'a'})", "catch_up is only for"},
      {"game.every(0, print)", "above 0"},
      {"game.on('tick', print, {id = 'a.tick'}) game.off('a.tik')", "did you mean \"a.tick\"?"},
      {"game.mode {tick_rate = 241}", "from 1 to 240"},
      {"game.mode {title = 'Caf\\xe9'}", "isn't UTF-8"},
      {"game.mode {mods = {'nope'}}", "no mode or mod named \"nope\""},
      {"game.entitiy('a')", "there is no game.entitiy; did you mean \"entity\"?"},
      {"game.rules = {}", "can't be assigned"},
      {"game.settings {a = {default = 5, max = 3}}", "above its max of 3"},
      {"game.settings {a = {min = 1}}", "needs a default"},
      {"game.settings {a = {default = 1, min = 0.5, whole = true}}", "its min can't be 0.5"},
      {"game.settings {a = {default = 'x', whole = true}}", "only a number can be whole"},
      {"game.settings({a = 1}).a = 2", "read-only"},
      {"game.map('m', {walls = {{min = {x = 2, y = 0}, max = {x = 1, y = 1}}}})",
       "walls[1]: min.x"},
      {"game.map('m', {heights = {origin = {0, 0}, cell = 1, columns = 2, rows = 2, values = "
       "{1}}})",
       "values"},
      {"print(room.tick)", "room is the live match"},
      {"game.emit('a.b')", "belongs in a handler"},
      {"return require 'nothing'", "there is no nothing.lua in test/"},
      {"require '../other/init'", "only files inside this folder"},
      {"require '/etc/passwd'", "only files inside this folder"},
      {"require 'init'", "goes round in a circle"},
      {"error({})", "error() was given a table"},
      {"error('bare', 0)", "bare"},
      {"local x = = 1", "unexpected symbol"},
  };
  for (size_t i = 0; i < MT_COUNT(mistakes); i++) {
    char init[256];
    mt_error error = {""};
    snprintf(init, sizeof init, "game.mode {}\n%s", mistakes[i][0]);
    if (mt_bundle_of_text(init, NULL, &error) || !strstr(error.text, mistakes[i][1]) ||
        strstr(error.text, "test/init.lua:2: ") != error.text)
      fail_msg("%s\ngave: %s", mistakes[i][0], error.text);
  }
}

TEST(declaring_again_merges_maps_and_replaces_lists) {
  mt_test_script script;
  mt_test_script_of(&script,
                    "game.entity('a', {speed = 2, look = {color = 'red', shape = {1, 2, 3}},\n"
                    "  fields = {hp = {type = 'u8', default = 5}, tag = {type = 'string', one_of = "
                    "{'x', 'y'}}}})\n"
                    "game.entity('a', {radius = 3, look = {shape = {9}},\n"
                    "  fields = {hp = 'u16', tag = {one_of = {'z'}}}})");
  const mt_kind *kind = mt_schema_kind(script.program->schema, mt_bytes_of_text("a"));
  assert_true(kind->speed == 2 && kind->radius == 3);
  assert_int_equal(kind->fields.items[0].type, MT_TYPE_U16);
  assert_true(kind->fields.items[0].fallback.number == 5);
  mt_json_print(script.program->schema->description, JSON_COMPACT, &script.answer, NULL);
  assert_contains(mt_buffer_text(&script.answer), "\"look\":{\"color\":\"red\",\"shape\":[9]}");
  assert_contains(mt_buffer_text(&script.answer), "\"one_of\":[\"z\"]");
  mt_test_script_close(&script);
}

TEST(handlers_go_by_order_then_as_added_and_an_id_takes_a_place) {
  mt_test_script script;
  mt_test_script_of(&script,
                    "game.on('tick', print, {id = 'a'})\n"
                    "game.on('tick', print, {id = 'b'})\n"
                    "game.on('tick', print, {id = 'c', order = -1})\n"
                    "game.on('tick', print, {id = 'd'})\n"
                    "game.on('tick', print, {id = 'a'})\n"
                    "game.off('b')\n"
                    "game.on('x.y', print, {id = 'e'}) game.on('x.yz', print, {id = 'f'})\n"
                    "game.packet('tick', {}) game.on_packet('tick', print, {id = 'g'})");
  const mt_program *program = script.program;
  mt_buffer *text = &script.answer;
  assert_string_equal(ids_of(program->on[MT_ON_TICK], text), "c@3 a@5 d@4 ");
  assert_string_equal(ids_of(mt_program_event(program, mt_bytes_of_text("x.y")), text), "e@7 ");
  assert_string_equal(ids_of(mt_program_event(program, mt_bytes_of_text("x.")), text), "");
  assert_string_equal(ids_of(mt_program_packet(program, program->schema->packets.items), text),
                      "g@8 ");
  mt_test_script_close(&script);
}

static const mt_script_set_file arcade[] = {
    {"base/init.lua", "local s = game.settings {speed = {default = 2, min = 1, max = 50},\n"
                      "  bots = {default = 0, whole = true},\n"
                      "  pull = 0.5, level = {default = 'easy', one_of = {'easy', 'hard'}},\n"
                      "  key = {default = 1, locked = true}}\n"
                      "game.mode {title = 'Base'}\n"
                      "game.entity('ship', {speed = s.speed})\n"
                      "print('speed', s.speed)\n"
                      "from_base = require('data')\n"
                      "function game.rules.damage() return 1 end"},
    {"base/data.lua", "return 'the base data'"},
    {"top/init.lua",
     "game.extend('base')\ngame.mode {mods = {'double'}}\nfrom_top = require('data')"},
    {"top/data.lua", "return require('lib.words').top"},
    {"double/init.lua", "game.mod {}\nlocal damage = game.rules.damage\n"
                        "function game.rules.damage() return damage() * 2 end"},
    {"fast/init.lua", "game.mod {title = 'Fast'}\ngame.settings {speed = 20}"},
    {"lib/words.lua", "return {top = 'the top data'}"},
    {"lib/unused.lua", "return 1"},
    {"ping/init.lua", "\ngame.extend('pong')"},
    {"pong/init.lua", "\n\ngame.extend('ping')"},
    {"orphan/init.lua", "game.extend('bsae')"},
    {"odd/init.lua", "game.extend('fast')"},
    {"idle/init.lua", "local x = 1"},
    {0},
};

TEST(a_mode_extends_another_and_each_folder_requires_its_own_files) {
  mt_test_script script;
  open_files(&script, arcade, "top", "double", NULL);
  assert_string_equal(mt_test_script_eval(&script, "from_base, from_top, game.rules.damage()"),
                      "\"the base data\", \"the top data\", 2");
  assert_string_equal(script.program->schema->mode, "top");
  mt_buffer_clear(&script.answer);
  const mt_source *source;
  for (size_t i = 0; (source = mt_bundle_source(script.program->bundle, i)); i++)
    mt_buffer_printf(&script.answer, "%s ", source->name);
  assert_string_equal(
      mt_buffer_text(&script.answer),
      "base/data.lua base/init.lua double/init.lua lib/words.lua top/data.lua top/init.lua ");
  mt_test_script_close(&script);
}

TEST(folders_that_do_not_fit_together_say_why) {
  static const char *const cases[][3] = {
      {"ping", NULL, "pong/init.lua:3: game.extend makes a cycle: ping extends pong extends ping"},
      {"orphan", NULL,
       "orphan/init.lua:1: game.extend: there is no mode or mod named \"bsae\"; did you mean "
       "\"base\"?"},
      {"odd", NULL, "\"fast\" is a mod, so it can't be extended"},
      {"idle", NULL, "idle/init.lua:1: this folder calls none of"},
      {"fast", NULL, "\"fast\" is a mod, not a mode"},
      {"base", "top", "\"top\" calls game.extend, so it is a mode"},
      {"top", "base", "\"base\" is a mode and can't be used as a mod"},
      {"base", "fsat", "did you mean \"fast\"?"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_error error;
    assert_null(bundle_of(arcade, cases[i][0], cases[i][1], &error));
    assert_contains(error.text, cases[i][2]);
  }
}

TEST(files_see_a_mods_default_and_print_only_once) {
  mt_test_script script;
  open_files(&script, arcade, "base", "fast", NULL);
  assert_true(script.program->schema->kinds.items[0].speed == 20);
  assert_string_equal(mt_buffer_text(&script.log), "1 speed 20\n");
  mt_test_script_close(&script);
}

TEST(an_override_wins_and_one_that_no_longer_fits_does_no_harm) {
  mt_test_script script;
  open_files(&script, arcade, "base", "fast", "{\"speed\": 7.0, \"pull\": 2, \"level\": \"hard\"}");
  assert_string_equal(mt_test_script_eval(&script, "settings"),
                      "{ bots = 0, key = 1, level = \"hard\", pull = 2.0, speed = 7 }");
  mt_test_script_close(&script);
  open_files(&script, arcade, "base", NULL,
             "{\"speed\": 99, \"pull\": \"x\", \"level\": \"y\", \"z\": 1, \"bots\": 2.6}");
  assert_string_equal(mt_test_script_eval(&script, "settings"),
                      "{ bots = 3, key = 1, level = \"easy\", pull = 0.5, speed = 50 }");
  mt_test_script_close(&script);
}

TEST(overrides_are_checked_by_name_type_range_and_lock) {
  static const char *const cases[][2] = {
      {"{\"speed\": 50, \"level\": \"hard\"}", ""},
      {"[]", ""},
      {"{\"speed\": 7.5, \"bots\": 2.0}", ""},
      {"{\"bots\": 2.5}", "\"bots\" must be a whole number, not 2.5"},
      {"{\"sped\": 3}", "no setting \"sped\"; did you mean \"speed\"?"},
      {"{\"speed\": 51}", "at most 50"},
      {"{\"speed\": 0.5}", "at least 1"},
      {"{\"speed\": \"3\"}", "must be a number, not a string"},
      {"{\"level\": \"brutal\"}", "one of [\"easy\", \"hard\"]"},
      {"{\"key\": 2}", "locked"},
      {"7", "must be a map"},
  };
  mt_error error;
  mt_bundle *bundle = bundle_of(arcade, "base", NULL, &error);
  const mt_schema *schema = mt_bundle_schema(bundle);
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_buffer packed = {0};
    mt_json_parse(mt_bytes_of_text(cases[i][0]), &packed, NULL);
    mt_bytes overrides = mt_buffer_bytes(&packed);
    bool fine = !cases[i][1][0];
    assert_int_equal(mt_settings_check(schema, overrides, MT_SET_BY_PLAYER, &error), fine);
    assert_contains(error.text, cases[i][1]);
    assert_int_equal(mt_settings_check(schema, overrides, MT_SET_BY_OPERATOR, NULL),
                     fine || strcmp(cases[i][1], "locked") == 0);
    mt_buffer_free(&packed);
  }
  mt_bundle_release(bundle);
}

TEST(a_second_program_in_one_vm_shares_nothing_with_the_first) {
  mt_test_script script;
  mt_test_script_of(&script, "loads = (loads or 0) + 1\nmath.loads = (math.loads or 0) + 1\n"
                             "roll = math.random(1 << 40)");
  char first[64];
  snprintf(first, sizeof first, "%s", mt_test_script_eval(&script, "loads, math.loads, roll"));
  mt_program *old = script.program;
  script.program = mt_program_load(script.vm, &(mt_program_options){.bundle = old->bundle}, NULL);
  mt_program_free(old);
  assert_string_equal(mt_test_script_eval(&script, "loads, math.loads, roll"), first);
  mt_test_script_close(&script);
}

TEST(the_console_takes_expressions_and_statements) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  assert_string_equal(
      mt_test_script_eval(&script, "t = {1, 'a\\n', k = {[true] = room.player(3)}} t.t = t"), "");
  assert_string_equal(mt_test_script_eval(&script, "t, nil"),
                      "{ 1, \"a\\n\", k = { [true] = player 3 }, t = <cycle> }, nil");
  assert_string_equal(mt_test_script_eval(&script, "t.x.y"),
                      "attempt to index a nil value (field 'x')");
  assert_contains(mt_test_script_eval(&script, "1 +"), "unexpected symbol");
  assert_contains(mt_test_script_eval(&script, "\x1bLua"), "binary chunk");
  mt_test_script_close(&script);
}

TEST(a_loaded_mode_keeps_none_of_the_code_that_checked_it) {
  mt_test_script script;
  mt_test_script_of(&script, "local settings = game.settings { speed = 1 }\n"
                             "game.on('start', function() print(settings.speed, game) end)");
  lua_gc(script.vm->L, LUA_GCCOLLECT);
  assert_in_range(script.vm->memory, 1, 72 << 10);
  assert_contains(mt_test_script_eval(&script, "game.on('tick', print)"), "at the top level");
  mt_test_script_close(&script);
}

TEST(the_console_shows_any_string_as_utf8) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  assert_string_equal(mt_test_script_eval(&script, "'a\\xff'"), "\"a\\xff\"");
  assert_contains(mt_test_script_eval(&script, "'a' .. ('\\u{e9}'):rep(300)"),
                  "\xc3\xa9\"... (601 bytes)");
  mt_test_script_close(&script);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mistake_names_its_line_and_the_way_out),
      cmocka_unit_test(the_console_shows_any_string_as_utf8),
      cmocka_unit_test(declaring_again_merges_maps_and_replaces_lists),
      cmocka_unit_test(handlers_go_by_order_then_as_added_and_an_id_takes_a_place),
      cmocka_unit_test(a_mode_extends_another_and_each_folder_requires_its_own_files),
      cmocka_unit_test(folders_that_do_not_fit_together_say_why),
      cmocka_unit_test(files_see_a_mods_default_and_print_only_once),
      cmocka_unit_test(an_override_wins_and_one_that_no_longer_fits_does_no_harm),
      cmocka_unit_test(overrides_are_checked_by_name_type_range_and_lock),
      cmocka_unit_test(a_second_program_in_one_vm_shares_nothing_with_the_first),
      cmocka_unit_test(the_console_takes_expressions_and_statements),
      cmocka_unit_test(a_loaded_mode_keeps_none_of_the_code_that_checked_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
