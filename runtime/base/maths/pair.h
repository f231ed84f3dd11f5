/* What the functions of base/maths.h are made of. IEEE 754 fixes every bit of +, -, *, / and sqrt,
 * so they use nothing else. Each shrinks its argument to a small range and sums a Taylor series
 * there, with the leading terms held as pairs, which have twice a double's precision. */
#ifndef MT_BASE_MATHS_PAIR_H
#define MT_BASE_MATHS_PAIR_H

#include <float.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

#include "base/array.h"

#if FLT_EVAL_METHOD == 2 || defined(__FAST_MATH__)
#error "Doubles must round as IEEE 754 says: no -ffast-math, and on x86, -msse2 -mfpmath=sse"
#endif

/* The number high + low, where low is at most half an ulp of high. */
typedef struct pair {
  double high, low;
} pair;

static inline pair pair_of(double a) {
  return (pair){a, 0};
}

static inline pair pair_negate(pair a) {
  return (pair){-a.high, -a.low};
}

/* Exact, where `factor` is a power of two. */
static inline pair pair_scale(pair a, double factor) {
  return (pair){a.high * factor, a.low * factor};
}

static inline pair exact_sum(double a, double b) {
  double sum = a + b, from_b = sum - a;
  return (pair){sum, (a - (sum - from_b)) + (b - from_b)};
}

/* The same in half the steps, for when `larger` is. */
static inline pair ordered_sum(double larger, double smaller) {
  double sum = larger + smaller;
  return (pair){sum, smaller - (sum - larger)};
}

/* Into two halves of 26 bits, whose products are exact. */
static inline pair split(double a) {
  double spread = a * (0x1p27 + 1), high = spread - (spread - a);
  return (pair){high, a - high};
}

static inline pair exact_product(double a, double b) {
  pair x = split(a), y = split(b);
  double product = a * b;
  return (pair){product,
                ((x.high * y.high - product) + x.high * y.low + x.low * y.high) + x.low * y.low};
}

static inline pair pair_add(pair a, pair b) {
  pair sum = exact_sum(a.high, b.high);
  return ordered_sum(sum.high, sum.low + (a.low + b.low));
}

static inline pair pair_subtract(pair a, pair b) {
  return pair_add(a, pair_negate(b));
}

static inline pair pair_multiply(pair a, pair b) {
  pair product = exact_product(a.high, b.high);
  return ordered_sum(product.high, product.low + (a.high * b.low + a.low * b.high));
}

static inline pair pair_divide(pair a, pair b) {
  double quotient = a.high / b.high;
  pair back = exact_product(quotient, b.high);
  return ordered_sum(quotient,
                     ((a.high - back.high) - back.low + a.low - quotient * b.low) / b.high);
}

static inline uint64_t bits_of(double a) {
  uint64_t bits;
  memcpy(&bits, &a, sizeof bits);
  return bits;
}

/* Of a normal number: the n for which 2^n <= |a| < 2^(n+1). */
static inline int exponent_of(double a) {
  return (int)(bits_of(a) >> 52 & 0x7ff) - 1023;
}

/* For n from -1022 to 1023. */
static inline double two_to(int n) {
  uint64_t bits = (uint64_t)(n + 1023) << 52;
  double power;
  memcpy(&power, &bits, sizeof power);
  return power;
}

/* For twice that range. */
static inline double times_two_to(double a, int n) {
  return a * two_to(n / 2) * two_to(n - n / 2);
}

/* For |a| < 2^51. */
static inline double nearest_whole(double a) {
  return (a + 0x1.8p52) - 0x1.8p52;
}

/* terms[0] + terms[1] x + terms[2] x^2 + ... */
static inline double polynomial(double x, const double *terms, size_t count) {
  double sum = terms[count - 1];
#pragma GCC unroll 16
  for (size_t i = count - 1; i > 0; i--)
    sum = sum * x + terms[i - 1];
  return sum;
}

#endif
