/* What is hidden must be absent from the bytes themselves. Each secret is a marked string, looked
 * for at every bit offset of every snapshot; the one who may see it proves that it can be found. */
#include "support/gallery.h"

#include <stdio.h>

enum { OWNER = 1, MATE = 2, NEIGHBOUR = 4, WALLED_OFF = 8, DISTANT = 16, EVERYONE = 31 };

/* Players 1 to 5 are the five above. `%s` is the rule under test, three times over. */
static const char mode[] =
    "game.mode {}\n"
    "game.map('yard', { walls = { { min = { x = -3, y = -9 }, max = { x = -2, y = 9 } } } })\n"
    "game.entity('body', { fields = { secret = { type = 'string', visible = %s } } })\n"
    "game.entity('cache', { visible = %s, fields = { secret = 'string' } })\n"
    "game.player_fields { secret = { type = 'string', visible = %s } }\n"
    "game.room_fields { cache = 'entity',\n"
    "  caches = { list = true, fields = { cache = 'entity' } } }\n"
    "local spots = { 0, 300, 5, -5, 100 }\n"
    "game.on('join', function(player)\n"
    "  player.group = player.id <= 2 and 'red' or nil\n"
    "  player.avatar = room:spawn('body', { x = spots[player.id] })\n"
    "end)\n";

static bool holds(const mt_buffer *message, const char *secret) {
  mt_bit_writer shifted = {0};
  bool found = false;
  for (size_t shift = 0; shift < 8; shift++) {
    mt_bits_clear(&shifted);
    mt_bits_copy(&shifted, mt_buffer_bytes(message), shift, 8 * message->size - shift);
    mt_bytes bytes = mt_bits_bytes(&shifted);
    if (!bytes.data)
      abort(); /* "not found" would pass for hidden */
    found |= memmem(bytes.data, bytes.size, secret, strlen(secret)) != NULL;
  }
  mt_buffer_free(&shifted.buffer);
  return found;
}

static void open_with(mt_gallery *gallery, const char *rule) {
  char init[2048];
  snprintf(init, sizeof init, mode, rule, rule, rule);
  mt_gallery_open(gallery, init);
  for (uint32_t player = 1; player <= 5; player++)
    mt_gallery_join(gallery, player);
  mt_gallery_step(gallery, 3);
}

static void expect_audience(const char *rule, unsigned audience) {
  static const char *const secrets[] = {"field-of-an-entity", "whole-entity", "field-of-a-player"};
  mt_gallery gallery;
  open_with(&gallery, rule);
  mt_gallery_run(&gallery, "local owner = room:player(1)\n"
                           "owner.avatar.secret = 'field-of-an-entity'\n"
                           "owner.secret = 'field-of-a-player'\n"
                           "room.cache = room:spawn('cache', { secret = 'whole-entity' })\n"
                           "room.cache.owner = owner\n"
                           "room.caches = { { cache = room.cache } }");
  for (size_t i = 0; i < 5; i++) {
    const mt_watcher *watcher = &gallery.watchers[i];
    bool sees = audience >> i & 1;
    for (size_t j = 0; j < MT_COUNT(secrets); j++)
      if (holds(&watcher->plain, secrets[j]) != sees || holds(&watcher->delta, secrets[j]) != sees)
        fail_msg("%s: player %zu %s %s", rule, i + 1, sees ? "lacks" : "got", secrets[j]);
    /* The delta client's copy has been compared with this. */
    assert_contains(mt_gallery_text(&gallery, &watcher->plain),
                    sees ? "'room':{'cache':6,'caches':[{'cache':6}]}" : "'room':{'caches':[{}]}");
  }
  mt_gallery_close(&gallery);
}

TEST(each_rule_keeps_secrets_from_exactly_those_it_should) {
  expect_audience("'all'", EVERYONE);
  expect_audience("'none'", 0);
  expect_audience("'owner'", OWNER);
  expect_audience("'group'", OWNER | MATE);
  expect_audience("{ range = 20 }", EVERYONE & ~DISTANT);
  expect_audience("{ sight = true }", EVERYONE & ~WALLED_OFF);
  expect_audience("{ range = 20, sight = true }", OWNER | MATE | NEIGHBOUR);
  expect_audience("function(_, viewer) return viewer.id == 5 end", DISTANT);
}

TEST(not_even_the_time_of_a_hidden_change_shows) {
  mt_gallery gallery;
  open_with(&gallery, "'owner'");
  const mt_watcher *other = &gallery.watchers[4];
  size_t idle = other->delta.size;
  mt_gallery_run(&gallery, "local owner = room:player(1)\n"
                           "owner.secret, owner.avatar.secret = 'a', 'b'\n"
                           "room:spawn('cache', { owner = owner })");
  assert_true(gallery.watchers[0].delta.size > idle);
  assert_int_equal(other->delta.size, idle);
  mt_gallery_close(&gallery);
}

TEST(a_secret_is_sent_on_coming_into_range_and_taken_back_on_leaving) {
  mt_gallery gallery;
  open_with(&gallery, "{ range = 20 }");
  const mt_watcher *walker = &gallery.watchers[4];
  mt_gallery_run(&gallery, "room:player(1).avatar.secret = 'old-news'");
  mt_gallery_step(&gallery, 100);
  mt_gallery_run(&gallery, "room:player(5).avatar.x = 10");
  assert_true(holds(&walker->delta, "old-news"));
  mt_gallery_run(&gallery, "room:player(5).avatar.x = 100");
  assert_int_equal(mt_mirror_entity_of(&walker->mirror, 1)->fields[0].form, MT_VALUE_NONE);
  mt_gallery_close(&gallery);
}

TEST(clients_are_not_told_of_what_nobody_sees_but_the_console_is) {
  mt_gallery gallery;
  open_with(&gallery, "'none'");
  mt_gallery_run(&gallery, "room:spawn('cache', { secret = 'whole-entity' })");
  assert_false(holds(&gallery.watchers[0].greeting, "secret"));
  mt_buffer overview = {0};
  mt_sync_overview(gallery.room, &overview);
  assert_contains(mt_gallery_text(&gallery, &overview), "'secret':'whole-entity'");
  mt_buffer_free(&overview);
  mt_gallery_close(&gallery);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_rule_keeps_secrets_from_exactly_those_it_should),
      cmocka_unit_test(not_even_the_time_of_a_hidden_change_shows),
      cmocka_unit_test(a_secret_is_sent_on_coming_into_range_and_taken_back_on_leaving),
      cmocka_unit_test(clients_are_not_told_of_what_nobody_sees_but_the_console_is),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
