/* A thread's share of a load test: many puppets on one network. */
#ifndef MT_CLI_LOAD_SWARM_H
#define MT_CLI_LOAD_SWARM_H

#include "base/array.h"
#include "cli/load/puppet.h"
#include "system/pool.h"

#include <stdatomic.h>
#include <uv.h>

typedef enum mt_load_phase { MT_LOAD_RAMPING, MT_LOAD_MEASURING, MT_LOAD_OVER } mt_load_phase;

/* What all swarms share. Only `phase` changes. */
typedef struct mt_load_plan {
  mt_client_options options;
  mt_client_request request;
  size_t clients, decoding, threads;
  double ramp, actions, began;
  uint64_t seed;
  _Atomic mt_load_phase phase;
} mt_load_plan;

typedef struct mt_load_counts {
  uint64_t snapshots, bytes_in, bytes_out;
} mt_load_counts;

typedef struct mt_swarm_member {
  mt_puppet puppet;
  struct mt_swarm *swarm;
  bool refused;
  mt_load_counts measured; /* until the test is over: the counts at the start of measuring */
  /* Set when the test is over. */
  bool playing;
  char room[64];
  double input_delay;
} mt_swarm_member;

typedef struct mt_load_complaint {
  char code[32], example[256];
  uint64_t count;
} mt_load_complaint;

/* Counts it under its code. Past a few dozen codes, the last takes the rest. */
typedef struct mt_load_complaints {
  mt_load_complaint items[32];
  size_t count;
} mt_load_complaints;

void mt_load_complain(mt_load_complaints *complaints, const char *code, const char *example,
                      uint64_t count);

/* How it is going. */
typedef struct mt_load_gauge {
  size_t playing, failed;
  uint64_t errors, resumes;
  mt_load_counts counts;
  double round_trips; /* summed over those playing */
} mt_load_gauge;

typedef struct mt_swarm {
  mt_task task;
  const mt_load_plan *plan;
  size_t number; /* it has clients number, number + threads, and so on */
  uv_mutex_t lock;
  mt_load_gauge gauge; /* under the lock */

  /* The thread's own, until the pool stops. */
  mt_client_network *network;
  MT_ARRAY(mt_swarm_member) members;
  mt_schema *schema;
  mt_load_complaints complaints;
  MT_ARRAY(double) round_trips; /* of each client, every second while measuring */
  double seconds, cpu_seconds;  /* while measuring */
  double late_seconds;          /* of those, in rounds so long that clients missed their ticks */
} mt_swarm;

/* Give it zeroed, but for `plan` and `number`. It takes a thread of the pool until the plan's phase
 * is MT_LOAD_OVER. After a failure there is nothing to free. */
bool mt_swarm_start(mt_swarm *swarm, mt_pool *pool, mt_error *error);
mt_load_gauge mt_swarm_gauge(mt_swarm *swarm);

/* Once the pool has stopped. */
void mt_swarm_free(mt_swarm *swarm);

#endif
