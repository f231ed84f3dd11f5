#include "base/maths.h"
#include "base/maths/pair.h"

#include <stdbool.h>

static const pair RIGHT_ANGLE = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};

/* Below this, sin x and tan x round to x. */
#define TINY 0x1p-27

/* So many right angles, and a rest of at most half of one. */
typedef struct angle {
  unsigned quarters;
  pair rest;
} angle;

/* The 32 bits of 2/pi from the one that is worth 2^-place. */
static uint64_t bits_of_two_over_pi(int place) {
  static const uint32_t words[] = {
      0,          0,          0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599,
      0x3c439041, 0xfe5163ab, 0xdebbc561, 0xb7246e3a, 0x424dd2e0, 0x06492eea, 0x09d1921c,
      0xfe1deb1c, 0xb129a73e, 0xe88235f5, 0x2ebb4484, 0xe99c7026, 0xb45f7e41, 0x3991d639,
      0x835339f4, 0x9c845f8b, 0xbdf9283b, 0x1ff897ff, 0xde05980f, 0xef2f118b, 0x5a0a6d1f,
      0x6d367ecf, 0x27cb09b7, 0x4f463f66, 0x9e5fea2d, 0x7527bac7, 0xebe5f17b, 0x3d0739f7,
      0x8a5292ea, 0x6bfb5fb1, 0x1f8d5d08, 0x56033046, 0xfc7b6bab, 0xf0cfbc20};
  int at = place + 63;
  uint64_t both = (uint64_t)words[at / 32] << 32 | words[at / 32 + 1];
  return both << at % 32 >> 32;
}

/* Payne and Hanek's method: x * 2/pi in fixed point, from only those bits of 2/pi that bear on the
 * last two bits of the whole part and on the fraction. */
static angle reduce_large(double x) {
  enum { WORDS = 6 };
  uint64_t digits = bits_of(x) << 12 >> 12 | UINT64_C(1) << 52;
  int first = exponent_of(x) - 53;
  uint32_t product[WORDS] = {0}; /* lowest first, with the point after the top two bits */
  for (int half = 0; half < 2; half++) {
    uint64_t factor = (uint32_t)(digits >> 32 * half), carry = 0;
    for (int i = 0; i + half < WORDS; i++) {
      carry += factor * bits_of_two_over_pi(first + 32 * (WORDS - 1 - i)) + product[i + half];
      product[i + half] = (uint32_t)carry;
      carry >>= 32;
    }
  }
  uint64_t top = product[WORDS - 1], quarters = (top + (1u << 29)) >> 30;
  pair fraction = pair_of((double)top * 0x1p-30 - (double)quarters);
  for (int i = 1; i < WORDS; i++)
    fraction = pair_add(fraction, pair_of(product[WORDS - 1 - i] * two_to(-30 - 32 * i)));
  return (angle){(unsigned)quarters, pair_multiply(fraction, RIGHT_ANGLE)};
}

/* For a finite x that is not negative. */
static inline angle reduce(double x) {
  if (x <= RIGHT_ANGLE.high / 2)
    return (angle){0, pair_of(x)};
  if (x > 0x1p20)
    return reduce_large(x);
  /* A right angle in three parts. The first two are short, so that their products are exact. */
  double quarters = nearest_whole(x * (1 / RIGHT_ANGLE.high));
  pair rest = exact_sum(x - quarters * 0x1.921fb544p+0, -quarters * 0x1.0b4611a6p-34);
  if (fabs(rest.high) < 0x1p-30)
    return reduce_large(x); /* too many of the bits have cancelled */
  return (angle){(unsigned)quarters,
                 ordered_sum(rest.high, rest.low - quarters * 0x1.3198a2e037073p-69)};
}

/* sin x = x - x^3/3! + x^5 * this */
static inline double sine_tail(double square) {
  static const double terms[] = {
      1 / 120.0,        -1 / 5040.0,          1 / 362880.0,         -1 / 39916800.0,
      1 / 6227020800.0, -1 / 1307674368000.0, 1 / 355687428096000.0};
  return polynomial(square, terms, MT_COUNT(terms));
}

static inline pair small_sine(pair x) {
  pair square = exact_product(x.high, x.high);
  double cube = square.high * x.high;
  double small = cube * square.high * sine_tail(square.high) +
                 (x.low * (1 - square.high / 2) - square.low * x.high / 6);
  pair large = ordered_sum(x.high, -cube / 6);
  return ordered_sum(large.high, large.low + small);
}

