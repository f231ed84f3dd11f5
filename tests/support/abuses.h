/* One-line handlers that would never end, or never fit. Each list ends with NULL. */
#ifndef MT_TESTS_SUPPORT_ABUSES_H
#define MT_TESTS_SUPPORT_ABUSES_H

extern const char *const mt_test_time_hogs[];
extern const char *const mt_test_memory_hogs[];
extern const char *const mt_test_recursions[];

#endif
