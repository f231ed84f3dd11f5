/* Script folders on a real disk, as people really leave them. */
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/array.h"
#include "modes/rescan.h"
#include "support/script.h"
#include "system/file.h"

#define MODE "game.mode {}\n"

static int enter_new_folder(void **state) {
  static char path[32];
  snprintf(path, sizeof path, "/tmp/moontick-test-XXXXXX");
  *state = mkdtemp(path);
  return !*state || chdir(path) != 0 || mkdir("scripts", 0700) != 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk) {
  (void)status, (void)type, (void)walk;
  return remove(path);
}

static int remove_folder(void **state) {
  return chdir("/") != 0 || nftw(*state, remove_entry, 16, FTW_DEPTH | FTW_PHYS) != 0;
}

static void put_bytes(const char *path, mt_bytes content) {
  char folder[PATH_MAX];
  mt_error error;
  snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') - path), path);
  assert_ok(mt_file_make_folder(folder, &error) && mt_file_write(path, content, &error), error);
}

static void put(const char *path, const char *text) {
  put_bytes(path, mt_bytes_of_text(text));
}

static mt_script_set *scan_after(const mt_script_set *earlier, const char *first,
                                 const char *second) {
  const char *folders[] = {first, second};
  mt_limits limits = mt_limits_defaults();
  limits.script_file_bytes = 200;
  mt_error error;
  mt_script_set *set = mt_script_set_scan(
      &(mt_script_set_options){folders, !!first + !!second, "scripts", &limits, earlier}, &error);
  assert_ok(set, error);
  return set;
}

static mt_script_set *scan(const char *first, const char *second) {
  return scan_after(NULL, first, second);
}

static const char *problem_of(const mt_script_set *set, const char *name) {
  const mt_folder *folder = mt_script_set_find(set, name);
  assert_non_null(folder);
  return folder->problem ? folder->problem : "none";
}

static mt_bundle *bundle_in(const char *folder, const char *mode) {
  mt_error error;
  mt_script_set *set = scan(folder, NULL);
  mt_bundle *bundle = mt_bundle_create(set, mode, NULL, 0, &error);
  assert_ok(bundle, error);
  mt_script_set_release(set);
  return bundle;
}

TEST(files_load_as_editors_save_them_or_say_why_not) {
  put("mes modes/été/init.lua", "\xef\xbb\xbf#!/usr/bin/lua\r\ngame.mode {title = 'Été'}\r\n");
  put("mes modes/été/.#init.lua", "(");
  put("mes modes/été/init.lua~", "(");
  put("mes modes/lines/init.lua",
      "\xef\xbb\xbf#!/usr/bin/lua\r\ngame.mode {}\r\nerror('here')\r\n");
  put_bytes("mes modes/wide/init.lua", mt_bytes_of("\xff\xfeg\0a\0", 6));
  put_bytes("mes modes/bare/init.lua", mt_bytes_of("g\0a\0m\0e\0", 8));
  put("mes modes/empty/init.lua", "\xef\xbb\xbf \r\n");
  put("mes modes/missing/Init.lua", MODE);
  put("mes modes/binary/init.lua", "\x1bLuaT");
  put_bytes("mes modes/large/init.lua", mt_bytes_of((char[201]){0}, 201));
  put("mes modes/pictures/logo.png", "");
  assert_int_equal(mkfifo("mes modes/été/pipe.lua", 0600), 0);
  mt_script_set *set = scan("mes modes/", NULL);
  assert_string_equal(mt_script_set_find(set, "été")->title, "Été");
  assert_int_equal(mt_script_set_find(set, "été")->source_count, 1);
  assert_contains(problem_of(set, "lines"), "mes modes/lines/init.lua:3: here");
  assert_contains(problem_of(set, "wide"), "wide/init.lua:1: this file is saved as UTF-16");
  assert_contains(problem_of(set, "bare"), "UTF-16");
  assert_contains(problem_of(set, "empty"), "this file is empty");
  assert_contains(problem_of(set, "missing"), "there is no init.lua");
  assert_contains(problem_of(set, "binary"), "binary chunk");
  assert_contains(problem_of(set, "large"), "script_file_bytes allows 200");
  assert_null(mt_script_set_find(set, "pictures"));
  mt_script_set_release(set);
}

