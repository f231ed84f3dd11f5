/* One client of a load test. It plays any mode from its schema alone: it wanders, holds the mode's
 * buttons now and then, and sends its packets with made-up fields. */
#ifndef MT_CLI_LOAD_PLAYER_H
#define MT_CLI_LOAD_PLAYER_H

#include "base/random.h"
#include "moontick_client.h"
#include "wire/schema.h"

typedef struct mt_load_player {
  mt_client *client;
  mt_random random;
  double turn_at, act_at;
  mt_client_controls controls;
} mt_load_player;

/* `actions` is how many packets to send a second. */
void mt_load_player_play(mt_load_player *player, const mt_schema *schema, double actions,
                         double now);

#endif
