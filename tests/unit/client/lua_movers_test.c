/* Movers in Lua, predicted by the C client on a bad link. These print the figures that
 * docs/netcode.md gives. */
#include "room/view.h"
#include "support/bundle.h"
#include "support/netsim.h"
#include "support/scene.h"

#include <stdio.h>

static const char *const CLIMB_EVENTS[] = {"climb.jumped", "climb.flipped", "climb.kicked",
                                           "climb.dashed", "climb.landed"};

/* The game as it ships, in one long round, with a count of what the server's mover emits. */
static const char CLIMB[] =
    "game.extend('climb')\n"
    "game.settings { round_time = 3600 }\n"
    "for _, name in ipairs { 'jumped', 'flipped', 'kicked', 'dashed', 'landed' } do\n"
    "  game.room_fields { ['climb.' .. name] = 'u32' }\n"
    "  game.on('climb.' .. name, function() room['climb.' .. name] = room['climb.' .. name] + 1 "
    "end)\n"
    "end\n";

static const char ROAD[] =
    "game.mode { tick_rate = 60, input = '%s' }\n"
    "game.settings { boost = %d }\n"
    "game.input_fields { go = 'bool' }\n"
    "game.mover('car', { turns = true })\n"
    "game.entity('car', { mover = 'car', speed = 8, fields = {\n"
    "  fuel = { type = 'float', predicted = true, step = 10, default = 1 / 3 },\n"
    "  drift = { type = 'vec3', predicted = true },\n"
    "  gear = { type = 'string', predicted = true },\n"
    "  grip = { type = 'float', step = 0.25, default = 0.9 } } })\n"
    "game.room_fields { beeps = 'u32' }\n"
    "game.on('car.beeped', function() room.beeps = room.beeps + 1 end)\n"
    "game.on('join', function(player) player.avatar = room:spawn('car', { x = 1 / 3 }) end)\n";

typedef struct session {
  mt_netsim *sim;
  mt_netsim_peer *peer;
  mt_client *client;
  mt_random random;
  mt_vec last;
  double longest_stride;
} session;

static void load_road(session *s, const char *input, int boost, const char *step) {
  char init[sizeof ROAD + 32], car[1024];
  snprintf(init, sizeof init, ROAD, input, boost);
  snprintf(car, sizeof car, "return function(self, input, dt, settings)\n%s\nend", step);
  const mt_script_set_file files[] = {{"test/init.lua", init}, {"test/car.lua", car}};
  mt_error error;
  mt_script_set *set = mt_script_set_of_files(files, MT_COUNT(files), NULL, &error);
  mt_bundle *bundle = set ? mt_bundle_create(set, "test", NULL, 0, &error) : NULL;
  mt_script_set_release(set);
  assert_ok(bundle, error);
  mt_netsim_load_bundle(s->sim, 0, bundle);
}

static void create(session *s, uint64_t seed, bool clean) {
  *s = (session){.sim = mt_netsim_create(seed), .random = {seed}};
  s->sim->context = s;
  if (clean)
    s->sim->link.loss = s->sim->link.duplicates = s->sim->link.jitter = 0;
}

static void join(session *s) {
  s->peer = mt_netsim_join(s->sim);
  s->client = s->peer->player.client;
  mt_netsim_run(s->sim, 7);
  assert_int_equal(mt_client_status_of(s->client).state, MT_CLIENT_PLAYING);
}

static void end(session *s) {
  assert_string_equal(mt_client_status_of(s->client).error, "");
  mt_netsim_destroy(s->sim);
}

static mt_client_entity own(const session *s) {
  mt_client_entity entity;
  assert_true(mt_client_entity_of(s->client, mt_client_status_of(s->client).avatar, &entity));
  return entity;
}

static mt_vec drawn(const session *s) {
  return mt_vec_from(own(s).position);
}

static const mt_entity *truth(const session *s) {
  const mt_room *room = s->sim->rooms[0].room;
  return mt_world_find(mt_room_world(room), mt_room_player_at(room, 0)->avatar);
}

static uint64_t corrections(const session *s) {
  return mt_client_status_of(s->client).corrections;
}

static size_t heard(const session *s, const char *event) {
  return mt_test_received(&s->peer->player, event, NULL);
}

static double raised(const session *s, const char *counter) {
  return mt_data_number(mt_client_room_field(s->client, counter), -1);
}

static void come_to_rest(session *s) {
  s->sim->on_frame = NULL;
  mt_client_steer(s->client, &(mt_client_controls){0});
  mt_netsim_run(s->sim, 4);
  assert_near(mt_vec_distance(drawn(s), truth(s)->position), 0, 1e-9);
}

