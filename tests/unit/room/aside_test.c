/* What an edit removes is set aside, and comes back when it is declared again. */
#include "room/edit_notes.h"
#include "support/brawl.h"
#include "support/hoard.h"
#include "system/file.h"

#include <stdlib.h>

#define MODE "game.mode { tick_rate = 2 } "
#define GOLD "game.player_fields { gold = 'u32' } "
#define HERO(name, more) "game.entity('" name "', { fields = { hp = 'u8' }, " more " }) "
#define SPAWNS(kind) "game.on('join', function(p) p.avatar = room:spawn('" kind "') end) "
#define ITEMS(list) "ITEMS = game.define('items', {" list "}) "

enum { TEN_MINUTES = 1200 };

static mt_play joined(const char *source) {
  mt_play play = {0};
  mt_play_open(&play, source);
  mt_play_join(&play, 1);
  return play;
}

/* A line each: the effect, what, the count, and any advice. */
static const char *notes(mt_play *play) {
  static const char *const effects[] = {"aside", "restored", "guessed"};
  size_t count;
  const mt_edit_note *note = mt_room_edit_notes(play->room, &count);
  mt_buffer_clear(&play->text);
  for (; count-- > 0; note++)
    mt_buffer_printf(&play->text, "%s %s %zu%s%s\n", effects[note->effect], note->what, note->count,
                     *note->advice ? " " : "", note->advice);
  return mt_buffer_text(&play->text);
}

#define edit(play, source) assert_ok(mt_play_reload(play, source), (play)->error)

/* Time passes, and what is set aside goes through a save at every tick. */
static void pass_time(mt_play *play, int ticks) {
  while (ticks-- > 0) {
    mt_play_step(play, 1);
    uint64_t hash = mt_play_hash(play);
    edit(play, NULL);
    assert_int_equal(mt_play_hash(play), hash);
  }
}

TEST(values_return_for_ten_minutes_and_no_longer) {
  mt_play play = joined(MODE GOLD);
  mt_play_lua(&play, "room:player(1).gold = 100");
  edit(&play, MODE);
  assert_string_equal(notes(&play), "aside player.gold 1\n");
  pass_time(&play, 3);
  mt_play_step(&play, TEN_MINUTES - 4);
  edit(&play, MODE GOLD);
  assert_string_equal(notes(&play), "restored player.gold 1\n");
  mt_play_lua(&play, "assert(room:player(1).gold == 100)");

  edit(&play, MODE);
  mt_play_step(&play, TEN_MINUTES);
  edit(&play, MODE GOLD);
  assert_string_equal(notes(&play), "");
  mt_play_lua(&play, "assert(room:player(1).gold == 0)");
  mt_play_close(&play);
}

TEST(a_late_was_or_a_late_migration_gets_the_values) {
  mt_play play = joined(MODE GOLD);
  mt_play_lua(&play, "room:player(1).gold = 100");
  edit(&play, MODE "game.player_fields { coins = 'u32', motto = 'string' }");
  assert_string_equal(notes(&play),
                      "aside player.gold 1 if it is now \"coins\", give that was = \"gold\"\n");
  mt_play_lua(&play, "room:player(1).coins = 1");
  edit(&play, MODE "game.player_fields { coins = { type = 'u32', was = 'gold' } }");
  mt_play_lua(&play, "assert(room:player(1).coins == 100)");

  edit(&play, MODE);
  edit(&play, MODE "game.room_fields { cents = 'u32' } game.migrate('cents', function(old)"
                   "room.cents = old(room:player(1)).coins * 100 end)");
  mt_play_lua(&play, "assert(room.cents == 10000)");
  mt_play_close(&play);
}

