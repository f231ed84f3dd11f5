/* What a client has decoded, against the plain snapshot of the same tick. */
#include "client/client.h"
#include "support/mirror_pack.h"
#include "support/netsim.h"
#include "support/scene.h"
#include "wire/json.h"

#include <stdio.h>

/* Things come and go, move by every means, change their fields and pass out of range. */
static const char BUSY[] =
    "game.mode { tick_rate = %d, snapshot_rate = 20 }\n"
    "game.entity('hero', { mover = 'walk', speed = 9, fields = {\n"
    "  ammo = { type = 'u8', visible = 'owner' }, friend = 'entity' } })\n"
    "game.entity('rat', { mover = 'seek', speed = 3, lifetime = 4, visible = { range = 14 },\n"
    "  fields = { mood = 'float', %s } })\n"
    "game.entity('shell', { mover = 'ballistic', gravity = 9, body = 'none', lifetime = 2 })\n"
    "game.player_fields { score = 'i32' }\n"
    "game.room_fields { log = { type = 'string', list = true, max = 4 } }\n"
    "game.map('yard', { walls = { { min = { x = 3, y = -5 }, max = { x = 4, y = 5 } } } })\n"
    "game.on('join', function(player) player.avatar = room:spawn('hero', {}) end)\n"
    "game.every(0.2, function()\n"
    "  for _, player in ipairs(room:players()) do\n"
    "    local hero, x = player.avatar, math.random() * 40 - 20\n"
    "    local rat = room:spawn('rat', { x = x, y = hero.y + 9, mood = math.random() })\n"
    "    rat.target, hero.friend, hero.ammo = hero, rat, math.random(200)\n"
    "    room:spawn('shell', { x = -x, y = 40, vx = x / 3, vz = 9 })\n"
    "    player.score = player.score - 1\n"
    "    room.log = { 'tick', tostring(room.tick) }\n"
    "  end\n"
    "end)\n";

typedef struct tally {
  size_t snapshots, entities, velocities;
} tally;

/* Half a step for a position. An arc adds half a step of velocity for each second since it began.
 */
#define TOLERANCE (2.0 / MT_STEPS_PER_UNIT)

static bool is_velocity(const char *key) {
  return key[0] == 'v' && strlen(key) == 2;
}

static void assert_same(const char *key, json_t *plain, json_t *decoded) {
  if (!decoded)
    fail_msg("the decoded world lacks \"%s\"", key);
  if (json_is_object(plain)) {
    const char *member;
    json_t *value;
    json_object_foreach(decoded, member, value) assert_non_null(json_object_get(plain, member));
    json_object_foreach(plain, member, value) if (!is_velocity(member))
        assert_same(member, value, json_object_get(decoded, member));
  } else if (json_is_array(plain)) {
    assert_int_equal(json_array_size(decoded), json_array_size(plain));
    for (size_t i = 0; i < json_array_size(plain); i++)
      assert_same(key, json_array_get(plain, i), json_array_get(decoded, i));
  } else if (json_is_number(plain)) {
    double difference = json_number_value(decoded) - json_number_value(plain);
    if (fabs(strcmp(key, "yaw") == 0 ? remainder(difference, 2 * M_PI) : difference) > TOLERANCE)
      fail_msg("\"%s\" is off by %g", key, difference);
  } else {
    assert_true(json_equal(plain, decoded));
  }
}

/* The delta form has velocities only for what a client carries on: its avatar, and projectiles. */
static size_t compare_velocities(json_t *plain, json_t *decoded, uint32_t avatar) {
  static const char *const KEYS[] = {"vx", "vy", "vz"};
  size_t index, moving = 0;
  json_t *entity;
  json_array_foreach(json_object_get(plain, "entities"), index, entity) {
    if (json_integer_value(json_object_get(entity, "id")) != avatar &&
        strcmp(json_string_value(json_object_get(entity, "kind")), "shell") != 0)
      continue;
    json_t *twin = json_array_get(json_object_get(decoded, "entities"), index);
    for (size_t i = 0; i < MT_COUNT(KEYS); i++)
      assert_same(KEYS[i], json_object_get(entity, KEYS[i]), json_object_get(twin, KEYS[i]));
    moving += json_number_value(json_object_get(entity, "vx")) != 0;
  }
  return moving;
}

