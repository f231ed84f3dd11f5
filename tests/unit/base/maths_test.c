#include "base/maths.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/random.h"
#include "support/test.h"

enum { SAMPLES = 60000 };

/* libm's long double functions have eleven bits more, so they stand for the true result. */
static const struct {
  const char *name;
  double (*ours)(double);
  long double (*exact)(long double);
} functions[] = {{"sin", mt_sin, sinl},    {"cos", mt_cos, cosl},       {"tan", mt_tan, tanl},
                 {"asin", mt_asin, asinl}, {"acos", mt_acos, acosl},    {"exp", mt_exp, expl},
                 {"ln", mt_ln, logl},      {"log2", mt_log2, log2l},    {"sinh", mt_sinh, sinhl},
                 {"cosh", mt_cosh, coshl}, {"log10", mt_log10, log10l}, {"tanh", mt_tanh, tanhl}};

static const double edges[] = {
    0,
    DBL_TRUE_MIN,
    DBL_MIN,
    1e-200,
    0x1p-27,
    0.5,
    1 - 0x1p-53,
    1,
    1 + 0x1p-52,
    M_PI_4,
    M_PI_2,
    2,
    3,
    M_PI,
    22,
    709.7,
    710.4,
    745,
    746,
    1074,
    0x1p20,
    0x1p53,
    1e22,
    DBL_MAX,
    INFINITY,
    NAN,
    0x1.6ac5b262ca1ffp+849, /* the nearest of all to a multiple of pi/2 */
};

static void check(const char *name, double x, double y, double ours, long double exact) {
  double rounded = (double)exact;
  bool good;
  if (isnan(rounded))
    good = isnan(ours);
  else if (isinf(rounded) || exact == 0)
    good = ours == rounded && !signbit(ours) == !signbit(rounded);
  else
    good = fabsl(ours - exact) < fmaxl(ldexpl(1, ilogbl(exact) - 52), DBL_TRUE_MIN);
  if (!good)
    fail_msg("%s(%a, %a) is %a, and should be %La", name, x, y, ours, exact);
}

static void check_all(double x, double y) {
  for (size_t i = 0; i < MT_COUNT(functions); i++)
    check(functions[i].name, x, 0, functions[i].ours(x), functions[i].exact(x));
  check("atan2", x, y, mt_atan2(x, y), atan2l(x, y));
  check("pow", x, y, mt_pow(x, y), powl(x, y));
}

static double any_number(mt_random *random) {
  double unit = mt_random_between(random, -1, 1);
  switch (mt_random_below(random, 6)) {
  case 0:
    return ldexp(unit, (int)mt_random_below(random, 2098) - 1074);
  case 1:
    return 1 + ldexp(unit, -(int)mt_random_below(random, 53));
  case 2:
    return round(ldexp(unit, (int)mt_random_below(random, 24))) * M_PI_2;
  case 3:
    return round(unit * 40);
  case 4:
    return ldexp(unit, (int)mt_random_below(random, 40) - 28);
  default:
    return unit * 4;
  }
}

TEST(every_result_is_within_an_ulp) {
  mt_random random = {1};
  for (int i = 0; i < SAMPLES; i++) {
    double x = any_number(&random), y = any_number(&random);
    check_all(x, y);
    y = mt_random_between(&random, -745, 709) / log(fabs(x)); /* where errors grow most */
    check("pow", fabs(x), y, mt_pow(fabs(x), y), powl(fabs(x), y));
  }
}

TEST(edges_follow_c) {
  for (size_t i = 0; i < 2 * MT_COUNT(edges); i++)
    for (size_t j = 0; j < 2 * MT_COUNT(edges); j++)
      check_all(i % 2 ? -edges[i / 2] : edges[i / 2], j % 2 ? -edges[j / 2] : edges[j / 2]);
}

TEST(exact_results_are_exact) {
  for (int n = -1074; n < 1024; n++)
    assert_true(mt_pow(2, n) == ldexp(1, n) && mt_log2(ldexp(1, n)) == n);
  for (int n = -22; n <= 22; n++) {
    char text[16];
    snprintf(text, sizeof text, "1e%d", n);
    assert_true(mt_pow(10, n) == strtod(text, NULL) && mt_log10(strtod(text, NULL)) == n);
  }
  for (int base = 2; base < 2000; base++) {
    int n = 1;
    for (int64_t power = base; power < INT64_C(1) << 52; power *= base)
      assert_true(mt_pow(base, n++) == (double)power);
    assert_true(mt_pow(base * base, 1.5) == (double)base * base * base);
  }
  assert_true(mt_sin(M_PI_2) == 1 && mt_cos(M_PI) == -1 && mt_ln(M_E) == 1 && mt_exp(1) == M_E);
  assert_true(mt_atan2(1, 1) == M_PI_4 && mt_acos(-1) == M_PI && mt_asin(1) == M_PI_2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_result_is_within_an_ulp),
      cmocka_unit_test(edges_follow_c),
      cmocka_unit_test(exact_results_are_exact),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
