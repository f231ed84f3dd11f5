/* `room`, players and entities, as scripts use and misuse them. */
#include "base/array.h"
#include "support/play.h"

static const char mode[] =
    "game.mode {}"
    "game.entity('unit', { fields = { hp = { type = 'u8', max = 100 }, aim = 'vec3' } })"
    "game.entity('crate', { shape = 'box', size = { x = 2, y = 2, z = 2 } })"
    "game.entity('shot', { mover = 'ballistic', radius = 0.1, lifetime = 1 })"
    "game.room_fields { it = 'player', crew = { type = 'entity', list = true }, scores = { type = "
    "'u8', list = true }, leaderboard = 'u8' }"
    "game.packet('news', { from = 'server', fields = { text = 'string' } })"
    "game.on('hit', function(shot, target, point) print('hit', target, point.x) end)"
    "game.on('destroy', function(e) if e.state.loud then print('destroy', e.x); e:destroy() end "
    "end)"
    "game.on('my.ring', function(n) print('ring', n) end)"
    "game.on('my.again', function() game.emit('my.again') end)";

static mt_play with_two_players(void) {
  mt_play play = {0};
  mt_play_open(&play, mode);
  mt_play_join(&play, 1);
  mt_play_join(&play, 2);
  return play;
}

TEST(mistakes_say_what_was_wrong_and_what_to_do) {
  static const char *const cases[][2] = {
      {"room:spawn('unti')", "did you mean \\'unit\\'?"},
      {"room.spawn('unit')", "with a colon"},
      {"room:spawn('unit', { hpp = 1 })", "did you mean \\'hp\\'?"},
      {"room:spawn('unit', { x = 0/0 })", "NaN"},
      {"room:spawn('unit', { x = 1e300 })", "between -1e9 and 1e9"},
      {"room:spawn('unit', { hp = 'full' })", "hp"},
      {"room:player(1).mana = 1", "keep it in player.state.mana"},
      {"room.tick = 1", "room.tick is read-only"},
      {"room:player(1).input.yaw = 1", "read-only"},
      {"room:player(1).avatar = room:player(2)", "must be an entity, not a player"},
      {"room:player(1):act('input', { move = 1 })", "did you mean \\'move_x\\'?"},
      {"room:player(1):act('news')", "a player can't send it"},
      {"room:broadcast('new')", "did you mean \\'news\\'?"},
      {"room:after(1, function() end)", "takes an event's name"},
      {"room:after(1, 'join')", "have a dot in their name"},
      {"game.emit('tick')", "have a dot in their name"},
      {"room:raycast { from = { x = 0 }, dir = { x = 1, y = 0 } }", "the y of a raycast's from"},
      {"room:raycast { form = 1 }", "did you mean \\'from\\'?"},
      {"room:query { center = { x = 0, y = 0 } }", "either a radius or a box"},
      {"room:set_map('moon')", "declare it with game.map"},
  };
  mt_play play = with_two_players();
  for (size_t i = 0; i < MT_COUNT(cases); i++)
    assert_contains(mt_play_try(&play, cases[i][0]), cases[i][1]);
  assert_int_equal(mt_room_status_of(play.room).entities, 0);
  mt_play_close(&play);
}

TEST(a_handle_to_something_gone_keeps_only_its_id_and_kind) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "local e = room:spawn('unit'); e:destroy(); room.state.e = e;"
                     "room.state.keyed = { [e] = 1 }");
  assert_ok(mt_play_reload(&play, NULL), play.error);
  mt_play_lua(&play, "local e = room.state.e;"
                     "assert(e.id == 1 and e.kind == 'unit' and e.valid == false and "
                     "room.state.keyed[e] == 1); assert(room:spawn('unit').id == 2)");
  assert_contains(mt_play_try(&play, "room.state.e.x"), "unit 1 has been destroyed");
  assert_contains(mt_play_try(&play, "room.state.e.x = 1"), "unit 1 has been destroyed");
  assert_contains(mt_play_try(&play, "room.state.e:destroy()"), "unit 1 has been destroyed");
  mt_play_close(&play);
}

TEST(a_player_who_comes_back_revives_no_old_reference) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "local p = room:player(1); room.it = p; room.state.p = p;"
                     "room:spawn('unit', { owner = p })");
  mt_play_event(&play, MT_EVENT_LEAVE, 1, "left");
  mt_play_join(&play, 1);
  mt_play_lua(&play, "assert(room.it == nil and room:entity(1).owner == nil);"
                     "assert(room.state.p.name == 'p1' and not room.state.p.valid and "
                     "room:player(1).valid)");
  mt_play_close(&play);
}

TEST(fields_clamp_and_lists_and_vectors_are_written_back) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "local e = room:spawn('unit', { hp = 250.4 });"
                     "assert(e.hp == 100 and e.lacks == nil); e.aim.y = 3;"
                     "table.insert(room.scores, 7); table.insert(room.scores, 300)");
  mt_play_step(&play, 1);
  assert_ok(mt_play_reload(&play, NULL), play.error);
  mt_play_lua(&play,
              "assert(room:entity(1).aim.y == 3 and table.concat(room.scores, ' ') == '7 255')");
  mt_play_lua(&play, "table.insert(room.scores, 'ten')");
  mt_play_step(&play, 1);
  assert_contains(mt_play_faults(&play), "scores");
  mt_play_lua(&play, "assert(table.concat(room.scores, ' ') == '7 255')");
  mt_play_close(&play);
}

TEST(a_list_loses_an_entity_as_soon_as_it_is_destroyed) {
  mt_play play = with_two_players();
  mt_play_lua(&play,
              "room.crew = { room:spawn('unit'), room:spawn('unit') }; room.crew[1]:destroy();"
              "assert(room.crew[1].id == 2 and room.crew[2] == nil)");
  mt_play_close(&play);
}

