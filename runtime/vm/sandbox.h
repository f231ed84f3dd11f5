/* The standard library that scripts get: Lua's own, except where that reads the outside world,
 * differs between processes or can run for long inside C, where no hook stops it. */
#ifndef MT_VM_SANDBOX_H
#define MT_VM_SANDBOX_H

#include "vm/vm.h"

/* Fills the state's own globals. Scripts never see that table, only copies of it. */
int mt_sandbox_open(lua_State *L);

/* Each of these replaces functions in the library on top of the stack. */
void mt_sandbox_open_iteration(lua_State *L);
void mt_sandbox_open_math(lua_State *L);
void mt_sandbox_open_string(lua_State *L);
void mt_sandbox_open_table(lua_State *L);
void mt_sandbox_open_utf8(lua_State *L);

/* Call before adding to a string buffer. When one can't grow, Lua neither collects garbage nor says
 * on which line it happened. */
static inline void mt_sandbox_expect(luaL_Buffer *buffer, size_t more) {
  if (more > buffer->size - buffer->n)
    mt_vm_reserve(buffer->L, buffer->size + more);
}

/* `pairs` that takes no notice of `__pairs`. */
int mt_sandbox_raw_pairs(lua_State *L);

#endif
