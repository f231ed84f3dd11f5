/* When screens are built and sent, and that they can't change the match. What scripts see of them
 * is tested in tests/scripts/screens. */
#include "base/array.h"
#include "room/rehearsal.h"
#include "room/replay.h"
#include "support/play.h"

#include <stdio.h>

/* The body of its screen is on line 7. */
static const char *mode(const char *body) {
  static char source[1024];
  snprintf(
      source, sizeof source,
      "local ui = require 'lib.ui'\n"
      "game.mode { tick_rate = 60 } game.entity('rock', {})\n"
      "game.player_fields { gold = 'u16', marks = { type = 'u8', list = true } }\n"
      "game.packet('earn', { fields = { sum = 'u8' } }) game.packet('told', {from = 'server'})\n"
      "game.on_packet('earn', function(player, it) player.gold = player.gold + it.sum end) "
      "game.on('start', function() room.state.bag = { 2, 1 } end)\n"
      "game.screen('bag', { bind = 'i' }, function(player)\n%s\nend)",
      body);
  return source;
}

static void open_bag(mt_play *play, const char *body) {
  mt_play_open(play, mode(body));
  mt_play_join(play, 1);
  mt_play_json(play, MT_EVENT_PACKET, 1, "['screen.open', {'screen': 'bag'}]");
  mt_play_step(play, 1);
}

typedef struct traffic {
  size_t messages, bytes;
} traffic;

static traffic play_on(mt_play *play, int ticks) {
  mt_buffer_clear(&play->effects);
  mt_play_step(play, ticks);
  traffic sent = {0};
  mt_reader effects = mt_reader_of(mt_buffer_bytes(&play->effects));
  for (mt_item effect; mt_batch_next(&effects, &effect);) {
    sent.messages += effect.kind == MT_EFFECT_SEND;
    sent.bytes += effect.kind == MT_EFFECT_SEND ? effect.data.size : 0;
  }
  return sent;
}

TEST(only_changes_are_sent_and_a_packet_is_answered_in_its_own_tick) {
  mt_play play = {0};
  open_bag(&play, "return ui.panel { title = player.gold, ui.grid { cells = 200 } }");
  assert_int_equal(play_on(&play, 120).messages, 0);
  for (int tick = 0; tick < 6; tick++) {
    mt_play_json(&play, MT_EVENT_PACKET, 1, "['earn', {'sum': 1}]");
    traffic sent = play_on(&play, 1);
    assert_int_equal(sent.messages, 1);
    assert_in_range(sent.bytes, 1, 70);
  }
  mt_play_event(&play, MT_EVENT_DISCONNECT, 1, "");
  mt_play_lua(&play, "room:player(1).gold = 9");
  assert_int_equal(play_on(&play, 30).messages, 0);
  mt_play_event(&play, MT_EVENT_RECONNECT, 1, "");
  assert_true(play_on(&play, 1).bytes > 2000);
  mt_play_close(&play);
}

TEST(a_screen_is_built_ten_times_a_second_and_only_while_open) {
  mt_play play = {0};
  open_bag(&play, "return ui.text(room.tick)");
  assert_int_equal(play_on(&play, 180).messages, 30);
  mt_play_lua(&play, "room:player(1):close('bag')");
  assert_int_equal(play_on(&play, 180).messages, 1);
  mt_play_close(&play);
}

TEST(building_leaves_the_hash_alone_with_or_without_reloads) {
  static const char looks[] = "table.insert(player.marks, 1) pcall(math.random) "
                              "return ui.text(#room.state + #player.state + room.tick)";
  mt_play idle = {0}, steady = {0}, reloaded = {0};
  open_bag(&idle, "return nil");
  open_bag(&steady, looks);
  open_bag(&reloaded, looks);
  for (int tick = 0; tick < 30; tick++) {
    assert_ok(mt_play_reload(&reloaded, NULL), reloaded.error);
    mt_play *all[] = {&idle, &steady, &reloaded};
    for (size_t i = 0; i < MT_COUNT(all); i++) {
      mt_play_step(all[i], 1);
      assert_int_equal(mt_play_hash(all[i]), mt_play_hash(&idle));
    }
  }
  mt_play_close(&idle);
  mt_play_close(&steady);
  mt_play_close(&reloaded);
}