TEST(a_long_path_is_shown_whole) {
  const char *path = "m/a-mode-with-a-very-long-name/and/a/deep/folder/that/goes/on/rules.lua";
  put("m/a-mode-with-a-very-long-name/init.lua",
      MODE "require 'and.a.deep.folder.that.goes.on.rules'");
  put(path, "\nlocal x = nil + 1");
  mt_script_set *set = scan("m", NULL);
  const char *problem = mt_script_set_at(set, 0)->problem;
  assert_ptr_equal(strstr(problem, path), problem);
  assert_contains(problem, "rules.lua:2: attempt to perform arithmetic");
  mt_script_set_release(set);
}

TEST(no_link_leads_out_of_a_folder) {
  put("private/secret.lua", "return 1");
  put("m/file/init.lua", MODE "require 'secret'");
  put("m/folder/init.lua", MODE "require 'out.secret'");
  put("m/inside/real/init.lua", MODE);
  assert_int_equal(symlink("../../private/secret.lua", "m/file/secret.lua"), 0);
  assert_int_equal(symlink("../../private", "m/folder/out"), 0);
  assert_int_equal(symlink("real/init.lua", "m/inside/init.lua"), 0);
  assert_int_equal(symlink(".", "m/inside/real/loop"), 0);
  assert_int_equal(symlink("inside", "m/alias"), 0);
  mt_script_set *set = scan("m", NULL);
  assert_contains(problem_of(set, "file"), "m/file/secret.lua:1: this links to a file outside");
  assert_contains(problem_of(set, "folder"), "there is no out/secret.lua");
  assert_string_equal(problem_of(set, "inside"), "none");
  assert_string_equal(problem_of(set, "alias"), "none");
  mt_script_set_release(set);
}

TEST(two_folders_of_one_name_hold_up_no_other) {
  put("a/tag/init.lua", MODE);
  put("b/tag/init.lua", MODE);
  put("b/race/init.lua", MODE);
  mt_script_set *set = scan("a", "b");
  mt_error error;
  assert_null(mt_bundle_create(set, "tag", NULL, 0, &error));
  assert_string_equal(error.text, "two folders are named \"tag\": a/tag and b/tag; rename one");
  assert_string_equal(problem_of(set, "race"), "none");
  mt_script_set_release(set);
  set = scan("a", "./a/tag"); /* one folder, given twice */
  assert_string_equal(problem_of(set, "tag"), "none");
  mt_script_set_release(set);
}

static void assert_title(const char *first, const char *second, const char *title) {
  mt_script_set *set = scan(first, second);
  assert_string_equal(mt_script_set_find(set, "top")->title, title);
  mt_script_set_release(set);
}

TEST(a_base_is_found_beside_then_in_the_folders_given_then_among_the_bundled) {
  put("mine/top/init.lua", "game.extend 'base'");
  put("scripts/game/base/init.lua", "game.mode {title = 'bundled'}");
  assert_title("mine/top", NULL, "bundled");
  put("others/base/init.lua", "game.mode {title = 'given'}");
  assert_title("mine/top", "others", "given");
  put("mine/base/init.lua", "game.mode {title = 'beside'}");
  assert_title("mine/top", "others", "beside");

  mt_script_set *given = scan("mine/top", NULL), *bundled = scan(NULL, NULL);
  assert_false(mt_script_set_find(given, "base")->offered);
  assert_true(mt_script_set_find(bundled, "base")->offered);
  mt_script_set_release(given);
  mt_script_set_release(bundled);
}

TEST(a_version_changes_with_what_the_mode_uses_and_with_nothing_else) {
  const char *init = MODE "require 'lib.used'\nif false then require 'lib.maybe' end";
  put("a/tag/init.lua", init);
  put("b/tag/init.lua", init);
  put("scripts/lib/used.lua", "");
  put("scripts/lib/maybe.lua", "");
  mt_bundle *first = bundle_in("a", "tag");
  put("b/tag/tag_test.lua", "");
  put("scripts/lib/unused.lua", "");
  mt_bundle *same = bundle_in("b", "tag");
  assert_string_equal(mt_bundle_version(first), mt_bundle_version(same));
  put("scripts/lib/maybe.lua", "return 2");
  put("a/tag/new.lua", "");
  mt_bundle *edited = bundle_in("a", "tag");
  assert_true(mt_bundle_hash(first) != mt_bundle_hash(edited));
  mt_buffer names = {0};
  assert_int_equal(mt_bundle_differences(first, edited, &names), 2);
  assert_string_equal(mt_buffer_text(&names), "lib/maybe.lua, tag/new.lua");
  mt_buffer_free(&names);
  mt_bundle_release(first);
  mt_bundle_release(same);
  mt_bundle_release(edited);
}

