/* A metered Lua state, and the only two ways into it.
 *
 * Lua raises by longjmp, so C code that touches Lua runs inside mt_vm_enter, and scripts run inside
 * mt_vm_call. Both nest. A VM belongs to one thread at a time, and may move between calls. */
#ifndef MT_VM_VM_H
#define MT_VM_VM_H

#include <lauxlib.h>
#include <locale.h>
#include <lua.h>

#include "base/array.h"
#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "moontick_limits.h"
#include "vm/handle.h"
#include "wire/unpack.h"

struct mt_vm;
typedef struct mt_key mt_key;
typedef struct mt_slabs mt_slabs;
typedef struct mt_state_writer mt_state_writer;
typedef struct mt_state_reader mt_state_reader;

/* What a VM asks of its owner. Any function may be NULL. */
typedef struct mt_vm_host {
  void *owner;
  /* A line from `print` or `log.*`, cut to a few KiB. Limiting their rate is the owner's job. */
  void (*log)(void *owner, mt_level level, mt_bytes text);
  /* Pushes the player or entity of that id, or nil when there is none. May raise. */
  void (*push_live)(lua_State *L, mt_handle_type type, uint32_t id);
  bool (*is_live)(void *owner, const mt_handle *handle);
} mt_vm_host;

/* What a VM needs to know of the code that runs in it. Whoever loads that code owns this. The
 * tables are references into the registry, or LUA_NOREF. */
typedef struct mt_vm_code {
  /* Writes where a person finds the file that scripts know by `name`. */
  void (*write_path)(const struct mt_vm_code *code, mt_bytes name, char *out, size_t capacity);
  int name_of; /* gives each defined table the name by which it is sorted and saved */
  int watched; /* its keys are tables: saving one of them calls the next, which may raise */
  void (*found_watched)(lua_State *L, int index, const char *path);
} mt_vm_code;

/* What a VM tells a debugger. Scripts wait until each of these returns, and none may raise. */
typedef struct mt_vm_debugger {
  /* Before each line, inside Lua's hook. The runtime's own Lua has no lines. */
  void (*on_line)(struct mt_vm_debugger *debugger, struct mt_vm *vm, lua_Debug *frame);
  /* At an error that no script catches, while the stack still stands. */
  void (*on_error)(struct mt_vm_debugger *debugger, struct mt_vm *vm, const char *text);
  /* As each protected call begins and ends. `vm->depth` doesn't count that call. */
  void (*on_call)(struct mt_vm_debugger *debugger, struct mt_vm *vm, bool begins);
  /* False keeps the line from the VM's host. */
  bool (*on_log)(struct mt_vm_debugger *debugger, struct mt_vm *vm, mt_bytes text);
} mt_vm_debugger;

typedef enum mt_vm_phase { MT_PHASE_LOADING, MT_PHASE_RUNNING } mt_vm_phase;

typedef enum mt_outcome {
  MT_OUTCOME_OK,
  MT_OUTCOME_ERROR,
  MT_OUTCOME_OVERRUN, /* see mt_vm_interrupt */
  MT_OUTCOME_NO_MEMORY,
} mt_outcome;

typedef struct mt_vm {
  lua_State *L;
  mt_vm_host host;
  mt_limits limits;
  mt_vm_phase phase;
  mt_vm_debugger *debugger; /* NULL, or from mt_vm_debug */
  mt_vm_code *code;         /* what is loading, else the latest that loaded, or NULL */
  mt_random random;         /* behind math.random once loaded; the owner seeds and saves it */
  size_t memory;            /* Lua's bytes now, garbage included */
  size_t outside;     /* the owner's bytes, which count against the same limit; the owner sets it */
  uint64_t allocated; /* Lua's bytes ever, for profiles */
  int console_line;   /* where in the console's code the latest error arose, or 0 */

  mt_random load_random; /* behind math.random while loading */
  mt_buffer held_log;    /* a batch of what is printed while loading, for the loader to pass on */
  bool load_may_vary;    /* scripts have seen what another load may not; the loader clears it */

  /* Working memory. It belongs here so that a raise can't leak it. */
  mt_buffer scratch;
  MT_ARRAY(mt_key) keys;
  MT_ARRAY(uint32_t) order;
  MT_ARRAY(uint64_t) heads;
  mt_unpacker unpacker;
  mt_state_writer *writer;
  mt_state_reader *reader;

  /* The rest is for this module's own files. */
  unsigned depth;   /* of protected calls */
  locale_t locale;  /* the plain one, in which scripts run */
  bool has_cursors; /* `next` has key lists to forget */

  volatile unsigned interrupted; /* so many times; a signal handler sets it, and the next two */
  uint32_t allowed_ms;
  const char *interrupt_reason;

  /* From mt_vm_allow. `what` is NULL in a VM that doesn't count. */
  struct {
    const char *what;
    uint32_t instructions;
    int64_t left;
    uint64_t allocated_until;
    char reason[160];
  } count;

  mt_slabs *slabs; /* NULL until the heap is large */
  bool wants_collection, unmetered;
  size_t collect_at;   /* the soft limit */
  size_t refused_size; /* of the last allocation, if it was refused */

  /* A stop is described where it happens, since it may be raised again on its way out. */
  mt_outcome stop;
  mt_error stop_text, failure;
} mt_vm;

