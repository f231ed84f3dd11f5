/* The C client against a real server on loopback, in a duel that is built on `space`. */
#include "moontick.h"
#include "support/player.h"
#include "system/file.h"
#include "world/vec.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

static const char DUEL[] = "game.extend('space')\n"
                           "game.settings { damage = { default = %d } }\n"
                           "function game.rules.spawn_point()\n"
                           "  room.state.ships = (room.state.ships or 0) + 1\n"
                           "  return { x = 30 * room.state.ships, y = 0, z = 0 }\n"
                           "end\n";

typedef struct duel {
  char folder[64], mode[96], data[96];
  mt_server *server;
  mt_ports ports;
  mt_test_party party;
  mt_test_player *ann, *bob;
} duel;

static void write_rules(const duel *d, int damage) {
  char path[128], text[sizeof DUEL + 16];
  mt_error error;
  snprintf(path, sizeof path, "%s/init.lua", d->mode);
  snprintf(text, sizeof text, DUEL, damage);
  assert_ok(mt_file_make_folder(d->mode, &error), error);
  assert_ok(mt_file_write(path, mt_bytes_of_text(text), &error), error);
}

static void start_server(duel *d) {
  const char *folder = d->mode;
  mt_server_options options = mt_server_options_defaults();
  options.folders = (mt_texts){&folder, 1};
  options.scripts = MT_SOURCE_DIR "/scripts";
  options.data = d->data;
  options.port = d->ports.enet;
  options.tcp_port = d->ports.tcp;
  options.http_port = MT_PORT_OFF;
  options.log_level = "warn";
  options.limits.tick_cpu_ms = options.limits.load_cpu_ms = 10000;
  mt_error error;
  assert_ok(d->server = mt_server_create(&options, error.text, sizeof error.text), error);
  assert_true(mt_server_start(d->server));
  d->ports = mt_server_ports(d->server);
}

static uint32_t ship_of(const mt_test_player *player) {
  return mt_test_status(player).avatar;
}

/* As Ann sees it. */
static double health_of(const duel *d, const mt_test_player *player) {
  return mt_data_number(mt_client_entity_field(d->ann->client, ship_of(player), "health"), 0);
}

/* As Bob sees it. */
static double score_of(const duel *d, const mt_test_player *player) {
  return mt_data_number(
      mt_client_player_field(d->bob->client, mt_test_status(player).player, "score"), -1);
}

/* Ann is on ENet and Bob on TCP. */
static int begin(void **state) {
  duel *d = *state = calloc(1, sizeof *d);
  if (!d)
    return 1;
  snprintf(d->folder, sizeof d->folder, "/tmp/moontick-duel-XXXXXX");
  assert_non_null(mkdtemp(d->folder));
  snprintf(d->mode, sizeof d->mode, "%s/duel", d->folder);
  snprintf(d->data, sizeof d->data, "%s/data", d->folder);
  write_rules(d, 1);
  start_server(d);

  d->ann = mt_test_party_join(&d->party, d->ports.enet, "Ann", "duel");
  mt_client_options options = mt_client_options_defaults();
  options.port = d->ports.tcp;
  options.tcp = true;
  options.name = "Bób";
  d->bob = mt_test_party_add(&d->party, options);
  mt_client_join(d->bob->client, &(mt_client_request){.room = mt_test_status(d->ann).room,
                                                      .data = "{\"skin\": \"manta\"}"});
  mt_test_until(&d->party, health_of(d, d->bob) == 5);
  return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
  (void)status, (void)type, (void)place;
  return remove(path);
}