TEST(bundles_and_script_sets_travel_as_bytes_and_a_cut_is_noticed) {
  put("m/top/init.lua", "game.extend 'base' require 'lib.a'");
  put("m/base/init.lua", MODE);
  put("scripts/lib/a.lua", "game.mode {title = 'A'}");
  mt_script_set *set = scan("m/top", NULL);
  mt_error error;
  mt_bundle *bundle = mt_bundle_create(set, "top", NULL, 0, &error);
  mt_buffer small = {0}, whole = {0};
  mt_bundle_save(bundle, &small);
  mt_script_set_save(set, &whole);

  mt_bundle *loaded = mt_bundle_load(mt_buffer_bytes(&small), NULL, &error);
  mt_script_set *arrived = mt_script_set_load(mt_buffer_bytes(&whole), NULL, &error);
  assert_ok(loaded && arrived, error);
  mt_bundle *remade = mt_bundle_create(arrived, "top", NULL, 0, &error);
  assert_string_equal(mt_bundle_schema(loaded)->title, "A");
  assert_true(mt_bundle_hash(loaded) == mt_bundle_hash(bundle));
  assert_true(mt_bundle_hash(remade) == mt_bundle_hash(bundle));
  assert_true(mt_script_set_hash(arrived) == mt_script_set_hash(set));
  for (size_t size = 0; size < whole.size; size += 7) {
    assert_null(mt_script_set_load(mt_bytes_of(whole.data, size), NULL, NULL));
    assert_null(mt_bundle_load(mt_bytes_of(small.data, size % small.size), NULL, NULL));
  }
  mt_buffer_free(&small);
  mt_buffer_free(&whole);
  mt_bundle_release(bundle);
  mt_bundle_release(loaded);
  mt_bundle_release(remade);
  mt_script_set_release(set);
  mt_script_set_release(arrived);
}

/* 1.0 let such mods into one room, and saved it. */
TEST(mods_that_clash_make_no_new_bundle_but_a_stored_one_loads) {
  put("m/base/init.lua", MODE);
  put("m/a/init.lua", "game.mod {} game.packet 'one'");
  put("m/b/init.lua", "game.mod {} game.packet 'two'");
  const char *const mods[] = {"a", "b"};
  mt_error error;
  mt_script_set *set = scan("m", NULL);
  mt_bundle *bundle = mt_bundle_create(set, "base", mods, 2, &error);
  mt_buffer stored = {0};
  mt_bundle_save(bundle, &stored);
  mt_bundle_release(bundle);
  mt_script_set_release(set);

  put("m/b/init.lua", "game.mod {} game.packet 'one'");
  set = scan("m", NULL);
  assert_null(mt_bundle_create(set, "base", mods, 2, &error));
  assert_contains(error.text, "m/b/init.lua:1: \"b\" clashes with \"a\" (m/a/init.lua:1)");
  const mt_bytes two = mt_bytes_of_text("'two'"), one = mt_bytes_of_text("'one'");
  memcpy(memmem(stored.data, stored.size, two.data, two.size), one.data, one.size);
  bundle = mt_bundle_load(mt_buffer_bytes(&stored), NULL, &error);
  assert_ok(bundle, error);
  assert_int_equal(mt_bundle_schema(bundle)->packets.count, 1);
  mt_bundle_release(bundle);
  mt_buffer_free(&stored);
  mt_script_set_release(set);
}

TEST(a_wrong_path_gets_one_clear_line) {
  static const char *const cases[][2] = {{"nowhere", "nowhere: no such folder"},
                                         {"m/notes.txt", "is a file"},
                                         {"m", "m: no mode here"}};
  put("m/notes.txt", "");
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_error error;
    assert_null(mt_script_set_scan(&(mt_script_set_options){.folders = cases[i], .folder_count = 1},
                                   &error));
    assert_contains(error.text, cases[i][1]);
  }
}

static bool has_same_bundle(const mt_script_set *a, const mt_script_set *b, const char *mode,
                            bool by_hash) {
  mt_bundle *first = mt_bundle_create(a, mode, NULL, 0, NULL);
  mt_bundle *second = mt_bundle_create(b, mode, NULL, 0, NULL);
  assert_true(first && second);
  bool same = by_hash ? mt_bundle_hash(first) == mt_bundle_hash(second) : first == second;
  mt_bundle_release(first);
  mt_bundle_release(second);
  return same;
}

