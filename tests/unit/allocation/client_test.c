/* Fails each of the client's allocations in turn, through a join, play, a reload and a redirect. It
 * must either say that something went wrong or end with the right world, and must leak nothing. */
#include "failing.h"
#include "support/netsim.h"
#include "support/scene.h"

#include <stdio.h>

static const char YARD[] =
    "game.mode { tick_rate = 20 }\n"
    "game.entity('hero', { mover = 'walk', speed = 9, fields = { title = 'string', %s } })\n"
    "game.entity('shell', { mover = 'ballistic', body = 'none', speed = 5, lifetime = 0.4 })\n"
    "game.input_fields { jump = 'bool', at = 'vec3' }\n"
    "game.room_fields { story = { type = 'string', max = 2000 } }\n"
    "game.packet('wave', { from = 'client', fields = { text = 'string' } })\n"
    "game.map('yard', { walls = { { min = { x = 3, y = -5 }, max = { x = 4, y = 5 } } } })\n"
    "game.on('join', function(player)\n"
    "  player.avatar = room:spawn('hero', { title = 'first' })\n"
    "  room.story = ('long '):rep(300)\n"
    "end)\n"
    "game.every(0.2, function() room:spawn('shell', { y = 20 }) end)\n";

static void record(mt_buffer *transcript) {
  mt_netsim *sim = mt_netsim_create(1);
  const char *more_fields[] = {"", "age = 'u8'"};
  for (size_t i = 0; i < MT_COUNT(more_fields); i++) {
    char lua[sizeof YARD + 16];
    snprintf(lua, sizeof lua, YARD, more_fields[i]);
    mt_netsim_load(sim, 0, lua);
    if (i == 0)
      mt_netsim_join(sim)->transcript = transcript;
    mt_netsim_run(sim, 1.5);
  }
  mt_netsim_destroy(sim);
}

static bool dial(void *context, const char *host, int port) {
  (void)context, (void)host, (void)port;
  return true;
}

static void check_sent(void *context, bool reliable, const void *bytes, size_t size) {
  (void)context, (void)reliable;
  mt_message message;
  assert_true(mt_message_open(mt_bytes_of(bytes, size), MT_UNPACK_MAX_DEPTH, &message, NULL));
}

static void hang_up(void *context) {
  (void)context;
}

static void act(mt_client *client, double now) {
  mt_client_update(client, now);
  if (mt_client_status_of(client).state != MT_CLIENT_PLAYING)
    return;
  mt_client_steer(client, &(mt_client_controls){.move = {1}, .yaw = now});
  mt_client_set_input(client, "jump", 1);
  mt_client_set_input_json(client, "at", "[1, 2, 3]");
  mt_client_send(client, "wave", "{\"text\": \"hello\"}");
}

typedef struct outcome {
  bool complained, asked_again;
  uint64_t snapshots;
  size_t entities, story_size, map_size;
} outcome;

/* Leaves the room for one on another node. True if it got as far as asking for that. */
static bool follow(mt_client *client, mt_bytes redirect, mt_bytes welcome, mt_bytes pong) {
  mt_client_received(client, 4, redirect.data, redirect.size);
  mt_client_update(client, 4);
  mt_client_opened(client, 4);
  mt_client_received(client, 4, welcome.data, welcome.size);
  uint64_t before = mt_client_status_of(client).bytes_out;
  mt_client_received(client, 4, pong.data, pong.size);
  return mt_client_status_of(client).bytes_out > before;
}

static outcome replay(mt_bytes transcript, mt_bytes redirect) {
  mt_client_options options = mt_client_options_defaults();
  options.transport = (mt_client_transport){dial, check_sent, hang_up, NULL};
  mt_client *client = mt_client_create(&options, NULL, 0);
  if (!client)
    return (outcome){.complained = true};
  mt_client_join(client, &(mt_client_request){.room = "0", .data = "{\"hat\": 1}"});
  mt_client_update(client, 0);
  mt_client_opened(client, 0);
  mt_reader reader = mt_reader_of(transcript);
  mt_bytes welcome = {0};
  for (mt_item item; mt_batch_next(&reader, &item);) {
    welcome = welcome.size ? welcome : item.data;
    mt_client_received(client, (double)item.id / 1000, item.data.data, item.data.size);
    act(client, (double)item.id / 1000);
  }
  outcome seen = {.snapshots = mt_client_status_of(client).snapshots,
                  .story_size = mt_client_room_field(client, "story").size,
                  .map_size = mt_client_map(client).size};
  for (mt_client_entity entity; mt_client_entity_at(client, seen.entities, &entity);)
    seen.entities++;
  seen.asked_again = follow(client, redirect, welcome, mt_bytes_of_text("\x91\xa7mt.pong"));
  seen.complained = *mt_client_status_of(client).error;
  mt_client_destroy(client);
  return seen;
}

TEST(a_whole_session) {
  mt_buffer transcript = {0}, redirect = {0};
  record(&transcript);
  mt_scene_pack("['redirect', {'host': '127.0.0.1', 'port': 1, 'room': '1'}]", &redirect);
  const outcome right = replay(mt_buffer_bytes(&transcript), mt_buffer_bytes(&redirect));
  assert_true(!right.complained && right.asked_again && right.snapshots > 30 && right.map_size > 0);
  assert_in_range(right.entities, 2, 4);
  assert_in_range(right.story_size, 1500, 1503);

  size_t live = live_blocks.count;
  long allocation = 0;
  for (bool reached = true; reached; allocation++) {
    for (long failures = 1; failures <= 1000000; failures *= 1000000) {
      fail_from(allocation, failures);
      outcome seen = replay(mt_buffer_bytes(&transcript), mt_buffer_bytes(&redirect));
      reached = stop_failing();
      assert_int_equal(live_blocks.count, live);
      if (!seen.complained &&
          (seen.snapshots != right.snapshots || seen.entities != right.entities ||
           seen.story_size != right.story_size || seen.map_size != right.map_size ||
           !seen.asked_again))
        fail_msg("allocation %ld failed, and the client went wrong in silence", allocation);
    }
  }
  assert_true(allocation > 200);
  mt_buffer_free(&transcript);
  mt_buffer_free(&redirect);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_whole_session),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
