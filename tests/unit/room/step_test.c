/* One tick, from the outside: joins, inputs, packets and the order in which things happen. */
#include "room/view.h"
#include "support/play.h"

static const char walkers[] =
    "game.mode { tick_rate = 20, max_players = 2, join_fields = { skin = { type = 'u8', max = 3 } "
    "} }"
    "game.entity('unit', { mover = 'walk', speed = 20 })"
    "game.input_fields { jump = 'bool' }"
    "game.packet('fire', { from = 'client', rate = 2, fields = { power = { type = 'u8', max = 9, "
    "default = 1 } } })"
    "game.rules.admit = function(info) return info.name ~= 'troll', 'no trolls' end "
    "game.on('join', function(p) p.avatar = room:spawn('unit') end)"
    "game.on('input', function(p, input) if input.jump then print('jump', input.seq) end end)"
    "game.on_packet('fire', function(p, packet) print(p.name, p.avatar.yaw, packet.power) end)"
    "game.on('leave', function(p, reason) print(p.name, reason, p.avatar.valid); p.profile.n = 1 "
    "end)";

static mt_play with_a_walker(void) {
  mt_play play = {0};
  mt_play_open(&play, walkers);
  mt_play_join(&play, 1);
  return play;
}

TEST(a_tick_runs_its_phases_in_order) {
  mt_play play = {0};
  mt_play_open(
      &play,
      "game.mode { tick_rate = 1 } game.packet('poke', { from = 'client' }) game.entity('ball', {})"
      "for _, event in ipairs { 'tick', 'my.timer', 'touch', 'input', 'join', 'start' } do"
      "  game.on(event, function() print(event) end) end "
      "game.every(1, function() print('every') end)"
      "game.on_packet('poke', function() print('packet') end)"
      "game.on('start', function() room:after(1, 'my.timer'); room:spawn('ball'); "
      "room:spawn('ball') end)");
  mt_play_json(&play, MT_EVENT_JOIN, 1, "{'name': 'a'}");
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['poke']");
  mt_play_input(&play, 1, (mt_input){.seq = 1}, NULL);
  mt_play_step(&play, 1);
  assert_string_equal(
      mt_play_take(&play, MT_EFFECT_LOG),
      "1 start\n1 join\n1 input\n1 packet\n1 touch\n1 touch\n1 my.timer\n1 every\n1 tick\n");
  mt_play_close(&play);
}

TEST(a_join_is_refused_with_its_reason) {
  mt_play play = with_a_walker();
  mt_play_json(&play, MT_EVENT_JOIN, 2, "{'name': 'troll'}");
  mt_play_json(&play, MT_EVENT_JOIN, 3, "{'name': 'c', 'data': {'skin': 4}}");
  mt_play_json(&play, MT_EVENT_JOIN, 4, "{'name': 'd'}");
  mt_play_join(&play, 5);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_JOINED), "1 \n4 \n");
  const char *refusals = mt_play_take(&play, MT_EFFECT_REFUSED);
  assert_contains(refusals, "2 ['error',{'code':'refused','message':'no trolls'");
  assert_contains(refusals, "3 ['error',{'code':'bad_packet'");
  assert_contains(refusals, "5 ['error',{'code':'room_full'");
  mt_play_close(&play);
}

TEST(leaving_runs_handlers_then_destroys_the_avatar_and_hands_back_the_profile) {
  mt_play play = with_a_walker();
  mt_play_lua(&play, "room:player(1):kick('rude'); assert(room:player(1).valid)");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 p1 rude true\n");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_PROFILE), "1 {'n':1}\n");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LEFT), "1 rude\n");
  assert_int_equal(mt_room_status_of(play.room).entities, 0);
  mt_play_close(&play);
}

