/* Every way that we know for a script to hog time or memory. Each must be stopped, with its line,
 * and leave the VM fit to go on. How quickly is for bench/budget_bench.c to say. */
#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "modes/budget.h"
#include "support/abuses.h"
#include "support/bundle.h"
#include "support/script.h"

static void open_handler(mt_test_script *script, const char *body) {
  char init[512];
  snprintf(init, sizeof init, "game.on('start', function()\n%s\nend)", body);
  mt_test_script_of(script, init);
}

static void check_abuses(const char *const *abuses, mt_outcome outcome, const char *message) {
  for (; *abuses; abuses++) {
    mt_test_script script;
    open_handler(&script, *abuses);
    if (outcome != MT_OUTCOME_OVERRUN) { /* so that a slow machine meets the same limit first */
      script.vm->limits.tick_cpu_ms = 60000;
      script.vm->limits.room_memory_bytes = outcome == MT_OUTCOME_ERROR ? 256 << 20 : 4 << 20;
    }
    if (mt_test_script_start(&script) != outcome || !strstr(script.error.text, message) ||
        strstr(script.error.text, "test/init.lua:2: ") != script.error.text)
      fail_msg("%s\ngave: %s", *abuses, script.error.text);
    assert_string_equal(mt_test_script_eval(&script, "#('x'):rep(100000)"), "100000");
    mt_test_script_close(&script);
  }
}

TEST(time_hogs_are_stopped_at_their_line) {
  check_abuses(mt_test_time_hogs, MT_OUTCOME_OVERRUN, "stopped after 50 ms of CPU time");
}

TEST(memory_hogs_are_stopped_at_their_line) {
  check_abuses(mt_test_memory_hogs, MT_OUTCOME_NO_MEMORY, "room_memory_bytes");
}

TEST(runaway_recursion_is_an_error_at_its_line) {
  check_abuses(mt_test_recursions, MT_OUTCOME_ERROR, "overflow");
}

TEST(runaway_recursion_ends_at_its_line_whichever_limit_it_meets) {
  for (const char *const *abuse = mt_test_recursions; *abuse; abuse++) {
    mt_test_script script;
    open_handler(&script, *abuse);
    assert_int_not_equal(mt_test_script_start(&script), MT_OUTCOME_OK);
    assert_contains(script.error.text, "test/init.lua:2: ");
    mt_test_script_close(&script);
  }
}

static void other_hook(lua_State *L, lua_Debug *frame) {
  (void)L, (void)frame;
}

/* The other hook stands for one that seems set, and never fires. */
TEST(interrupts_replace_a_lost_hook_at_once_and_then_ever_more_rarely) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  lua_State *L = script.vm->L;
  for (int overrun = 0; overrun < 2; overrun++) {
    mt_buffer replaced = {0};
    for (int signal = 1; signal <= 20; signal++) {
      lua_sethook(L, other_hook, LUA_MASKCOUNT, 1);
      mt_vm_interrupt(script.vm, 50, NULL);
      if (lua_gethook(L) != other_hook)
        mt_buffer_printf(&replaced, " %d", signal);
    }
    assert_string_equal(mt_buffer_text(&replaced), " 1 2 4 8 16");
    mt_buffer_free(&replaced);
    mt_vm_resume(script.vm);
  }
  mt_test_script_close(&script);
}

static int interrupt(lua_State *L) {
  mt_vm_interrupt(mt_vm_of(L), 50, NULL);
  return 0;
}

TEST(time_that_runs_out_as_an_error_unwinds_leaves_that_error_its_line) {
  mt_test_script script;
  open_handler(&script,
               "local _ <close> = setmetatable({}, { __close = ('').late }) error('oops')");
  lua_State *L = script.vm->L;
  lua_pushliteral(L, "");
  luaL_getmetafield(L, -1, "__index");
  lua_pushcfunction(L, interrupt);
  lua_setfield(L, -2, "late");
  lua_pop(L, 2);
  assert_int_equal(mt_test_script_start(&script), MT_OUTCOME_OVERRUN);
  assert_contains(script.error.text, "test/init.lua:2: oops");
  mt_test_script_close(&script);
}

TEST(what_only_looks_huge_returns_at_once) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  assert_string_equal(mt_test_script_eval(&script, "string.rep('', 1 << 50)"), "\"\"");
  assert_string_equal(
      mt_test_script_eval(&script, "('a'):rep(4e6):find(('a'):rep(2e6) .. 'b', 1, true)"), "nil");
  assert_contains(mt_test_script_eval(&script, "table.unpack({}, 1, 1 << 40)"), "too many results");
  assert_contains(
      mt_test_script_eval(&script,
                          "table.sort(setmetatable({}, {__len = function() return 1 << 30 end}))"),
      "array too big");
  mt_test_script_close(&script);
}

TEST(garbage_is_collected_before_a_string_buffer_is_refused) {
  mt_test_script script;
  mt_test_script_of(&script, "");
  script.vm->outside = script.vm->limits.room_memory_bytes - (8 << 20);
  assert_string_equal(mt_test_script_eval(&script, "kept = ('k'):rep(3 << 20) "
                                                   "local s = ('x'):rep(1 << 19) "
                                                   "for i = 1, 100 do s = s:upper():lower() end "
                                                   "return #s"),
                      "524288");
  mt_test_script_close(&script);
}

