/* Many simulations at once: every combination of some settings' values, each under several seeds,
 * summed up as means and standard deviations. */
#ifndef MT_CLI_TOOLS_SWEEP_H
#define MT_CLI_TOOLS_SWEEP_H

#include "cli/tools/simulation.h"

typedef struct mt_sweep_axis {
  const char *name; /* of the setting; the schema's */
  mt_buffer values; /* a batch: each in MessagePack */
  size_t count;
} mt_sweep_axis;

/* One figure of a match, over the runs of one combination. */
typedef struct mt_sweep_figure {
  size_t combination, column;
  double sum, sum_of_squares, runs;
} mt_sweep_figure;

typedef struct mt_sweep_column {
  char name[256];
  bool is_share; /* 1 in a run where a field has a certain text, and 0 in any other */
} mt_sweep_column;

/* Start from all zeroes, and set the first three. */
typedef struct mt_sweep {
  mt_simulation_plan plan; /* its seed is the first of `runs` */
  size_t runs;
  const char *group_by; /* a field of players, which the plan must report; or NULL */
  MT_ARRAY(mt_sweep_axis) axes;
  MT_ARRAY(mt_sweep_column) columns;
  MT_ARRAY(mt_sweep_figure) figures;
  mt_error_list script_errors;
} mt_sweep;

/* From `name=1,2,3`. Checks each value against the plan's bundle. */
bool mt_sweep_add_axis(mt_sweep *sweep, const char *text, mt_error *error);

size_t mt_sweep_combinations(const mt_sweep *sweep);

/* Appends a map of one combination's settings. */
void mt_sweep_pack_settings(const mt_sweep *sweep, size_t combination, mt_buffer *out);

/* Shows its progress if standard error is a terminal. */
bool mt_sweep_run(mt_sweep *sweep, mt_error *error);

void mt_sweep_print(const mt_sweep *sweep);
void mt_sweep_append_csv(const mt_sweep *sweep, mt_buffer *out);
void mt_sweep_pack(const mt_sweep *sweep, mt_buffer *out); /* a list, by combination */
void mt_sweep_free(mt_sweep *sweep);

#endif
