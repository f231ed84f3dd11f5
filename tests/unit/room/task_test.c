/* Tasks as they run. Every tick here goes through a save and a load. */
#include "support/play.h"

#define MODE                                                                                      \
  "game.mode { tick_rate = 10 } game.entity('orc', { fields = { hp = 'u8' } }) "                  \
  "game.room_fields { list = { type = 'u8', list = true } } "                                     \
  "function say(...) local all = table.pack(...) "                                                \
  "  for i = 1, all.n do all[i] = tostring(all[i]) end "                                          \
  "  room.state.said = (room.state.said or '') .. room.tick .. ':' .. table.concat(all, ',') .. " \
  "' ' "                                                                                          \
  "end "

#define assert_said(play, text)                                                 \
  mt_play_lua(play, "local said = room.state.said or '' room.state.said = nil " \
                    "assert(said == '" text "', said)")

static mt_play opened(const char *source) {
  mt_play play = {0};
  mt_play_open(&play, source);
  mt_play_join(&play, 1);
  return play;
}

static void pass(mt_play *play, int ticks) {
  while (ticks-- > 0) {
    assert_string_equal(mt_play_faults(play), "");
    uint64_t hash = mt_play_hash(play);
    assert_ok(mt_play_reload(play, NULL), play->error);
    assert_int_equal(mt_play_hash(play), hash);
    mt_play_step(play, 1);
  }
}

static size_t pending(const mt_play *play) {
  return mt_room_status_of(play->room).timers;
}

TEST(tasks_run_at_once_and_wake_after_timers_in_the_order_in_which_they_began) {
  mt_play play = opened(MODE "game.task('t', function(name, s) say(name) wait(s) say(name) end) "
                             "game.on('my.timer', say)");
  mt_play_lua(&play, "room:run('t', 'a', 0.2) room:run('t', 'b', 0.11) room:run('t', 'c') "
                     "room:after(0.2, 'my.timer', 'timer')");
  pass(&play, 3);
  assert_said(&play, "1:a 1:b 1:c 2:c 3:timer 3:a 3:b ");
  assert_int_equal(pending(&play), 0);
  mt_play_close(&play);
}

TEST(chains_of_timers_and_of_waits_do_not_drift) {
  mt_play play = {0};
  mt_play_open(&play,
               "game.mode { tick_rate = 30 } "
               "local function count(name) room.state[name] = (room.state[name] or 0) + 1 end "
               "game.on('my.beat', function() count 'timer' room:after(0.25, 'my.beat') end) "
               "game.task('beat', function() while true do wait(0.25) count 'task' end end) "
               "game.task('half', function() wait(0.11) end) "
               "game.task('mixed', function() while true do wait_task 'half' "
               "  wait_for('my.never', { timeout = 0.14 }) count 'mixed' end end) "
               "game.task('fast', function() while true do wait(0.001) count 'fast' end end) "
               "game.on('start', function() room:after(0.25, 'my.beat') "
               "  room:run 'beat' room:run 'mixed' room:run 'fast' end)");
  mt_play_step(&play, 60 * 30);
  mt_play_lua(&play, "local n = room.state assert(n.timer == 240 and n.task == 240, n.timer) "
                     "assert(n.mixed == 240 and n.fast == 1800, n.mixed)");
  mt_play_close(&play);
}

TEST(wait_for_gives_the_arguments_of_a_matching_event_or_nil) {
  mt_play play = opened(
      MODE "game.task('t', function(name, match) "
           "  say(name, select(-1, wait_for('my.hit', { match = match, timeout = 1 }))) end)");
  mt_play_lua(&play, "local orc = room:spawn('orc', { hp = 3 }) room.state.orc = orc "
                     "room:run('t', 'members', { target = orc, hard = true }) "
                     "room:run('t', 'itself', orc) room:run('t', 'field', { hp = 3 }) "
                     "room:run('t', 'any') room:run('t', 'none', { hp = 4 })");
  pass(&play, 1);
  mt_play_lua(&play, "local orc = room.state.orc game.emit 'my.hit' "
                     "game.emit('my.hit', { target = orc }, 1) game.emit('my.hit', 7, 2) "
                     "game.emit('my.hit', { target = orc, hard = true }, 3) "
                     "room:after(0.1, 'my.hit', orc, 4)");
  pass(&play, 10);
  assert_said(&play, "2:any,true 2:members,3 3:itself,4 3:field,4 11:none,nil ");
  assert_int_equal(pending(&play), 0);
  mt_play_close(&play);
}

