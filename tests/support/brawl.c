#include "support/brawl.h"

#include "base/random.h"
#include "system/file.h"

const char *mt_brawl_source(mt_play *play, int damage) {
  mt_buffer_clear(&play->text);
  assert_ok(
      mt_file_read(MT_SOURCE_DIR "/tests/support/brawl.lua", 1 << 20, &play->text, &play->error),
      play->error);
  const char *source = mt_buffer_text(&play->text);
  strstr(source, "damage = 3")[strlen("damage = ")] = (char)('0' + damage);
  return source;
}

void mt_brawl_events(mt_play *play, uint32_t tick) {
  mt_random *random = &(mt_random){tick};
  if (tick == 1)
    mt_play_event(play, MT_EVENT_KEEP_BOTS, 3, NULL);
  for (uint32_t id = 1; id <= 4; id++) {
    uint64_t roll = mt_random_below(random, 200);
    if (roll < 10)
      mt_play_json(play, MT_EVENT_JOIN, id, "{'name': 'p', 'profile': {'wins': 1}}");
    else if (roll < 14)
      mt_play_event(play,
                    roll == 10   ? MT_EVENT_LEAVE
                    : roll == 11 ? MT_EVENT_DISCONNECT
                                 : MT_EVENT_RECONNECT,
                    id, "left");
    for (uint32_t burst = mt_random_below(random, 6) ? 0 : 5; burst > 0; burst--) {
      mt_input input = {
          .seq = tick * 8 - burst,
          .given = MT_INPUT_YAW | MT_INPUT_VIEW_TICK,
          .move = {mt_random_between(random, -1, 1), mt_random_between(random, -1, 1)},
          .yaw = mt_random_between(random, -3, 3),
          .view_tick = tick - 3.5};
      mt_play_input(play, id, input, burst == 2 ? "{'throw': true}" : NULL);
      mt_play_json(play, MT_EVENT_PACKET, id, "['fire']");
    }
  }
}

void mt_brawl(mt_play *play, uint32_t first_tick, uint32_t last_tick) {
  for (uint32_t tick = first_tick; tick <= last_tick; tick++) {
    mt_brawl_events(play, tick);
    mt_play_step(play, 1);
  }
}
