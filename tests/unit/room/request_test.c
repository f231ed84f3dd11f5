/* Requests, as a room keeps them: answers, tickets, timeouts, limits, and saving. */
#include "support/play.h"

#define SCRIPT                                                                      \
  "game.mode { tick_rate = 10 } game.on('my.answer', function(...) print(...) end)" \
  "game.task('ask', function(call, ...) print(wait_for(room[call](room, ...))) end)"

#define assert_log(play, text) assert_string_equal(mt_play_take(play, MT_EFFECT_LOG), text)

static void answer(mt_play *play, uint64_t id, const char *json) {
  mt_play_json(play, MT_EVENT_ANSWER, id, json);
  mt_play_step(play, 1);
}

TEST(an_answer_comes_once_by_event_or_ticket_across_reloads) {
  mt_play play = {0};
  mt_play_open(&play, SCRIPT);
  mt_play_lua(&play, "room:read('a', 'my.answer'); room:run('ask', 'write', 'b', 5)");
  uint64_t hash = mt_play_hash(&play);
  assert_true(mt_play_reload(&play, NULL));
  assert_int_equal(mt_play_hash(&play), hash);
  answer(&play, 2, "[true, 7]");
  assert_int_equal(mt_room_oldest_request(play.room), 1);
  answer(&play, 1, "[false, 3]");
  answer(&play, 1, "['again', 4]");
  answer(&play, 9, "['unasked', 4]");
  assert_log(&play, "1 true 7 b\n1 false 3 a\n");
  assert_int_equal(mt_room_oldest_request(play.room), 3);
  mt_play_close(&play);
}

TEST(an_early_answer_waits_for_its_task_and_is_taken_once) {
  mt_play play = {0};
  mt_play_open(&play, "game.mode {} game.task('late', function() local ticket = room:read('a')\n"
                      "wait_for('my.go') print(wait_for(ticket)) print(wait_for(ticket)) end)");
  mt_play_lua(&play, "room:run('late')");
  answer(&play, 1, "[null, 0]");
  assert_true(mt_play_reload(&play, NULL));
  mt_play_lua(&play, "game.emit('my.go')");
  mt_play_step(&play, 1);
  assert_log(&play, "1 nil 0 a\n1 nil expired\n");
  mt_play_close(&play);
}

TEST(answers_that_nobody_takes_do_not_pile_up) {
  mt_play play = {0};
  mt_play_open(&play, SCRIPT);
  mt_play_lua(&play, "for n = 1, 300 do room:read('a') end");
  for (uint64_t id = 1; id <= 300; id++)
    mt_play_json(&play, MT_EVENT_ANSWER, id, "[1, 1]");
  mt_play_step(&play, 1);
  assert_true(mt_play_reload(&play, SCRIPT "game.task('take', function(id)\n"
                                           "print(wait_for('mt.request.' .. id)) end)"));
  mt_play_lua(&play, "room:run('take', 44) room:run('take', 45)");
  mt_play_step(&play, 6001);
  mt_play_lua(&play, "room:run('take', 300)");
  mt_play_step(&play, 1);
  assert_log(&play, "1 nil expired\n1 1 1 a\n1 nil expired\n");
  mt_play_close(&play);
}

TEST(readings_time_out_in_room_time_but_a_write_waits_for_the_server) {
  mt_play play = {0};
  mt_play_open(&play, SCRIPT "game.on('my.rows', function(rows, ...) print(#rows, ...) end)");
  mt_play_lua(&play, "room:read('a', 'my.answer') room:leaderboard('kills', 'my.rows')"
                     "room:write('b', 1, 'my.answer')"
                     "room:fetch({ url = 'http://localhost/', timeout = 2 }, 'my.answer')");
  mt_play_step(&play, 20);
  assert_log(&play, "1 nil timeout\n");
  mt_play_step(&play, 79);
  assert_log(&play, "");
  mt_play_step(&play, 500);
  assert_log(&play, "1 nil timeout a\n1 0 kills timeout\n");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_OVERDUE), "4 \n1 \n2 \n3 \n");
  answer(&play, 3, "[true, 1]");
  assert_log(&play, "1 true 1 b\n");
  mt_play_close(&play);
}