TEST(a_value_waits_for_a_type_that_can_hold_it) {
  mt_play play = joined(MODE GOLD);
  mt_play_lua(&play, "room:player(1).gold = 1000");
  edit(&play, MODE);
  edit(&play, MODE "game.player_fields { gold = 'u8' }");
  mt_play_lua(&play, "assert(room:player(1).gold == 0)");
  edit(&play, MODE GOLD);
  mt_play_lua(&play, "assert(room:player(1).gold == 1000)");
  mt_play_close(&play);
}

TEST(what_a_narrower_field_cuts_off_returns_unless_play_has_changed_it) {
#define FIELDS(max, parts)                                         \
  MODE "game.player_fields { hp = { type = 'u8', max = " max " }," \
       "bag = { list = true, fields = { id = 'string', " parts " } } }"
  mt_play play = joined(FIELDS("100", "count = 'u8'"));
  mt_play_join(&play, 2);
  mt_play_lua(&play, "for _, p in ipairs(room:players()) do "
                     "p.hp, p.bag = 90, { { id = 'potion', count = 3 } } end");
  edit(&play, FIELDS("10", ""));
  assert_contains(notes(&play), "aside player.hp 2 the field can no longer hold");
  edit(&play, FIELDS("5", ""));
  mt_play_lua(&play, "local p = room:player(2); p.hp, p.bag = 4, { { id = 'axe' } }");
  pass_time(&play, 2);
  edit(&play, FIELDS("100", "count = 'u8'"));
  mt_play_lua(&play, "local a, b = room:player(1), room:player(2);"
                     "assert(a.hp == 90 and a.bag[1].count == 3);"
                     "assert(b.hp == 4 and b.bag[1].id == 'axe')");
  mt_play_close(&play);
}

TEST(entities_return_whole_with_every_link_to_and_from_them) {
#define REST                                                                                       \
  MODE "game.entity('pet', {}) game.room_fields { best = 'entity', all = { type = 'entity', list " \
       "= true } } "
  const char *whole = REST HERO("hero", "lifetime = 4") SPAWNS("hero");
  mt_play play = joined(whole);
  mt_play_lua(&play, "local p = room:player(1); local hero = p.avatar; hero.x, hero.hp = 5, 7;"
                     "local pet = room:spawn('pet', { parent = hero, x = 6, target = hero });"
                     "hero.target, p.camera, room.best, room.all = pet, hero, hero, { hero, pet };"
                     "room.state.shared = { hero = hero }; hero.state.shared = room.state.shared");
  edit(&play, REST);
  assert_string_equal(notes(&play), "aside kind \"hero\" 1\n");
  mt_play_lua(&play, "assert(not room:player(1).avatar and not room.state.shared.hero.valid);"
                     "assert(not room.best and #room.all == 1); room:spawn('pet', { x = 20 })");
  pass_time(&play, 20);
  edit(&play, whole);
  assert_string_equal(notes(&play), "restored kind \"hero\" 1\n");
  pass_time(&play, 2);
  mt_play_lua(&play, "local p, pet = room:player(1), room:entity(2); local hero = p.avatar;"
                     "assert(hero.id == 1 and hero.x == 5 and hero.hp == 7 and hero.owner == p);"
                     "assert(hero == room.state.shared.hero and hero == room:entities()[1]);"
                     "assert(hero.state.shared == room.state.shared and p.camera == hero);"
                     "assert(pet.parent == hero and pet.target == hero and hero.target == pet);"
                     "assert(room.best == hero and room.all[1] == hero and room.all[2] == pet);"
                     "assert(room:raycast { from = { x = 5, y = -3 }, dir = { x = 0, y = 1 } }"
                     ".entity == hero)");
  mt_play_close(&play);
}

TEST(nothing_returns_to_a_player_who_left) {
  const char *whole = MODE GOLD HERO("hero", "") "game.room_fields { king = 'player' }";
  mt_play play = joined(whole);
  mt_play_lua(&play, "local p = room:player(1); p.avatar, p.gold = room:spawn('hero'), 9;"
                     "room.king = p; room:spawn('hero', { owner = p })");
  edit(&play, MODE);
  mt_play_event(&play, MT_EVENT_LEAVE, 1, "left");
  mt_play_step(&play, 1);
  mt_play_join(&play, 1);
  edit(&play, whole);
  mt_play_lua(&play,
              "local p = room:player(1); assert(p.gold == 0 and not p.avatar);"
              "assert(not room.king and #room:entities() == 1 and not room:entity(2).owner)");
  mt_play_close(&play);
}

