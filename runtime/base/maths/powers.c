#include "base/maths.h"
#include "base/maths/pair.h"

#include <stdbool.h>

/* ln 2 in two parts. The first is short, so that its product with an exponent is exact. */
#define LN_2_HIGH 0x1.62e42fefa2p-1
#define LN_2_LOW 0x1.9ef35793c7673p-41

/* Past this, e^x is infinite or 0. */
#define LARGEST_EXPONENT 750

static const pair ONE = {1, 0}, THIRD = {0x1.5555555555555p-2, 0x1.5555555555555p-56},
                  FIFTH = {0x1.999999999999ap-3, -0x1.999999999999ap-57};

/* (1 + excess) * 2^twos */
typedef struct power {
  pair excess;
  int twos;
} power;

static power e_to(pair x) {
  static const double terms[] = {1 / 6.0,         1 / 24.0,         1 / 120.0,
                                 1 / 720.0,       1 / 5040.0,       1 / 40320.0,
                                 1 / 362880.0,    1 / 3628800.0,    1 / 39916800.0,
                                 1 / 479001600.0, 1 / 6227020800.0, 1 / 87178291200.0};
  double twos = nearest_whole(x.high * (1 / LN_2_HIGH));
  pair rest = exact_sum(x.high - twos * LN_2_HIGH, x.low - twos * LN_2_LOW);
  pair square = exact_product(rest.high, rest.high);
  pair large = ordered_sum(rest.high, square.high / 2);
  double small = square.high * rest.high * polynomial(rest.high, terms, MT_COUNT(terms)) +
                 (square.low / 2 + rest.low * (1 + large.high));
  return (power){ordered_sum(large.high, large.low + small), (int)twos};
}

static double value_of(power it) {
  return times_two_to(pair_add(ONE, it.excess).high, it.twos);
}

double mt_exp(double x) {
  if (fabs(x) <= LARGEST_EXPONENT)
    return value_of(e_to(pair_of(x)));
  return x < 0 ? 0 : x * INFINITY;
}

static bool has_logarithm(double x) {
  return x > 0 && x < INFINITY;
}

static double missing_logarithm(double x) {
  return x == 0 ? -INFINITY : x > 0 ? x : NAN;
}

/* With x = m * 2^twos and s = (m - 1) / (m + 1), ln m = 2 (s + s^3/3 + s^5/5 + ...). This is good
 * to about 70 bits, since mt_pow multiplies its error by up to 750. */
static pair logarithm(double x) {
  static const double terms[] = {1 / 7.0,  1 / 9.0,  1 / 11.0, 1 / 13.0, 1 / 15.0, 1 / 17.0,
                                 1 / 19.0, 1 / 21.0, 1 / 23.0, 1 / 25.0, 1 / 27.0};
  int twos = x < DBL_MIN ? exponent_of(x * 0x1p54) - 54 : exponent_of(x);
  double m = times_two_to(x, -twos);
  if (m * m > 2) {
    m /= 2;
    twos++;
  }
  pair s = pair_divide(pair_of(m - 1), exact_sum(m, 1)), square = pair_multiply(s, s);
  pair sum =
      pair_add(FIFTH, pair_of(square.high * polynomial(square.high, terms, MT_COUNT(terms))));
  sum = pair_add(THIRD, pair_multiply(square, sum));
  sum = pair_add(s, pair_multiply(pair_multiply(s, square), sum));
  return pair_add(ordered_sum(twos * LN_2_HIGH, twos * LN_2_LOW), pair_scale(sum, 2));
}

double mt_ln(double x) {
  return has_logarithm(x) ? logarithm(x).high : missing_logarithm(x);
}

double mt_log2(double x) {
  static const pair over_ln_2 = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
  return has_logarithm(x) ? pair_multiply(logarithm(x), over_ln_2).high : missing_logarithm(x);
}

double mt_log10(double x) {
  static const pair over_ln_10 = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
  return has_logarithm(x) ? pair_multiply(logarithm(x), over_ln_10).high : missing_logarithm(x);
}

/* For an x that is not negative, and a y that is not 0. */
static double positive_power(double x, double y) {
  if (x == 1)
    return 1;
  if (y == 0.5)
    return sqrt(x);
  if (has_logarithm(x)) {
    pair ln = logarithm(x);
    if (fabs(ln.high * y) <= LARGEST_EXPONENT)
      return value_of(e_to(pair_multiply(ln, pair_of(y))));
  }
  return (x > 1) == (y > 0) ? INFINITY : 0;
}

double mt_pow(double x, double y) {
  if (y == 0 || x == 1)
    return 1;
  if (isnan(x) || isnan(y))
    return NAN;
  if (!signbit(x))
    return positive_power(x, y);
  bool whole = floor(y) == y, odd = whole && floor(y / 2) != y / 2;
  if (!whole && has_logarithm(-x))
    return NAN;
  return odd ? -positive_power(-x, y) : positive_power(-x, y);
}

/* Below the first, sinh x and tanh x round to x. Past the second, e^-x is lost beside e^x. */
#define TINY 0x1p-27
#define LOPSIDED 22

/* e^x - 1, for an x from 0 to twice LOPSIDED. */
static pair growth(double x) {
  power it = e_to(pair_of(x));
  double scale = two_to(it.twos);
  return pair_add(exact_sum(scale, -1), pair_scale(it.excess, scale));
}

/* e^x / 2, which is finite for a little longer than e^x is. */
static double half_exp(double x) {
  if (!(x <= LARGEST_EXPONENT))
    return x * INFINITY;
  power it = e_to(pair_of(x));
  it.twos--;
  return value_of(it);
}

double mt_sinh(double x) {
  if (fabs(x) < TINY)
    return x;
  if (!(fabs(x) < LOPSIDED))
    return copysign(half_exp(fabs(x)), x);
  pair gain = growth(fabs(x));
  return copysign(pair_add(gain, pair_divide(gain, pair_add(gain, ONE))).high / 2, x);
}

double mt_cosh(double x) {
  if (!(fabs(x) < LOPSIDED))
    return half_exp(fabs(x));
  pair rising = pair_add(growth(fabs(x)), ONE);
  return pair_add(rising, pair_divide(ONE, rising)).high / 2;
}

double mt_tanh(double x) {
  if (fabs(x) < TINY || isnan(x))
    return x;
  if (fabs(x) >= LOPSIDED)
    return copysign(1, x);
  pair gain = growth(2 * fabs(x));
  return copysign(pair_divide(gain, pair_add(gain, pair_of(2))).high, x);
}
