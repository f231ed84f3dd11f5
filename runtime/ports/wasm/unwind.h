/* Lua's errors, as JavaScript's exceptions. These are the module's only two imports:
 *
 *   moontick.unwind()       throws
 *   moontick.attempt(call)  calls the export mt_core_attempt(call), and catches what unwind threw
 */
#ifndef MT_PORTS_WASM_UNWIND_H
#define MT_PORTS_WASM_UNWIND_H

struct lua_State;

/* Returns when `function` does, or calls mt_unwind. */
void mt_attempt(void (*function)(struct lua_State *, void *), struct lua_State *L, void *context);

__attribute__((import_module("moontick"), import_name("unwind"))) _Noreturn void mt_unwind(void);

#endif
