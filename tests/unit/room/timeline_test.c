/* Going to any tick of a recording, and what it must hold for that. */
#include "base/array.h"
#include "modes/bundle.h"
#include "room/drawing.h"
#include "room/timeline.h"
#include "room/view.h"
#include "support/brawl.h"
#include "support/bundle.h"

typedef struct match {
  mt_play play;
  mt_buffer recording, text;
  mt_timeline *timeline;
  mt_error error;
} match;

static void begin(match *it, const char *source) {
  mt_play_open(&it->play, source);
  it->play.recorder = mt_recorder_create(MT_RECORD_ALL, it->play.room);
}

static void watch(match *it, const char *edit) {
  if (it->recording.size == 0)
    assert_true(mt_recorder_take(it->play.recorder, it->play.room, true, &it->recording));
  mt_bundle *edited = edit ? mt_bundle_of_text(edit, NULL, NULL) : NULL;
  mt_timeline_close(it->timeline);
  it->timeline = mt_timeline_open(mt_buffer_bytes(&it->recording), edited, &it->error);
  mt_bundle_release(edited);
  assert_ok(it->timeline, it->error);
}

static void end(match *it) {
  mt_timeline_close(it->timeline);
  mt_buffer_free(&it->recording);
  mt_buffer_free(&it->text);
  mt_play_close(&it->play);
}

static uint64_t hash_at(match *it, uint64_t tick) {
  uint64_t hash = 0;
  assert_ok(mt_timeline_seek(it->timeline, tick, &it->error), it->error);
  assert_true(mt_room_hash(mt_timeline_room(it->timeline), &hash, NULL));
  return hash;
}

static const char *evaluate(match *it, const char *source) {
  mt_prompt_reply reply = {0};
  assert_ok(mt_timeline_evaluate(it->timeline, mt_bytes_of_text(source), &reply, &it->error),
            it->error);
  mt_buffer_clear(&it->text);
  mt_buffer_printf(&it->text, "%s", mt_buffer_text(&reply.printed));
  if (reply.line > 0)
    mt_buffer_printf(&it->text, "line %d: ", reply.line);
  mt_buffer_printf(&it->text, "%s", mt_buffer_text(&reply.text));
  mt_prompt_reply_free(&reply);
  return mt_buffer_text(&it->text);
}

static const char *marks(match *it) {
  size_t count;
  mt_buffer_clear(&it->text);
  for (const mt_mark *mark = mt_timeline_marks(it->timeline, &count); count-- > 0; mark++)
    mt_buffer_printf(&it->text, "%s %d; ", mt_mark_name(mark->kind), (int)mark->tick);
  return mt_buffer_text(&it->text);
}

TEST(a_seek_in_any_direction_gives_the_state_that_the_match_had) {
  enum { TICKS = 400, EDIT = 170 };
  uint64_t hashes[TICKS + 1];
  match it = {0};
  begin(&it, mt_brawl_source(&it.play, 3));
  hashes[0] = mt_play_hash(&it.play);
  for (uint32_t tick = 1; tick <= TICKS; tick++) {
    mt_brawl(&it.play, tick, tick);
    hashes[tick] = mt_play_hash(&it.play);
    if (tick == EDIT)
      assert_ok(mt_play_reload(&it.play, mt_brawl_source(&it.play, 5)), it.play.error);
  }
  watch(&it, NULL);
  const uint64_t goals[] = {400, 0, 150, 151, 149, 301, 300, EDIT + 1, EDIT, 1, 399, 399};
  for (size_t i = 0; i < MT_COUNT(goals); i++) {
    assert_int_equal(hash_at(&it, goals[i]), hashes[goals[i]]);
    assert_string_equal(evaluate(&it, "room.state = { math.random() } room:close()"), "");
    assert_int_equal(hash_at(&it, goals[i]), hashes[goals[i]]);
  }
  assert_true(mt_timeline_has_whole_states(it.timeline));
  assert_int_equal(hash_at(&it, 9999), hashes[TICKS]);
  assert_string_equal(marks(&it), "reload 170; ");
  end(&it);
}

