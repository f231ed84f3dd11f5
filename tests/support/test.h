/* cmocka, with the headers that it needs first, and checks that print text. */
#ifndef MT_TESTS_SUPPORT_TEST_H
#define MT_TESTS_SUPPORT_TEST_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* Defines a test. List it in main with cmocka_unit_test(name). */
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part) mt_test_contains(text, part, __FILE__, __LINE__)

/* Asserts that a call that fills an mt_error succeeded, and prints the error if not. */
#define assert_ok(call, error) mt_test_ok((call) ? NULL : (error).text, __FILE__, __LINE__)

void mt_test_contains(const char *text, const char *part, const char *file, int line);
void mt_test_ok(const char *error, const char *file, int line);

#endif
