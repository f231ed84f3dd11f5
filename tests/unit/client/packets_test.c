/* Packets are repeated to beat a loss, yet each arrives once and in its turn. */
#include "support/netsim.h"

#include <stdio.h>

static const char COUNTER[] =
    "game.mode { tick_rate = 30, input = '%s' }\n"
    "game.room_fields { count = 'u32', spare%d = 'u8' }\n"
    "game.packet('count', { from = 'client', fields = { n = 'u32', pad = 'string' } })\n"
    "game.on_packet('count', function(_, packet)\n"
    "  assert(packet.n == room.count + 1, packet.n .. ' came after ' .. room.count)\n"
    "  room.count = packet.n\n"
    "end)\n";

static void load(mt_netsim *sim, size_t room, const char *input, int version) {
  char lua[sizeof COUNTER + 32];
  snprintf(lua, sizeof lua, COUNTER, input, version);
  mt_netsim_load(sim, room, lua);
}

/* In bursts, with some too large to repeat, and through reloads that start new epochs. */
static void count_up(mt_netsim *sim, size_t room, const char *input) {
  mt_client *client = sim->peers[0].player.client;
  mt_random random = {room};
  int sent = 0;
  mt_netsim_run(sim, 5);
  for (int round = 1; round <= 300; round++) {
    for (uint64_t burst = 1 + mt_random_below(&random, 6) * (round % 5 == 0); burst > 0; burst--) {
      char json[256];
      snprintf(json, sizeof json, "{\"n\": %d, \"pad\": \"%*s\"}", ++sent,
               mt_random_below(&random, 8) == 0 ? 150 : 0, "");
      assert_true(mt_client_send(client, "count", json));
    }
    mt_netsim_run(sim, mt_random_between(&random, 0.001, 0.1));
    if (round % 40 == 0)
      load(sim, room, input, round);
  }
  mt_netsim_run(sim, 5);
  assert_int_equal(mt_data_number(mt_client_room_field(client, "count"), 0), sent);
}

TEST(packets_arrive_once_and_in_order_at_heavy_loss) {
  const char *inputs[] = {"tick", "on_change"};
  for (size_t i = 0; i < MT_COUNT(inputs); i++) {
    mt_netsim *sim = mt_netsim_create(i + 1);
    sim->link.loss = sim->link.duplicates = 0.25;
    load(sim, 0, inputs[i], 0);
    load(sim, 1, inputs[i], 0);
    mt_client *client = mt_netsim_join(sim)->player.client;
    count_up(sim, 0, inputs[i]);
    mt_client_join(client, &(mt_client_request){.room = "1"});
    count_up(sim, 1, inputs[i]);
    assert_string_equal(mt_client_status_of(client).error, "");
    mt_netsim_destroy(sim);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(packets_arrive_once_and_in_order_at_heavy_loss),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