#define COUNTER(rate, step)                                          \
  "game.mode { tick_rate = " #rate " } game.on('tick', function()\n" \
  "  room.state.n = (room.state.n or 0) + " #step "\n"               \
  "  assert(room.state.n ~= 40, 'forty') end)"

TEST(times_follow_a_change_of_rate_and_an_edit_has_a_course_and_marks_of_its_own) {
  match it = {0};
  begin(&it, COUNTER(10, 1));
  mt_play_step(&it.play, 100);
  assert_ok(mt_play_reload(&it.play, COUNTER(50, 1)), it.play.error);
  mt_play_step(&it.play, 100);
  watch(&it, NULL);
  assert_string_equal(marks(&it), "error 40; reload 100; ");
  assert_int_equal(mt_timeline_tick_at(it.timeline, 7.5), 75);
  assert_int_equal(mt_timeline_tick_at(it.timeline, 11), 150);
  assert_int_equal(mt_timeline_tick_at(it.timeline, 99), 200);

  watch(&it, COUNTER(10, 2));
  assert_string_equal(marks(&it), "error 20; reload 100; ");
  hash_at(&it, 160);
  assert_string_equal(evaluate(&it, "room.state"), "{ n = 320 }");
  assert_contains(evaluate(&it, "print(1)\nreturn room.state.x.y"), "1\nline 2: attempt to index");
  end(&it);
}

/* The variable counts only for a while, so the saved states after that are as good as any. */
TEST(a_seek_shows_the_match_that_a_file_level_variable_made) {
  match it = {0};
  begin(&it, "game.mode { tick_rate = 10 } local calls = 0 game.on('tick', function()\n"
             "  if room.tick <= 150 then calls = calls + 1 room.state.calls = calls end end)");
  mt_play_step(&it.play, 300);
  watch(&it, NULL);
  assert_true(mt_timeline_has_whole_states(it.timeline));
  hash_at(&it, 102);
  assert_string_equal(evaluate(&it, "room.state.calls"), "102");
  assert_false(mt_timeline_has_whole_states(it.timeline));
  hash_at(&it, 60);
  assert_string_equal(evaluate(&it, "room.state.calls"), "60");
  assert_int_equal(hash_at(&it, 300), mt_play_hash(&it.play));
  end(&it);
}

TEST(a_lasting_shape_stays_while_one_watches_past_a_saved_state) {
  match it = {0};
  begin(&it, "game.mode { tick_rate = 10 } game.on('tick', function()\n"
             "  if room.tick == 45 then\n"
             "    debug_draw.text({ x = 0, y = 0 }, 'still here', { seconds = 2 }) end end)");
  mt_play_step(&it.play, 100);
  watch(&it, NULL);
  for (uint64_t tick = 41; tick <= 71; tick += 6) {
    hash_at(&it, tick);
    mt_buffer_clear(&it.text);
    mt_room_pack_drawing(mt_timeline_room(it.timeline), MT_DRAW_SCRIPT, &it.text);
    bool shows = memmem(it.text.data, it.text.size, "still here", strlen("still here")) != NULL;
    assert_int_equal(shows, tick >= 45 && tick <= 65);
  }
  end(&it);
}

TEST(a_bot_has_a_view_on_a_copy_and_the_match_goes_on_as_it_did) {
  match it = {0};
  begin(&it,
        "game.mode {} game.entity('open', {}) game.entity('own', { visible = 'owner' })\n"
        "game.entity('asked', { visible = function(_, viewer) return viewer.name == 'B' end })\n"
        "game.on('start', function()\n"
        "  room:add_bot('A') room:spawn('open') room:spawn('asked')\n"
        "  room:spawn('own', { owner = room:add_bot('B') }) end)");
  mt_play_step(&it.play, 9);
  watch(&it, NULL);
  hash_at(&it, 5);
  for (size_t i = 0; i < 2; i++) {
    uint32_t bot = mt_room_player_at(mt_timeline_room(it.timeline), i)->id;
    mt_room *copy = mt_timeline_copy_with_view(it.timeline, bot, &it.error);
    assert_ok(copy, it.error);
    assert_int_equal(mt_room_view(copy, mt_room_player(copy, bot))->entities.count, i ? 3 : 1);
    mt_room_destroy(copy);
  }
  assert_int_equal(hash_at(&it, 9), mt_play_hash(&it.play));
  end(&it);
}