static void compare(mt_netsim_peer *peer) {
  const mt_mirror *mirror = &peer->player.client->core->mirror;
  if (mirror->partial)
    return;
  mt_buffer packed = {0};
  mt_mirror_pack(mirror, &packed);
  json_t *decoded = mt_json_of_packed(mt_buffer_bytes(&packed), NULL);
  json_t *plain =
      mt_json_of_packed(mt_buffer_bytes(&peer->plain[mirror->tick % MT_NETSIM_KEPT]), NULL);
  assert_non_null(plain);
  assert_same("snapshot", plain, decoded);
  tally *compared = peer->sim->context;
  compared->velocities += compare_velocities(json_array_get(plain, 1), json_array_get(decoded, 1),
                                             mt_core_avatar(peer->player.client->core));
  compared->snapshots++;
  compared->entities += mirror->entities.count;
  json_decref(plain);
  json_decref(decoded);
  mt_buffer_free(&packed);
}

static void load(mt_netsim *sim, size_t room, int tick_rate, const char *more_fields) {
  char lua[sizeof BUSY + 128];
  snprintf(lua, sizeof lua, BUSY, tick_rate, more_fields);
  mt_netsim_load(sim, room, lua);
}

/* Runs on, and checks that both clients came through whatever was just done to them. */
static void play(mt_netsim *sim, double seconds) {
  const tally *compared = sim->context;
  for (size_t i = 0; i < sim->peer_count; i++)
    mt_client_steer(sim->peers[i].player.client,
                    &(mt_client_controls){{sin((double)sim->now), cos((double)i)}, .yaw = seconds});
  mt_netsim_run(sim, seconds);
  size_t before = compared->snapshots;
  mt_netsim_run(sim, 1);
  assert_in_range(compared->snapshots - before, 25, 42);
}

TEST(the_decoded_world_is_the_plain_one_through_reloads_room_changes_and_resumes) {
  tally compared = {0};
  mt_netsim *sim = mt_netsim_create(1);
  sim->comparing = true;
  sim->on_snapshot = compare;
  sim->context = &compared;
  load(sim, 0, 40, "");
  load(sim, 1, 20, "alias = 'string'");
  mt_netsim_peer *roamer = mt_netsim_join(sim), *dropper = mt_netsim_join(sim);
  for (int round = 1; round <= 3; round++) {
    play(sim, 1);
    load(sim, 0, 60, "age = { type = 'u16', default = 7 }");
    play(sim, 1);
    mt_client_join(roamer->player.client, &(mt_client_request){.room = "1"});
    play(sim, 1);
    assert_string_equal(mt_test_status(&roamer->player).room, "1");
    mt_netsim_cut(dropper);
    load(sim, 0, 40, "zeal = { type = 'vec3', default = { x = 1, y = 2, z = 3 } }");
    mt_client_join(roamer->player.client, &(mt_client_request){.room = "0"});
    play(sim, 6.5);
    assert_int_equal(mt_test_status(&dropper->player).resumes, round);
  }
  assert_true(compared.entities > 15 * compared.snapshots);
  assert_true(compared.velocities > 5 * compared.snapshots);
  mt_netsim_destroy(sim);
}

static void check_arc(mt_netsim_peer *peer) {
  mt_client_entity shell;
  double *frames = peer->sim->context, time = mt_test_status(&peer->player).time;
  if (!mt_client_entity_of(peer->player.client, 1, &shell))
    return;
  double age = time - mt_data_number(mt_client_room_field(peer->player.client, "fired"), NAN);
  assert_near(shell.position[0], 30 * age, 0.01);
  assert_near(shell.position[2], 20 * age - 5 * age * age, 0.01);
  ++*frames;
}

TEST(a_shell_is_drawn_on_its_arc_for_as_long_as_it_flies) {
  double frames = 0;
  mt_netsim *sim = mt_netsim_create(2);
  sim->on_frame = check_arc;
  sim->context = &frames;
  mt_netsim_load(sim, 0,
                 "game.mode { tick_rate = 30, snapshot_rate = 10 }\n"
                 "game.room_fields { fired = 'float' }\n"
                 "game.entity('shell', { mover = 'ballistic', gravity = 10, lifetime = 4 })\n"
                 "game.every(2, function()\n"
                 "  if room.fired > 0 then return end\n"
                 "  room:spawn('shell', { vx = 30, vz = 20 })\n"
                 "  room.fired = room.time\n"
                 "end)");
  mt_netsim_join(sim);
  mt_netsim_run(sim, 8);
  assert_near(frames / 144, 4, 0.2);
  mt_netsim_destroy(sim);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_decoded_world_is_the_plain_one_through_reloads_room_changes_and_resumes),
      cmocka_unit_test(a_shell_is_drawn_on_its_arc_for_as_long_as_it_flies),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
