/* Prediction among bodies, on a link with a round trip of 150 ms. */
#include "client/client.h"
#include "room/view.h"
#include "support/bundle.h"
#include "support/netsim.h"
#include "support/scene.h"

#include <stdio.h>

static const char YARD[] =
    "game.mode { tick_rate = 60 }\n"
    "game.entity('hero', { mover = '%s', speed = 6, gravity = %d, mass = 50 })\n"
    "game.entity('ball', { mover = 'physics', mass = 1, drag = 1, predict = true })\n"
    "game.entity('tower', { blocks = true, radius = 2 })\n"
    "game.entity('lift', { blocks = true, shape = 'box', size = { x = 4, y = 4, z = 1 } })\n"
    "game.on('start', function() room.state.other = room:spawn(%s) end)\n"
    "game.on('join', function(player) player.avatar = room:spawn('hero', {}) end)\n"
    "game.on('tick', function(dt)\n"
    "  if room.state.wind then room:entity(2):push { y = 0.5 } end\n"
    "  if room.state.lifts then room.state.other.x = room.state.other.x + 3 * dt end\n"
    "end)\n";
enum { OTHER = 1, HERO };

typedef struct session {
  mt_netsim *sim;
  mt_client *client;
  double nearest, furthest; /* between the two, as drawn */
} session;

static mt_vec drawn(const session *s, uint32_t id) {
  mt_client_entity entity;
  assert_true(mt_client_entity_of(s->client, id, &entity));
  return mt_vec_from(entity.position);
}

static mt_vec truth(const session *s, uint32_t id) {
  return mt_world_find(mt_room_world(s->sim->rooms[0].room), id)->position;
}

static void measure(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  double apart = mt_vec_distance(drawn(s, HERO), drawn(s, OTHER));
  s->nearest = mt_min(s->nearest, apart);
  s->furthest = mt_max(s->furthest, apart);
}

static void join(session *s) {
  s->client = mt_netsim_join(s->sim)->player.client;
  mt_netsim_run(s->sim, 3);
  s->sim->on_frame = measure;
}

/* With no loss, every correction is the prediction's own. */
static void open_link(session *s) {
  *s = (session){mt_netsim_create(1), .nearest = INFINITY};
  s->sim->context = s;
  s->sim->link.loss = 0;
}

static void begin(session *s, const char *mover, int gravity, const char *other) {
  char lua[sizeof YARD + 64];
  snprintf(lua, sizeof lua, YARD, mover, gravity, other);
  open_link(s);
  mt_netsim_load(s->sim, 0, lua);
  join(s);
}

static uint64_t corrections_in(session *s, double seconds) {
  uint64_t before = mt_client_status_of(s->client).corrections;
  mt_netsim_run(s->sim, seconds);
  return mt_client_status_of(s->client).corrections - before;
}

static void walk_east(session *s) {
  mt_client_steer(s->client, &(mt_client_controls){.move = {1}});
}

TEST(a_blocker_stops_the_avatar_with_no_correction) {
  static const char *const movers[] = {"walk", "client"};
  for (size_t i = 0; i < MT_COUNT(movers); i++) {
    session s;
    begin(&s, movers[i], 0, "'tower', { x = 5 }");
    walk_east(&s);
    assert_int_equal(corrections_in(&s, 2), 0);
    assert_near(s.nearest, 2.5, 0.01);
    assert_near(truth(&s, HERO).x, 2.5, 0.01);
    mt_netsim_destroy(s.sim);
  }
}

TEST(a_push_costs_one_correction_and_a_wind_a_few) {
  session s;
  begin(&s, "walk", 0, "'tower', { x = 50 }");
  mt_netsim_eval(s.sim, 0, "room:entity(2):push { x = -30 }");
  assert_int_equal(corrections_in(&s, 2), 1);
  assert_near(drawn(&s, HERO).x, -5, 0.05);
  mt_netsim_eval(s.sim, 0, "room.state.wind = true");
  assert_in_range(corrections_in(&s, 2), 1, 2);
  assert_true(truth(&s, HERO).y > 8);
  mt_netsim_destroy(s.sim);
}

TEST(a_push_moves_a_client_mover_too) {
  session s;
  begin(&s, "client", 0, "'tower', { x = 50 }");
  mt_netsim_eval(s.sim, 0, "room:entity(2):push { x = -30 }");
  assert_in_range(corrections_in(&s, 3), 1, 3);
  assert_near(truth(&s, HERO).x, -5, 0.1);
  assert_near(drawn(&s, HERO).x, -5, 0.1);
  mt_netsim_destroy(s.sim);
}

TEST(a_dribbled_ball_is_never_drawn_inside_the_player) {
  session s;
  begin(&s, "walk", 0, "'ball', { x = 3 }");
  walk_east(&s);
  assert_in_range(corrections_in(&s, 5), 0, 2);
  assert_true(truth(&s, OTHER).x > 25);
  assert_near(s.nearest, 1, 0.02);
  mt_netsim_destroy(s.sim);
}

TEST(a_rider_is_drawn_on_a_moving_lift) {
  session s;
  begin(&s, "walk", 20, "'lift', { z = -1 }");
  mt_netsim_eval(s.sim, 0, "room.state.lifts = true");
  assert_in_range(corrections_in(&s, 3), 1, 2);
  assert_true(truth(&s, HERO).x > 8);
  assert_near(s.nearest, 1, 0.01);
  assert_near(s.furthest, 1, 0.01);
  mt_netsim_destroy(s.sim);
}

