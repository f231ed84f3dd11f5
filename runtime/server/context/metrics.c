#include "server/context/metrics.h"

#include "base/clock.h"

const double mt_histogram_bounds_ms[MT_HISTOGRAM_BOUNDS] = {0.1, 0.25, 0.5, 1,  2,
                                                            5,   10,   25,  50, 250};

void mt_histogram_add(mt_histogram *histogram, int64_t duration) {
  size_t bucket = 0;
  while (bucket < MT_HISTOGRAM_BOUNDS &&
         (double)duration > mt_histogram_bounds_ms[bucket] * MT_MILLISECOND)
    bucket++;
  histogram->counts[bucket]++;
  histogram->sum += duration;
}

void mt_meter_add_tick(mt_meter *meter, int64_t duration) {
  meter->second.ticks++;
  meter->second.tick_time += duration;
  if (duration > meter->second.longest_tick)
    meter->second.longest_tick = duration;
}

mt_sample mt_meter_sample(const mt_meter *meter, size_t age) {
  if (age >= meter->sample_count || age >= MT_SERIES_SECONDS)
    return (mt_sample){0};
  return meter->samples[(meter->sample_count - 1 - age) % MT_SERIES_SECONDS];
}

void mt_meter_close_second(mt_meter *meter, double seconds, size_t players, double load) {
  double ticks = meter->second.ticks > 0 ? (double)meter->second.ticks : 1;
  meter->samples[meter->sample_count++ % MT_SERIES_SECONDS] = (mt_sample){
      .tick_ms = (float)((double)meter->second.tick_time / ticks / MT_MILLISECOND),
      .tick_max_ms = (float)((double)meter->second.longest_tick / MT_MILLISECOND),
      .bytes_in = (float)((double)meter->second.bytes_in / seconds),
      .bytes_out = (float)((double)meter->second.bytes_out / seconds),
      .players = (float)players,
      .load = (float)load,
  };
  memset(&meter->second, 0, sizeof meter->second);
}
