/* A load that takes its data from an earlier one gives the program that a full load does. */
#include "base/array.h"
#include "support/bundle.h"
#include "support/script.h"

static mt_bundle *bundle_of(const char *init) {
  mt_error error;
  mt_bundle *bundle = mt_bundle_of_text(init, NULL, &error);
  assert_ok(bundle, error);
  return bundle;
}

static void open_shared(mt_test_script *script, mt_bundle *bundle, const char *settings) {
  mt_test_script_open(script, mt_bundle_retain(bundle), settings, NULL);
}

static void write_handlers(const mt_program *program, mt_buffer *out) {
  lua_State *L = program->vm->L;
  MT_EACH (handler, &program->handlers) {
    lua_Debug function;
    assert_int_equal(lua_rawgeti(L, LUA_REGISTRYINDEX, handler->function), LUA_TFUNCTION);
    lua_getinfo(L, ">S", &function);
    mt_buffer_printf(out, "%d %s %s %s:%d %g %g %d%d%d %s:%d\n", handler->kind, handler->event,
                     handler->id ? handler->id : "", handler->file, handler->line, handler->order,
                     handler->interval, handler->catch_up, handler->always, handler->wakes_tasks,
                     function.source, function.linedefined);
  }
}

/* Also that the first of the two really was a cached load. */
static void assert_same_as_full_load(mt_bundle *bundle) {
  mt_test_script script;
  mt_error error;
  open_shared(&script, bundle, NULL);
  const mt_program *cached = script.program;
  assert_ptr_equal(cached->schema, mt_bundle_schema(bundle));
  mt_program *full = mt_program_load(
      script.vm, &(mt_program_options){.bundle = bundle, .full_load = true}, &error);
  assert_ok(full, error);
  assert_ptr_not_equal(full->schema, cached->schema);
  assert_true(mt_bytes_equal(full->schema->description, cached->schema->description));
  assert_int_equal(full->maps.count, cached->maps.count);
  for (size_t i = 0; i < full->maps.count; i++)
    assert_true(mt_bytes_equal(full->maps.items[i].description, cached->maps.items[i].description));
  mt_buffer expected = {0}, found = {0};
  write_handlers(full, &expected);
  write_handlers(cached, &found);
  assert_string_equal(mt_buffer_text(&found), mt_buffer_text(&expected));
  mt_buffer_free(&expected);
  mt_buffer_free(&found);
  mt_program_free(full);
  mt_test_script_close(&script);
}

TEST(every_bundled_mode_loads_as_in_full) {
  mt_error error;
  mt_script_set *set =
      mt_script_set_scan(&(mt_script_set_options){.scripts = MT_SOURCE_DIR "/scripts"}, &error);
  assert_ok(set, error);
  assert_true(mt_script_set_count(set) > 0);
  for (size_t i = 0; i < mt_script_set_count(set); i++) {
    mt_bundle *bundle = mt_bundle_create(set, mt_script_set_at(set, i)->name, NULL, 0, &error);
    assert_ok(bundle, error);
    assert_same_as_full_load(bundle);
    mt_bundle_release(bundle);
  }
  mt_script_set_release(set);
}

TEST(each_visibility_function_is_the_last_that_was_given) {
  mt_bundle *bundle = bundle_of(
      "game.mode {}\n"
      "game.entity('a', { visible = function() end, fields = { visible = 'u8' } })\n"
      "game.entity('b', { visible = function() end })\n"
      "game.entity('b', { visible = 'all', fields = { f = { type = 'u8', visible = 'none' } } })\n"
      "game.entity('b', { fields = { f = { visible = function() end } } })\n"
      "game.entity('a', { visible = function() end })\n"
      "game.entity('a', { fields = { g = 'u8' } }) game.entity('b')\n"
      "game.player_fields { p = { type = 'u8', visible = function() end } }\n"
      "game.room_fields { p = { type = 'u8', visible = function() end } }\n");
  assert_same_as_full_load(bundle);
  mt_bundle_release(bundle);
}

TEST(a_mod_that_lists_other_mods_does_not_change_which_load) {
  static const mt_script_set_file files[] = {
      {"base/init.lua", "game.mode { mods = { 'one' } }"},
      {"one/init.lua", "game.mod {}\ngame.mode { mods = { 'two' } }\n"
                       "game.every(game.mod_settings { seconds = 3 }.seconds, function() end)"},
      {"two/init.lua", "game.mod {}\ngame.on('tick', function() end)"}};
  mt_error error;
  mt_script_set *set = mt_script_set_of_files(files, MT_COUNT(files), NULL, &error);
  assert_ok(set, error);
  mt_bundle *bundle = mt_bundle_create(set, "base", NULL, 0, &error);
  assert_ok(bundle, error);
  assert_same_as_full_load(bundle);
  mt_bundle_release(bundle);
  mt_script_set_release(set);
}

