/* Waiting tasks through edits of their code. */
#include <stdio.h>

#include "room/edit_notes.h"
#include "room/rehearsal.h"
#include "support/play.h"

#define MODE                                                                                  \
  "game.mode { tick_rate = 2 } function say(x) room.state.said = (room.state.said or '') .. " \
  "tostring(x) end "
#define TASK(body) MODE "game.task('t', function(...) " body " end) "
#define ORC "game.entity 'orc' "

#define edit(play, source) assert_ok(mt_play_reload(play, source), (play)->error)
#define assert_said(play, text) \
  mt_play_lua(play, "assert((room.state.said or '') == '" text "', room.state.said)")

enum { TEN_MINUTES = 1200 };

static mt_play running(const char *source, int ticks) {
  mt_play play = {0};
  mt_play_open(&play, source);
  mt_play_lua(&play, "room:run('t', 'x')");
  mt_play_step(&play, ticks);
  return play;
}

static const char *notes(mt_play *play) {
  size_t count;
  const mt_edit_note *note = mt_room_edit_notes(play->room, &count);
  mt_buffer_clear(&play->text);
  for (; count-- > 0; note++)
    mt_buffer_printf(&play->text, "%s %s %zu\n",
                     note->effect == MT_EDIT_RESTORED ? "restored" : "aside", note->what,
                     note->count);
  return mt_buffer_text(&play->text);
}

