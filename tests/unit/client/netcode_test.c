/* How the game feels on a bad link. These print the figures that docs/netcode.md gives. */
#include "client/client.h"
#include "room/view.h"
#include "support/netsim.h"
#include "support/scene.h"

#include <stdio.h>

/* A target strafes at 8 units a second, 15 units from the player, and turns round at random. */
static const char RANGE[] =
    "local rate = %d\n"
    "game.mode { tick_rate = rate, snapshot_rate = rate > 100 and 20 or rate, input = '%s' }\n"
    "game.entity('hero', { mover = '%s', speed = %d })\n"
    "game.entity('target', {})\n"
    "game.input_fields { jump = 'bool', trigger = 'bool' }\n"
    "game.room_fields { shots = 'u32', hits = 'u32', jumps = 'u32' }\n"
    "local weapons = require 'lib.weapons'\n"
    "weapons.define('gun', { range = 99, cooldown = 0.05 })\n"
    "weapons.arm('hero', { weapons = { 'gun' }, controls = true })\n"
    "game.on('start', function() room.state.target = room:spawn('target', { x = 15, vy = 8 }) "
    "end)\n"
    "game.on('join', function(player) player.avatar = room:spawn('hero', {}) end)\n"
    "game.on('input', function(_, input) if input.jump then room.jumps = room.jumps + 1 end end)\n"
    "game.on('tick', function(dt)\n"
    "  local target = room.state.target\n"
    "  if math.random() < dt or target.y * target.vy > 64 then target.vy = -target.vy end\n"
    "  target.y = target.y + target.vy * dt\n"
    "end)\n"
    "game.on('weapons.fired', function() room.shots = room.shots + 1 end)\n"
    "game.on('weapons.impact', function() room.hits = room.hits + 1 end)\n"
    "game.on('input', function(player, input)\n"
    "  if input.trigger then weapons.fire(player.avatar) end\n"
    "end)\n";
enum { TARGET = 1 };

typedef struct rules {
  int tick_rate;
  const char *mover, *input;
  int speed;
} rules;

/* The first two use the `fire` packet of lib.weapons, as the bundled games do. */
typedef enum shooting { BY_PACKET, ON_THE_RUN, BY_FIELD, STYLES } shooting;

typedef struct session {
  mt_netsim *sim;
  mt_client *client;
  mt_random random;
  shooting style;
  unsigned frames;
  mt_vec last;
  double longest_stride;
} session;

static void load(session *s, rules r) {
  char lua[sizeof RANGE + 64];
  snprintf(lua, sizeof lua, RANGE, r.tick_rate, r.input, r.mover, r.speed);
  mt_netsim_load(s->sim, 0, lua);
}

static void begin(session *s, rules r, uint32_t rewind_ms) {
  *s = (session){.sim = mt_netsim_create((uint64_t)r.tick_rate), .random = {1}};
  s->sim->context = s;
  s->sim->limits.rewind_ms = rewind_ms;
  load(s, r);
  s->client = mt_netsim_join(s->sim)->player.client;
  mt_netsim_run(s->sim, 5);
  assert_int_equal(mt_client_status_of(s->client).state, MT_CLIENT_PLAYING);
}

static void end(session *s) {
  assert_string_equal(mt_client_status_of(s->client).error, "");
  mt_netsim_destroy(s->sim);
}

static mt_vec drawn(const session *s, uint32_t id) {
  mt_client_entity entity;
  assert_true(
      mt_client_entity_of(s->client, id ? id : mt_client_status_of(s->client).avatar, &entity));
  return mt_vec_from(entity.position);
}

static mt_vec true_position(const session *s) {
  const mt_room *room = s->sim->rooms[0].room;
  return mt_world_find(mt_room_world(room), mt_room_player_at(room, 0)->avatar)->position;
}

static double room_field(const session *s, const char *name) {
  return mt_data_number(mt_client_room_field(s->client, name), -1);
}

static void note_stride(session *s, uint32_t id) {
  mt_vec now = drawn(s, id);
  if (s->frames++ > 0)
    s->longest_stride = mt_max(s->longest_stride, mt_vec_distance(now, s->last));
  s->last = now;
}

/* Always at full speed, with a new direction five times a second. */
static void wander(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  note_stride(s, 0);
  if (mt_random_below(&s->random, 29) != 0)
    return;
  mt_vec move = mt_vec_facing(mt_random_between(&s->random, -M_PI, M_PI), 0);
  mt_vec angles = mt_scene_random_point(&s->random, 1.5);
  mt_client_steer(s->client, &(mt_client_controls){{move.x, move.y}, angles.x, angles.y, angles.z});
}

static void come_to_rest(session *s) {
  s->sim->on_frame = NULL;
  mt_client_steer(s->client, &(mt_client_controls){0});
  mt_netsim_run(s->sim, 2);
  assert_near(mt_vec_distance(drawn(s, 0), true_position(s)), 0, 0.002);
}