TEST(a_loop_hears_every_event_but_not_the_one_that_started_it) {
  mt_play play =
      opened(MODE "game.task('own', function() while true do say(wait_for 'my.e') end end) "
                  "game.task('core', function() say(wait_for('join').name) end) "
                  "game.on('my.e', function(n) if n == 1 then room:run 'own' end end) "
                  "game.on('join', function() room:run 'core' end)");
  mt_play_lua(&play, "for n = 1, 3 do game.emit('my.e', n) end");
  pass(&play, 1);
  mt_play_join(&play, 2);
  assert_said(&play, "1:2 1:3 3:p2 ");
  mt_play_close(&play);
}

TEST(a_task_and_its_children_end_with_a_cancel_their_owner_or_an_error) {
  mt_play play =
      opened(MODE "game.task('child', function(fail) wait(0.2) assert(not fail, 'ouch') end) "
                  "game.task('t', function(...) wait_task('child', ...) say 'late' end) "
                  "game.task('self', function(orc) orc:destroy() say 'on' wait() say 'late' end)");
  mt_play_lua(&play, "room.state.id, room.state.orc = room:run 't', room:spawn 'orc' "
                     "room.state.orc:run 't' room:player(1):run 't' room:run('t', true) "
                     "local orc = room:spawn 'orc' orc:run('self', orc)");
  pass(&play, 1);
  assert_int_equal(pending(&play), 8);
  mt_play_lua(&play, "assert(room:cancel(room.state.id) and not room:cancel(room.state.id)) "
                     "room.state.orc:destroy() room:player(1):kick()");
  assert_int_equal(pending(&play), 2);
  pass(&play, 1);
  assert_contains(mt_play_faults(&play), "init.lua:1: ouch");
  assert_int_equal(pending(&play), 0);
  assert_said(&play, "1:on ");
  mt_play_close(&play);
}

TEST(a_result_goes_to_a_declared_field_as_it_is_after_the_wait) {
  mt_play play =
      opened(MODE "game.task('slow', function(n) wait() return n end) "
                  "game.task('t', function() table.insert(room.list, wait_task('slow', 1)) "
                  "  room.list[2] = wait_task('slow', 2) end)");
  mt_play_lua(&play, "room:run 't'");
  pass(&play, 3);
  mt_play_lua(&play, "assert(table.concat(room.list) == '12')");
  mt_play_close(&play);
}

TEST(pairs_gives_the_values_of_the_moment_even_beside_a_nan) {
  mt_play play = opened(MODE "game.task('t', function() local t = { a = 0 / 0, b = 1 } "
                             "  for k, v in pairs(t) do t.b = 2 wait() "
                             "    if k == 'b' then say(v) end end end)");
  mt_play_lua(&play, "room:run 't'");
  pass(&play, 2);
  assert_said(&play, "3:2 ");
  mt_play_close(&play);
}

TEST(a_name_means_what_the_file_has_made_of_it) {
  mt_play play = opened(MODE "local wait = wait local function wait_for() return 'own' end "
                             "game.task('t', function() wait() say(wait_for()) end)");
  mt_play_lua(&play, "room:run 't'");
  pass(&play, 1);
  assert_said(&play, "2:own ");
  assert_false(mt_play_reload(&play, MODE
                              "function ipairs(t) return next, t end "
                              "game.task('t', function() for _ in ipairs {} do wait() end end)"));
  assert_contains(play.error.text, "for item in ipairs{} do table.insert(list, item) end");
  mt_play_close(&play);
}