/* Each is edited two ticks in. */
TEST(a_task_finds_its_place_again) {
  static const struct {
    const char *before, *after, *said;
  } cases[] = {
      /* By label, by text, by position. */
      {TASK("wait(2, 'a') say(1)"), TASK("wait(2) say(2) wait(3, 'a') say(3)"), "3"},
      {TASK("wait(2) say(1)"), TASK("wait(1) say(2) wait( 2 ) --[[ ]] say(3) wait(1)"), "3"},
      {TASK("wait(0.5) wait(2) wait(4)"), TASK("wait(0.5) say(1) wait(3) say(2) wait(5) say(3)"),
       "23"},
      {TASK("wait(1) wait(1) say(1)"), TASK("wait() wait(1) say(2) wait(1) say(3)"), "3"},
      /* Locals go by name, those that nothing needed included. */
      {TASK("local a, b = 1, { 2 } wait(2)"),
       TASK("local b, new, a = 7, 8, 9 wait(2) say(a) say(b[1]) say(new)"), "12nil"},
      /* Loops. */
      {TASK("for i = 1, 3 do wait(1) end"), TASK("for i = 1, 5 do wait(1) say(i) end"), "2345"},
      {TASK("for i = 1, 3 do wait(1) end"), TASK("for i = 1, 1 do wait(1) say(i) end say '.'"),
       "2."},
      {TASK("wait(2)"), TASK("for _, x in ipairs { 4, 5 } do wait(2) say(x) end"), "45"},
      {TASK("wait(2)"), TASK("for i = 1, 0 do wait(2) say(i) end wait(1) say '.'"), "."},
      {TASK("for i = 1, 3 do wait(2) end"), TASK("if false then wait(2) say(1) end"), "1"},
      {TASK("say(wait(2))"), TASK("say(math.abs(-4) + (wait(2) or 1))"), "5"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    mt_play play = running(cases[i].before, 2);
    edit(&play, cases[i].after);
    mt_play_step(&play, 30);
    assert_string_equal(mt_play_faults(&play), "");
    char wanted[32];
    snprintf(wanted, sizeof wanted, "<%s>", cases[i].said);
    assert_contains(mt_play_try(&play, "error('<' .. room.state.said .. '>')"), wanted);
    mt_play_close(&play);
  }
}

TEST(a_task_whose_event_is_edited_waits_for_the_new_one) {
  static const struct {
    const char *before, *after, *said;
  } cases[] = {
      {TASK("wait_for 'door.opend'"), TASK("say(wait_for 'door.opened')"), "<wide>"},
      {TASK("wait_for 'leave'"), TASK("say(wait_for 'door.opened')"), "<wide>"},
      {TASK("wait_for 'leave'"), TASK("say(wait_for('door.' .. 'opened'))"), "<wide>"},
      {TASK("wait_for 'leave'"), TASK("wait(1) say 'late'"), "<late>"},
      {TASK("wait(1)"), TASK("say(wait_for 'door.opened')"), "<wide>"},
      {TASK("for i = 1, 2 do wait(1) end"),
       TASK(
           "for i = 1, 2 do say(wait_task('u', i)) end") "game.task('u', function(i) return i end)",
       "<12>"},
      /* The same event: the wait goes on, with the time that it had. */
      {TASK("wait_for('door.opened', { timeout = 1 })"),
       TASK("say(wait_for('door.opened', { timeout = 99 }))"), "<nil>"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    mt_play play = running(cases[i].before, 0);
    edit(&play, cases[i].after);
    edit(&play, NULL);
    mt_play_step(&play, 6);
    mt_play_lua(&play, "game.emit('door.opened', 'wide')");
    assert_string_equal(mt_play_faults(&play), "");
    assert_contains(mt_play_try(&play, "error('<' .. room.state.said .. '>')"), cases[i].said);
    mt_play_close(&play);
  }
}

TEST(an_edit_that_takes_the_place_away_is_refused_unless_the_task_restarts) {
  mt_play play = running(
      TASK("wait(1) wait_task 'child'") "game.task('child', function() wait(9) say 'child' end)",
      3);
  assert_false(mt_play_reload(&play, "\n" TASK("wait(1)")));
  assert_contains(play.error.text, "init.lua:2: the task \"t\" is waiting at wait_task(\"child\")");
  assert_contains(play.error.text, "{ restart = true }");
  edit(&play, MODE "game.task('t', function(x) say(x) wait(1) say '.' end, { restart = true }) "
                   "game.task('child', function() end)");
  edit(&play, NULL);
  mt_play_step(&play, 30);
  assert_said(&play, "x.");
  mt_play_close(&play);
}

TEST(a_task_that_an_edit_removes_is_set_aside_for_ten_minutes) {
  mt_play play = running(TASK("local n = 1 wait(2) say(n) wait(2) say(n)"), 1);
  edit(&play, MODE);
  assert_string_equal(notes(&play), "aside task \"t\" 1\n");
  mt_play_step(&play, TEN_MINUTES - 2);
  edit(&play, NULL);
  edit(&play, TASK("local n wait(1) wait(2) say(n + 1) wait(2) say(n + 2)"));
  assert_string_equal(notes(&play), "restored task \"t\" 1\n");
  mt_play_step(&play, 4);
  assert_said(&play, "2");

  edit(&play, MODE);
  mt_play_step(&play, 10);
  mt_play_event(&play, MT_EVENT_RENEW_ASIDE, 0, "");
  mt_play_step(&play, TEN_MINUTES);
  assert_int_equal(mt_room_status_of(play.room).timers, 1);
  mt_play_step(&play, 1);
  assert_int_equal(mt_room_status_of(play.room).timers, 0);
  mt_play_close(&play);
}

TEST(what_it_waits_for_while_set_aside_is_kept_for_it) {
#define CHILD "game.task('child', function() wait(1) return 'result' end) "
#define WAITERS \
  TASK("say(wait_task 'child')") "game.task('u', function() say(wait_for 'a.b') end) " CHILD
  mt_play play = running(WAITERS, 1);
  mt_play_lua(&play, "room:run 'u'");
  edit(&play, MODE CHILD);
  mt_play_lua(&play, "game.emit('a.b', ' first') game.emit('a.b', ' second')");
  mt_play_step(&play, 4);
  edit(&play, WAITERS);
  mt_play_step(&play, 1);
  assert_said(&play, "result first");
  mt_play_close(&play);
}

TEST(a_task_is_set_aside_with_its_entity) {
  mt_play play = {0};
  mt_play_open(&play, TASK("wait(1) say((...).kind)") ORC);
  mt_play_lua(&play, "local orc = room:spawn 'orc' orc:run('t', orc)");
  edit(&play, TASK("wait(1) say((...).kind)"));
  mt_play_step(&play, 9);
  assert_said(&play, "");
  edit(&play, TASK("wait(1) say((...).kind)") ORC);
  mt_play_step(&play, 1);
  assert_said(&play, "orc");
  mt_play_close(&play);
}

static bool passes_rehearsal(const char *before, const char *after, mt_error *error) {
  mt_play play = running(before, 1);
  mt_buffer saved = {0};
  mt_room *next = mt_play_create(&play, after);
  assert_ok(next && mt_room_save(play.room, &saved, &play.error), play.error);
  mt_room_options old = mt_room_options_of(play.room), new = mt_room_options_of(next);
  bool passed = mt_rehearse(&(mt_rehearsal){&old, &new, .saved = mt_buffer_bytes(&saved)}, error);
  mt_room_destroy(next);
  mt_buffer_free(&saved);
  mt_play_close(&play);
  return passed;
}

TEST(a_rehearsal_wakes_every_waiting_task) {
#define BUSY                                                    \
  "game.task('busy', function() while true do wait() end end) " \
  "game.on('start', function() for _ = 1, 70 do room:run 'busy' end end)"
  mt_error error;
  assert_false(passes_rehearsal(TASK("wait(90)") BUSY, TASK("wait(90) oops()") BUSY, &error));
  assert_contains(error.text, "oops");
  assert_false(passes_rehearsal(TASK("wait_for 'a.b'"), TASK("wait_for 'a.b' oops()"), &error));
  assert_contains(error.text, "oops");
  assert_false(passes_rehearsal(TASK("wait_task 'busy'") BUSY,
                                TASK("wait_task 'busy' error 'oops'") BUSY, &error));
  assert_contains(error.text, "oops");
  assert_ok(passes_rehearsal(TASK("wait_for 'a.b'"), TASK("say(wait_for('a.b').target)"), &error),
            error);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_task_finds_its_place_again),
      cmocka_unit_test(a_task_whose_event_is_edited_waits_for_the_new_one),
      cmocka_unit_test(an_edit_that_takes_the_place_away_is_refused_unless_the_task_restarts),
      cmocka_unit_test(a_task_that_an_edit_removes_is_set_aside_for_ten_minutes),
      cmocka_unit_test(what_it_waits_for_while_set_aside_is_kept_for_it),
      cmocka_unit_test(a_task_is_set_aside_with_its_entity),
      cmocka_unit_test(a_rehearsal_wakes_every_waiting_task),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
