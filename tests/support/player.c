#include "support/player.h"

#include "base/error.h"

void mt_test_player_keep(void *context, const char *name, mt_data fields) {
  mt_test_player *player = context;
  mt_buffer_sized(&player->inbox, mt_bytes_of_text(name));
  mt_buffer_sized(&player->inbox, mt_bytes_of(fields.packed, fields.size));
}

size_t mt_test_received(const mt_test_player *player, const char *name, mt_data *last) {
  size_t count = 0;
  for (mt_reader inbox = mt_reader_of(mt_buffer_bytes(&player->inbox)); mt_reader_more(&inbox);) {
    bool wanted = mt_bytes_is(mt_read_sized(&inbox), name);
    mt_bytes fields = mt_read_sized(&inbox);
    count += wanted;
    if (wanted && last)
      *last = (mt_data){.packed = fields.data, .size = fields.size};
  }
  return count;
}

mt_test_player *mt_test_party_add(mt_test_party *party, mt_client_options options) {
  mt_error error;
  assert_true(party->count < MT_TEST_PARTY_SIZE);
  if (!party->network)
    assert_ok(party->network = mt_client_network_create(error.text, sizeof error.text), error);
  mt_test_player *player = &party->players[party->count++];
  options.network = party->network;
  options.on_message = mt_test_player_keep;
  options.context = player;
  assert_ok(player->client = mt_client_create(&options, error.text, sizeof error.text), error);
  return player;
}

mt_test_player *mt_test_party_join(mt_test_party *party, int port, const char *name,
                                   const char *mode) {
  mt_client_options options = mt_client_options_defaults();
  options.port = port;
  options.name = name;
  mt_test_player *player = mt_test_party_add(party, options);
  assert_true(mt_client_join(player->client, &(mt_client_request){.mode = mode}));
  mt_test_until(party, mt_test_status(player).snapshots > 0 || *mt_test_status(player).error);
  assert_string_equal(mt_test_status(player).error, "");
  return player;
}

void mt_test_party_poll(mt_test_party *party, double deadline, const char *awaited,
                        const char *file, int line) {
  if (mt_client_now() > deadline) {
    print_error("gave up waiting until %s\n", awaited);
    _fail(file, line);
  }
  mt_client_network_wait(party->network, 0.004);
  for (size_t i = 0; i < party->count; i++)
    if (party->players[i].client)
      mt_client_update(party->players[i].client, mt_client_now());
}

void mt_test_party_free(mt_test_party *party) {
  for (size_t i = 0; i < party->count; i++) {
    mt_client_destroy(party->players[i].client);
    mt_buffer_free(&party->players[i].inbox);
  }
  mt_client_network_destroy(party->network);
  *party = (mt_test_party){0};
}
