/* A real room and the C client, over a bad line: the client holds the server's tree. */
#include "support/netsim.h"

#include <stdio.h>

static const char BOARD[] =
    "local ui = require 'lib.ui'\n"
    "game.mode { tick_rate = 30 }\n"
    "game.on('start', function() room.state.items = {} end)\n"
    "game.screen('%s', { bind = 'b' }, function()\n"
    "  return ui.row { id = '%s', items = room.state.items, cell = ui.text }\n"
    "end)\n";

static void load(mt_netsim *sim, const char *screen, const char *id) {
  char lua[sizeof BOARD + 32];
  snprintf(lua, sizeof lua, BOARD, screen, id);
  mt_netsim_load(sim, 0, lua);
  mt_netsim_run(sim, 2);
}

/* The id of its one screen and then its texts, or "" with no screen. */
static void expect_shown(const mt_client *client, const char *expected) {
  mt_data screens = mt_client_screens(client), tree = mt_data_get(mt_data_at(screens, 0), "tree");
  mt_data children = mt_data_get(tree, "children");
  mt_buffer shown = {0};
  char text[64];
  mt_buffer_printf(&shown, "%s", mt_data_text(mt_data_get(tree, "id"), text, sizeof text));
  for (size_t i = 0; i < mt_data_count(children); i++)
    mt_buffer_printf(&shown, " %s",
                     mt_data_text(mt_data_get(mt_data_at(children, i), "text"), text, sizeof text));
  assert_int_equal(mt_data_count(screens), *expected != '\0');
  assert_string_equal(mt_buffer_text(&shown), expected);
  mt_buffer_free(&shown);
}

TEST(the_client_follows_changes_drops_and_edits) {
  mt_netsim *sim = mt_netsim_create(1);
  load(sim, "board", "old");
  mt_netsim_peer *peer = mt_netsim_join(sim);
  mt_client *client = peer->player.client;
  mt_netsim_run(sim, 3);
  expect_shown(client, "");
  assert_true(mt_client_send(client, "screen.open", "{\"screen\": \"board\"}"));
  for (int round = 0; round < 60; round++) {
    mt_netsim_eval(sim, 0, "table.insert(room.state.items, 1, #room.state.items)");
    mt_netsim_run(sim, 0.07);
  }
  mt_netsim_eval(sim, 0, "room.state.items = { table.unpack(room.state.items, 56) }");
  mt_netsim_run(sim, 2);
  expect_shown(client, "old 4 3 2 1 0");

  mt_netsim_cut(peer);
  mt_netsim_eval(sim, 0, "table.remove(room.state.items, 2)");
  mt_netsim_run(sim, 20);
  assert_int_equal(mt_client_status_of(client).resumes, 1);
  expect_shown(client, "old 4 2 1 0");

  load(sim, "board", "new");
  expect_shown(client, "new 4 2 1 0");
  load(sim, "renamed", "new");
  expect_shown(client, "");
  load(sim, "board", "back");
  expect_shown(client, "back 4 2 1 0");
  mt_netsim_load(sim, 0, "game.mode { tick_rate = 30 }");
  mt_netsim_run(sim, 2);
  expect_shown(client, "");
  mt_netsim_destroy(sim);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(the_client_follows_changes_drops_and_edits)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
