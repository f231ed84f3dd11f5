/* What the task compiler accepts and refuses. What its output does is in unit/room/task_*. */
#include <ftw.h>

#include "base/array.h"
#include "base/random.h"
#include "support/compile.h"
#include "support/test.h"
#include "system/file.h"

static size_t files_seen;

static int try_file(const char *path, const struct stat *info, int type, struct FTW *walk) {
  (void)info;
  const char *name = path + walk->base, *suffix = strrchr(name, '.');
  if (type == FTW_D && strcmp(name, "node_modules") == 0)
    return FTW_SKIP_SUBTREE;
  if (type != FTW_F || !suffix || strcmp(suffix, ".lua") != 0)
    return FTW_CONTINUE;
  mt_buffer text = {0};
  mt_error error;
  assert_ok(mt_file_read(path, SIZE_MAX, &text, &error), error);
  mt_compile_verdict verdict = mt_compile_try(mt_buffer_bytes(&text), &error);
  if (verdict == MT_COMPILE_REFUSED || verdict == MT_COMPILE_BROKEN)
    fail_msg("%s: %s", path, error.text);
  files_seen += verdict == MT_COMPILE_ACCEPTED;
  mt_buffer_free(&text);
  return FTW_CONTINUE;
}

TEST(every_lua_file_of_the_project_is_accepted) {
  const char *const folders[] = {MT_SOURCE_DIR "/runtime", MT_SOURCE_DIR "/scripts",
                                 MT_SOURCE_DIR "/tests", MT_SOURCE_DIR "/examples"};
  for (size_t i = 0; i < MT_COUNT(folders); i++)
    assert_int_equal(nftw(folders[i], try_file, 16, FTW_PHYS | FTW_ACTIONRETVAL), 0);
  assert_in_range(files_seen, 100, SIZE_MAX);
}

TEST(what_a_task_cannot_do_is_refused_with_its_line_and_advice) {
  static const struct {
    const char *body, *message;
  } cases[] = {
      {"\npcall(function()\nwait(1) end)", "it.lua:3: wait must be called directly"},
      {"\r\n\r\npcall(wait_for, 'a.b')", "it.lua:3: wait_for must be called directly"},
      {"local function f() end\nwait(1)\nf()", "it.lua:2: the local \"f\" is used after this wait"},
      {"local f = function() end while true do f()\nwait() end", "it.lua:2: the local \"f\""},
      {"local f = function() end ::a:: f()\nwait() goto a", "it.lua:2: the local \"f\""},
      {"local x <close> = nil --[[\n]] wait()", "it.lua:2: the local \"x\" can't last"},
      {"local s = [[\n\n]] for x in each(s) do wait() end", "it.lua:3: this loop has a wait"},
      {"wait(1, 'a')\nwait(2, 'a')", "it.lua:2: two waits of this task have the label \"a\""},
      {"wait(1, name)", "write it in quotes"},
      {"local __task_at", "rename it"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_error error;
    mt_compile_verdict verdict = mt_compile_try_body(mt_bytes_of_text(cases[i].body), &error);
    assert_contains(error.text, cases[i].message);
    assert_int_equal(verdict, MT_COMPILE_REFUSED);
  }
}

TEST(a_function_that_is_done_with_before_the_wait_is_accepted) {
  static const char *const bodies[] = {
      "local function f() end f() wait()",
      "local function f() return 1 end wait(f())",
      "local function f() return 1 end print(f(), wait())",
      "while true do local function f() f() end f() wait() end",
      "local function f() end if ... then wait() return end f()",
      "local function f() end for _ = 1, 2 do f() if ... then wait() break end end",
      "local wait = print pcall(function() wait(1) end)",
      "for x in each(...) do end do local x <close> = nil end wait()",
  };
  for (size_t i = 0; i < MT_COUNT(bodies); i++) {
    mt_error error;
    assert_ok(mt_compile_try_body(mt_bytes_of_text(bodies[i]), &error) == MT_COMPILE_ACCEPTED,
              error);
  }
}

/* Words are put in and taken out at random, and a change stays if the text is still Lua. */
TEST(mutated_bodies_compile_or_are_refused) {
  enum { ROUNDS = 12, STEPS = 2500, MOST_WORDS = 60 };
  static const char *const words[] = {"wait()",
                                      "wait()",
                                      "wait_for 'a.b'",
                                      "wait_task{}",
                                      "a",
                                      "b",
                                      "room",
                                      "f(",
                                      "wait(",
                                      ")",
                                      "()",
                                      "(a)",
                                      ",",
                                      "=",
                                      ";",
                                      ". x",
                                      ": m()",
                                      "[a]",
                                      "[wait()]",
                                      "{",
                                      "}",
                                      "{}",
                                      "...",
                                      "..",
                                      "and b",
                                      "or wait()",
                                      "not",
                                      "-",
                                      "^ 2",
                                      "0x1p-1",
                                      "1e+2",
                                      "'\\z\n'",
                                      "[=[\n]]]=]",
                                      "--[[\r]]",
                                      "--\n",
                                      "local",
                                      "local a",
                                      "a =",
                                      "<const>",
                                      "return",
                                      "break",
                                      "goto l",
                                      "::l::",
                                      "else",
                                      "end",
                                      "do",
                                      "elseif wait() then",
                                      "function() end",
                                      ", wait()",
                                      "repeat",
                                      "until a"};
  static const char *const seed[] = {
      "for a = 1, 2", "do",  "if",  "a",      "then",        "while",  "b", "do",
      "wait()",       "end", "end", "repeat", "for a, b in", "pairs(", "a", ")",
      "do",           "f(",  "a",   ")",      "end",         "until",  "b", "end"};
  mt_random random = {1};
  size_t accepted = 0;
  mt_buffer text = {0};
  for (int round = 0; round < ROUNDS; round++) {
    const char *kept[MOST_WORDS], *tried[MOST_WORDS];
    for (size_t i = 0; i < MOST_WORDS; i++)
      kept[i] = i % 2 && i / 2 < MT_COUNT(seed) ? seed[i / 2] : "";
    for (int step = 0; step < STEPS / ROUNDS; step++) {
      memcpy((void *)tried, (void *)kept, sizeof kept);
      tried[mt_random_below(&random, MOST_WORDS)] =
          words[mt_random_below(&random, MT_COUNT(words))];
      mt_buffer_clear(&text);
      for (size_t i = 0; i < MOST_WORDS; i++)
        mt_buffer_printf(&text, "%s ", tried[i]);
      mt_error error;
      mt_compile_verdict verdict = mt_compile_try_body(mt_buffer_bytes(&text), &error);
      if (verdict == MT_COMPILE_BROKEN)
        fail_msg("%s\n%s", mt_buffer_text(&text), error.text);
      if (verdict == MT_COMPILE_ACCEPTED)
        memcpy((void *)kept, (void *)tried, sizeof kept);
      accepted += verdict == MT_COMPILE_ACCEPTED;
    }
  }
  mt_buffer_free(&text);
  assert_in_range(accepted, 100, SIZE_MAX);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_lua_file_of_the_project_is_accepted),
      cmocka_unit_test(what_a_task_cannot_do_is_refused_with_its_line_and_advice),
      cmocka_unit_test(a_function_that_is_done_with_before_the_wait_is_accepted),
      cmocka_unit_test(mutated_bodies_compile_or_are_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