TEST(a_freely_moving_player_is_corrected_on_under_one_percent_of_ticks) {
  const rules cases[] = {{30, "walk", "tick", 8},
                         {60, "walk", "tick", 8},
                         {75, "fly", "tick", 45},
                         {120, "walk", "tick", 8},
                         {20, "client", "tick", 8}};
  for (size_t i = 0; i < MT_COUNT(cases); i++) {
    session s;
    begin(&s, cases[i], 250);
    s.sim->on_frame = wander;
    mt_netsim_run(s.sim, 120);
    mt_client_status status = mt_client_status_of(s.client);
    double share = (double)status.corrections / (120.0 * cases[i].tick_rate);
    print_message("%s at %d Hz: corrected on %.2f%% of ticks; input delay %.0f ms\n",
                  cases[i].mover, cases[i].tick_rate, 100 * share, 1000 * status.input_delay);
    assert_true(share < 0.01);
    /* No correction shows as a jump. */
    assert_true(s.longest_stride < 2.0 * cases[i].speed / 144);
    come_to_rest(&s);
    end(&s);
  }
}

/* Four times a second, it aims at the centre of the target as drawn and fires. In all other frames
 * it looks away, so a shot that gets the aim of any other moment misses. */
static void flick_and_shoot(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  note_stride(s, TARGET);
  bool firing = s->frames % 36 == 0;
  mt_vec aim = mt_vec_subtract(drawn(s, TARGET), drawn(s, 0));
  double strafe = s->style == ON_THE_RUN ? (s->frames / 100 % 2 ? 1 : -1) : 0;
  mt_client_steer(s->client,
                  &(mt_client_controls){{0, strafe}, .yaw = firing ? atan2(aim.y, aim.x) : M_PI});
  if (s->style == BY_FIELD)
    mt_client_set_input(s->client, "trigger", firing);
  else if (firing)
    assert_true(mt_client_send(s->client, "fire", NULL));
}

static double hit_rate(int tick_rate, uint32_t rewind_ms, shooting style) {
  session s;
  begin(&s, (rules){tick_rate, "walk", "tick", 8}, rewind_ms);
  s.style = style;
  s.sim->on_frame = flick_and_shoot;
  mt_netsim_run(s.sim, 150.1);
  come_to_rest(&s);
  assert_near(room_field(&s, "shots"), 600, 0);
  assert_true(s.longest_stride < 2.5 * 8 / 144); /* a wrong guess never shows as a jump */
  double rate = room_field(&s, "hits") / 600;
  end(&s);
  return rate;
}

TEST(shots_at_a_strafing_target_as_drawn_hit_it) {
  const int tick_rates[] = {30, 60, 75};
  for (size_t i = 0; i < MT_COUNT(tick_rates); i++) {
    double rates[STYLES], without = hit_rate(tick_rates[i], 0, BY_PACKET);
    for (shooting style = BY_PACKET; style < STYLES; style++)
      rates[style] = hit_rate(tick_rates[i], mt_limits_defaults().rewind_ms, style);
    print_message("%d Hz: %.1f%% hit by packet, %.1f%% on the run, %.1f%% by field; %.1f%% with "
                  "rewind off\n",
                  tick_rates[i], 100 * rates[BY_PACKET], 100 * rates[ON_THE_RUN],
                  100 * rates[BY_FIELD], 100 * without);
    assert_true(rates[BY_PACKET] >= 0.99 && rates[BY_FIELD] >= 0.99);
    assert_true(rates[ON_THE_RUN] >= 0.99);
    assert_true(without < 0.25);
  }
}

static double mean_input_delay(session *s) {
  double sum = 0;
  for (int second = 0; second < 60; second++) {
    mt_netsim_run(s->sim, 1);
    sum += mt_client_status_of(s->client).input_delay;
  }
  return sum / 60;
}

TEST(input_delay_does_not_grow_with_a_clock_one_percent_off) {
  const double clocks[] = {1.01, 0.99};
  for (size_t i = 0; i < MT_COUNT(clocks); i++) {
    session s;
    begin(&s, (rules){60, "walk", "tick", 8}, 250);
    s.sim->peers[0].clock_rate = clocks[i];
    s.sim->on_frame = wander;
    double first = mean_input_delay(&s);
    mt_netsim_run(s.sim, 480);
    double last = mean_input_delay(&s);
    print_message("clock at %.2f: input delay %.0f ms in the first minute, %.0f ms in the tenth\n",
                  clocks[i], 1000 * first, 1000 * last);
    assert_near(last, first, 0.005);
    /* A full queue would hold steady too, at 8 ticks and with a correction for each input lost. */
    assert_true(last < 0.150 + 6.0 / 60);
    assert_true(mt_client_status_of(s.client).corrections < 600 * 60 / 100);
    end(&s);
  }
}

