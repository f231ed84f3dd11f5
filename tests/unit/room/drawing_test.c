/* What a room draws for the console, and that looking changes nothing. */
#include "room/drawing.h"
#include "support/play.h"
#include "wire/json.h"

static const char *look(mt_play *play, const char *names) {
  unsigned layers;
  mt_buffer packed = {0};
  assert_ok(mt_drawing_parse_layers(names, &layers, &play->error), play->error);
  mt_room_pack_drawing(play->room, layers, &packed);
  mt_buffer_clear(&play->text);
  assert_true(mt_json_print(mt_buffer_bytes(&packed), JSON_COMPACT, &play->text, NULL));
  mt_buffer_free(&packed);
  char *text = (char *)mt_buffer_text(&play->text);
  for (char *quote = text; (quote = strchr(quote, '"'));)
    *quote = '\'';
  return text;
}

static int count(const char *text, const char *part) {
  int found = 0;
  for (; (text = strstr(text, part)); text++)
    found++;
  return found;
}

TEST(a_script_draws_only_while_someone_looks_and_for_as_long_as_it_says) {
  mt_play play = {0};
  mt_play_open(&play,
               "game.mode { tick_rate = 10 } local draw, O = debug_draw.line, { x = 0, y = 0 }"
               "game.on('tick', function() debug_draw.text(O, room.tick, 'red')"
               "  if room.tick > 2 then return end"
               "  draw(O, { x = 1, y = 2 }, { seconds = 1 })"
               "  debug_draw.circle(O, 4) debug_draw.box(O, 2) end)");
  mt_play_step(&play, 1);
  assert_string_equal(look(&play, "script"), "{'shapes':[],'dropped':0}");
  mt_play_step(&play, 1);
  assert_int_equal(count(look(&play, "script"), "'form'"), 4);
  assert_int_equal(count(look(&play, "hits"), "'form'"), 0);
  mt_play_step(&play, 10);
  assert_int_equal(count(look(&play, "script"), "'form'"), 2);
  assert_contains(look(&play, "script"), "'text':'12'");
  mt_play_step(&play, 1);
  assert_int_equal(count(look(&play, "script"), "'form'"), 1);
  mt_play_step(&play, 40);
  assert_int_equal(count(look(&play, "script"), "'form'"), 0);

  mt_play_lua(&play, "for i = 1, 2005 do debug_draw.circle({ x = i, y = 0 }, 1) end");
  assert_contains(look(&play, "script"), "'dropped':5");
  assert_contains(mt_play_try(&play, "debug_draw.circle(1, 2, 3)"), "a circle's centre");
  assert_contains(mt_play_try(&play, "debug_draw.box({ x = 0, y = 0 }, 1, { colour = 'red' })"),
                  "did you mean");
  assert_false(mt_drawing_parse_layers("script,walls", &(unsigned){0}, &play.error));
  mt_play_close(&play);
}

static void open_hunt(mt_play *play) {
  mt_play_open(
      play, "game.mode {} game.entity('prey', { radius = 1 })"
            "game.entity('hunter', { mover = 'seek', navigate = true, speed = 3 })"
            "game.map('yard', { bounds = { min = { x = -20, y = -20, z = -5 },"
            "                              max = { x = 20, y = 20, z = 5 } },"
            "  walls = { { min = { x = -1, y = -8, z = -5 }, max = { x = 1, y = 8, z = 5 } } } })"
            "game.on('start', function() room.state.prey = room:spawn('prey', { x = 10 })"
            "  room:spawn('hunter', { x = -10, target = room.state.prey }) end)"
            "game.on('tick', function() local prey = room.state.prey prey.y = prey.y + 0.125 end)");
  mt_play_join(play, 1);
}

TEST(shapes_routes_and_rewound_hits_show_and_the_match_stays_the_same) {
  mt_play watched = {0}, alone = {0};
  open_hunt(&watched);
  open_hunt(&alone);
  for (int tick = 0; tick < 39; tick++) {
    look(&watched, "script,shapes,routes,hits");
    mt_play_step(&watched, 1);
    mt_play_step(&alone, 1);
  }
  assert_int_equal(mt_play_hash(&watched), mt_play_hash(&alone));
  assert_int_equal(count(look(&watched, "shapes"), "'circle'"), 2);
  assert_true(count(look(&watched, "routes"), "'line'") > 1);
  assert_contains(look(&watched, "routes"), "'to':[10");

  mt_play_input(&watched, 1, (mt_input){.seq = 1, .given = MT_INPUT_VIEW_TICK, .view_tick = 36},
                NULL);
  mt_play_step(&watched, 1);
  mt_play_lua(&watched, "assert(room:raycast { from = { x = 15, y = 4.5 }, dir = { x = -1, y = 0 },"
                        "  as_seen_by = room:player(1) }.entity)");
  assert_contains(look(&watched, "hits"), "'circle','color':'red','at':[10.0,4.5,");
  assert_contains(look(&watched, "hits"), "'to':[10.0,5.125,");
  mt_play_close(&watched);
  mt_play_close(&alone);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_script_draws_only_while_someone_looks_and_for_as_long_as_it_says),
      cmocka_unit_test(shapes_routes_and_rewound_hits_show_and_the_match_stays_the_same),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