/* `loaded` has the first letter of each mode that must have been loaded again. */
static void assert_rescan(mt_script_set **set, const char *loaded) {
  static const char *const modes[] = {"alone", "base", "child", "user"};
  mt_script_set *later = scan_after(*set, "modes", NULL), *afresh = scan("modes", NULL);
  assert_int_equal(mt_script_set_hash(later), mt_script_set_hash(afresh));
  for (size_t i = 0; i < MT_COUNT(modes); i++) {
    assert_true(has_same_bundle(later, afresh, modes[i], true));
    assert_int_equal(has_same_bundle(later, *set, modes[i], false), !strchr(loaded, modes[i][0]));
  }
  mt_script_set_release(afresh);
  mt_script_set_release(*set);
  *set = later;
}

#define SVG "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 9 9'/>"

static mt_script_set *scan_touched(const mt_script_set *earlier, const char *directory) {
  const char *folder = "told";
  mt_table touched = {0};
  mt_table_put(&touched, mt_directory_key(directory));
  mt_script_set_options options = {&folder, 1, "scripts", .earlier = earlier};
  mt_script_set *set = mt_script_set_rescan(&options, &touched, NULL);
  mt_table_free(&touched);
  return set;
}

/* It needs files that have stood for a while, and so shares the next test's wait. */
static void check_a_scan_that_is_told_where_to_look(void) {
  mt_script_set *first = scan("told", NULL);
  put("told/other/init.lua", MODE "-- 2");
  mt_script_set *untold = scan_touched(first, "told/nowhere");
  assert_int_equal(mt_script_set_hash(untold), mt_script_set_hash(first));
  mt_script_set *told = scan_touched(untold, "told/other");
  assert_false(has_same_bundle(told, first, "other", true));
  assert_true(has_same_bundle(told, first, "base", false));
  put("told/new/init.lua", MODE);
  mt_script_set *more = scan_touched(told, "told");
  assert_non_null(mt_script_set_find(more, "new"));
  assert_true(has_same_bundle(more, first, "base", false)); /* though it has an unused asset */

  put("told/child/init.lua", "game.extend('base') game.settings {skin = {default = 'bl' .. 'ue'}}");
  mt_script_set *blue = scan_touched(more, "told/child"), *afresh = scan("told", NULL);
  assert_null(mt_script_set_find(blue, "child")->problem);
  assert_int_equal(mt_script_set_hash(blue), mt_script_set_hash(afresh));
  mt_script_set *all[] = {first, untold, told, more, blue, afresh};
  for (size_t i = 0; i < MT_COUNT(all); i++)
    mt_script_set_release(all[i]);
}

TEST(a_later_scan_loads_only_what_an_edit_touches) {
  put("scripts/lib/help.lua", "return 1");
  put("modes/alone/init.lua", MODE "-- 1");
  put("modes/base/init.lua", MODE "game.sprite('hero', {file = 'hero.svg'})");
  put("modes/base/hero.svg", SVG);
  put("modes/child/init.lua", "game.extend('base')");
  put("modes/user/init.lua", MODE "require 'lib.help' pcall(game.extend, 'spare')");
  put("told/base/init.lua", MODE "local skin = game.settings {skin = 'red'}.skin\n"
                                 "game.sprite('hero', {file = skin .. '.svg'})");
  put("told/base/red.svg", SVG);
  put("told/base/blue.svg", SVG);
  put("told/child/init.lua", "game.extend('base')");
  put("told/other/init.lua", MODE);
  mt_script_set *set = scan("modes", NULL);
  assert_rescan(&set, "");
  put("modes/alone/init.lua", MODE "-- 2"); /* of the same size, and perhaps at the same time */
  assert_rescan(&set, "a");

  /* Files that have stood for a while are judged by their stamps. */
  for (time_t settled = time(NULL) + 3; time(NULL) < settled;)
    usleep(50000);
  assert_rescan(&set, "");
  assert_rescan(&set, "");
  put("modes/alone/init.lua", MODE "-- 3");
  assert_rescan(&set, "a");
  put("modes/base/more.lua", "return 1");
  assert_rescan(&set, "bc");
  put("scripts/lib/help.lua", "return 2");
  assert_rescan(&set, "u");
  put("modes/new/init.lua", MODE);
  assert_rescan(&set, "");
  put("modes/spare/init.lua", MODE);
  assert_rescan(&set, "u");
  assert_int_equal(rename("modes/spare", "spare"), 0);
  assert_rescan(&set, "u");
  assert_int_equal(rename("modes/new", "new"), 0);
  assert_rescan(&set, "");
  put("scripts/game/base/init.lua", MODE);
  assert_rescan(&set, "bc");
  put("scripts/lib/more.lua", "return 1");
  assert_rescan(&set, "abcu");
  mt_script_set_release(set);
  check_a_scan_that_is_told_where_to_look();
}