static void check_speed(mt_netsim_peer *peer) {
  session *s = peer->sim->context;
  bool reloaded = mt_test_received(&peer->player, "reloaded", NULL) > 0;
  assert_near(mt_vec_length(s->client->core->prediction.motion.velocity), reloaded ? 20 : 8, 0.01);
  s->frames += reloaded;
}

TEST(a_reloaded_speed_reaches_prediction_with_the_next_snapshot) {
  session s;
  begin(&s, (rules){60, "walk", "tick", 8}, 250);
  mt_client_steer(s.client, &(mt_client_controls){.move = {1}});
  mt_netsim_run(s.sim, 1);
  s.sim->on_snapshot = check_speed;
  load(&s, (rules){60, "walk", "tick", 20});
  mt_netsim_run(s.sim, 1);
  assert_true(s.frames > 10);
  s.sim->on_snapshot = NULL;
  come_to_rest(&s);
  end(&s);
}

TEST(a_teleport_is_drawn_at_once_and_a_client_mover_carries_on_from_it) {
  const char *movers[] = {"walk", "client"};
  for (size_t i = 0; i < MT_COUNT(movers); i++) {
    session s;
    begin(&s, (rules){30, movers[i], "tick", 8}, 250);
    mt_client_steer(s.client, &(mt_client_controls){.move = {1}});
    mt_netsim_eval(s.sim, 0, "room:players()[1].avatar:teleport { x = 0, y = 500 }");
    mt_netsim_eval(s.sim, 0, "room.state.target.x = -900");
    for (int ms = 0; ms < 1000; ms++) {
      mt_netsim_run(s.sim, 0.001);
      assert_near(fabs(drawn(&s, 0).y - 250), 250, 0);
      assert_true(drawn(&s, TARGET).x == 15 || drawn(&s, TARGET).x == -900);
    }
    uint64_t corrections = mt_client_status_of(s.client).corrections;
    mt_netsim_run(s.sim, 2);
    assert_in_range(mt_client_status_of(s.client).corrections, corrections, corrections + 1);
    come_to_rest(&s);
    assert_near(drawn(&s, 0).y, 500, 0);
    end(&s);
  }
}

TEST(a_refused_position_is_taken_back) {
  session s;
  begin(&s, (rules){30, "client", "tick", 8}, 250);
  mt_client_place(s.client, (double[]){1, 1, 0});
  come_to_rest(&s);
  assert_at(true_position(&s), 1, 1, 0);
  mt_client_place(s.client, (double[]){300, 1, 0});
  come_to_rest(&s);
  assert_at(true_position(&s), 1, 1, 0);
  assert_int_equal(mt_client_status_of(s.client).corrections, 1);
  end(&s);
}

TEST(a_press_shorter_than_a_tick_arrives_once) {
  session s;
  begin(&s, (rules){30, "walk", "tick", 8}, 250);
  for (int i = 0; i < 100; i++) {
    assert_true(mt_client_set_input(s.client, "jump", 1) &&
                mt_client_set_input(s.client, "jump", 0));
    mt_netsim_run(s.sim, 0.11);
  }
  come_to_rest(&s);
  assert_near(room_field(&s, "jumps"), 100, 0);
  assert_false(mt_client_set_input(s.client, "jumb", 1));
  assert_contains(mt_client_status_of(s.client).error, "did you mean \"jump\"?");
  mt_netsim_destroy(s.sim);
}

TEST(held_inputs_are_sent_only_when_they_change) {
  session s;
  begin(&s, (rules){30, "walk", "on_change", 8}, 250);
  s.sim->peers[0].clock_rate = 1.01;
  const mt_room *room = s.sim->rooms[0].room;
  uint32_t before = mt_room_player_at(room, 0)->input_seq;
  mt_client_steer(s.client, &(mt_client_controls){.move = {1}});
  mt_netsim_run(s.sim, 120);
  assert_int_equal(mt_room_player_at(room, 0)->input_seq, before + 1);
  assert_near(drawn(&s, 0).x, true_position(&s).x, 8 * 0.2);
  s.sim->on_frame = wander;
  mt_netsim_run(s.sim, 10);
  come_to_rest(&s);
  end(&s);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_freely_moving_player_is_corrected_on_under_one_percent_of_ticks),
      cmocka_unit_test(shots_at_a_strafing_target_as_drawn_hit_it),
      cmocka_unit_test(input_delay_does_not_grow_with_a_clock_one_percent_off),
      cmocka_unit_test(a_reloaded_speed_reaches_prediction_with_the_next_snapshot),
      cmocka_unit_test(a_teleport_is_drawn_at_once_and_a_client_mover_carries_on_from_it),
      cmocka_unit_test(a_refused_position_is_taken_back),
      cmocka_unit_test(a_press_shorter_than_a_tick_arrives_once),
      cmocka_unit_test(held_inputs_are_sent_only_when_they_change),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
