/* What the server measures: running totals for Prometheus, and each second's share for plots. */
#ifndef MT_SERVER_CONTEXT_METRICS_H
#define MT_SERVER_CONTEXT_METRICS_H

#include "base/buffer.h"

enum { MT_SERIES_SECONDS = 120, MT_HISTOGRAM_BOUNDS = 10 };

typedef struct mt_sample {
  float tick_ms, tick_max_ms, bytes_in, bytes_out, players, load;
} mt_sample;

/* The server has one, and so has each match. */
typedef struct mt_meter {
  struct {
    uint64_t ticks, bytes_in, bytes_out;
    int64_t tick_time, longest_tick, busy;
  } second; /* so far */
  uint64_t skipped;
  mt_sample samples[MT_SERIES_SECONDS]; /* a ring */
  size_t sample_count;                  /* ever taken */
} mt_meter;

extern const double mt_histogram_bounds_ms[MT_HISTOGRAM_BOUNDS];

typedef struct mt_histogram {
  uint64_t counts[MT_HISTOGRAM_BOUNDS + 1];
  int64_t sum;
} mt_histogram;

typedef struct mt_metrics {
  mt_meter meter;
  mt_histogram tick_time, tick_delay, reload_pause;
  uint64_t reloads, reloads_refused, script_errors, overruns, refusals, rooms_opened;
  int64_t started, sampled, io_cpu; /* the last two as of the latest sample */
  uint64_t bytes_in, bytes_out;     /* likewise */
} mt_metrics;

void mt_histogram_add(mt_histogram *histogram, int64_t duration);
void mt_meter_add_tick(mt_meter *meter, int64_t duration);

/* The sample of `age` seconds before the latest; zeroes if there is none. */
mt_sample mt_meter_sample(const mt_meter *meter, size_t age);

/* Adds a sample of what was counted in the last `seconds`, and starts again. */
void mt_meter_close_second(mt_meter *meter, double seconds, size_t players, double load);

#endif