TEST(mistakes_are_told_in_the_designers_own_lines_and_names) {
  static const struct {
    const char *body, *fault;
  } cases[] = {
      {"local boss\nwait()\nlocal boss = boss\nwait()\nboss.hp = 1",
       ":5: attempt to index a nil value (local 'boss')"},
      {"local fn = print\nwait()\nfn()",
       ":2: the local \"fn\" is used after this wait, but it is a function"},
      {"local n = 0 local t = { { function() n = 1 end } }\nwait()\nsay(t)",
       ":2: the local \"t\" is used after this wait, but it has a function in it"},
      {"say(\nmath.max,\nwait())", ":3: the value of \"math.max\" is needed after this wait"},
      {"\nhelper()", "wait only works directly in the body of a game.task"},
      {"\nwait 'soon'", ":2: the seconds of wait must be a number"},
      {"\nwait_task 'tt'", ":2: unknown task \"tt\""},
      {"\nwait_task('t', print)", ":2: a task's argument must be data"},
      {"\nwait_for('a.b', { timout = 1 })", "did you mean \"timeout\""},
      {"local name = 'join'\nwait_for(name)", ":2: wait_for \"join\""},
      {"wait_task 't'", "nested more than"},
      {"while true do wait_task 'helper' end", "stopped after"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    mt_buffer source = {0};
    mt_buffer_printf(
        &source,
        MODE "game.task('t', function() %s end) function helper() wait() end "
             "game.task('helper', function() end) game.on('start', function() room:run 't' end)",
        cases[i].body);
    mt_play play = opened(mt_buffer_text(&source));
    mt_play_step(&play, 3);
    assert_contains(mt_play_faults(&play), cases[i].fault);
    assert_int_equal(pending(&play), 0);
    mt_buffer_free(&source);
    mt_play_close(&play);
  }
}

TEST(a_local_that_is_done_with_may_be_anything) {
  mt_play play = opened(MODE "game.task('t', function() local fn, lib, n = print, math, 1 "
                             "wait(2) say(n) end)");
  mt_play_lua(&play, "room:run 't'");
  mt_play_step(&play, 20);
  assert_said(&play, "21:1 ");
  assert_string_equal(mt_play_faults(&play), "");
  mt_play_close(&play);
}

TEST(a_function_deep_in_a_large_local_is_named_by_the_next_audit) {
  mt_play play = opened(MODE "game.task('t', function() local big = { fn = print } "
                             "for i = 1, 500 do big[i] = i end wait(5) say(big) end)");
  mt_play_lua(&play, "room:run 't'");
  mt_play_step(&play, 10);
  assert_contains(mt_play_faults(&play), "task t.locals.big.fn is a function");
  mt_play_close(&play);
}

TEST(audits_count_the_size_of_tasks_that_they_have_seen_before) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.state_bytes = 10000;
  mt_play_open(&play, MODE "game.task('t', function() local text = ('x'):rep(3000) wait(99) end)");
  for (int tasks = 1; tasks <= 4; tasks++) {
    assert_string_equal(mt_play_faults(&play), "");
    mt_play_lua(&play, "room:run 't'");
    mt_play_step(&play, 20);
  }
  assert_contains(mt_play_faults(&play), "(state_bytes)");
  mt_play_close(&play);
}

TEST(tasks_and_timers_share_a_limit) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.timers = 3;
  mt_play_open(&play, MODE
               "game.task('t', function() while true do wait_for('a.b', { timeout = 9 }) end end)");
  mt_play_lua(&play, "room:run 't' room:run 't' room:after(1, 'a.c') "
                     "for _ = 1, 200 do game.emit 'a.b' end");
  pass(&play, 1);
  assert_contains(mt_play_try(&play, "room:run 't'"), "3 timers and tasks pending (timers)");
  assert_contains(mt_play_try(&play, "room:after(1, 'a.c')"), "(timers)");
  mt_play_close(&play);
}

TEST(an_overrun_in_a_players_task_counts_against_that_player_alone) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.tick_cpu_ms = 10;
  mt_play_open(&play, MODE
               "game.packet('go', { from = 'client', fields = { spin = 'bool' } }) "
               "game.task('t', function(spin) wait(2) while spin do end room.state.ran = true end) "
               "game.on_packet('go', function(_, go) room:run('t', go.spin) end)");
  mt_play_join(&play, 1);
  mt_play_join(&play, 2);
  for (int i = 0; i < 4; i++) {
    mt_play_json(&play, MT_EVENT_PACKET, 1, "['go', {'spin': true}]");
    pass(&play, 1);
  }
  mt_play_step(&play, 25);
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['go', {'spin': false}]");
  mt_play_json(&play, MT_EVENT_PACKET, 2, "['go', {'spin': false}]");
  mt_play_step(&play, 25);
  assert_contains(mt_play_take(&play, MT_EFFECT_REJECTED), "cost the room too much");
  mt_play_lua(&play, "assert(room.state.ran)");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tasks_run_at_once_and_wake_after_timers_in_the_order_in_which_they_began),
      cmocka_unit_test(chains_of_timers_and_of_waits_do_not_drift),
      cmocka_unit_test(wait_for_gives_the_arguments_of_a_matching_event_or_nil),
      cmocka_unit_test(a_loop_hears_every_event_but_not_the_one_that_started_it),
      cmocka_unit_test(a_task_and_its_children_end_with_a_cancel_their_owner_or_an_error),
      cmocka_unit_test(a_result_goes_to_a_declared_field_as_it_is_after_the_wait),
      cmocka_unit_test(pairs_gives_the_values_of_the_moment_even_beside_a_nan),
      cmocka_unit_test(a_name_means_what_the_file_has_made_of_it),
      cmocka_unit_test(mistakes_are_told_in_the_designers_own_lines_and_names),
      cmocka_unit_test(a_local_that_is_done_with_may_be_anything),
      cmocka_unit_test(a_function_deep_in_a_large_local_is_named_by_the_next_audit),
      cmocka_unit_test(audits_count_the_size_of_tasks_that_they_have_seen_before),
      cmocka_unit_test(tasks_and_timers_share_a_limit),
      cmocka_unit_test(an_overrun_in_a_players_task_counts_against_that_player_alone),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