TEST(programs_share_what_they_declare_only_with_the_same_settings) {
  static const struct {
    const char *settings, *seen;
    double speed;
    size_t shares_with;
  } loads[] = {{NULL, "1.0, nil", 1, 0},
               {"{\"speed\": 2}", "2.0, nil", 2, 1},
               {"{\"speed\": 3}", "3.0, 7", 3, 2},
               {"{}", "1.0, nil", 1, 0},
               {"{\"speed\": 3}", "3.0, 7", 3, 2}};
  mt_bundle *bundle = bundle_of("game.mode {}\n"
                                "local settings = game.settings { speed = 1.0 }\n"
                                "early = settings.extra\n"
                                "if settings.speed > 2 then game.settings { extra = 7 } end\n"
                                "game.entity('a', { speed = settings.speed })");
  mt_test_script scripts[MT_COUNT(loads)];
  for (size_t i = 0; i < MT_COUNT(loads); i++) {
    open_shared(&scripts[i], bundle, loads[i].settings);
    const mt_schema *schema = scripts[i].program->schema;
    assert_true(schema->kinds.items[0].speed == loads[i].speed);
    assert_ptr_equal(schema, scripts[loads[i].shares_with].program->schema);
    assert_string_equal(mt_test_script_eval(&scripts[i], "settings.speed, settings.extra"),
                        loads[i].seen);
    assert_string_equal(mt_test_script_eval(&scripts[i], "early"), "nil");
  }
  for (size_t i = 0; i < MT_COUNT(loads); i++)
    mt_test_script_close(&scripts[i]);
  mt_bundle_release(bundle);
}

TEST(files_take_the_same_course_in_every_load) {
  static const char *const cases[][2] = {
      {"seen = pcall(game.entity, 'a', { speed = 'fast' })", "false"},
      {"seen = pcall(game.map, 'odd', { zzz = 1 })", "false"},
      {"seen = pcall(game.settings, { a = { min = 1 } })", "false"},
      {"seen = false\n"
       "local corner = setmetatable({}, { __index = function() seen = true return 1 end })\n"
       "game.map('m', { bounds = { min = { 0, 0, 0 }, max = corner } })",
       "true"},
      {"local ring = { x = 1, y = 1 }\nring.next = ring\n"
       "seen = game.map('m', { bounds = { min = { 0, 0 }, max = ring } })",
       "nil"},
      {"local names = {}\nfor name in pairs(game) do names[#names + 1] = name end\n"
       "game.mode { title = table.concat(names, ' ') }\n"
       "game.on('tick', print, { order = #names })",
       "nil"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_test_script script;
    mt_test_script_of(&script, cases[i][0]);
    assert_string_equal(mt_test_script_eval(&script, "seen"), cases[i][1]);
    if (strcmp(cases[i][1], "nil") == 0)
      assert_same_as_full_load(script.program->bundle);
    mt_test_script_close(&script);
  }
}

TEST(a_random_declaration_agrees_with_what_the_files_drew) {
  mt_test_script script;
  mt_test_script_of(&script, "drawn = math.random(1000)\ngame.entity('a', { speed = drawn })");
  assert_true(script.program->schema->kinds.items[0].speed ==
              strtod(mt_test_script_eval(&script, "drawn"), NULL));
  mt_test_script_close(&script);
}

/* Whether a room of the mode took its data from the bundle's first load. */
static bool relies_on_first_load(const mt_script_set_file *files, size_t count) {
  mt_error error;
  mt_script_set *set = mt_script_set_of_files(files, count, NULL, &error);
  assert_ok(set, error);
  mt_bundle *bundle = mt_bundle_create(set, "base", NULL, 0, &error);
  assert_ok(bundle, error);
  mt_test_script script;
  mt_test_script_open(&script, bundle, NULL, NULL);
  bool relies = script.program->schema == mt_bundle_schema(bundle);
  mt_test_script_close(&script);
  mt_script_set_release(set);
  return relies;
}

TEST(files_that_see_what_differs_between_loads_load_in_full) {
  static const struct {
    const char *init;
    bool is_cached;
  } cases[] = {
      {"for _ in pairs { [{}] = 1, [{}] = 2 } do end", false},
      {"next { [print] = 1, [function() end] = 2 }", false},
      {"local set = { [{}] = 1, [{}] = 2 } for _ in pairs { a = set, b = set } do end", true},
      {"game.read('../extra/level.tmj')", false},
      {"pcall(require, 'lib.absent')", false},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    char init[256];
    snprintf(init, sizeof init, "game.mode { mods = { 'extra' } }\n%s", cases[i].init);
    const mt_script_set_file files[] = {{"base/init.lua", init}, {"extra/init.lua", "game.mod {}"}};
    assert_int_equal(relies_on_first_load(files, MT_COUNT(files)), cases[i].is_cached);
  }
}

/* Only a first load shows the keys of what `game.declared` is given. */
TEST(a_load_that_lacks_a_visibility_function_is_refused) {
  mt_bundle *bundle = bundle_of("game.mode {}\n"
                                "local visible\n"
                                "local key = setmetatable({}, { __tostring = function()\n"
                                "  visible = function() end return 'key' end })\n"
                                "game.declared('spell', 'heal', { [key] = 1 })\n"
                                "game.entity('a', { visible = visible })");
  mt_vm *vm = mt_vm_create(NULL, NULL);
  mt_error error;
  assert_null(mt_program_load(vm, &(mt_program_options){.bundle = bundle}, &error));
  assert_non_null(strstr(error.text, "must declare the same"));
  mt_vm_destroy(vm);
  mt_bundle_release(bundle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_bundled_mode_loads_as_in_full),
      cmocka_unit_test(each_visibility_function_is_the_last_that_was_given),
      cmocka_unit_test(a_mod_that_lists_other_mods_does_not_change_which_load),
      cmocka_unit_test(programs_share_what_they_declare_only_with_the_same_settings),
      cmocka_unit_test(files_take_the_same_course_in_every_load),
      cmocka_unit_test(a_random_declaration_agrees_with_what_the_files_drew),
      cmocka_unit_test(files_that_see_what_differs_between_loads_load_in_full),
      cmocka_unit_test(a_load_that_lacks_a_visibility_function_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