TEST(a_slip_is_named_with_its_line) {
  static const char *const cases[][2] = {
      {"player.gold = 1", ":7: a screen may only look, so it can't set \"gold\""},
      {"room:spawn('rock', {})", ":7: a screen may only look, so it can't call room:spawn"},
      {"player:close('bag')", "it can't call player:close"},
      {"return ui.text(math.random())",
       ":6: screen \"bag\" may only look, but it calls math.random"},
      {"table.sort(room.state.bag)", ":6: screen \"bag\" may only look, but it changes a table"},
      {"return { 1 }", ":6: screen \"bag\": expected a widget"},
      {"local it = ui.text { 'a', colour = 'red' }", ":7: ui.text: unknown option \"colour\""},
      {"return ui.text { 'a', colour = 'red' }", ":6: screen \"bag\": ui.text: unknown option"},
      {"return player.state.bag.size", ":7: attempt to index"},
      {"return ui.action('Go', 'ern')", "unknown packet \"ern\"; did you mean \"earn\"?"},
      {"return ui.action('Go', 'told')", "comes from the server"},
      {"return ui.action('Go', 'earn', { sun = 1 })", "has no field \"sun\"; did you mean"},
      {"return ui.action('Go', 'earn')", "sends \"earn\" without its field \"sum\""},
      {"return ui.action('Go', 'earn', {}, { inputs = { sum = 'x' } })",
       "no input has the id \"x\""},
      {"return ui.action('Go', 'earn', { sum = print })", "not a function"},
      {"return ui.action('Go', 'earn', { sum = 0/0 })", ":6: screen \"bag\": fields.sum must be"},
      {"return ui.button { 'Go', open = 'bags' }", "unknown screen \"bags\""},
      {"return ui.text(('é'):sub(1, 1))", "isn't UTF-8"},
      {"return ui.text(('x'):rep(300000))", "(packet_bytes)"},
      {"local it = ui.row {} it.children[1] = it return it", "may lie 11 deep"},
  };
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    mt_play play = {0};
    open_bag(&play, cases[i][0]);
    assert_contains(mt_play_faults(&play), cases[i][1]);
    mt_play_close(&play);
  }
}

TEST(after_an_error_the_screen_stays_as_it_was) {
  mt_play play = {0};
  open_bag(&play, "assert(player.gold ~= 1, 'unlucky') return ui.text(player.gold)");
  for (int gold = 1; gold <= 2; gold++) {
    mt_play_json(&play, MT_EVENT_PACKET, 1, "['earn', {'sum': 1}]");
    assert_int_equal(play_on(&play, 20).messages, gold - 1);
  }
  assert_contains(mt_play_faults(&play), "unlucky");
  mt_play_close(&play);
}

TEST(a_live_room_shows_a_screen_that_lacks_a_picture) {
  mt_play play = {0};
  open_bag(&play, "return ui.image { sprite = 'relic' }");
  assert_string_equal(mt_play_faults(&play), "");
  assert_non_null(memmem(play.effects.data, play.effects.size, "relic", strlen("relic")));
  mt_play_close(&play);
}

TEST(a_change_to_the_state_is_found_late_in_a_match_too) {
  mt_play play = {0};
  open_bag(&play, "if player.gold == 9 then table.sort(room.state.bag) end");
  for (int gold = 1; gold <= 9; gold++) {
    assert_string_equal(mt_play_faults(&play), "");
    mt_play_step(&play, gold < 9 ? 6 : 120);
    mt_play_json(&play, MT_EVENT_PACKET, 1, "['earn', {'sum': 1}]");
    mt_play_step(&play, 1);
  }
  assert_contains(mt_play_faults(&play), "changes a table");
  mt_play_close(&play);
}

