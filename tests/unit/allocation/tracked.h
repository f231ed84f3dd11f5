/* An allocator that asks `refuses` first, and keeps track of what is live. It defines the functions
 * that the linker's --wrap calls, so one file of a program includes it. */
#ifndef MT_TESTS_UNIT_ALLOCATION_TRACKED_H
#define MT_TESTS_UNIT_ALLOCATION_TRACKED_H

#include "base/table.h"

#include <pthread.h>
#include <stdlib.h>

/* For the includer to define. `caller` is the code that asks. It runs under the lock, and its own
 * allocations are neither refused nor tracked. */
static bool refuses(const void *caller);

static mt_table live_blocks;
static pthread_mutex_t heap_lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local int heap_depth;

/* False for an allocation that may go ahead. Either way, `leave` follows. */
static bool enter(const void *caller) {
  if (heap_depth++ > 0)
    return false;
  pthread_mutex_lock(&heap_lock);
  return caller && refuses(caller);
}

static void *leave(uintptr_t gone, void *made) {
  if (heap_depth == 1) {
    if (gone)
      mt_table_remove(&live_blocks, gone);
    if (made)
      mt_table_put(&live_blocks, (uintptr_t)made);
    pthread_mutex_unlock(&heap_lock);
  }
  heap_depth--;
  return made;
}

#define REFUSED enter(__builtin_return_address(0))

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
char *__real_strdup(const char *text);
void __real_free(void *block);

void *__wrap_malloc(size_t size) {
  return leave(0, REFUSED ? NULL : __real_malloc(size));
}

void *__wrap_calloc(size_t count, size_t size) {
  return leave(0, REFUSED ? NULL : __real_calloc(count, size));
}

void *__wrap_realloc(void *block, size_t size) {
  uintptr_t old = (uintptr_t)block;
  void *moved = REFUSED ? NULL : __real_realloc(block, size);
  return leave(moved ? old : 0, moved);
}

char *__wrap_strdup(const char *text) {
  return leave(0, REFUSED ? NULL : __real_strdup(text));
}

void __wrap_free(void *block) {
  enter(NULL);
  leave((uintptr_t)block, NULL);
  __real_free(block);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#endif