/* It turns round twice a second, jumps three times and dashes once, all at random. */
static void scramble(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  if (mt_random_below(&s->random, 36) == 0)
    mt_client_steer(s->client,
                    &(mt_client_controls){.move = {mt_random_below(&s->random, 2) ? 1 : -1}});
  if (mt_random_below(&s->random, 12) == 0)
    mt_client_set_input(s->client, "jump", (double)mt_random_below(&s->random, 2));
  mt_client_set_input(s->client, "dash", mt_random_below(&s->random, 144) == 0);
}

static void play_climb(session *s, uint64_t seed, bool clean) {
  create(s, seed, clean);
  mt_netsim_load(s->sim, 0, CLIMB);
  join(s);
  s->sim->on_frame = scramble;
  mt_netsim_run(s->sim, 60);
  mt_client_set_input(s->client, "dash", 0);
  come_to_rest(s);
}

TEST(a_climber_is_never_corrected_on_a_clean_link_and_hears_each_event_once) {
  session s;
  play_climb(&s, 1, true);
  assert_int_equal(corrections(&s), 0);
  for (size_t i = 0; i < MT_COUNT(CLIMB_EVENTS); i++) {
    assert_true(heard(&s, CLIMB_EVENTS[i]) > 0);
    assert_near((double)heard(&s, CLIMB_EVENTS[i]), raised(&s, CLIMB_EVENTS[i]), 0);
  }
  assert_int_equal(heard(&s, "mt.emit"), 0);
  end(&s);
}

TEST(a_climber_is_seldom_corrected_on_a_bad_link_and_misses_no_event) {
  for (uint64_t seed = 1; seed <= 3; seed++) {
    session s;
    play_climb(&s, seed, false);
    double share = (double)corrections(&s) / (60 * 60), events = 0, wrong_guesses = 0;
    for (size_t i = 0; i < MT_COUNT(CLIMB_EVENTS); i++) {
      double extra = (double)heard(&s, CLIMB_EVENTS[i]) - raised(&s, CLIMB_EVENTS[i]);
      assert_true(extra >= 0);
      events += raised(&s, CLIMB_EVENTS[i]);
      wrong_guesses += extra;
    }
    print_message("climb: corrected on %.2f%% of ticks; %.0f events, and %.0f wrong guesses\n",
                  100 * share, events, wrong_guesses);
    assert_true(share <= 0.01);
    assert_true(wrong_guesses <= (double)corrections(&s));
    end(&s);
  }
}

TEST(a_jump_is_drawn_and_heard_in_the_next_client_tick) {
  session s;
  create(&s, 4, false);
  mt_netsim_load(s.sim, 0, CLIMB);
  join(&s);
  for (size_t jumps = 1; jumps <= 20; jumps++) {
    double floor = drawn(&s).y;
    mt_client_set_input(s.client, "jump", 1);
    /* A tick at the slowest pace, and the frame that shows it. */
    mt_netsim_run(s.sim, 1.1 / 60 + 1.0 / 144);
    assert_true(drawn(&s).y > floor + 1e-4);
    assert_int_equal(heard(&s, "climb.jumped"), jumps);
    assert_near(truth(&s)->position.y, 0.5, 0);
    mt_client_set_input(s.client, "jump", 0);
    mt_netsim_run(s.sim, 2.003);
  }
  end(&s);
}

static void beep(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  mt_client_set_input(s->client, "go", mt_random_below(&s->random, 12) == 0);
  if (mt_random_below(&s->random, 30) == 0)
    mt_client_steer(s->client,
                    &(mt_client_controls){.move = {1, mt_random_between(&s->random, -1, 1)}});
}

static const char DRIVING[] =
    "self.yaw = self.yaw + input.move_y * dt * self.grip\n"
    "self.fuel = self.fuel * 1.0001 + dt\n"
    "self.drift.x = self.drift.x * 0.9 + math.sin(self.fuel * 1e6) * input.move_x\n"
    "self.gear = self.drift.x > 0 and 'high' or 'low'\n"
    "local speed = input.move_x * (self.speed + #self.gear + self.drift.x)\n"
    "self.vx, self.vy = math.cos(self.yaw) * speed, math.sin(self.yaw) * speed\n"
    "if input:pressed('go') then self:emit('car.beeped', self.gear, 7) end\n"
    "self:slide(dt)";

TEST(every_press_is_heard_once_whatever_the_link_loses) {
  const char *inputs[] = {"tick", "on_change"};
  for (size_t i = 0; i < MT_COUNT(inputs); i++) {
    session s;
    create(&s, 5, false);
    load_road(&s, inputs[i], 1, DRIVING);
    join(&s);
    s.sim->on_frame = beep;
    mt_netsim_run(s.sim, 60);
    mt_client_set_input(s.client, "go", 0);
    come_to_rest(&s);
    print_message("input = %s: %zu heard of %.0f\n", inputs[i], heard(&s, "car.beeped"),
                  raised(&s, "beeps"));
    assert_true(raised(&s, "beeps") > 400);
    assert_near((double)heard(&s, "car.beeped"), raised(&s, "beeps"), 0);
    mt_data arguments;
    mt_test_received(&s.peer->player, "car.beeped", &arguments);
    assert_near(mt_data_number(mt_data_at(arguments, 1), 0), 7, 0);
    end(&s);
  }
}

