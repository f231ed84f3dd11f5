/* A thread's share of a load test: many players on one network. */
#ifndef MT_CLI_LOAD_GROUP_H
#define MT_CLI_LOAD_GROUP_H

#include "base/array.h"
#include "cli/load/player.h"
#include "system/pool.h"

#include <stdatomic.h>
#include <uv.h>

typedef enum mt_load_phase { MT_LOAD_RAMPING, MT_LOAD_MEASURING, MT_LOAD_OVER } mt_load_phase;

/* What all groups share. Only `phase` changes. */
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

typedef struct mt_load_member {
  mt_load_player player;
  struct mt_load_group *group;
  bool refused;
  mt_load_counts measured; /* until the test is over: the counts at the start of measuring */
  /* Set when the test is over. */
  bool playing;
  char room[64];
  double input_delay;
} mt_load_member;

typedef struct mt_load_problem {
  char code[32], example[256];
  uint64_t count;
} mt_load_problem;

/* Counts it under its code. Past a few dozen codes, the last takes the rest. */
typedef struct mt_load_problems {
  mt_load_problem items[32];
  size_t count;
} mt_load_problems;

void mt_load_note_problem(mt_load_problems *problems, const char *code, const char *example,
                          uint64_t count);

/* How it is going. */
typedef struct mt_load_stats {
  size_t playing, failed;
  uint64_t errors, resumes;
  mt_load_counts counts;
  double round_trips; /* summed over those playing */
} mt_load_stats;

typedef struct mt_load_group {
  mt_task task;
  const mt_load_plan *plan;
  size_t number; /* it has clients number, number + threads, and so on */
  uv_mutex_t lock;
  mt_load_stats stats; /* under the lock */

  /* The thread's own, until the pool stops. */
  mt_client_network *network;
  MT_ARRAY(mt_load_member) members;
  mt_schema *schema;
  mt_load_problems problems;
  MT_ARRAY(double) round_trips; /* of each client, every second while measuring */
  double seconds, cpu_seconds;  /* while measuring */
  double late_seconds;          /* of those, in rounds so long that clients missed their ticks */
} mt_load_group;

/* Give it zeroed, but for `plan` and `number`. It takes a thread of the pool until the plan's phase
 * is MT_LOAD_OVER. After a failure there is nothing to free. */
bool mt_load_group_start(mt_load_group *group, mt_pool *pool, mt_error *error);
mt_load_stats mt_load_group_stats(mt_load_group *group);

/* Once the pool has stopped. */
void mt_load_group_free(mt_load_group *group);

#endif