TEST(print_spells_tables_out) {
  match it = {0};
  begin(&it, "game.mode {}");
  watch(&it, NULL);
  assert_string_equal(
      evaluate(&it, "local t = { 1, 'a\\n\\xff', [4] = {}, ['a b'] = room, c = { {{{ 1 }}} } }"
                    "t.t = t print('t:', t) log.info(setmetatable({}, { __tostring = type }))"),
      "t: { 1, \"a\\n\\xff\", [4] = {}, [\"a b\"] = the room, c = { { { {...} } } }, "
      "t = <cycle> }\ntable\n");
  assert_contains(evaluate(&it, "print({ string.byte(('x'):rep(999), 1, -1) })"), "120, ... }");
  end(&it);
}

TEST(a_script_marks_a_moment) {
  match it = {0};
  begin(&it, "game.mode { tick_rate = 10 } game.every(2, function() room:mark('lap é') end)");
  mt_play_step(&it.play, 50);
  watch(&it, NULL);
  assert_string_equal(marks(&it), "mark 20; mark 40; ");
  const mt_mark *first = mt_timeline_marks(it.timeline, &(size_t){0});
  assert_true(first->time == 2 && mt_bytes_is(first->text, "lap é"));
  assert_contains(evaluate(&it, "room:mark({})"), "a mark's text");
  end(&it);
}

TEST(a_recording_holds_its_limits) {
  match it = {.play.limits = mt_limits_defaults()};
  it.play.limits.entities = 5;
  begin(&it, "game.mode {} game.entity('rock', {})"
             "game.on('tick', function() room:spawn('rock') end)");
  mt_play_step(&it.play, 9);
  watch(&it, NULL);
  assert_int_equal(hash_at(&it, 9), mt_play_hash(&it.play));
  assert_string_equal(marks(&it), "error 6; ");
  end(&it);
}

#define HOG(condition)                                                  \
  "game.mode {} game.on('tick', function()\n"                           \
  "  while " condition " do\n room.state.n = (room.state.n or 0) + 1\n" \
  "  end end)"

TEST(an_overrun_replays_as_it_was_recorded_unless_an_edit_mends_it) {
  match it = {0};
  begin(&it, HOG("room.tick == 10"));
  mt_play_step(&it.play, 10);
  uint64_t hash = mt_play_hash(&it.play);
  mt_play_step(&it.play, 5);
  watch(&it, NULL);
  assert_string_equal(marks(&it), "error 10; overrun 10; ");
  assert_int_equal(hash_at(&it, 10), hash);
  size_t count, recorded_count;
  const mt_fault *faults = mt_room_faults(mt_timeline_room(it.timeline), &count);
  assert_int_equal(count, 1);
  assert_string_equal(faults->message, mt_room_faults(it.play.room, &recorded_count)->message);

  watch(&it, HOG("room.tick == 10") " -- only a comment");
  assert_int_equal(hash_at(&it, 15), mt_play_hash(&it.play));
  watch(&it, HOG("false"));
  assert_string_equal(marks(&it), "");
  assert_int_not_equal(hash_at(&it, 15), mt_play_hash(&it.play));
  end(&it);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_seek_in_any_direction_gives_the_state_that_the_match_had),
      cmocka_unit_test(times_follow_a_change_of_rate_and_an_edit_has_a_course_and_marks_of_its_own),
      cmocka_unit_test(a_seek_shows_the_match_that_a_file_level_variable_made),
      cmocka_unit_test(a_lasting_shape_stays_while_one_watches_past_a_saved_state),
      cmocka_unit_test(a_bot_has_a_view_on_a_copy_and_the_match_goes_on_as_it_did),
      cmocka_unit_test(print_spells_tables_out),
      cmocka_unit_test(a_script_marks_a_moment),
      cmocka_unit_test(a_recording_holds_its_limits),
      cmocka_unit_test(an_overrun_replays_as_it_was_recorded_unless_an_edit_mends_it),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
