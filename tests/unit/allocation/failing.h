/* An allocator that fails when told to, and keeps track of what is live. It defines the functions
 * that the linker's --wrap calls, so one file of a program includes it. */
#ifndef MT_TESTS_UNIT_ALLOCATION_FAILING_H
#define MT_TESTS_UNIT_ALLOCATION_FAILING_H

#include "base/table.h"

#include <stdlib.h>

static struct {
  long countdown; /* allocations until the failures start; below 0, never */
  long failures;  /* how many in a row: Lua collects garbage and asks again, so 1 isn't enough */
  bool failed;
  mt_table live;
  bool in_table;
} heap = {.countdown = -1};

static bool refuses(void) {
  if (heap.in_table || heap.countdown < 0 || (heap.countdown > 0 && heap.countdown--))
    return false;
  heap.failed = true;
  heap.countdown = --heap.failures > 0 ? 0 : -1;
  return true;
}

static void *track(void *gone, void *made) {
  if (heap.in_table)
    return made;
  heap.in_table = true;
  if (gone)
    mt_table_remove(&heap.live, (uintptr_t)gone);
  if (made)
    mt_table_put(&heap.live, (uintptr_t)made);
  heap.in_table = false;
  return made;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
  return refuses() ? NULL : track(NULL, __real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return refuses() ? NULL : track(NULL, __real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  void *moved = refuses() ? NULL : __real_realloc(block, size);
  return moved ? track(block, moved) : NULL;
}

char *__wrap_strdup(const char *text) {
  return refuses() ? NULL : track(NULL, __real_strdup(text));
}

void __wrap_free(void *block) {
  track(block, NULL);
  __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void fail_from(long allocation, long failures) {
  heap.countdown = allocation;
  heap.failures = failures;
  heap.failed = false;
}

/* Whether the run got as far as the failure. */
static bool stop_failing(void) {
  heap.countdown = -1;
  return heap.failed;
}

#endif