TEST(a_call_past_its_rate_is_refused_in_the_next_tick) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.writes_per_second = 1;
  mt_play_open(&play, SCRIPT);
  mt_play_lua(&play, "for n = 1, 6 do room:write('k' .. n, n) end");
  assert_true(mt_play_reload(&play, NULL));
  mt_play_step(&play, 10);
  assert_log(&play, "2 room:write(\"k6\") did not happen: too many calls of room:write: a room may "
                    "make 1 a second (writes_per_second)\n");
  mt_play_lua(&play, "room:write('k7', 7)");
  mt_play_step(&play, 1);
  assert_log(&play, "");
  mt_play_close(&play);
}

TEST(a_mistake_is_an_error_that_says_what_to_do) {
  static const char *const cases[][2] = {
      {"room:read('')", "1 to 128 bytes"},
      {"room:read('a', 'loaded')", "have a dot"},
      {"room:write('a')", "to delete the key, give nil"},
      {"room:write('a', { at = room })", "can leave a room"},
      {"room:write('a', string.rep('x', 70000))", "(storage_value_bytes)"},
      {"local t = {} for _ = 1, 25 do t = { t } end room:write('a', t)", "24 deep"},
      {"room:write('a', 1, { verison = 1 })", "did you mean"},
      {"room:write('a', 1, { version = 'timeout' })", "why a room:read failed"},
      {"room:write('a', 1, { version = 1.5 })", "one that room:read gave"},
      {"room:publish('a', string.rep('x', 9000))", "(topic_message_bytes)"},
      {"room:fetch { url = 'file:///notes' }", "https://"},
      {"room:fetch { url = 'http://localhost/', method = 'TRACE' }", "GET, HEAD"},
      {"room:fetch { url = 'http://localhost/', json = 1, body = '' }", "not both"},
      {"room:fetch { url = 'http://localhost/', headers = { host = 'b' } }", "Host itself"},
      {"room:fetch { url = 'http://localhost/', headers = { A = 'b\\r\\nC: d' } }", "one line"},
      {"room:fetch { url = 'http://localhost/', body = string.rep('x', 300000) }", "(fetch_bytes)"},
      {"while true do room:read('a') end", "(pending_requests)"},
  };
  mt_play play = {0};
  mt_play_open(&play, SCRIPT);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *error = mt_play_try(&play, cases[i][0]);
    if (!error || !strstr(error, cases[i][1]))
      fail_msg("%s gave: %s", cases[i][0], error ? error : "no error");
  }
  mt_play_close(&play);
}

TEST(the_date_is_known_from_the_start_and_goes_on_with_room_time) {
  mt_play play = {0};
  mt_play_open(&play, SCRIPT "game.on('start', function() print(room.date) end)");
  mt_play_event(&play, MT_EVENT_DATE, 2000000000000, "");
  mt_play_step(&play, 30);
  assert_log(&play, "1 2000000000\n");
  assert_true(mt_play_reload(&play, NULL));
  mt_play_lua(&play, "assert(room.date == 2000000003)");
  mt_play_close(&play);
}

TEST(a_board_request_of_the_first_release_is_still_answered) {
  static const char kept[] = "\x82\xa5"
                             "board\xa1k\xa5"
                             "event\xa7my.rows";
  mt_play play = {0};
  mt_play_open(&play, SCRIPT "game.on('my.rows', function(rows, ...) print(#rows, ...) end)");
  assert_true(mt_room_adopt_board_request(play.room, mt_bytes_of_text(kept)));
  answer(&play, 1, "[[1, 2]]");
  mt_play_lua(&play, "room:leaderboard('k', 'my.rows')");
  answer(&play, 0, "['my.rows', [1], 'k']"); /* as its recordings have it */
  mt_play_step(&play, 200);
  assert_log(&play, "1 2 k\n1 1 k\n");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(an_answer_comes_once_by_event_or_ticket_across_reloads),
      cmocka_unit_test(an_early_answer_waits_for_its_task_and_is_taken_once),
      cmocka_unit_test(answers_that_nobody_takes_do_not_pile_up),
      cmocka_unit_test(readings_time_out_in_room_time_but_a_write_waits_for_the_server),
      cmocka_unit_test(a_call_past_its_rate_is_refused_in_the_next_tick),
      cmocka_unit_test(a_mistake_is_an_error_that_says_what_to_do),
      cmocka_unit_test(the_date_is_known_from_the_start_and_goes_on_with_room_time),
      cmocka_unit_test(a_board_request_of_the_first_release_is_still_answered),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
