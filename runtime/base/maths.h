/* The functions of <math.h> whose last bit differs from one libm or CPU to the next, written so
 * that it doesn't. Whatever affects play calls these. Each is within one ulp of the true result,
 * gives an exact result exactly, and treats zeroes, infinities and NaN as C does.
 *
 * sqrt, fabs, floor, ceil, round, trunc, fmod and remainder are exact in every libm. */
#ifndef MT_BASE_MATHS_H
#define MT_BASE_MATHS_H

double mt_sin(double x);
double mt_cos(double x);
double mt_tan(double x);

double mt_asin(double x);
double mt_acos(double x);
double mt_atan2(double y, double x);

double mt_exp(double x);
double mt_ln(double x);
double mt_log2(double x);
double mt_log10(double x);
double mt_pow(double x, double y);

double mt_sinh(double x);
double mt_cosh(double x);
double mt_tanh(double x);

#endif
