/* One match of bots, stepped as fast as the CPU allows. */
#ifndef MT_CLI_TOOLS_SIMULATION_H
#define MT_CLI_TOOLS_SIMULATION_H

#include "cli/tools/error_list.h"
#include "cli/tools/scores.h"

typedef struct mt_simulation_plan {
  mt_bundle *bundle;
  mt_bytes settings;
  uint64_t seed;
  uint64_t ticks;         /* 0 to go by `seconds` */
  double seconds;         /* of room time */
  int64_t bots;           /* below 0, as many as fit */
  uint64_t reload_every;  /* ticks; 0 for never */
  const char *record;     /* a path, or NULL */
  mt_buffer *recording;   /* gets the same, or is NULL */
  const mt_names *fields; /* to report beside the scored ones */
  bool profile, log;
} mt_simulation_plan;

/* All zeroes before it is run. */
typedef struct mt_simulation {
  mt_room_status status; /* at the end */
  uint64_t hash;
  int64_t nanoseconds;
  mt_scores scores;
  mt_error_list script_errors;
  MT_ARRAY(mt_handler_profile) profile; /* the slowest first */
  mt_room *room;                        /* kept for the profile, whose strings are its own */
} mt_simulation;

/* False if the match can't begin, be reloaded or be saved. Script errors are only counted. */
bool mt_simulation_run(mt_simulation *simulation, const mt_simulation_plan *plan, mt_error *error);
void mt_simulation_free(mt_simulation *simulation);

/* Prints the log lines among a step's effects on standard error. */
void mt_simulation_print_log(const mt_room *room, mt_bytes effects);

#endif