TEST(a_kick_shows_before_the_server_has_heard_of_it) {
  session s;
  open_link(&s);
  const mt_script_set_file files[] = {
      {"test/init.lua",
       "game.mode { tick_rate = 60 }\n"
       "game.input_fields { kick = 'bool' }\n"
       "game.mover('kicker', {})\n"
       "game.entity('hero', { mover = 'kicker' })\n"
       "game.entity('ball', { mover = 'physics', drag = 2, predict = true })\n"
       "game.on('start', function() room:spawn('ball', { x = 1.5 }) end)\n"
       "game.on('join', function(player) player.avatar = room:spawn('hero', {}) end)\n"},
      {"test/kicker.lua", "return function(self, input)\n"
                          "  local ball = input:pressed('kick') and self:near('ball', 1.2)[1]\n"
                          "  if ball then ball:push { x = 20 } end\n"
                          "end\n"}};
  mt_error error;
  mt_script_set *set = mt_script_set_of_files(files, MT_COUNT(files), NULL, &error);
  assert_ok(set, error);
  mt_bundle *bundle = mt_bundle_create(set, "test", NULL, 0, &error);
  mt_script_set_release(set);
  assert_ok(bundle, error);
  mt_netsim_load_bundle(s.sim, 0, bundle);
  join(&s);
  mt_client_set_input(s.client, "kick", 1);
  mt_netsim_run(s.sim, 0.04);
  assert_near(truth(&s, OTHER).x, 1.5, 0);
  assert_true(drawn(&s, OTHER).x > 1.8);
  for (int frame = 0; frame < 100; frame++) {
    double before = drawn(&s, OTHER).x;
    mt_netsim_run(s.sim, 0.01);
    assert_true(drawn(&s, OTHER).x > before);
  }
  mt_netsim_run(s.sim, 5);
  assert_near(truth(&s, OTHER).x, 11.5, 0.02);
  assert_near(drawn(&s, OTHER).x, 11.5, 0.02);
  mt_netsim_destroy(s.sim);
}

static void expect_the_room_as_it_is(const session *s) {
  for (uint32_t id = OTHER; id <= HERO + 1; id++)
    assert_near(mt_vec_distance(drawn(s, id), truth(s, id)), 0, 0.002);
}

/* The room takes so many ticks, and then none. */
static void step_and_pause(session *s, int ticks, double seconds) {
  s->sim->rooms[0].due = s->sim->now;
  mt_netsim_run(s->sim, (ticks - 0.5) / 60);
  s->sim->rooms[0].due = INT64_MAX;
  mt_netsim_run(s->sim, seconds);
}

TEST(a_paused_room_is_drawn_as_it_is_and_predicted_again_when_it_resumes) {
  static const char *const inputs[] = {"tick", "on_change"};
  for (size_t i = 0; i < MT_COUNT(inputs); i++) {
    char lua[512];
    snprintf(lua, sizeof lua,
             "game.mode { tick_rate = 60, input = '%s' }\n"
             "game.entity('hero', { mover = 'walk', speed = 6 })\n"
             "game.entity('ball', { mover = 'physics', predict = true })\n"
             "game.entity('stone', { mover = 'physics' })\n"
             "game.on('start', function() room:spawn('ball', { y = 5, vx = 20 }) end)\n"
             "game.on('join', function(player)\n"
             "  player.avatar = room:spawn('hero', {})\n"
             "  room:spawn('stone', { y = -5, vx = 20 })\n"
             "end)\n",
             inputs[i]);
    session s;
    open_link(&s);
    mt_netsim_load(s.sim, 0, lua);
    join(&s);
    walk_east(&s);
    mt_netsim_run(s.sim, 1);
    step_and_pause(&s, 1, 1);
    expect_the_room_as_it_is(&s);
    for (int step = 0; step < 10; step++) {
      step_and_pause(&s, 1, 0.12);
      expect_the_room_as_it_is(&s);
      mt_netsim_run(s.sim, 0.3);
      expect_the_room_as_it_is(&s);
    }
    step_and_pause(&s, 20, 1);
    expect_the_room_as_it_is(&s);

    s.sim->rooms[0].due = s.sim->now;
    mt_netsim_run(s.sim, 1.5);
    assert_near((drawn(&s, HERO).x - truth(&s, HERO).x) / 6, 0.15, 0.1); /* seconds ahead */
    assert_near((drawn(&s, OTHER).x - truth(&s, OTHER).x) / 20, 0.15, 0.1);
    mt_netsim_destroy(s.sim);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_blocker_stops_the_avatar_with_no_correction),
      cmocka_unit_test(a_push_costs_one_correction_and_a_wind_a_few),
      cmocka_unit_test(a_push_moves_a_client_mover_too),
      cmocka_unit_test(a_dribbled_ball_is_never_drawn_inside_the_player),
      cmocka_unit_test(a_rider_is_drawn_on_a_moving_lift),
      cmocka_unit_test(a_kick_shows_before_the_server_has_heard_of_it),
      cmocka_unit_test(a_paused_room_is_drawn_as_it_is_and_predicted_again_when_it_resumes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