static int finish(void **state) {
  duel *d = *state;
  mt_test_party_free(&d->party);
  mt_server_destroy(d->server);
  int failed = nftw(d->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
  free(d);
  return failed;
}

/* Ann aims at Bob's ship as she draws it, and fires until a shot lands. Returns its damage. */
static double land_a_shot(duel *d) {
  mt_client *ann = d->ann->client;
  mt_client_entity mine, his;
  mt_test_until(&d->party, mt_client_entity_of(ann, ship_of(d->ann), &mine) &&
                               mt_client_entity_of(ann, ship_of(d->bob), &his));
  mt_vec aim = mt_vec_subtract(mt_vec_from(his.position), mt_vec_from(mine.position));
  mt_client_steer(ann, &(mt_client_controls){.yaw = atan2(aim.y, aim.x)});
  double before = health_of(d, d->bob), cooled = mt_test_status(d->ann).time + 0.3;
  mt_test_until(&d->party, mt_test_status(d->ann).time > cooled);
  assert_true(mt_client_send(ann, "fire", NULL));
  mt_test_until(&d->party, health_of(d, d->bob) != before);
  return before - health_of(d, d->bob);
}

TEST(an_edit_changes_the_next_shot_and_costs_nobody_a_seat_or_a_score) {
  duel *d = *state;
  char text[16];
  mt_client_player bob;
  assert_true(mt_client_player_at(d->ann->client, 1, &bob));
  assert_string_equal(bob.name, "Bób");
  assert_string_equal(
      mt_data_text(mt_client_player_field(d->ann->client, bob.id, "skin"), text, sizeof text),
      "manta");
  assert_true(land_a_shot(d) == 1);

  write_rules(d, 4);
  mt_test_until(&d->party,
                mt_test_received(d->ann, "reloaded", NULL) == 1 && health_of(d, d->bob) == 4);
  assert_true(land_a_shot(d) == 4);
  mt_test_until(&d->party, score_of(d, d->ann) == 1);
  assert_int_equal(mt_test_received(d->bob, "shot", NULL), 2);

  write_rules(d, 2);
  mt_test_until(&d->party,
                mt_test_received(d->bob, "reloaded", NULL) == 2 && score_of(d, d->ann) >= 0);
  assert_true(score_of(d, d->ann) == 1);
  assert_int_equal(mt_test_received(d->ann, "joined", NULL), 1);
  assert_int_equal(mt_test_received(d->bob, "joined", NULL), 1);
}

static bool both_draw_ann_at_one_place(const duel *d, double beyond_y) {
  mt_client_entity own, other;
  return mt_client_entity_of(d->ann->client, ship_of(d->ann), &own) &&
         mt_client_entity_of(d->bob->client, ship_of(d->ann), &other) &&
         own.position[1] > beyond_y &&
         mt_vec_distance(mt_vec_from(own.position), mt_vec_from(other.position)) < 0.01;
}

TEST(both_clients_resume_by_themselves_after_a_restart) {
  duel *d = *state;
  uint32_t ship = ship_of(d->ann);
  assert_true(land_a_shot(d) == 1);
  mt_server_destroy(d->server);
  mt_test_until(&d->party, mt_test_status(d->ann).state == MT_CLIENT_RESUMING);
  start_server(d);
  mt_test_until(&d->party, mt_test_status(d->ann).resumes && mt_test_status(d->bob).resumes &&
                               health_of(d, d->bob) > 0 && ship_of(d->ann));
  assert_int_equal(ship_of(d->ann), ship);
  assert_true(health_of(d, d->bob) == 4);

  double at[3] = {0};
  mt_client_steer(d->ann->client, &(mt_client_controls){.move = {1}, .yaw = M_PI / 2});
  mt_test_until(&d->party, mt_client_camera(d->ann->client, at) && at[1] > 20);
  mt_client_steer(d->ann->client, &(mt_client_controls){0});
  mt_test_until(&d->party, both_draw_ann_at_one_place(d, 10));
}

TEST(a_saved_key_takes_over_the_seat) {
  duel *d = *state;
  uint32_t ship = ship_of(d->ann);
  mt_client_options options = mt_client_options_defaults();
  options.port = d->ports.enet;
  options.key = mt_test_status(d->ann).key;
  mt_client *again = mt_client_create(&options, NULL, 0);
  mt_client_join(again, &(mt_client_request){.mode = "duel"});
  mt_test_until(&d->party, (mt_client_poll(again, 0.001), mt_client_status_of(again).avatar) &&
                               mt_test_status(d->ann).state == MT_CLIENT_CLOSED);
  assert_int_equal(mt_client_status_of(again).avatar, ship);
  assert_contains(mt_test_status(d->ann).error, "replaced");
  mt_client_leave(again);
  mt_test_until(&d->party, (mt_client_poll(again, 0.001),
                            mt_client_status_of(again).state == MT_CLIENT_LOBBY));
  mt_client_destroy(again);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test_setup_teardown(
          an_edit_changes_the_next_shot_and_costs_nobody_a_seat_or_a_score, begin, finish),
      cmocka_unit_test_setup_teardown(both_clients_resume_by_themselves_after_a_restart, begin,
                                      finish),
      cmocka_unit_test_setup_teardown(a_saved_key_takes_over_the_seat, begin, finish),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