/* NULL when out of memory. */
mt_vm *mt_vm_create(const mt_vm_host *host, const mt_limits *limits);
void mt_vm_destroy(mt_vm *vm);

/* The metered lua_Alloc, whose context is the VM. */
void *mt_vm_allocate(void *context, void *block, size_t old_size, size_t size);

static inline mt_vm *mt_vm_of(lua_State *L) {
  return *(mt_vm **)lua_getextraspace(L);
}

static inline void *mt_vm_owner(lua_State *L) {
  return mt_vm_of(L)->host.owner;
}

/* In both of these, a failure leaves nothing on the stack and sets `error` (if not NULL) to one
 * line, `file:line: text`, followed by a short traceback on further lines. Neither raises. */

/* Runs `function` with `context` as its one argument, a light userdata. Results are dropped. */
mt_outcome mt_vm_enter(mt_vm *vm, lua_CFunction function, void *context, mt_error *error);

/* As lua_pcall: the function and its arguments are on the stack. Needs one more free slot. */
mt_outcome mt_vm_call(mt_vm *vm, int arguments, int results, mt_error *error);

/* Stops all Lua in the VM with MT_OUTCOME_OVERRUN, whatever pcall it is in, until it is resumed.
 * The message is `reason`, or if that is NULL, that the script used up `allowed_ms`. A VM keeps no
 * time itself. Call this on the thread that runs it, where a signal handler may. */
void mt_vm_interrupt(mt_vm *vm, uint32_t allowed_ms, const char *reason);
void mt_vm_resume(mt_vm *vm);

/* A bound that needs no clock, and is the same everywhere. Resumes the VM, and interrupts it once
 * it has run about so many more instructions, or allocated so many more bytes. `what` names the
 * work in that message. Call it between calls. Counting slows Lua down, so it suits short
 * functions. */
void mt_vm_allow(mt_vm *vm, uint32_t instructions, size_t bytes, const char *what);

/* Counts work in C as so many instructions. May raise. */
void mt_vm_spend(lua_State *L, uint32_t instructions);

/* Has the VM report to a debugger from here on, or with NULL to none. */
void mt_vm_debug(mt_vm *vm, mt_vm_debugger *debugger);

/* As mt_vm_enter, for a debugger, while a script waits in one of its callbacks. `function` runs on
 * a stack of its own, so it can read that script's, and is stopped if it runs for long. Whatever it
 * does, the script goes on with the random numbers and the allowance that it had. */
mt_outcome mt_vm_enter_aside(mt_vm *vm, lua_CFunction function, void *context, mt_error *error);

/* Passes on to the host what was printed while loading. */
void mt_vm_release_log(mt_vm *vm);

/* As luaL_error, but with printf's formats, and blaming the nearest line of a script. */
_Noreturn void mt_vm_raise(lua_State *L, const char *format, ...) MT_PRINTF(2);

/* Raises the error that a script's pcall can't catch, for a failed allocation in C. */
_Noreturn void mt_vm_raise_memory(lua_State *L);

/* Raises that error unless `bytes` more fit the limit, if need be after collecting garbage. */
void mt_vm_reserve(lua_State *L, size_t bytes);

/* Raises if the VM is interrupted. No hook runs inside C, so a long loop there calls this. */
void mt_vm_check_interrupt(lua_State *L);

/* As luaL_tolstring, but it never shows an address. */
const char *mt_vm_push_text(lua_State *L, int index, size_t *size);

#endif