TEST(a_declared_field_shadows_a_later_built_in) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "room.leaderboard = 4; assert(room.leaderboard == 4)");
  mt_play_close(&play);
}

TEST(an_avatar_has_one_player) {
  mt_play play = with_two_players();
  mt_play_lua(&play,
              "local a, b, e = room:player(1), room:player(2), room:spawn('unit');"
              "a.avatar = e; assert(e.owner == a); b.avatar = e;"
              "assert(e.owner == b and a.avatar == nil); e:destroy(); assert(b.avatar == nil)");
  mt_play_close(&play);
}

TEST(destroy_handlers_see_the_entity_whole_and_run_once) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "room:spawn('unit', { x = 2, state = { loud = true } }):destroy()");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 destroy 2.0\n");
  assert_string_equal(mt_play_faults(&play), "");
  mt_play_close(&play);
}

TEST(a_projectile_hits_once_and_is_destroyed) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "room:spawn('crate', { x = 10 }); room:spawn('shot', { vx = 9000 });"
                     "room:spawn('shot', { y = 5, vy = 1 })");
  mt_play_step(&play, 1);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 hit crate 1 8.9\n");
  assert_int_equal(mt_room_status_of(play.room).entities, 2);
  mt_play_step(&play, 30);
  assert_int_equal(mt_room_status_of(play.room).entities, 1);
  mt_play_close(&play);
}

TEST(queries_take_kinds_ignores_boxes_and_filters_that_change_the_world) {
  mt_play play = with_two_players();
  mt_play_lua(&play,
              "for x = 1, 4 do room:spawn('unit', { x = x * 2 }) end room:spawn('crate', { x = "
              "12, z = 30 })");
  mt_play_lua(&play,
              "local origin, east = { x = 0, y = 0 }, { x = 5, y = 0 };"
              "local hit = room:raycast({ from = origin, dir = east, ignore = { nil, "
              "room:entity(1) } });"
              "assert(hit.entity.id == 2 and hit.distance == 3.5 and hit.x == 3.5 and "
              "hit.normal.x == -1);"
              "assert(room:raycast({ from = origin, dir = east, range = 1 }) == nil);"
              "assert(room:raycast({ from = origin, dir = east, entities = false }) == nil);"
              "assert(room:query({ center = origin, radius = math.huge, kind = { 'crate' } "
              "})[1].id == 5);"
              "assert(room:query({ box = { min = { x = 10, y = -1 }, max = { x = 20, y = 1 } } "
              "})[1].id == 5);"
              "assert(room:query({ center = { x = 12, y = 0 }, box = { x = 2, y = 2, z = 2 } "
              "})[1] == nil)");
  mt_play_lua(&play,
              "local function meddle(e) for i = 1, 300 do room:spawn('unit', { y = 99 }) end "
              "room:query({ center = e, radius = 500 });"
              "if e.id == 1 then room:entity(2):destroy() end return e.id > 1 end local found = "
              "room:query({ center = { x = 0, y = 0 }, radius = 7, filter = meddle });"
              "assert(found[1].id == 3 and found[2] == nil);"
              "local hit = room:raycast({ from = { x = 0, y = 0 }, dir = { x = 1, y = 0 }, "
              "filter = function(e) e:destroy() return true end }); assert(hit == nil)");
  mt_play_close(&play);
}

TEST(timers_fire_in_order_unless_cancelled) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "room:after(0.2, 'my.ring', 3); room:after(0.1, 'my.ring', 1);"
                     "room:after(0.1, 'my.ring', 2);"
                     "for i = 1, 500 do assert(room:cancel(room:after(0.1, 'my.ring', 0))) end "
                     "assert(not room:cancel(nil))");
  assert_int_equal(mt_room_status_of(play.room).timers, 3);
  mt_play_step(&play, 6);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 ring 1\n1 ring 2\n1 ring 3\n");
  mt_play_close(&play);
}

TEST(a_broadcast_leaves_out_whom_it_excepts) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "room:broadcast('news', { text = 'a' });"
                     "room:broadcast('news', { text = 'b' }, { except = room:player(1) })");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_SEND),
                      "0 ['news',{'text':'a'}]\n2 ['news',{'text':'b'}]\n");
  mt_play_close(&play);
}

TEST(an_event_that_raises_itself_stops_at_the_limit) {
  mt_play play = with_two_players();
  mt_play_lua(&play, "game.emit('my.again')");
  assert_contains(mt_play_faults(&play),
                  "init.lua:1: game.emit: events are nested more than 32 deep");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(mistakes_say_what_was_wrong_and_what_to_do),
      cmocka_unit_test(a_handle_to_something_gone_keeps_only_its_id_and_kind),
      cmocka_unit_test(a_player_who_comes_back_revives_no_old_reference),
      cmocka_unit_test(fields_clamp_and_lists_and_vectors_are_written_back),
      cmocka_unit_test(a_list_loses_an_entity_as_soon_as_it_is_destroyed),
      cmocka_unit_test(a_declared_field_shadows_a_later_built_in),
      cmocka_unit_test(an_avatar_has_one_player),
      cmocka_unit_test(destroy_handlers_see_the_entity_whole_and_run_once),
      cmocka_unit_test(a_projectile_hits_once_and_is_destroyed),
      cmocka_unit_test(queries_take_kinds_ignores_boxes_and_filters_that_change_the_world),
      cmocka_unit_test(timers_fire_in_order_unless_cancelled),
      cmocka_unit_test(a_broadcast_leaves_out_whom_it_excepts),
      cmocka_unit_test(an_event_that_raises_itself_stops_at_the_limit),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