TEST(a_kind_is_renamed_with_was_even_late_and_rolls_back) {
  const char *first = MODE HERO("hero", "") SPAWNS("hero");
  const char *renamed = MODE HERO("knight", "was = 'hero'");
  mt_play play = joined(first);
  mt_play_lua(&play, "room.state.it = room:player(1).avatar; room.state.it.hp = 7");
  edit(&play, renamed);
  assert_string_equal(notes(&play), "");
  mt_play_lua(&play, "assert(room.state.it.kind == 'knight' and room:player(1).avatar.hp == 7)");
  edit(&play, first);
  mt_play_lua(&play, "assert(room.state.it.kind == 'hero' and room:player(1).avatar.hp == 7)");

  edit(&play, MODE HERO("knight", ""));
  assert_contains(notes(&play), "if it is now \"knight\", give that was = \"hero\"");
  mt_play_lua(&play, "room:player(1).avatar = room:spawn('knight')");
  edit(&play, renamed);
  mt_play_lua(&play, "assert(room:player(1).avatar == room.state.it and room.state.it.hp == 7);"
                     "assert(#room:entities() == 1)");
  mt_play_close(&play);
}

TEST(a_kind_may_return_before_its_fields) {
  mt_play play = joined(MODE HERO("hero", "") SPAWNS("hero"));
  mt_play_lua(&play, "room:entity(1).hp = 7");
  edit(&play, MODE);
  edit(&play, MODE "game.entity('hero', {})");
  assert_contains(notes(&play), "aside hero.hp 1");
  edit(&play, MODE HERO("hero", ""));
  mt_play_lua(&play, "assert(room:player(1).avatar.hp == 7)");
  mt_play_close(&play);
}

TEST(timers_wait_for_their_handler_in_order_and_can_be_cancelled) {
#define RINGS(event) \
  MODE "game.on('" event "', function(n) room.state.rang = (room.state.rang or '') .. n end)"
  mt_play play = joined(RINGS("my.ring"));
  mt_play_lua(&play, "room:after(2, 'my.ring', 'b'); room:after(1, 'my.ring', 'a');"
                     "room.state.c = room:after(1, 'my.ring', 'c')");
  edit(&play, RINGS("my.bell"));
  assert_contains(notes(&play), "aside timers for \"my.ring\" 3 the event has no handler; if it is "
                                "now \"my.bell\"");
  pass_time(&play, 10);
  mt_play_lua(&play, "assert(room:cancel(room.state.c))");
  edit(&play, RINGS("my.ring"));
  mt_play_step(&play, 1);
  mt_play_lua(&play, "assert(room.state.rang == 'ab'); room:after(1, 'my.ring', 'd')");

  edit(&play, MODE);
  mt_play_step(&play, TEN_MINUTES);
  assert_int_equal(mt_room_status_of(play.room).timers, 0);
  mt_play_close(&play);
}

TEST(a_handler_that_returns_catches_up_only_with_those_it_missed) {
  const char *whole =
      MODE "game.on('start', function() print('start') end, { id = 's', catch_up = true })"
           "game.on('join', function(p) print(p.name) end, { id = 'j', catch_up = true })";
  mt_play play = joined(whole);
  mt_play_take(&play, MT_EFFECT_LOG);
  edit(&play, MODE);
  mt_play_join(&play, 2);
  pass_time(&play, 1);
  edit(&play, whole);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 p2\n");
  mt_play_close(&play);
}