TEST(bots_fill_the_room_and_give_their_seats_to_people) {
  mt_play play = {0};
  mt_play_open(&play, walkers);
  mt_play_event(&play, MT_EVENT_KEEP_BOTS, 5, NULL);
  mt_play_step(&play, 1);
  mt_room_status status = mt_room_status_of(play.room);
  assert_true(status.bots == 2 && status.free_seats == 2);
  mt_play_join(&play, 1);
  status = mt_room_status_of(play.room);
  assert_true(status.bots == 1 && status.people == 1 && status.free_seats == 1);
  mt_play_event(&play, MT_EVENT_LEAVE, 1, "left");
  mt_play_step(&play, 1);
  assert_int_equal(mt_room_status_of(play.room).bots, 2);
  mt_play_close(&play);
}

TEST(inputs_apply_once_in_order_and_one_a_tick) {
  mt_play play = with_a_walker();
  const uint32_t order[] = {1, 2, 2, 4, 3};
  for (size_t i = 0; i < MT_COUNT(order); i++)
    mt_play_input(&play, 1, (mt_input){.seq = order[i], .move = {50}}, NULL);
  const uint32_t applied[] = {1, 2, 4};
  for (size_t i = 0; i < MT_COUNT(applied); i++) {
    mt_play_step(&play, 1);
    assert_int_equal(mt_room_player(play.room, 1)->input_seq, applied[i]);
  }
  mt_play_lua(&play, "assert(room:entity(1).x == 3)");
  mt_play_step(&play, 40);
  mt_play_lua(&play, "assert(room:entity(1).x == 8, 'it holds for 250 ms, which is 5 ticks')");
  mt_play_close(&play);
}

TEST(a_full_queue_drops_the_oldest_input_but_keeps_its_press) {
  mt_play play = with_a_walker();
  for (uint32_t seq = 1; seq <= 11; seq++)
    mt_play_input(&play, 1, (mt_input){.seq = seq}, seq == 1 ? "{'jump': true}" : NULL);
  mt_play_step(&play, 20);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 jump 4\n");
  mt_play_close(&play);
}

TEST(an_on_change_input_holds_until_the_player_drops) {
  mt_play play = {0};
  mt_play_open(&play, "game.mode { tick_rate = 20, input = 'on_change' } game.entity('unit', { "
                      "mover = 'walk', speed = 20 })"
                      "game.on('join', function(p) p.avatar = room:spawn('unit') end)");
  mt_play_join(&play, 1);
  mt_play_input(&play, 1, (mt_input){.seq = 9, .move = {1}}, NULL);
  mt_play_step(&play, 40);
  mt_play_event(&play, MT_EVENT_DISCONNECT, 1, NULL);
  mt_play_step(&play, 5);
  mt_play_lua(&play, "assert(room:entity(1).x == 40 and not room:player(1).connected)");
  mt_play_event(&play, MT_EVENT_RECONNECT, 1, NULL);
  mt_play_input(&play, 1, (mt_input){.seq = 1, .move = {-1}}, NULL);
  mt_play_step(&play, 1);
  mt_play_lua(&play, "assert(room:entity(1).x == 39)");
  mt_play_close(&play);
}

TEST(a_packet_waits_for_the_inputs_sent_before_it) {
  mt_play play = with_a_walker();
  for (uint32_t seq = 1; seq <= 4; seq++) {
    mt_play_input(&play, 1, (mt_input){.seq = seq, .given = MT_INPUT_YAW, .yaw = seq * 0.5}, NULL);
    if (seq == 3)
      mt_play_json(&play, MT_EVENT_PACKET, 1, "['fire', {'power': 2, 'player': 7}]");
  }
  mt_play_step(&play, 4);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 p1 1.5 2\n");
  mt_play_close(&play);
}

TEST(a_bad_packet_is_refused_before_any_handler) {
  mt_play play = with_a_walker();
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['fier']");
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['join']");
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['fire', {'power': 10}]");
  mt_play_step(&play, 1);
  const char *errors = mt_play_take(&play, MT_EFFECT_REJECTED);
  assert_contains(errors, "'unknown_packet','message':'the mode has no packet \\'fier\\' for a "
                          "client to send; did you mean \\'fire\\'?'");
  assert_contains(errors, "no packet \\'join\\'");
  assert_contains(errors, "bad_packet");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "");
  mt_play_close(&play);
}

