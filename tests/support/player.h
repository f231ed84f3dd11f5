/* C clients on real loopback sockets, for end-to-end tests. */
#ifndef MT_TESTS_SUPPORT_PLAYER_H
#define MT_TESTS_SUPPORT_PLAYER_H

#include "base/buffer.h"
#include "moontick_client.h"
#include "support/test.h"

/* A client, and all the messages that it has been given. */
typedef struct mt_test_player {
  mt_client *client;
  mt_buffer inbox; /* for each message, its name and its fields, both sized */
} mt_test_player;

/* Polls every client of the network until the condition holds. Fails the test after a minute. */
#define mt_test_until(party, condition)                        \
  for (double deadline_ = mt_client_now() + 60; !(condition);) \
  mt_test_party_poll(party, deadline_, #condition, __FILE__, __LINE__)

enum { MT_TEST_PARTY_SIZE = 16 };

/* Players who are polled together. All zeroes is an empty one. */
typedef struct mt_test_party {
  mt_client_network *network;
  mt_test_player players[MT_TEST_PARTY_SIZE];
  size_t count;
} mt_test_party;

/* Sets the options' network and message handler, and creates the client. */
mt_test_player *mt_test_party_add(mt_test_party *party, mt_client_options options);

/* Connects to 127.0.0.1 over ENet, joins the mode, and waits for a first snapshot. */
mt_test_player *mt_test_party_join(mt_test_party *party, int port, const char *name,
                                   const char *mode);

void mt_test_party_poll(mt_test_party *party, double deadline, const char *awaited,
                        const char *file, int line);
void mt_test_party_free(mt_test_party *party);

/* An `on_message` handler whose context is an mt_test_player. */
void mt_test_player_keep(void *context, const char *name, mt_data fields);

/* How many messages of that name it has had, and the fields of the last; `last` may be NULL. */
size_t mt_test_received(const mt_test_player *player, const char *name, mt_data *last);

static inline mt_client_status mt_test_status(const mt_test_player *player) {
  return mt_client_status_of(player->client);
}

#endif