TEST(a_room_returns_to_its_map) {
  const char *whole = MODE "game.map('first', {}) game.map('second', {})";
  mt_play play = joined(whole);
  mt_play_lua(&play, "room:set_map('second')");
  edit(&play, MODE "game.map('first', {})");
  assert_string_equal(notes(&play), "aside map \"second\" 1\n");
  pass_time(&play, 1);
  edit(&play, whole);
  mt_play_lua(&play, "assert(room.map == 'second')");
  mt_play_close(&play);
}

#define POTION "{ name = 'Potion' },"
#define SWORD(damage) "{ name = 'Sword', runes = { { power = " damage " }, { power = 9 } } },"
#define BOW "{ name = 'Bow' },"

TEST(a_pointer_into_a_list_follows_its_item) {
  mt_play play = joined(MODE ITEMS(POTION SWORD("1") BOW));
  mt_play_lua(&play, "room.state.held, room.state.rune = ITEMS[2], ITEMS[2].runes[1]");
  edit(&play, MODE ITEMS("{ name = 'Axe' }," BOW POTION SWORD("2")));
  assert_string_equal(notes(&play), "");
  mt_play_lua(&play, "assert(room.state.held == ITEMS[4] and room.state.rune.power == 2)");

  edit(&play, MODE ITEMS(POTION BOW));
  assert_contains(notes(&play), "aside pointers to items[4] \"Sword\" 1");
  mt_play_lua(&play, "assert(room.state.held == nil)");
  pass_time(&play, 2);
  edit(&play, MODE ITEMS(SWORD("3") POTION BOW));
  mt_play_lua(&play, "assert(room.state.held == ITEMS[1] and room.state.rune.power == 3)");

  edit(&play, MODE ITEMS("{ name = 'Blade' }," POTION BOW));
  assert_contains(notes(&play), "guessed pointers to items[1] \"Sword\"");
  mt_play_lua(&play, "assert(room.state.held.name == 'Blade')");
  mt_play_close(&play);
}

TEST(items_without_names_are_known_by_content_or_else_by_place) {
  mt_play play = joined(MODE ITEMS("{ n = 1 }, { n = 2 }"));
  mt_play_lua(&play, "room.state.wave = ITEMS[2]");
  edit(&play, MODE ITEMS("{ n = 0 }, { n = 1 }, { n = 2 }"));
  mt_play_lua(&play, "assert(room.state.wave == ITEMS[3])");
  edit(&play, MODE ITEMS("{ n = 0 }, { n = 1 }, { n = 7 }"));
  assert_string_equal(notes(&play), "");
  mt_play_lua(&play, "assert(room.state.wave.n == 7)");
  edit(&play, MODE ITEMS("{ n = 1 }, { n = 7 }, { n = 9 }"));
  assert_contains(notes(&play), "guessed pointers to items[3]");
  mt_play_close(&play);
}

TEST(a_defined_table_returns_as_a_value_a_key_a_metatable_and_an_argument) {
  const char *whole = MODE ITEMS(POTION BOW) "Quest = game.define('Quest', { reward = 5 });"
                                             "Quest.__index = Quest";
  mt_play play = joined(whole);
  mt_play_lua(&play, "local s = room.state; s.quest = setmetatable({}, Quest);"
                     "s.bag, s.held = { [ITEMS[1]] = 3, [ITEMS[2]] = ITEMS[1] }, ITEMS[1];"
                     "room:after(9, 'my.use', ITEMS[2])");
  edit(&play, MODE);
  mt_play_lua(&play, "local s = room.state; assert(not next(s.bag) and not s.quest.reward);"
                     "s.held = 'fists'");
  pass_time(&play, 2);
  edit(&play, whole);
  mt_play_lua(&play, "local s = room.state; assert(s.quest.reward == 5 and s.held == 'fists');"
                     "assert(s.bag[ITEMS[1]] == 3 and s.bag[ITEMS[2]] == ITEMS[1])");
  edit(&play, MODE ITEMS(POTION BOW) "game.on('my.use', function(item) print(item.name) end)");
  mt_play_step(&play, 20);
  assert_string_equal(mt_play_take(&play, MT_EFFECT_LOG), "1 Bow\n");

  mt_play_step(&play, TEN_MINUTES);
  edit(&play, whole);
  mt_play_lua(&play, "assert(not room.state.quest.reward)");
  mt_play_close(&play);
}