static int lines_in(const char *text) {
  int count = 0;
  for (; *text; text++)
    count += *text == '\n';
  return count;
}

TEST(a_packets_rate_allows_a_seconds_worth_at_once_and_then_its_pace) {
  mt_play play = with_a_walker();
  for (int tick = 0; tick < 101; tick++) {
    for (int i = 0; i < 3; i++)
      mt_play_json(&play, MT_EVENT_PACKET, 1, "['fire']");
    mt_play_step(&play, 1);
    if (tick == 0)
      assert_int_equal(lines_in(mt_play_take(&play, MT_EFFECT_LOG)), 2);
  }
  assert_int_equal(lines_in(mt_play_take(&play, MT_EFFECT_LOG)), 10);
  assert_contains(mt_play_take(&play, MT_EFFECT_REJECTED), "rate_limited");
  mt_play_close(&play);
}

TEST(closing_fires_stop_then_sees_everyone_off) {
  mt_play play = {0};
  mt_play_open(&play, "game.mode {} game.on('stop', function() print('stop', #room:players()) end)"
                      "game.on('leave', function(p, reason) print(reason); room:add_bot() end)");
  mt_play_join(&play, 1);
  mt_play_lua(&play, "room:close('over')");
  mt_play_join(&play, 2);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 stop 1\n1 over\n");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_CLOSED), "0 over\n");
  assert_contains(mt_play_take(&play, MT_EFFECT_REFUSED), "no_such_room");
  mt_play_close(&play);
}

TEST(snapshots_come_at_their_own_rate_and_every_at_multiples_of_room_time) {
  mt_play play = {0};
  mt_play_open(&play, "game.mode { tick_rate = 75, snapshot_rate = 20 }"
                      "game.every(0.1, function() room.state.n = (room.state.n or 0) + 1 end)");
  int snapshots = 0;
  for (int tick = 0; tick < 7500; tick++) {
    mt_play_step(&play, 1);
    snapshots += mt_room_snapshot_due(play.room);
  }
  assert_int_equal(snapshots, 2000);
  mt_play_lua(&play, "assert(room.state.n == 1000 and room.time == 100)");
  mt_play_close(&play);
}

TEST(a_leaderboard_is_asked_by_effect_and_answers_by_event) {
  mt_play play = {0};
  mt_play_open(
      &play,
      "game.mode {} game.on('my.rows', function(rows, board) print(board, rows[1].name) end)");
  mt_play_join(&play, 1);
  mt_play_lua(&play,
              "room:submit('kills', room:player(1), 3, 'sum');"
              "room:submit('kills', room:add_bot(), 9); room:leaderboard('kills', 'my.rows')");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_SUBMIT),
                      "1 {'board':'kills','name':'p1','score':3,'keep':'sum'}\n");
  mt_play_json(&play, MT_EVENT_ANSWER, 1, "[[{'name': 'p1'}]]");
  mt_play_step(&play, 1);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 kills p1\n");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_tick_runs_its_phases_in_order),
      cmocka_unit_test(a_join_is_refused_with_its_reason),
      cmocka_unit_test(leaving_runs_handlers_then_destroys_the_avatar_and_hands_back_the_profile),
      cmocka_unit_test(bots_fill_the_room_and_give_their_seats_to_people),
      cmocka_unit_test(inputs_apply_once_in_order_and_one_a_tick),
      cmocka_unit_test(a_full_queue_drops_the_oldest_input_but_keeps_its_press),
      cmocka_unit_test(an_on_change_input_holds_until_the_player_drops),
      cmocka_unit_test(a_packet_waits_for_the_inputs_sent_before_it),
      cmocka_unit_test(a_bad_packet_is_refused_before_any_handler),
      cmocka_unit_test(a_packets_rate_allows_a_seconds_worth_at_once_and_then_its_pace),
      cmocka_unit_test(closing_fires_stop_then_sees_everyone_off),
      cmocka_unit_test(snapshots_come_at_their_own_rate_and_every_at_multiples_of_room_time),
      cmocka_unit_test(a_leaderboard_is_asked_by_effect_and_answers_by_event),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
