/* The views made for all players at once, held against the rules asked one question at a time. */
#include "room/view.h"
#include "support/play.h"
#include "world/world.h"

static const char mode[] =
    "game.mode {}"
    "game.map('maze', { walls = { { min = { x = -1, y = -20 }, max = { x = 1, y = 20 } } } })"
    "local rules = { 'all', 'owner', 'group', 'none', { range = 15 }, { range = 40, sight = true "
    "}, { sight = true },"
    "  function(e, viewer) return (e.id + viewer.id) % 3 == 0 end }"
    "for i, rule in ipairs(rules) do game.entity('k' .. i, { visible = rule }) end "
    "game.packet('news', { from = 'server', fields = { who = 'entity' } })"
    "game.packet('point', { from = 'client', fields = { at = 'entity' } })"
    "game.on_packet('point', function(player, packet) print(packet.at) end)"
    "local function anywhere() return { x = math.random(-40, 40), y = math.random(-40, 40) } end "
    "game.on('my.shuffle', function()"
    "  local players = room:players()"
    "  for _, e in ipairs(room:entities()) do if math.random(3) == 1 then e:destroy() end end"
    "  for _ = 1, 40 do room:spawn('k' .. math.random(#rules), anywhere()).owner = "
    "players[math.random(#players + 3)] end"
    "  for _, p in ipairs(players) do"
    "    p.group = ({ 'red', 'blue', 7 })[math.random(5)]"
    "    p.avatar = math.random(4) > 1 and room:spawn('k6', anywhere()) or nil"
    "    p.camera = math.random(4) == 1 and anywhere() or nil"
    "  end "
    "end)";

static void describe_view(const mt_room *room, uint32_t player, mt_buffer *out) {
  size_t count;
  const mt_entity *entities = mt_world_entities(mt_room_world(room), &count);
  MT_EACH (seen, &mt_room_view(room, mt_room_player(room, player))->entities) {
    mt_buffer_printf(out, "%u ", entities[seen->index].id);
  }
}

TEST(views_agree_with_the_rules) {
  mt_play play = {0};
  mt_play_open(&play, mode);
  for (uint32_t id = 1; id <= 8; id++)
    mt_play_join(&play, id);
  mt_buffer check = {0};
  for (int round = 0; round < 40; round++) {
    mt_play_lua(&play, "game.emit('my.shuffle')");
    mt_play_step(&play, 1);
    mt_buffer_clear(&check);
    for (uint32_t id = 1; id <= 8; id++) {
      mt_buffer_printf(&check,
                       "do local ids = '' for _, e in ipairs(room:player(%u):view()) do ids = ids "
                       ".. e.id .. ' ' end assert(ids == '",
                       id);
      describe_view(play.room, id, &check);
      mt_buffer_printf(&check, "', ids) end ");
    }
    assert_null(mt_play_try(&play, mt_buffer_text(&check)));
  }
  assert_string_equal(mt_play_faults(&play), "");
  mt_buffer_free(&check);
  mt_play_close(&play);
}

TEST(each_rule_shows_and_hides_as_documented) {
  mt_play play = {0};
  mt_play_open(&play, mode);
  for (uint32_t id = 1; id <= 3; id++)
    mt_play_join(&play, id);
  mt_play_lua(&play,
              "local a, mate, foe = room:player(1), room:player(2), room:player(3);"
              "a.group = 'red'; mate.group = 'red'; foe.camera = { x = -10, y = 0 };"
              "local function seen(kind, x, owner) local e = room:spawn(kind, { x = x, owner = "
              "owner });"
              "return (a:sees(e) and 'a' or '') .. (mate:sees(e) and 'm' or '') .. (foe:sees(e) "
              "and 'f' or '') end assert(seen('k1', 0) == 'amf' and seen('k2', 0, a) == 'a' and "
              "seen('k3', 0, a) == 'am' and seen('k4', 0, a) == '');"
              "assert(seen('k5', 5) == 'f' and seen('k5', 5.1) == '' and seen('k5', 99, a) == "
              "'am'); assert(seen('k6', 5) == '' and seen('k6', -5) == 'f');"
              "mate.camera = { x = 10, y = 0 }; assert(seen('k6', 5) == 'am')");
  mt_play_close(&play);
}

TEST(packets_neither_show_nor_accept_what_is_hidden) {
  mt_play play = {0};
  mt_play_open(&play, mode);
  mt_play_join(&play, 1);
  mt_play_join(&play, 2);
  mt_play_lua(&play,
              "local e = room:spawn('k2', { owner = room:player(1) });"
              "room:broadcast('news', { who = e }); room:broadcast('news', {}, { about = e })");
  assert_string_equal(mt_play_take(&play, MT_EFFECT_SEND),
                      "1 ['news',{'who':1}]\n2 ['news',{}]\n1 ['news',{}]\n");
  mt_play_json(&play, MT_EVENT_PACKET, 1, "['point', {'at': 1}]");
  mt_play_json(&play, MT_EVENT_PACKET, 2, "['point', {'at': 1}]");
  mt_play_step(&play, 1);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 k2 1\n1 nil\n");
  mt_play_close(&play);
}

TEST(past_the_limit_a_view_keeps_the_nearest) {
  mt_play play = {.limits = mt_limits_defaults()};
  play.limits.snapshot_entities = 4;
  mt_play_open(&play, "game.mode {} game.entity('dot', {})");
  mt_play_join(&play, 1);
  mt_play_lua(&play,
              "for x = 1, 100 do room:spawn('dot', { x = x }) end room:player(1).camera = { x = "
              "50.2, y = 0 }; room:player(1).avatar = room:entity(99)");
  mt_play_step(&play, 1);
  mt_buffer ids = {0};
  describe_view(play.room, 1, &ids);
  assert_string_equal(mt_buffer_text(&ids), "49 50 51 99 ");
  mt_buffer_free(&ids);
  mt_play_close(&play);
}

TEST(a_visibility_function_that_meddles_hides_and_is_reported) {
  mt_play play = {0};
  mt_play_open(
      &play,
      "game.mode {} game.entity('dot', { visible = function(e) e:destroy() return true end })"
      "game.on('start', function() room:spawn('dot') end)");
  mt_play_join(&play, 1);
  assert_int_equal(mt_room_view(play.room, mt_room_player(play.room, 1))->entities.count, 0);
  assert_contains(mt_play_faults(&play), "may only look");
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(views_agree_with_the_rules),
      cmocka_unit_test(each_rule_shows_and_hides_as_documented),
      cmocka_unit_test(packets_neither_show_nor_accept_what_is_hidden),
      cmocka_unit_test(past_the_limit_a_view_keeps_the_nearest),
      cmocka_unit_test(a_visibility_function_that_meddles_hides_and_is_reported),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
