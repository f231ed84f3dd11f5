/* The inside of a VM, for this module's own files. */
#ifndef MT_VM_MACHINE_H
#define MT_VM_MACHINE_H

#include <locale.h>
#include <signal.h>

#include "base/array.h"
#include "modes/bundle.h"
#include "vm/state.h"
#include "vm/vm.h"
#include "wire/unpack.h"

typedef struct mt_key mt_key;

typedef struct mt_machine {
  mt_vm vm;
  unsigned depth;          /* of protected calls */
  locale_t locale;         /* the plain one, in which scripts run */
  const mt_bundle *bundle; /* the one that is loading or loaded; it turns names into paths */

  volatile sig_atomic_t overdue; /* the budget is spent; set from a signal handler */
  bool polled;                   /* no timer watches this thread, so a hook reads the clock */
  uint32_t polls, allowed_ms;

  bool wants_collection, unmetered;
  size_t collect_at;   /* the soft limit */
  size_t refused_size; /* of the last allocation, if it was refused */

  bool has_cursors; /* `next` has key lists to forget */

  /* A stop is described where it happens, since it may be raised again on its way out. */
  mt_outcome stop;
  mt_error stop_text, failure;

  mt_random load_random;
  mt_buffer held_log; /* a batch of what the files print, kept until their last pass */

  /* Working memory. It belongs here so that a raise can't leak it. */
  MT_ARRAY(mt_key) keys;
  MT_ARRAY(uint32_t) order;
  mt_buffer scratch;
  mt_unpacker unpacker;
  mt_state_writer *writer;
  mt_state_reader *reader;
} mt_machine;

static inline mt_machine *mt_machine_of(lua_State *L) {
  return (mt_machine *)mt_vm_of(L);
}

/* Sets the hook that `overdue`, `wants_collection` and `polled` call for. Safe in a signal. */
void mt_machine_set_hook(mt_machine *machine);

/* Reads the clock in place of the timer's signal (budget.c). */
void mt_budget_poll(void);

/* Writes `file:line: text` and a traceback, allocating nothing (blame.c). */
void mt_blame_describe(lua_State *L, const char *text, mt_error *out);

/* Finds the nearest running line of a script. The runtime's own Lua doesn't count. */
bool mt_blame_find(lua_State *L, lua_Debug *frame);

/* Writes the `file:line` at which a script defined the value, or "" if it is no such function. */
void mt_blame_function(lua_State *L, int index, char *out, size_t capacity);

/* Where a person finds the file that scripts know by `name`. */
void mt_blame_path(const mt_machine *machine, mt_bytes name, char *out, size_t capacity);

void mt_state_writer_free(mt_state_writer *writer);

#endif