static void assert_parts_differ(mt_script_set **set, const char *changed) {
  static const char *const modes[] = {"alone", "base", "child"};
  mt_script_set *later = scan_after(*set, "modes", NULL);
  for (size_t i = 0; i < MT_COUNT(modes); i++)
    assert_int_equal(mt_script_set_part_hash(later, modes[i]) !=
                         mt_script_set_part_hash(*set, modes[i]),
                     strchr(changed, modes[i][0]) != NULL);
  mt_script_set_release(*set);
  *set = later;
}

TEST(a_modes_part_has_its_bases_and_the_mods_but_no_other_mode) {
  put("scripts/lib/help.lua", "return 1");
  put("modes/alone/init.lua", MODE);
  put("modes/base/init.lua", MODE);
  put("modes/child/init.lua", "game.extend('base')");
  put("modes/spice/init.lua", "game.mod {} require 'lib.help'");
  mt_script_set *set = scan("modes", NULL);
  put("modes/alone/init.lua", "broken");
  assert_parts_differ(&set, "a");
  put("modes/alone/init.lua", MODE "-- 2");
  assert_parts_differ(&set, "a");
  assert_true(mt_script_set_is_lone_edit(set, "alone"));
  assert_false(mt_script_set_is_lone_edit(set, "base"));
  put("modes/base/init.lua", MODE "-- 2");
  assert_parts_differ(&set, "bc");
  put("modes/spice/init.lua", "game.mod {title = 'Hot'} require 'lib.help'");
  assert_parts_differ(&set, "abc");
  put("scripts/lib/help.lua", "return 2");
  assert_parts_differ(&set, "abc");

  mt_buffer saved = {0};
  mt_script_set *part = mt_script_set_part(set, "child");
  mt_script_set_save(part, &saved);
  mt_script_set_release(part);
  part = mt_script_set_load(mt_buffer_bytes(&saved), NULL, NULL);
  assert_null(mt_script_set_find(part, "alone"));
  assert_true(has_same_bundle(part, set, "child", true));
  assert_int_equal(mt_script_set_part_hash(part, "child"), mt_script_set_part_hash(set, "child"));
  mt_bundle *spiced = mt_bundle_create(part, "child", &(const char *){"spice"}, 1, NULL);
  assert_non_null(spiced);
  mt_bundle_release(spiced);
  mt_buffer_free(&saved);
  mt_script_set_release(part);
  mt_script_set_release(set);
}

#define IN_NEW_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_new_folder, remove_folder)

int main(void) {
  const struct CMUnitTest tests[] = {
      IN_NEW_FOLDER(files_load_as_editors_save_them_or_say_why_not),
      IN_NEW_FOLDER(a_long_path_is_shown_whole),
      IN_NEW_FOLDER(no_link_leads_out_of_a_folder),
      IN_NEW_FOLDER(two_folders_of_one_name_hold_up_no_other),
      IN_NEW_FOLDER(a_base_is_found_beside_then_in_the_folders_given_then_among_the_bundled),
      IN_NEW_FOLDER(a_version_changes_with_what_the_mode_uses_and_with_nothing_else),
      IN_NEW_FOLDER(bundles_and_script_sets_travel_as_bytes_and_a_cut_is_noticed),
      IN_NEW_FOLDER(mods_that_clash_make_no_new_bundle_but_a_stored_one_loads),
      IN_NEW_FOLDER(a_wrong_path_gets_one_clear_line),
      IN_NEW_FOLDER(a_later_scan_loads_only_what_an_edit_touches),
      IN_NEW_FOLDER(a_modes_part_has_its_bases_and_the_mods_but_no_other_mode),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