static inline pair small_cosine(pair x) {
  static const double terms[] = {
      1 / 24.0,        -1 / 720.0,         1 / 40320.0,          -1 / 3628800.0,
      1 / 479001600.0, -1 / 87178291200.0, 1 / 20922789888000.0, -1 / 6402373705728000.0};
  pair square = exact_product(x.high, x.high);
  double small = square.high * square.high * polynomial(square.high, terms, MT_COUNT(terms)) -
                 (square.low / 2 + x.high * x.low);
  pair large = ordered_sum(1, -square.high / 2);
  return ordered_sum(large.high, large.low + small);
}

static inline pair sine(unsigned quarters, pair rest) {
  pair value = quarters & 1 ? small_cosine(rest) : small_sine(rest);
  return quarters & 2 ? pair_negate(value) : value;
}

double mt_sin(double x) {
  if (fabs(x) < TINY || !isfinite(x))
    return isinf(x) ? NAN : x;
  angle turn = reduce(fabs(x));
  return sine(turn.quarters + (x < 0 ? 2 : 0), turn.rest).high;
}

double mt_cos(double x) {
  if (!isfinite(x))
    return NAN;
  angle turn = reduce(fabs(x));
  return sine(turn.quarters + 1, turn.rest).high;
}

double mt_tan(double x) {
  if (fabs(x) < TINY || !isfinite(x))
    return isinf(x) ? NAN : x;
  angle turn = reduce(fabs(x));
  pair rise = sine(turn.quarters + (x < 0 ? 2 : 0), turn.rest);
  return pair_divide(rise, sine(turn.quarters + 1, turn.rest)).high;
}

/* For 0 <= rise <= run: the angle of the nearest eighth, plus that of the slope left over. */
static pair shallow_angle(pair rise, pair run) {
  static const pair of_eighths[] = {{0, 0},
                                    {0x1.fd5ba9aac2f6ep-4, -0x1.cd37686760c17p-59},
                                    {0x1.f5b75f92c80ddp-3, 0x1.8ab6e3cf7afbdp-57},
                                    {0x1.6f61941e4def1p-2, -0x1.c63aae6f6e918p-56},
                                    {0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56},
                                    {0x1.1e00babdefeb4p-1, -0x1.928df287a668fp-58},
                                    {0x1.4978fa3269ee1p-1, 0x1.2419a87f2a458p-56},
                                    {0x1.700a7c5784634p-1, -0x1.8c34d25aadef6p-56},
                                    {0x1.921fb54442d18p-1, 0x1.1a62633145c07p-55}};
  static const double terms[] = {-1 / 3.0,  1 / 5.0,  -1 / 7.0, 1 / 9.0,
                                 -1 / 11.0, 1 / 13.0, -1 / 15.0};
  double eighths = nearest_whole(8 * rise.high / run.high);
  pair near = pair_of(eighths / 8);
  pair slope = pair_divide(pair_subtract(rise, pair_multiply(near, run)),
                           pair_add(run, pair_multiply(near, rise)));
  double square = slope.high * slope.high;
  slope.low += slope.high * square * polynomial(square, terms, MT_COUNT(terms));
  return pair_add(of_eighths[(int)eighths], slope);
}

/* Of the point that is `run` to the left or the right, and `rise` up. Neither is negative. */
static double angle_to(pair rise, pair run, bool left) {
  pair result = rise.high > run.high ? pair_subtract(RIGHT_ANGLE, shallow_angle(run, rise))
                                     : shallow_angle(rise, run);
  return (left ? pair_subtract(pair_scale(RIGHT_ANGLE, 2), result) : result).high;
}

double mt_atan2(double y, double x) {
  if (isnan(x) || isnan(y))
    return NAN;
  double rise = fabs(y), run = rise == 0 ? 1 : fabs(x);
  bool left = signbit(x);
  if (isinf(rise) || isinf(run)) {
    rise = isinf(rise) ? 1 : 0;
    run = isinf(run) ? 1 : 0;
  }
  if (!left && rise < run * TINY)
    return copysign(rise / run, y);
  /* Only the ratio counts, and near 1 no product can overflow. */
  int scale = -exponent_of(rise > run ? rise : run);
  return copysign(
      angle_to(pair_of(times_two_to(rise, scale)), pair_of(times_two_to(run, scale)), left), y);
}

/* sqrt(1 - x^2) */
static pair other_side(double x) {
  pair square = pair_multiply(exact_sum(1, -x), exact_sum(1, x));
  double root = sqrt(square.high);
  if (root == 0)
    return pair_of(0);
  return ordered_sum(root, pair_subtract(square, exact_product(root, root)).high / (2 * root));
}

double mt_asin(double x) {
  if (fabs(x) < TINY)
    return x;
  return fabs(x) <= 1 ? copysign(angle_to(pair_of(fabs(x)), other_side(x), false), x) : NAN;
}

double mt_acos(double x) {
  return fabs(x) <= 1 ? angle_to(other_side(x), pair_of(fabs(x)), x < 0) : NAN;
}