TEST(a_busy_match_is_the_same_after_any_half_of_its_file) {
  mt_play play = {0};
  /* These come first, since presses in flight and packets' rates are not set aside. */
  mt_buffer source = {0};
  mt_buffer_printf(&source,
                   "game.input_fields { throw = 'bool' } game.packet('fire', { rate = 5 }) %s",
                   mt_brawl_source(&play, 3));
  char *whole = (char *)mt_buffer_text(&source);
  mt_play_open(&play, whole);
  mt_brawl(&play, 1, 100);
  uint64_t hash = mt_play_hash(&play);
  size_t halves = 0;
  for (char *cut = whole; (cut = strchr(cut + 1, '\n'));) {
    *cut = '\0';
    halves += mt_play_reload(&play, whole);
    *cut = '\n';
    edit(&play, whole);
    assert_int_equal(mt_play_hash(&play), hash);
  }
  assert_true(halves > 10);
  mt_buffer_free(&source);
  mt_play_close(&play);
}

/* With MOONTICK_SPECIMEN set to a path, this also writes today's format there. */
TEST(a_state_of_format_2_gives_back_what_it_set_aside) {
  mt_play play = {0};
  mt_hoard_open(&play);
  edit(&play, mt_hoard_half);
  mt_play_step(&play, 5);
  mt_buffer saved = {0};
  const char *specimen = getenv("MOONTICK_SPECIMEN");
  assert_true(!specimen || (mt_room_save(play.room, &saved, NULL) &&
                            mt_file_write(specimen, mt_buffer_bytes(&saved), NULL)));
  mt_buffer_clear(&saved);

  mt_room_destroy(play.room);
  play.room = mt_play_create(&play, mt_hoard_whole);
  assert_ok(
      mt_file_read(MT_SOURCE_DIR "/tests/fixtures/state-2.bin", SIZE_MAX, &saved, &play.error) &&
          mt_room_load(play.room, mt_buffer_bytes(&saved), MT_LOAD_RELOAD, &play.effects,
                       &play.error),
      play.error);
  mt_hoard_check(&play);
  mt_buffer_free(&saved);
  mt_play_close(&play);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(values_return_for_ten_minutes_and_no_longer),
      cmocka_unit_test(a_late_was_or_a_late_migration_gets_the_values),
      cmocka_unit_test(a_value_waits_for_a_type_that_can_hold_it),
      cmocka_unit_test(what_a_narrower_field_cuts_off_returns_unless_play_has_changed_it),
      cmocka_unit_test(entities_return_whole_with_every_link_to_and_from_them),
      cmocka_unit_test(nothing_returns_to_a_player_who_left),
      cmocka_unit_test(a_kind_is_renamed_with_was_even_late_and_rolls_back),
      cmocka_unit_test(a_kind_may_return_before_its_fields),
      cmocka_unit_test(timers_wait_for_their_handler_in_order_and_can_be_cancelled),
      cmocka_unit_test(a_handler_that_returns_catches_up_only_with_those_it_missed),
      cmocka_unit_test(a_room_returns_to_its_map),
      cmocka_unit_test(a_pointer_into_a_list_follows_its_item),
      cmocka_unit_test(items_without_names_are_known_by_content_or_else_by_place),
      cmocka_unit_test(a_defined_table_returns_as_a_value_a_key_a_metatable_and_an_argument),
      cmocka_unit_test(a_busy_match_is_the_same_after_any_half_of_its_file),
      cmocka_unit_test(a_state_of_format_2_gives_back_what_it_set_aside),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
