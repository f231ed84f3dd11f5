#ifndef MT_TESTS_BENCH_MEDIAN_H
#define MT_TESTS_BENCH_MEDIAN_H

#include <stdlib.h>

static int by_size(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the samples. */
static double median_of(double *samples, size_t count) {
  qsort(samples, count, sizeof *samples, by_size);
  return samples[count / 2];
}

#endif
