/* A metered Lua state, and the only two ways into it.
 *
 * Lua raises by longjmp, so C code that touches Lua runs inside mt_vm_enter, and scripts run inside
 * mt_vm_call. Both nest. A VM belongs to one thread at a time, and may move between calls. */
#ifndef MT_VM_VM_H
#define MT_VM_VM_H

#include <lauxlib.h>
#include <lua.h>

#include "base/error.h"
#include "base/log.h"
#include "base/random.h"
#include "moontick_limits.h"
#include "vm/handle.h"

typedef struct mt_program mt_program;

/* What a VM asks of its owner. Any function may be NULL. */
typedef struct mt_vm_host {
  void *owner;
  /* A line from `print` or `log.*`, cut to a few KiB. Limiting their rate is the owner's job. */
  void (*log)(void *owner, mt_level level, mt_bytes text);
  /* Pushes the player or entity of that id, or nil when there is none. May raise. */
  void (*push_live)(lua_State *L, mt_handle_type type, uint32_t id);
  bool (*is_live)(void *owner, const mt_handle *handle);
} mt_vm_host;

typedef enum mt_vm_phase { MT_PHASE_LOADING, MT_PHASE_RUNNING } mt_vm_phase;

typedef struct mt_vm {
  lua_State *L;
  mt_vm_host host;
  mt_limits limits;
  mt_vm_phase phase;   /* mt_program_load sets it */
  mt_program *program; /* the latest that loaded, or NULL */
  mt_random random;    /* behind math.random once loaded; the owner seeds and saves it */
  size_t memory;       /* Lua's bytes now, garbage included */
  size_t outside;     /* the owner's bytes, which count against the same limit; the owner sets it */
  uint64_t allocated; /* Lua's bytes ever, for profiles */
} mt_vm;

/* NULL when out of memory. Free its programs before destroying it. */
mt_vm *mt_vm_create(const mt_vm_host *host, const mt_limits *limits);
void mt_vm_destroy(mt_vm *vm);

static inline mt_vm *mt_vm_of(lua_State *L) {
  return *(mt_vm **)lua_getextraspace(L);
}

static inline void *mt_vm_owner(lua_State *L) {
  return mt_vm_of(L)->host.owner;
}

typedef enum mt_outcome {
  MT_OUTCOME_OK,
  MT_OUTCOME_ERROR,
  MT_OUTCOME_OVERRUN, /* see vm/budget.h */
  MT_OUTCOME_NO_MEMORY,
} mt_outcome;

/* In both of these, a failure leaves nothing on the stack and sets `error` (if not NULL) to one
 * line, `file:line: text`, followed by a short traceback on further lines. Neither raises. */

/* Runs `function` with `context` as its one argument, a light userdata. Results are dropped. */
mt_outcome mt_vm_enter(mt_vm *vm, lua_CFunction function, void *context, mt_error *error);

/* As lua_pcall: the function and its arguments are on the stack. Needs one more free slot. */
mt_outcome mt_vm_call(mt_vm *vm, int arguments, int results, mt_error *error);

/* As luaL_error, but with printf's formats, and blaming the nearest line of a script. */
_Noreturn void mt_vm_raise(lua_State *L, const char *format, ...) MT_PRINTF(2);

/* Raises the error that a script's pcall can't catch, for a failed allocation in C. */
_Noreturn void mt_vm_raise_memory(lua_State *L);

/* Raises that error unless `bytes` more fit the limit, if need be after collecting garbage. */
void mt_vm_reserve(lua_State *L, size_t bytes);

/* Raises if the budget is spent. No hook runs inside C, so a long loop there calls this. */
void mt_vm_check_budget(lua_State *L);

/* As luaL_tolstring, but it never shows an address. */
const char *mt_vm_push_text(lua_State *L, int index, size_t *size);

#endif