static void keep_sends(mt_bytes effects, mt_buffer *sends) {
  mt_reader reader = mt_reader_of(effects);
  for (mt_item effect; mt_batch_next(&reader, &effect);) {
    if (effect.kind == MT_EFFECT_SEND)
      mt_buffer_append(sends, effect.data.data, effect.data.size);
  }
}

TEST(a_replay_shows_the_same_screens) {
  mt_play play = {0};
  mt_play_open(&play, mode("return ui.text('gold: ' .. player.gold)"));
  play.recorder = mt_recorder_create(MT_RECORD_ALL, play.room);
  mt_play_join(&play, 1);
  static const char *const packets[] = {
      "['screen.open', {'screen': 'bag'}]", "['earn', {'sum': 7}]",
      "['screen.close', {'screen': 'bag'}]", "['earn', {'sum': 1}]",
      "['screen.open', {'screen': 'bag'}]"};
  for (size_t i = 0; i < MT_COUNT(packets); i++) {
    mt_play_json(&play, MT_EVENT_PACKET, 1, packets[i]);
    mt_play_step(&play, 9);
  }
  mt_buffer recording = {0}, effects = {0}, live = {0}, replayed = {0};
  assert_true(mt_recorder_take(play.recorder, play.room, true, &recording));

  mt_error error;
  mt_replay *replay = mt_replay_open(mt_buffer_bytes(&recording), NULL, &play.limits, &error);
  assert_ok(replay, error);
  while (mt_replay_step(replay, &effects, &error) == MT_REPLAY_STEPPED)
    ;
  uint64_t hash;
  assert_ok(mt_room_hash(mt_replay_room(replay), &hash, &error), error);
  assert_int_equal(hash, mt_play_hash(&play));
  keep_sends(mt_buffer_bytes(&play.effects), &live);
  keep_sends(mt_buffer_bytes(&effects), &replayed);
  assert_non_null(memmem(live.data, live.size, "gold: 8", strlen("gold: 8")));
  assert_true(mt_bytes_equal(mt_buffer_bytes(&live), mt_buffer_bytes(&replayed)));

  mt_replay_close(replay);
  mt_buffer *buffers[] = {&recording, &effects, &live, &replayed};
  for (size_t i = 0; i < MT_COUNT(buffers); i++)
    mt_buffer_free(buffers[i]);
  mt_play_close(&play);
}

TEST(a_rehearsal_opens_a_screen_that_nobody_has_open) {
  mt_play play = {0};
  mt_play_open(&play, mode("return nil"));
  mt_play_join(&play, 1);
  mt_buffer saved = {0};
  mt_error error;
  assert_ok(mt_room_save(play.room, &saved, &error), error);
  mt_room *edited = mt_play_create(&play, mode("error('broken')"));
  mt_room_options running = mt_room_options_of(play.room), candidate = mt_room_options_of(edited);
  mt_rehearsal rehearsal = {&running, &candidate, .saved = mt_buffer_bytes(&saved)};
  assert_false(mt_rehearse(&rehearsal, &error));
  assert_contains(error.text, ":7: broken");
  mt_room_destroy(edited);
  mt_buffer_free(&saved);
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(only_changes_are_sent_and_a_packet_is_answered_in_its_own_tick),
      cmocka_unit_test(a_screen_is_built_ten_times_a_second_and_only_while_open),
      cmocka_unit_test(building_leaves_the_hash_alone_with_or_without_reloads),
      cmocka_unit_test(a_slip_is_named_with_its_line),
      cmocka_unit_test(after_an_error_the_screen_stays_as_it_was),
      cmocka_unit_test(a_live_room_shows_a_screen_that_lacks_a_picture),
      cmocka_unit_test(a_change_to_the_state_is_found_late_in_a_match_too),
      cmocka_unit_test(a_replay_shows_the_same_screens),
      cmocka_unit_test(a_rehearsal_opens_a_screen_that_nobody_has_open),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