/* The smallest rounding of its fuel, grip or yaw would send this car elsewhere. */
TEST(the_owner_goes_on_from_exactly_what_the_server_has) {
  session s;
  create(&s, 6, true);
  load_road(&s, "tick", 1, DRIVING);
  join(&s);
  s.sim->on_frame = beep;
  mt_netsim_run(s.sim, 30);
  assert_int_equal(corrections(&s), 0);
  double ahead = mt_data_number(mt_client_entity_field(s.client, own(&s).id, "fuel"), 0) -
                 truth(&s)->fields[1].number;
  assert_true(ahead > 0.05 && ahead < 0.3);
  come_to_rest(&s);
  assert_true(fabs(own(&s).yaw) > 0.01);
  assert_near(own(&s).yaw, truth(&s)->yaw, 1e-12);
  end(&s);
}

TEST(an_event_that_the_client_could_not_foresee_is_heard_late) {
  session s;
  create(&s, 7, false);
  load_road(&s, "tick", 1,
            "if self.gear == 'stalled' then self.gear = '' self:emit('car.beeped') end");
  join(&s);
  for (int i = 0; i < 50; i++) {
    mt_netsim_eval(s.sim, 0, "room:players()[1].avatar.gear = 'stalled'");
    mt_netsim_run(s.sim, 0.1);
  }
  come_to_rest(&s);
  assert_int_equal(heard(&s, "car.beeped"), 50);
  end(&s);
}

static void note_stride(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  double stride = drawn(s).x - s->last.x;
  assert_true(stride > 0);
  s->longest_stride = mt_max(s->longest_stride, stride);
  s->last = drawn(s);
}

/* An edit of the module keeps the epoch, and one of a setting starts another. */
TEST(a_reload_costs_one_correction_no_input_and_no_jump) {
  for (int of_setting = 0; of_setting < 2; of_setting++) {
    session s;
    create(&s, 8, true);
    const char *slow = "self.vx = input.move_x * 8 * settings.boost self:slide(dt)";
    const char *fast = "self.vx = input.move_x * 16 * settings.boost self:slide(dt)";
    load_road(&s, "tick", 1, slow);
    join(&s);
    mt_client_steer(s.client, &(mt_client_controls){.move = {1}});
    mt_netsim_run(s.sim, 1);
    s.last = drawn(&s);
    s.sim->on_frame = note_stride;
    load_road(&s, "tick", 1 + of_setting, of_setting ? slow : fast);
    for (int tick = 0; tick < 120; tick++) {
      mt_netsim_run(s.sim, 1.0 / 60);
      assert_int_equal(mt_room_player_at(s.sim->rooms[0].room, 0)->input_age, 0);
    }
    assert_int_equal(corrections(&s), 1);
    assert_true(s.longest_stride < 2.5 * 16 / 144);
    come_to_rest(&s);
    end(&s);
  }
}

TEST(an_endless_mover_costs_its_steps_and_holds_up_nobody) {
  session s;
  create(&s, 9, true);
  s.sim->expects_faults = true;
  load_road(&s, "tick", 1,
            "self.vx = input.move_x * 8 self:slide(dt)\n"
            "while input.go do pcall(function() while true do end end) end");
  join(&s);
  mt_client_steer(s.client, &(mt_client_controls){.move = {1}});
  mt_client_set_input(s.client, "go", 1);
  mt_netsim_run(s.sim, 1);
  assert_near(drawn(&s).x, 1.0 / 3, 0);
  mt_client_set_input(s.client, "go", 0);
  mt_netsim_run(s.sim, 1);
  assert_true(drawn(&s).x > 7);
  come_to_rest(&s);
  size_t count;
  const mt_fault *faults = mt_room_faults(s.sim->rooms[0].room, &count);
  assert_int_equal(count, 1);
  assert_contains(faults->message, "test/car.lua:3: a mover's step was stopped");
  end(&s);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_climber_is_never_corrected_on_a_clean_link_and_hears_each_event_once),
      cmocka_unit_test(a_climber_is_seldom_corrected_on_a_bad_link_and_misses_no_event),
      cmocka_unit_test(a_jump_is_drawn_and_heard_in_the_next_client_tick),
      cmocka_unit_test(every_press_is_heard_once_whatever_the_link_loses),
      cmocka_unit_test(the_owner_goes_on_from_exactly_what_the_server_has),
      cmocka_unit_test(an_event_that_the_client_could_not_foresee_is_heard_late),
      cmocka_unit_test(a_reload_costs_one_correction_no_input_and_no_jump),
      cmocka_unit_test(an_endless_mover_costs_its_steps_and_holds_up_nobody),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