TEST(a_load_is_stopped_too) {
  mt_limits limits = mt_limits_defaults();
  limits.load_cpu_ms = 100;
  const mt_script_set_file files[] = {
      {"slow/init.lua", "game.mode {}\nwhile true do end"},
      {"sly/init.lua", "game.mode {}\nrepeat pcall(require, 'a') until false"},
      {"sly/a.lua", "\n\nwhile true do end"}};
  mt_error error;
  mt_script_set *set =
      mt_script_set_of_files(files, 3, &(mt_script_set_options){.limits = &limits}, &error);
  assert_contains(mt_script_set_find(set, "slow")->problem,
                  "slow/init.lua:2: stopped after 100 ms of CPU time (load_cpu_ms)");
  assert_contains(mt_script_set_find(set, "sly")->problem, "sly/a.lua:3: stopped after");
  mt_script_set_release(set);
}

TEST(a_field_chain_that_would_take_seconds_to_name_is_refused) {
  mt_buffer text = {0};
  mt_buffer_printf(&text, "game.mode {}\nlocal a = {} a.a = a\nreturn a");
  for (int i = 0; i < 50000; i++)
    mt_buffer_printf(&text, ".a");
  mt_buffer_printf(&text, ".b.c");
  mt_error error;
  assert_null(mt_bundle_of_text(mt_buffer_text(&text), NULL, &error));
  assert_contains(error.text, "test/init.lua:3: more than 500 fields in one chain");
  mt_buffer_free(&text);
}

static void *start_on_this_thread(void *script) {
  return mt_test_script_start(script) == MT_OUTCOME_OVERRUN ? script : NULL;
}

TEST(a_vm_is_watched_on_whichever_thread_runs_it) {
  mt_test_script script;
  open_handler(&script, "while true do end");
  for (int i = 0; i < 2; i++) {
    pthread_t thread;
    void *stopped;
    assert_int_equal(pthread_create(&thread, NULL, start_on_this_thread, &script), 0);
    pthread_join(thread, &stopped);
    assert_non_null(stopped);
  }
  mt_test_script_close(&script);
}

TEST(time_in_an_inner_budget_counts_against_the_outer_one) {
  mt_test_script script;
  open_handler(&script, "while true do end");
  mt_budget outer;
  mt_budget_begin(&outer, script.vm, 10);
  assert_int_equal(mt_test_script_start(&script), MT_OUTCOME_OVERRUN);
  assert_contains(script.error.text, "after 50 ms");
  assert_true(mt_budget_spent(&outer) >= 50);
  mt_bytes line = mt_bytes_of_text("1 + 1");
  assert_int_equal(mt_program_eval(script.program, line, &script.answer, NULL), MT_OUTCOME_OVERRUN);
  mt_budget_renew(&outer, 10000);
  assert_int_equal(mt_program_eval(script.program, line, &script.answer, NULL), MT_OUTCOME_OK);
  mt_budget_end(&outer);
  mt_test_script_close(&script);
}

static void *start_without_a_timer(void *script) {
  struct rlimit usual;
  getrlimit(RLIMIT_SIGPENDING, &usual);
  setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, usual.rlim_max});
  mt_outcome outcome = mt_test_script_start(script);
  setrlimit(RLIMIT_SIGPENDING, &usual);
  return outcome == MT_OUTCOME_OVERRUN && mt_test_script_start(script) == MT_OUTCOME_OK ? script
                                                                                        : NULL;
}

TEST(no_script_runs_on_a_thread_until_it_gets_a_timer) {
  mt_test_script script;
  open_handler(&script, "print('ran')");
  pthread_t thread;
  void *recovered;
  assert_int_equal(pthread_create(&thread, NULL, start_without_a_timer, &script), 0);
  pthread_join(thread, &recovered);
  assert_non_null(recovered);
  assert_contains(script.error.text, "scripts can't run without a CPU timer");
  assert_int_equal(script.log.size, strlen("1 ran\n"));
  mt_test_script_close(&script);
}

static int note_widest_letter(lua_State *L) {
  *(size_t *)lua_touserdata(L, 1) = MB_CUR_MAX;
  return 0;
}

TEST(scripts_run_in_the_c_locale_whatever_the_program_has_set) {
  assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
  mt_vm *vm = mt_vm_create(NULL, NULL);
  size_t inside = 0;
  assert_int_equal(mt_vm_enter(vm, note_widest_letter, &inside, NULL), MT_OUTCOME_OK);
  assert_int_equal(inside, 1);
  assert_true(MB_CUR_MAX > 1);
  mt_vm_destroy(vm);
  setlocale(LC_ALL, "C");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(time_hogs_are_stopped_at_their_line),
      cmocka_unit_test(memory_hogs_are_stopped_at_their_line),
      cmocka_unit_test(runaway_recursion_is_an_error_at_its_line),
      cmocka_unit_test(runaway_recursion_ends_at_its_line_whichever_limit_it_meets),
      cmocka_unit_test(interrupts_replace_a_lost_hook_at_once_and_then_ever_more_rarely),
      cmocka_unit_test(time_that_runs_out_as_an_error_unwinds_leaves_that_error_its_line),
      cmocka_unit_test(what_only_looks_huge_returns_at_once),
      cmocka_unit_test(garbage_is_collected_before_a_string_buffer_is_refused),
      cmocka_unit_test(a_load_is_stopped_too),
      cmocka_unit_test(scripts_run_in_the_c_locale_whatever_the_program_has_set),
      cmocka_unit_test(a_field_chain_that_would_take_seconds_to_name_is_refused),
      cmocka_unit_test(a_vm_is_watched_on_whichever_thread_runs_it),
      cmocka_unit_test(no_script_runs_on_a_thread_until_it_gets_a_timer),
      cmocka_unit_test(time_in_an_inner_budget_counts_against_the_outer_one),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
