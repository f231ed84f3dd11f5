/* One client of a load test. It plays any mode from its schema alone: it wanders, holds the mode's
 * buttons now and then, and sends its packets with made-up fields. */
#ifndef MT_CLI_LOAD_PUPPET_H
#define MT_CLI_LOAD_PUPPET_H

#include "base/random.h"
#include "moontick_client.h"
#include "wire/schema.h"

typedef struct mt_puppet {
  mt_client *client;
  mt_random random;
  double turn_at, act_at;
  mt_client_controls controls;
} mt_puppet;

/* `actions` is how many packets to send a second. */
void mt_puppet_play(mt_puppet *puppet, const mt_schema *schema, double actions, double now);

#endif
